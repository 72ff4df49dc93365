/* Decides when a function's body or one of its loops moves up a tier.
 *
 * There is one rule, in the unit of wasm_code.heat: build, or build again, when running the slower way has
 * cost as much as that will. What optimising will cost follows from the instructions reached so far. The
 * plugin hears of a site only once it is hot; under GRAFT_HOT it does the counting itself. */
#ifndef WASM_ATTACH_POLICY_H
#define WASM_ATTACH_POLICY_H

#include "hosts/wasm/translate/site.h"

/* Sizes and costs are in instructions. */
enum {
    BREAK_EVEN = 700,   /* the heat, for each instruction, that optimising it has to save in order to pay */
    FIXED_COST = 60,    /* of any build */
    HUGE_BUILD = 20000, /* counts double */
    MANY_LOCALS = 300,  /* and so do as many of these */
    LOOP_WAIT = 2,      /* times its cost */
    LOOK_COST = 4,      /* for each instruction of a loop's region */
    FIRST_GAP = 10,     /* see policy_longest_gap */
    HUGE_GAP_STEPS = 4,
    SMALL_PROGRAM = 10000,   /* until so many are built, the optimiser is seldom thrifty */
    LARGE_FUNCTION = 150,    /* from which it is so even then, unless a loop is busy */
    LARGEST_OPTIMISED = 300, /* reached; a larger body needs a loop that has code of its own */
    BUSY_ITERATIONS = 3000,
    STITCHING_COST = 2, /* for each instruction, reached or not */
    FIXED_STITCHING_COST = 400,
    BASELINE_GAIN = 4, /* stitched code runs an instruction for this much less heat */
    LARGEST_LOOP_REGION = 3000,
    BATCH = 30,         /* calls or iterations between two looks at a site */
    WAITING_FUEL = 200, /* the same while its code is compiled in the background */
    CALL_COST = 8,
    ENTRY_COST = 20, /* of entering a loop's code */
    EXIT_COST = 60,
    PARTIAL_BUILDS = 8, /* after which the whole function is compiled */
    WHOLE_SHARE = 2,    /* or after builds that have reached this part of it together, since exits cost too */
    STRESSED_LOOP_REGION = 150,     /* so that small tests leave regions too */
    KEPT_ANALYSES = 2000,           /* the size from which a function keeps them */
    BUILDING_ALLOWANCE = 200000000, /* nanoseconds, for each function */
};

bool policy_is_worth_stitching(const adapter *a, const wasm_function *function);

/* Of interpreted code. The first is a quick test that most functions fail. */
bool policy_may_be_hot(const wasm_code *code);
bool policy_is_body_hot(const adapter *a, wasm_function *function);
bool policy_is_loop_hot(const adapter *a, site *s);

/* Of stitched code. Returns how many instructions it has run since the last look. */
uint64_t policy_collect_heat(site *s);
/* For a body whose code has just come from the background: waiting for that is no reason to build again. */
void policy_forget_heat(site *body);
/* Also refuels the site. A loop is hot only if one activation stays in it. */
typedef enum { STILL_WARM, HOT_BODY, HOT_LOOP } verdict;
verdict policy_weigh(const adapter *a, site *s);

/* What a build is to cover, and with how much care. */
void policy_choose_region(const adapter *a, site *s);
uint32_t policy_longest_gap(const adapter *a, const site *s);
bool policy_deserves_optimising(const adapter *a, const site *s, uint32_t reached);

#endif
