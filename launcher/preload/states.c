#include "launcher/preload/states.h"

/* While this thread makes a state, nested calls are that Lua's own, or the module's probes. */
static __thread bool is_busy;

static __thread struct {
    constructor *original;
    const void *origin;
    unsigned long long generation;
    attach_function *attach;
} last_call;

/* A module that a script has required makes states too, to probe the stock Lua. */
static bool is_in_graft_module(const void *address)
{
    loaded_object object;
    return object_at(address, &object) && object_holds(&object, object_symbol(&object, "luaopen_graft"));
}

static attach_function *attacher_for(constructor *original, const void *origin)
{
    unsigned long long generation = load_generation();
    if (last_call.original != original || last_call.origin != origin || last_call.generation != generation) {
        loaded_object lua;
        last_call.attach = object_at(original, &lua) && !is_in_graft_module(origin) ? module_for(&lua) : NULL;
        last_call.original = original;
        last_call.origin = origin;
        last_call.generation = generation;
        dlerror();
    }
    return last_call.attach;
}

lua_State *new_state(constructor *original, const void *origin, void *allocator, void *data, unsigned seed)
{
    if (is_busy)
        return original(allocator, data, seed);
    attach_function *attach = attacher_for(original, origin);
    is_busy = true;
    lua_State *L = original(allocator, data, seed);
    if (L && attach)
        attach(L);
    is_busy = false;
    return L;
}

void try_out(constructor *original)
{
    loaded_object lua;
    void (*close_state)(lua_State *) = object_at(original, &lua) ? object_symbol(&lua, "lua_close") : NULL;
    lua_State *L =
        close_state && attacher_for(original, NULL) ? new_state(original, NULL, NULL, NULL, 0) : NULL;
    if (L)
        close_state(L);
}
