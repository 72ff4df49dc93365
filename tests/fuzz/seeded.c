/* Drives a fuzz target without libFuzzer: PROGRAM COUNT [FILE...] tries COUNT mutations of the files, or with
 * no file, COUNT runs of random bytes. The inputs are the same every time. */
#include "tests/fuzz/target.h"
#include "tests/random/dice.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { LONGEST = 1 << 13, LONGEST_RANDOM = 400 };

static uint8_t input[2 * LONGEST];
static size_t size;

static void show_input(int number)
{
    static const char title[] = "The input follows, on the standard output.\n";
    if (write(STDERR_FILENO, title, sizeof title - 1) < 0 || write(STDOUT_FILENO, input, size) < 0)
        _exit(EXIT_FAILURE);
    _exit(128 + number);
}

static void read_input(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    size = fread(input, 1, LONGEST, file);
    (void)fclose(file);
}

/* The word that begins after a random place. */
static size_t pick_word(dice *dice, size_t *length)
{
    size_t start = dice_below(dice, size + 1);
    while (start < size && input[start++] != ' ')
        continue;
    for (*length = 0; start + *length < size && *length < 40 && !strchr(" ,\n)", input[start + *length]);)
        ++*length;
    return start;
}

static void mutate(dice *dice)
{
    uint8_t word[40];
    size_t old_length, length, at = pick_word(dice, &old_length), from = pick_word(dice, &length);
    memcpy(word, input + from, length);
    switch (dice_below(dice, 8)) {
    case 0: size = dice_below(dice, size + 1); break;
    case 1: input[dice_below(dice, size)] = (uint8_t)dice_roll(dice); break;
    case 2: input[dice_below(dice, size)] = input[from]; break;
    default:
        memmove(input + at + length, input + at + old_length, size - at - old_length);
        memcpy(input + at, word, length);
        size += length - old_length;
    }
}

int main(int argc, char **argv)
{
    dice dice = {1};
    unsigned long count = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
    (void)signal(SIGABRT, show_input);
    (void)signal(SIGSEGV, show_input);
    for (unsigned long i = 0; i < count; i++) {
        if (argc > 2) {
            read_input(argv[2 + i % (argc - 2)]);
            for (uint32_t edits = 1 + dice_below(&dice, 3); edits; edits--)
                mutate(&dice);
        } else {
            size = dice_below(&dice, LONGEST_RANDOM);
            for (size_t j = 0; j < size; j++)
                input[j] = (uint8_t)dice_roll(&dice);
        }
        LLVMFuzzerTestOneInput(input, size);
    }
    printf("%lu inputs, %lu compilations\n", count, fuzz_inputs_compiled);
    return !fuzz_inputs_compiled;
}
