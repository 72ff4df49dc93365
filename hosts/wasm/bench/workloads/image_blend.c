// Composites translucent RGBA layers onto a BGRA canvas and adds a saturating glow.
#include <stdint.h>
#include <stdio.h>
#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#endif

static uint32_t seed = 1984;

static uint32_t below(uint32_t n)
{
    seed = (uint32_t)((uint64_t)seed * 48271 % 2147483647);
    return seed % n;
}

enum { PIXELS = 320 * 200, LAYERS = 4, FRAMES = 210 };
static uint8_t layers[LAYERS][PIXELS * 4], canvas[PIXELS * 4];

#ifdef __wasm_simd128__
static v128_t mix(v128_t src, v128_t dst, v128_t alpha)
{
    v128_t inverse = wasm_i16x8_sub(wasm_i16x8_splat(255), alpha);
    v128_t t = wasm_i16x8_add(wasm_i16x8_mul(src, alpha), wasm_i16x8_mul(dst, inverse));
    t = wasm_i16x8_add(t, wasm_i16x8_splat(128));
    return wasm_u16x8_shr(wasm_i16x8_add(t, wasm_u16x8_shr(t, 8)), 8);
}

static void composite(uint8_t *dst, const uint8_t *src, int pixels, uint8_t glow)
{
    for (int i = 0; i < pixels * 4; i += 16) {
        v128_t rgba = wasm_v128_load(src + i), d = wasm_v128_load(dst + i);
        v128_t s = wasm_i8x16_shuffle(rgba, rgba, 2, 1, 0, 3, 6, 5, 4, 7, 10, 9, 8, 11, 14, 13, 12, 15);
        v128_t a = wasm_i8x16_shuffle(rgba, rgba, 3, 3, 3, 3, 7, 7, 7, 7, 11, 11, 11, 11, 15, 15, 15, 15);
        v128_t low = mix(wasm_u16x8_extend_low_u8x16(s), wasm_u16x8_extend_low_u8x16(d),
                         wasm_u16x8_extend_low_u8x16(a));
        v128_t high = mix(wasm_u16x8_extend_high_u8x16(s), wasm_u16x8_extend_high_u8x16(d),
                          wasm_u16x8_extend_high_u8x16(a));
        v128_t blended = wasm_u8x16_narrow_i16x8(low, high);
        wasm_v128_store(dst + i, wasm_u8x16_add_sat(blended, wasm_i8x16_splat((int8_t)glow)));
    }
}
#else
static void composite(uint8_t *dst, const uint8_t *src, int pixels, uint8_t glow)
{
    static const int channel[4] = {2, 1, 0, 3};
    for (int i = 0; i < pixels * 4; i += 4) {
        unsigned alpha = src[i + 3];
        for (int c = 0; c < 4; c++) {
            unsigned t = src[i + channel[c]] * alpha + dst[i + c] * (255 - alpha) + 128;
            unsigned value = ((t + (t >> 8)) >> 8) + glow;
            dst[i + c] = value > 255 ? 255 : value;
        }
    }
}
#endif

int main(void)
{
    for (int layer = 0; layer < LAYERS; layer++)
        for (int i = 0; i < PIXELS * 4; i++)
            layers[layer][i] = below(256);
    uint32_t digest = 0;
    for (int frame = 0; frame < FRAMES; frame++) {
        for (int layer = 0; layer < LAYERS; layer++) {
            int scroll = below(64);
            composite(canvas, layers[layer] + scroll * 4, PIXELS - 64, below(24));
        }
        for (int i = frame % 251; i < PIXELS * 4; i += 251)
            digest = digest * 31 + canvas[i];
    }
    for (int i = 0; i < PIXELS * 4; i++)
        digest = digest * 31 + canvas[i];
    printf("canvas %08x\n", digest);
    return 0;
}
