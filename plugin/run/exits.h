/* The way from a failing guard back to the host. */
#ifndef PLUGIN_RUN_EXITS_H
#define PLUGIN_RUN_EXITS_H

#include "core/code/code.h"
#include "plugin/base/engine.h"

#include <ffi.h>

enum { MAX_HOOK_PARAMETERS = 16 };

/* A function of the host's that is called by its declared signature. */
typedef struct hook {
    graft_address address; /* NULL if the host has none */
    bool is_direct; /* takes at most four pointers and gives an i32 or nothing, so it needs no libffi */
    ffi_cif interface;
    ffi_type *parameters[MAX_HOOK_PARAMETERS];
} hook;

struct exits {
    hook exit_hook, deopt_hook;
    int32_t stress_countdown;
    uint64_t stress_state;
};

/* Readies an engine's hooks. Returns NULL, or what is wrong with them. */
const char *exits_prepare(graft_engine *engine);
/* The code_exit_handler of all code; its user is the graft_code. */
void exits_handle(void *user, code_exit_state *state);
void exits_call_deopt_hook(const graft_code *code);

#endif
