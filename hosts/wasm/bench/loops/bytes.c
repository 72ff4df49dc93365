// What a server does to messages: case, line counts, checks, masking, deltas and hexadecimal.
#include "common.h"

enum { SIZE = 30000, MESSAGES = 6000 };
static uint8_t message[SIZE], key[SIZE], work[SIZE], deltas[SIZE], hexadecimal[2 * SIZE];

KERNEL void mask(uint8_t *to, const uint8_t *from, const uint8_t *pad, size_t size)
{
    for (size_t i = 0; i < size; i++)
        to[i] = from[i] ^ pad[i];
}

KERNEL void to_upper(uint8_t *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (text[i] >= 'a' && text[i] <= 'z')
            text[i] -= 'a' - 'A';
}

KERNEL size_t count_byte(const uint8_t *text, size_t size, uint8_t wanted)
{
    size_t count = 0;
    while (size--)
        count += *text++ == wanted;
    return count;
}

KERNEL int is_ascii(const uint8_t *text, size_t size)
{
    uint8_t all = 0;
    for (size_t i = 0; i < size; i++)
        all |= text[i];
    return all < 128;
}

KERNEL void delta_encode(uint8_t *to, const uint8_t *from, size_t size)
{
    for (size_t i = 1; i < size; i++)
        to[i] = (uint8_t)(from[i] - from[i - 1]);
}

static uint8_t digit(unsigned value)
{
    return (uint8_t)(value < 10 ? '0' + value : 'a' + value - 10);
}

KERNEL void to_hexadecimal(uint8_t *to, const uint8_t *from, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        to[2 * i] = digit(from[i] >> 4);
        to[2 * i + 1] = digit(from[i] & 15);
    }
}

int main(void)
{
    size_t found = 0;
    fill(message, sizeof message);
    fill(key, sizeof key);
    for (size_t i = 0; i < MESSAGES; i++) {
        size_t size = SIZE - i % 1000;
        mask(work, message, key + i % 1000, size);
        to_upper(work, size);
        delta_encode(deltas, work, size);
        to_hexadecimal(hexadecimal, deltas, size);
        found += count_byte(work, size, '\n') + (size_t)is_ascii(hexadecimal, 2 * size);
    }
    print_checksum("text", hexadecimal, sizeof hexadecimal);
    printf("found %zu\n", found);
}
