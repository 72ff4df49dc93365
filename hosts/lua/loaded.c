/* The module. Its overrides reach other files through their import tables, but not C code that shares Lua's
 * file. Where such code could see Graft, Graft stays out. */
#include "graft_loader.h"
#include "hosts/lua/attach/overrides.h"
#include "hosts/lua/attach/references.h"
#include "hosts/lua/library/library.h"
#include "hosts/lua/linkage.h"

#define WAY_OUT ", so Graft has to be linked in too"

/* The interpreter calls lua_sethook twice, for Ctrl-C. interrupts.c sees to that. */
enum { INTERPRETERS_SETHOOKS = 2 };

static references references_to(graft_address function, library_function owner)
{
    return count_references(function, (graft_address)stock.functions[owner]);
}

const char *reach_api_calls(void)
{
    if (this_build.linkage == AS_LIBRARY)
        return NULL;
    override_api(); /* A shared library may reach its own functions through its import table. */
    bool is_interpreter = this_build.linkage == AS_INTERPRETER;
    references gethook = references_to((graft_address)lua_gethook, LIBRARY_GETHOOK);
    if (!is_interpreter && gethook.is_in_program && stock.functions[LIBRARY_GETHOOK] && gethook.in_owner == 0)
        return "this program's Lua is optimised as a whole, which may hide calls of its debug API" WAY_OUT;
    if (gethook.elsewhere > 0 ||
        references_to((graft_address)lua_gethookmask, LIBRARY_GETHOOK).elsewhere > 0 ||
        references_to((graft_address)lua_gethookcount, LIBRARY_GETHOOK).elsewhere > 0 ||
        references_to((graft_address)lua_sethook, LIBRARY_SETHOOK).elsewhere >
            (is_interpreter ? INTERPRETERS_SETHOOKS : 0))
        return "this program uses the hooks of a static Lua" WAY_OUT;
    if (references_to((graft_address)lua_dump, LIBRARY_DUMP).elsewhere > 0)
        return "this program uses lua_dump of a static Lua" WAY_OUT;
    this_build.hides_setlocal = references_to((graft_address)lua_setlocal, LIBRARY_SETLOCAL).elsewhere > 0;
    return NULL;
}

const graft_api *find_plugin(void)
{
    return graft_load();
}
