/* The table of units, their sites and their lifetimes. */
#include "hosts/php/attach/unit.h"

#include "hosts/php/attach/dispatch.h"
#include "hosts/php/attach/environment.h"
#include "hosts/php/vm/lookup.h"
#include "hosts/php/vm/vm.h"

#define BUCKET_BITS 12
#define RECENT_BITS 9

typedef struct recent_site {
    const zend_op *opline;
    const zend_class_entry *scope;
    site *found;
} recent_site;

static unit *buckets[1 << BUCKET_BITS];
static size_t passing_count; /* of the units that are not lasting */
static recent_site recent_sites[1 << RECENT_BITS];

static uint64_t generation;
static bool generation_is_checked;

static uint32_t hash_of(const zend_op *opline, int bits)
{
    return (uint32_t)((uintptr_t)opline >> 4) * 0x9e3779b1u >> (32 - bits);
}

static unit **bucket_of(const zend_op *opcodes)
{
    return &buckets[hash_of(opcodes, BUCKET_BITS)];
}

static void forget_recent(const unit *owner, const site *old)
{
    if (old->handle)
        recent_sites[hash_of(&owner->opcodes[old->pc], RECENT_BITS)].opline = NULL;
}

static void unit_free(unit *old)
{
    forget_recent(old, &old->entry);
    if (old->function)
        graft->function_release(old->function);
    lookups_free(old);
    analysis_free(&old->shape);
    for (uint32_t i = 0; i < old->site_count; i++) {
        forget_recent(old, &old->sites[i]);
        free(old->sites[i].live_slots);
    }
    free(old->sites);
    free(old->events);
    free(old);
}

static void forget_at(unit **link)
{
    unit *old = *link;
    *link = old->next;
    passing_count -= !old->is_lasting;
    unit_free(old);
}

void unit_forget(const zend_op *opcodes)
{
    for (unit **link = bucket_of(opcodes); *link;)
        if ((*link)->opcodes == opcodes)
            forget_at(link);
        else
            link = &(*link)->next;
}

static void forget_units(bool lasting_too)
{
    for (size_t i = 0; i < sizeof buckets / sizeof *buckets; i++)
        for (unit **link = &buckets[i]; *link;)
            if (lasting_too || !(*link)->is_lasting)
                forget_at(link);
            else
                link = &(*link)->next;
}

void units_forget_all(void)
{
    forget_units(true);
}

void units_end_request(void)
{
    lookups_clear();
    if (passing_count)
        forget_units(false);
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

static bool is_lasting_class(const zend_class_entry *type)
{
    if (type->type == ZEND_INTERNAL_CLASS)
        return !type->info.internal.module || type->info.internal.module->type == MODULE_PERSISTENT;
    return type->ce_flags & ZEND_ACC_IMMUTABLE;
}

bool unit_may_keep_class(const unit *owner, const zend_class_entry *type)
{
    return !owner->is_lasting || is_lasting_class(type);
}

bool unit_may_keep_function(const unit *owner, const zend_function *function)
{
    uint32_t flags = function->common.fn_flags;
    if (flags & (ZEND_ACC_CLOSURE | ZEND_ACC_CALL_VIA_TRAMPOLINE))
        return false;
    if (!owner->is_lasting)
        return true;
    if (function->type != ZEND_INTERNAL_FUNCTION)
        return flags & ZEND_ACC_IMMUTABLE;
    const zend_module_entry *module = function->internal_function.module;
    return !(flags & ZEND_ACC_ARENA_ALLOCATED) && module && module->type == MODULE_PERSISTENT;
}

static bool open_site(unit *owner, site *opened, uint32_t pc, bool is_loop)
{
    opened->pc = pc;
    opened->stock_handler = vm_stock_handler(&owner->opcodes[pc]);
    opened->handle = graft->site_new(&(graft_site_info){.size = sizeof(graft_site_info),
                                                        .pc = pc,
                                                        .is_loop = is_loop,
                                                        .function = owner->function,
                                                        .user = opened,
                                                        .slot = &opened->code,
                                                        .idle = (graft_address)dispatch_idle});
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
    const opline_shape *shape = &owner->shape.oplines[pc];
    return shape->loop_end || (is_resumption(&owner->body, pc) && !shape->call);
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
            !open_site(owner, &owner->sites[owner->site_count++], pc, owner->shape.oplines[pc].loop_end))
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
    if (body->fn_flags & ZEND_ACC_CALL_VIA_TRAMPOLINE)
        return NULL;
    unit *made = calloc(1, sizeof *made);
    if (!made)
        return NULL;
    made->opcodes = body->opcodes;
    made->scope = body->scope;
    made->body = *body;
    made->is_closure = (body->fn_flags & (ZEND_ACC_CLOSURE | ZEND_ACC_FAKE_CLOSURE)) == ZEND_ACC_CLOSURE;
    made->is_lasting = generation && !body->refcount && !is_zend_ptr(body->opcodes) &&
                       (!body->scope || is_lasting_class(body->scope));
    made->events = calloc(body->last, sizeof *made->events);
    if (!made->events || !analysis_run(&made->shape, body) || !describe(made) || !open_sites(made)) {
        unit_free(made);
        return NULL;
    }
    made->next = *bucket_of(body->opcodes);
    *bucket_of(body->opcodes) = made;
    passing_count += !made->is_lasting;
    unit_wake(made);
    return made;
}

unit *unit_find(const zend_function *function)
{
    const zend_op_array *body = &function->op_array;
    if (UNEXPECTED(!generation_is_checked))
        check_generation();
    for (unit *known = *bucket_of(body->opcodes); known; known = known->next)
        if (known->opcodes == body->opcodes && known->scope == body->scope)
            return known;
    return NULL;
}

unit *unit_of(const zend_function *function)
{
    unit *known = unit_find(function);
    return known ? known : unit_new(&function->op_array);
}

static int compare_with_site(const void *pc, const void *place)
{
    return (int)(*(const uint32_t *)pc - ((const site *)place)->pc);
}

site *unit_site(unit *owner, uint32_t pc)
{
    site *found = bsearch(&pc, owner->sites, owner->site_count, sizeof *found, compare_with_site);
    return found || owner->entry.pc != pc ? found : &owner->entry;
}

static zend_never_inline site *find_site(const zend_execute_data *frame, recent_site *recent)
{
    unit *owner = unit_find(frame->func);
    site *found = owner ? unit_site(owner, frame->opline - owner->opcodes) : NULL;
    if (found)
        *recent = (recent_site){frame->opline, owner->scope, found};
    return found;
}

site *site_of(const zend_execute_data *frame)
{
    recent_site *recent = &recent_sites[hash_of(frame->opline, RECENT_BITS)];
    bool is_known = recent->opline == frame->opline && recent->scope == frame->func->op_array.scope;
    return EXPECTED(is_known && generation_is_checked) ? recent->found : find_site(frame, recent);
}

static void arm_loop(void *opcodes, uint32_t from, uint32_t to)
{
    if (to <= from)
        vm_arm((const zend_op *)opcodes + to);
}

void unit_arm(const zend_op_array *body)
{
    visit_jumps(body, arm_loop, body->opcodes);
    if (entry_pc(body) != NO_ENTRY)
        vm_arm(&body->opcodes[entry_pc(body)]);
}
