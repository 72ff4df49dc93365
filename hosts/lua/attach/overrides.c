/* Puts functions of ours in the place of Lua's: for those of the libraries and the C API that could see Graft
 * or upset it, and for those of library/overrides.h. */
#include "hosts/lua/attach/overrides.h"
#include "hosts/lua/attach/adoption.h"
#include "hosts/lua/attach/census.h"
#include "hosts/lua/attach/copies.h"
#include "hosts/lua/attach/dump.h"
#include "hosts/lua/attach/hooks.h"
#include "hosts/lua/attach/imports.h"
#include "hosts/lua/attach/races.h"
#include "hosts/lua/attach/relays.h"
#include "hosts/lua/library/library.h"
#include "hosts/lua/library/overrides.h"
#include "hosts/lua/runtime/steps.h"

static lua_State *thread_argument(lua_State *L)
{
    return lua_isthread(L, 1) ? lua_tothread(L, 1) : L;
}

static void follow_hook(attachment *self, lua_State *thread)
{
    if (forbids_trampolines(thread))
        hide_functions(self);
    else if (show_functions(self) && (self->request_count > 0 || self->has_new_chunk))
        watch_running_code(self, thread);
}

/* Lua's own knows the library's hook by its address. */
static int debug_gethook(lua_State *L)
{
    lua_State *thread = thread_argument(L);
    if (has_foreign_hook(thread)) {
        thread->hook = foreign_hook(thread);
        int results = stock.functions[LIBRARY_GETHOOK](L);
        relay_hook(thread);
        return results;
    }
    lua_pushnil(L);
    if (LUA_VERSION_NUM > 503)
        return 1;
    lua_pushliteral(L, "");
    lua_pushinteger(L, thread->hook ? 0 : thread->hook_period);
    return 3;
}

static int debug_sethook(lua_State *L)
{
    lua_State *thread = thread_argument(L);
    int results = stock.functions[LIBRARY_SETHOOK](L);
    if (attachment_of(L)) {
        relay_hook(thread);
        follow_hook(attachment_of(L), thread);
    }
    return results;
}

lua_Hook api_gethook(lua_State *L)
{
    return programs_hook(L).hook;
}

int api_gethookmask(lua_State *L)
{
    return programs_hook(L).mask;
}

int api_gethookcount(lua_State *L)
{
    return programs_hook(L).period;
}

static bool may_run_elsewhere(const lua_State *thread)
{
    return thread->catcher && !runs_on_this_stack(thread);
}

/* lua_sethook may be called from another OS thread, or from a signal handler, which runs with its signal
 * blocked. The first trampoline that the thread meets then hides them all. */
static bool may_be_asynchronous(const attachment *self, const lua_State *L)
{
    sigset_t blocked;
    return may_run_elsewhere(L) || may_run_elsewhere(self->base.main_thread) ||
           pthread_sigmask(SIG_BLOCK, NULL, &blocked) != 0 || !sigisemptyset(&blocked);
}

void api_sethook(lua_State *L, lua_Hook hook, int mask, int count)
{
    attachment *self = attachment_of(L);
    if (!self) {
        lua_sethook(L, hook, mask, count);
        return;
    }
    set_programs_hook(self, L, relay_for(hook), mask, count);
    if (!L->catcher && !self->base.main_thread->catcher &&
        has_foreign_hook(L)) /* It is about to be resumed. */
        take_due_sample(self, L);
    if ((forbids_trampolines(L) ? !self->is_hidden : self->is_hidden && may_scan(self)) &&
        !may_be_asynchronous(self, L))
        follow_hook(self, L);
}

/* Compiled code keeps the types of its locals across a call of a Lua function. */
static void expect_changed_local(lua_State *L)
{
    attachment *self = attachment_of(L);
    if (self && (self->lent_count > 0 || self->base.is_called_from_c))
        graft->assumption_break(self->base.locals_untouched);
}

static int debug_setlocal(lua_State *L)
{
    expect_changed_local(L);
    return stock.functions[LIBRARY_SETLOCAL](L);
}

const char *api_setlocal(lua_State *L, const lua_Debug *frame, int index)
{
    expect_changed_local(L);
    return lua_setlocal(L, frame, index);
}

void api_setallocf(lua_State *L, lua_Alloc allocator, void *data)
{
    lua_setallocf(L, allocator, data);
    if (attachment_of(L) && !attachment_of(L)->is_told_of_cycles)
        watch_running_code(attachment_of(L), L); /* Its sample follows the allocator. */
}

void override_api(void)
{
#define REDIRECTION(name)                                                  \
    {                                                                      \
        "lua_" #name, (graft_address)lua_##name, (graft_address)api_##name \
    }
    static const redirection list[] = {
        REDIRECTION(dump),      REDIRECTION(gethook), REDIRECTION(gethookcount), REDIRECTION(gethookmask),
        REDIRECTION(setallocf), REDIRECTION(sethook), REDIRECTION(setlocal),     {NULL, NULL, NULL},
    };
    redirect_imports(list);
}

static int package_require(lua_State *L)
{
    int results = stock.functions[LIBRARY_REQUIRE](L);
    override_api();
    return results;
}

static int package_loadlib(lua_State *L)
{
    int results = stock.functions[LIBRARY_LOADLIB](L);
    override_api();
    return results;
}

/* Leaves it on the stack, above its module and the table of those. */
static lua_CFunction loaded_function(lua_State *L, library_function which)
{
    const library_entry *entry = &library_entries[which];
    bool is_there = lua_getfield(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE) == LUA_TTABLE &&
                    lua_getfield(L, -1, entry->module) == LUA_TTABLE &&
                    lua_getfield(L, -1, entry->name) == LUA_TFUNCTION;
    return is_there ? lua_tocfunction(L, -1) : NULL;
}

/* A closure is changed in place, so that copies of it follow. */
void override_library(lua_State *L)
{
    static const struct {
        library_function which;
        lua_CFunction override;
    } overrides[] = {
        {LIBRARY_GETHOOK, debug_gethook},   {LIBRARY_SETHOOK, debug_sethook},
        {LIBRARY_SETLOCAL, debug_setlocal}, {LIBRARY_DUMP, string_dump},
        {LIBRARY_REQUIRE, package_require}, {LIBRARY_LOADLIB, package_loadlib},
        {LIBRARY_GSUB, override_gsub},      {LIBRARY_PCALL, override_pcall},
        {LIBRARY_XPCALL, override_xpcall},  {LIBRARY_RESUME, override_resume},
        {LIBRARY_SORT, override_sort},      {LIBRARY_WRAP, override_wrap},
        {LIBRARY_FIND, override_find},      {LIBRARY_MATCH, override_match},
        {LIBRARY_CONCAT, override_concat},  {LIBRARY_GMATCH, override_gmatch},
        {LIBRARY_INSERT, override_insert},  {LIBRARY_REMOVE, override_remove},
    };
    enum { COUNT = sizeof overrides / sizeof *overrides };
    attachment *self = attachment_of(L);
    replacement list[COUNT + 1] = {0}, *next = list;
    int top = lua_gettop(L), missing = 0;
    bool has_news = !self->has_overridden;
    for (int index = 0; index < COUNT; index++) {
        lua_CFunction original = stock.functions[overrides[index].which],
                      found = loaded_function(L, overrides[index].which);
        if (original)
            *next++ = (replacement){original, overrides[index].override};
        if (found && found == original && L->top[-1].tag == TAG_C_CLOSURE)
            L->top[-1].as.c_closure->function = overrides[index].override;
        has_news |= found && found == original;
        missing += !found;
        lua_settop(L, top);
    }
    if (has_news)
        replace_copies(self, list);
    self->has_overridden = true;
    self->awaits_libraries = missing > 0;
}
