/* The static library, which holds the plugin. The linker's --wrap leads the program's calls of the API here.
 * In this library's own objects, local.am renames those calls to __real_lua_*. */
#include "graft_loader.h"
#include "hosts/lua/attach/dump.h"
#include "hosts/lua/attach/overrides.h"
#include "hosts/lua/graft_lua.h"
#include "hosts/lua/linkage.h"
#include "hosts/lua/runtime/state.h"
#include <stdatomic.h>

#define EXPORTED __attribute__((visibility("default")))

graft_negotiate_function graft_negotiate;

static atomic_bool is_bypassed;
static __thread bool was_reached;

/* Until there is a plugin, nothing says that this Lua is laid out as the overrides expect. */
#define WRAPPED(name) (graft ? api_##name : lua_##name)

EXPORTED int __wrap_lua_dump(lua_State *L, lua_Writer writer, void *data, int strip)
{
    return WRAPPED(dump)(L, writer, data, strip);
}

EXPORTED lua_Hook __wrap_lua_gethook(lua_State *L)
{
    was_reached = true;
    return WRAPPED(gethook)(L);
}

EXPORTED int __wrap_lua_gethookcount(lua_State *L)
{
    return WRAPPED(gethookcount)(L);
}

EXPORTED int __wrap_lua_gethookmask(lua_State *L)
{
    return WRAPPED(gethookmask)(L);
}

EXPORTED void __wrap_lua_setallocf(lua_State *L, lua_Alloc allocator, void *data)
{
    WRAPPED(setallocf)(L, allocator, data);
}

EXPORTED void __wrap_lua_sethook(lua_State *L, lua_Hook hook, int mask, int count)
{
    WRAPPED(sethook)(L, hook, mask, count);
}

EXPORTED const char *__wrap_lua_setlocal(lua_State *L, const lua_Debug *frame, int index)
{
    return WRAPPED(setlocal)(L, frame, index);
}

EXPORTED int graft_lua_attach_checked(lua_State *L, lua_Hook (*gethook)(lua_State *))
{
    was_reached = false;
    gethook(L);
    if (!was_reached)
        is_bypassed = true;
    return (graft_lua_attach)(L);
}

const char *reach_api_calls(void)
{
    return is_bypassed
               ? "this program is compiled in one piece with its Lua, so the linker cannot wrap its calls"
               : NULL;
}

const graft_api *find_plugin(void)
{
    const char *why_not = "";
    const graft_api *api = graft_negotiate(GRAFT_ABI_MAJOR, GRAFT_ABI_MINOR, &why_not);
    if (!api && *why_not)
        graft_say_why_interpreted(why_not);
    return api;
}
