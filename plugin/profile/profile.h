/* The host's functions, and what recording has seen in each. */
#ifndef PLUGIN_PROFILE_PROFILE_H
#define PLUGIN_PROFILE_PROFILE_H

#include "plugin/base/engine.h"

/* Channels from here up are the plugin's: a fact on CHANNEL_WRONG_GUESS + n says that the type guessed for
 * the frame's slot n, where paths join, was wrong. */
enum { CHANNEL_WRONG_GUESS = 0x4000, CHANNEL_FORGOTTEN = INT32_MAX };

/* One bytecode. */
typedef struct profile_place {
    uint32_t count;
    uint32_t successor, successor_count; /* the first pc seen to run next, and how often it did */
    uint32_t facts;                      /* the latest of its facts, or 0 */
    uint16_t revision;                   /* changes whenever something new is seen here */
    uint8_t failures;
    bool has_hot_exit;
} profile_place;

typedef struct profile_fact {
    uint64_t value;
    uint32_t count, next;
    uint32_t channel; /* CHANNEL_FORGOTTEN once its object is gone */
    bool is_object;
} profile_fact;

typedef struct run_site {
    graft_address code;
    graft_site *site;
} run_site;

struct graft_function {
    graft_engine *own_engine; /* NULL in a shared pool: see function_engine */
    uint64_t id;
    void *user;
    const char *source, *name;
    uint32_t length, slot_count;
    uint32_t recorded_length; /* how many of its bytecodes have run */
    uint32_t entry_pc;        /* the lowest of those */
    bool makes_calls;         /* a trace has come back to it from another function */
    bool is_pooled;
    uint8_t samples;                  /* up to 2 */
    uint64_t compile_us, baseline_us; /* spent on its regions, and in those of the baseline tier */
    uint64_t optimised_at;            /* by budget_running_time, the first time; or 0 */
    profile_place *places;            /* NULL until it is first recorded */
    profile_fact *facts;              /* a pooled function's lie all over the pool, and this is its start */
    uint32_t fact_count, fact_capacity;
    graft_flow *flow; /* made on demand */
    graft_site *sites;
    run_site entry, *loops; /* for uses_run; the loops are by pc, and made on demand */
    graft_assumption exists;
};

static inline graft_engine *function_engine(const graft_function *function)
{
    return function->own_engine ? function->own_engine : visiting_engine;
}

typedef struct function_entry {
    graft_function *function;
    uint32_t generation, next_free;
} function_entry;

struct profiles {
    function_entry *entries; /* an id is a generation and an index here */
    uint32_t count, capacity, first_free;

    /* The trace under way. It ends when it has taught nothing new for a while. */
    graft_function *previous;
    uint32_t previous_pc;
    uint32_t steps_to_cutoff, cutoff, steps_left, new_functions;
};

graft_function *function_new(graft_engine *engine, const graft_function_info *given);
/* Needs the pool's lock. */
graft_function *function_new_pooled(graft_engine *engine, const graft_function_info *given);
/* So does this, which frees the flow. NULL if that is, or when the pool is full. */
graft_flow *flow_move_to_pool(graft_engine *engine, graft_flow *flow, uint32_t length);
/* Its sites and all that assumed it must be gone. */
void function_free(graft_function *function);
uint64_t function_id(const graft_function *function);
void *function_find(graft_engine *engine, uint64_t id);

/* NULL, with the engine's last_error set, if there is none. */
const graft_flow *function_flow(graft_function *function);
/* These answer from the flow if the bytecode has `describe`, which must then have been made; else they ask
 * the host. A merged target of backward jumps has an end, but is no header. */
uint32_t function_loop_end(const graft_function *function, uint32_t pc);
bool function_is_merged(const graft_function *function, uint32_t pc);
const uint64_t *function_live(const graft_function *function, uint32_t pc);

enum { PLACE_NAME_SIZE = 160 };
/* "app.lua:42" */
void function_name_place(const graft_function *function, uint32_t pc, char name[PLACE_NAME_SIZE]);

/* The trace ends after `cutoff` steps without news, or `most_steps` in all. */
void profile_begin_trace(graft_engine *engine, uint32_t cutoff, uint32_t most_steps);
bool profile_record(graft_function *function, uint32_t pc);
bool profile_is_tracing(const graft_engine *engine);
void profile_end_trace(graft_engine *engine);
/* Returns the fact, unless it could not be kept. */
profile_fact *profile_observe(graft_function *function, uint32_t pc, uint32_t channel, uint64_t value);
/* Observes the types of a recorded bytecode's operands, as record_step says. */
void profile_observe_operands(graft_function *function, uint32_t pc, const void *slots);

/* All zeros for a bytecode never recorded. */
const profile_place *profile_at(const graft_function *function, uint32_t pc);
/* NULL for a bad pc, or when out of memory. */
profile_place *profile_edit(graft_function *function, uint32_t pc);
uint32_t profile_facts(const graft_function *function, uint32_t pc, uint32_t channel,
                       graft_fact facts[GRAFT_FACTS]);

#endif
