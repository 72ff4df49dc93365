/* The GRAFT_* variables, read once per process. */
#ifndef PLUGIN_BASE_SETTINGS_H
#define PLUGIN_BASE_SETTINGS_H

#include "core/target/target.h"
#include "graft.h"

enum dump_stage { DUMP_TRACE = 1, DUMP_IR = 2, DUMP_OPT = 4, DUMP_LOWER = 8, DUMP_ASM = 16, DUMP_EXITS = 32 };
enum perf_format { PERF_MAP = 1, PERF_JITDUMP = 2 };

typedef struct plugin_settings {
    graft_settings public;
    bool is_off, report, gdb;
    bool is_background_off, is_background_forced;
    bool verify;           /* check every stage of every compilation */
    const char *no_target; /* why this machine has no target, or NULL */
    uint64_t stress_seed;
    unsigned disabled_passes; /* opt_pass */
    unsigned dump;            /* dump_stage */
    unsigned perf;            /* perf_format */
    size_t code_limit;
    char *cache_folder;  /* absolute; NULL if the cache is off */
    bool is_cache_named; /* by the user, who is then told if it cannot be used */
    target target;
} plugin_settings;

/* Valid after settings_load. */
extern plugin_settings settings;

/* A bad value gives one line on stderr, and leaves that setting at its default. */
void settings_load(void);

#endif
