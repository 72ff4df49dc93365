/* The table of units, their sites and their lifetimes. */
#include "hosts/php/runtime/unit.h"

#include "hosts/php/runtime/calls.h"
#include "hosts/php/runtime/lookup_cache.h"
#include "hosts/php/vm/environment.h"
#include "hosts/php/vm/layouts.h"
#include "hosts/php/vm/stubs.h"

static opline_table units = EMPTY_OPLINE_TABLE(units);
static opline_table request_units = EMPTY_OPLINE_TABLE(request_units);
static opline_table sites = EMPTY_OPLINE_TABLE(sites);

static uint64_t generation;
static bool generation_is_checked;

static void unit_free(unit *old)
{
    opline_table_remove(&units, &old->key);
    opline_table_remove(&request_units, &old->in_request);
    opline_table_remove(&sites, &old->entry.key);
    if (old->function)
        graft->function_release(old->function);
    lookup_caches_free(old->caches);
    analysis_free(&old->shape);
    for (uint32_t i = 0; i < old->site_count; i++) {
        opline_table_remove(&sites, &old->sites[i].key);
        free(old->sites[i].live_slots);
    }
    free(old->sites);
    free(old->events);
    free(old);
}

static void free_by_key(opline_entry *key)
{
    unit_free((unit *)key);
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

void units_forget_all(void)
{
    opline_table_drain(&request_units, free_request_unit);
    opline_table_drain(&units, free_by_key);
    opline_table_drain(&sites, NULL);
}

void units_end_request(void)
{
    lookup_caches_end_request();
    opline_table_drain(&request_units, free_request_unit);
    generation_is_checked = false;
}

/* Opcache restarts while it starts a request, which may be after this extension did. */
static void check_generation(void)
{
    generation_is_checked = true;
    uint64_t now = environment_generation();
    if (now != generation)
        units_forget_all();
    generation = now;
}

static bool is_persistent_class(const zend_class_entry *type)
{
    if (type->type == ZEND_INTERNAL_CLASS)
        return !type->info.internal.module || type->info.internal.module->type == MODULE_PERSISTENT;
    return type->ce_flags & ZEND_ACC_IMMUTABLE;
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
    /* The interpreter stops at a loop that begins its function as at any other loop. */
    if (!opline_table_find(&sites, &owner->opcodes[pc], owner->scope))
        opline_table_add(&sites, &opened->key, &owner->opcodes[pc], owner->scope);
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
    uint8_t before = KNOWS_GENERATORS && pc > 0 ? body->opcodes[pc - 1].opcode : ZEND_NOP;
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
    owner->sites = calloc(count + 1, sizeof *owner->sites);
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
    made->function = graft->function_new(engine, &(graft_function_info){.size = sizeof(graft_function_info),
                                                                        .length = body->last,
                                                                        .slot_count = unit_slot_count(made),
                                                                        .source = ZSTR_VAL(body->filename),
                                                                        .name = name,
                                                                        .user = made});
    return made->function;
}

void unit_wake(const unit *owner)
{
    if (owner->entry.pc != NO_ENTRY)
        vm_arm(&owner->opcodes[owner->entry.pc]);
    for (uint32_t i = 0; i < owner->site_count; i++)
        vm_arm(&owner->opcodes[owner->sites[i].pc]);
}

static zend_never_inline unit *unit_new(const zend_op_array *body)
{
    if ((body->fn_flags & ZEND_ACC_CALL_VIA_TRAMPOLINE) || vm_has_other_jit(body))
        return NULL;
    unit *made = calloc(1, sizeof *made);
    if (!made)
        return NULL;
    made->opcodes = body->opcodes;
    made->scope = body->scope;
    made->body = *body;
    made->is_closure = (body->fn_flags & (ZEND_ACC_CLOSURE | ZEND_ACC_FAKE_CLOSURE)) == ZEND_ACC_CLOSURE;
    made->allocating.func = (zend_function *)&made->body;
    /* Opcache stops counting what it stores. There is a generation only if it stores in shared memory alone.
     */
    made->is_persistent = generation && !body->refcount && (!body->scope || is_persistent_class(body->scope));
    made->events = calloc(body->last, sizeof *made->events);
    if (!made->events || !analysis_run(&made->shape, body) || !describe(made) || !open_sites(made)) {
        unit_free(made);
        return NULL;
    }
    opline_table_add(&units, &made->key, made->opcodes, made->scope);
    if (!made->is_persistent)
        opline_table_add(&request_units, &made->in_request, made->opcodes, NULL);
    unit_wake(made);
    return made;
}

unit *unit_find(const zend_function *function)
{
    const zend_op_array *body = &function->op_array;
    if (UNEXPECTED(!generation_is_checked))
        check_generation();
    return (unit *)opline_table_find(&units, body->opcodes, body->scope);
}

unit *unit_of(const zend_function *function)
{
    unit *known = unit_find(function);
    return known ? known : unit_new(&function->op_array);
}

site *unit_site(const unit *owner, uint32_t pc)
{
    return (site *)opline_table_find(&sites, &owner->opcodes[pc], owner->scope);
}

site *site_of(const zend_execute_data *frame)
{
    if (UNEXPECTED(!generation_is_checked))
        check_generation();
    return (site *)opline_table_find(&sites, frame->opline, frame->func->op_array.scope);
}
