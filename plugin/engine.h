/* An engine: all that the plugin keeps for one instance of a host. */
#ifndef PLUGIN_ENGINE_H
#define PLUGIN_ENGINE_H

#include "core/ir/arena.h"
#include "core/publish/publish.h"
#include "plugin/effort.h"
#include "plugin/ledger.h"
#include "plugin/list.h"
#include "plugin/observe/timing.h"
#include "plugin/profile.h"
#include "plugin/sampler.h"
#include "plugin/stacks.h"
#include "plugin/statistics.h"

#include <ffi.h>

enum { MAX_HOOK_PARAMETERS = 16 };

/* A function of the host's that is called by its declared signature. */
typedef struct hook {
    graft_address address; /* NULL if the host has none */
    ffi_cif interface;
    ffi_type *parameters[MAX_HOOK_PARAMETERS];
} hook;

struct graft_helper {
    graft_helper_info info; /* its name and types follow this struct */
    graft_engine *engine;
    graft_helper *next;
};

struct graft_engine {
    graft_host host;
    graft_bytecode bytecode; /* with size 0 if the host has none */
    hook exit_hook, deopt_hook;
    graft_helper *helpers;
    bool is_enabled;

    code_memory memory;
    graft_code **codes; /* all that is published, by falling address, as the system hands out memory */
    uint32_t code_count, code_capacity;
    list_link retired; /* given up, but perhaps still running */
    int64_t scan_debt; /* bytes of the last scan of the stacks that newly retired code has yet to pay for */
    uint32_t largest_frame; /* of any code so far */
    list_link assumptions;
    uint64_t clock; /* counts compilations and entries, to date code */

    profiles profiles;
    stacks stacks;
    sampler sampler;
    counters counters;
    timing timing;
    effort effort;
    ledger ledger;
    uint32_t handover_calls;

    int32_t stress_countdown;
    uint64_t stress_state;

    uint32_t builders_made, sites_building;
    graft_error last_error;
    char last_message[sizeof((arena *)0)->message];
};

graft_engine *engine_new(const graft_host *host, const char **why_not);
void engine_free(graft_engine *engine);
/* For last_error. */
void engine_note_error(graft_engine *engine, graft_error error, const char *message);
graft_helper *engine_add_helper(graft_engine *engine, const graft_helper_info *given);

/* NULL, or what is wrong with a signature. */
const char *signature_fault(const graft_signature *signature);

/* Replaces control characters, so that a name from a program stays on its line wherever it is printed. */
char *make_printable(char *name);

/* Copies a struct that begins with its size: an older host's is shorter, and the rest is then 0. */
void copy_sized(void *to, size_t size, const void *from);

#endif
