/* RTLD_NEXT alone would miss a Lua that came with a plugin, and pick the wrong one of two. So this finds the
 * object that made the call, and repeats what the loader would have done for it. */
#include "launcher/preload/binding.h"
#include "launcher/preload/objects.h"

/* After a tail call the origin is in the caller's caller. Any importer will then do: a gate has only one, and
 * those of one version want the same Lua. */
static bool find_caller(const interposer *called, const void *origin, loaded_object *caller)
{
    bool is_found = object_at(origin, caller);
    if (is_found && imports_function(caller, called->function))
        return true;
    loaded_object object;
    for (size_t number = 0; object_numbered(number, &object); number++) {
        if (imports_function(&object, called->function)) {
            *caller = object;
            is_found = true;
        }
    }
    return is_found;
}

/* The program's scope is the global one, which starts with this library. */
static void *library_symbol(const loaded_object *object, const char *name, const char *version)
{
    return *object->dlpi_name ? object_symbol(object, name, version) : NULL;
}

/* The global scope may have gained a Lua since the caller was bound, so its other references come first. */
static void *resolve(const loaded_object *caller, const char *name, const char *version)
{
    loaded_object lua;
    void *found = object_at(bound_lua_function(caller), &lua) ? library_symbol(&lua, name, version) : NULL;
    if (!found)
        found = version ? dlvsym(RTLD_NEXT, name, version) : dlsym(RTLD_NEXT, name);
    if (!found)
        found = library_symbol(caller, name, version);
    return found;
}

/* For a library that leaves it to the plugin that needs it to need Lua too. */
static void *resolve_anywhere(const char *name, const char *version)
{
    loaded_object object, home;
    void *newest = NULL;
    for (size_t number = 0; object_numbered(number, &object); number++) {
        void *found = library_symbol(&object, name, version);
        if (found && !(object_at(found, &home) && object_holds(&home, find_original)))
            newest = found;
    }
    return newest;
}

void *find_original(const interposer *called, const void *origin)
{
    loaded_object caller;
    if (!find_caller(called, origin, &caller))
        return NULL;
    /* A reference with a version is also content with a library that has none. */
    return resolve(&caller, called->name, called->version)     ?: resolve_anywhere(called->name, called->version)
           ?: resolve(&caller, called->name, NULL) ?: resolve_anywhere(called->name, NULL);
}
