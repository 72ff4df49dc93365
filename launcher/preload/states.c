#include "launcher/preload/states.h"

typedef struct maker {
    constructor *make;
    loaded_object lua;
    attach_function *attach;
} maker;

/* The Lua whose state this thread is making. Nested calls are that Lua's own, or the module's probes. */
static __thread const loaded_object *busy_with;

static __thread struct {
    const interposer *called;
    const void *origin;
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

static maker maker_of(void *original, const void *origin)
{
    maker found = {.make = (constructor *)original};
    if (object_at(original, &found.lua) && !is_in_graft_module(origin))
        found.attach = module_for(&found.lua);
    return found;
}

lua_State *new_state(const interposer *called, const void *origin, void *allocator, void *data, unsigned seed)
{
    if (busy_with) {
        constructor *make = (constructor *)object_symbol(busy_with, called->name, NULL);
        return make(allocator, data, seed);
    }
    unsigned long long generation = load_generation();
    if (last_call.called != called || last_call.origin != origin || last_call.generation != generation) {
        last_call.found = maker_of(find_original(called, origin), origin);
        last_call.called = called;
        last_call.origin = origin;
        last_call.generation = generation;
        dlerror();
    }
    return last_call.found.make ? make_attached(&last_call.found, allocator, data, seed) : NULL;
}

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
