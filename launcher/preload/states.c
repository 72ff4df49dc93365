/* Takes the place of lua_newstate and luaL_newstate, and attaches to each state that they return. Both are
 * needed, since a library may bind the call from one to the other internally. */
#include "launcher/preload/binding.h"
#include "launcher/preload/modules.h"

/* Serves for both: a function ignores arguments that it does not have. Only Lua 5.5 takes the seed. */
typedef lua_State *constructor(void *allocator, void *data, unsigned seed);

typedef struct maker {
    constructor *make;
    loaded_object lua;
    attach_function *attach;
} maker;

/* The Lua whose state this thread is making. Nested calls are that Lua's own, or the module's probes. */
static __thread const loaded_object *busy_with;

static __thread struct {
    const interposer *called;
    const void *return_address;
    unsigned long long generation;
    maker found;
} last_call;

static lua_State *make_attached(const maker *chosen, void *allocator, void *data, unsigned seed)
{
    busy_with = &chosen->lua;
    lua_State *L = chosen->make(allocator, data, seed);
    if (L && chosen->attach)
        chosen->attach(L);
    busy_with = NULL;
    return L;
}

/* A module that a script has required makes states too, to probe the stock Lua. */
static bool is_in_graft_module(const void *address)
{
    loaded_object object;
    return object_at(address, &object) &&
           object_holds(&object, object_symbol(&object, "luaopen_graft", NULL));
}

static maker maker_of(void *original, const void *return_address)
{
    maker found = {.make = (constructor *)original};
    if (object_at(original, &found.lua) && !is_in_graft_module(return_address))
        found.attach = module_for(&found.lua);
    return found;
}

static lua_State *new_state(const interposer *called, const void *return_address, void *allocator, void *data,
                            unsigned seed)
{
    if (busy_with) {
        constructor *make = (constructor *)object_symbol(busy_with, called->name, NULL);
        return make(allocator, data, seed);
    }
    unsigned long long generation = load_generation();
    if (last_call.called != called || last_call.return_address != return_address ||
        last_call.generation != generation) {
        last_call.found = maker_of(find_original(called, return_address), return_address);
        last_call.called = called;
        last_call.return_address = return_address;
        last_call.generation = generation;
        dlerror();
    }
    return last_call.found.make ? make_attached(&last_call.found, allocator, data, seed) : NULL;
}

/* Debian gives each Lua's symbols a version, by which several share a process; so each has its interposers.
 * None is a default version, which keeps them from a program that asks dlsym whether it has a Lua. */
#define INTERPOSE(name, suffix, node, version)                                                  \
    EXPORTED lua_State *interpose_##name##_##suffix(void *allocator, void *data, unsigned seed) \
    {                                                                                           \
        static const interposer self = {interpose_##name##_##suffix, #name, version};           \
        return new_state(&self, __builtin_return_address(0), allocator, data, seed);            \
    }                                                                                           \
    __asm__(".symver interpose_" #name "_" #suffix ", " #name "@" node);
#define INTERPOSE_BOTH(suffix, node, version) \
    INTERPOSE(lua_newstate, suffix, node, version) INTERPOSE(luaL_newstate, suffix, node, version)

INTERPOSE_BOTH(plain, "UNVERSIONED", NULL)
INTERPOSE_BOTH(51, "LUA_5.1", "LUA_5.1")
INTERPOSE_BOTH(52, "LUA_5.2", "LUA_5.2")
INTERPOSE_BOTH(53, "LUA_5.3", "LUA_5.3")
INTERPOSE_BOTH(54, "LUA_5.4", "LUA_5.4")
INTERPOSE_BOTH(55, "LUA_5.5", "LUA_5.5")

/* A server may make its first state only inside its new root, where Graft's files are out of reach. So each
 * Lua that is loaded by now gets a state, which loads the module and the plugin. */
EXPORTED int chroot(const char *path)
{
    loaded_object object;
    for (size_t number = 1; object_numbered(number, &object); number++) {
        void *original = object_symbol(&object, "luaL_newstate", NULL);
        void (*close_state)(lua_State *) = (void (*)(lua_State *))object_symbol(&object, "lua_close", NULL);
        if (!close_state || !object_holds(&object, original))
            continue;
        maker chosen = maker_of(original, NULL);
        lua_State *L = chosen.attach ? make_attached(&chosen, NULL, NULL, 0) : NULL;
        if (L)
            close_state(L);
    }
    dlerror();
    return ((int (*)(const char *))dlsym(RTLD_NEXT, "chroot"))(path);
}
