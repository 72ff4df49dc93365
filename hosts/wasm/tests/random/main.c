/* Runs random modules both interpreted and under the GRAFT_* settings, and compares their results, traps,
 * backtraces and memories. Each runs in a process of its own, so that a crash is a failure like any other.
 *
 * usage: random-modules FIRST_SEED COUNT
 * The first failure is shrunk and written to failure-SEED.wasm. */
#include "graft_loader.h"
#include "hosts/wasm/attach/attach.h"
#include "hosts/wasm/tests/random/generate.h"
#include "hosts/wasm/vm/instance.h"

#include <sys/wait.h>

enum { CHOICE_COUNT = 6000, CALLS = 8, MOST_CALLS = 20000, SECONDS = 60 };
/* A child's exit status. Anything else is a failure. */
enum { AGREED_UNCOMPILED = 10, AGREED, AGREED_WITH_EXITS };

static const graft_api *api;

static uint32_t next_random(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + 1442695040888963407;
    return (uint32_t)(*state >> 32 ^ *state >> 49);
}

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "%s\n", what);
        _exit(1);
    }
}

static wasm_instance *instantiate(const wasm_module *module, bool compiles)
{
    wasm_store *store = wasm_store_create(WASM_NO_LIMITS);
    wasm_instance *instance;
    wasm_error error;
    require(store, "out of memory");
    if (compiles) {
        wasm_adapter_attach(store, "random");
        store->heap.is_stressed = true;
    }
    require(wasm_instantiate(store, module, NULL, NULL, &instance, &error) == WASM_RETURNED, error.message);
    uint64_t state = 1;
    for (int i = 0; i < 256; i++)
        instance->memory->base[i] = (uint8_t)next_random(&state);
    return instance;
}

static void compare_backtraces(const wasm_backtrace *a, const wasm_backtrace *b)
{
    require(a->depth == b->depth, "the backtraces differ in depth");
    for (size_t i = 0; i < a->depth; i++)
        require(a->frames[i].offset == b->frames[i].offset, "the backtraces differ");
}

static void compare_call(wasm_instance *const instances[2], uint64_t seed)
{
    wasm_value values[2][8] = {0};
    wasm_outcome outcomes[2];
    for (int side = 0; side < 2; side++) {
        uint64_t state = seed;
        for (size_t i = 0; i < 5 * sizeof(wasm_value); i++)
            ((uint8_t *)values[side])[i] = i % 16 && seed % 2 ? 0 : (uint8_t)next_random(&state);
        outcomes[side] = wasm_invoke(instances[side]->functions[0], values[side]);
    }
    require(outcomes[0] == outcomes[1], "the outcomes differ");
    if (outcomes[0] != WASM_RETURNED)
        compare_backtraces(&instances[0]->store->backtrace, &instances[1]->store->backtrace);
    const wasm_signature *signature = instances[0]->functions[0]->signature;
    for (uint32_t i = 0; i < signature->result_count && outcomes[0] == WASM_RETURNED; i++) {
        wasm_value results[2] = {0};
        for (int side = 0; side < 2; side++)
            wasm_copy_value(&results[side], &values[side][i], signature->results[i]);
        require(!memcmp(results[0].bytes, results[1].bytes, sizeof(wasm_value)), "the results differ");
    }
    for (uint32_t i = 0; i < instances[0]->module->counts[WASM_KIND_MEMORY]; i++) {
        const wasm_memory *a = instances[0]->memories[i], *b = instances[1]->memories[i];
        require(a->size == b->size && !memcmp(a->base, b->base, (size_t)a->size), "the memories differ");
    }
}

static graft_statistics compare_calls(const wasm_module *module)
{
    wasm_instance *instances[] = {instantiate(module, false), instantiate(module, true)};
    graft_statistics statistics = {.size = sizeof statistics};
    for (uint64_t call = 0, end = CALLS; call < end; call++) {
        compare_call(instances, call);
        api->statistics(&statistics);
        if (!statistics.entries && call < MOST_CALLS && api->settings()->tiers & GRAFT_OPTIMISING)
            end = call + 1 + (api->settings()->hot ? CALLS : CALLS * CALLS);
    }
    wasm_adapter_detach(instances[1]->store);
    return statistics;
}

static int compare_tiers(wasm_bytes bytes)
{
    wasm_error error;
    const wasm_module *module = wasm_adapter_load_module(bytes.bytes, bytes.size, &error);
    require(module, error.message);
    graft_statistics statistics = compare_calls(module);
    if (module->has_digest)
        require(compare_calls(module).cached, "nothing came from the cache");
    return statistics.exits ? AGREED_WITH_EXITS : statistics.entries ? AGREED : AGREED_UNCOMPILED;
}

/* Returns the child's status, or 0 if it failed. */
static int try_choices(const uint32_t *choices, size_t count, bool is_quiet)
{
    pid_t child = fork();
    if (!child) {
        if (is_quiet)
            close(STDERR_FILENO);
        alarm(SECONDS);
        _exit(compare_tiers(generate_module(choices, count)));
    }
    int status = 0;
    require(child > 0 && waitpid(child, &status, 0) == child, "cannot run a child process");
    if (WIFSIGNALED(status) && !is_quiet)
        fprintf(stderr, "%s\n", strsignal(WTERMSIG(status)));
    return WIFEXITED(status) && WEXITSTATUS(status) >= AGREED_UNCOMPILED ? WEXITSTATUS(status) : 0;
}

/* Cuts out or clears ever shorter runs of choices, keeping each change after which a smaller module still
 * fails. */
static size_t shrink(uint32_t *choices, size_t count)
{
    static uint32_t trial[CHOICE_COUNT];
    uint32_t size = generate_module(choices, count).size;
    for (size_t length = count / 2; length; length -= (length + 2) / 3) {
        for (size_t start = 0; start + length <= count; start += length) {
            for (size_t cut = 0; cut <= length && start + length <= count; cut += length) {
                memcpy(trial, choices, count * sizeof *trial);
                memset(trial + start, 0, length * sizeof *trial);
                memmove(trial + start, trial + start + cut, (count - start - cut) * sizeof *trial);
                uint32_t trial_size = generate_module(trial, count - cut).size;
                if (trial_size < size && !try_choices(trial, count - cut, true)) {
                    count -= cut;
                    size = trial_size;
                    memcpy(choices, trial, count * sizeof *trial);
                }
            }
        }
    }
    return count;
}

static void report(uint32_t *choices, unsigned long seed)
{
    char name[64];
    snprintf(name, sizeof name, "failure-%lu.wasm", seed);
    fprintf(stderr, "seed %lu failed; shrinking it into %s\n", seed, name);
    wasm_bytes module = generate_module(choices, shrink(choices, CHOICE_COUNT));
    FILE *file = fopen(name, "wb");
    require(file && fwrite(module.bytes, 1, module.size, file) == module.size && !fclose(file),
            "cannot write it");
}

int main(int count, char **words)
{
    setenv("GRAFT_CACHE", "off", 0);
    static uint32_t choices[CHOICE_COUNT];
    require(count == 3, "usage: random-modules FIRST_SEED COUNT");
    api = graft_load();
    require(api, "there is no plugin to compare with");
    unsigned long first = strtoul(words[1], NULL, 10), total = strtoul(words[2], NULL, 10), compiled = 0,
                  exited = 0;
    for (unsigned long seed = first; seed < first + total; seed++) {
        uint64_t state = seed * UINT64_C(0x9e3779b97f4a7c15);
        for (size_t i = 0; i < CHOICE_COUNT; i++)
            choices[i] = next_random(&state);
        int status = try_choices(choices, CHOICE_COUNT, false);
        if (!status) {
            report(choices, seed);
            return 1;
        }
        compiled += status != AGREED_UNCOMPILED;
        exited += status == AGREED_WITH_EXITS;
    }
    printf("%lu modules agreed, %lu ran compiled code, %lu took exits\n", total, compiled, exited);
    return 0;
}
