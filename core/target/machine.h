/* Machine instructions: what selection makes, the allocator fills with registers, and a target encodes.
 *
 * They are in SSA form over machine values. An instruction may stand for a whole sequence, with loops or
 * branches inside it. The allocator puts moves between instructions, and those keep the flags.
 * In a general register an i32 has zeros above it, and an i8 or i16 has anything above it. */
#ifndef CORE_TARGET_MACHINE_H
#define CORE_TARGET_MACHINE_H

#include "core/ir/ir.h"

typedef struct target target;

/* Registers 0 to 31 are general; 32 to 63 hold floats and vectors. */
enum { CLASS_GENERAL, CLASS_FLOAT, CLASS_COUNT };
enum { FIRST_FLOAT_REGISTER = 32, REGISTER_COUNT = 64, NO_REGISTER = 255 };
typedef uint64_t register_set;

static inline register_set register_bit(unsigned reg)
{
    CORE_ASSERT(reg < REGISTER_COUNT);
    return (register_set)1 << reg;
}

static inline unsigned first_register(register_set set)
{
    CORE_ASSERT(set);
    return (unsigned)__builtin_ctzll(set);
}

/* A type that only machine values have: see IR_BOTH. */
enum { DOUBLE_VECTOR = IR_TYPE_COUNT, MACHINE_TYPE_COUNT };

static inline uint32_t slot_size_of(ir_type type)
{
    return (unsigned)type == DOUBLE_VECTOR ? 32 : ir_is_vector(type) ? 16 : 8;
}

static inline unsigned class_of_type(ir_type type)
{
    return type >= GRAFT_F32;
}

static inline register_set class_registers(unsigned class)
{
    return (register_set)UINT32_MAX << (class * FIRST_FLOAT_REGISTER);
}

#define EACH_REGISTER(set, reg)                                                                          \
    for (register_set left_##reg = (set), reg; left_##reg && ((reg) = first_register(left_##reg), true); \
         left_##reg &= left_##reg - 1)

/* An ir_ref is the machine value of the same number; temporaries follow. 0 is none. Constants and stack slots
 * need no instruction: the allocator makes them where they are used. */
typedef uint32_t machine_value;
typedef uint32_t machine_label; /* a block's label is its ir_block_id */

enum machine_role {
    ROLE_USE,       /* read from a register, which a ROLE_DEF may then overwrite */
    ROLE_USE_ANY,   /* the same, or left in its stack slot, and then `reg` is NO_REGISTER */
    ROLE_KEEP,      /* a snapshot's value or a jump's: anywhere, and intact after the instruction's writes.
                     * A call's is a reference, and always in its slot */
    ROLE_DEF,       /* written after all uses are read */
    ROLE_DEF_EARLY, /* written at any time: shares no use's register. If nothing reads it, a temporary */
    ROLE_DEF_TIED   /* starts as a copy of the next operand, a ROLE_USE, which is given the same register.
                     * No other use shares it, unless it is of the same value */
};

typedef struct machine_operand {
    machine_value value; /* 0 for an operand that is left out; its `reg` stays NO_REGISTER */
    uint8_t role;
    uint8_t
        reg; /* the register that it must be in, or NO_REGISTER; after allocation, the one that it is in */
    bool is_last;   /* from liveness: the value is dead after this instruction */
    bool is_stored; /* from the scan, for a ROLE_KEEP in a register: its slot holds it too */
} machine_operand;

enum machine_flags {
    MACHINE_READS_FLAGS = 1, /* the flags must reach it, or pass through it, from an earlier instruction */
    MACHINE_COMMUTES = 2,    /* the two uses after its ROLE_DEF_TIED may be exchanged; if it reads the flags,
                              * that flips the lowest bit of its `condition` */
    MACHINE_UNDONE = 4, /* its exit calls target->undo, so its writes may overwrite the snapshot's values */
    MACHINE_CALLS = 8,  /* destroys all registers that are not preserved */
    MACHINE_MAY_TRAP = 16,
    MACHINE_LANDS = 32 /* a call whose first def is whether it was unwound */
};

enum machine_opcode {
    /* The core's own. */
    MACHINE_ENTRY,       /* defines the parameters that come in registers */
    MACHINE_COPY,        /* def, use: target->move, unless both have one register */
    MACHINE_CLEAR_UPPER, /* def, use: target->move of an i32, always */
    MACHINE_LOAD_STACK,  /* def; `offset` is from the stack pointer, or if `bits` is 1 from the caller's */
    MACHINE_STORE_STACK, /* use; likewise */
    MACHINE_ADDRESS,     /* def: target->load_literal of `immediate`, as a relocation */
    MACHINE_HOLE,        /* def: target->load_hole of hole `immediate` */
    MACHINE_CONTINUE,    /* in a stencil, jumps to the step that hole `immediate` names */
    MACHINE_JUMP,
    MACHINE_EXIT,
    /* The target encodes these. A callee is operand 0, or if that is left out, the address in `immediate`. */
    MACHINE_CALL,
    MACHINE_TAIL_CALL, /* epilogue and jump; operand 0 is always there */
    MACHINE_RETURN,    /* epilogue and return */
    MACHINE_UNREACHABLE,
    MACHINE_FIRST_TARGET_OPCODE
};

typedef struct machine_instruction {
    machine_operand *operands;
    uint32_t operand_count; /* a snapshot's values, or a call's, follow the operands that selection gave */
    ir_ref origin;
    machine_label label; /* when it is encoded: where a branch goes, or its exit's stub */
    ir_ref exit;         /* the IR instruction whose exit it may take, or 0 */
    uint32_t first_move; /* the allocator's moves before it run up to the next instruction's first_move */
    uint16_t opcode;
    uint8_t flags;

    /* The rest means what the target likes. */
    uint8_t type, condition, shift, mode, lane;
    uint32_t bits;
    int32_t offset;
    int64_t immediate;
} machine_instruction;

enum machine_location_kind {
    LOCATION_REGISTER, /* `index` is its number */
    LOCATION_STACK,    /* the memory `index` bytes above the stack pointer */
    LOCATION_ADDRESS,  /* as a source: the stack pointer plus `index` */
    LOCATION_CONSTANT  /* as a source: emit_constant gives the bits */
};

typedef struct machine_location {
    uint32_t kind, index;
} machine_location;

typedef struct machine_move {
    machine_location to, from;
    ir_type type;
} machine_move;

enum machine_value_kind {
    VALUE_COMPUTED,
    VALUE_PERMANENT, /* always in register `home`: the stack pointer, or a pinned parameter */
    VALUE_CONSTANT,  /* constants[home] */
    VALUE_ADDRESS    /* the stack pointer plus `home` */
};

typedef struct machine_value_info {
    uint8_t type, kind;
    uint32_t home; /* for a computed value that is spilled, its slot's offset from the stack pointer */
} machine_value_info;

typedef struct machine_block {
    uint32_t first, end;         /* its instructions; the last one ends it */
    machine_operand *parameters; /* after allocation, one whose `reg` is NO_REGISTER is in its slot */
    uint32_t parameter_count;
    bool is_cold;
} machine_block;

/* What a function promises to whatever calls or keeps it. */
typedef struct machine_linkage {
    /* Each absolute address is a word that code_info.relocations lists: each IR_ADDRESS, and each callee.
     * Selection clears this if it finds an access to a constant address. */
    bool is_relocatable;
    /* The bytes for arguments on the stack that its caller has set aside at least, and that it sets aside for
     * its own callees. A tail call may fill them. */
    uint32_t argument_room;
    /* See core/stencil/stencil.h. Its frame has that many bytes beyond the scratch space; only the first
     * stencil makes it. */
    bool is_stencil, is_first_stencil;
    uint32_t stencil_frame;
} machine_linkage;

/* In a stencil, the IR_ADDRESS of a constant from 1 up stands for a hole. As the callee of a tail call it
 * names the step to go on at, and the one after the last hole is the next step. */
enum { HOLE_COUNT = 6, HOLE_OF_NEXT_STEP = HOLE_COUNT, STENCIL_SCRATCH = 320 };

/* Its index, or -1. */
static inline int machine_hole_of(const ir_function *ir, ir_ref ref)
{
    const ir_instruction *address = ir_at(ir, ref);
    uint64_t index = address->op == IR_ADDRESS ? (uint64_t)ir_constant_value(ir, address->a) - 1 : UINT64_MAX;
    return index <= HOLE_OF_NEXT_STEP ? (int)index : -1;
}

typedef struct machine_function {
    arena *arena;
    const ir_function *ir; /* the graph is the IR's */
    const target *target;
    machine_linkage linkage;
    machine_block *blocks; /* by ir_block_id */
    ir_block_id *order;    /* the IR's order, with the cold blocks last; instructions are in this order too */
    uint32_t block_count;  /* in the order */
    machine_instruction *instructions; /* one more follows the last, for its first_move */
    uint32_t instruction_count;
    ARENA_ARRAY(machine_value_info) values;
    ARENA_ARRAY(graft_bits) constants;
    machine_move *moves;

    bool has_vectors, has_doubles, has_calls;
    bool needs_frame; /* it calls, exits, may trap or has stack slots: the return address must be saved */
    register_set permanent; /* taken by VALUE_PERMANENT */
    register_set saved;     /* preserved registers that it writes */
    uint32_t local_size;    /* outgoing arguments, then stack slots, then spills */
} machine_function;

/* Operands, for selection. */

static inline machine_operand machine_operand_of(machine_value value, enum machine_role role)
{
    return (machine_operand){value, (uint8_t)role, NO_REGISTER, false, false};
}

static inline machine_operand use(machine_value value)
{
    return machine_operand_of(value, ROLE_USE);
}

static inline machine_operand use_any(machine_value value)
{
    return machine_operand_of(value, ROLE_USE_ANY);
}

static inline machine_operand def(machine_value value)
{
    return machine_operand_of(value, ROLE_DEF);
}

static inline machine_operand def_early(machine_value value)
{
    return machine_operand_of(value, ROLE_DEF_EARLY);
}

static inline machine_operand def_tied(machine_value value)
{
    return machine_operand_of(value, ROLE_DEF_TIED);
}

/* For a ROLE_USE, ROLE_DEF or ROLE_DEF_EARLY. */
static inline machine_operand in_register(machine_operand operand, unsigned reg)
{
    operand.reg = (uint8_t)reg;
    return operand;
}

static inline bool machine_is_def(const machine_operand *operand)
{
    return operand->role >= ROLE_DEF;
}

static inline machine_location register_location(unsigned reg)
{
    return (machine_location){LOCATION_REGISTER, reg};
}

static inline machine_location stack_location(uint32_t offset)
{
    return (machine_location){LOCATION_STACK, offset};
}

/* Where an operand is, after allocation. A general value fills a whole pointer-sized slot. */
static inline machine_location machine_location_of(const machine_function *function,
                                                   const machine_operand *operand)
{
    static const uint8_t kinds[] = {LOCATION_STACK, LOCATION_REGISTER, LOCATION_CONSTANT, LOCATION_ADDRESS};
    const machine_value_info *info = &function->values.items[operand->value];
    return operand->reg != NO_REGISTER ? register_location(operand->reg)
                                       : (machine_location){kinds[info->kind], info->home};
}

/* The parts of one of a snapshot's values. Each that is no constant has a ROLE_KEEP operand, in
 * this order. */
static inline const ir_ref *machine_snapshot_parts(const ir_function *ir, const ir_ref *value,
                                                   uint32_t *count)
{
    const ir_instruction *instruction = ir_at(ir, *value);
    *count = instruction->op == IR_PARTS ? ir_list_count(ir, instruction->a) : 1;
    return instruction->op == IR_PARTS ? ir_list_items(ir, instruction->a) : value;
}

#endif
