/* The extension as PHP sees it: start-up, requests, the hooks that find hot code, and the
 * graft_* functions. */
#include "graft_loader.h"
#include "hosts/php/attach/environment.h"
#include "hosts/php/attach/shortcuts.h"
#include "hosts/php/attach/unit.h"
#include "hosts/php/translate/record.h"
#include "hosts/php/translate/region.h"

#include <Zend/zend_extensions.h>
#include <Zend/zend_observer.h>
#include <ext/standard/info.h>
#include <signal.h>

/* A tick arms this many frames, since the loop that makes a function hot is often in a caller. */
#define SAMPLED_FRAMES 3

const graft_api *graft;
graft_engine *engine;
bool host_is_active;

static const char *why_off = "no request has started";
static bool is_enabled = true, has_hooks;
static volatile sig_atomic_t tick_is_pending;

static void (*next_interrupt_function)(zend_execute_data *frame);
static zend_op_array *(*next_compile_file)(zend_file_handle *file, int type);
static zend_op_array *(*next_compile_string)(zend_string *source, const char *name,
                                             zend_compile_position position);

static void on_tick(void *user)
{
    (void)user;
    tick_is_pending = true;
    zend_atomic_bool_store_ex(&EG(vm_interrupt), true);
}

static void sample(zend_execute_data *frame)
{

    for (int seen = 0; frame && seen < SAMPLED_FRAMES; frame = frame->prev_execute_data) {
        if (!frame->func || !ZEND_USER_CODE(frame->func->type))
            continue;
        unit *owner = unit_of(frame->func);
        if (owner)
            unit_wake(owner);
        if (owner && seen == 0 && (size_t)(frame->opline - owner->opcodes) < owner->body.last)
            graft->sampled(owner->function, frame->opline - owner->opcodes);
        seen++;
    }
}

static void on_interrupt(zend_execute_data *frame)
{
    if (tick_is_pending && host_is_active && is_enabled && !EG(exception))
        sample(frame);
    tick_is_pending = false;
    if (next_interrupt_function)
        next_interrupt_function(frame);
}

static void arm_nested(const zend_op_array *body)
{
    if (!ZEND_USER_CODE(body->type) || (body->fn_flags & ZEND_ACC_ABSTRACT))
        return;
    unit_arm(body);
    for (uint32_t i = 0; i < body->num_dynamic_func_defs; i++)
        arm_nested(body->dynamic_func_defs[i]);
}

static void arm_functions(const HashTable *functions, uint32_t from)
{
    for (uint32_t i = from; i < functions->nNumUsed; i++)
        if (!Z_ISUNDEF(functions->arData[i].val))
            arm_nested(Z_PTR(functions->arData[i].val));
}

/* Compiling appends what a script declares to the tables of functions and classes. */
static zend_op_array *arm_script(zend_op_array *script, uint32_t first_function, uint32_t first_class)
{
    if (!script || !host_is_active)
        return script;
    arm_nested(script);
    arm_functions(CG(function_table), first_function);
    for (uint32_t i = first_class; i < CG(class_table)->nNumUsed; i++) {
        const zval *declared = &CG(class_table)->arData[i].val;
        if (!Z_ISUNDEF_P(declared))
            arm_functions(&Z_CE_P(declared)->function_table, 0);
    }
    return script;
}

static zend_op_array *on_compile_file(zend_file_handle *file, int type)
{
    uint32_t functions = CG(function_table)->nNumUsed, classes = CG(class_table)->nNumUsed;
    return arm_script(next_compile_file(file, type), functions, classes);
}

static zend_op_array *on_compile_string(zend_string *source, const char *name, zend_compile_position position)
{
    uint32_t functions = CG(function_table)->nNumUsed, classes = CG(class_table)->nNumUsed;
    return arm_script(next_compile_string(source, name, position), functions, classes);
}

static void on_oplines_freed(zend_op_array *body)
{
    unit_forget(body->opcodes);
}

static void on_fiber_switch(zend_fiber_context *from, zend_fiber_context *to)
{
    (void)from;
    if (engine)
        graft->switch_stack(engine, to == EG(main_fiber_context) ? NULL : to);
}

static void on_fiber_destroyed(zend_fiber_context *fiber)
{
    if (engine)
        graft->drop_stack(engine, fiber);
}

static void stand_down(const char *why)
{
    static const char *said;
    why_off = why;
    if (why != said)
        graft_say_why_interpreted(why);
    said = why;
}

/* Waits for the first request, so that these hooks lie outside opcache's, and ticks begin in the worker. */
static void install_hooks(void)
{
    if (has_hooks)
        return;
    has_hooks = true;
    shorten_callbacks(true);
    shorten_generators(true);
    if (graft->settings()->hot) {
        next_compile_file = zend_compile_file;
        next_compile_string = zend_compile_string;
        zend_compile_file = on_compile_file;
        zend_compile_string = on_compile_string;
    } else {
        next_interrupt_function = zend_interrupt_function;
        zend_interrupt_function = on_interrupt;
        if (!graft->sample(engine, on_tick))
            stand_down("the system gives no timer to find hot code with");
    }
}

static PHP_MINIT_FUNCTION(graft)
{
    static zend_extension watcher = {.name = "Graft",
                                     .version = GRAFT_PHP_VERSION,
                                     .author = "its authors",
                                     .URL = "",
                                     .copyright = "MIT licence",
                                     .op_array_dtor = on_oplines_freed};
    (void)type, (void)module_number;
    const char *why_not = NULL;
    graft = graft_load();
    if (!graft) {
        why_off = graft_is_switched_off() ? "GRAFT is off" : "the plugin cannot be loaded";
    } else if (!translate_open_engine(&why_not)) {
        stand_down(why_not);
    } else {
        zend_register_extension(&watcher, NULL);
        zend_observer_fiber_switch_register(on_fiber_switch);
        zend_observer_fiber_destroy_register(on_fiber_destroyed);
    }
    return SUCCESS;
}

static int is_watcher(void *extension, void *destructor)
{
    return (void *)((zend_extension *)extension)->op_array_dtor == destructor;
}

static PHP_MSHUTDOWN_FUNCTION(graft)
{
    (void)type, (void)module_number;
    if (!engine)
        return SUCCESS;
    graft->sample(engine, NULL);
    if (has_hooks) {
        shorten_callbacks(false);
        shorten_generators(false);
    }
    has_hooks = false;
    zend_llist_del_element(&zend_extensions, (void *)on_oplines_freed, is_watcher);
    units_forget_all();
    graft->engine_free(engine);
    engine = NULL;
    return SUCCESS;
}

static PHP_RINIT_FUNCTION(graft)
{
    (void)type, (void)module_number;
    /* Opcache preloads in a request of its own, and moves the oplines afterwards. */
    if (!engine || php_during_module_startup())
        return SUCCESS;
    const char *conflict = environment_conflict();
    if (conflict) {
        stand_down(conflict);
        return SUCCESS;
    }
    why_off = NULL;
    install_hooks();
    host_is_active = true;
    return SUCCESS;
}

static bool enable(bool on)
{
    bool was_on = host_is_active && is_enabled;
    if (engine && on != is_enabled)
        graft->engine_enable(engine, on);
    is_enabled = on;
    return was_on;
}

static PHP_RSHUTDOWN_FUNCTION(graft)
{
    (void)type, (void)module_number;
    enable(true);
    host_is_active = false;
    record_is_wanted = false;
    units_end_request();
    return SUCCESS;
}

static const char *reason(void)
{
    return why_off ? why_off : is_enabled ? NULL : "graft_disable() was called";
}

static PHP_MINFO_FUNCTION(graft)
{
    php_info_print_table_start();
    php_info_print_table_row(2, "Graft JIT", reason() ? "off" : "on");
    if (reason())
        php_info_print_table_row(2, "Reason", reason());
    php_info_print_table_row(2, "Version", zend_module->version);
    php_info_print_table_end();
}

static PHP_FUNCTION(graft_status)
{
    ZEND_PARSE_PARAMETERS_NONE();
    array_init(return_value);
    add_assoc_bool(return_value, "enabled", !reason());
    if (reason())
        add_assoc_string(return_value, "reason", reason());
    else
        add_assoc_null(return_value, "reason");
    add_assoc_string(return_value, "version", GRAFT_PHP_VERSION);
}

static void add_count(zval *table, const char *key, uint64_t count)
{
    add_assoc_long(table, key, (zend_long)MIN(count, (uint64_t)ZEND_LONG_MAX));
}

static PHP_FUNCTION(graft_stats)
{
    ZEND_PARSE_PARAMETERS_NONE();
    graft_statistics counts = {.size = sizeof counts};
    if (graft)
        graft->statistics(&counts);
    array_init(return_value);
    add_count(return_value, "regions", counts.regions);
    add_count(return_value, "entries", counts.entries);
    add_count(return_value, "exits", counts.exits);
    add_count(return_value, "code_bytes", counts.code_bytes);
    add_count(return_value, "ir_instructions", counts.ir_instructions);
    add_count(return_value, "compile_us", counts.compile_us);
}

static PHP_FUNCTION(graft_enable)
{
    ZEND_PARSE_PARAMETERS_NONE();
    RETURN_BOOL(enable(true));
}

static PHP_FUNCTION(graft_disable)
{
    ZEND_PARSE_PARAMETERS_NONE();
    RETURN_BOOL(enable(false));
}

/* clang-format off */
ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(returns_array, 0, 0, IS_ARRAY, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(returns_bool, 0, 0, _IS_BOOL, 0)
ZEND_END_ARG_INFO()

static const zend_function_entry functions[] = {
    PHP_FE(graft_status, returns_array)
    PHP_FE(graft_stats, returns_array)
    PHP_FE(graft_enable, returns_bool)
    PHP_FE(graft_disable, returns_bool)
    PHP_FE_END
};

static zend_module_entry graft_module_entry = {
    STANDARD_MODULE_HEADER, "graft", functions,
    PHP_MINIT(graft), PHP_MSHUTDOWN(graft), PHP_RINIT(graft), PHP_RSHUTDOWN(graft), PHP_MINFO(graft),
    GRAFT_PHP_VERSION, STANDARD_MODULE_PROPERTIES
};

ZEND_GET_MODULE(graft)
