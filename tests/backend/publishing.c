/* Code memory, with its system calls watched and made to fail. */
#include <criterion/criterion.h>
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static unsigned system_calls, fail_from = UINT32_MAX;
static bool asked_for_both;
static char *flushed_start, *flushed_end;

static bool is_refused(int protection)
{
    asked_for_both |= protection & PROT_WRITE && protection & PROT_EXEC;
    errno = ENOMEM;
    return system_calls++ >= fail_from;
}

static void note_flush(char *start, char *end)
{
    flushed_start = start;
    flushed_end = end;
}

#define mmap(at, size, protection, ...) \
    (is_refused(protection) ? MAP_FAILED : mmap(at, size, protection, __VA_ARGS__))
#define mmap64(at, size, protection, ...) \
    (is_refused(protection) ? MAP_FAILED : mmap64(at, size, protection, __VA_ARGS__))
#define mprotect(at, size, protection) (is_refused(protection) ? -1 : mprotect(at, size, protection))
#define mremap(...) (is_refused(0) ? MAP_FAILED : mremap(__VA_ARGS__))
#define __builtin___clear_cache note_flush
#include "core/publish/publish.c" /* NOLINT(bugprone-suspicious-include) */
#include "core/publish/publish.h"
#include "tests/random/dice.h"

enum { LARGEST = 3 << 20 };
static uint8_t bytes[LARGEST];

static uint8_t *publish(code_memory *memory, size_t size, uint8_t fill)
{
    void *address;
    memset(bytes, fill, size);
    cr_assert_eq(code_publish(memory, bytes, size, &address), GRAFT_OK);
    cr_assert_eq((uintptr_t)address % CODE_ALIGNMENT, 0);
    return address;
}

static bool is_filled(const uint8_t *code, size_t size, uint8_t fill)
{
    return code[0] == fill && !memcmp(code, code + 1, size - 1);
}

static bool is_private_code(const void *address)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    cr_assert(maps);
    char line[512];
    bool found = false;
    while (fgets(line, sizeof line, maps)) {
        char *rest;
        uintptr_t start = strtoul(line, &rest, 16), end = strtoul(rest + 1, &rest, 16);
        found |= start <= (uintptr_t)address && (uintptr_t)address < end && !strncmp(rest, " r-xp", 5);
    }
    (void)fclose(maps);
    return found;
}

Test(memory, is_executable_flushed_and_never_also_writable)
{
    code_memory memory = {.limit = SIZE_MAX};
    for (size_t size = 1; size <= LARGEST; size *= 7) {
        uint8_t *code = publish(&memory, size, 7);
        cr_assert(is_private_code(code) && is_private_code(code + size - 1));
        cr_assert(flushed_start <= (char *)code && (char *)code + size <= flushed_end);
    }
    cr_assert_not(asked_for_both);
    code_memory_free(&memory);
}

Test(memory, keeps_live_code_whichever_system_call_fails)
{
    code_memory memory = {.limit = SIZE_MAX};
    uint8_t *live = publish(&memory, 100, 1);
    for (size_t size = 100; size <= LARGEST; size *= 150) {
        void *address;
        unsigned failures = 0;
        size_t used = memory.used;
        for (; fail_from = system_calls + failures, code_publish(&memory, bytes, size, &address); failures++)
            cr_assert(is_private_code(live) && is_filled(live, 100, 1) && memory.used == used);
        cr_assert_geq(failures, 3);
    }
    code_memory_free(&memory);
}

Test(memory, refuses_past_its_limit_until_code_is_released)
{
    code_memory memory = {.limit = 4096};
    uint8_t *first = publish(&memory, 3000, 1);
    void *address;
    cr_assert_eq(code_publish(&memory, bytes, 2000, &address), GRAFT_ERROR_LIMIT);
    code_release(&memory, first, 3000);
    cr_assert(!memory.used && !memory.chunks);
    publish(&memory, 4096, 2);
    code_memory_free(&memory);
}

static void reuse_holes(code_memory memory)
{
    enum { PIECES = 64 };
    uint8_t *code[PIECES] = {0};
    size_t sizes[PIECES];
    dice dice = {1};
    for (unsigned step = 0; step < 3000; step++) {
        unsigned i = dice_below(&dice, PIECES);
        if (code[i]) {
            cr_assert(is_filled(code[i], sizes[i], (uint8_t)(i + 1)));
            code_release(&memory, code[i], sizes[i]);
        }
        sizes[i] = 1 + dice_below(&dice, dice_percent(&dice, 20) ? 20000 : 500);
        code[i] = publish(&memory, sizes[i], (uint8_t)(i + 1));
    }
    cr_assert_null(memory.chunks->next);
    code_memory_free(&memory);
}

static code_memory with_file(void)
{
    code_memory memory = {.limit = SIZE_MAX};
    code_memory_use_file(&memory);
    cr_assert(memory.has_file);
    return memory;
}

Test(memory, reuses_holes_without_touching_their_neighbours)
{
    reuse_holes((code_memory){.limit = SIZE_MAX});
    reuse_holes(with_file());
    cr_assert_not(asked_for_both);
}

Test(memory, gives_back_the_pages_of_its_file)
{
    code_memory memory = with_file();
    struct stat full, emptied;
    uint8_t *large = publish(&memory, LARGEST - 100, 1), *small = publish(&memory, 64, 2);
    cr_assert(flushed_start == (char *)small && fstat(memory.file, &full) == 0);
    code_release(&memory, large, LARGEST - 100);
    cr_assert(is_filled(small, 64, 2) && fstat(memory.file, &emptied) == 0);
    cr_assert_lt(emptied.st_blocks, full.st_blocks / 10);
    int file = memory.file;
    code_memory_free(&memory);
    cr_assert_neq(fstat(file, &emptied), 0);
}

Test(memory, takes_no_standard_stream_for_its_file, .description = "nor a file that a limit would cut short")
{
    close(STDIN_FILENO);
    code_memory memory = with_file();
    cr_assert(memory.file > STDERR_FILENO && fcntl(STDIN_FILENO, F_GETFD) < 0);
    code_memory_free(&memory);
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, 1 << 20}), 0);
    code_memory_use_file(&memory);
    cr_assert(is_private_code(publish(&memory, LARGEST, 1)));
    code_memory_free(&memory);
}

static unsigned count_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    cr_assert(maps);
    unsigned count = 0;
    for (int letter; (letter = fgetc(maps)) != EOF;)
        count += letter == '\n';
    (void)fclose(maps);
    return count;
}

Test(memory, leaves_far_fewer_mappings_than_pages)
{
    enum { PAGES = 1024 };
    code_memory memory = {.limit = SIZE_MAX};
    unsigned before = count_mappings();
    while (memory.used < (size_t)PAGES * 4096)
        publish(&memory, 1500, 1);
    cr_assert_lt(count_mappings() - before, PAGES / 4);
    code_memory_free(&memory);
}

Test(memory, shares_nothing_with_a_child)
{
    code_memory memory = {.limit = SIZE_MAX};
    uint8_t *kept = publish(&memory, 64, 1), *replaced = publish(&memory, 64, 2);
    pid_t child = fork();
    if (!child) {
        void *address;
        code_release(&memory, replaced, 64);
        memset(bytes, 3, 64);
        _exit(code_publish(&memory, bytes, 64, &address) || address != replaced || !is_filled(kept, 64, 1));
    }
    int status;
    cr_assert(waitpid(child, &status, 0) == child && status == 0);
    cr_assert(is_filled(replaced, 64, 2));
    code_memory_free(&memory);
}
