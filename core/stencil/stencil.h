/* Copy and patch: the baseline tier.
 *
 * A stencil is a piece of a function, compiled once by the ordinary pipeline, with holes for some of its
 * constants and for where it goes on. Stitching copies stencils one after another and fills the holes, which
 * takes a few nanoseconds for each. All the stencils of a function work in one frame, whose lowest
 * STENCIL_SCRATCH bytes are each one's own while it runs. They pass values on as a tail call does. */
#ifndef CORE_STENCIL_STENCIL_H
#define CORE_STENCIL_STENCIL_H

#include "core/code/compiled.h"
#include "core/encode/emit.h"

typedef struct stencil_hole {
    emit_reference reference; /* of size 0 for four plain bytes, to which the value is added */
    uint16_t offset;
    uint8_t index;
    bool is_jump;
} stencil_hole;

typedef struct graft_stencil {
    uint16_t size, hole_count;
    uint8_t alignment;
    bool is_first, needs_position, is_relocatable;
    uint16_t relocation_count;
    uint32_t frame_bytes; /* the frame's size if the code depends on that, and otherwise 0 */
    code_frame frame;
    const uint8_t *bytes; /* readable up to a multiple of STENCIL_STRIDE */
    const uint32_t *relocations;
    stencil_hole holes[];
} stencil;

enum { STENCIL_STRIDE = 32 };

typedef struct stencil_step {
    const stencil *stencil;
    uint32_t position;
    int32_t holes[HOLE_COUNT]; /* for a jump, the index of a step */
} stencil_step;

/* Needs: legal IR without exits.  Returns one block, for free(). */
stencil *stencil_compile(const ir_function *lowered, const target *target, machine_linkage linkage,
                         bool verifies);

/* The first step makes the frame, and unwinding goes on at the last. */
compiled_code stencil_stitch(arena *arena, const target *target, const stencil_step *steps, uint32_t count);

#endif
