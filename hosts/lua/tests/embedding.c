/* Graft inside a C program that embeds Lua. Each test runs in a process of its own. */
#include "hosts/lua/tests/embedding.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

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

Test(embedding, the_plugin_is_unloaded_and_loaded_again, .init = sample)
{
    for (int turn = 0; turn < 3; turn++) {
        void *plugin = dlopen(getenv("GRAFT_PLUGIN"), RTLD_NOW);
        lua_State *L = with_graft(luaL_newstate());
        cr_assert(plugin && run(L, get_hot));
        lua_close(L);
        cr_assert_eq(dlclose(plugin), 0);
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
        cr_assert(resume(thread, L, 1, &count) == LUA_YIELD && count == 1);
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

Test(embedding, no_signal_is_handled_or_left_pending, .init = sample)
{
    sigset_t all, pending;
    struct sigaction before[NSIG] = {0}, after;
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);
    cr_assert(sigfillset(&all) == 0 && sigprocmask(SIG_BLOCK, &all, NULL) == 0);
    lua_State *L = with_graft(luaL_newstate());
    cr_assert(run(L, get_hot));
    cr_assert(sigpending(&pending) == 0 && sigisemptyset(&pending));
    for (int number = 1; number < NSIG; number++)
        cr_assert(sigaction(number, NULL, &after) != 0 || after.sa_handler == before[number].sa_handler);
    lua_close(L);
}

Test(embedding, a_function_that_only_c_calls_and_that_never_allocates_is_compiled, .init = sample)
{
    lua_State *L = with_graft(luaL_newstate());
    run(L, "function mix(x) x = x ~ x << 13 x = x ~ x >> 7 x = x ~ x << 17 x = x ~ x >> 3 x = x ~ x << 5\n"
           "  x = x ~ x << 11 x = x ~ x >> 9 x = x ~ x << 21 x = x ~ x >> 6 return x ~ x << 4 end");
    for (int call = 0; call < 100000; call++) {
        lua_getglobal(L, "mix");
        lua_pushinteger(L, call);
        lua_call(L, 1, 0);
    }
    cr_assert_gt(entries(L), 0);
    lua_close(L);
}

Test(embedding, a_loop_in_a_coroutine_that_c_loads_and_resumes_is_compiled, .init = sample)
{
    lua_State *L = with_graft(luaL_newstate()), *thread = lua_newthread(L);
    int count;
    run(L, "local _ = 0");
    cr_assert_eq(luaL_loadstring(thread, "local n = 0 while n < 1000000 do n = n + 1 end"), LUA_OK);
    cr_assert_eq(resume(thread, L, 0, &count), LUA_OK);
    cr_assert_gt(entries(L), 0);
    lua_close(L);
}

static int closing_result;

static int note_result(lua_State *L)
{
    closing_result = (int)lua_tointeger(L, 1);
    return 0;
}

Test(embedding, a_finalizer_older_than_graft_resumes_hot_code_as_the_state_closes, .init = compile_at_once)
{
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    lua_register(L, "note_result", note_result);
    run(L, "old = setmetatable({}, { __gc = function() note_result(select(2, pcall(step))) end })");
    run(L, "graft = require 'graft'");
    run(L, "step = coroutine.wrap(function()\n"
           "  for n = 1, 1000 do coroutine.yield(n + debug.getinfo(1, 'l').currentline * 1000) end end)\n"
           "for _ = 1, 500 do step() end");
    cr_assert_gt(entries(L), 0);
    lua_close(L);
    cr_assert_eq(closing_result, 2501);
}
