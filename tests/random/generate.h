/* Writes a random program as IR text with `; run:` lines. It ends on every run and keeps every promise that
 * the IR asks for, on any target. */
#ifndef TESTS_RANDOM_GENERATE_H
#define TESTS_RANDOM_GENERATE_H

#include <stdint.h>
#include <stdio.h>

/* What can be left out. */
enum group {
    GROUP_NARROW = 1 << 0,
    GROUP_I64 = 1 << 1,
    GROUP_FLOATS = 1 << 2,
    GROUP_VECTORS = 1 << 3,
    GROUP_SATURATION = 1 << 4,
    GROUP_DIVISION = 1 << 5,
    GROUP_MEMORY = 1 << 6,
    GROUP_CALLS = 1 << 7,
    GROUP_TAIL_CALLS = 1 << 8,
    GROUP_GUARDS = 1 << 9,
    GROUP_BRANCHES = 1 << 10,
    GROUP_SWITCHES = 1 << 11,
    GROUP_LOOPS = 1 << 12,
    GROUP_TANGLES = 1 << 13,
    GROUP_PRESSURE = 1 << 14,
    GROUP_OBJECTS = 1 << 15
};
enum { GROUP_COUNT = 16 };
extern const char *const group_names[GROUP_COUNT];

void generate_program(FILE *out, uint64_t seed, unsigned groups);

#endif
