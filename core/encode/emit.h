/* The assembler that all targets share: bytes, labels, references that grow with their distance, literal
 * pools and jump tables. Offsets are not final until all is emitted, so all that depends on one is a
 * reference. */
#ifndef CORE_ENCODE_EMIT_H
#define CORE_ENCODE_EMIT_H

#include "core/target/target.h"

/* Room for this many bytes is made before each call of a target's hook. One that needs more asks
 * emit_reserve. */
#define EMIT_ROOM 256

struct emitter {
    uint8_t *next, *end;
    const target *target;
    const machine_function *function;
    bool flags_are_live; /* during a move */
    /* The target's note of the latest instructions, which its `stretch` may lengthen. Labels and references
     * clear it. */
    uint32_t stretchable;
    bool is_hot; /* the current block is worth padding */
};

/* Bytes that target->patch writes once the distance to a label is known. */
struct emit_reference {
    machine_label label;
    uint32_t bits;     /* the target's: the instruction without its distance, say */
    int32_t reach;     /* the short form serves while -reach <= distance <= reach */
    uint8_t kind;      /* the target's */
    uint8_t size;      /* of the short form; when patched, of the form chosen */
    uint8_t long_size; /* 0 if there is no other form: a `reach` that is not 0 is then a limit */
};

void emit_reserve(emitter *e, size_t size);

static inline void emit_8(emitter *e, unsigned byte)
{
    CORE_ASSERT(e->next < e->end);
    *e->next++ = (uint8_t)byte;
}

static inline void emit_32(emitter *e, uint32_t word)
{
    CORE_ASSERT(e->end - e->next >= 4);
    memcpy(e->next, &word, sizeof word);
    e->next += sizeof word;
}

machine_label emit_new_label(emitter *e);
void emit_bind(emitter *e, machine_label label);
void emit_refer(emitter *e, emit_reference reference);
/* Pads here as needed, so that all from here to emit_window_end lies within 32 aligned bytes, short of the
 * last. */
void emit_window_begin(emitter *e);
void emit_window_end(emitter *e);

/* The label of 4, 8 or 16 constant bytes, aligned to their size. With `reach` 0 they follow the code.
 * Otherwise they come within that many bytes after this place, in a pool between two instructions, jumped
 * over if need be; this holds if no hook emits more than EMIT_ROOM bytes without calling emit_pool_within. */
machine_label emit_literal(emitter *e, const void *bytes, uint32_t size, uint32_t reach);
/* Places the pool now if it cannot wait for `size` more bytes. */
void emit_pool_within(emitter *e, uint32_t size);

/* The bits of a LOCATION_CONSTANT, zero beyond its type's width. */
static inline const graft_bits *emit_constant(const emitter *e, machine_location constant)
{
    CORE_ASSERT(constant.kind == LOCATION_CONSTANT);
    return &e->function->constants.items[constant.index];
}

/* While the instruction for an IR_SWITCH is encoded: its cases, with the default at index emit_case_count. */
uint32_t emit_case_count(const emitter *e);
machine_label emit_case_label(const emitter *e, uint32_t index);
/* The label of a table after the code, with each case's signed 32-bit distance from the table's start. */
machine_label emit_jump_table(emitter *e);

/* For the prologue: the fields of code_frame, and each register that it saves. */
void emit_frame(emitter *e, uint32_t size, uint32_t return_address);
void emit_saved_register(emitter *e, uint32_t dwarf_number, uint32_t offset);

#endif
