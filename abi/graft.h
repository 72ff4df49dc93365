/* Graft's ABI: one exported symbol, which returns an append-only table of functions.
 *
 * Threads: an engine, and all that is made from it, belongs to one thread at a time and may move between
 * them. Ownership: Graft copies the structs and strings that it is given, unless a declaration says
 * otherwise. Errors: no function aborts or exits. Misuse of a builder sets its sticky error, after which its
 * functions do nothing and return 0, so a host checks once, at compile(). A mistake in making or translating
 * a site, where the host has no compile() to check, is also told in one line on stderr.
 *
 * There are three levels. A builder makes any function. Sites decide when to compile. Regions translate the
 * bytecode of a dynamically typed interpreter, one bytecode at a time, from what was recorded. */
#ifndef GRAFT_H
#define GRAFT_H

#include "graft_ir.h"

#ifdef __cplusplus
extern "C" {
#endif

#define GRAFT_ABI_MAJOR 1
#define GRAFT_ABI_MINOR 1

typedef struct graft_engine graft_engine;
typedef struct graft_builder graft_builder;
typedef struct graft_code graft_code;
typedef struct graft_helper graft_helper;
typedef struct graft_assumption graft_assumption;
typedef struct graft_function graft_function; /* a function of the host's program */
typedef struct graft_site graft_site;
typedef struct graft_path graft_path;
typedef struct graft_cache graft_cache;
typedef struct graft_stencil graft_stencil;

/* These belong to one builder and end with it. 0 is none. */
typedef uint32_t graft_value;
typedef uint32_t graft_block;
typedef uint32_t graft_variable;

#define GRAFT_REGISTERS 60 /* values without a home in memory, per region */
#define GRAFT_AREAS 4      /* runs of slots with an address of their own, per region */
#define GRAFT_FRAMES 12    /* its own and inlined ones, per region */
#define GRAFT_FACTS 6      /* different facts kept per place and channel */
#define GRAFT_ANY 0        /* the slot type that says nothing */

/* A place on the native stack, inside compiled code. */
typedef struct graft_native_frame {
    const void *pc; /* a return address, or a faulting instruction's address plus 1 */
    const void *sp; /* the stack pointer there (for a helper's caller, __builtin_dwarf_cfa()) */
} graft_native_frame;

/* An interpreter frame of a region: its own (depth 0) or an inlined one. */
typedef struct graft_frame {
    graft_function *function;
    void *user;          /* the function's */
    uint32_t pc;         /* in the innermost frame the bytecode to run; in its callers, that of their call */
    uint32_t first_slot; /* where the function's slot 0 is among the region's slots */
    uint64_t note;       /* the host's, from push_frame */
} graft_frame;

/* What an exit hook is given. It lasts until the hook returns or jumps out; Graft owes no clean-up. */
typedef struct graft_exit {
    uint32_t size;
    uint32_t flags; /* the guard's; GRAFT_EXPECTED too when GRAFT_STRESS forced it */
    void *user;     /* the engine's */
    void *code_user;
    graft_native_frame native;
    graft_bits *results; /* what the compiled function returns; the hook's own result replaces the first */

    /* The snapshot. For a region: its registers, with their keys; the slots are already written back. */
    uint64_t resume;
    const graft_bits *values;
    const uint32_t *keys;
    uint32_t value_count;

    /* Regions only. */
    uint32_t frame_count, marked_count;
    uint32_t record;           /* not 0: start recording where the interpreter resumes */
    const graft_frame *frames; /* outermost first */
    void *const *marked;       /* the addresses of the slots that were marked */
    void *const *bases;        /* of the areas, in the order of their slots */
    /* Since 1.1. */
    const uint8_t *marks, *marked_types; /* of the slots that were marked */
} graft_exit;

/* A type of the host's values. A slot has it when (its tag & mask) == tag. With every bit in the mask the tag
 * is a constant; otherwise it is carried beside the payload. */
typedef struct graft_slot_type {
    const char *name;      /* for reports: "an integer" */
    uint32_t payload_type; /* graft_type: GRAFT_VOID, an integer or GRAFT_F64 */
    uint32_t tag, mask;
} graft_slot_type;

/* Since 1.1: how a type lies in a value of one word, as with NaN-boxing or tagged pointers. A word has the
 * type when (word & mask) == bits, or if is_negated, when that is not so. It is (payload << shift) + offset,
 * a float's payload being its bits. No word may have two types. */
typedef struct graft_boxing {
    uint64_t mask, bits, offset;
    uint32_t is_negated, shift;
    uint32_t is_signed; /* a payload is extended, and shifted back, with its sign */
    uint32_t reserved;  /* 0 */
} graft_boxing;

/* Since 1.1: flow analysis. */

typedef struct graft_slot_range {
    uint32_t first, count;
} graft_slot_range;

enum graft_effect_flags {
    GRAFT_NO_NEXT = 1,           /* control never falls through to the next bytecode */
    GRAFT_WRITES_IF_FALLING = 2, /* a jump leaves `writes` as they were */
    GRAFT_WANTS_LIVE = 4         /* keep the set of slots that are live before it */
};

/* What one bytecode does. The host is given one that is all 0, and fills in what applies. */
typedef struct graft_effect {
    uint32_t length; /* from its pc to the next bytecode's; 0 counts as 1 */
    uint32_t flags;
    uint32_t target_count, target[2];     /* where it may jump */
    const uint32_t *targets;              /* if not NULL, in place of `target`; read before the next call */
    uint32_t pops, pushes;                /* a stack machine's. An operand that stays counts as both */
    graft_slot_range reads[4], writes[2]; /* a register machine's. Leave out what it only may write */
    const uint64_t *also_live;            /* optional: a bit for each slot that is live before it anyway */
} graft_effect;
typedef void graft_describe(void *user, void *function_user, uint32_t pc, graft_effect *effect);

enum graft_flow_flags {
    GRAFT_STACK_MACHINE = 1,  /* the stack is the slots from 0 up, and all that is on it is live */
    GRAFT_LIVE_EVERYWHERE = 2 /* as if each bytecode had GRAFT_WANTS_LIVE */
};

typedef struct graft_flow_info {
    uint32_t size;
    uint32_t flags;
    uint32_t length;
    uint32_t
        slot_count; /* a stack machine's depth on entry; else the slots to follow, others being ignored */
    graft_describe *describe;
    void *user, *function_user;
} graft_flow_info;

enum graft_pc_kinds {
    GRAFT_PC_STARTS = 1, /* a bytecode */
    GRAFT_PC_IS_TARGET = 2,
    /* A target of backward jumps that are no loop of their own, like the increment of a `for` that lies
     * before its body. It is part of the loop that it overlaps, and needs no site. */
    GRAFT_PC_IS_MERGED = 4
};

/* The arrays are by pc. */
typedef struct graft_flow {
    uint32_t size;
    uint32_t slot_count; /* a stack machine's greatest depth; else as given */
    uint32_t words;      /* in a set of slots */
    const uint8_t *kinds;
    const uint32_t *loop_ends; /* as graft_bytecode.loop_end, extended so that loops nest */
    const uint32_t *depths;    /* a stack machine's, before the bytecode; else NULL */
    /* The slots that are live before a pc have their bits at sets + set_of[pc] * words. Set 0 has all, and
     * stands where none was wanted, or if finding them would cost too much. */
    const uint32_t *set_of;
    const uint64_t *sets;
} graft_flow;

/* Since 1.1: what run_call and run_loop leave for the interpreter. */
typedef struct graft_resumption {
    void *function_user;
    void *slots;
    uint32_t pc; /* where it goes on: in a caller, after its call */
} graft_resumption;

typedef struct graft_outcome {
    uint32_t record; /* not 0: call record_step before each bytecode, until it gives false */
    /* These replace the running frame, outermost first. None: it has returned, as return_from() left it. */
    uint32_t frame_count;
    const graft_resumption *frames;
} graft_outcome;

/* How regions are made from a host's bytecode. The callbacks get the engine's `user`, and must not
 * jump out. */
typedef struct graft_bytecode {
    uint32_t size;
    uint32_t slot_size, payload_offset, tag_offset;
    uint32_t tag_type;            /* GRAFT_I8, I16 or I32 in memory; as a value, a tag is always an i32 */
    uint32_t type_count;          /* at most 256 */
    const graft_slot_type *types; /* kept, not copied. types[GRAFT_ANY] has mask 0 and a GRAFT_I64 payload */
    graft_aliases slot_aliases;   /* the class of the slots' memory */
    graft_signature signature;    /* of every region */
    uint32_t entry_cost;          /* what entering and leaving costs, in interpreted bytecodes */

    /* Opens a region: maps the slots and sets the registers from parameter(). A region may be translated
     * several times over, each time from here, so the host keeps no graft_value from an earlier time. */
    void (*begin)(void *user, graft_builder *builder, const graft_frame *frame, void *site_user);
    /* Translates the bytecode at frame->pc. Ends every path that it opens: go, choose, deoptimise, ret... */
    void (*translate)(void *user, graft_builder *builder, const graft_frame *frame);
    /* Optional, for speed. Emits what the exit hook does, then a return: the interpreter is to resume at
     * frame->pc. The slots are written back. Used at a loop's end and for exits that stay hot. */
    void (*leave)(void *user, graft_builder *builder, const graft_frame *frame);
    /* Returns a bit for each of the function's slots, set if it is live before `pc`; NULL if all are. */
    const uint64_t *(*live)(void *user, void *function_user, uint32_t pc);
    /* If `pc` is the target of a backward jump, returns the last pc that jumps to it, plus 1. Otherwise 0. */
    uint32_t (*loop_end)(void *user, void *function_user, uint32_t pc);
    /* Optional. Emits what a marked slot owes (a reference count, say) before it is stored or merged. */
    void (*settle)(void *user, graft_builder *builder, uint32_t slot);
    /* Optional, for reports. Writes the name that a function's slot has at `pc`, if it has one. */
    void (*name_slot)(void *user, void *function_user, uint32_t pc, uint32_t slot, char *name, size_t size);

    /* Since 1.1. */
    /* For slots without a separate tag: one for each type, kept and not copied; that of GRAFT_ANY is not
     * read. The word lies at payload_offset, and is the payload of GRAFT_ANY, which may then be a GRAFT_I32
     * too. Tags and masks are not read, and a slot's tag, as a value, is its whole word. */
    const graft_boxing *boxings;
    /* In place of `loop_end`, and of `live` unless that is given: the plugin works them out. */
    graft_describe *describe;
    uint32_t is_stack_machine;
    /* Not 0, with `describe`: regions are entered by run_call and run_loop, and call by invoke(). The plugin
     * supplies `signature`, `begin`, `leave` and the exit hook. */
    uint32_t uses_run;
} graft_bytecode;

typedef struct graft_host {
    uint32_t size;
    uint32_t stack_budget; /* the most C stack that compiled code may use below its outermost entry */
    const char *name;      /* "lua": the prefix of code names */
    void *user;

    /* Called by its declared signature when a guard fails: R hook(graft_exit *, A1, ..., An), where the A are
     * the first values of the snapshot (a region's first registers) and R is void or the compiled function's
     * first result. Only the address and signature are read. One that takes at most four pointers, and gives
     * an i32 or nothing, is called directly; any other through libffi. */
    const graft_helper_info *exit_hook;
    /* Optional; called through libffi when code is given up: void hook(void *user, void *code_user).
     * For a site's code, code_user is the site's user. */
    const graft_helper_info *deopt_hook;
    graft_fold_hook fold; /* optional */

    /* Sites need one of these: `build` returns a site's whole code, from compile(), or NULL. */
    const graft_bytecode *bytecode;
    graft_code *(*build)(void *user, void *site_user);
    /* Optional: the source line of a pc, for names and reports. */
    uint32_t (*line)(void *user, void *function_user, uint32_t pc);

    /* Since 1.1. */
    /* Compiled code gets a small share of the stack that is left, so that the interpreter keeps the room that
     * it had. If this is not 0, nothing else needs much room, and it gets all of stack_budget that fits. */
    uint32_t owns_stack;
    /* Not 0 if helpers or hooks throw C++ exceptions. Code then gets unwind tables; where the process has no
     * unwinder that takes them, as on 32-bit ARM, engine_new fails. */
    uint32_t unwinds_through;
    /* Optional: microseconds of work so far, by which tiering then goes instead of by the thread's CPU time.
     * For tests, and for runs that must repeat exactly. */
    uint64_t (*clock)(void *user);
    /* Not 0 if the process never forks, and closes no descriptor but those that it opened. Code is then
     * written through a file in memory, which is faster, and may be compiled in the background. */
    uint32_t owns_process;
} graft_host;

enum graft_tiers { GRAFT_BASELINE = 1, GRAFT_OPTIMISING = 2 };

/* What a host needs of the GRAFT_* variables. */
typedef struct graft_settings {
    uint32_t size;
    uint32_t hot;    /* GRAFT_HOT: if not 0, do not sample, but make every site at once */
    uint32_t stress; /* not 0 under GRAFT_STRESS=exits */
    uint32_t tiers;  /* since 1.1: the graft_tiers that GRAFT_TIERS allows */
} graft_settings;

typedef struct graft_compiled {
    void *site_user;
    graft_code *code;      /* NULL if compiling failed */
    uint64_t microseconds; /* of CPU time in the background */
} graft_compiled;

typedef struct graft_statistics {
    uint32_t size;
    uint64_t regions, entries, exits, code_bytes, ir_instructions, compile_us;
    uint64_t leaves, vectorised, cached, stitched, revectorised, background; /* since 1.1 */
} graft_statistics;

typedef struct graft_function_info {
    uint32_t size;
    uint32_t length;     /* in bytecodes */
    uint32_t slot_count; /* for a stack machine with `describe`, its depth on entry */
    const char *source;  /* "app.lua" */
    const char *name;    /* optional */
    void *user;
} graft_function_info;

typedef struct graft_site_info {
    uint32_t size;
    uint32_t pc;
    uint32_t is_loop; /* a loop header, whose region ends where the loop does; else the function's entry */
    uint32_t hits;    /* how many make it hot; 0 for the default. GRAFT_HOT overrides it */
    graft_function *function;
    void *user;
    /* The data slot through which the site's code is called. The host owns it, and keeps it until the
     * function is released. Graft stores the code's address there, or `idle` while there is none. */
    graft_address *slot;
    graft_address idle;
} graft_site_info;

typedef enum graft_action {
    GRAFT_INTERPRET,
    GRAFT_RECORD, /* interpret, calling record() before each bytecode */
    GRAFT_ENTER,  /* the site's slot holds code */
    GRAFT_DISARM, /* the interpreter loses by stopping here. The slot may still hold code for
                   * native callers */
    GRAFT_PAUSE   /* interpret; the site need not be hit again until a tick finds its function */
} graft_action;

typedef struct graft_fact {
    uint64_t value;
    uint32_t count;
} graft_fact;

/* A slot's value in a region. The payload has its type's payload_type, and is 0 if that is void. */
typedef struct graft_slot {
    uint32_t type;
    uint32_t marked; /* not 0: owes a settle(), which an exit hook pays through graft_exit.marked */
    graft_value payload;
    graft_value tag; /* set_slot needs it only if the type's tag is no constant */
} graft_slot;

/* Since 1.1: a C function for helper_of. Its signature is the result, a colon and at most 16 parameters, as
 * letters: v for void, i for i32, l for i64, f for f32, d for f64 and p for a pointer. So "i:pp". */
typedef struct graft_helper_row {
    const char *name;
    graft_address address; /* NULL when each call gives the address */
    const char *signature;
    graft_aliases reads, writes;
    uint32_t flags;
} graft_helper_row;

/* Since 1.1: a baseline tier, by copying and patching stencils. */

#define GRAFT_HOLES 6
#define GRAFT_NEXT_STEP GRAFT_HOLES
#define GRAFT_STENCIL_SCRATCH 320 /* bytes from the stack pointer up to the host's part of the frame */

typedef struct graft_step {
    const graft_stencil *stencil;
    uint32_t position; /* as for set_position */
    int32_t holes[GRAFT_HOLES];
} graft_step;

/* Since 1.1: a cache of code on disk. */

#define GRAFT_DIGEST_SIZE 32
/* Only a file with exactly these permission bits is read. A host that opens files for code that it does not
 * trust must never let it read or write such a file, nor set the sticky bit. */
#define GRAFT_CACHE_FILE_MODE 01400

typedef struct graft_cache_info {
    uint32_t size;
    /* All that the entries depend on, beyond the builds of the plugin and the host, the settings and the
     * processor. */
    const void *key;
    size_t key_size;
    const void *in_host;  /* any address in the host's program or library */
    graft_engine *engine; /* NULL if there are only notes */
    void *user;
    /* For the addresses in code that lie neither in the plugin nor in that file: a name that means the same
     * in another process, and the address for a name. They give false and NULL if there is none. */
    bool (*name_address)(void *user, const void *address, uint64_t *name);
    const void *(*find_address)(void *user, uint64_t name);
} graft_cache_info;

typedef struct graft_api {
    uint32_t size;
    uint16_t major, minor;
    const char *version;

    /* Engines. engine_new returns NULL and a static reason on failure. engine_free releases all that was made
     * from the engine; none of its code may be running. */
    graft_engine *(*engine_new)(const graft_host *host, const char **why_not);
    void (*engine_free)(graft_engine *engine);
    const graft_settings *(*settings)(void);            /* lasts as long as the plugin */
    void (*statistics)(graft_statistics *process_wide); /* the caller sets `size` */
    /* While off, every site answers GRAFT_INTERPRET and its slot is idle. Returns the state before. */
    bool (*engine_enable)(graft_engine *engine, bool on);
    /* Lasts as long as the engine. NULL when out of memory or malformed. */
    graft_helper *(*helper_new)(graft_engine *engine, const graft_helper_info *info);

    /* Calls tick(user), in a signal handler on the calling thread, about 250 times per second of that
     * thread's CPU time, also after fork; less often while compiling does not pay. Calling it again moves the
     * ticks to the calling thread; NULL stops them. A host whose programs can touch signals uses tick(). */
    bool (*sample)(graft_engine *engine, void (*tick)(void *user));
    /* A tick found the interpreter here: for the report, and to choose what deserves compiling. */
    void (*sampled)(graft_function *function, uint32_t pc);

    /* Bracket each call from the interpreter into compiled code, so that running code is never freed. `frame`
     * is the caller's __builtin_frame_address(0). A longjmp may skip leave(). */
    void (*enter)(graft_engine *engine, const void *frame);
    void (*leave)(graft_engine *engine, const void *frame);
    /* Two words, lasting as long as the engine: a limit that GRAFT_STACK_POINTER must stay above, and the
     * span from there up to the outermost entry. Both are 0 between entries. Where a helper may move to
     * another C stack unannounced, check that the stack pointer less the limit is, unsigned, at most the
     * span. */
    const uintptr_t *(*stack_limit)(graft_engine *engine);
    /* For hosts with fibers: call just before moving to another C stack, named by any pointer (NULL for the
     * thread's own), and when one is destroyed. */
    void (*switch_stack)(graft_engine *engine, const void *stack);
    void (*drop_stack)(graft_engine *engine, const void *stack);
    /* If frame->pc is in this engine's code, gives that code's user and the position there, steps `frame` to
     * the caller and returns true. Safe in a handler for a fault in compiled code. */
    bool (*unwind)(graft_engine *engine, graft_native_frame *frame, void **code_user, uint32_t *position);

    /* Builders. A new one is inside its entry block. compile() or builder_free() ends it. */
    graft_builder *(*builder_new)(graft_engine *engine, const char *name, const graft_signature *signature);
    void (*builder_free)(graft_builder *builder);
    graft_error (*error)(graft_builder *builder, const char **message); /* lasts as long as the builder */
    void (*give_up)(graft_builder *builder, const char *why);           /* sets the sticky error */
    void (*set_folding)(graft_builder *builder, bool on); /* off: builds exactly what is asked */
    void (*set_cse_limit)(graft_builder *builder, uint32_t instructions); /* how far back a value is reused */
    /* Before building: prefer compiling quickly. Values are folded and shared as they are built, and
     * no more. */
    void (*set_thrifty)(graft_builder *builder);
    void (*set_position)(graft_builder *builder, uint32_t position); /* for unwind; regions set their own */
    void (*promise_no_nan)(graft_builder *builder);                  /* in any vector float comparison */
    /* Returns NULL on any error, which last_error() then gives until the engine's next compilation. */
    graft_code *(*compile)(graft_builder *builder, void *code_user);
    graft_error (*last_error)(graft_engine *engine, const char **message);
    graft_address (*code_address)(const graft_code *code);
    /* The memory goes once the code is no longer running. A site's code is released by its site. */
    void (*code_release)(graft_code *code);

    /* Values. */
    graft_value (*parameter)(graft_builder *builder, uint32_t index);
    graft_value (*integer)(graft_builder *builder, graft_type type, int64_t value);
    graft_value (*pointer)(graft_builder *builder, const void *value);
    graft_value (*f64)(graft_builder *builder, double value);
    graft_value (*constant)(graft_builder *builder, graft_type type, const graft_bits *bits);
    /* The result's type follows from the operands. A shift count may be any integer. */
    graft_value (*op1)(graft_builder *builder, graft_op op, graft_value a);
    graft_value (*op2)(graft_builder *builder, graft_op op, graft_value a, graft_value b);
    graft_value (*op2k)(graft_builder *builder, graft_op op, graft_value a, int64_t b);
    graft_value (*op3)(graft_builder *builder, graft_op op, graft_value a, graft_value b, graft_value c);
    /* Extending, truncating or bitcasting a value to its own type gives the value. */
    graft_value (*convert)(graft_builder *builder, graft_op op, graft_type type, graft_value a);
    graft_value (*stack_slot)(graft_builder *builder, uint32_t bytes);
    graft_value (*stack_pointer)(graft_builder *builder);
    graft_type (*type_of)(graft_builder *builder, graft_value value);
    /* Whether a scalar is a constant; if so, gives it sign-extended (a float's bits). */
    bool (*is_constant)(graft_builder *builder, graft_value value, int64_t *constant);

    /* Memory and calls. `flags` are graft_access_flags. `callee` is 0 to call the helper's own address.
     * call returns the first result, and stores all in `results` unless that is NULL. */
    graft_value (*load)(graft_builder *builder, graft_type type, graft_value address, int32_t offset,
                        graft_aliases aliases, uint32_t flags);
    void (*store)(graft_builder *builder, graft_value address, int32_t offset, graft_value value,
                  graft_aliases aliases, uint32_t flags);
    graft_value (*call)(graft_builder *builder, const graft_helper *helper, graft_value callee,
                        const graft_value *arguments, graft_value *results);

    /* Variables become block parameters where paths join. One that was never set reads as 0. */
    graft_variable (*variable)(graft_builder *builder, graft_type type);
    void (*set)(graft_builder *builder, graft_variable variable, graft_value value);
    graft_value (*get)(graft_builder *builder, graft_variable variable);

    /* Blocks are filled one at a time: begin(), instructions, then one of the six that end a block. All jumps
     * to a block come before its begin(), unless it was made as a loop header. Loops may have several
     * entries. A condition is any scalar integer, true when not 0. */
    graft_block (*block)(graft_builder *builder, bool is_loop_header);
    void (*begin)(graft_builder *builder, graft_block block);
    void (*jump)(graft_builder *builder, graft_block to);
    void (*branch)(graft_builder *builder, graft_value condition, graft_block if_true, graft_block if_false,
                   uint32_t odds);
    void (*jump_table)(graft_builder *builder, graft_value index, const graft_block *blocks, uint32_t count,
                       graft_block otherwise);
    void (*ret)(graft_builder *builder, const graft_value *results);
    void (*tail_call)(graft_builder *builder, const graft_helper *helper, graft_value callee,
                      const graft_value *arguments);
    void (*unreachable)(graft_builder *builder);

    /* Guards. `flags` are graft_guard_flags. exit() ends the block. op3 takes a snapshot as the last operand
     * of GRAFT_ADD_CHECKED and its kin. */
    graft_value (*snapshot)(graft_builder *builder, uint64_t resume, const graft_value *values,
                            uint32_t count);
    void (*guard)(graft_builder *builder, graft_value condition, graft_value snapshot, uint32_t flags);
    void (*exit)(graft_builder *builder, graft_value snapshot, uint32_t flags);

    /* Assumptions last until freed, or as long as the engine. Breaking one gives up all code that assumed it
     * so far; new code may assume it afresh. Code that is running learns of it from still_valid(), which the
     * host guards after every call that could break one. Freeing breaks it too. */
    graft_assumption *(*assumption_new)(graft_engine *engine, const char *what);
    void (*assumption_break)(graft_assumption *assumption);
    void (*assumption_free)(graft_assumption *assumption);
    void (*assume)(graft_builder *builder, graft_assumption *assumption);
    graft_value (*still_valid)(graft_builder *builder);

    /* Functions and sites. Releasing a function releases its sites and breaks the regions that inlined it or
     * called function_assume on it; it is safe inside the host's allocator. Ids are never reused, so they
     * make safe facts: function_find gives the function's user, or NULL once it is released. */
    graft_function *(*function_new)(graft_engine *engine, const graft_function_info *info);
    void (*function_release)(graft_function *function);
    uint64_t (*function_id)(const graft_function *function);
    void *(*function_find)(graft_engine *engine, uint64_t id);
    void (*function_assume)(graft_builder *builder, graft_function *function);
    /* NULL, with last_error set, when out of memory or if the function, slot or pc is missing or wrong. */
    graft_site *(*site_new)(const graft_site_info *info);
    /* The interpreter reached the site. May compile. After an exit, the host interprets at least one bytecode
     * before it calls this again. */
    graft_action (*site_hit)(graft_site *site);
    /* Compiled code found the site's slot idle. May compile, sooner than site_hit would. `from` is the call's
     * return address, or NULL: a site whose code does little but make such calls is left to the interpreter.
     */
    graft_action (*site_called)(graft_site *site, const void *from);
    /* Compiled code called a function that has no sites. Returns whether it is worth making them now. */
    bool (*stranger_called)(graft_engine *engine, const void *from);

    /* Recording. record() notes that a bytecode is about to run, and returns false when the trace is long
     * enough; record_end() ends a trace early. Traces follow calls and returns, and all merge into one
     * profile per function. observe() adds a fact about a bytecode, on a channel (below 0x4000) of the host's
     * choice. */
    bool (*record)(graft_function *function, uint32_t pc);
    void (*record_end)(graft_engine *engine);
    void (*observe)(graft_function *function, uint32_t pc, uint32_t channel, uint64_t fact);
    uint32_t (*times_recorded)(const graft_function *function, uint32_t pc);
    /* Gives the facts, most frequent first, and returns their number: GRAFT_FACTS + 1 if there were more. */
    uint32_t (*facts)(const graft_function *function, uint32_t pc, uint32_t channel,
                      graft_fact facts[GRAFT_FACTS]);
    /* How many compilations a guard of this bytecode has spoilt although recording taught nothing new there.
     * From 1 on, a translation should guess less; an exit that still stays hot is compiled
     * through leave(). */
    uint32_t (*failures)(const graft_function *function, uint32_t pc);

    /* The rest is for the callbacks of graft_bytecode. A path through a region carries frames, registers and
     * slots. Between split() and resume() or go() the host may also use blocks and variables of its own, as
     * long as it calls none of the functions below inside a conditional one, bar require and resume_point. */

    /* A site that is only lukewarm is compiled for the baseline tier at first, and optimised once its running
     * time has paid for that. A baseline translation should prefer little code, and helpers that cannot fail,
     * to speed. */
    bool (*is_thrifty)(graft_builder *builder);

    /* Slots from `first` up to the next area live at base, base + slot_size... Call again when a
     * base moves. */
    void (*map_slots)(graft_builder *builder, uint32_t first, graft_value base);
    /* Slots are a write-back cache of that memory, loaded when first asked for. */
    uint32_t (*slot_type)(graft_builder *builder, uint32_t slot); /* loads nothing */
    uint32_t (*slot_mark)(graft_builder *builder, uint32_t slot); /* nor does this */
    graft_value (*slot_payload)(graft_builder *builder, uint32_t slot);
    graft_value (*slot_tag)(graft_builder *builder, uint32_t slot);
    void (*get_slot)(graft_builder *builder, uint32_t slot, graft_slot *value);
    void (*set_slot)(graft_builder *builder, uint32_t slot, const graft_slot *value);
    /* Whether a tag says `type`. */
    graft_value (*has_type)(graft_builder *builder, graft_value tag, uint32_t type);
    /* Notes what the host has proved of the slot's type, converting its payload. */
    void (*refine_slot)(graft_builder *builder, uint32_t slot, uint32_t type);
    /* Returns the slot's type, first narrowing it by the types observed on `channel` of this bytecode. With
     * one type that is a guard. With several, this path takes the first, and the bytecode is translated again
     * for each of the others, so call it before the bytecode has any effect. Returns GRAFT_ANY (or the wider
     * type known before) for the generic path: nothing was observed, too much was, or guesses here have
     * failed. */
    uint32_t (*specialise)(graft_builder *builder, uint32_t slot, uint32_t channel);
    /* Ranges of slots; `count` may be UINT32_MAX for "and all above". write_slots stores those that changed.
     * forget_slots drops what is cached, changed or not: the memory is the truth again. unload_slots writes,
     * then keeps only the types, which beats holding the values across a call. */
    void (*write_slots)(graft_builder *builder, uint32_t first, uint32_t count);
    void (*forget_slots)(graft_builder *builder, uint32_t first, uint32_t count);
    void (*unload_slots)(graft_builder *builder, uint32_t first, uint32_t count);

    /* A register holds a key, and a scalar value or 0. Paths join only where all their keys agree. */
    void (*set_register)(graft_builder *builder, uint32_t index, uint32_t key, graft_value value);
    graft_value (*get_register)(graft_builder *builder, uint32_t index, uint32_t *key); /* key may be NULL */

    /* Inlining. may_inline weighs the callee's recorded size against depth, recursion and the region's
     * budget. After push_frame, go() to the callee's first pc; after pop_frame, to the pc after the call.
     * Liveness prunes only the innermost frame's slots: the host forgets those of a frame that it pops.
     * frame() gives NULL past the innermost, and lasts until the region is translated.
     * After an error it gives the callback's own frame for any depth that inlining can reach. */
    bool (*may_inline)(graft_builder *builder, graft_function *callee);
    void (*push_frame)(graft_builder *builder, graft_function *callee, uint32_t first_slot, uint64_t note);
    void (*pop_frame)(graft_builder *builder);
    uint32_t (*depth)(graft_builder *builder);
    const graft_frame *(*frame)(graft_builder *builder, uint32_t depth);

    /* Guards that resume at `pc` of the innermost frame, with the slots and registers as they are now. `why`
     * is a static string for the report: "the table's shape changed". deoptimise() ends the path. */
    void (*require)(graft_builder *builder, graft_value condition, uint32_t pc, uint32_t flags,
                    const char *why);
    graft_value (*resume_point)(graft_builder *builder, uint32_t pc, const char *why); /* a snapshot */
    void (*deoptimise)(graft_builder *builder, uint32_t pc, uint32_t flags, const char *why);

    /* Control. go() ends the path at a pc of the innermost frame. choose() ends it at one of two, weighed by
     * the recording; a side never recorded becomes a guard. split() goes on where the condition is true and
     * returns the other path, which the same callback must resume() after it has ended this one; split_table
     * ends the path and gives one for each of `count` targets, picked by targets[index] or `otherwise`. */
    void (*go)(graft_builder *builder, uint32_t pc);
    void (*choose)(graft_builder *builder, graft_value condition, uint32_t if_true, uint32_t if_false);
    graft_path *(*split)(graft_builder *builder, graft_value condition, uint32_t odds);
    void (*split_table)(graft_builder *builder, graft_value index, const uint32_t *targets, uint32_t length,
                        uint32_t otherwise, graft_path **paths, uint32_t count);
    void (*resume)(graft_builder *builder, graft_path *path);
    /* Ends this path and returns it, to be resumed or met later in the same callback. meet() goes on from
     * where this path (if it is open) and the others, all in the same frame with the same keys, come
     * together. */
    graft_path *(*suspend)(graft_builder *builder);
    void (*meet)(graft_builder *builder, graft_path *const *paths, uint32_t count);

    /* Since 1.1. */

    /* Sampling without signals. Call it after every few hundred cheap events of the interpreter, such as
     * calls, backward jumps or allocations; it is safe inside the host's allocator. Returns true about 250
     * times per second of CPU time, less often while compiling does not pay: then call sampled(). */
    bool (*tick)(graft_engine *engine);
    /* Says where a stack of switch_stack() lies. Without this, compiled code gets only 8 KB of it. For NULL,
     * the thread's own, it only says that nothing below `lowest` counts as room. */
    void (*bound_stack)(graft_engine *engine, const void *stack, const void *lowest, size_t size);

    /* Accesses that may trap do not within the *size bytes from the pointer at `start`, which no other thread
     * uses. Code reads both words as it runs. Only with this promise are loops of such accesses vectorised.
     */
    void (*promise_mapped)(graft_builder *builder, const void *start, const size_t *size);

    /* The helper of a row, declared when it is first asked for. The row must last as long as the engine. */
    const graft_helper *(*helper_of)(graft_builder *builder, const graft_helper_row *row);

    /* Works out a function's depths, liveness and loops. Returns NULL and a static reason if it is malformed,
     * or memory is short. flow() does so, once, by the bytecode's `describe`; that result lasts as long as
     * the function, and last_error gives the reason. */
    graft_flow *(*flow_new)(const graft_flow_info *info, const char **why_not);
    void (*flow_free)(graft_flow *flow);
    const graft_flow *(*flow)(graft_function *function);

    /* For collectors. observe_object is observe for a fact that is an object's address, and object() is
     * pointer for one that code refers to. visit_objects shows all of both, perhaps more than once, for
     * marking. forget_objects drops the facts about those that are dead or have moved, and gives up the code
     * that refers to them, as breaking an assumption does. Neither allocates, and their callbacks must not
     * call Graft. */
    void (*observe_object)(graft_function *function, uint32_t pc, uint32_t channel, void *object);
    graft_value (*object)(graft_builder *builder, void *object);
    void (*visit_objects)(graft_engine *engine, void (*visit)(void *user, void *object), void *user);
    void (*forget_objects)(graft_engine *engine, bool (*is_gone)(void *user, void *object), void *user);

    /* With `describe`: record(), then observes the types of up to three operands, on channels 0 to 2. They
     * are the slots that the bytecode pops, from the top down, or else the first of each range that it reads.
     */
    bool (*record_step)(graft_function *function, uint32_t pc, const void *slots);

    /* With `uses_run`. The interpreter calls these when it has pushed a function's frame, and after a
     * backward jump to `pc`. They count, compile, and run what there is. `room` is how many more frames it
     * could push. Compiled calls push none, so a helper sees only the frames from before. The outcome lasts
     * until the next. */
    const graft_outcome *(*run_call)(graft_function *function, void *slots, uint32_t room);
    const graft_outcome *(*run_loop)(graft_function *function, uint32_t pc, void *slots, uint32_t room);
    /* Both end the path. invoke inlines the callee or calls it natively, with its slot 0 at `first_slot`, and
     * goes on at `next_pc`; it may exit first, so call it before the bytecode has any effect. With no
     * `callee`, `found` is a value that points to a graft_function. A slot that callees can change must be
     * forgotten beforehand. return_from ends the innermost frame, of which only the first `kept` slots stay.
     */
    void (*invoke)(graft_builder *builder, graft_function *callee, graft_value found, uint32_t first_slot,
                   uint32_t next_pc);
    void (*return_from)(graft_builder *builder, uint32_t kept);

    /* Before building. A tail call's arguments may go on the stack where the function's own came. This
     * promises that every caller has left room for `count` arguments of any types, and leaves as much for
     * the native calls of this function. */
    void (*reserve_arguments)(graft_builder *builder, uint32_t count);

    /* Maps of references, for collectors that do not move objects. keep_reference goes directly before a
     * call, once for each pointer that is a root while that runs; not for a pinned parameter.
     * visit_references shows those of the call that `frame` returns from, and then does as unwind(). */
    void (*keep_reference)(graft_builder *builder, graft_value reference);
    bool (*visit_references)(graft_engine *engine, graft_native_frame *frame,
                             void (*visit)(void *user, void *reference), void *user);

    /* Exceptions that cost nothing until thrown. After unwind_callers, the code at `frame` must return
     * without calling compiled code. Its callers then return at once too, up to the first call that is
     * followed directly by was_unwound, which gives 1 instead of 0; or else up to one from a GRAFT_C function
     * or from C. The results of an unwound call are undefined. */
    graft_value (*was_unwound)(graft_builder *builder);
    void (*unwind_callers)(graft_engine *engine, const graft_native_frame *frame);

    /* Before building a function that may be cached. Its absolute addresses must then all come from pointer()
     * or be helpers', and pointer() becomes an instruction of the open block whose value is unknown. */
    void (*set_relocatable)(graft_builder *builder);
    /* A collision-resistant hash of a program, for keys; it may differ between folders. False while the cache
     * is off. */
    bool (*cache_digest)(const void *bytes, size_t size, uint8_t digest[GRAFT_DIGEST_SIZE]);
    /* Gives what earlier runs put under this key: entries, each with a note and perhaps code. Either all are
     * there or none. NULL while the cache is off, or when out of memory. */
    graft_cache *(*cache_open)(const graft_cache_info *info);
    /* NULL if there is no such entry. A note is aligned to 8 bytes, and lasts as long as the cache. */
    const void *(*cache_note)(const graft_cache *cache, uint64_t id, size_t *size);
    /* The entry's code, as if from compile() after assume(); once, and NULL on failure. `assumption` may be
     * NULL. */
    graft_code *(*cache_take)(graft_cache *cache, uint64_t id, void *code_user, graft_assumption *assumption);
    /* Adds or replaces an entry, for later runs. `code` may be NULL, and must otherwise last until
     * cache_close. False if it cannot be kept. */
    bool (*cache_put)(graft_cache *cache, uint64_t id, const graft_code *code, const void *note, size_t size);
    /* Writes what was put, unless that saves less than it costs. It joins whatever the file holds by then,
     * so an entry may rely only on those that were put with it. Comes before engine_free. */
    void (*cache_close)(graft_cache *cache);

    /* A stencil is a piece of a function, built like a GRAFT_NATIVE one but without guards, references or
     * was_unwound. hole() gives an i32 that each step fills in. continue_at ends the block, and passes values
     * to the step whose index is in a hole, or to GRAFT_NEXT_STEP, as that one's parameters after the pinned
     * ones; they must fit in registers. */
    graft_value (*hole)(graft_builder *builder, uint32_t index);
    void (*continue_at)(graft_builder *builder, uint32_t hole, const graft_value *values, uint32_t count);
    /* Ends the builder, as compile() does. The first stencil of a function has its parameters, and makes a
     * frame with `frame_size` bytes for the host, a multiple of 16. Those that return must give the same
     * size. */
    graft_stencil *(*compile_stencil)(graft_builder *builder, uint32_t frame_size, bool is_first);
    void (*stencil_free)(graft_stencil *stencil);
    /* Makes a function of steps, the last of which only returns. NULL, with last_error set, on failure, or
     * once half of GRAFT_CODE_LIMIT is in use. */
    graft_code *(*stitch)(graft_engine *engine, const char *name, const graft_step *steps, uint32_t count,
                          void *code_user);

    /* jump_table, with how many `times` each of the blocks and then `otherwise` has been taken; or NULL. */
    void (*weighted_jump_table)(graft_builder *builder, graft_value index, const graft_block *blocks,
                                uint32_t count, graft_block otherwise, const uint32_t *times);

    /* In `build`, before compile(). Returns true if a thread of the plugin's has taken the builder over:
     * `build` must then return NULL, and the site stays without code until take_compiled gives it. That ends
     * the oldest such compilation if it is ready, and fills the site's slot. It is cheap when it returns
     * false. */
    bool (*compile_in_background)(graft_builder *builder);
    bool (*take_compiled)(graft_engine *engine, graft_compiled *result);

    /* Sharing profiles and code among forked workers; see graft_pool.h. */
    const struct graft_pool_api *pool;

    /* Ends the open block by a jump to a new loop header, which it begins and returns. The loop may have no
     * other entry, no header from block() inside, and no write. In return, what was known before it holds in
     * and after it, even with no second pass. */
    graft_block (*begin_search)(graft_builder *builder);
    /* CSE for a computation with blocks of its own. After remember(), recall() gives `result` wherever that
     * place dominates and none of the memory that the question reads can have changed; and otherwise 0. */
    graft_value (*recall)(graft_builder *builder, const graft_question *question);
    void (*remember)(graft_builder *builder, const graft_question *question, graft_value result);

    /* A tick found a function of `callee_length` bytecodes that this one had called. The smallest functions
     * gain only by being inlined, so the tick then counts for their caller too. */
    void (*sampled_caller)(graft_function *caller, uint32_t callee_length);

    /* Recursion. A region is closed unless it has a way out through `leave`, or set_open is called anywhere
     * in it. own_helper gives a helper and an address by which a closed one calls its own code, if that
     * starts at `pc`. Otherwise it gives NULL, as it does for a loop's site and in the baseline tier. Such a
     * call writes only what the region's stores and other helpers do. So after a call that ended in an exit,
     * the caller must return at once. A region that turns out to be open is translated again. */
    const graft_helper *(*own_helper)(graft_builder *builder, uint32_t pc, graft_value *address);
    void (*set_open)(graft_builder *builder);
} graft_api;

/* The plugin's one symbol. Returns the table, which lasts as long as the process, or NULL and a reason (valid
 * until the thread's next call): another major version, or a newer minor one. With GRAFT=off the reason is
 * empty. */
typedef const graft_api *graft_negotiate_function(uint32_t major, uint32_t minor, const char **why_not);
#define GRAFT_NEGOTIATE_SYMBOL "graft_negotiate"

#ifdef __cplusplus
}
#endif

#endif
