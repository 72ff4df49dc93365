// Filters of an image editor, on RGBA and grey pictures.
#include "common.h"

enum { WIDTH = 320, HEIGHT = 240, PIXELS = WIDTH * HEIGHT, FRAMES = 700 };
static uint8_t picture[4 * PIXELS], overlay[4 * PIXELS], frame[4 * PIXELS], grey[PIXELS], edges[PIXELS];

static uint8_t clamp(int value)
{
    return (uint8_t)(value < 0 ? 0 : value > 255 ? 255 : value);
}

KERNEL void brighten(uint8_t *to, const uint8_t *from, int count, int amount)
{
    for (int i = 0; i < count; i++)
        to[i] = clamp(from[i] + amount);
}

KERNEL void cross_fade(uint8_t *to, const uint8_t *other, int count, uint8_t weight)
{
    for (int i = 0; i < count; i++)
        to[i] = (uint8_t)((to[i] * weight + other[i] * (255 - weight)) >> 8);
}

KERNEL void swap_red_and_blue(uint8_t *pixel, int count)
{
    for (int i = 0; i < count; i++, pixel += 4) {
        uint8_t red = pixel[0];
        pixel[0] = pixel[2];
        pixel[2] = red;
    }
}

KERNEL void to_grey(uint8_t *to, const uint8_t *pixel, int count)
{
    for (int i = 0; i < count; i++, pixel += 4)
        to[i] = (uint8_t)((pixel[0] * 77 + pixel[1] * 150 + pixel[2] * 29) >> 8);
}

KERNEL void sharpen(uint8_t *to, const uint8_t *from, int width, int height)
{
    for (int y = 1; y < height - 1; y++)
        for (int x = 1, i = y * width + 1; x < width - 1; x++, i++)
            to[i] = clamp(5 * from[i] - from[i - 1] - from[i + 1] - from[i - width] - from[i + width]);
}

KERNEL uint32_t difference(const uint8_t *one, const uint8_t *other, int count)
{
    uint32_t sum = 0;
    for (int i = 0; i < count; i++)
        sum += one[i] > other[i] ? one[i] - other[i] : other[i] - one[i];
    return sum;
}

int main(void)
{
    uint32_t sum = 0;
    fill(picture, sizeof picture);
    fill(overlay, sizeof overlay);
    for (int i = 0; i < FRAMES; i++) {
        brighten(frame, picture, sizeof frame, i % 100 - 50);
        cross_fade(frame, overlay, sizeof frame, (uint8_t)i);
        swap_red_and_blue(frame, PIXELS);
        to_grey(grey, frame, PIXELS);
        sharpen(edges, grey, WIDTH, HEIGHT);
        sum += difference(grey, edges, PIXELS);
    }
    print_checksum("frame", frame, sizeof frame);
    printf("difference %u\n", sum);
}
