/* Makes scripts count, and takes the samples. Under GRAFT_HOT, scripts are armed at once instead. */
#include "hosts/php/attach/sampling.h"

#include "hosts/php/attach/sketch.h"
#include "hosts/php/runtime/pool.h"
#include "hosts/php/runtime/unit.h"
#include "hosts/php/vm/file_cache.h"
#include "hosts/php/vm/stubs.h"

#define ADMITTED_PER_TICK 16
/* Each sample costs the interpreter its predicted branches. So the period grows by one for every few that
 * find only cold code. */
#define PERIOD 256
#define LONGEST_PERIOD 4096
#define COLD_SAMPLES_PER_STEP 4
#define PERIOD_IN_POOL 128

static bool arms_at_once;
static PER_THREAD uint32_t admitted, cold_samples;
static zend_op_array *(*next_compile_file)(zend_file_handle *file, int type);
static zend_op_array *(*next_compile_string)(zend_string *source, const char *name,
                                             zend_compile_position position);

/* A tick stands for much time, in the running function and its nearest callers. */
static void place_tick(const zend_execute_data *frame)
{
    enum { CREDITED_FRAMES = 3 };
    admitted = 0;
    const unit *owner = unit_of(frame->func);
    if (owner && (size_t)(frame->opline - owner->opcodes) < owner->body.last)
        graft->sampled(owner->function, frame->opline - owner->opcodes);
    const zend_function *caller = frame->prev_execute_data ? frame->prev_execute_data->func : NULL;
    const unit *calling = caller && ZEND_USER_CODE(caller->type) ? unit_find(caller) : NULL;
    if (calling)
        graft->sampled_caller(calling->function, frame->func->op_array.last);
    for (int left = CREDITED_FRAMES; frame && left > 0; frame = frame->prev_execute_data) {
        if (frame->func && ZEND_USER_CODE(frame->func->type)) {
            sketch_add(frame->func->op_array.opcodes, FREQUENT);
            left--;
        }
    }
}

/* Most functions that a sample finds never become hot. One that ends with its request has to be found several
 * times, however long the period is. */
static bool deserves_unit(const zend_op_array *body)
{
    if (would_be_persistent(body) || sketch_add(body->opcodes, vm_count_period < 2 * PERIOD ? 1 : 2))
        return true;
    cold_samples += PERIOD + cold_samples / COLD_SAMPLES_PER_STEP < LONGEST_PERIOD;
    return false;
}

bool take_sample(zend_execute_data *frame)
{
    if (!host_is_active || !host_is_enabled || arms_at_once || EG(exception))
        return false;
    units_begin_visit();
    vm_count_period = pool ? PERIOD_IN_POOL : PERIOD + cold_samples / COLD_SAMPLES_PER_STEP;
    if (graft->tick(engine))
        place_tick(frame);
    const zend_op_array *body = &frame->func->op_array;
    bool is_script_start = !body->function_name && frame->opline == body->opcodes;
    return !is_script_start && deserves_unit(body) && unit_of(frame->func);
}

bool sampling_admits(const zend_function *function)
{
    if ((admitted == ADMITTED_PER_TICK && !arms_at_once) || unit_find(function))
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
