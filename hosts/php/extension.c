/* The extension as PHP sees it: start-up, requests, and the graft_* functions. */
#include "hosts/php/attach/fibers.h"
#include "hosts/php/attach/idle.h"
#include "hosts/php/attach/overrides.h"
#include "hosts/php/attach/sampling.h"
#include "hosts/php/attach/settings.h"
#include "hosts/php/attach/sites.h"
#include "hosts/php/attach/sketch.h"
#include "hosts/php/attach/threads.h"
#include "hosts/php/runtime/deep_stack.h"
#include "hosts/php/runtime/interpreter.h"
#include "hosts/php/runtime/pool.h"
#include "hosts/php/runtime/strings.h"
#include "hosts/php/runtime/unit.h"
#include "hosts/php/translate/record.h"

#include "hosts/php/vm/chunks.h"
#include "hosts/php/vm/environment.h"
#include "hosts/php/vm/file_cache.h"
#include "hosts/php/vm/heap.h"
#include "hosts/php/vm/originals.h"
#include "hosts/php/vm/releases.h"
#include "hosts/php/vm/root_buffer.h"
#include "hosts/php/vm/stubs.h"

#include <Zend/zend_extensions.h>
#include <ext/standard/info.h>
#include <pthread.h>

static PER_THREAD const char *why_off = "no request has started";
static bool is_started, has_hooks;
static const char *why_not_started;
static pthread_mutex_t hooking = PTHREAD_MUTEX_INITIALIZER;

static void on_function_compiled(zend_op_array *body)
{
    (void)body;
    file_cache_note_compiling();
}

static void on_oplines_freed(zend_op_array *body)
{
    sketch_forget(body->opcodes);
    if (engine)
        unit_forget(body->opcodes);
}

static void stand_down(const char *why)
{
    static PER_THREAD const char *said;
    why_off = why;
    if (why != said)
        say_why_interpreted(why);
    said = why;
}

static bool enable(bool on)
{
    bool was_on = host_is_active && host_is_enabled;
    if (engine && on != host_is_enabled)
        graft->engine_enable(engine, on);
    host_is_enabled = on;
    return was_on;
}

/* Code that is running carries on, and calls only the interpreter. */
static void on_conflict(const char *why)
{
    if (!host_is_active)
        return;
    enable(false);
    host_is_active = false;
    stand_down(why);
}

/* In PHP 8.2 each thread has its own copies of the functions. */
static void set_overrides(bool on)
{
    static PER_THREAD bool has_overrides;
    if (on && has_overrides)
        return;
    has_overrides = on;
    override_callbacks(on);
    override_user_calls(on);
    override_generators(on);
    override_autoloader(on);
    override_collector(on);
    override_array_functions(on);
    override_formatters(on);
    override_sorts(on);
    override_regex_functions(on);
    override_scanners(on);
    override_text_functions(on);
}

static void set_hooks(bool on)
{
    environment_watch(on ? on_conflict : NULL);
    if (on || has_hooks)
        set_overrides(on);
    if (on == has_hooks)
        return;
    has_hooks = on;
    idle_watch(on);
    if (on)
        sampling_start();
    else
        sampling_stop();
}

static void find_globals(void)
{
#ifdef ZTS
    ZEND_TSRMLS_CACHE_UPDATE();
#endif
}

static PHP_MINIT_FUNCTION(graft)
{
    static zend_extension watcher = {.name = "Graft",
                                     .version = GRAFT_PHP_VERSION,
                                     .author = "its authors",
                                     .URL = "",
                                     .copyright = "MIT licence",
                                     .op_array_handler = on_function_compiled,
                                     .op_array_dtor = on_oplines_freed};
    const char *why_not = NULL;
    find_globals();
    graft = settings_load_plugin(type, module_number);
    if (!graft) {
        why_off = settings_switch_off() ? settings_switch_off() : "the plugin cannot be loaded";
    } else if (!file_cache_open()) {
        stand_down("workers cannot agree on when opcache.file_cache is written");
    } else if (!threads_start(&why_not)) {
        stand_down(why_not);
    } else {
        zend_register_extension(&watcher, NULL);
        trace_recorder = record_trace;

        vm_listen((vm_listener){take_sample, stop_at_site});
        fibers_observe();
        originals_note();
        releases_look_up();
        is_started = true;
    }
    why_not_started = why_off;
    return SUCCESS;
}

static int is_watcher(void *extension, void *destructor)
{
    return (void *)((zend_extension *)extension)->op_array_dtor == destructor;
}

static PHP_MSHUTDOWN_FUNCTION(graft)
{
    (void)type;
    UNREGISTER_INI_ENTRIES();
    if (!is_started)
        return SUCCESS;
    is_started = false;
    set_hooks(false);
    file_cache_close();
    vm_stop_listening();
    zend_llist_del_element(&zend_extensions, (void *)on_oplines_freed, is_watcher);
    threads_stop();
    return SUCCESS;
}

static PHP_RINIT_FUNCTION(graft)
{
    (void)type, (void)module_number;
    find_globals();
    why_off = why_not_started;
    /* Opcache preloads in a request of its own, and moves the oplines afterwards. */
    if (!is_started || php_during_module_startup())
        return SUCCESS;
    const char *conflict = NULL;
    if (thread_attach(&conflict))
        pool_join();
    pthread_mutex_lock(&hooking);
    file_cache_watch();
    why_off = settings_switch_off();
    conflict = why_off ? NULL : engine ? environment_conflict() : conflict;
    if (!why_off && !conflict) {
        heap_find();
        root_buffer_find();
#ifdef ZEND_CHECK_STACK_LIMIT
        graft->bound_stack(engine, NULL, EG(stack_limit),
                           (size_t)((char *)EG(stack_base) - (char *)EG(stack_limit)));
#endif
        chunks_begin_request();
        vm_oplines_are_protected = setting_is_on("opcache.protect_memory");
        set_hooks(true);
        host_is_active = true;
    }
    pthread_mutex_unlock(&hooking);
    if (conflict)
        stand_down(conflict);
    return SUCCESS;
}

static PHP_RSHUTDOWN_FUNCTION(graft)
{
    (void)type, (void)module_number;
    enable(true);
    host_is_active = false;
    record_is_wanted = false;
    chunks_end_request();
    file_cache_end_request();
    autoloaders_end_request();
    patterns_end_request();
    strings_end_request();
    if (engine) {
        deep_stack_end_request();
        units_end_request();
        idle_end_request();
    }
    return SUCCESS;
}

static const char *reason(void)
{
    return why_off ? why_off : host_is_enabled ? NULL : "graft_disable() was called";
}

static PHP_MINFO_FUNCTION(graft)
{
    php_info_print_table_start();
    php_info_print_table_row(2, "Graft JIT", reason() ? "off" : "on");
    if (reason())
        php_info_print_table_row(2, "Reason", reason());
    php_info_print_table_row(2, "Version", zend_module->version);
    php_info_print_table_end();
    DISPLAY_INI_ENTRIES();
}

static void add_count(zval *table, const char *key, uint64_t count)
{
    add_assoc_long(table, key, (zend_long)MIN(count, (uint64_t)ZEND_LONG_MAX));
}

static void list_statistics(zval *table, const graft_statistics *counts)
{
    array_init(table);
    add_count(table, "regions", counts->regions);
    add_count(table, "entries", counts->entries);
    add_count(table, "exits", counts->exits);
    add_count(table, "code_bytes", counts->code_bytes);
    add_count(table, "ir_instructions", counts->ir_instructions);
    add_count(table, "compile_us", counts->compile_us);
}

static void describe_pool(zval *table)
{
    graft_pool_status status = {.size = sizeof status};
    ZVAL_NULL(table);
    if (!engine || !graft->pool->status(engine, &status))
        return;
    list_statistics(table, &status.totals);
    add_assoc_bool(table, "shared", status.is_shared);
    add_assoc_bool(table, "full", status.is_full);
    add_count(table, "workers_started", status.workers);
    add_count(table, "requests", status.visits);
    add_count(table, "restarts", status.emptied);
    add_count(table, "used_bytes", status.code_bytes + status.data_bytes);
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
    zval figures;
    describe_pool(&figures);
    if (Z_TYPE(figures) == IS_ARRAY)
        add_assoc_zval(return_value, "pool", &figures);
}

static PHP_FUNCTION(graft_stats)
{
    ZEND_PARSE_PARAMETERS_NONE();
    graft_statistics counts = {.size = sizeof counts};
    if (graft)
        graft->statistics(&counts);
    list_statistics(return_value, &counts);
}

static PHP_FUNCTION(graft_enable)
{
    ZEND_PARSE_PARAMETERS_NONE();
    RETURN_BOOL(host_is_active && enable(true));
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
