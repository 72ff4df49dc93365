/* A pool whose workers are threads. The host has one loop, of one bytecode, which counts slot 0 down and a
 * cell of the local area up. It leaves at 0, and exits below that. */
#include "graft_pool.h"
#include "tests/abi/fixture.h"

#include <pthread.h>
#include <stdatomic.h>

TestSuite(pool, .init = clear_settings, .fini = stop);

enum { THREADS = 4, VISITS = 200, TRIPS = 50000 };

typedef struct root {
    graft_function *function;
    graft_site *site;
    graft_address code;
    size_t cell;
} root;

typedef struct worker {
    graft_engine *engine;
    root *visited;
    int exits, runs, miscounts;
} worker;

static bool forgets_local_area;
static atomic_int builds;

static void begin(void *user, graft_builder *b, const graft_frame *frame, void *site_user)
{
    (void)user, (void)frame, (void)site_user;
    api->map_slots(b, 0, api->parameter(b, 0));
    if (!forgets_local_area)
        api->pool->set_local_area(b, api->parameter(b, 1));
    builds++;
}

static void translate(void *user, graft_builder *b, const graft_frame *frame)
{
    (void)frame;
    int32_t cell = (int32_t)((const worker *)user)->visited->cell;
    graft_value left = api->slot_payload(b, 0), area = api->parameter(b, 1);
    api->require(b, api->op2k(b, GRAFT_SGE, left, 0), 0, GRAFT_EXPECTED | GRAFT_FATAL, "a count is negative");
    graft_path *goes_on = api->split(b, api->op2k(b, GRAFT_EQ, left, 0), GRAFT_UNLIKELY);
    api->go(b, 1);
    api->resume(b, goes_on);
    api->set_slot(b, 0, &(graft_slot){.payload = api->op2k(b, GRAFT_SUB, left, 1)});
    api->store(b, area, cell, api->op2k(b, GRAFT_ADD, api->load(b, GRAFT_I32, area, cell, 2, 0), 1), 2, 0);
    api->go(b, 0);
}

static void emit_leave(void *user, graft_builder *b, const graft_frame *frame)
{
    (void)user, (void)frame;
    api->ret(b, NULL);
}

static void describe(void *user, void *function_user, uint32_t pc, graft_effect *effect)
{
    (void)user, (void)function_user;
    *effect =
        pc ? (graft_effect){.flags = GRAFT_NO_NEXT} : (graft_effect){.target_count = 1, .reads = {{0, 1}}};
}

static void count_exit(graft_exit *exit)
{
    ((worker *)exit->user)->exits++;
}

/* The first engine is the fixture's, and is prepared. Baseline code also keeps its fuel in the local area. */
static void open_worker(worker *opened)
{
    static const graft_slot_type types[] = {{"anything", GRAFT_I64, 0, 0}};
    static const graft_boxing boxings[] = {{0}};
    const graft_helper_info hook = c_function((graft_address)count_exit, TYPES(GRAFT_PTR), GRAFT_VOID);
    graft_bytecode bytecode = {
        sizeof bytecode,     8,
        .type_count = 1,     .types = types,
        .slot_aliases = 1,   .signature = c_function(NULL, TYPES(GRAFT_PTR, GRAFT_PTR), GRAFT_VOID).signature,
        .begin = begin,      .translate = translate,
        .leave = emit_leave, .boxings = boxings,
        .describe = describe};
    graft_host host = {.size = sizeof host, .user = opened, .bytecode = &bytecode, .exit_hook = &hook};
    if (!engine) {
        setenv("GRAFT_TIERS", "baseline", true);
        setenv("GRAFT_HOT", "2", true);
        start_with(host);
        cr_assert(api->pool->prepare(engine, true));
    }
    *opened = (worker){.engine = api->engine_new(&host, NULL)};
    api->pool->join_beside(opened->engine, engine, 1);
}

static bool enter(worker *self, uint32_t generation)
{
    return (self->visited = api->pool->enter(self->engine, generation, sizeof(root)));
}

static void open_loop(worker *self)
{
    root *shared = self->visited;
    shared->cell = api->pool->allocate_local(self->engine, sizeof(int32_t));
    shared->function = api->pool->function_new(
        self->engine, &(graft_function_info){sizeof(graft_function_info), 2, 1, "test", NULL, NULL});
    shared->site = api->site_new(&(graft_site_info){sizeof(graft_site_info), 0, true,
                                                    .function = shared->function, .slot = &shared->code});
}

static void compile_loop(worker *self)
{
    cr_assert(enter(self, 1) && api->pool->lock(self->engine));
    open_loop(self);
    for (int hits = 0; hits < 10; hits++)
        if (api->site_hit(self->visited->site) == GRAFT_RECORD)
            while (api->record(self->visited->function, 0))
                continue;
    api->pool->unlock(self->engine);
    api->pool->leave(self->engine);
}

static void *run_visits(void *given)
{
    worker *self = given;
    char *area = api->pool->local_area(self->engine);
    for (int visit = 0; visit < VISITS && enter(self, 1); visit++) {
        int64_t trips = visit % 2 ? -1 : TRIPS;
        if (api->site_hit(self->visited->site) == GRAFT_ENTER) {
            api->enter(self->engine, __builtin_frame_address(0));
            ((void (*)(int64_t *, char *))self->visited->code)(&trips, area);
            api->leave(self->engine, __builtin_frame_address(0));
            self->runs++;
            self->miscounts += *(int32_t *)(area + self->visited->cell) != (visit % 2 ? 0 : TRIPS);
        }
        api->pool->leave(self->engine);
    }
    return NULL;
}

Test(pool, threads_run_the_code_of_one_that_has_ended)
{
    worker compiler, workers[THREADS];
    pthread_t threads[THREADS];
    open_worker(&compiler);
    for (int i = 0; i < THREADS; i++)
        open_worker(&workers[i]);
    compile_loop(&compiler);
    api->engine_free(compiler.engine);
    stop();

    for (int i = 0; i < THREADS; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, run_visits, &workers[i]), 0);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        cr_expect(workers[i].runs == VISITS && workers[i].exits == VISITS / 2 && !workers[i].miscounts);
        api->engine_free(workers[i].engine);
    }
    cr_expect_eq(builds, 1);
    cr_expect_eq(statistics_now().leaves, THREADS * VISITS / 2);
}

static void *enter_second_generation(void *given)
{
    worker *self = given;
    bool is_empty = enter(self, 2) && !self->visited->site;
    api->pool->leave(self->engine);
    return is_empty ? self : NULL;
}

static bool another_thread_empties(worker *other)
{
    pthread_t thread;
    void *outcome;
    cr_assert_eq(pthread_create(&thread, NULL, enter_second_generation, other), 0);
    pthread_join(thread, &outcome);
    return outcome;
}

Test(pool, it_is_emptied_only_once_every_thread_has_left)
{
    worker first, second;
    open_worker(&first);
    open_worker(&second);
    compile_loop(&first);
    cr_assert(enter(&first, 1));
    cr_expect_not(another_thread_empties(&second));
    cr_expect_not_null(first.visited->code);
    api->pool->leave(first.engine);
    cr_expect(another_thread_empties(&second));
    cr_expect_not(enter(&first, 1));
    api->engine_free(first.engine);
    api->engine_free(second.engine);
}

Test(pool, code_for_threads_needs_its_local_area, .init = cr_redirect_stderr)
{
    worker only;
    forgets_local_area = true;
    open_worker(&only);
    compile_loop(&only);
    cr_assert(enter(&only, 1));
    cr_expect_null(only.visited->code);
    cr_expect_not_null(strstr(error_output(), "set_local_area"));
    api->engine_free(only.engine);
}
