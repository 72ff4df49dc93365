/* The plugin reads its GRAFT_* variables once, as it is loaded. Each has a setting of the same name, which
 * stands in the environment for that moment unless the variable is set. */
#include "hosts/php/attach/settings.h"

#include "graft_loader.h"
#include "hosts/php/vm/environment.h"

#include <SAPI.h>

/* clang-format off */
PHP_INI_BEGIN()
    PHP_INI_ENTRY_EX("graft.enable", "1", PHP_INI_SYSTEM | PHP_INI_PERDIR, NULL, zend_ini_boolean_displayer_cb)
    PHP_INI_ENTRY("graft.code_limit", "", PHP_INI_SYSTEM, NULL)
    PHP_INI_ENTRY("graft.cpu", "", PHP_INI_SYSTEM, NULL)
    PHP_INI_ENTRY("graft.dump", "", PHP_INI_SYSTEM, NULL)
    PHP_INI_ENTRY("graft.gdb", "", PHP_INI_SYSTEM, NULL)
    PHP_INI_ENTRY("graft.hot", "", PHP_INI_SYSTEM, NULL)
    PHP_INI_ENTRY("graft.opt", "", PHP_INI_SYSTEM, NULL)
    PHP_INI_ENTRY("graft.perf", "", PHP_INI_SYSTEM, NULL)
    PHP_INI_ENTRY("graft.plugin", "", PHP_INI_SYSTEM, NULL)
    PHP_INI_ENTRY("graft.report", "", PHP_INI_SYSTEM, NULL)
    PHP_INI_ENTRY("graft.stats", "", PHP_INI_SYSTEM, NULL)
    PHP_INI_ENTRY("graft.stress", "", PHP_INI_SYSTEM, NULL)
    PHP_INI_ENTRY("graft.tiers", "", PHP_INI_SYSTEM, NULL)
    PHP_INI_ENTRY("graft.verify", "", PHP_INI_SYSTEM, NULL)
PHP_INI_END()
/* clang-format on */

#define SETTING_COUNT (sizeof ini_entries / sizeof *ini_entries - 1)
#define MAX_NAME 32

/* Leaves the variable's name in `name` if it set that, or else nothing. */
static void lend_to_environment(const zend_ini_entry_def *setting, char name[MAX_NAME])
{
    const char *value = zend_ini_string((char *)setting->name, setting->name_length, false);
    for (size_t i = 0; i <= setting->name_length; i++)
        name[i] = (char)(setting->name[i] == '.' ? '_' : zend_toupper_ascii(setting->name[i]));
    if (!value || !*value || getenv(name) || setenv(name, value, false) != 0)
        name[0] = '\0';
}

const graft_api *settings_load_plugin(int type, int module_number)
{
    char lent[SETTING_COUNT][MAX_NAME];
    (void)type;
    REGISTER_INI_ENTRIES();
    for (size_t i = 0; i < SETTING_COUNT; i++)
        lend_to_environment(&ini_entries[i], lent[i]);
    const graft_api *loaded = graft_load();
    for (size_t i = 0; i < SETTING_COUNT; i++)
        if (lent[i][0])
            unsetenv(lent[i]);
    return loaded;
}

/* A pool's env[GRAFT] is set in its workers, after the plugin was loaded. */
const char *settings_switch_off(void)
{
    return graft_is_switched_off()         ? "GRAFT is off"
           : setting_is_on("graft.enable") ? NULL
                                           : "graft.enable is off";
}

void say_why_interpreted(const char *why)
{
    char line[256];
    if (strcmp(sapi_module.name, "cli") == 0 || php_during_module_startup()) {
        graft_say_why_interpreted(why);
        return;
    }
    snprintf(line, sizeof line, "graft: %s; running interpreted", why);
    php_log_err(line);
}
