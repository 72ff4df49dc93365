/* The table of units, their sites and their lifetimes. */
#include "hosts/php/runtime/unit.h"

#include "hosts/php/runtime/lookup_cache.h"
#include "hosts/php/runtime/pool.h"
#include "hosts/php/vm/file_cache.h"

#include "hosts/php/vm/members.h"
#include "hosts/php/vm/stubs.h"

/* With its scratch area, a function must stay within the 8,192 that the plugin takes. */
#define MOST_SLOTS 7900

static PER_THREAD opline_table units, request_units, sites;
static PER_THREAD bool is_visit_decided;

void units_init(void)
{
    opline_table_init(&units);
    opline_table_init(&request_units);
    opline_table_init(&sites);
}

static void unit_free(unit *old)
{
    opline_table_remove(&units, &old->key);
    opline_table_remove(&request_units, &old->in_request);
    opline_table_remove(&sites, &old->entry.key);
    if (old->function)
        graft->function_release(old->function);
    lookups_free(old->lookups);
    analysis_free(&old->shape);
    for (uint32_t i = 0; i < old->site_count; i++) {
        opline_table_remove(&sites, &old->sites[i].key);
        free(old->sites[i].live_slots);
    }
    free(old->sites);
    free(old->events);
    free(old);
}

static void free_request_unit(opline_entry *in_request)
{
    unit_free((unit *)((char *)in_request - offsetof(unit, in_request)));
}

void unit_forget(const zend_op *opcodes)
{
    for (opline_entry *found; (found = opline_table_find(&request_units, opcodes, NULL));)
        free_request_unit(found);
}

void units_end_request(void)
{
    class_cache_end_request();
    opline_table_drain(&request_units, free_request_unit);
    opline_table_drain(&units, NULL);
    opline_table_drain(&sites, NULL);
    is_visit_decided = false;
}

/* Opcache restarts while it starts a request, which may be after this extension did. */
void units_begin_visit(void)
{
    if (is_visit_decided || !host_is_active)
        return;
    is_visit_decided = true;
    uint32_t before = pool_generation;
    pool_enter();
    if (pool_generation != before)
        class_cache_empty();
}

bool unit_may_keep_class(const unit *owner, const zend_class_entry *type)
{
    return !owner->is_persistent || is_persistent_class(type);
}

bool unit_may_keep_function(const unit *owner, const zend_function *function)
{
    uint32_t flags = function->common.fn_flags;
    if (flags & (ZEND_ACC_CLOSURE | ZEND_ACC_CALL_VIA_TRAMPOLINE))
        return false;
    if (!owner->is_persistent)
        return true;
    if (function->type != ZEND_INTERNAL_FUNCTION)
        return flags & ZEND_ACC_IMMUTABLE;
    const zend_module_entry *module = function->internal_function.module;
    return !(flags & ZEND_ACC_ARENA_ALLOCATED) && module && module->type == MODULE_PERSISTENT;
}

static bool open_site(unit *owner, site *opened, uint32_t pc, bool is_loop)
{
    opened->pc = pc;
    opened->is_persistent = owner->is_persistent;
    opened->stock_handler = vm_stock_handler(&owner->opcodes[pc]);
    opened->handle = graft->site_new(&(graft_site_info){.size = sizeof(graft_site_info),
                                                        .pc = pc,
                                                        .is_loop = is_loop,
                                                        .function = owner->function,
                                                        .user = opened,
                                                        .slot = &opened->code,
                                                        .idle = (graft_address)call_idle_entry});
    return opened->handle;
}

static bool is_resumption(const zend_op_array *body, uint32_t pc)
{
    uint8_t before = pc > 0 ? body->opcodes[pc - 1].opcode : ZEND_NOP;
    return before == ZEND_YIELD || before == ZEND_YIELD_FROM || before == ZEND_GENERATOR_CREATE;
}

/* A call that is being built at a yield is on the VM's stack when the generator resumes. */
static bool is_site(const unit *owner, uint32_t pc)
{
    return owner->shape.flow->loop_ends[pc] || (is_resumption(&owner->body, pc) && !owner->shape.call_at[pc]);
}

static bool open_sites(unit *owner)
{
    uint32_t count = 0;
    for (uint32_t pc = 0; pc < owner->body.last; pc++)
        count += is_site(owner, pc);
    owner->sites = allocate_zeros(owner->is_persistent, count + 1, sizeof *owner->sites);
    if (!owner->sites)
        return false;
    for (uint32_t pc = 0; pc < owner->body.last; pc++)
        if (is_site(owner, pc) &&
            !open_site(owner, &owner->sites[owner->site_count++], pc, owner->shape.flow->loop_ends[pc]))
            return false;
    owner->entry.pc = entry_pc(&owner->body);
    return owner->entry.pc == NO_ENTRY || open_site(owner, &owner->entry, owner->entry.pc, false);
}

static bool describe(unit *made)
{
    const zend_op_array *body = &made->body;
    char name[256];
    snprintf(name, sizeof name, "%s%s%s", made->scope ? ZSTR_VAL(made->scope->name) : "",
             made->scope ? "::" : "", body->function_name ? ZSTR_VAL(body->function_name) : "{main}");
    graft_function_info info = {.size = sizeof info,
                                .length = body->last,
                                .slot_count = unit_slot_count(made),
                                .source = ZSTR_VAL(body->filename),
                                .name = name,
                                .user = made};
    made->function = (made->is_persistent ? graft->pool->function_new : graft->function_new)(engine, &info);
    return made->function;
}

static void arm_sites(const unit *owner)
{
    if (owner->entry.pc != NO_ENTRY)
        vm_arm(&owner->opcodes[owner->entry.pc]);
    for (uint32_t i = 0; i < owner->site_count; i++)
        vm_arm(&owner->opcodes[owner->sites[i].pc]);
}

static void list_site(const unit *owner, site *listed)
{
    const zend_op *opline = &owner->opcodes[listed->pc];
    if (owner->is_persistent)
        pool_table_add(&pool->sites, &listed->key, opline, owner->scope);
    else if (!opline_table_find(&sites, opline, owner->scope))
        opline_table_add(&sites, &listed->key, opline, owner->scope);
}

/* The interpreter stops at a loop that begins its function as at any other loop. */
static void list_sites(unit *owner)
{
    for (uint32_t i = 0; i < owner->site_count; i++)
        list_site(owner, &owner->sites[i]);
    if (owner->entry.pc != NO_ENTRY)
        list_site(owner, &owner->entry);
    owner->is_listed = true;
    if (graft->settings()->hot)
        arm_sites(owner);
    for (uint32_t i = 0; i < owner->site_count; i++)
        if (vm_has_stock_handler(&owner->opcodes[owner->sites[i].pc]))
            vm_make_count(&owner->opcodes[owner->sites[i].pc], owner->sites[i].stock_handler);
}

static unit *unit_new(const zend_op_array *body, bool is_persistent)
{
    unit *made = allocate_zeros(is_persistent, 1, sizeof *made);
    if (!made)
        return NULL;
    made->opcodes = body->opcodes;
    made->scope = body->scope;
    made->body = *body;
    made->is_closure = (body->fn_flags & (ZEND_ACC_CLOSURE | ZEND_ACC_FAKE_CLOSURE)) == ZEND_ACC_CLOSURE;
    made->is_persistent = is_persistent;
    made->events = allocate_zeros(is_persistent, body->last, sizeof *made->events);
    if (!made->events || !analysis_run(&made->shape, body) ||
        (is_persistent && !analysis_move_to_pool(&made->shape, body)) || !describe(made) ||
        !open_sites(made)) {
        if (!is_persistent)
            unit_free(made);
        return NULL;
    }
    if (is_persistent) {
        pool_table_add(&pool->units, &made->key, made->opcodes, made->scope);
    } else {
        opline_table_add(&units, &made->key, made->opcodes, made->scope);
        opline_table_add(&request_units, &made->in_request, made->opcodes, NULL);
    }
    return made;
}

static zend_always_inline opline_entry *find(pool_table *shared, const opline_table *own,
                                             const zend_op *opline, const zend_class_entry *scope)
{
    opline_entry *found = shared ? pool_table_find(shared, opline, scope) : NULL;
    return found ? found : opline_table_find(own, opline, scope);
}

unit *unit_find(const zend_function *function)
{
    if (UNEXPECTED(!is_visit_decided))
        units_begin_visit();
    return (unit *)find(pool ? &pool->units : NULL, &units, function->op_array.opcodes,
                        function->op_array.scope);
}

/* Opcache stops counting what it stores. What it loads from a file cache into the request is in the arena. */
bool would_be_persistent(const zend_op_array *body)
{
    return pool && !body->refcount && (!body->scope || is_persistent_class(body->scope)) &&
           !file_cache_has_lent(body->opcodes);
}

/* Another worker may have made the unit meanwhile, or have died before it listed the sites. */
static zend_never_inline unit *complete_unit(const zend_function *function)
{
    const zend_op_array *body = &function->op_array;

    if (!host_is_active || (body->fn_flags & ZEND_ACC_CALL_VIA_TRAMPOLINE) ||
        body->last_var + body->T > MOST_SLOTS || !pool_lock())
        return unit_find(function);
    unit *owner = unit_find(function);
    if (!owner && !vm_has_other_jit(body) && file_cache_is_settled())
        owner = unit_new(body, would_be_persistent(body));
    if (owner)
        list_sites(owner);
    pool_unlock();
    return owner;
}

unit *unit_of(const zend_function *function)
{
    unit *known = unit_find(function);
    return known && known->is_listed ? known : complete_unit(function);
}

site *unit_site(const unit *owner, uint32_t pc)
{
    return (site *)find(pool ? &pool->sites : NULL, &sites, &owner->opcodes[pc], owner->scope);
}

site *site_of(const zend_execute_data *frame, const zend_op *opline)
{
    if (UNEXPECTED(!is_visit_decided))
        units_begin_visit();
    return (site *)find(pool ? &pool->sites : NULL, &sites, opline, frame->func->op_array.scope);
}
