// Dense linear algebra: a product, a layer of a quantised network, elimination and a stencil.
#include "common.h"

enum { N = 128, CELLS = N * N, ROUNDS = 150, LAYERS = 40, SWEEPS = 20 };
static float one[CELLS], other[CELLS], product[CELLS];
static double plate[CELLS], next[CELLS], system[CELLS];
static int8_t weights[CELLS], activations[N];
static int32_t sums[N];

KERNEL void multiply(float *to, const float *left, const float *right, int n)
{
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++)
            to[i * n + j] = 0;
        for (int k = 0; k < n; k++) {
            float factor = left[i * n + k];
            for (int j = 0; j < n; j++)
                to[i * n + j] += factor * right[k * n + j];
        }
    }
}

KERNEL void apply_layer(int32_t *to, const int8_t *matrix, const int8_t *vector, int n)
{
    for (int i = 0; i < n; i++) {
        int32_t sum = 0;
        for (int j = 0; j < n; j++)
            sum += matrix[i * n + j] * vector[j];
        to[i] = sum;
    }
}

KERNEL void eliminate(double *matrix, int n)
{
    for (int pivot = 0; pivot < n; pivot++)
        for (int i = pivot + 1; i < n; i++) {
            double factor = matrix[i * n + pivot] / matrix[pivot * n + pivot];
            for (int j = pivot; j < n; j++)
                matrix[i * n + j] -= factor * matrix[pivot * n + j];
        }
}

KERNEL void relax(double *to, const double *from, int n)
{
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++)
            to[i * n + j] =
                (from[i * n + j - 1] + from[i * n + j + 1] + from[(i - 1) * n + j] + from[(i + 1) * n + j]) /
                4;
}

int main(void)
{
    fill(weights, sizeof weights);
    fill(activations, sizeof activations);
    for (int i = 0; i < CELLS; i++) {
        plate[i] = next[i] = one[i] = (float)weights[i] / 64;
        other[i] = (float)(i % 17) - 8;
    }
    for (int round = 0; round < ROUNDS; round++) {
        multiply(product, one, other, N);
        for (int i = 0; i < LAYERS; i++) {
            apply_layer(sums, weights, activations, N);
            activations[i] = (int8_t)(sums[i] >> 8);
        }
        for (int i = 0; i < CELLS; i++)
            system[i] = i % (N + 1) ? product[i] : 1e5;
        eliminate(system, N);
        for (int i = 0; i < SWEEPS; i++)
            relax(i % 2 ? plate : next, i % 2 ? next : plate, N);
    }
    print_checksum("system", system, sizeof system);
    print_checksum("sums", sums, sizeof sums);
    print_checksum("plate", plate, sizeof plate);
}
