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

#define USES(name, library_function)                                                                     \
    {                                                                                                    \
        .function = (graft_address)lua_##name, .owner = (graft_address)stock.functions[library_function] \
    }

const char *reach_api_calls(void)
{
    override_api(); /* A shared library may reach its own functions through its import table. */
    enum { DUMP, GETHOOK, GETHOOKCOUNT, GETHOOKMASK, SETHOOK, SETLOCAL, FUNCTIONS };
    references uses[FUNCTIONS] = {
        USES(dump, LIBRARY_DUMP),
        USES(gethook, LIBRARY_GETHOOK),
        USES(gethookcount, LIBRARY_GETHOOK),
        USES(gethookmask, LIBRARY_GETHOOK),
        USES(sethook, LIBRARY_SETHOOK),
        USES(setlocal, LIBRARY_SETLOCAL),
    };
    bool is_in_program = count_references(uses, FUNCTIONS), is_interpreter = this_build.is_interpreter;
    if (is_in_program && !is_interpreter && uses[GETHOOK].owner && !uses[GETHOOK].in_owner)
        return "this program's Lua is optimised as a whole, which may hide calls of its debug API" WAY_OUT;
    if (uses[GETHOOK].elsewhere || uses[GETHOOKCOUNT].elsewhere || uses[GETHOOKMASK].elsewhere ||
        uses[SETHOOK].elsewhere > (is_interpreter ? INTERPRETERS_SETHOOKS : 0))
        return "this program uses the hooks of a static Lua" WAY_OUT;
    if (uses[DUMP].elsewhere)
        return "this program uses lua_dump of a static Lua" WAY_OUT;
    this_build.hides_setlocal = uses[SETLOCAL].elsewhere > 0;
    return NULL;
}

const graft_api *find_plugin(void)
{
    return graft_load();
}
