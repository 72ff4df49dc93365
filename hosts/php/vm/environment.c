/* Asks the running PHP about its configuration. */
#include "hosts/php/vm/environment.h"

#include "hosts/php/vm/stubs.h"

#include <SAPI.h>
#include <Zend/zend_extensions.h>
#include <Zend/zend_observer.h>

static zend_string *setting(const char *name)
{
    const zend_ini_entry *entry = zend_hash_str_find_ptr(EG(ini_directives), name, strlen(name));
    return entry && entry->value ? entry->value : ZSTR_EMPTY_ALLOC();
}

bool setting_is_on(const char *name)
{
    return zend_ini_parse_bool(setting(name));
}

static bool is_command_line(void)
{
    return strcmp(sapi_module.name, "cli") == 0;
}

bool environment_is_server(void)
{
    return !is_command_line();
}

static bool opcache_is_on(void)
{
    return setting_is_on("opcache.enable") && (!is_command_line() || setting_is_on("opcache.enable_cli"));
}

#define OWN_JIT_IS_ON "PHP's own JIT is on (set opcache.jit=disable)"

static bool own_jit_is_on(const char *mode)
{
    static const char *const words_for_off[] = {"", "0", "off", "no", "false", "disable"};
    for (size_t i = 0; i < sizeof words_for_off / sizeof *words_for_off; i++)
        if (strcasecmp(mode, words_for_off[i]) == 0)
            return false;
    return opcache_is_on() && ZEND_STRTOL(ZSTR_VAL(setting("opcache.jit_buffer_size")), NULL, 0) > 0;
}

bool environment_has_file_cache(void)
{
    return ZSTR_LEN(setting("opcache.file_cache")) > 0;
}

static bool execution_is_hooked(void)
{
    for (unsigned opcode = 0; opcode <= ZEND_VM_LAST_OPCODE; opcode++)
        if (zend_get_user_opcode_handler(opcode))
            return true;
    return zend_execute_ex != execute_ex || zend_execute_internal || ZEND_OBSERVER_ENABLED;
}

const char *environment_conflict(void)
{
    if (!vm_is_known())
        return "this build of PHP has an unknown kind of VM";
    if (own_jit_is_on(ZSTR_VAL(setting("opcache.jit"))))
        return OWN_JIT_IS_ON;
    if (zend_get_extension("Xdebug") && execution_is_hooked())
        return "Xdebug is on (set xdebug.mode=off)";
    if (execution_is_hooked())
        return "another extension watches or replaces the interpreter";

    return NULL;
}

static void (*report_conflict)(const char *why);
static ZEND_INI_MH((*stock_jit_change));

static ZEND_INI_MH(on_jit_change)
{
    int outcome = stock_jit_change(entry, new_value, mh_arg1, mh_arg2, mh_arg3, stage);
    if (outcome == SUCCESS && new_value && own_jit_is_on(ZSTR_VAL(new_value)))
        report_conflict(OWN_JIT_IS_ON);
    return outcome;
}

void environment_watch(void (*on_conflict)(const char *why))
{
    zend_ini_entry *jit = zend_hash_str_find_ptr(EG(ini_directives), ZEND_STRL("opcache.jit"));
    if (!jit || !jit->on_modify || (jit->on_modify == on_jit_change) == (on_conflict != NULL))
        return;
    if (on_conflict)
        stock_jit_change = jit->on_modify;

    jit->on_modify = on_conflict ? on_jit_change : stock_jit_change;
    report_conflict = on_conflict;
}

static zend_long count_in(const zval *table, const char *key)
{
    zval *count = zend_hash_str_find(Z_ARR_P(table), key, strlen(key));
    return count ? zval_get_long(count) : 0;
}

/* opcache.restrict_api keeps the status from scripts outside a folder, and no script sees this answer. */
static zend_never_inline void ask_for_status(zend_function *get_status, zval *status)
{
    zval with_scripts;
    ZVAL_FALSE(&with_scripts);
    char *script = SG(request_info).path_translated;
    SG(request_info).path_translated = ZSTR_VAL(setting("opcache.restrict_api"));
    zend_try
    {
        zend_call_known_function(get_status, NULL, NULL, status, 1, &with_scripts, NULL);
    }
    zend_catch
    {
        SG(request_info).path_translated = script;
        zend_bailout();
    }
    zend_end_try();
    SG(request_info).path_translated = script;
}

uint32_t environment_generation(void)
{
    zend_function *get_status = zend_hash_str_find_ptr(CG(function_table), ZEND_STRL("opcache_get_status"));
    if (is_command_line() || !is_zend_mm() || !get_status || get_status->type != ZEND_INTERNAL_FUNCTION ||
        setting_is_on("opcache.file_cache_only"))
        return 0;

    zval status;
    uint32_t generation = 0;
    ask_for_status(get_status, &status);
    zval *counts = Z_TYPE(status) == IS_ARRAY
                       ? zend_hash_str_find(Z_ARR(status), ZEND_STRL("opcache_statistics"))
                       : NULL;
    if (counts && count_in(&status, "opcache_enabled"))
        generation = 1 + count_in(counts, "oom_restarts") + count_in(counts, "hash_restarts") +
                     count_in(counts, "manual_restarts");
    zval_ptr_dtor(&status);
    return generation;
}
