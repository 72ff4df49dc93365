/* The state of preparing a function, and its stack of operands.
 *
 * local.get and constants emit nothing: the operand remembers where its value is until an instruction uses
 * it. local.set redirects the instruction before it. Most wasm instructions thus vanish. */
#ifndef WASM_VM_PREPARER_H
#define WASM_VM_PREPARER_H

#include "hosts/wasm/vm/code.h"
#include "hosts/wasm/vm/reader.h"

#define NONE UINT32_MAX

enum {
    DEFERRED_DEPTH = 8, /* only this many operands, from the top, may lie outside their own slots */
};

typedef struct {
    wasm_type type;
    uint32_t slot; /* its own, a local's, or NONE for a constant */
    uint64_t bits;
    uint32_t references; /* the list from it down, if it is among the `listed` */
} operand;

typedef struct {
    const wasm_signature *signature;
    uint32_t height;
    uint32_t header;        /* the first instruction, if it is a loop */
    uint32_t branches;      /* to its end, chained through c */
    uint32_t skip;          /* the branch to its else */
    uint32_t handler;       /* the number, from 1, of the innermost block whose handlers apply here; or 0 */
    uint32_t throws;        /* the branches to its own handlers, chained */
    const uint8_t *clauses; /* of a try_table */
    bool is_catching;       /* a legacy try past its body. The exception is its lowest operand */
    uint32_t stub;          /* the latest code that moves a br_table's values for it */
} control;

typedef struct {
    const wasm_module *module;
    wasm_code *code;
    wasm_reader reader;
    WASM_ARRAY(wasm_instruction) instructions;
    WASM_ARRAY(uint32_t) offsets;
    WASM_ARRAY(wasm_type) types;
    WASM_ARRAY(operand) stack;
    WASM_ARRAY(control) controls;
    WASM_ARRAY(uint32_t) constant_jumps; /* backward branches that only a CONSTANT leads to */
    WASM_ARRAY(wasm_access) accesses;
    WASM_ARRAY(wasm_stack_map) stack_maps;
    WASM_ARRAY(wasm_safepoint) safepoints;
    WASM_ARRAY(wasm_reference_link) reference_links;
    uint32_t listed; /* how many operands, from the bottom, have not changed since the last safepoint */
    uint32_t last_label;
    uint32_t offset;    /* of the instruction being read */
    uint32_t producer;  /* the last instruction, if it made the top operand and no label follows it */
    uint8_t checkpoint; /* for the next instruction */
    bool is_dead;
    jmp_buf no_memory;
} preparer;

#define RESERVE(p, array, extra) (WASM_RESERVE(array, extra) ? (void)0 : longjmp((p)->no_memory, 1))
#define APPEND(p, array) (RESERVE(p, array, 1), &(array).items[(array).count++])
#define EMIT(p, ...) emit(p, (wasm_instruction){.opcode = __VA_ARGS__})
#define PRODUCE(p, type, ...) produce(p, type, (wasm_instruction){.opcode = __VA_ARGS__})

/* Field by field, and always inline: a wide copy would stall behind the narrow stores that made the argument.
 */
__attribute__((always_inline)) static inline uint32_t emit(preparer *p, wasm_instruction given)
{
    *APPEND(p, p->offsets) = p->offset;
    *APPEND(p, p->instructions) =
        (wasm_instruction){given.opcode, given.type, .lane = given.lane,         given.to, given.a,
                           given.b,      given.c,    .checkpoint = p->checkpoint};
    p->checkpoint = 0;
    p->producer = NONE;
    return p->instructions.count - 1;
}

static inline uint32_t own_slot(const preparer *p, uint32_t height)
{
    return (p->code->local_count + height) * sizeof(wasm_value);
}

static inline void move(preparer *p, uint32_t to, const operand *from)
{
    bool is_narrow = from->type == TYPE_I32 || from->type == TYPE_F32;
    uint16_t copy = from->type == TYPE_V128 ? WASM_COPY_128 : is_narrow ? WASM_COPY_32 : WASM_COPY_64;
    if (from->slot == NONE)
        EMIT(p, WASM_CONSTANT, .type = from->type, .to = to, .b = (uint32_t)from->bits,
             .c = from->bits >> 32);
    else if (from->slot != to)
        EMIT(p, copy, .type = from->type, .to = to, .a = from->slot);
}

static inline void settle(preparer *p, uint32_t height)
{
    if (p->stack.items[height].slot == own_slot(p, height))
        return;
    p->listed = height < p->listed ? height : p->listed;
    move(p, own_slot(p, height), &p->stack.items[height]);
    p->stack.items[height].slot = own_slot(p, height);
}

static inline uint32_t lowest_deferred(const preparer *p, uint32_t count)
{
    count = count < DEFERRED_DEPTH ? count : DEFERRED_DEPTH;
    return p->stack.count > count ? p->stack.count - count : 0;
}

/* Puts the top `count` operands in their own slots. */
static inline void settle_top(preparer *p, uint32_t count)
{
    for (uint32_t height = lowest_deferred(p, count); height < p->stack.count; height++)
        settle(p, height);
}

static inline void push(preparer *p, wasm_type type, uint32_t slot, uint64_t bits)
{
    if (p->stack.count >= DEFERRED_DEPTH)
        settle(p, p->stack.count - DEFERRED_DEPTH);
    p->listed = p->stack.count < p->listed ? p->stack.count : p->listed;
    *APPEND(p, p->stack) = (operand){type, slot, bits, 0};
    if (p->code->local_count + p->stack.count > p->code->slot_count)
        p->code->slot_count = p->code->local_count + p->stack.count;
    p->producer = NONE;
}

static inline void push_settled(preparer *p, const wasm_type *types, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        push(p, types[i], own_slot(p, p->stack.count), 0);
}

static inline operand *top(preparer *p)
{
    return &p->stack.items[p->stack.count - 1];
}

/* The slot of the top operand, which stays. */
static inline uint32_t peek(preparer *p)
{
    if (top(p)->slot == NONE)
        settle(p, p->stack.count - 1);
    return top(p)->slot;
}

static inline uint32_t pop(preparer *p)
{
    uint32_t slot = peek(p);
    p->producer = NONE;
    p->stack.count--;
    return slot;
}

static inline bool is_made_by(const preparer *p, uint32_t opcode)
{
    return p->producer != NONE && p->instructions.items[p->producer].opcode == opcode;
}

/* Takes back the instruction of one operand that made the top one, which becomes that operand again. */
static inline void undo_producer(preparer *p, wasm_type operand_type)
{
    const wasm_instruction *undone = &p->instructions.items[p->producer];
    top(p)->type = operand_type;
    top(p)->slot = undone->a;
    p->checkpoint = undone->checkpoint;
    p->offsets.count = --p->instructions.count;
    /* What is in its own slot has no other reader, so the last instruction to write there made it. */
    bool follows_maker = !undone->checkpoint && p->instructions.count > p->last_label &&
                         undone->a == undone->to && undone[-1].to == undone->a &&
                         wasm_makes_scalar(undone[-1].opcode);
    p->producer = follows_maker ? p->instructions.count - 1 : NONE;
}

/* Pops operands that must be adjacent, and returns the slot of the first. */
static inline uint32_t pop_adjacent(preparer *p, uint32_t count)
{
    settle_top(p, count);
    p->stack.count -= count;
    return own_slot(p, p->stack.count);
}

__attribute__((always_inline)) static inline void produce(preparer *p, wasm_type type,
                                                          wasm_instruction instruction)
{
    push_settled(p, &type, 1);
    instruction.to = top(p)->slot;
    instruction.type = type;
    p->producer = emit(p, instruction);
}

#endif
