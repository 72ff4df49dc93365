/* Every number of the tiering policy. */
#ifndef PLUGIN_TIERING_TUNABLES_H
#define PLUGIN_TIERING_TUNABLES_H

/* clang-format off */
enum {
    TICK_US = 4000,

    /* Costs, in units of 50 ns. */
    COST_PER_HIT = 1,
    COST_PER_RECORDED = 4,
    COST_PER_US = 20,
    COST_PER_FUNCTION = 400,

    /* Warming up. */
    USUAL_HITS = 640,               /* make a site hot */
    POOLED_HITS = 256,              /* the same in a pool, where code lives long */
    NATIVE_CALL_WEIGHT = 4,         /* hits, for a call that finds no code and unwinds its native callers */
    LONGEST_WAIT_FOR_OUTER = 16,    /* times the threshold: a short loop waits so long for the region around it */
    LOOP_HITS_PER_OUTER_HIT = 2,    /* meanwhile */
    BYTECODES_PER_INSTRUCTION = 160, /* are interpreted in the time that it takes to optimise one */
    ENTRY_BYTECODES = 24,           /* and so many in that of entering and leaving a loop's code */

    /* Recording. A cutoff is how many bytecodes a trace runs on without news. */
    FIRST_TRACE_HITS = 128,
    HITS_PER_RECORDED = 64,         /* four times what recording is slower than interpreting */
    LOOP_CUTOFF = 250,
    FUNCTION_CUTOFF = 100,
    LOOP_CUTOFF_PER_BYTECODE = 40,
    FUNCTION_CUTOFF_PER_BYTECODE = 8,
    EXIT_CUTOFF = 100,
    MOST_TRACES = 12,
    LONGEST_TRACE = 20000,
    LONGEST_TRACE_OVER_BUDGET = 1000,
    TESTING_TRACE = 60,             /* with GRAFT_HOT, so that short programs still reach compiled code */

    /* Recompiling, and giving up. */
    COMPILATIONS_BEFORE_ALL = 8,    /* from here on, bytecodes that were never recorded are compiled too */
    MAX_COMPILATIONS = 16,
    BYTECODES_PER_FAILURE = 1024,   /* for each so many in a trip, an exit counts once more, and its trace is longer */
    STACK_BYTES_PER_FAILURE = 4096, /* for each so many that it unwinds, an exit counts once more */
    HOT_EXPECTED_EXIT = 4000,       /* an exit taken this often is compiled through the host's leave */

    /* Backing off. A site's nth penalty is a cooldown of 2^n ticks, or with no clock, a wait of 2^n thresholds. */
    MOST_PENALTIES = 17,
    MOST_PENALTIES_IN_HITS = 12,    /* after which it is given up */
    TRANSITIONS_PENALTY = 7,        /* the least for code that mostly passes control to the interpreter, and the most
                                       that a reloaded function inherits */
    REMEMBERED_RELOADS = 1024,

    /* The budget for compiling: an allowance, plus a share of the running time. */
    ALLOWANCE_US = 2000,
    COMPILING_SHARE = 2,
    PROMOTION_ALLOWANCE_US = 16000,
    PROMOTION_SHARE = 14,
    VISIT_ALLOWANCE_US = 6000,      /* a visit to a pool must also keep within this and its share */
    VISIT_SHARE = 4,                /* at most, whatever it is for */
    LONG_VISIT_SHARE = 16,
    LONGEST_DEFERRING_VISIT_US = 200000, /* a visit that has run longer compiles for itself */
    HITS_PER_DEFERRAL_CHECK = 64,
    MOST_BUSY_VISITS = 16,          /* in a row that left sites waiting; later ones compile even with no idle time */
    OUTDATED_WEIGHT = 16,           /* hits, each time that code which waits to be compiled again asks for it */
    DENSE_ALLOWANCE_US = 1000,      /* within this and its shares, a dense site skips the baseline tier */
    DENSE_SHARE = 32,
    DENSE_SHARE_OF_QUIET = 4,       /* of the time in optimised code, which shows a program to have hot kernels */
    DENSE_NS_PER_HIT = 1200,
    TIMED_LOTS = 3,                 /* of sampled hits, to tell that */

    /* The budget for all work, which compiled code repays. */
    MOST_UNPAID = 4000 * COST_PER_US,
    MOST_SPENT = 20000 * COST_PER_US,
    GAIN_PER_COMPILED_US = 4 * COST_PER_US,
    FORGIVEN_PER_TICK = TICK_US * COST_PER_US / 100,
    MOST_SAVED = 1000000 * COST_PER_US,
    SUBSAMPLING = 17,               /* over budget, one event in so many counts; a prime, so as not to keep step */
    HIGH_NOVELTY = 8,               /* samples in a row that found new functions */
    MOST_NOVELTY = 12,
    NOVELTY_PER_REPEAT = 4,
    LONGEST_ACCESSOR = 16,          /* bytecodes; a sample there counts for its caller too */

    /* Promotion from the baseline tier. */
    QUANTUM = 32768,                /* bytecodes */
    QUANTUM_US = 80,
    LEAST_QUANTA = 32,
    INSTRUCTIONS_PER_QUANTUM = 4,   /* each quantum pays for optimising this many more */
    CALLERS_CREDITED = 3,
    LARGEST_INLINED = 800,          /* instructions, roughly */

    /* Transitions from compiled code to the interpreter. */
    PROMISING_SHARE = 8,            /* a callee with this share of its hits is not held against its caller */
    CALLS_PER_BLAME = 61,           /* one in so many is traced to its caller; a prime */
    TRANSITIONS_PER_TICK = 1000,    /* are allowed to a piece of code */
    MOST_EXCESS_TRANSITIONS = 40000,

    /* The clock. */
    EVENTS_PER_READING = 128,
    QUIET_US = 500,                 /* a gap between events this long was spent in optimised code */
    LONGEST_GAP_US = 60000000       /* more than this is another thread's clock */
};
/* clang-format on */

#endif
