/* Attaching to a state, and letting go. A finalizer tells when, which works under any allocator. */
#include "hosts/lua/attach/lifetime.h"
#include "hosts/lua/attach/adoption.h"
#include "hosts/lua/attach/allocator.h"
#include "hosts/lua/attach/cycles.h"
#include "hosts/lua/attach/hooks.h"
#include "hosts/lua/attach/lending.h"
#include "hosts/lua/attach/overrides.h"
#include "hosts/lua/attach/relays.h"
#include "hosts/lua/attach/standalone.h"
#include "hosts/lua/attach/stub.h"
#include "hosts/lua/attach/watch.h"
#include "hosts/lua/library/library.h"
#include "hosts/lua/library/pattern.h"
#include "hosts/lua/runtime/constructor.h"
#include "hosts/lua/runtime/frames.h"
#include "hosts/lua/translate/region.h"

enum { NATIVE_STACK_BUDGET = 128 * 1024 };

static uint32_t line_of(void *user, void *function_user, uint32_t pc)
{
    (void)user;
    const function *running = function_user;
    int line = line_at(&running->original, (int)pc);
    return (uint32_t)(line < 0 ? running->original.first_line : line);
}

static void free_attachment(attachment *self)
{
    if (self->base.engine)
        graft->engine_free(self->base.engine);
    free_patterns(&self->base);
    free(self->base.characters);
    free(self);
}

/* Finalizers of objects older than Graft run after this one, on a plain Lua. */
static int close_state(lua_State *L)
{
    attachment *self = attachment_of(L);
    if (!self || lua_topointer(L, 1) != self->base.anchors)
        return 0;
    stop_recording(self);
    release_all_functions(self);
    release_lent_calls(self);
    release_spare_calls(&self->base);
    if (!abandon_objects(self))
        restart_block_cache();
    unwrap_allocator(self);
    set_adapter(L->global, NULL);
    free_attachment(self);
    return 0;
}

static void set_metafield(lua_State *L, const char *name)
{
    lua_createtable(L, 0, 1);
    lua_insert(L, -2);
    lua_setfield(L, -2, name);
    lua_setmetatable(L, -2);
}

static void push_finalized_table(lua_State *L, lua_CFunction finalizer, int size)
{
    lua_createtable(L, size, 0);
    lua_pushcfunction(L, finalizer);
    set_metafield(L, "__gc");
}

/* Above the table that end_cycle finalizes. With no nil in its array, a new key leaves that as it is. */
static vm_table *push_anchors(lua_State *L)
{
    push_finalized_table(L, close_state, ANCHOR_COUNT);
    for (int anchor = 0; anchor < ANCHOR_COUNT; anchor++) {
        if (anchor <= ANCHOR_REQUESTS)
            lua_newtable(L);
        else if (anchor == ANCHOR_BRIDGE)
            push_bridge(L);
        else if (anchor == ANCHOR_CYCLES && HAS_CYCLE_FINALIZER)
            lua_getmetatable(L, -2);
        else
            lua_pushboolean(L, false);
        if (anchor == ANCHOR_THREADS) {
            lua_pushliteral(L, "k");
            set_metafield(L, "__mode");
        }
        lua_rawseti(L, -2, anchor + 1);
    }
    return L->top[-1].as.table;
}

/* Some anchors are no Lua values, so a program that walks the registry must not find them. They hang from the
 * metatable of all tables, which the collector keeps and nothing else uses; so only lua_close finalizes them.
 */
static vm_table **root_of(vm_global *global)
{
    return &global->type_metatables[LUA_TTABLE];
}

/* What gets a finalizer while the state closes is never finalized. Lua 5.3 does not show that it is closing.
 */
static bool may_be_closing(const lua_State *L, const vm_table *anchors)
{
#if LUA_VERSION_NUM == 503
    for (const vm_call *call = L->call; call; call = call->previous)
        if (call->status & CALL_RUNS_FINALIZER)
            return true;
#endif
    (void)L;
    return !(anchors->marks & MARK_HAS_FINALIZER);
}

static attachment *new_attachment(lua_State *L, vm_table *anchors, const char **why_not)
{
    lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
    attachment *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (attachment){
        .base = {.global = L->global, .main_thread = lua_tothread(L, -1), .anchors = anchors},
        .threads = element_payload(anchors, ANCHOR_THREADS)->table,
        .adopted = element_payload(anchors, ANCHOR_ADOPTED)->table,
        .requests = element_payload(anchors, ANCHOR_REQUESTS)->table,
        .bridge = element_payload(anchors, ANCHOR_BRIDGE)->closure,
        .least_heap = (size_t)heap_bytes(L->global),
        .is_told_of_cycles = HAS_CYCLE_FINALIZER,
        .is_on = true,
        .is_hidden = true,
        .awaits_libraries = true,
        .is_eager = graft->settings()->hot != 0,
    };
    graft_host host = {
        .size = sizeof host,
        .stack_budget = NATIVE_STACK_BUDGET,
        .name = "lua",
        .user = &self->base,
        .exit_hook = &exit_hook,
        .bytecode = &bytecode_callbacks,
        .line = line_of,
        .unwinds_through = !this_build.throws_by_longjmp,
    };
    if ((self->base.engine = graft->engine_new(&host, why_not)) &&
        (self->base.locals_untouched =
             graft->assumption_new(self->base.engine, "a local was set through the debug API")) &&
        (self->base.reserve_untouched = graft->assumption_new(self->base.engine, "memory was short"))) {
        self->base.stack_window = graft->stack_limit(self->base.engine);
        return self;
    }
    free_attachment(self);
    return NULL;
}

static function *take_interest_for(lua_State *L, vm_proto *proto)
{
    return take_interest(attachment_of(L), proto, NULL);
}

void prepare_to_attach(void)
{
    find_stock_addresses();
    upcalls = (upcall_table){
        .idle_code = (graft_address)call_idle_function,
        .cached_allocator = allocate_cached,
        .start_recording = start_recording,
        .count_event = count_event,
        .finish_frame = finish_frame,
        .take_interest = take_interest_for,
    };
}

/* What may raise an error comes before the attachment exists, or after it is complete. */
const char *attach(lua_State *L)
{
    if (*root_of(L->global))
        return NULL;
    ptrdiff_t bytes_before = heap_bytes(L->global);
    if (HAS_CYCLE_FINALIZER)
        push_finalized_table(L, end_cycle, 0);
    vm_table *anchors = push_anchors(L);
    if (may_be_closing(L, anchors))
        return NULL;
    *root_of(L->global) = anchors;

    const char *why_not = "out of memory";
    attachment *self = new_attachment(L, anchors, &why_not);
    if (!self)
        return why_not;
    set_adapter(L->global, &self->base);
    open_budgets(self);
    wrap_allocator(self);
    override_library(L);
    override_api();
    relay_hook(L);
    watch_running_code(self, L);
    excuse_growth(L->global, bytes_before);
    return NULL;
}
