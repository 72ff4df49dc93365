/* usage: random-loops SEED COUNT [LEAST_PERCENT [LEAST_PERCENT]]
 * Compiles each random loop twice, thriftily and in full, and runs both on the same memory: with streams that
 * overlap, that wrap, and that run into a guard page. Results, traps and memory must agree, and so many of
 * the loops must have been vectorised, and so many revectorised. */
#include "graft_loader.h"
#include "tests/loops/generate.h"
#include "tests/plain.h"
#include "tests/random/dice.h"

#include <inttypes.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

enum { MEMORY_SIZE = 1 << 16, MOST_TRIPS = 150, RUNS = 24, MARGIN = 2 * LARGEST_DISPLACEMENT };

const graft_api *graft;
static graft_engine *engine;
static uint8_t *memory, first_contents[MEMORY_SIZE], expected_contents[MEMORY_SIZE];
static const size_t memory_size = MEMORY_SIZE;
static sigjmp_buf trap;

typedef struct arguments {
    uint32_t starts[STREAMS];
    int32_t count;
    int64_t invariant;
} arguments;

static int64_t on_exit_taken(graft_exit *exit)
{
    return ~(int64_t)exit->values[0].i32;
}

static void on_fault(int signal)
{
    (void)signal;
    siglongjmp(trap, 1);
}

static void start(void)
{
    const graft_helper_info hook = {
        sizeof hook, .address = (graft_address)on_exit_taken,
        .signature = {GRAFT_C, 0, 1, 1, (const uint8_t[]){GRAFT_PTR}, (const uint8_t[]){GRAFT_I64}}};
    const char *why_not;
    REQUIRE((graft = graft_load()));
    REQUIRE((engine = graft->engine_new(&(graft_host){sizeof(graft_host), .exit_hook = &hook}, &why_not)));
    /* Whatever a 32-bit index can reach; in a 32-bit address space, negative ones reach below. */
    size_t reach = (size_t)(sizeof reach == 8 ? UINT32_MAX : 0) + 4 * (size_t)MEMORY_SIZE;
    memory = mmap(NULL, reach, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(memory != MAP_FAILED);
    memory += MEMORY_SIZE;
    REQUIRE(mprotect(memory, MEMORY_SIZE, PROT_READ | PROT_WRITE) == 0);
}

static void fill_memory(dice *luck)
{
    static const uint8_t edges[] = {0, 0, 0, 1, 0x3f, 0x40, 0x7f, 0x80, 0xff, 0xff};
    for (size_t i = 0; i < MEMORY_SIZE; i++)
        first_contents[i] = dice_percent(luck, i / 256 % 3 * 45) ? edges[dice_below(luck, sizeof edges)]
                                                                 : (uint8_t)dice_roll(luck);
}

static arguments random_arguments(dice *luck, bool may_trap)
{
    arguments chosen = {.count = 1 + (int32_t)dice_below(luck, MOST_TRIPS)};
    chosen.invariant = (int64_t)dice_roll(luck);
    chosen.invariant >>= dice_below(luck, 64);
    uint32_t room = MEMORY_SIZE - 2 * (MOST_TRIPS * LONGEST_STEP + 4 * MARGIN);
    for (int i = 0; i < STREAMS; i++) {
        uint32_t kind = dice_below(luck, 100), *start = &chosen.starts[i];
        *start = MOST_TRIPS * LONGEST_STEP + 4 * MARGIN + dice_below(luck, room);
        if (i && kind < 25)
            *start =
                chosen.starts[dice_below(luck, i)] + (kind < 10 ? 0 : dice_below(luck, MARGIN) - MARGIN / 2);
        else if (may_trap && kind >= 97)
            *start = dice_below(luck, 48) - 24;
        else if (may_trap && kind >= 94)
            *start = dice_below(luck, 2 * (uint32_t)chosen.count) << dice_below(luck, 4);
        else if (may_trap && kind >= 88)
            *start = MEMORY_SIZE - (dice_below(luck, 2 * (uint32_t)chosen.count) << dice_below(luck, 4));
    }
    return chosen;
}

/* Returns whether it ran without a trap. */
static bool run(const graft_code *code, const arguments *with, int64_t *result)
{
    memcpy(memory, first_contents, MEMORY_SIZE);
    *result = 0;
    REQUIRE(signal(SIGSEGV, on_fault) != SIG_ERR);
    graft->enter(engine, __builtin_frame_address(0));
    bool has_trapped = sigsetjmp(trap, 1) != 0;
    if (!has_trapped)
        *result = ((loop_function *)graft->code_address(code))(memory, with->starts[0], with->starts[1],
                                                               with->starts[2], with->count, with->invariant);
    graft->leave(engine, __builtin_frame_address(0));
    REQUIRE(signal(SIGSEGV, SIG_DFL) != SIG_ERR);
    return !has_trapped;
}

static graft_code *compile_loop(uint64_t seed, bool is_thrifty, bool *may_trap)
{
    graft_builder *b = graft->builder_new(engine, is_thrifty ? "scalar" : "vector", &loop_signature);
    const char *message = "";
    if (is_thrifty)
        graft->set_thrifty(b);
    graft->promise_mapped(b, (const void *)&memory, &memory_size);
    *may_trap = generate_loop(b, seed);
    graft_code *code = graft->compile(b, NULL);
    if (!code && graft->last_error(engine, &message))
        printf("FAIL: seed %" PRIu64 ": %s\n", seed, message);
    return code;
}

static bool agree(uint64_t seed, const graft_code *scalar, const graft_code *vector, bool may_trap)
{
    dice luck = {~seed};
    for (int i = 0; i < RUNS; i++) {
        arguments with = random_arguments(&luck, may_trap);
        int64_t expected, result;
        bool ends = run(scalar, &with, &expected);
        REQUIRE(ends || may_trap);
        memcpy(expected_contents, memory, MEMORY_SIZE);
        const char *fault = run(vector, &with, &result) != ends                   ? "traps"
                            : result != expected                                  ? "results"
                            : memcmp(expected_contents, memory, MEMORY_SIZE) != 0 ? "contents of memory"
                                                                                  : NULL;
        if (fault) {
            printf("FAIL: seed %" PRIu64 ": the %s differ for starts %u, %u, %u, count %d and %" PRId64 "\n",
                   seed, fault, with.starts[0], with.starts[1], with.starts[2], with.count, with.invariant);
            return false;
        }
    }
    return true;
}

static graft_statistics so_far(void)
{
    graft_statistics now = {.size = sizeof now};
    graft->statistics(&now);
    return now;
}

static uint64_t loops_put_in_front(void)
{
    return so_far().vectorised + so_far().revectorised;
}

int main(int argc, char **argv)
{
    REQUIRE(argc >= 3 && argc <= 5);
    uint64_t first = strtoull(argv[1], NULL, 10), count = strtoull(argv[2], NULL, 10), failures = 0;
    uint64_t least_vectorised = argc > 3 ? strtoull(argv[3], NULL, 10) : 0;
    uint64_t least_revectorised = argc > 4 ? strtoull(argv[4], NULL, 10) : 0;
    start();
    fill_memory(&(dice){0});
    for (uint64_t seed = first; seed < first + count && failures < 10; seed++) {
        bool may_trap;
        uint64_t before = loops_put_in_front();
        graft_code *vector = compile_loop(seed, false, &may_trap);
        if (vector && loops_put_in_front() > before) {
            before = loops_put_in_front();
            graft_code *scalar = compile_loop(seed, true, &may_trap);
            REQUIRE(loops_put_in_front() == before);
            failures += !scalar || !agree(seed, scalar, vector, may_trap);
            graft->code_release(scalar);
        }
        failures += !vector;
        graft->code_release(vector);
    }
    printf("%" PRIu64 " loops, %" PRIu64 " vectorised, %" PRIu64 " revectorised, %" PRIu64 " failed\n", count,
           so_far().vectorised, so_far().revectorised, failures);
    graft->engine_free(engine);
    return failures || so_far().vectorised * 100 < count * least_vectorised ||
           so_far().revectorised * 100 < count * least_revectorised;
}
