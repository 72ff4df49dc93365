// Solves steady heat flow through a plate of mixed materials with conjugate gradients.
#include <math.h>
#include <stdint.h>
#include <stdio.h>

static uint32_t seed = 1822;

static uint32_t below(uint32_t n)
{
    seed = (uint32_t)((uint64_t)seed * 48271 % 2147483647);
    return seed % n;
}

enum { SIDE = 96, CELLS = SIDE * SIDE, PLATES = 20 };
static double east[CELLS], south[CELLS], source[CELLS], temperature[CELLS];
static double residual[CELLS], direction[CELLS], product[CELLS];

static double dot(const double *a, const double *b)
{
    double sum = 0;
    for (int i = 0; i < CELLS; i++)
        sum += a[i] * b[i];
    return sum;
}

static void conduct(double *out, const double *t)
{
    for (int y = 1; y < SIDE - 1; y++) {
        for (int x = 1; x < SIDE - 1; x++) {
            int i = y * SIDE + x;
            out[i] = east[i] * (t[i] - t[i + 1]) + east[i - 1] * (t[i] - t[i - 1]) +
                     south[i] * (t[i] - t[i + SIDE]) + south[i - SIDE] * (t[i] - t[i - SIDE]);
        }
    }
}

static int solve(void)
{
    for (int i = 0; i < CELLS; i++) {
        temperature[i] = 0;
        residual[i] = direction[i] = source[i];
    }
    double error = dot(residual, residual);
    int iterations = 0;
    for (; sqrt(error) > 1e-7 && iterations < 2000; iterations++) {
        conduct(product, direction);
        double step = error / dot(direction, product);
        for (int i = 0; i < CELLS; i++) {
            temperature[i] += step * direction[i];
            residual[i] -= step * product[i];
        }
        double next = dot(residual, residual), keep = next / error;
        for (int i = 0; i < CELLS; i++)
            direction[i] = residual[i] + keep * direction[i];
        error = next;
    }
    return iterations;
}

int main(void)
{
    double total = 0;
    int iterations = 0;
    for (int plate = 0; plate < PLATES; plate++) {
        for (int i = 0; i < CELLS; i++) {
            east[i] = 0.5 + below(1000) / 400.0;
            south[i] = 0.5 + below(1000) / 400.0;
            source[i] = 0;
        }
        for (int heater = 0; heater < 12; heater++) {
            int row = 1 + below(SIDE - 2), col = 1 + below(SIDE - 2);
            source[row * SIDE + col] = below(200) - 60.0;
        }
        iterations += solve();
        for (int i = 0; i < CELLS; i++)
            total += fabs(temperature[i]);
    }
    printf("iterations %d heat %.4f\n", iterations, total);
    return 0;
}
