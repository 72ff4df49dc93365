/* Makes scripts count, and takes the samples. Under GRAFT_HOT, scripts are armed at once instead. */
#include "hosts/php/attach/sampling.h"

#include "hosts/php/runtime/pool.h"
#include "hosts/php/runtime/unit.h"
#include "hosts/php/vm/file_cache.h"
#include "hosts/php/vm/stubs.h"

/* A sample arms this many frames, since the loop that makes a function hot is often in a caller. */
#define SAMPLED_FRAMES 3
#define ADMITTED_PER_SAMPLE 16
/* Each count that runs out costs the interpreter its predicted branches. So the period grows by one for every
 * so many, and the wait for new hot code stays a small share of the time that has been spent interpreting. */
#define PERIOD 512
#define LONGEST_PERIOD 4096
#define PERIODS_PER_STEP 2
#define PERIOD_IN_POOL 128
/* A function in which this many counts run out need not wait for a tick. */
#define DENSE_COUNTS 4
#define MOST_DENSE_COUNTS 1024
#define RECENT_FUNCTIONS 61

/* Each thread has these, so they must be small. Taking one function for another only moves a sample. */
typedef struct recent_function {
    uint8_t opcodes, scope; /* digests */
    uint16_t counts : 15, was_armed : 1;
} recent_function;

static bool arms_at_once;
static PER_THREAD uint32_t admitted, periods;
static PER_THREAD uint32_t dense_counts = DENSE_COUNTS;
static PER_THREAD recent_function recent[RECENT_FUNCTIONS];
static zend_op_array *(*next_compile_file)(zend_file_handle *file, int type);
static zend_op_array *(*next_compile_string)(zend_string *source, const char *name,
                                             zend_compile_position position);

static void arm_running_functions(zend_execute_data *frame)
{
    admitted = 0;
    for (int seen = 0; frame && seen < SAMPLED_FRAMES; frame = frame->prev_execute_data) {
        if (!frame->func || !ZEND_USER_CODE(frame->func->type))
            continue;

        unit *owner = unit_of(frame->func);
        if (owner && !owner->is_persistent)
            unit_wake(owner);
        if (owner && seen == 0 && (size_t)(frame->opline - owner->opcodes) < owner->body.last)
            graft->sampled(owner->function, frame->opline - owner->opcodes);
        seen++;
    }
}

static recent_function *recent_entry(const zend_op *opcodes)
{
    return &recent[(uintptr_t)opcodes % RECENT_FUNCTIONS];
}

static uint8_t digest_of(const void *address)
{
    return (uint8_t)(opline_hash(address, NULL) >> 24);
}

/* Functions that share an entry wear each other's counts down, so only one that dominates gets far. */
static bool is_dense(const zend_op_array *body)
{
    recent_function *entry = recent_entry(body->opcodes);
    recent_function own = {.opcodes = digest_of(body->opcodes), .scope = digest_of(body->scope)};
    bool is_other = entry->opcodes != own.opcodes || entry->scope != own.scope;
    if (is_other && entry->counts > 0) {
        entry->counts--;
        return false;
    }
    if (is_other)
        *entry = own;
    entry->counts = (entry->counts + 1u) % dense_counts;
    entry->was_armed |= entry->counts == 0;
    return entry->counts == 0;
}

/* A program that drops its hot code is given longer to show that some is worth compiling. */
void sampling_forget(const zend_op *opcodes)
{
    recent_function *entry = recent_entry(opcodes);
    if (entry->opcodes != digest_of(opcodes))
        return;
    if (entry->was_armed)
        dense_counts = MIN(4 * dense_counts, MOST_DENSE_COUNTS);
    *entry = (recent_function){0};
}

bool take_sample(zend_execute_data *frame)
{
    if (!host_is_active || !host_is_enabled || arms_at_once || EG(exception))
        return false;
    units_begin_visit();
    periods += PERIOD + periods / PERIODS_PER_STEP < LONGEST_PERIOD;
    vm_count_period = pool ? PERIOD_IN_POOL : PERIOD + periods / PERIODS_PER_STEP;
    const zend_op_array *body = &frame->func->op_array;
    bool has_ticked = graft->tick(engine);

    if (has_ticked || (!pool && is_dense(body)))
        arm_running_functions(frame);
    bool is_script_start = !body->function_name && frame->opline == body->opcodes;
    return !is_script_start && would_be_persistent(body) && unit_of(frame->func);
}

bool sampling_admits(const zend_function *function)
{
    if ((admitted == ADMITTED_PER_SAMPLE && !arms_at_once) || unit_find(function))
        return false;
    admitted++;
    return unit_of(function);
}

static void watch_opline(const zend_op *opline)
{
    if (!vm_has_stock_handler(opline))
        return;
    if (arms_at_once)
        vm_arm(opline);
    else
        vm_make_count(opline, vm_stock_handler(opline));
}

/* This runs for all code that is loaded, so it looks only at the jumps that loops end in. */
static void watch_function(const zend_op_array *body)
{
    if (!ZEND_USER_CODE(body->type) || (body->fn_flags & ZEND_ACC_ABSTRACT))
        return;
    for (const zend_op *opline = body->opcodes; opline < body->opcodes + body->last; opline++) {
        if (opline->opcode != ZEND_JMP && opline->opcode != ZEND_JMPZ && opline->opcode != ZEND_JMPNZ)
            continue;
        const zend_op *target = OP_JMP_ADDR(opline, opline->opcode == ZEND_JMP ? opline->op1 : opline->op2);
        if (target <= opline)
            watch_opline(target);
    }
    if (entry_pc(body) != NO_ENTRY)
        watch_opline(&body->opcodes[entry_pc(body)]);
    for (uint32_t i = 0; i < body->num_dynamic_func_defs; i++)
        watch_function(body->dynamic_func_defs[i]);
}

static void watch_functions(const HashTable *functions, uint32_t first, const zend_class_entry *scope)
{
    for (uint32_t i = first; i < functions->nNumUsed; i++) {
        const zval *declared = &functions->arData[i].val;
        if (!Z_ISUNDEF_P(declared) && Z_FUNC_P(declared)->common.scope == scope)
            watch_function(&Z_FUNC_P(declared)->op_array);
    }
}

static void watch_class(zend_class_entry *type)
{
    watch_functions(&type->function_table, 0, type);
#if PHP_VERSION_ID >= 80400
    const zend_property_info *property;
    ZEND_HASH_MAP_FOREACH_PTR(&type->properties_info, property)
    {
        for (int i = 0; property->hooks && i < ZEND_PROPERTY_HOOK_COUNT; i++)
            if (property->hooks[i])
                watch_function(&property->hooks[i]->op_array);
    }
    ZEND_HASH_FOREACH_END();
#endif
}

static void watch_declarations(uint32_t first_function, uint32_t first_class)
{
    watch_functions(CG(function_table), first_function, NULL);
    for (uint32_t i = first_class; i < CG(class_table)->nNumUsed; i++) {
        const zval *declared = &CG(class_table)->arData[i].val;
        if (!Z_ISUNDEF_P(declared) && Z_CE_P(declared)->type == ZEND_USER_CLASS)
            watch_class(Z_CE_P(declared));
    }
}

/* Loading a script appends what it declares to the tables of functions and classes. Its first opline counts
 * only to show that all this is done, since each request loads a shared script anew. */
static zend_op_array *watch_script(zend_op_array *script, uint32_t first_function, uint32_t first_class)
{
    if (!script || !host_is_active || !vm_has_stock_handler(script->opcodes) || !file_cache_is_settled())
        return script;
    watch_declarations(first_function, first_class);
    watch_function(script);
    if (vm_has_stock_handler(script->opcodes))
        vm_make_count(script->opcodes, vm_stock_handler(script->opcodes));
    return script;
}

static zend_op_array *on_compile_file(zend_file_handle *file, int type)
{
    uint32_t functions = CG(function_table)->nNumUsed, classes = CG(class_table)->nNumUsed;
    return watch_script(next_compile_file(file, type), functions, classes);
}

static zend_op_array *on_compile_string(zend_string *source, const char *name, zend_compile_position position)
{
    uint32_t functions = CG(function_table)->nNumUsed, classes = CG(class_table)->nNumUsed;
    return watch_script(next_compile_string(source, name, position), functions, classes);
}

void sampling_start(void)
{
    arms_at_once = graft->settings()->hot;

    next_compile_file = zend_compile_file;
    next_compile_string = zend_compile_string;
    zend_compile_file = on_compile_file;
    zend_compile_string = on_compile_string;
    /* Whatever is declared by now was preloaded. */
    watch_declarations(0, 0);
}

void sampling_stop(void)
{
    if (zend_compile_file == on_compile_file)
        zend_compile_file = next_compile_file;
    if (zend_compile_string == on_compile_string)
        zend_compile_string = next_compile_string;
}
