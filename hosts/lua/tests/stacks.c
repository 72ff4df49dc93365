/* Lua on C stacks that are small, or that are switched without Graft's knowledge. */
#include "hosts/lua/tests/sampling.h"
#include "tests/plain.h"

#include <lauxlib.h>
#include <lualib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { FIBERS = 3, FIBER_BYTES = 256 * 1024, PAINT = 0xa5 };

static void run(lua_State *L, const char *chunk)
{
    if (luaL_dostring(L, chunk) != LUA_OK)
        fail_test(__FILE__, __LINE__, lua_tostring(L, -1));
}

static lua_State *new_state(const char *preamble)
{
    lua_State *L = luaL_newstate();
    REQUIRE(L);
    luaL_openlibs(L);
    run(L, preamble);
    return L;
}

static char *new_stack(size_t bytes)
{
    size_t guard = (size_t)sysconf(_SC_PAGESIZE);
    char *memory = mmap(NULL, guard + bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED && mprotect(memory, guard, PROT_NONE) == 0);
    return memory + guard;
}

typedef struct job {
    const char *preamble, *chunk;
} job;

static const char with_graft[] = "graft = require 'graft' before = graft.statistics().entries";

/* A fast processor may finish a job before sampling has found it. */
static void *do_job(void *given)
{
    const job *work = given;
    lua_State *L = new_state(work->preamble);
    REQUIRE(luaL_loadstring(L, work->chunk) == LUA_OK);
    lua_setglobal(L, "job");
    run(L, "repeat job() assert(os.clock() < 60) until not graft or graft.statistics().entries > before");
    lua_close(L);
    return NULL;
}

/* Returns how much of the stack was used. */
static size_t run_on_stack(size_t bytes, const char *preamble, const char *chunk)
{
    pthread_attr_t attributes;
    pthread_t thread;
    char *stack = memset(new_stack(bytes), PAINT, bytes);
    REQUIRE(pthread_attr_init(&attributes) == 0 && pthread_attr_setstack(&attributes, stack, bytes) == 0);
    REQUIRE(pthread_create(&thread, &attributes, do_job, &(job){preamble, chunk}) == 0);
    REQUIRE(pthread_join(thread, NULL) == 0 && pthread_attr_destroy(&attributes) == 0);
    size_t unused = 0;
    while (stack[unused] == (char)PAINT)
        unused++;
    return bytes - unused;
}

static void recursion_fits_a_small_thread(void)
{
    run_on_stack(128 * 1024, with_graft,
                 "local function depth(n) if n == 0 then return 0 end return 1 + depth(n - 1) end\n"
                 "for _ = 1, 50 do assert(depth(20000) == 20000) end");
}

static void nested_c_calls_take_little_more_than_in_stock(void)
{
    enum { BYTES = 2048 * 1024, ALLOWED_EXTRA = 48 * 1024 };
    static const char *const ways[] = {
        "return select(2, pcall(nest, n - 1)) + 1",
        "return proxy[n - 1] + 1",
        "return coroutine.wrap(nest)(n - 1) + 1",
        "local r string.gsub('x', 'x', function() r = nest(n - 1) end) return r + 1",
        "local r table.sort({ 1, 2 }, function() r = nest(n - 1) end) return r + 1",
        "return tostring(setmetatable({}, { __tostring = function() return nest(n - 1) end })) + 1",
    };
    for (size_t way = 0; way < sizeof ways / sizeof *ways; way++) {
        char chunk[512];
        snprintf(chunk, sizeof chunk,
                 "local proxy local function nest(n) if n == 0 then return 0 end %s end\n"
                 "proxy = setmetatable({}, { __index = function(_, n) return nest(n) end })\n"
                 "for _ = 1, 3000 do nest(3) end for _ = 1, 100 do assert(nest(180) == 180) end",
                 ways[way]);
        size_t stock = run_on_stack(BYTES, "", chunk);
        REQUIRE(run_on_stack(BYTES, with_graft, chunk) <= stock + ALLOWED_EXTRA);
    }
}

static ucontext_t scheduler, fibers[FIBERS];
static lua_State *threads[FIBERS];
static int current, unfinished = FIBERS;

static int pause_fiber(lua_State *L)
{
    (void)L;
    REQUIRE(swapcontext(&fibers[current], &scheduler) == 0);
    return 0;
}

static void run_fiber(void)
{
    run(threads[current], "table.remove(jobs)()");
    threads[current] = NULL;
    unfinished--;
}

/* One waits inside compiled code, while another has code compiled and dropped, and a third recurses and
 * throws. */
static void fibers_take_turns_inside_compiled_code(void)
{
    lua_State *L = new_state(with_graft);
    lua_register(L, "pause", pause_fiber);
    run(L,
        "jobs = {}\n"
        "jobs[1] = function() local sum = 0\n"
        "  for round = 1, 100000 do\n"
        "    for i = 1, 20 do sum = sum + i end\n"
        "    if round % 100 == 0 then pause() end\n"
        "  end assert(sum == 21000000) end\n"
        "jobs[2] = function() for round = 1, 1000 do\n"
        "  local f = load 'local k, s = ..., 0 for i = 1, 1e5 do s = s + k if i == 9e4 then k = 0.5 end end "
        "return s'\n"
        "  assert(round % 30 > 0 or f(1) + f(2) == 280000) pause() end end\n"
        "local function depth(n) if n == 0 then pause() return 0 end return 1 + depth(n - 1) end\n"
        "local function throw() for i = 1, 100 do if i == 99 then pause() error() end end end\n"
        "jobs[3] = function() for _ = 1, 500 do assert(depth(5000) == 5000 and not pcall(throw)) end end");
    for (int fiber = 0; fiber < FIBERS; fiber++) {
        threads[fiber] = lua_newthread(L);
        luaL_ref(L, LUA_REGISTRYINDEX);
        REQUIRE(getcontext(&fibers[fiber]) == 0);
        fibers[fiber].uc_stack = (stack_t){.ss_sp = new_stack(FIBER_BYTES), .ss_size = FIBER_BYTES};
        fibers[fiber].uc_link = &scheduler;
        makecontext(&fibers[fiber], run_fiber, 0);
    }
    for (current = 0; unfinished > 0; current = (current + 1) % FIBERS)
        REQUIRE(!threads[current] || swapcontext(&scheduler, &fibers[current]) == 0);
    run(L, "assert(graft.statistics().entries > before)");
    lua_close(L);
}

int main(void)
{
    sample();
    if (getenv("ASAN_OPTIONS")) {
        puts("SKIP: AddressSanitizer changes the size of every frame");
        return 77;
    }
    recursion_fits_a_small_thread();
    nested_c_calls_take_little_more_than_in_stock();
    fibers_take_turns_inside_compiled_code();
    return 0;
}
