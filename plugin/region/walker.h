/* The state of a region's translation, shared by the files of this folder.
 *
 * The walker translates bytecodes in the order of their pcs, an inlined callee's at its call. So when it
 * comes to a bytecode, every path that reaches it going forward is already waiting there, and it can decide
 * with full knowledge which to join and which to keep apart. Only a loop header must be opened before its
 * back edges are known. What they teach is kept in a memo, and the whole region is translated again until the
 * headers fit. */
#ifndef PLUGIN_REGION_WALKER_H
#define PLUGIN_REGION_WALKER_H

#include "plugin/region/cache.h"
#include "plugin/region/region.h"

enum { MAX_VERSIONS = 4 };
/* A path's words: its areas, whose key is their first slot plus 1 (0 when unused), then its registers. */
enum { FIRST_REGISTER = GRAFT_AREAS, WORDS = GRAFT_AREAS + GRAFT_REGISTERS };

struct graft_path {
    uint32_t context, pc;
    uint32_t keys[WORDS];
    ir_ref values[WORDS];
    slot_cache slots;
    ir_block_id block; /* where it goes on, while it waits; not yet begun */
    uint32_t turn;     /* in its frame: twice its pc, or for a back edge just before its loop's end */
    uint32_t serial;   /* when it began to wait */
    uint32_t age;      /* for how many bytecodes it has run beside other versions */
    uint32_t declined; /* a bit for each channel on which this bytecode takes the generic path */
    float weight;      /* runs per entry of the region, as if each loop went round once */
    bool is_retry;     /* waits to translate its bytecode again with a narrower type */
    bool is_back_edge;
    bool is_lent; /* to the host, which must resume it */
};

/* Which parts of a slot cross a join as parameters. */
typedef struct parameter_plan {
    uint16_t slot;
    bool passes_payload, passes_tag;
} parameter_plan;

typedef struct join {
    ir_block_id block;
    graft_path *state;                      /* just after it */
    ARENA_ARRAY(parameter_plan) parameters; /* by rising slot; a loop header has one for every slot */
    bool passes_word[WORDS];
} join;

typedef struct loop_memo loop_memo;

enum type_source { TYPE_SET = 1, TYPE_FOUND = 2 };

typedef struct open_loop {
    join header;
    loop_memo *memo;
    uint32_t end_turn, first_serial, translated_before;
    bool has_inner_loop;
    uint8_t *given_types; /* by slot: a type that covers all those it has been given or found to have */
    uint8_t *sources;     /* by slot: enum type_source, for each way in which it got one */
} open_loop;

struct walker {
    graft_builder *builder;
    const graft_bytecode *bytecode;
    void *user;
    const region_request *request;
    const graft_frame *shown; /* to the callback that is running */
    uint32_t loop_end;        /* of a loop site */

    arena *memory; /* of the memos, which last from one translation to the next */
    loop_memo *memos;
    bool must_repeat, should_repeat;
    bool is_open, unrolls_twice; /* these last too; see recursion.c */
    bool calls_itself;
    graft_helper own_helper; /* outlasts the builder's arena, which the first pass frees */

    graft_path *path; /* the open one, or NULL */
    graft_path *next; /* has gone to its next bytecode, but its block is still open */
    uint32_t unresumed;
    uint32_t register_count; /* no path has set a higher one */
    bool is_settling, is_leaving;
    uint32_t bytecode_context, bytecode_pc; /* being translated */
    ARENA_ARRAY(graft_path *) waiting;      /* the earliest last */
    ARENA_ARRAY(graft_path *) arrivals;
    ARENA_ARRAY(open_loop) loops;
    ARENA_ARRAY(region_context) contexts;
    ARENA_ARRAY(region_exit) exits;
    ARENA_ARRAY(uint32_t) layouts;
    ARENA_ARRAY(ir_ref) values;
    uint32_t serials, identities, translated;
    uint32_t reentries;   /* tail calls into a frame that is translated already, which unroll a cycle */
    uint32_t furthest_pc; /* that was translated in the outermost frame */
    bool skips_branch;    /* a guard stands for a branch that recording has not seen taken */
    bool is_cut_off;      /* a path has run into code that was never recorded */
    bool goes_round;      /* a back edge has reached its header */
    float work;           /* bytecodes run per entry */
};

static inline const region_context *walker_context(const walker *w, const graft_path *path)
{
    return &w->contexts.items[path->context];
}

static inline uint32_t walker_word_count(const walker *w)
{
    return FIRST_REGISTER + w->register_count;
}

static inline slot_state slot_peek(const graft_path *path, uint32_t slot)
{
    return cache_peek(&path->slots, slot);
}

/* The open path's slots that are changed or loaded. The body may open another path. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `slot` */
#define EACH_HELD_SLOT(w, slot, first, end) \
    for (uint32_t slot = (first); ((slot) = cache_next_held(&(w)->path->slots, slot)) < (end); (slot)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* walker.c */
/* Calls one of the host's callbacks that take a frame, and fails if that left an error. */
void walker_call_host(walker *w, void (*callback)(void *, graft_builder *, const graft_frame *));
void walker_check_host(walker *w, jmp_buf *escape);
/* Fails unless the function has the flow that the bytecode needs. */
void walker_prepare(walker *w, graft_function *function);
graft_frame *walker_frame(walker *w, uint32_t depth);
/* How often the open path runs, per entry of the region. */
float walker_frequency(const walker *w);

/* paths.c */
graft_path *path_copy(walker *w, const graft_path *path);
/* Ends the open path where the condition is false and returns that; the true side stays open. */
graft_path *path_split(walker *w, ir_ref condition, unsigned odds);
graft_path *path_suspend(walker *w);
void path_resume(walker *w, graft_path *path);
void path_wait(walker *w, graft_path *path);
/* Below 0 if `one` is to be translated first, and 0 if they wait at the same place. */
int path_compare(const walker *w, const graft_path *one, uint32_t context, uint32_t turn);
enum place_kind { PLACE_KNOWN, PLACE_UNSEEN, PLACE_BEYOND /* the end of a loop site */ };
enum place_kind path_kind_of(const walker *w, const graft_path *path, uint32_t pc);
void path_go(walker *w, uint32_t pc);
void path_choose(walker *w, ir_ref condition, uint32_t if_true, uint32_t if_false);
/* Suspends w->next, if there is one. */
void path_park_next(walker *w);

/* slots.c: all on the open path. */
slot_state *slot_at(walker *w, uint32_t slot);
bool slot_has_constant_tag(const walker *w, uint32_t type);
uint32_t slot_common_type(const walker *w, uint32_t one, uint32_t other);
ir_ref slot_payload(walker *w, uint32_t slot);
ir_ref slot_payload_as(walker *w, uint32_t slot, uint32_t type);
ir_ref slot_tag(walker *w, uint32_t slot);
ir_ref slot_test(walker *w, ir_ref tag, uint32_t type);
void slot_set(walker *w, uint32_t slot, slot_state value);
void slot_refine(walker *w, uint32_t slot, uint32_t type);
void slot_settle(walker *w, uint32_t slot);
void slot_write(walker *w, uint32_t slot);
void slots_write(walker *w, uint32_t first, uint32_t end);
void slots_prune(walker *w, graft_path *path);
uint32_t slot_specialise(walker *w, uint32_t slot, uint32_t channel);

/* boxing.c: for a bytecode with `boxings`. A payload is 0 if the type has none. */
ir_ref boxing_test(walker *w, uint32_t type, ir_ref word);
ir_ref boxing_box(walker *w, uint32_t type, ir_ref payload);
ir_ref boxing_unbox(walker *w, uint32_t type, ir_ref word);

/* guards.c: all on the open path. */
ir_ref guard_snapshot(walker *w, uint32_t pc, const char *why);
void guard_require(walker *w, ir_ref condition, uint32_t pc, unsigned flags, const char *why);
void guard_slot_type(walker *w, uint32_t slot, uint32_t type, bool is_guess_at_join);
bool guard_may_guess(const walker *w, const graft_path *path, uint32_t slot);
void guard_deoptimise(walker *w, uint32_t pc, unsigned flags, const char *why);
void guard_leave(walker *w, uint32_t pc);
/* A copy of what exits need, by code_allocate_table. */
region_table *guard_table(walker *w);

/* recursion.c */
/* NULL unless the region may be closed, and starts at `pc`. */
const graft_helper *recursion_helper(walker *w, uint32_t pc, ir_ref *address);
void recursion_open(walker *w);
/* How many frames of a function there may be already where it is inlined. */
uint32_t recursion_most_copies(const walker *w, const graft_function *callee);
/* After each translation, and after the last. */
void recursion_review(walker *w);
void recursion_close(walker *w);

/* joins.c */
bool join_keys_agree(const graft_path *one, const graft_path *other);
/* Makes the block and its parameters, from the parameters. */
void join_open(walker *w, join *j, bool is_loop_header);
/* Takes the open path into the join. */
void join_enter(walker *w, const join *j);
/* Joins waiting paths into one, which waits too. */
graft_path *join_paths(walker *w, graft_path **paths, uint32_t count);
/* Joins the paths that wait at one bytecode into few versions, in place, and returns how many. */
uint32_t join_versions(walker *w, graft_path **paths, uint32_t count, bool keeps_types_apart);

/* loops.c */
void loop_open(walker *w, uint32_t end);
/* Takes the open path back to a header that is open. Returns false if none fits. */
bool loop_continue(walker *w);
/* Whether the innermost open loop ends before the place where a path waits. */
bool loops_end_before(const walker *w, const graft_path *path);
void loops_close_innermost(walker *w);
void loops_note_type(walker *w, uint32_t slot, uint32_t type, enum type_source source);

#endif
