/* Graft under whatever an embedder does with a state's allocator. Each test runs in a process of its own. */
#include "hosts/lua/tests/embedding.h"

#include <limits.h>
#include <malloc.h>
#include <stdalign.h>
#include <stdint.h>

/* Hot code, hot code that is dropped, and coroutines that are born and die in hot functions. What is
 * dropped may not repay compiling, so a last loop runs until it does. */
static const char churn[] = "for round = 1, 60 do\n"
                            "  local step = coroutine.wrap(load([[local t = {}\n"
                            "    for i = 1, 5000 do t[i % 100] = { tostring(i) } if i % 2000 == 0 then "
                            "coroutine.yield() end end]]))\n"
                            "  step() step()\n"
                            "  if round % 2 == 0 then collectgarbage() end\n"
                            "end\n"
                            "local before = graft.statistics().entries\n"
                            "repeat for i = 1, 10000 do local _ = { tostring(i) } end\n"
                            "until graft.statistics().entries > before or os.clock() > 20\n"
                            "return graft.statistics().entries";

static size_t bytes_in_use(lua_State *L)
{
    return (size_t)lua_gc(L, LUA_GCCOUNT, 0) * 1024 + (size_t)lua_gc(L, LUA_GCCOUNTB, 0);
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

Test(allocators, an_allocator_that_limits_memory_sees_every_block, .init = compile_at_once)
{
    budget account = stock_budget(1 << 20);
    lua_State *L = with_graft(state_with_allocator(allocate_within, &account));
    exhaust_memory(L);
    cr_assert_eq(account.used, bytes_in_use(L));
    lua_close(L);
    cr_assert_eq(account.used, 0);
}

Test(allocators, a_limit_set_after_loading_holds_too, .init = compile_at_once)
{
    lua_State *L = with_graft(luaL_newstate());
    budget account = {.used = 1 << 20, .limit = 2 << 20};
    account.inner = lua_getallocf(L, &account.inner_data);
    lua_setallocf(L, allocate_within, &account);
    exhaust_memory(L);
    lua_close(L);
}

Test(allocators, one_that_counts_and_passes_calls_on_agrees_with_lua, .init = sample)
{
    lua_State *L = with_graft(luaL_newstate());
    lua_Integer entered = run(L, churn);
    budget account = {.used = bytes_in_use(L), .limit = SIZE_MAX};
    account.inner = lua_getallocf(L, &account.inner_data);
    lua_setallocf(L, allocate_within, &account);
    cr_assert_gt(run(L, churn), entered);
    cr_assert_eq(account.used, bytes_in_use(L));
    lua_close(L);
    cr_assert_eq(account.used, 0);
}

typedef struct failing {
    size_t used;
    long successes_left;
} failing;

static void *allocate_until_failure(void *data, void *block, size_t old_size, size_t new_size)
{
    failing *account = data;
    size_t before = block ? old_size : 0;
    if (new_size > before && account->successes_left-- <= 0)
        return NULL;
    account->used += new_size - before;
    if (new_size > 0)
        return realloc(block, new_size);
    free(block);
    return NULL;
}

Test(allocators, memory_runs_out_for_good_at_any_point, .init = compile_at_once)
{
    static const char program[] =
        "local graft = require 'graft' local before = graft.statistics().entries\n"
        "return load([[local step = coroutine.wrap(function()\n"
        "    for i = 1, 40 do coroutine.yield({ ('abc'):sub(i % 3, i % 3), tostring(i) }) end end)\n"
        "  for _ = 1, 30 do assert(pcall(step)) end collectgarbage() string.dump(step and load 'for _ = 1, 9 "
        "do end')\n"
        "  return true]])() and graft.statistics().entries > before";
    lua_close(with_graft(luaL_newstate()));
    bool has_finished = false;
    for (long allowed = 0; !has_finished; allowed++) {
        failing account = {.successes_left = LONG_MAX};
        lua_State *L = state_with_allocator(allocate_until_failure, &account);
        luaL_openlibs(L);
        account.successes_left = allowed;
        has_finished = luaL_dostring(L, program) == LUA_OK && account.successes_left >= 0;
        cr_assert(has_finished ? lua_toboolean(L, -1) : account.successes_left < 0, "%s",
                  lua_tostring(L, -1));
        lua_close(L);
        cr_assert_eq(account.used, 0, "after %ld allocations", allowed);
    }
}

static void *reallocate(void *data, void *block, size_t old_size, size_t new_size)
{
    (void)data;
    (void)old_size;
    if (new_size > 0)
        return realloc(block, new_size);
    free(block);
    return NULL;
}

Test(allocators, it_is_replaced_by_realloc_and_put_back, .init = sample)
{
    lua_State *L = with_graft(luaL_newstate());
    void *data;
    lua_Alloc first = lua_getallocf(L, &data);
    cr_assert_gt(run(L, churn), 0);
    for (int turn = 0; turn < 3; turn++) {
        lua_setallocf(L, turn % 2 ? first : reallocate, data);
        run(L, churn);
    }
    lua_close(L);
}

Test(allocators, its_user_data_stays_the_embedders, .init = sample)
{
    int context;
    void *data;
    lua_State *L = with_graft(state_with_allocator(reallocate, &context));
    cr_assert(run(L, get_hot));
    lua_getallocf(L, &data);
    cr_assert_eq(data, &context);
    lua_close(L);

    L = with_graft(luaL_newstate());
    lua_setallocf(L, lua_getallocf(L, NULL), &context);
    cr_assert(run(L, get_hot));
    lua_close(L);
}

Test(allocators, it_outlives_its_state, .init = sample)
{
    lua_State *L = with_graft(luaL_newstate());
    void *data;
    cr_assert(run(L, get_hot));
    lua_Alloc allocate = lua_getallocf(L, &data);
    lua_close(L);
    L = with_graft(state_with_allocator(allocate, data));
    cr_assert(run(L, get_hot));
    lua_close(L);
}

Test(allocators, its_blocks_are_aligned_as_those_of_malloc, .init = sample)
{
    enum { BLOCKS = 200 };
    lua_State *L = with_graft(luaL_newstate());
    void *data, *blocks[BLOCKS];
    cr_assert_gt(run(L, churn), 0);
    lua_Alloc allocate = lua_getallocf(L, &data);
    for (size_t index = 0; index < BLOCKS; index++) {
        blocks[index] = allocate(data, NULL, 0, 40 + index % 3 * 8);
        cr_assert(blocks[index] && (uintptr_t)blocks[index] % alignof(max_align_t) == 0);
    }
    for (size_t index = 0; index < BLOCKS; index++)
        free(blocks[index]);
    lua_close(L);
}

/* malloc maps a block apart until it has seen a larger one freed. */
Test(allocators, a_growing_heap_leaves_the_thresholds_of_malloc_alone, .init = sample)
{
    enum { LARGE_BLOCK = 6 << 20 };
    lua_State *L = with_graft(luaL_newstate());
    cr_assert(run(L, get_hot));
    run(L, "for i = 1, 100000 do kept = { kept } end");
    size_t mapped = mallinfo2().hblkhd;
    void *volatile block = malloc(LARGE_BLOCK);
    size_t growth = mallinfo2().hblkhd - mapped;
    free(block);
    lua_close(L);
    if (mallinfo2().arena == 0)
        cr_skip_test("a sanitizer has a malloc of its own");
    cr_assert_geq(growth, LARGE_BLOCK);
}
