// Searches for 62-bit primes with Miller-Rabin tests in Montgomery arithmetic.
#include <stdint.h>
#include <stdio.h>

static uint32_t seed = 1976;

static uint32_t below(uint32_t n)
{
    seed = (uint32_t)((uint64_t)seed * 48271 % 2147483647);
    return seed % n;
}

enum { CANDIDATES = 500000 };

typedef struct {
    uint64_t n, inverse, one;
} Modulus;

static uint64_t multiply_high(uint64_t a, uint64_t b)
{
    uint64_t a0 = (uint32_t)a, a1 = a >> 32, b0 = (uint32_t)b, b1 = b >> 32;
    uint64_t middle = a1 * b0 + (a0 * b0 >> 32);
    return a1 * b1 + (middle >> 32) + ((a0 * b1 + (uint32_t)middle) >> 32);
}

static Modulus prepare(uint64_t n)
{
    uint64_t inverse = n;
    for (int i = 0; i < 5; i++)
        inverse *= 2 - n * inverse;
    return (Modulus){n, inverse, -n % n};
}

static uint64_t multiply(const Modulus *m, uint64_t a, uint64_t b)
{
    uint64_t high = multiply_high(a, b), correction = multiply_high(a * b * m->inverse, m->n);
    return high >= correction ? high - correction : high - correction + m->n;
}

static int passes(const Modulus *m, unsigned witness)
{
    uint64_t base = 0, x = m->one, minus_one = m->n - m->one;
    while (witness--)
        base = (base + m->one) % m->n;
    int twos = __builtin_ctzll(m->n - 1);
    for (uint64_t e = (m->n - 1) >> twos; e; e >>= 1) {
        if (e & 1)
            x = multiply(m, x, base);
        base = multiply(m, base, base);
    }
    if (x == m->one)
        return 1;
    for (int i = 0; i < twos; i++) {
        if (x == minus_one)
            return 1;
        x = multiply(m, x, x);
    }
    return 0;
}

static int is_prime(uint64_t n)
{
    static const unsigned small[12] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37};
    for (int i = 0; i < 12; i++)
        if (n % small[i] == 0)
            return 0;
    Modulus m = prepare(n);
    for (int i = 0; i < 12; i++)
        if (!passes(&m, small[i]))
            return 0;
    return 1;
}

int main(void)
{
    uint64_t digest = 0;
    int primes = 0;
    for (int i = 0; i < CANDIDATES; i++) {
        uint64_t n = (uint64_t)below(1u << 30) << 31;
        n |= 1ull << 61 | below(1u << 31) | 1;
        if (!is_prime(n))
            continue;
        primes++;
        digest = ((digest << 23 | digest >> 41) ^ n) * 0x9e3779b97f4a7c15ull;
    }
    printf("primes %d digest %016llx\n", primes, (unsigned long long)digest);
    return 0;
}
