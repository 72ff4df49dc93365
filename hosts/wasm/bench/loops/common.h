// Input and checksums for the programs here, which are built without SIMD.
#ifndef LOOPS_COMMON_H
#define LOOPS_COMMON_H

#include <stdint.h>
#include <stdio.h>

// As in a library, a kernel knows neither its sizes nor whether its arrays overlap.
#define KERNEL __attribute__((noinline, used))

static inline void fill(void *start, size_t size)
{
    static uint32_t seed = 2026;
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)start)[i] = (uint8_t)((seed = seed * 1664525 + 1013904223) >> 24);
}

static inline void print_checksum(const char *name, const void *start, size_t size)
{
    uint32_t hash = 2166136261u;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)start)[i]) * 16777619;
    printf("%s %08x\n", name, hash);
}

#endif
