/* Puts functions of ours in the place of Lua's: for those of the libraries and the C API that could see Graft
 * or upset it, and for the library functions that call Lua functions. */
#include "hosts/lua/attach/overrides.h"
#include "hosts/lua/attach/adoption.h"
#include "hosts/lua/attach/census.h"
#include "hosts/lua/attach/dump.h"
#include "hosts/lua/attach/hooks.h"
#include "hosts/lua/attach/imports.h"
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

static lua_Hook api_gethook(lua_State *L)
{
    return foreign_hook(L);
}

static int api_gethookmask(lua_State *L)
{
    return has_foreign_hook(L) ? lua_gethookmask(L) & HOOK_EVENTS : 0;
}

static int api_gethookcount(lua_State *L)
{
    return L->hook && !has_foreign_hook(L) ? 0 : lua_gethookcount(L);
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

static void api_sethook(lua_State *L, lua_Hook hook, int mask, int count)
{
    attachment *self = attachment_of(L);
    lua_sethook(L, self ? relay_for(hook) : hook, mask, count);
    if (!self)
        return;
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

static const char *api_setlocal(lua_State *L, const lua_Debug *frame, int index)
{
    expect_changed_local(L);
    return lua_setlocal(L, frame, index);
}

void override_api(void)
{
#define REDIRECTION(name)                                                  \
    {                                                                      \
        "lua_" #name, (graft_address)lua_##name, (graft_address)api_##name \
    }
    static const redirection list[] = {
        REDIRECTION(dump),    REDIRECTION(gethook),  REDIRECTION(gethookcount), REDIRECTION(gethookmask),
        REDIRECTION(sethook), REDIRECTION(setlocal), {NULL, NULL, NULL},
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

/* A closure is changed in place, so that copies of it follow. */
static void override(lua_State *L, library_function which, lua_CFunction replacement)
{
    int top = lua_gettop(L);
    const library_entry *entry = &library_entries[which];
    if (lua_getfield(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE) == LUA_TTABLE &&
        lua_getfield(L, -1, entry->module) == LUA_TTABLE &&
        lua_getfield(L, -1, entry->name) == LUA_TFUNCTION &&
        lua_tocfunction(L, -1) == stock.functions[which] && stock.functions[which]) {
        if (L->top[-1].tag == TAG_C_CLOSURE) {
            L->top[-1].as.c_closure->function = replacement;
        } else {
            lua_pushcfunction(L, replacement);
            lua_setfield(L, -3, entry->name);
        }
    }
    lua_settop(L, top);
}

void override_library(lua_State *L)
{
    override(L, LIBRARY_GETHOOK, debug_gethook);
    override(L, LIBRARY_SETHOOK, debug_sethook);
    override(L, LIBRARY_SETLOCAL, debug_setlocal);
    override(L, LIBRARY_DUMP, string_dump);
    override(L, LIBRARY_REQUIRE, package_require);
    override(L, LIBRARY_LOADLIB, package_loadlib);
    override(L, LIBRARY_GSUB, override_gsub);
    override(L, LIBRARY_PCALL, override_pcall);
    override(L, LIBRARY_XPCALL, override_xpcall);
    override(L, LIBRARY_RESUME, override_resume);
    override(L, LIBRARY_SORT, override_sort);
    override(L, LIBRARY_WRAP, override_wrap);
}
