// A sound mixer: gain, mixing, interleaving, conversion, a filter and meters.
#include "common.h"

enum { SAMPLES = 4096, TAPS = 64, BLOCKS = 2500 };
static int16_t voice[SAMPLES], music[SAMPLES], left[SAMPLES], right[SAMPLES], stereo[2 * SAMPLES], taps[TAPS];
static float output[2 * SAMPLES];

static int16_t clip(int value)
{
    return (int16_t)(value > INT16_MAX ? INT16_MAX : value < INT16_MIN ? INT16_MIN : value);
}

KERNEL void amplify(int16_t *to, const int16_t *from, int count, int gain)
{
    for (int i = 0; i < count; i++)
        to[i] = clip(from[i] * gain >> 8);
}

KERNEL void mix(int16_t *to, const int16_t *from, int count)
{
    for (int i = 0; i < count; i++)
        to[i] = clip(to[i] + from[i]);
}

KERNEL void filter(int16_t *to, const int16_t *from, int count, const int16_t *weights, int length)
{
    for (int i = 0; i + length <= count; i++) {
        int sum = 0;
        for (int k = 0; k < length; k++)
            sum += from[i + k] * weights[k];
        to[i] = clip(sum >> 12);
    }
}

KERNEL void interleave(int16_t *to, const int16_t *one, const int16_t *other, int count)
{
    for (int i = 0; i < count; i++) {
        *to++ = one[i];
        *to++ = other[i];
    }
}

KERNEL void to_float(float *to, const int16_t *from, int count)
{
    for (int i = 0; i < count; i++)
        to[i] = (float)from[i] / 32768;
}

KERNEL int peak(const int16_t *from, int count)
{
    int most = 0;
    for (int i = 0; i < count; i++) {
        int level = from[i] < 0 ? -from[i] : from[i];
        most = level > most ? level : most;
    }
    return most;
}

int main(void)
{
    uint32_t peaks = 0;
    fill(voice, sizeof voice);
    fill(music, sizeof music);
    for (int i = 0; i < TAPS; i++)
        taps[i] = (int16_t)(i * (TAPS - i) / 8);
    for (int i = 0; i < BLOCKS; i++) {
        amplify(left, voice, SAMPLES, i % 300);
        mix(left, music, SAMPLES);
        filter(right, left, SAMPLES, taps, TAPS);
        interleave(stereo, left, right, SAMPLES);
        to_float(output, stereo, 2 * SAMPLES);
        peaks += (uint32_t)peak(right, SAMPLES);
    }
    print_checksum("output", output, sizeof output);
    printf("peaks %u\n", peaks);
}
