/* All that the core knows of a processor: its registers, calling conventions and legal operations, and the
 * hooks that select and encode its instructions. */
#ifndef CORE_TARGET_TARGET_H
#define CORE_TARGET_TARGET_H

#include "core/lower/vector/vector.h"
#include "core/target/machine.h"

typedef struct selector selector;
typedef struct select_condition select_condition;
typedef struct emitter emitter;
typedef struct emit_reference emit_reference;

/* Where a convention puts one part of an argument or result. */
typedef struct target_place {
    uint8_t type;    /* of the part */
    uint8_t reg;     /* or NO_REGISTER for the stack */
    bool is_upper;   /* an f32 in the upper half of a 64-bit float register */
    uint32_t offset; /* from the caller's stack pointer */
} target_place;

/* Registers by class, in the order of use, ending in NO_REGISTER. What does not fit goes on the stack. */
typedef struct target_convention {
    const uint8_t *arguments[CLASS_COUNT], *results[CLASS_COUNT];
} target_convention;

struct target {
    const char *name;
    uint32_t features; /* a bit for each of its family's feature_names */
    bool is_native;    /* this process can run its code */
    ir_type pointer_type;
    bool has_floats, has_vectors; /* without them such values are split into integers */
    vector_target vectors;
    unsigned splitting; /* split_flags, for a 32-bit target */

    /* Registers. The stack pointer and any scratch register of the target's own are in no set. */
    register_set
        registers[MACHINE_TYPE_COUNT]; /* those that may hold each type; lower numbers are tried first */
    /* Float registers that a function with any vector must do without: where a vector fills a pair, the odd
     * ones. A convention may still name them. */
    register_set lost_to_vectors;
    register_set preserved; /* by callees of both conventions; no vector survives a call in a register */
    uint8_t stack_pointer;
    uint8_t pinned[2];                /* preserved ones */
    uint8_t tail_call_register;       /* holds the address: neither preserved nor an argument */
    target_convention conventions[2]; /* by graft_convention */
    /* Optional, for a GRAFT_C convention that lists cannot describe. Fills one place for each target_parts of
     * each type, and returns the bytes of stack used. */
    uint32_t (*place_c)(const target *target, const uint8_t *types, uint32_t count, bool are_results,
                        target_place *places);

    /* For debuggers. */
    uint16_t elf_machine;
    uint8_t dwarf_stack_pointer, dwarf_return_address;

    /* Whether a scalar operation from IR_ADD to IR_FLOAT_TO_UINT_SAT can be selected, or split. `type` is the
     * result's and `operand` that of the first operand. See core/lower/legalise.h for what is never asked. */
    bool (*is_legal)(const target *target, ir_op op, ir_type type, ir_type operand);

    /* Selection (select.h). `select` gets every needed instruction from UNARY to STORE in form,
     * and SWITCH. */
    void (*select)(selector *s, ir_ref ref);
    /* Emits instructions, the last of which jumps to its `label` if the condition holds, and returns that
     * one. Flipping the lowest bit of its `condition` must negate it. */
    machine_instruction *(*select_branch)(selector *s, const select_condition *condition);
    /* Optional. Emits a call instruction of the target's own for this IR_CALL, with operands for the callee
     * only, or returns NULL to have MACHINE_CALL. */
    machine_instruction *(*select_call)(selector *s, ir_ref call);
    /* Only if a place is_upper. `lower` may be 0. */
    machine_value (*join_halves)(selector *s, machine_value lower, machine_value upper);
    machine_value (*upper_half)(selector *s, machine_value whole);

    /* Encoding (emit.h). `encode` gets the target's own opcodes, and the shared ones marked as
     * the target's. */
    void (*encode)(emitter *e, const machine_instruction *instruction);
    /* Any source to a register or the stack, without touching another allocatable register, nor the flags
     * while e->flags_are_live. Between general registers an i32 clears the upper half, even in place. */
    void (*move)(emitter *e, ir_type type, machine_location to, machine_location from);
    /* Loads a general register from a word that emit_literal places. */
    void (*load_literal)(emitter *e, unsigned reg, uint64_t value);
    /* Loads any i32 by one reference, to which `patch` gives the value as its distance. */
    void (*load_hole)(emitter *e, unsigned reg, machine_label hole);
    bool has_plain_immediates; /* those of 32 bits, and such offsets, are four bytes of an instruction */
    bool has_inline_tables;    /* a switch holds its cases, instead of calling emit_jump_table */
    void (*jump)(emitter *e, machine_label to);
    /* Makes a frame that saves `function->saved` and has `function->local_size` bytes (a multiple of 8) at
     * the stack pointer, which ends aligned as calls and vectors need, if there are any. Describes it by
     * emit_frame. */
    void (*prologue)(emitter *e);
    /* Writes the bytes of a reference, `distance` being from its first byte to its label. */
    void (*patch)(const emit_reference *reference, uint8_t *bytes, int32_t distance);
    /* Optional. Rewrites a MACHINE_CALL of a fixed address, which ends here and will end at `final_end`, as a
     * direct call of the same length, if that reaches. */
    void (*bind_call)(uint8_t *end, uintptr_t final_end);
    void (*pad)(uint8_t *bytes, uint32_t size); /* with instructions that do nothing */
    /* Only if it uses windows: as `pad`, but may lengthen the instructions that e->stretchable described. */
    void (*stretch)(uint8_t *bytes, uint32_t size, uint32_t stretchable);
    uint8_t loop_alignment; /* a power of two, at most CODE_ALIGNMENT */

    /* Exits. A stub notes its index without harm to any allocatable register, and jumps to the routine. That
     * opens by putting the stack pointer `size` bytes (which leave it aligned to 16) below the frame's and
     * the 32-bit index there, again without harm. The core then saves registers, passes the arguments, uses
     * MACHINE_CALL, loads the results, closes (which gives the `size` bytes back) and uses MACHINE_RETURN. */
    void (*exit_stub)(emitter *e, uint32_t index, machine_label routine);
    void (*exit_open)(emitter *e, uint32_t size);
    void (*exit_close)(emitter *e, uint32_t size);
    /* Optional. Takes back an instruction flagged MACHINE_UNDONE, at the start of its stub. */
    void (*undo)(emitter *e, const machine_instruction *instruction);
};

typedef struct target_family {
    const char *name;                 /* "x86_64" */
    const char *const *feature_names; /* in lower case, ending in NULL */
    /* If this process runs on the family, stores the processor's features and returns true. */
    bool (*detect)(uint32_t *features);
    /* Fills in a target that has only its name, features and is_native, dropping any feature that needs a
     * missing one. Returns NULL, or why it cannot do with these features. */
    const char *(*configure)(target *target);
} target_family;

/* Ends in NULL (targets/targets.c). */
extern const target_family *const target_families[];

/* Sets up the target of that name, or this machine's for NULL. One that is not this machine's has all its
 * features. `hidden` is NULL or a list as in GRAFT_CPU, "-avx2, -neon", in which other families' names are
 * ignored. Returns NULL, or a static reason. */
const char *target_init(target *target, const char *name, const char *hidden);

/* The types in which the target holds a value, lowest bits first: without a vector unit a vector is four
 * i32, without a float unit a float is an integer, and on a 32-bit target an i64 is two i32. Returns their
 * number. */
unsigned target_parts(const target *target, ir_type type, uint8_t parts[16]);

#endif
