/* Sites: when to record, when to compile, when to compile again, and when to stop. */
#ifndef PLUGIN_SITES_H
#define PLUGIN_SITES_H

#include "graft.h"

typedef struct region_exit region_exit;

struct graft_site {
    graft_site_info info;
    graft_code *code;
    graft_site *next; /* of the function's */
    uint32_t hits, threshold;
    uint32_t entries, failures; /* of its present code */
    uint64_t warm_since;        /* when the timed part of its warm-up began, or 0 */
    uint32_t rests_until;       /* by the ledger's ticks, or 0 */
    uint8_t compilations, setbacks, traces, rests;
    bool is_building;
    bool deserves_effort; /* is compiled fully, not thriftily */
    bool is_too_short;    /* to be worth entering from the interpreter */
    bool is_given_up;
};

graft_site *site_new(const graft_site_info *given);
graft_action site_hit(graft_site *site);
graft_action site_called(graft_site *site, const void *from);
bool stranger_called(graft_engine *engine, const void *from);
/* Frees a function's sites without touching their data slots. */
void sites_free(graft_function *function);
bool sites_enable(graft_engine *engine, bool on);

/* Counts an exit of the site's code; `exit` is NULL unless that is a region. Returns whether to record from
 * it. */
bool site_note_exit(graft_site *site, region_exit *exit, unsigned flags);
/* Retires the site's code, for the next hit to compile it again. */
void site_outgrow_code(graft_site *site);
/* Takes the site's code away, because of `what`. */
void site_lose_code(graft_site *site, const char *what);
/* Likewise, and leaves the site to the interpreter for a time that doubles with each rest. */
void site_rest(graft_site *site, const char *why);
/* Whether any of them is. */
bool sites_are_resting(const graft_function *function);

#endif
