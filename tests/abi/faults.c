/* Every call for memory fails in turn. Each failure must be an error like any other: what was compiled still
 * runs, later work succeeds, and nothing is left behind. */
#include "tests/faults/faults.h"
#include "graft_loader.h"
#include "tests/abi/fixture.h"

enum { FUNCTIONS = 4, LONG_FUNCTION = 3000 };

static faults *plan;

static void begin_test(void)
{
    char path[PATH_MAX], faulty[PATH_MAX + 32];
    clear_settings();
    cr_assert(graft_find_beside_host(path, sizeof path));
    *strrchr(path, '/') = '\0';
    (void)snprintf(faulty, sizeof faulty, "%s/libgraft-faulty.so", path);
    setenv("GRAFT_PLUGIN", faulty, 1);
    setenv("GRAFT_HOT", "1", 1);
    api = graft_load();
    cr_assert_not_null(api);
    plan = dlsym(dlopen(faulty, RTLD_NOW), "graft_faults");
}

TestSuite(faults, .init = begin_test);

static int64_t triple(int64_t x)
{
    return 3 * x;
}

/* 3a + b * length, long enough for the arena to grow in each stage. NULL, with a fitting error,
 * on failure. */
static graft_code *compile_sum(int length)
{
    graft_helper_info info = c_function((graft_address)triple, TYPES(GRAFT_I64), GRAFT_I64);
    graft_helper *helper = api->helper_new(engine, &info);
    graft_assumption *assumption = api->assumption_new(engine, "anything");
    if (!helper || !assumption)
        return NULL;
    graft_builder *b = new_binary();
    api->assume(b, assumption);
    graft_value sum = api->call(b, helper, 0, (graft_value[]){api->parameter(b, 0)}, NULL);
    for (int i = 0; i < length; i++)
        sum = api->op2(b, GRAFT_ADD, sum, api->parameter(b, 1));
    api->ret(b, &sum);
    graft_code *code = api->compile(b, NULL);
    const char *message;
    graft_error error = api->last_error(engine, &message);
    cr_assert(code || (*message && (error == GRAFT_ERROR_MEMORY || error == GRAFT_ERROR_SYSTEM)),
              "call %lu: error %d, %s", plan->first, error, message);
    return code;
}

static graft_code *build_site(void *user, void *site_user)
{
    (void)user, (void)site_user;
    return compile_sum(2);
}

static void use_site(void)
{
    static graft_address slot;
    graft_function *function =
        api->function_new(engine, &(graft_function_info){.size = sizeof(graft_function_info), .length = 8});
    graft_site *site = api->site_new(
        &(graft_site_info){.size = sizeof(graft_site_info), .function = function, .slot = &slot});
    if (!site)
        return;
    api->observe(function, 1, 0, 5);
    if (api->site_hit(site) == GRAFT_ENTER)
        cr_assert_eq(((binary_function *)slot)(1, 1), 5);
    else
        cr_assert_null(slot);
}

/* Returns how many functions compiled. */
static int work(void)
{
    const int lengths[FUNCTIONS] = {1, LONG_FUNCTION, 2, 3};
    graft_code *codes[FUNCTIONS];
    const char *why_not = NULL;
    int compiled = 0;
    engine = api->engine_new(&(graft_host){.size = sizeof(graft_host), .build = build_site}, &why_not);
    if (!engine) {
        cr_assert(strstr(why_not, "memory"), "%s", why_not);
        return 0;
    }
    for (int i = 0; i < FUNCTIONS; i++) {
        codes[i] = compile_sum(lengths[i]);
        compiled += codes[i] != NULL;
        for (int j = 0; j <= i; j++)
            cr_assert(!codes[j] || run(codes[j], 10, 2) == 30 + 2 * lengths[j], "call %lu", plan->first);
    }
    use_site();
    stop();
    return compiled;
}

static int work_with(faults wanted)
{
    *plan = wanted;
    int compiled = work();
    cr_assert(!plan->blocks && !plan->mapped_bytes, "call %lu: %ld blocks and %ld mapped bytes are left",
              plan->first, plan->blocks, plan->mapped_bytes);
    cr_assert_not(plan->saw_writable_code);
    return compiled;
}

Test(faults, the_nth_call_fails)
{
    cr_assert_eq(work_with((faults){0}), FUNCTIONS);
    unsigned long calls = plan->calls;
    cr_assert_gt(calls, 10 * FUNCTIONS);
    for (unsigned long n = 1; n <= calls; n++) {
        int compiled = work_with((faults){.first = n, .last = n});
        cr_assert(plan->refused == 1 && (compiled >= FUNCTIONS - 1 || n <= 2),
                  "call %lu spoils more than one compilation", n);
        work_with((faults){.first = n, .last = ULONG_MAX});
    }
}

Test(faults, the_system_forbids_executable_memory)
{
    cr_expect_eq(work_with((faults){.refuses_execution = true}), 0);
    cr_expect_gt(plan->refused, 0);
}
