/* Prepared code: a function's body as instructions over numbered slots, with no operand stack and no blocks.
 * The interpreter runs it and the adapter translates it, so a position in it means the same to both.
 *
 * A frame holds the parameters, the other locals, and then one slot for each height of the operand stack.
 * Arguments are adjacent slots, where the callee's frame begins; its results replace them. */
#ifndef WASM_CODE_H
#define WASM_CODE_H

#include "hosts/wasm/vm/module.h"
#include "hosts/wasm/vm/opcodes.h"

typedef union {
    uint8_t bytes[16];
    uint32_t i32;
    uint64_t i64;
    float f32;
    double f64;
    void *reference; /* see wasm_object */
} wasm_value;

/* Besides the rows of opcodes.def (to = a OP b), prepared code holds:
 *
 *   a row plus WASM_IMMEDIATE   b is the second operand itself, or what an integer store writes,
 * sign-extended a load or a store           a is the address, c the offset; b is the value, or the vector for
 * a lane one of those plus WASM_WIDE c is its place in `accesses`, since it is not to a first memory of 32
 * bits v128.const, i8x16.shuffle   c is where the sixteen bytes lie in the file COPY_32, COPY_64, COPY_128 to
 * = a CONSTANT                    to = the bits c:b SELECT, v128.bitselect      to = c ? a : b BR, BR_IF,
 * BR_UNLESS        test a; go c instructions forward, or back if it is negative. The conditional ones count
 * in `to` how often they went, in b how often not BR_TABLE                    b + 1 BR instructions follow,
 * and a picks one, which counts that in `to` RETURN                      the b results begin at a CALL
 * function c, with the arguments at a; b counts the calls CALL_INDIRECT               element b (a `type`) of
 * table `to`, whose type must be c; arguments at a CALL_REF                    reference b, of type c; the
 * arguments are at a RETURN_CALL...              as those three THROW                       makes an
 * exception of tag b from the c operands at a, and leaves it there THROW_REF                   makes
 * exception a the pending one; a BR or an UNWIND follows BR_THROWN                   goes as BR does if the
 * call before it threw, and counts that in `to`. Without one, a call unwinds UNWIND leaves the function with
 * the exception pending CATCH, HAS_TAG              to = the exception, which stops pending; to = whether a
 * has tag c LOOP                        the header of loop number c; counts down `to` GLOBAL_GET, GLOBAL_SET
 * global c REF_IS_NULL, REF_FUNC       to = whether a is null; to = function c REF_TEST, REF_CAST          to
 * = whether a has the type whose bits are c:b; traps unless it has REF_AS_NON_NULL             traps if a is
 * null REF_I31, I31_GET_S or _U, ARRAY_LEN    to = that of a STRUCT_GET, STRUCT_SET      to = the field of a
 * at offset c; that field = b ARRAY_GET, ARRAY_SET        to = element b of a; that element = c STRUCT_NEW,
 * ARRAY_NEW_FIXED as THROW, for type b. Fields past the operands have their defaults the bulk instructions
 * the operands, and then the result, begin at a; b and c are the immediates, and `to` has the operands' types
 */
enum {
    WASM_COPY_32 = WASM_OPCODE_COUNT,
    WASM_COPY_64,
    WASM_COPY_128,
    WASM_CONSTANT,
    WASM_BR_UNLESS,
    WASM_BR_THROWN,
    WASM_UNWIND,
    WASM_HAS_TAG,
    WASM_IMMEDIATE,
    WASM_WIDE = WASM_IMMEDIATE + 0x100,
    WASM_PREPARED_COUNT = WASM_WIDE + WASM_FIRST_MISC,
};

enum { WASM_SIGNED = 0x80, WASM_MOST_BULK_OPERANDS = 5 };

typedef struct {
    uint16_t opcode;
    wasm_type type; /* of what is copied, selected, made or stored in a global */
    union {
        uint8_t lane;
        bool is_case;          /* of a BR: it is an entry of a BR_TABLE, and not the last */
        uint8_t operand_count; /* of a bulk instruction */
        uint8_t storage;       /* of a field or an element: its wasm_type, perhaps plus WASM_SIGNED */
    };
    uint32_t to, a, b, c; /* slots are given as byte offsets into the frame */
    uint16_t handler;     /* see superinstructions.h */
    /* If tiers can change just before it, the height of the operand stack plus 1, and otherwise 0. Each run
     * of straight-line code begins so, and every LOOP. */
    uint8_t checkpoint;
    bool was_reached; /* the tier's */
} wasm_instruction;

/* The types of the operands at a checkpoint that has any. */
typedef struct {
    uint32_t instruction, first_type;
} wasm_stack_map;

/* The operands that are references, at an instruction under which a collection may come, are a list from
 * the top down. Lists share their tails, so that a high stack costs no quadratic space. */
typedef struct {
    uint32_t slot, below; /* `below` is 1 + a place in wasm_code.reference_links, or 0 */
} wasm_reference_link;

typedef struct {
    uint32_t instruction, top; /* `top` is as `below` */
} wasm_safepoint;

typedef struct {
    wasm_instruction *instructions;
    uint32_t *offsets; /* where each instruction comes from in the file */
    wasm_type *types;  /* of the locals; then of the operand stacks at checkpoints */
    wasm_stack_map *stack_maps;
    wasm_access *accesses;
    wasm_safepoint *safepoints; /* those with any references */
    wasm_reference_link *reference_links;
    bool has_tail_calls, has_reference_locals;
    uint32_t count, loop_count, stack_map_count, safepoint_count;
    uint32_t local_count, slot_count;
    /* The bytes of instructions that the interpreter has run, and whatever the tier adds or takes. It is kept
     * only at jumps and at the ends of an activation, and so is off by less than the code's size during one.
     */
    int64_t heat;
} wasm_code;

/* Checkpoints list the stack's types, which must not cost quadratic space; so there are none above this
 * height. */
enum { WASM_MAX_CHECKPOINT_HEIGHT = 64 };

/* Prepares function `index`. False if there is no memory. */
bool wasm_prepare(const wasm_module *module, uint32_t index, wasm_code *code);
/* Prepares a constant expression as a function without parameters, and moves `at` past it. */
bool wasm_prepare_constant(const wasm_module *module, wasm_constant *at, wasm_type type, wasm_code *code);
void wasm_code_free(wasm_code *code);

/* The type of an operand at a checkpoint. */
wasm_type wasm_operand_type(const wasm_code *code, uint32_t index, uint32_t height);

/* The list of a safepoint's operands that are references, as wasm_safepoint.top. */
uint32_t wasm_references_at(const wasm_code *code, uint32_t index);

#define WASM_HEAT(instructions) ((int64_t)(instructions) * (int64_t)sizeof(wasm_instruction))

static inline bool wasm_is_branch(const wasm_instruction *instruction)
{
    return instruction->opcode == WASM_BR || instruction->opcode == WASM_BR_IF ||
           instruction->opcode == WASM_BR_UNLESS || instruction->opcode == WASM_BR_THROWN;
}

/* Whether it is a row with a result, which so goes to `to`. */
static inline bool wasm_makes_scalar(uint32_t opcode)
{
    uint32_t row = opcode - (opcode >= WASM_IMMEDIATE ? WASM_IMMEDIATE : 0);
    return row < 0x100 && wasm_opcodes[row].form != FORM_NONE && wasm_opcodes[row].result;
}

static inline bool wasm_is_tail_call(uint32_t opcode)
{
    return opcode == WASM_RETURN_CALL || opcode == WASM_RETURN_CALL_INDIRECT ||
           opcode == WASM_RETURN_CALL_REF;
}

/* Whether a collection may come while it runs, and its frame is still there. */
static inline bool wasm_is_safepoint(uint32_t opcode)
{
    return (opcode >= WASM_CALL && opcode <= WASM_RETURN_CALL_REF && !wasm_is_tail_call(opcode)) ||
           opcode == WASM_THROW || opcode == WASM_STRUCT_NEW ||
           (opcode >= WASM_ARRAY_NEW && opcode <= WASM_ARRAY_NEW_ELEM);
}

/* Whether control never goes on to the next instruction. */
static inline bool wasm_ends_flow(uint32_t opcode)
{
    return opcode == WASM_BR || opcode == WASM_RETURN || opcode == WASM_UNREACHABLE ||
           opcode == WASM_UNWIND || wasm_is_tail_call(opcode);
}

/* The low four bits tell the types of values apart. */
static inline wasm_type wasm_bulk_operand_type(const wasm_instruction *bulk, uint32_t index)
{
    return TYPE_REF | (bulk->to >> 4 * index & 15);
}

static inline uint64_t wasm_wide_bits(const wasm_instruction *instruction)
{
    return (uint64_t)instruction->c << 32 | instruction->b;
}

static inline wasm_value *wasm_slot(wasm_value *frame, uint32_t offset)
{
    return (wasm_value *)((char *)frame + offset);
}

/* Copies no more than the type holds: a wide load would stall behind the narrow store that made the value. */
static inline void wasm_copy_value(wasm_value *to, const wasm_value *from, wasm_type type)
{
    if (type == TYPE_I32 || type == TYPE_F32)
        to->i32 = from->i32;
    else if (type != TYPE_V128)
        to->i64 = from->i64;
    else
        *to = *from;
}

#endif
