/* Graft inside a C program that embeds Lua. Each test runs in a process of its own. */
#include "hosts/lua/tests/sampling.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <lauxlib.h>
#include <lualib.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void compile_at_once(void)
{
    sample();
    setenv("GRAFT_HOT", "2", 1);
}

static lua_Integer run(lua_State *L, const char *chunk)
{
    cr_assert(luaL_loadstring(L, chunk) == LUA_OK && lua_pcall(L, 0, 1, 0) == LUA_OK, "%s",
              lua_tostring(L, -1));
    lua_Integer result = lua_tointeger(L, -1);
    lua_pop(L, 1);
    return result;
}

static lua_State *with_graft(lua_State *L)
{
    luaL_openlibs(L);
    run(L, "graft = require 'graft' assert(graft.status())");
    return L;
}

static lua_Integer entries(lua_State *L)
{
    return run(L, "return graft.statistics().entries");
}

static long resident_kilobytes(void)
{
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    cr_assert(file && fscanf(file, "%*d %ld", &pages) == 1);
    fclose(file);
    return pages * (sysconf(_SC_PAGESIZE) / 1024);
}

/* AddressSanitizer holds freed memory back, and has a leak check of its own. */
static void assert_level_since(long before)
{
    if (!getenv("ASAN_OPTIONS"))
        cr_assert_lt(resident_kilobytes() - before, 4096);
}

/* Closing a state also unloads the module, as far as Lua knows. */
Test(embedding, ten_thousand_states_leave_nothing_behind, .init = compile_at_once)
{
    long before = 0;
    for (int count = 0; count < 10000; count++) {
        lua_State *L = with_graft(luaL_newstate());
        if (count % 10 == 0) {
            lua_Integer entered = entries(L);
            cr_assert_eq(run(L, "local n = 0 for i = 1, 200 do n = n + #{i} end return n"), 200);
            cr_assert_gt(entries(L), entered);
        }
        lua_close(L);
        before = count == 1000 ? resident_kilobytes() : before;
    }
    assert_level_since(before);
}

/* A timer that outlived its state would tick while there is none. */
Test(embedding, the_plugin_is_unloaded_and_loaded_again, .init = sample)
{
    for (int turn = 0; turn < 3; turn++) {
        void *plugin = dlopen(getenv("GRAFT_PLUGIN"), RTLD_NOW);
        lua_State *L = with_graft(luaL_newstate());
        cr_assert(plugin && run(L, get_hot));
        lua_close(L);
        cr_assert_eq(dlclose(plugin), 0);
        for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 50;)
            ;
    }
}

static int add_context(lua_State *L, int status, lua_KContext context)
{
    (void)status;
    lua_pushinteger(L, lua_tointeger(L, -1) + context);
    return 1;
}

static int wait_in_c(lua_State *L)
{
    return lua_yieldk(L, 1, 1000, add_context);
}

Test(embedding, c_and_lua_take_turns_to_resume_a_hot_coroutine, .init = compile_at_once)
{
    lua_State *L = with_graft(luaL_newstate());
    lua_register(L, "wait_in_c", wait_in_c);
    run(L, "thread = coroutine.create(function(n)\n"
           "  while true do n = n + coroutine.yield(n) n = n + coroutine.yield(n) n = n + wait_in_c(n) end\n"
           "end)");
    lua_getglobal(L, "thread");
    lua_State *thread = lua_tothread(L, -1);
    for (int turn = 0, count; turn < 300; turn += 2) {
        lua_pushinteger(thread, 1);
        cr_assert(lua_resume(thread, L, 1, &count) == LUA_YIELD && count == 1);
        cr_assert_eq(lua_tointeger(thread, -1), turn + 1 + turn / 3 * 1000);
        lua_pop(thread, 1);
        cr_assert_eq(run(L, "return select(2, coroutine.resume(thread, 1))"),
                     turn + 2 + (turn + 1) / 3 * 1000);
    }
    cr_assert_gt(entries(L), 100);
    lua_close(L);
}

Test(embedding, loading_and_dropping_hot_code_levels_off, .init = compile_at_once)
{
    static const char churn[] =
        "for round = 1, 1500 do\n"
        "  load('local n = 0 for i = 1, 100 do n = n + i % ' .. round .. ' end')()\n"
        "  pcall(function() for i = 1, 100 do if i == 99 then error('out') end end end)\n"
        "end return graft.statistics().regions";
    lua_State *L = with_graft(luaL_newstate());
    run(L, churn);
    long before = resident_kilobytes();
    run(L, churn);
    cr_assert_gt(run(L, churn), 3000);
    assert_level_since(before);
    lua_close(L);
}

Test(embedding, a_hundred_thousand_coroutines, .init = compile_at_once)
{
    lua_State *L = with_graft(luaL_newstate());
    cr_assert_eq(run(L, "local function count() local n = 0 while true do for i = 1, 9 do n = n + 1 end "
                        "coroutine.yield(n) end end\n"
                        "local all, sum = {}, 0\n"
                        "for i = 1, 100000 do all[i] = coroutine.wrap(count) end\n"
                        "for _ = 1, 3 do for _, step in ipairs(all) do sum = sum + step() end end\n"
                        "return sum"),
                 100000 * (9 + 18 + 27));
    cr_assert_gt(entries(L), 100000);
    lua_close(L);
}

Test(embedding, a_child_forked_while_hot_goes_on_compiling, .init = sample)
{
    lua_State *L = with_graft(luaL_newstate());
    cr_assert(run(L, get_hot));
    pid_t child = fork();
    if (child == 0)
        _exit(luaL_dostring(L, get_hot) == LUA_OK && lua_tointeger(L, -1) ? 0 : 1);
    int status;
    cr_assert(waitpid(child, &status, 0) == child && status == 0);
    lua_close(L);
}

static void stop_script(lua_State *L, lua_Debug *event)
{
    (void)event;
    luaL_error(L, "out of time");
}

static int limit_time(lua_State *L)
{
    lua_sethook(L, stop_script, LUA_MASKCOUNT, 1000);
    return 0;
}

Test(embedding, a_count_hook_set_from_c_stops_a_hot_loop, .init = compile_at_once)
{
    lua_State *L = with_graft(luaL_newstate());
    lua_register(L, "limit_time", limit_time);
    run(L,
        "function spin(at, last) for i = 1, last do if i == at then limit_time() end end end spin(0, 1000)");
    cr_assert_gt(entries(L), 0);
    cr_assert(luaL_dostring(L, "spin(5000, math.huge)") && strstr(lua_tostring(L, -1), "out of time"));
    cr_assert(luaL_dostring(L, "spin(0, math.huge)") && strstr(lua_tostring(L, -1), "out of time"));
    cr_assert(luaL_dostring(L, "coroutine.wrap(spin)(0, math.huge)") &&
              strstr(lua_tostring(L, -1), "out of time"));
    cr_assert(luaL_dostring(L, "table.sort({ 0, math.huge, math.huge }, spin)") &&
              strstr(lua_tostring(L, -1), "out of time"));
    cr_assert(lua_gethook(L) == stop_script);
    lua_close(L);
}

typedef struct budget {
    size_t used, limit;
    lua_Alloc inner;
    void *inner_data;
} budget;

static void *allocate_within(void *data, void *block, size_t old_size, size_t new_size)
{
    budget *account = data;
    size_t after = account->used + new_size - (block ? old_size : 0);
    if (after > account->limit && after > account->used)
        return NULL;
    account->used = after;
    return account->inner(account->inner_data, block, old_size, new_size);
}

static budget stock_budget(size_t limit)
{
    lua_State *L = luaL_newstate();
    budget account = {.limit = limit, .inner = lua_getallocf(L, NULL)};
    lua_close(L);
    return account;
}

static void exhaust_memory(lua_State *L)
{
    static const char *const chunks[] = {
        "local list while true do list = { list, name = 'x' } end",
        "local t = {} for i = 1, math.huge do t[i] = i .. '' end",
        "local f for i = 1, math.huge do local g = f f = function() return g end end",
        "local function deep(n) return 1 + deep(n + 1) end deep(1)",
        "local list table.sort({ 3, 2, 1 }, function() while true do list = { list } end end)",
    };
    for (size_t index = 0; index < sizeof chunks / sizeof *chunks; index++) {
        lua_Integer entered = entries(L);
        cr_assert_eq(luaL_loadstring(L, chunks[index]), LUA_OK);
        cr_assert_eq(lua_pcall(L, 0, 0, 0), LUA_ERRMEM, "%s", chunks[index]);
        lua_pop(L, 1);
        cr_assert_gt(entries(L), entered);
    }
    cr_assert_eq(run(L, "local n = 0 for i = 1, 200000 do n = n + #{ i, i } end return n"), 400000);
}

Test(embedding, an_allocator_that_limits_memory_sees_every_block, .init = compile_at_once)
{
    budget account = stock_budget(1 << 20);
    lua_State *L = with_graft(lua_newstate(allocate_within, &account));
    exhaust_memory(L);
    cr_assert_eq(account.used, (size_t)lua_gc(L, LUA_GCCOUNT) * 1024 + (size_t)lua_gc(L, LUA_GCCOUNTB));
    lua_close(L);
    cr_assert_eq(account.used, 0);
}

Test(embedding, a_limit_set_after_loading_holds_too, .init = compile_at_once)
{
    lua_State *L = with_graft(luaL_newstate());
    budget account = {.used = 1 << 20, .limit = 2 << 20};
    account.inner = lua_getallocf(L, &account.inner_data);
    lua_setallocf(L, allocate_within, &account);
    exhaust_memory(L);
    lua_close(L);
}

static int write_to_file(lua_State *L, const void *piece, size_t length, void *file)
{
    (void)L;
    return length > 0 && fwrite(piece, length, 1, file) != 1;
}

Test(embedding, a_hot_function_dumped_from_c_runs_without_graft, .init = compile_at_once)
{
    lua_State *L = with_graft(luaL_newstate()), *plain = luaL_newstate();
    run(L, "function sum(n, ...) local s = 0 for i = 1, n do s = s + i end return s end sum(1000)");
    cr_assert_gt(entries(L), 0);
    char *bytes;
    size_t length;
    FILE *file = open_memstream(&bytes, &length);
    lua_getglobal(L, "sum");
    cr_assert(lua_dump(L, write_to_file, file, 0) == 0 && fclose(file) == 0);
    cr_assert_eq(luaL_loadbuffer(plain, bytes, length, "dumped"), LUA_OK);
    lua_setglobal(plain, "sum");
    cr_assert_eq(run(plain, "return sum(100)"), 5050);
    free(bytes);
    lua_close(plain);
    lua_close(L);
}

static volatile sig_atomic_t signals_heard;

static void hear(int signal)
{
    (void)signal;
    signals_heard++;
}

Test(embedding, the_hosts_real_time_signals_stay_its_own, .init = sample)
{
    for (int taken = 0; taken < 8; taken++) {
        signal(SIGRTMIN + taken, hear);
        signal(SIGRTMAX - taken, hear);
    }
    lua_State *L = with_graft(luaL_newstate());
    cr_assert(run(L, get_hot));
    cr_assert_eq(signals_heard, 0);
    cr_assert(raise(SIGRTMIN) == 0 && raise(SIGRTMAX) == 0 && signals_heard == 2);
    lua_close(L);
}
