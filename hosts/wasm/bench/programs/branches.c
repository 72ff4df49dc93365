/* A loop of twelve unbiased branches. The counters are volatile so that they stay branches. */
#include <stdint.h>
#include <stdio.h>

static volatile uint32_t counters[24];

#define BRANCH(n)                   \
    if (state >> (8 + 2 * (n)) & 1) \
        counters[n] += state;       \
    else                            \
        digest = digest * 31 + counters[12 + (n)]++

int main(void)
{
    uint32_t state = 2463534242u, digest = 0;
    for (int i = 0; i < 4000000; i++) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        BRANCH(0);
        BRANCH(1);
        BRANCH(2);
        BRANCH(3);
        BRANCH(4);
        BRANCH(5);
        BRANCH(6);
        BRANCH(7);
        BRANCH(8);
        BRANCH(9);
        BRANCH(10);
        BRANCH(11);
    }
    for (int i = 0; i < 24; i++)
        digest = digest * 31 + counters[i];
    printf("digest %08x\n", digest);
    return 0;
}
