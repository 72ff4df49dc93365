// Base64-encodes binary attachments, decodes them again and checks the round trip.
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#endif

static uint32_t seed = 4648;

static uint32_t below(uint32_t n)
{
    seed = (uint32_t)((uint64_t)seed * 48271 % 2147483647);
    return seed % n;
}

enum { BYTES = 12 * 8000, CHARS = BYTES / 3 * 4, MESSAGES = 1800 };
static uint8_t input[BYTES + 16], text[CHARS], output[BYTES + 16];

#ifdef __wasm_simd128__
static void encode(uint8_t *dst, const uint8_t *src, int bytes)
{
    const v128_t offsets = wasm_i8x16_make(71, -4, -4, -4, -4, -4, -4, -4, -4, -4, -4, -19, -16, 65, 0, 0);
    for (int i = 0; i < bytes; i += 12, dst += 16) {
        v128_t w = wasm_i8x16_shuffle(wasm_v128_load(src + i), wasm_i8x16_splat(0), 2, 1, 0, 16, 5, 4, 3, 16,
                                      8, 7, 6, 16, 11, 10, 9, 16);
        v128_t halves = wasm_v128_or(wasm_u32x4_shr(w, 12), wasm_u32x4_shr(wasm_i32x4_shl(w, 20), 4));
        v128_t six = wasm_v128_or(wasm_u16x8_shr(halves, 6), wasm_u16x8_shr(wasm_i16x8_shl(halves, 10), 2));
        v128_t range =
            wasm_v128_bitselect(wasm_i8x16_splat(13), wasm_u8x16_sub_sat(six, wasm_i8x16_splat(51)),
                                wasm_i8x16_lt(six, wasm_i8x16_splat(26)));
        wasm_v128_store(dst, wasm_i8x16_add(six, wasm_i8x16_swizzle(offsets, range)));
    }
}

static void decode(uint8_t *dst, const uint8_t *src, int chars)
{
    const v128_t offsets = wasm_i8x16_make(0, 16, 19, 4, -65, -65, -71, -71, 0, 0, 0, 0, 0, 0, 0, 0);
    const v128_t weights = wasm_i16x8_make(64, 1, 64, 1, 64, 1, 64, 1);
    for (int i = 0; i < chars; i += 16, dst += 12) {
        v128_t c = wasm_v128_load(src + i);
        v128_t range = wasm_i8x16_add(wasm_u8x16_shr(c, 4), wasm_i8x16_eq(c, wasm_i8x16_splat('/')));
        v128_t six = wasm_i8x16_add(c, wasm_i8x16_swizzle(offsets, range));
        v128_t halves =
            wasm_u16x8_narrow_i32x4(wasm_i32x4_dot_i16x8(wasm_u16x8_extend_low_u8x16(six), weights),
                                    wasm_i32x4_dot_i16x8(wasm_u16x8_extend_high_u8x16(six), weights));
        v128_t w = wasm_i32x4_dot_i16x8(halves, wasm_i16x8_make(4096, 1, 4096, 1, 4096, 1, 4096, 1));
        wasm_v128_store(dst, wasm_i8x16_shuffle(w, w, 2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12, 3, 3, 3, 3));
    }
}
#else
static const char ALPHABET[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static void encode(uint8_t *dst, const uint8_t *src, int bytes)
{
    for (int i = 0; i < bytes; i += 3) {
        uint32_t word = src[i] << 16 | src[i + 1] << 8 | src[i + 2];
        for (int shift = 18; shift >= 0; shift -= 6)
            *dst++ = ALPHABET[word >> shift & 63];
    }
}

static void decode(uint8_t *dst, const uint8_t *src, int chars)
{
    uint8_t value[256] = {0};
    for (int i = 0; i < 64; i++)
        value[(uint8_t)ALPHABET[i]] = i;
    for (int i = 0; i < chars; i += 4) {
        uint32_t word = 0;
        for (int k = 0; k < 4; k++)
            word = word << 6 | value[src[i + k]];
        for (int shift = 16; shift >= 0; shift -= 8)
            *dst++ = word >> shift;
    }
}
#endif

int main(void)
{
    for (int i = 0; i < BYTES; i++)
        input[i] = below(256);
    uint32_t digest = 0;
    int verified = 0;
    for (int message = 0; message < MESSAGES; message++) {
        for (int edit = 0; edit < 32; edit++)
            input[below(BYTES)] += message;
        encode(text, input, BYTES);
        decode(output, text, CHARS);
        for (int i = message % 509; i < CHARS; i += 509)
            digest = digest * 33 + text[i] + output[i / 4 * 3];
        if (message % 256 == 0)
            verified += memcmp(input, output, BYTES) == 0;
    }
    printf("verified %d digest %08x\n", verified, digest);
    return 0;
}
