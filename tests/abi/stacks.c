/* How much of a C stack compiled code gets, and code that waits on another stack. */
#include "tests/abi/fixture.h"

#include <execinfo.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

TestSuite(stacks, .init = clear_settings, .fini = stop);

enum { KB = 1024, FIBER_SIZE = 64 * KB, GUARD = 64 * KB };

static uintptr_t span_at(const void *frame)
{
    api->enter(engine, frame);
    const uintptr_t *words = api->stack_limit(engine), span = words[1];
    cr_expect_eq(words[0] + span, (uintptr_t)frame);
    api->leave(engine, frame);
    cr_expect(!words[0] && !words[1]);
    return span;
}

static void *measure_span(void *span)
{
    *(uintptr_t *)span = span_at(__builtin_frame_address(0));
    return NULL;
}

static uintptr_t span_on_thread(size_t size)
{
    uintptr_t span = 0;
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, size);
    cr_assert(!pthread_create(&thread, &attributes, measure_span, &span) && !pthread_join(thread, NULL));
    return span;
}

Test(stacks, compiled_code_gets_a_small_share_of_a_threads_stack)
{
    start_with((graft_host){.stack_budget = 200 * KB});
    cr_expect_eq(span_on_thread((size_t)256 * KB), (uintptr_t)8 * KB);
    uintptr_t span = span_on_thread((size_t)2048 * KB);
    cr_expect(span > (uintptr_t)32 * KB && span <= (uintptr_t)64 * KB);
    cr_expect_eq(span_on_thread((size_t)16384 * KB), (uintptr_t)200 * KB);
}

Test(stacks, a_host_that_owns_the_stack_gets_what_fits)
{
    start_with((graft_host){.stack_budget = 8192 * KB, .owns_stack = 1});
    uintptr_t span = span_on_thread((size_t)2048 * KB);
    cr_expect(span > (uintptr_t)1024 * KB && span < (uintptr_t)2000 * KB);
}

Test(stacks, a_nested_entry_shares_the_outermost_ones_window)
{
    start();
    const char *outer = __builtin_frame_address(0);
    const uintptr_t *words = api->stack_limit(engine);
    api->enter(engine, outer);
    uintptr_t limit = words[0];
    api->enter(engine, outer - 4 * words[1]);
    cr_expect_eq(words[0], limit);
    api->leave(engine, outer - 4 * words[1]);
    cr_expect_eq(words[0], limit);
    api->leave(engine, outer);
}

/* Only the addresses of these stacks are used. */
static uintptr_t span_on_fiber(uintptr_t number, bool is_bounded)
{
    const size_t size = (size_t)2048 * KB;
    const char *lowest = (const char *)(number * size);
    if (is_bounded)
        api->bound_stack(engine, lowest, lowest, size);
    api->switch_stack(engine, lowest);
    uintptr_t span = span_at(lowest + size - 64);
    api->switch_stack(engine, NULL);
    return span;
}

Test(stacks, only_the_first_fibers_of_known_size_get_more_than_a_little)
{
    start();
    cr_expect_eq(span_on_fiber(500, false), (uintptr_t)8 * KB);
    for (uintptr_t number = 1; number <= 200; number++)
        cr_expect_eq(span_on_fiber(number, true) > (uintptr_t)60 * KB, number <= 64);
    api->drop_stack(engine, (const void *)((uintptr_t)2048 * KB));
    cr_expect(span_on_fiber(201, true) > (uintptr_t)60 * KB);
}

static ucontext_t scheduler, fibers[2];
static graft_code *waiting;
static int64_t waited_result;

static void pause_first_fiber(void)
{
    swapcontext(&fibers[0], &scheduler);
}

static graft_code *compile_calling(void (*helper)(void))
{
    const graft_helper_info info = c_function(helper, 0, NULL, GRAFT_VOID);
    graft_builder *b = new_binary();
    api->call(b, api->helper_new(engine, &info), 0, NULL, NULL);
    return finish(b, api->op2(b, GRAFT_SUB, api->parameter(b, 0), api->parameter(b, 1)));
}

static void wait_in_compiled_code(void)
{
    waited_result = run(waiting, 50, 8);
}

static graft_code *build_sum(void *user, void *site_user)
{
    (void)user, (void)site_user;
    graft_builder *b = new_binary();
    return finish(b, api->op2(b, GRAFT_ADD, api->parameter(b, 0), api->parameter(b, 1)));
}

/* Far more than fits in the cache, so it fails unless code is freed. */
static void churn(void)
{
    for (int i = 0; i < 500; i++) {
        graft_address slot;
        graft_function *function =
            api->function_new(engine, &(graft_function_info){sizeof(graft_function_info), .length = 1});
        graft_site *site = api->site_new(
            &(graft_site_info){sizeof(graft_site_info), .hits = 1, .function = function, .slot = &slot});
        cr_assert_eq(api->site_hit(site), GRAFT_ENTER);
        api->function_release(function);
    }
}

static void run_fiber(ucontext_t *fiber, void *stack, void (*body)(void))
{
    getcontext(fiber);
    fiber->uc_stack = (stack_t){.ss_sp = stack, .ss_size = FIBER_SIZE};
    fiber->uc_link = &scheduler;
    makecontext(fiber, body, 0);
    swapcontext(&scheduler, fiber);
}

static void churn_while_code_waits(void *waiting_stack, void *churning_stack)
{
    waiting = compile_calling(pause_first_fiber);
    waited_result = 0;
    run_fiber(&fibers[0], waiting_stack, wait_in_compiled_code);
    api->code_release(waiting);
    run_fiber(&fibers[1], churning_stack, churn);
    swapcontext(&scheduler, &fibers[0]);
    cr_expect_eq(waited_result, 42);
}

static void start_with_small_cache(void)
{
    setenv("GRAFT_CODE_LIMIT", "4K", 1);
    start_with((graft_host){.build = build_sum});
}

static char *map_guarded_stack(void)
{
    char *memory = mmap(NULL, GUARD + FIBER_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cr_assert(memory != MAP_FAILED && mprotect(memory + GUARD, FIBER_SIZE, PROT_READ | PROT_WRITE) == 0);
    return memory + GUARD;
}

Test(stacks, code_lasts_while_it_waits_on_a_stack_that_was_not_announced)
{
    start_with_small_cache();
    char *one = map_guarded_stack(), *other = map_guarded_stack();
    churn_while_code_waits(one, other);
    churn_while_code_waits(other, one);
}

Test(stacks, code_lasts_while_it_waits_on_a_stack_inside_the_threads)
{
    start_with_small_cache();
    _Alignas(16) char both[2][FIBER_SIZE];
    churn_while_code_waits(both[0], both[1]);
    churn_while_code_waits(both[1], both[0]);
}

Test(stacks, a_stack_may_vanish_with_compiled_code_on_it)
{
    start_with_small_cache();
    char *stack = map_guarded_stack();
    waiting = compile_calling(pause_first_fiber);
    run_fiber(&fibers[0], stack, wait_in_compiled_code);
    munmap(stack, FIBER_SIZE);
    churn();
}

static int frames_seen;

static void count_frames(void)
{
    void *frames[100];
    frames_seen = backtrace(frames, 100);
}

Test(stacks, the_systems_unwinder_passes_through_compiled_code_on_request)
{
    count_frames();
    int from_here = frames_seen;
    start();
    run(compile_calling(count_frames), 1, 1);
    cr_expect_lt(frames_seen, from_here);
    stop();
    start_with((graft_host){.unwinds_through = 1});
    run(compile_calling(count_frames), 1, 1);
    cr_expect_gt(frames_seen, from_here);
}
