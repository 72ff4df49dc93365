/* How much compiling a site, and the whole engine, has earned. */
#ifndef PLUGIN_EFFORT_H
#define PLUGIN_EFFORT_H

#include "graft.h"

typedef struct effort {
    int32_t fuel; /* thrifty code takes the bytecodes that it runs from this */
    uint32_t refills;
    uint64_t compiling; /* all the time spent on that */
} effort;

/* The calling thread's, in microseconds. */
uint64_t effort_cpu_time(void);
/* Counts the time since `started` as spent compiling. */
void effort_charge(graft_engine *engine, uint64_t started);

/* Times a site's warm-up: its hits have just grown from `before`. */
void effort_note_hits(graft_site *site, uint32_t before);
/* Whether a hot site may be compiled now. If not, takes some of its hits away, to ask again later. */
bool effort_may_compile(graft_site *site);
/* The same for one whose code has failed often enough. If not, forgets some of its failures. */
bool effort_may_compile_again(graft_site *site);
bool effort_is_thrifty(const graft_site *site);

/* i32 (graft_code *): thrifty code calls it when the fuel has run out, and exits if it gives 0. */
extern const graft_helper_info effort_refuel_helper;

#endif
