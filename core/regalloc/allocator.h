/* What the allocator's stages share. Position n is the moment just before instruction n. */
#ifndef CORE_REGALLOC_ALLOCATOR_H
#define CORE_REGALLOC_ALLOCATOR_H

#include "core/regalloc/regalloc.h"

#define NEVER UINT32_MAX

/* Lists are linked by index, in the order of their positions. Index 0 ends one, and its position is NEVER. */
typedef struct live_range {
    uint32_t from, to, next; /* `to` is the first position where the value is dead */
} live_range;

typedef struct live_use {
    uint32_t position, next;
    float weight; /* what it costs if the value is in no register */
} live_use;

typedef struct value_link {
    uint32_t item, next;
} value_link;

/* A set of the values that are live beyond their block, by their index in allocator.shared: its words that
 * are not 0, in any order. */
typedef struct set_word {
    uint64_t bits;
    uint32_t index;
} set_word;

typedef struct value_set {
    set_word *words;
    uint32_t count;
} value_set;

typedef struct value_state {
    uint32_t first_range;
    uint32_t range, use;          /* the first that the scan has not passed */
    uint32_t last_use;            /* the position of the latest that it has */
    uint32_t defined_at;          /* for a constant: the position up to which a loop wants it kept */
    uint32_t web;                 /* or 0 */
    machine_value heir;           /* the value that is best computed in this one's register, or 0 */
    float frequency;              /* of its definition */
    float call_weight;            /* the frequencies of the calls that it outlives */
    float store_weight;           /* those of the places where it is stored */
    uint8_t reg, hint;            /* or NO_REGISTER */
    bool is_live, wants_register; /* where the backward pass is */
    bool needs_slot;
    bool is_in_slot; /* a parameter that jumps put straight into its slot */
} value_state;

/* Block parameters and their arguments that are never live at once, and so can share a register and
 * a slot. */
typedef struct web {
    uint32_t members;     /* a list in allocator.links */
    uint32_t fixed_until; /* up to this position `reg` is a loop header's choice */
    uint32_t slot;        /* or 0 */
    uint8_t reg;
} web;

/* The registers at a block's start or end. Live values that are in none are in their slots. */
typedef struct register_state {
    register_set occupied;
    register_set clean;    /* those whose value is in its slot too, or needs none */
    machine_value *values; /* one for each occupied register, lowest first; NULL until the scan gets here */
} register_state;

typedef struct block_state {
    value_set live_in;
    ir_block_id next; /* in the order */
    float frequency;
    uint32_t pressure[CLASS_COUNT]; /* the most registers that it could use at once */
    register_set fixed;             /* those that its instructions insist on, calls aside */
    uint32_t loop_end;              /* for a header: the position after the loop's blocks that lie with it */
    register_set reserved;          /* for a header: the registers that it fills */
    register_state entry, exit;
} block_state;

/* Until slots are assigned, the index of a LOCATION_STACK is the value that it holds, or 0 for the spare
 * slot. */
typedef struct pending_move {
    machine_move move;
    bool is_spill; /* not needed if the value is stored at its definition */
} pending_move;

typedef ARENA_ARRAY(pending_move) move_list;

typedef struct move_sorter move_sorter;

/* What an instruction has, so that later stages need not look at each of its operands. */
enum instruction_trait {
    HAS_FIXED = 1, /* an operand in a fixed register, or it is a call */
    HAS_EARLY = 2, /* an early or tied def */
    HAS_LATE = 4,  /* a ROLE_KEEP, or a def that is never used */
    FOLLOWS_STORED_DEF = 8
};

typedef struct allocator {
    machine_function *function;
    arena *arena;
    const target *target;
    const machine_value_info *infos;
    value_state *values;
    block_state *blocks;
    register_set allowed[MACHINE_TYPE_COUNT];
    register_set written;
    ARENA_ARRAY(live_range) ranges;
    ARENA_ARRAY(live_use) uses;
    ARENA_ARRAY(value_link) links;
    ARENA_ARRAY(web) webs;
    uint8_t *traits;      /* by position */
    double *call_weights; /* by position: the sum of the frequencies of the calls before it */
    const machine_value *shared;
    uint64_t *gathered;               /* a whole set, all 0 between uses */
    uint32_t *touched, touched_count; /* its words that may not be 0 */
    move_list moves;
    move_sorter *sorter;
    uint32_t slot_count;
    uint32_t *slot_offsets;

    /* The scan's. */
    machine_value holds[REGISTER_COUNT];
    register_set occupied, clean;
    register_set reserved; /* best left for what the current loop's header put there */
    uint32_t position, block_end;
    uint32_t loop_start, loop_end;
    float frequency;
} allocator;

static inline bool is_computed(const allocator *a, machine_value value)
{
    return a->infos[value].kind == VALUE_COMPUTED;
}

static inline uint32_t push_link(allocator *a, uint32_t item, uint32_t next)
{
    ARENA_PUSH(a->arena, a->links, (value_link){item, next});
    return a->links.count - 1;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `operand` */
#define EACH_OPERAND(instruction, operand)                                             \
    for (machine_operand *operand = (instruction)->operands,                           \
                         *end_of_##operand = (operand) + (instruction)->operand_count; \
         (operand) < end_of_##operand; (operand)++)                                    \
        if ((operand)->value)
/* NOLINTEND(bugprone-macro-parentheses) */

#define EACH_LINK(a, list, link) for (uint32_t link = (list); link; (link) = (a)->links.items[link].next)

/* The type in which a value is moved. */
static inline ir_type move_type(const allocator *a, machine_value value, machine_location to,
                                machine_location from)
{
    ir_type type = (ir_type)a->infos[value].type;
    if (class_of_type(type) != CLASS_GENERAL)
        return type;
    bool is_narrow = type != GRAFT_I64 && to.kind != LOCATION_STACK && from.kind != LOCATION_STACK;
    return is_narrow ? GRAFT_I32 : a->target->pointer_type;
}

static inline machine_location home_of(const allocator *a, machine_value value)
{
    machine_operand operand = use(value);
    return is_computed(a, value) ? stack_location(value) : machine_location_of(a->function, &operand);
}

static inline machine_location location_of(const allocator *a, machine_value value)
{
    unsigned reg = a->values[value].reg;
    return reg != NO_REGISTER ? register_location(reg) : home_of(a, value);
}

static inline pending_move move_of(const allocator *a, machine_value value, machine_location to,
                                   machine_location from)
{
    return (pending_move){{to, from, move_type(a, value, to, from)}, false};
}

static inline void occupy(allocator *a, unsigned reg, machine_value value, bool is_clean)
{
    CORE_ASSERT(value && !(a->occupied & register_bit(reg)));
    a->holds[reg] = value;
    a->values[value].reg = (uint8_t)reg;
    a->occupied |= register_bit(reg);
    a->clean = (a->clean & ~register_bit(reg)) | (register_set)is_clean << reg;
}

/* The value will come back to the same register if it can. */
static inline void vacate(allocator *a, unsigned reg)
{
    CORE_ASSERT(a->occupied & register_bit(reg));
    a->values[a->holds[reg]].reg = NO_REGISTER;
    a->values[a->holds[reg]].hint = (uint8_t)reg;
    a->occupied &= ~register_bit(reg);
}

static inline void push_spill(allocator *a, machine_value value, unsigned reg)
{
    CORE_ASSERT(is_computed(a, value));
    pending_move store = move_of(a, value, stack_location(value), register_location(reg));
    store.is_spill = true;
    ARENA_PUSH(a->arena, a->moves, store);
    a->values[value].needs_slot = true;
    a->values[value].store_weight += a->frequency;
}

/* The value's first use at or after the scan's position. */
static inline const live_use *next_use(allocator *a, machine_value value)
{
    value_state *state = &a->values[value];
    const live_use *use = &a->uses.items[state->use];
    for (; use->position < a->position; use = &a->uses.items[state->use]) {
        state->last_use = use->position;
        state->use = use->next;
    }
    return use;
}

static inline machine_value lowest_member(const allocator *a, uint32_t index, uint64_t bits)
{
    return a->shared[index * 64 + (uint32_t)__builtin_ctzll(bits)];
}

/* flow.c */
void find_live_ins(allocator *a);
/* Fills a->gathered with what is live at a block's end. The caller clears it. */
void gather_live_out(allocator *a, ir_block_id id);

/* liveness.c: ranges, uses, hints, pressure, traits and each operand's is_last. */
void find_liveness(allocator *a);

/* slots.c */
void form_webs(allocator *a);
/* Gives each value that needs one a slot, whose number it leaves in the value's `home`. */
void assign_slots(allocator *a);

/* choice.c: which register a value gets, and which loses its own. */

/* The free registers that suit a value best, among `candidates`. */
register_set suitable_registers(const allocator *a, machine_value value, register_set candidates);
/* The register that would save a move later, or NO_REGISTER. */
unsigned hinted_register(const allocator *a, machine_value value);
/* A register for the value, outside `blocked`, evicting another value if it must. Failing a hint, one of
 * `liked`. */
unsigned choose_register(allocator *a, machine_value value, register_set blocked, register_set liked);
/* Frees a register, first storing its value if the slot lacks it. */
void evict(allocator *a, unsigned reg);
/* Notes that a new value's web has gone to this register. */
void lead_web(allocator *a, machine_value value, unsigned reg);

/* scan.c: allocates the instruction at a->position. */
void scan_instruction(allocator *a, machine_instruction *instruction);

/* loops.c: changes the registers, as a jump into a loop leaves them, to those that the loop is best
 * run with. */
void plan_loop(allocator *a, ir_block_id header, const machine_instruction *jump);

/* joins.c: sets the registers for the start of a block, and records them at its end. */
void enter_block(allocator *a, ir_block_id id);
void leave_block(allocator *a, ir_block_id id);
/* Appends to a->moves what the jump that ends a block must do, all at once. */
void connect_jump(allocator *a, ir_block_id id);

/* moves.c */
/* For moves whose stack locations are slot numbers below `slot_count`. Others may only be sources. */
move_sorter *move_sorter_new(allocator *a, uint32_t slot_count);
/* Appends moves that, one after another, do what these would do at once. May overwrite the `spare` registers
 * that they do not name, or else slot 0. */
void sort_moves(move_sorter *sorter, const pending_move *moves, uint32_t count, register_set spare,
                move_list *sorted);

#endif
