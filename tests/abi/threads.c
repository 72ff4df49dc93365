/* Engines on several threads at once, and an engine that moves between them. */
#include "graft_loader.h"
#include "tests/abi/working.h"
#include "tests/plain.h"

enum { THREADS = 8, ROUNDS = 40 };

static const graft_api *api;

typedef struct host {
    graft_engine *engine;
    atomic_uint ticks;
} host;

static graft_statistics statistics_now(void)
{
    graft_statistics now = {.size = sizeof now};
    api->statistics(&now);
    return now;
}

static void open_host(host *own)
{
    own->engine = api->engine_new(&(graft_host){.size = sizeof(graft_host), .user = &own->ticks}, NULL);
    REQUIRE(own->engine);
}

static void *use_engine(void *given)
{
    host *own = given;
    REQUIRE(api->sample(own->engine, count_tick));
    for (int i = 0; i < ROUNDS; i++)
        REQUIRE(compiles_and_runs(api, own->engine, i) && statistics_now().regions > 0);
    REQUIRE(gets_ticks(&own->ticks));
    return NULL;
}

static void *use_own_engine(void *unused)
{
    host own = {0};
    open_host(&own);
    use_engine(&own);
    api->engine_free(own.engine);
    return unused;
}

int main(void)
{
    unsetenv("GRAFT");
    api = graft_load();
    REQUIRE(api);
    run_on_threads(THREADS, use_own_engine, NULL);
    REQUIRE(statistics_now().entries == THREADS * ROUNDS);

    host shared = {0};
    open_host(&shared);
    for (int turn = 0; turn < 3; turn++) {
        use_engine(&shared);
        run_on_threads(1, use_engine, &shared);
    }
    api->engine_free(shared.engine);
    return 0;
}
