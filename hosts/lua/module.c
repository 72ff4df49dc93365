/* The `graft` module: attaches to the state that loads it, and lets the program ask about and
 * switch Graft. */
#include "graft_loader.h"
#include "hosts/lua/library/pattern.h"
#include "hosts/lua/translate/translate.h"
#include <lauxlib.h>
#include <pthread.h>

enum { NATIVE_STACK_BUDGET = 128 * 1024 };

const graft_api *graft;
vm_build this_build;
const char adapter_key = 0;
static const char anchor_key = 0;

static pthread_mutex_t first_load_lock = PTHREAD_MUTEX_INITIALIZER;
static bool has_tried_plugin;

/* Whether Graft can run in this process. Only the first state to ask hears why not. */
static bool prepare_process(const vm_build *build, const char *layout_fault)
{
    pthread_mutex_lock(&first_load_lock);
    if (!has_tried_plugin && layout_fault) {
        graft_say_why_interpreted(layout_fault);
    } else if (!has_tried_plugin && (graft = graft_load())) {
        this_build = *build;
        find_stock_addresses();
    }
    has_tried_plugin = true;
    pthread_mutex_unlock(&first_load_lock);
    return graft && !layout_fault;
}

static uint32_t line_of(void *user, void *function_user, uint32_t pc)
{
    (void)user;
    const function *running = function_user;
    int line = line_at(&running->original, (int)pc);
    return (uint32_t)(line < 0 ? running->original.first_line : line);
}

static void push_anchors(lua_State *L)
{
    static const char *const names[] = {"",      "true",        "false",   "integer",
                                        "float", "__metatable", "__pairs", "__tostring"};
    lua_createtable(L, FIRST_PATTERN_ANCHOR + CACHED_PATTERNS, 0);
    for (int index = 0; index < BRIDGE_ANCHOR; index++) {
        if (index < NAME_COUNT)
            lua_pushstring(L, index < LUA_NUMTYPES ? lua_typename(L, index) : names[index - LUA_NUMTYPES]);
        else
            lua_pushlstring(L, &(char){(char)(index - NAME_COUNT)}, 1);
        lua_rawseti(L, -2, index + 1);
    }
    push_bridge(L);
    lua_rawseti(L, -2, BRIDGE_ANCHOR + 1);
}

static bool add_existing_threads(adapter *self)
{
    for (vm_object *object = self->global->objects; object; object = object->next)
        if (object->kind == LUA_TTHREAD && (lua_State *)object != self->global->main_thread &&
            !add_thread(&self->threads, (lua_State *)object))
            return false;
    return true;
}

static void free_adapter(adapter *self)
{
    if (self->engine)
        graft->engine_free(self->engine);
    free_patterns(self);
    pool_destroy(self->pool);
    free(self->threads.slots);
    free(self->helpers);
    free(self->lent);
    free(self);
}

/* The state's last block is about to be freed. */
void detach(adapter *self)
{
    graft->sample(self->engine, NULL);
    reclaim_lent_calls(self, NULL);
    free_spare_calls(self);
    free_adapter(self);
}

static adapter *new_adapter(lua_State *L, vm_table *anchors, const char **why_not)
{
    adapter *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->global = L->global;
    self->inner_allocate = lua_getallocf(L, &self->inner_data);
    self->thread_bytes = LUA_EXTRASPACE + sizeof(lua_State);
    self->os_thread = this_os_thread();
    self->is_on = self->may_be_hooked = true;
    self->is_eager = graft->settings()->hot != 0;
    for (int index = 0; index < BRIDGE_ANCHOR; index++)
        *(index < NAME_COUNT ? &self->names[index] : &self->characters[index - NAME_COUNT]) =
            anchors->array[index].as.string;
    self->anchors = anchors;
    self->bridge = anchors->array[BRIDGE_ANCHOR].as.closure;
    graft_host host = {
        .size = sizeof host,
        .stack_budget = NATIVE_STACK_BUDGET,
        .name = "lua",
        .user = self,
        .exit_hook = &exit_hook,
        .bytecode = &bytecode_callbacks,
        .line = line_of,
    };
    if ((self->engine = graft->engine_new(&host, why_not)) &&
        (self->locals_untouched = graft->assumption_new(self->engine, "debug.setlocal was called")) &&
        add_existing_threads(self))
        return self;
    free_adapter(self);
    return NULL;
}

/* All that may raise an error comes before the adapter exists. */
static void attach(lua_State *L)
{
    vm_build build;
    if (graft_is_switched_off() || !prepare_process(&build, check_layout(L, &build)))
        return;
    push_anchors(L);
    vm_table *anchors = L->top[-1].as.table;
    lua_rawsetp(L, LUA_REGISTRYINDEX, &anchor_key);
    lua_pushboolean(L, false);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &adapter_key);

    const char *why_not = "out of memory";
    adapter *self = new_adapter(L, anchors, &why_not);
    if (!self) {
        graft_say_why_interpreted(why_not);
        return;
    }
    lua_pushlightuserdata(L, self);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &adapter_key);
    lua_setallocf(L, wrapped_allocate, self);
    disguise_in_libraries(L);
    if (self->is_eager) {
        start_pool(self);
        watch_for_new_chunk(self);
    } else if (!graft->sample(self->engine, tick)) {
        graft_say_why_interpreted("the system gives no timer to sample with");
    }
}

static adapter *attached_adapter(lua_State *L)
{
    lua_rawgetp(L, LUA_REGISTRYINDEX, &adapter_key);
    adapter *self = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return self;
}

static int status(lua_State *L)
{
    const adapter *self = attached_adapter(L);
    lua_pushboolean(L, self && self->is_on);
    lua_pushstring(L, !self ? "unavailable" : self->is_on ? "on" : "off");
    return 2;
}

/* Switching off also breaks the assumption that all regions make, so that the caller's own stops running. */
static int switch_to(lua_State *L, bool on)
{
    adapter *self = attached_adapter(L);
    lua_pushboolean(L, self && self->is_on);
    if (!self || self->is_on == on)
        return 1;
    self->is_on = on;
    graft->engine_enable(self->engine, on);
    if (!on) {
        stop_recording(self);
        hide_functions(self);
        graft->assumption_break(self->locals_untouched);
    }
    while (on && self->hidden && may_arm(self))
        arm_function(self->hidden);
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
    if (attached_adapter(L))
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

/* Passes no Lua numbers until the layouts are checked, since another build may have other ones. */
__attribute__((visibility("default"))) int luaopen_graft(lua_State *L)
{
    static const luaL_Reg functions[] = {
        {"status", status}, {"on", switch_on}, {"off", switch_off}, {"statistics", statistics}, {NULL, NULL},
    };
    luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
    if (!attached_adapter(L))
        attach(L);
    lua_newtable(L);
    luaL_setfuncs(L, functions, 0);
    if (attached_adapter(L)) {
        lua_pushstring(L, graft->version);
        lua_setfield(L, -2, "version");
    }
    return 1;
}
