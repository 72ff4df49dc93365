/* The IR: linear SSA in flat arrays, with blocks that take parameters.
 *
 * A block is a run of instructions, ending in its terminator. UNPINNED instructions (constants, parameters,
 * snapshots, stack slots) sit anywhere in the array and belong to no run; IR_EACH skips them.
 * Only JUMP passes values. A block that BRANCH or SWITCH goes to has no parameters and no other predecessor,
 * so no edge is critical. The entry block has no predecessor. */
#ifndef CORE_IR_IR_H
#define CORE_IR_IR_H

#include "core/ir/arena.h"

typedef uint32_t ir_ref;      /* an instruction and its value; 0 is none */
typedef uint32_t ir_block_id; /* 0 is none */
typedef uint32_t ir_list;     /* a counted run of words in ir_function.words; 0 is empty */
typedef graft_type ir_type;

#define IR_ENTRY 1
#define IR_TYPE_COUNT (GRAFT_F64X2 + 1)
#define IR_MAX_INSTRUCTIONS (1u << 24)
#define IR_MAX_ALIAS_SETS (1u << 8)
#define IR_RECENT_SET_BITS 7

typedef enum ir_op {
#define GRAFT_OPCODE(number, name, ...) IR_##name = (number),
#include "core/ir/ops.def"
#undef GRAFT_OPCODE
} ir_op;

/* What the fields of an instruction hold. Unnamed fields are 0. */
typedef enum ir_form {
    IR_FORM_NONE,
    IR_FORM_CONST,      /* a, b: low and high bits, integers sign-extended. Vector: a is a list of 4 words */
    IR_FORM_PARAM,      /* a: block, b: index */
    IR_FORM_SNAPSHOT,   /* a: list of values; b, c: low and high bits of the resume point */
    IR_FORM_PARTS,      /* a: list of values */
    IR_FORM_STACK_SLOT, /* a: size in bytes */
    IR_FORM_UNARY,      /* from here to IR_FORM_CHECKED: values in a, b and c, as graft_ops.def says */
    IR_FORM_CONVERT,
    IR_FORM_REDUCE,
    IR_FORM_BINARY,
    IR_FORM_SHIFT,
    IR_FORM_COMPARE,
    IR_FORM_NARROW,
    IR_FORM_DOT,
    IR_FORM_PAIR, /* i32, i32 -> i64 */
    IR_FORM_EXTRACT,
    IR_FORM_TERNARY,
    IR_FORM_SELECT,
    IR_FORM_INSERT,
    IR_FORM_SHUFFLE,
    IR_FORM_CHECKED,
    IR_FORM_LOAD,   /* a: address, c: signed offset; aux: see ir_access_flags and ir_access_aliases */
    IR_FORM_STORE,  /* as LOAD, and b: the value. The type is void */
    IR_FORM_CALL,   /* a: list of arguments, b: the address or 0, c: helper; aux: how many RESULTs follow */
    IR_FORM_RESULT, /* a: call, b: index. All of a call's results follow it directly, used or not */
    IR_FORM_GUARD,  /* a: condition, b: snapshot; aux: graft_guard_flags */
    IR_FORM_EXIT,   /* b: snapshot; aux: graft_guard_flags */
    IR_FORM_JUMP,   /* a: list of values, b: block */
    IR_FORM_BRANCH, /* a: condition, b: block if true, c: block if false; aux: graft_odds */
    IR_FORM_SWITCH, /* a: index, b: list of blocks (with repeats), c: default block */
    IR_FORM_RETURN  /* a: list of values */
} ir_form;

enum ir_property {
    IR_PURE = 1,
    IR_COMMUTES = 2,
    IR_PARTIAL = 4,
    IR_UNPINNED = 8,
    IR_EFFECT = 16,
    IR_ENDS = 32
};
/* Which fields hold values. */
enum ir_operands { IR_VALUE_A = 1, IR_VALUE_B = 2, IR_VALUE_C = 4, IR_LIST_A = 8 };
/* A guard flag of the core's own: GRAFT_STRESS made this guard. */
#define IR_FORCED 8
/* The odds of a branch that was a guard, and whose false side GRAFT_STRESS may still force. */
#define IR_ODDS_OF_GUARD (GRAFT_LIKELY + 1)

typedef struct ir_op_info {
    const char *name; /* NULL for an unused number */
    uint16_t types;   /* a bit for each type that T may be */
    uint8_t form, properties, operands;
} ir_op_info;
extern const ir_op_info ir_ops[256];

typedef struct ir_type_info {
    const char *name;
    uint8_t size, lane_type, lanes; /* a scalar is its own single lane */
    uint8_t lane_bits;
    uint64_t lane_mask;
} ir_type_info;
extern const ir_type_info ir_types[IR_TYPE_COUNT];

typedef struct ir_instruction {
    uint8_t op, type; /* the type is the result's */
    uint16_t aux;
    uint32_t a, b, c;
} ir_instruction;

typedef struct ir_block {
    ir_ref first, last; /* `last` is the terminator; 0 in a block that was never filled */
    ir_list parameters;
    float share; /* if a SWITCH leads here, how much of the time it does; 0 if that is unknown */

    /* From ir_analyse. */
    ir_list predecessors; /* reachable ones, each once */
    uint32_t order;       /* 1 + its index in ir_function.order; 0 if unreachable */
    ir_block_id dominator;
    uint32_t tree_first, tree_last; /* its subtree, in a preorder of the dominator tree */
    /* Natural loops. A cycle with several entries is no loop, though its blocks have is_cycle_target. */
    ir_block_id loop;       /* the innermost loop's header; a header names itself */
    ir_block_id outer_loop; /* for a header, that of the loop around it */
    uint32_t loop_size;     /* for a header, how many blocks of the order its loop takes */
    uint16_t loop_depth;
    bool is_cycle_target; /* some predecessor does not come before it in the order */
    bool is_cold;         /* reached only by unlikely edges, or leads only to exits and cold calls */
    float frequency;      /* estimated runs per run of the entry */
} ir_block;

typedef struct ir_function {
    arena *arena;
    const char *name;
    /* Signatures, here and in helpers, keep their first types when values are split: the entry's parameters,
     * arguments and results are then the parts in order, and the calling convention places them. */
    graft_signature signature;
    ir_type pointer_type;
    bool is_split; /* some values are held in parts */
    bool no_vector_nan;
    bool is_disposable; /* a pass that makes a new function may free this one, and all else in its arena */
    uint32_t cse_limit; /* 0 for none */
    graft_fold_hook fold_hook;
    void *fold_user;

    ir_instruction *instructions; /* index 0 is a NOP */
    uint32_t *positions;          /* the host's position for each instruction */
    uint32_t count, capacity;
    ARENA_ARRAY(ir_block) blocks; /* index 0 is unused */
    ARENA_ARRAY(uint32_t) words;
    ARENA_ARRAY(const graft_helper_info *) helpers; /* not copied: they outlast the arena */
    ARENA_ARRAY(graft_aliases) alias_sets;          /* index 0 is GRAFT_ALIAS_ALL */
    uint16_t recent_sets[1 << IR_RECENT_SET_BITS];  /* by a set's hash: its index, perhaps */

    /* From ir_analyse: the reachable blocks in reverse postorder, each natural loop's blocks together. */
    ARENA_ARRAY(ir_block_id) order;
    bool is_irreducible;
    bool is_graph_final; /* set to promise that no edge changes after the last ir_analyse, which then does
                            nothing */
} ir_function;

/* Types. */

static inline bool ir_is_integer(ir_type type)
{
    return type >= GRAFT_I8 && type <= GRAFT_I64;
}

static inline bool ir_is_float(ir_type type)
{
    return type == GRAFT_F32 || type == GRAFT_F64;
}

static inline bool ir_is_vector(ir_type type)
{
    return type >= GRAFT_I8X16;
}

static inline ir_type ir_lane_type(ir_type type)
{
    return (ir_type)ir_types[type].lane_type;
}

/* The width of a scalar, or of a vector's lane. */
static inline unsigned ir_lane_bits(ir_type type)
{
    return ir_types[type].lane_bits;
}

static inline ir_type ir_vector_of(ir_type lane)
{
    return (ir_type)(lane + (GRAFT_I8X16 - GRAFT_I8));
}

/* The integer type of the same shape. */
static inline ir_type ir_integer_shape(ir_type type)
{
    return ir_is_float(ir_lane_type(type)) ? (ir_type)(type - (GRAFT_F32 - GRAFT_I32)) : type;
}

static inline uint64_t ir_lane_mask(ir_type type)
{
    return ir_types[type].lane_mask;
}

static inline int64_t ir_signed_max(ir_type type)
{
    return (int64_t)(ir_lane_mask(type) >> 1);
}

static inline int64_t ir_signed_min(ir_type type)
{
    return -ir_signed_max(type) - 1;
}

static inline int64_t ir_sign_extend(ir_type type, uint64_t bits)
{
    unsigned spare = (64 - ir_lane_bits(type)) & 63;
    return (int64_t)(bits << spare) >> spare;
}

/* Opcodes. */

static inline bool ir_has(unsigned op, enum ir_property property)
{
    return ir_ops[op].properties & property;
}

static inline bool ir_is_comparison(unsigned op)
{
    return op >= IR_EQ && op <= IR_FUNORDERED;
}

static inline ir_op ir_negated(unsigned comparison)
{
    CORE_ASSERT(ir_is_comparison(comparison));
    return (ir_op)(comparison ^ 1);
}

/* The comparison that gives the same answer with its operands exchanged. */
ir_op ir_swapped(unsigned comparison);

/* The result type of a form from UNARY to CHECKED, or GRAFT_VOID if the operands do not fit the opcode.
 * `named` is the type that a CONVERT asks for; missing operands and snapshots are GRAFT_VOID. */
ir_type ir_result_type(unsigned op, ir_type named, ir_type a, ir_type b, ir_type c);

/* Instructions. A pointer to one stays readable when more are added, but writes through it are then lost. */

static inline ir_instruction *ir_at(const ir_function *function, ir_ref ref)
{
    CORE_ASSERT(ref < function->count);
    return &function->instructions[ref];
}

static inline ir_type ir_type_of(const ir_function *function, ir_ref ref)
{
    CORE_ASSERT(ref < function->count);
    return (ir_type)function->instructions[ref].type;
}

static inline ir_block *ir_block_at(const ir_function *function, ir_block_id block)
{
    CORE_ASSERT(block < function->blocks.count);
    return &function->blocks.items[block];
}

static inline uint32_t ir_list_count(const ir_function *function, ir_list list)
{
    CORE_ASSERT(list < function->words.count);
    return function->words.items[list];
}

static inline uint32_t *ir_list_items(const ir_function *function, ir_list list)
{
    CORE_ASSERT(list < function->words.count);
    return &function->words.items[list + 1];
}

static inline bool ir_is_constant(const ir_function *function, ir_ref ref)
{
    return function->instructions[ref].op == IR_CONST;
}

/* A scalar constant: an integer sign-extended, a float's bits zero-extended. */
static inline int64_t ir_constant_value(const ir_function *function, ir_ref ref)
{
    const ir_instruction *constant = ir_at(function, ref);
    return (int64_t)((uint64_t)constant->b << 32 | constant->a);
}

/* Any constant, zero beyond its width. */
graft_bits ir_constant_bits(const ir_function *function, ir_ref ref);

static inline uint64_t ir_resume_point(const ir_instruction *snapshot)
{
    CORE_ASSERT(snapshot->op == IR_SNAPSHOT);
    return (uint64_t)snapshot->c << 32 | snapshot->b;
}

/* The snapshot that an instruction may exit through, or 0. */
static inline ir_ref ir_snapshot_of(const ir_instruction *instruction)
{
    unsigned form = ir_ops[instruction->op].form;
    if (form == IR_FORM_CHECKED)
        return instruction->c;
    return form == IR_FORM_GUARD || form == IR_FORM_EXIT ? instruction->b : 0;
}

static inline unsigned ir_access_flags(const ir_instruction *access)
{
    CORE_ASSERT(access->op == IR_LOAD || access->op == IR_STORE);
    return access->aux / IR_MAX_ALIAS_SETS;
}

static inline graft_aliases ir_access_aliases(const ir_function *function, const ir_instruction *access)
{
    CORE_ASSERT(access->aux % IR_MAX_ALIAS_SETS < function->alias_sets.count);
    return function->alias_sets.items[access->aux % IR_MAX_ALIAS_SETS];
}

static inline ir_type ir_accessed_type(const ir_function *function, const ir_instruction *access)
{
    return access->op == IR_LOAD ? access->type : ir_type_of(function, access->b);
}

static inline const graft_helper_info *ir_helper_of(const ir_function *function, const ir_instruction *call)
{
    CORE_ASSERT(ir_ops[call->op].form == IR_FORM_CALL && call->c < function->helpers.count);
    return function->helpers.items[call->c];
}

/* Whether any helper has one of these flags. */
bool ir_has_helper(const ir_function *function, uint32_t flags);

/* Whether an instruction must run even if nothing uses its value. */
static inline bool ir_has_effect(const ir_function *function, const ir_instruction *instruction)
{
    if (instruction->op == IR_CALL) {
        const graft_helper_info *helper = ir_helper_of(function, instruction);
        return !(helper->flags & GRAFT_REMOVABLE) || helper->writes;
    }
    bool is_watched = instruction->aux & (GRAFT_MAY_TRAP | GRAFT_VOLATILE) * IR_MAX_ALIAS_SETS;
    return ir_has(instruction->op, IR_EFFECT) | ((instruction->op == IR_LOAD) & is_watched);
}

/* Visits a block's instructions in order, as `ref`. */
#define IR_EACH(function, block, ref)                                                                   \
    for (ir_ref ref = ir_block_at(function, block)->first; (ref) <= ir_block_at(function, block)->last; \
         (ref)++)                                                                                       \
        if (!ir_has(ir_at(function, ref)->op, IR_UNPINNED))

/* The values that an instruction uses (a snapshot counts as one), by index. */
static inline uint32_t ir_operand_count(const ir_function *function, const ir_instruction *instruction)
{
    unsigned operands = ir_ops[instruction->op].operands;
    if (operands & IR_LIST_A)
        return ir_list_count(function, instruction->a) + ((operands & IR_VALUE_B) && instruction->b);
    return (operands & 1) + (operands >> 1 & 1) + (operands >> 2 & 1);
}

static inline ir_ref *ir_operand(const ir_function *function, ir_instruction *instruction, uint32_t index)
{
    CORE_ASSERT(index < ir_operand_count(function, instruction));
    unsigned operands = ir_ops[instruction->op].operands;
    if (operands & IR_LIST_A)
        return index < ir_list_count(function, instruction->a)
                   ? &ir_list_items(function, instruction->a)[index]
                   : &instruction->b;
    index += !(operands & IR_VALUE_A);
    return index == 0 ? &instruction->a : index == 1 ? &instruction->b : &instruction->c;
}

/* The same values as one run, which is quicker to walk. A call's address is not in it. */
static inline ir_ref *ir_operand_run(const ir_function *function, ir_instruction *instruction,
                                     uint32_t *count)
{
    unsigned operands = ir_ops[instruction->op].operands;
    if (operands & IR_LIST_A) {
        *count = ir_list_count(function, instruction->a);
        return ir_list_items(function, instruction->a);
    }
    *count = (operands & 1) + (operands >> 1 & 1) + (operands >> 2 & 1);
    return (ir_ref *)((char *)instruction + offsetof(ir_instruction, a)) + !(operands & IR_VALUE_A);
}

/* The values in an instruction's own fields, each 0 if there is none, and its list of values or 0. No branch
 * is taken: one on the opcode is mispredicted so often that it would be most of a simple pass's cost. */
typedef struct ir_inputs {
    ir_ref a, b, c;
    ir_list list;
} ir_inputs;

static inline ir_inputs ir_inputs_of(const ir_instruction *instruction)
{
    uint32_t operands = ir_ops[instruction->op].operands;
    return (ir_inputs){
        instruction->a & -(operands / IR_VALUE_A & 1), instruction->b & -(operands / IR_VALUE_B & 1),
        instruction->c & -(operands / IR_VALUE_C & 1), instruction->a & -(operands / IR_LIST_A & 1)};
}

/* A block's successors, by index. A switch may name one several times. */
static inline uint32_t ir_successor_count(const ir_function *function, ir_block_id block)
{
    const ir_instruction *end = ir_at(function, ir_block_at(function, block)->last);
    switch (end->op) {
    case IR_JUMP: return 1;
    case IR_BRANCH: return 2;
    case IR_SWITCH: return ir_list_count(function, end->b) + 1;
    default: return 0;
    }
}

static inline ir_block_id ir_successor(const ir_function *function, ir_block_id block, uint32_t index)
{
    CORE_ASSERT(index < ir_successor_count(function, block) ||
                ir_at(function, ir_block_at(function, block)->last)->op == IR_SWITCH);
    const ir_instruction *end = ir_at(function, ir_block_at(function, block)->last);
    if (end->op == IR_SWITCH)
        return index < ir_list_count(function, end->b) ? ir_list_items(function, end->b)[index] : end->c;
    return index ? end->c : end->b;
}

/* Raw storage, for the builder and for whoever must make exactly what they are told (the parser). */

/* Makes an empty function with no blocks. Copies the name and the signature. */
ir_function *ir_function_new(arena *arena, const char *name, const graft_signature *signature,
                             ir_type pointer_type);
void ir_reserve(ir_function *function, uint32_t count); /* of instructions */

static inline ir_ref ir_append(ir_function *function, ir_instruction instruction, uint32_t position)
{
    if (function->count == function->capacity)
        ir_reserve(function, function->count + 1);
    function->instructions[function->count] = instruction;
    function->positions[function->count] = position;
    return function->count++;
}

ir_block_id ir_add_block(ir_function *function);
/* `items` may be NULL to leave the list for the caller to fill. */
ir_list ir_add_list(ir_function *function, const uint32_t *items, uint32_t count);
uint32_t ir_add_helper(ir_function *function, const graft_helper_info *helper);
/* The `aux` of a load or store. */
uint16_t ir_access(ir_function *function, graft_aliases aliases, unsigned flags);

/* Analyses (graph.c, frequency.c). */

/* Fills the order and every block's predecessors, dominator, loop and frequency. */
void ir_analyse(ir_function *function);
void ir_estimate_frequencies(ir_function *function); /* its last step */

static inline bool ir_dominates(const ir_function *function, ir_block_id above, ir_block_id below)
{
    const ir_block *root = ir_block_at(function, above);
    uint32_t place = ir_block_at(function, below)->tree_first;
    return root->tree_first <= place && place <= root->tree_last;
}

/* Whether `block` is in the loop with this header, or in one inside it. */
bool ir_in_loop(const ir_function *function, ir_block_id block, ir_block_id header);

/* Whether a block of a loop lies on every path from its header back to it. */
bool ir_runs_every_trip(const ir_function *function, ir_block_id block, ir_block_id header);

/* How many times each value is used, by dead code too. Uses by snapshots count once per snapshot. */
uint32_t *ir_count_uses(const ir_function *function);

/* Makes every use of a value use replacements[value] instead, where that is not 0. Follows chains,
 * and leaves the array changed. */
void ir_replace_values(ir_function *function, ir_ref *replacements);

/* Removes trivial block parameters, then all that no effect needs, by turning it into NOPs.
 * Needs and keeps ir_analyse. */
void ir_clean(ir_function *function);

/* Fails the arena with GRAFT_ERROR_INTERNAL unless the function keeps every rule in this
 * file and in graft_ops.def, and every use is dominated by its definition. Runs ir_analyse. */
void ir_verify(ir_function *function);
/* Fails with GRAFT_ERROR_TYPE or GRAFT_ERROR_MISUSE, for only the rules that a builder cannot keep by
 * checking each instruction's types: those of signatures, tail calls, shuffles and dominance. Needs
 * ir_analyse. */
void ir_verify_built(const ir_function *function);

#endif
