/* An engine: all that the plugin keeps for one instance of a host. Each folder above this one has its own
 * part, which is opaque here. */
#ifndef PLUGIN_BASE_ENGINE_H
#define PLUGIN_BASE_ENGINE_H

#include "core/ir/arena.h"
#include "plugin/base/address_table.h"
#include "plugin/base/statistics.h"
#include "plugin/base/timer.h"

typedef struct profiles profiles;
typedef struct code_cache code_cache;
typedef struct stacks stacks;
typedef struct exits exits;
typedef struct timing timing;
typedef struct tiering tiering;
typedef struct protocol protocol;
typedef struct pool pool;
typedef struct background background;
typedef struct region_exit region_exit;

struct graft_helper {
    graft_helper_info info; /* its name and types follow this struct */
    graft_engine *engine;
    graft_helper *next;
};

typedef struct declared_row {
    uintptr_t row;
    const graft_helper *helper;
} declared_row;

struct graft_assumption {
    const char *what;
    list_link dependents;
    list_link link;    /* among the engine's, unless it is part of a function */
    bool is_permanent; /* a pooled function's, which keeps no list */
};

/* What happens to running code, for the folders above run/. */
typedef struct engine_events {
    void (*site_lost_code)(graft_site *site, const char *what);
    /* `exit` is NULL unless the code is a region. Returns whether to record from there. */
    bool (*site_exited)(graft_code *code, region_exit *exit, unsigned flags);
    void (*code_withdrawn)(graft_code *code);
} engine_events;

struct graft_engine {
    graft_host host;
    graft_bytecode bytecode; /* with size 0 if the host has none */
    graft_helper *helpers;
    address_table helper_rows;
    list_link assumptions;
    bool is_enabled, has_told_mistake;

    profiles *profiles;
    code_cache *cache;
    stacks *stacks;
    exits *exits;
    timing *timing;
    tiering *tiering;
    protocol *protocol;
    pool *pool;             /* NULL unless the host has prepared one */
    background *background; /* NULL until it is first wanted */
    engine_events events;
    timer_client timer;

    counters counters;
    uint64_t clock;      /* counts compilations and entries, to date code */
    uint64_t compile_us; /* all the CPU time that builders have taken */
    uint32_t returns;    /* counts exits, and ends of entries */

    uint32_t builders_made, sites_building;
    graft_error last_error;
    char last_message[sizeof((arena *)0)->message];
};

/* The last to have visited a pool on this thread. What a shared pool holds is that engine's while it does. */
extern _Thread_local graft_engine *visiting_engine;

/* For last_error. */
void engine_note_error(graft_engine *engine, graft_error error, const char *message);
/* Tells the adapter's author of the last error, on stderr, if it is the engine's first. */
void engine_tell_mistake(graft_engine *engine, const char *place);
/* Both, for a GRAFT_ERROR_MISUSE. */
void engine_note_mistake(graft_engine *engine, const char *place, const char *message);
graft_helper *engine_add_helper(graft_engine *engine, const graft_helper_info *given);

/* NULL, or what is wrong with a signature. */
const char *signature_fault(const graft_signature *signature);

/* Replaces control characters, so that a name from a program stays on its line wherever it is printed. */
char *make_printable(char *name);

/* Copies a struct that begins with its size: an older host's is shorter, and the rest is then 0. */
void copy_sized(void *to, size_t size, const void *from);

#endif
