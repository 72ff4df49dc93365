/* Takes no lock: a plugin may make a state in its constructor, while it holds the loader's. Two threads that
 * race here load the same module, which the loader does once. */
#include "launcher/preload/modules.h"
#include "graft_loader.h"
#include "launcher/explain.h"
#include "launcher/preload/scope.h"
#include <errno.h>
#include <stdatomic.h>

/* Any function that every Lua has will do to tell one from another. */
#define LANDMARK "lua_setallocf"

/* A module's imports are bound once, so it serves the first Lua of its version. */
typedef struct module {
    _Atomic(void *) landmark;
    _Atomic(attach_function *) attach;
    atomic_bool has_failed, has_refused_another;
} module;

static module modules[10];

int minor_version(const loaded_object *lua)
{
    static const char prefix[] = "Lua 5.";
    const char *ident = object_symbol(lua, "lua_ident");
    const char *found = ident && object_holds(lua, ident) ? strstr(ident, prefix) : NULL;
    unsigned digit = found ? (unsigned)(found[sizeof prefix - 1] - '0') : 0;
    return digit < sizeof modules / sizeof *modules ? (int)digit : 0;
}

static const char *name_of(const loaded_object *object)
{
    return *object->dlpi_name ? object->dlpi_name : program_invocation_name;
}

/* Binding deeply passes over another Lua in the global scope, but also over a replacement for malloc, whose
 * blocks the module frees. */
static void *open_module(const char *path, const loaded_object *lua, const void *landmark,
                         const char **why_not)
{
    const void *global = dlsym(RTLD_DEFAULT, LANDMARK);
    if (global && global != landmark && dlsym(RTLD_DEFAULT, "malloc") != object_symbol(lua, "malloc")) {
        *why_not = "the program has both another Lua and its own malloc";
        return NULL;
    }
    dlerror();
    void *handle = global == landmark ? dlopen(path, RTLD_NOW)
                                      : open_with_provider(path, lua->dlpi_name, global ? RTLD_DEEPBIND : 0);
    if (!handle)
        *why_not = dlerror() ?: strerror(errno);
    return handle;
}

static attach_function *load(const loaded_object *lua, const void *landmark, int minor)
{
    char name[sizeof "../lua/5.2147483647/graft.so "];
    snprintf(name, sizeof name, "../lua/5.%d/graft.so", minor);
    char *path = beside_preload(name);
    const char *why_not = "this installation has no module for it";
    if (!path || (access(path, R_OK) != 0 && errno != ENOENT))
        why_not = "Graft's files are out of this process's reach";
    void *handle = path && access(path, R_OK) == 0 ? open_module(path, lua, landmark, &why_not) : NULL;
    free(path);
    attach_function *attach = handle ? (attach_function *)dlsym(handle, "graft_lua_attach") : NULL;
    if (!attach && !atomic_exchange(&modules[minor].has_failed, true))
        explain("cannot attach to Lua 5.%d: %s", minor, handle ? "its module is too old" : why_not);
    return attach;
}

attach_function *module_for(const loaded_object *lua)
{
    int minor = minor_version(lua);
    module *slot = &modules[minor];
    if (graft_is_switched_off() || slot->has_failed)
        return NULL;
    if (minor == 0) {
        if (!atomic_exchange(&slot->has_failed, true))
            explain("cannot attach to %s, which is LuaJIT or an unknown Lua", name_of(lua));
        return NULL;
    }
    void *landmark = object_symbol(lua, LANDMARK), *served = NULL;
    if (!atomic_compare_exchange_strong(&slot->landmark, &served, landmark) && served != landmark) {
        if (!atomic_exchange(&slot->has_refused_another, true))
            explain("cannot attach to %s, the second Lua 5.%d in this process", name_of(lua), minor);
        return NULL;
    }
    /* The loader keeps a Lua loaded for as long as a module is bound to it. */
    if (!slot->attach)
        slot->attach = load(lua, landmark, minor);
    return slot->attach;
}
