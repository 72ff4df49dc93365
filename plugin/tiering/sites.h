/* Sites: when to record, when to compile, when to compile again, and when to stop. */
#ifndef PLUGIN_TIERING_SITES_H
#define PLUGIN_TIERING_SITES_H

#include "plugin/base/engine.h"

/* docs/architecture.md has the diagram. */
typedef enum site_state {
    SITE_WARMING,
    SITE_BUILDING,
    SITE_COMPILED,
    SITE_COOLING_DOWN,
    SITE_GIVEN_UP
} site_state;

struct graft_site {
    graft_site_info info;
    site_state state;
    graft_code *code; /* only while SITE_COMPILED */
    graft_site *next; /* of the function's */
    graft_site *next_in_pool, *next_deferred;
    uint32_t hits, threshold;
    uint32_t entries, failures; /* of its present code */
    uint64_t warm_since;        /* when the timed part of its warm-up began, or 0 */
    uint32_t hits_before_timing;
    uint32_t cooldown_end;        /* by the budget's ticks */
    uint32_t excess_transitions;  /* of its code to the interpreter, beyond those allowed */
    uint32_t transitions_allowed; /* to any code, when that was last brought up to date */
    uint32_t bytecodes_per_entry; /* of its code; 0 if unknown */
    uint8_t compilations, penalties, traces, deferred_hits;
    bool is_deferred;         /* in the pool's queue */
    bool is_outdated;         /* its code runs on until it is compiled again from there */
    bool deserves_optimising; /* skips the baseline tier */
    bool is_too_short;        /* to be worth entering from the interpreter */
};

graft_site *site_new(const graft_site_info *given);
graft_action site_hit(graft_site *site);
graft_action site_sampled(graft_site *site, uint32_t times);
graft_action site_called(graft_site *site, const void *from);
bool sites_note_cold_callee(graft_engine *engine, const void *from);
/* As in the ABI. */
bool sites_take_compiled(graft_engine *engine, graft_compiled *result);
bool sites_compile_deferred(graft_engine *engine, bool is_idle, void **site_user, graft_action *action);
/* Frees a function's sites without touching their data slots. */
void sites_free(graft_function *function);
bool sites_enable(graft_engine *engine, bool on);

/* Counts an exit of a site's code; `exit` is NULL unless that is a region. Returns whether to record from
 * it. */
bool site_note_exit(graft_code *code, region_exit *exit, unsigned flags);
/* Takes the pool's lock, if there is one, in order to change the site of some code. Returns NULL, without the
 * lock, if that is busy or the code is no site's any more. Else pool_unlock must follow. */
graft_site *site_lock(const graft_code *code);

/* Retires the site's code, for the next hit to compile it again. Returns false if all that is deferred. */
bool site_recompile(graft_site *site);
/* Takes the site's code away, because of `what`, and gives it a penalty. */
void site_lose_code(graft_site *site, const char *what);
/* Likewise, with a long one, for code that does not pay. */
void site_cool_down(graft_site *site, const char *why);
void sites_note_sample(graft_function *function, uint32_t pc);
void sites_note_sampled_caller(graft_function *caller, uint32_t callee_length);

#endif
