/* The `graft` module: attaches to the state that loads it, and lets the program ask about and switch Graft.
 */
#include "graft_loader.h"
#include "hosts/lua/attach/adoption.h"
#include "hosts/lua/attach/hooks.h"
#include "hosts/lua/attach/lifetime.h"
#include "hosts/lua/library/library.h"
#include "hosts/lua/linkage.h"
#include <pthread.h>
#include <stdatomic.h>

/* Whether Graft can run in this process. Only the first state to ask hears why not. */
static bool prepare_process(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool has_tried;
    pthread_mutex_lock(&lock);
    if (!has_tried) {
        const char *fault = check_build();
        if (!fault && !converts_like_stock())
            fault = "this build of Lua converts numbers in other ways";
        if (!fault) {
            prepare_to_attach();
            fault = reach_api_calls();
        }
        if (fault)
            graft_say_why_interpreted(fault);
        else
            graft = find_plugin();
    }
    has_tried = true;
    pthread_mutex_unlock(&lock);
    return graft != NULL;
}

static int status(lua_State *L)
{
    const attachment *self = attachment_of(L);
    lua_pushboolean(L, self && self->is_on);
    lua_pushstring(L, !self ? "unavailable" : self->is_on ? "on" : "off");
    return 2;
}

/* Switching off also breaks the assumption that all regions make, so that the caller's own stops running. */
static int switch_to(lua_State *L, bool on)
{
    attachment *self = attachment_of(L);
    lua_pushboolean(L, self && self->is_on);
    if (!self || self->is_on == on)
        return 1;
    self->is_on = on;
    graft->engine_enable(self->base.engine, on);
    if (on) {
        watch_running_code(self, L);
    } else {
        stop_recording(self);
        hide_functions(self);
        graft->assumption_break(self->base.locals_untouched);
    }
    return 1;
}

static int switch_on(lua_State *L)
{
    return switch_to(L, true);
}

static int switch_off(lua_State *L)
{
    return switch_to(L, false);
}

static int statistics(lua_State *L)
{
    graft_statistics counts = {.size = sizeof counts};
    graft->statistics(&counts);
    const struct {
        const char *name;
        uint64_t count;
    } fields[] = {
        {"regions", counts.regions},       {"entries", counts.entries},
        {"exits", counts.exits},           {"code_bytes", counts.code_bytes},
        {"compile_us", counts.compile_us}, {"ir_instructions", counts.ir_instructions},
    };
    lua_newtable(L);
    for (size_t index = 0; index < sizeof fields / sizeof *fields; index++) {
        lua_pushinteger(L, (lua_Integer)fields[index].count);
        lua_setfield(L, -2, fields[index].name);
    }
    return 1;
}

/* Uses only calls that are the same in every version and build of Lua since 5.1. */
static int push_inert_module(lua_State *L)
{
    const char *status = graft_is_switched_off() ? "return false, 'off'" : "return false, 'unavailable'";
    const char *const functions[][2] = {
        {"status", status},
        {"on", "return false"},
        {"off", "return false"},
        {"statistics",
         "return {regions = 0, entries = 0, exits = 0, code_bytes = 0, compile_us = 0, ir_instructions = 0}"},
    };
    lua_createtable(L, 0, 0);
    for (size_t index = 0; index < sizeof functions / sizeof *functions; index++) {
        if (luaL_loadstring(L, functions[index][1]) != 0)
            return lua_error(L);
        lua_setfield(L, -2, functions[index][0]);
    }
    return 1;
}

__attribute__((visibility("default"))) int luaopen_graft(lua_State *L)
{
    static const luaL_Reg functions[] = {
        {"status", status}, {"on", switch_on}, {"off", switch_off}, {"statistics", statistics}, {NULL, NULL},
    };
    if (graft_is_switched_off() || !prepare_process())
        return push_inert_module(L);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    const char *why_not = attach(L);
    if (why_not)
        graft_say_why_interpreted(why_not);
    if (!attachment_of(L))
        return push_inert_module(L);
    lua_newtable(L);
    luaL_setfuncs(L, functions, 0);
    lua_pushstring(L, graft->version);
    lua_setfield(L, -2, "version");
    return 1;
}

static int attach_in_protected_call(lua_State *L)
{
    const char **why_not = lua_touserdata(L, 1);
    *why_not = attach(L);
    return 0;
}

/* graft_lua.h has the contract. The launcher calls it too. */
__attribute__((visibility("default"))) int graft_lua_attach(lua_State *L)
{
    static atomic_bool has_said;
    if (graft_is_switched_off() || !prepare_process())
        return 1;
    const char *why_not = "out of memory";
    if (lua_checkstack(L, 2)) {
        int top = lua_gettop(L);
        lua_pushcfunction(L, attach_in_protected_call);
        lua_pushlightuserdata(L, &why_not);
        lua_pcall(L, 1, 0, 0);
        lua_settop(L, top);
    }
    if (!attachment_of(L) && why_not && !atomic_exchange(&has_said, true))
        graft_say_why_interpreted(why_not);
    return !attachment_of(L);
}
