/* usage: embedder bare|libraries|memory|hook|threads|fork
 * Uses a shared Lua in one of the ways that programs do, and prints what it sees. */
#include <lauxlib.h>
#include <lualib.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, STATES_PER_THREAD = 20, MEMORY_LIMIT = 1 << 20 };

static const char loop[] = "local s = 0 for i = 1, 100000 do s = (s * 31 + i) % 1000003 end return s";

typedef struct budget {
    size_t used, limit;
} budget;

static void *allocate(void *data, void *block, size_t old_size, size_t new_size)
{
    budget *own = data;
    size_t used = own->used - (block ? old_size : 0) + new_size;
    if (used > own->used && used > own->limit)
        return NULL;
    own->used = used;
    if (new_size > 0)
        return realloc(block, new_size);
    free(block);
    return NULL;
}

static lua_State *new_state(budget *own)
{
#if LUA_VERSION_NUM >= 505
    return lua_newstate(allocate, own, 0);
#else
    return lua_newstate(allocate, own);
#endif
}

static void run(lua_State *L, const char *source)
{
    int status = luaL_dostring(L, source);
    printf("%d %s\n", status, lua_tostring(L, -1));
    lua_pop(L, 1);
}

static void print_size(lua_State *L, int table)
{
    int keys = 0;
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1))
        keys++;
    printf("%d keys\n", keys);
}

static void use_bare_state(void)
{
    lua_State *L = new_state(&(budget){.limit = MEMORY_LIMIT});
    printf("%d on the stack, hook mask %d\n", lua_gettop(L), lua_gethookmask(L));
    run(L, loop);
    run(L, "return ('').rep");
    lua_pushglobaltable(L);
    print_size(L, 1);
    print_size(L, LUA_REGISTRYINDEX);
    lua_close(L);
}

static void run_out_of_memory(void)
{
    budget own = {.limit = MEMORY_LIMIT};
    lua_State *L = new_state(&own);
    luaL_openlibs(L);
    run(L, "local all = {} for i = 1, 1e9 do all[i] = {i} end");
    run(L, loop);
    lua_close(L);
    /* At some of these limits there is room for a state, but not for Graft. */
    int states = 0;
    for (own.limit = 0; own.limit < 16384; own.limit += 64) {
        if ((L = new_state(&own))) {
            states += lua_gettop(L) == 0;
            lua_close(L);
        }
    }
    printf("%d states, %zu bytes left\n", states, own.used);
}

static void use_libraries(void)
{
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    run(L, "local function sum() local s = 0 for i = 1, 100000 do s = s + i end return s end "
           "return sum() .. ' ' .. #string.dump(sum) .. ' ' .. tostring(debug.gethook())");
    lua_close(L);
}

static void stop(lua_State *L, lua_Debug *event)
{
    (void)event;
    luaL_error(L, "too many instructions");
}

static void limit_instructions(void)
{
    lua_State *L = luaL_newstate();
    run(L, loop);
    lua_sethook(L, stop, LUA_MASKCOUNT, 100000);
    run(L, "turns = 0 while true do turns = turns + 1 end");
    lua_sethook(L, NULL, 0, 0);
    run(L, "return turns");
    lua_close(L);
}

static void *use_states(void *unused)
{
    for (int index = 0; index < STATES_PER_THREAD; index++) {
        lua_State *L = luaL_newstate();
        run(L, loop);
        lua_close(L);
    }
    return unused;
}

static void use_threads(void)
{
    pthread_t threads[THREADS];
    for (int index = 0; index < THREADS; index++)
        pthread_create(&threads[index], NULL, use_states, NULL);
    for (int index = 0; index < THREADS; index++)
        pthread_join(threads[index], NULL);
}

/* Only the child runs any code. */
static void use_child(void)
{
    int status;
    lua_State *L = luaL_newstate();
    if (fork() == 0) {
        run(L, loop);
        use_states(NULL);
    } else if (wait(&status) > 0) {
        printf("the child ended with %d\n", status);
    }
    lua_close(L);
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*use)(void);
    } uses[] = {{"bare", use_bare_state},     {"libraries", use_libraries}, {"memory", run_out_of_memory},
                {"hook", limit_instructions}, {"threads", use_threads},     {"fork", use_child}};
    for (size_t index = 0; count == 2 && index < sizeof uses / sizeof *uses; index++) {
        if (!strcmp(words[1], uses[index].name)) {
            uses[index].use();
            return 0;
        }
    }
    return 2;
}
