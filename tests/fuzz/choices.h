/* Reads a fuzzer's bytes as choices. Most are sensible, and a byte of WILD asks for one that is not. */
#ifndef TESTS_FUZZ_CHOICES_H
#define TESTS_FUZZ_CHOICES_H

#include <stdint.h>

enum { WILD = 255 };

typedef struct choices {
    const uint8_t *next, *end;
} choices;

static inline uint32_t byte(choices *c)
{
    return c->next < c->end ? *c->next++ : 0;
}

static inline uint32_t word(choices *c)
{
    uint32_t bits = 0;
    for (int i = 0; i < 4; i++)
        bits = bits << 8 | byte(c);
    return bits;
}

static inline uint32_t below(choices *c, uint32_t limit)
{
    uint32_t choice = byte(c);
    return choice == WILD ? word(c) : choice % limit;
}

#endif
