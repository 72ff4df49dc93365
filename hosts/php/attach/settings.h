/* The graft.* settings of php.ini. */
#ifndef GRAFT_PHP_ATTACH_SETTINGS_H
#define GRAFT_PHP_ATTACH_SETTINGS_H

#include "hosts/php/vm/host.h"

/* Registers them, then loads the plugin with them. NULL as for graft_load(). */
const graft_api *settings_load_plugin(int type, int module_number);

/* Why this pool, folder or process has switched Graft off, or NULL. */
const char *settings_switch_off(void);

/* Where PHP's own messages go: stderr on the command line, and the error log of a server. */
void say_why_interpreted(const char *why);

#endif
