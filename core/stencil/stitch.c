/* Lays steps out, then copies their stencils and fills the holes. */
#include "core/stencil/stencil.h"

enum { LARGEST_CODE = 1 << 24 };

/* Returns where each step begins, and then the end. */
static uint32_t *lay_out(arena *arena, const stencil_step *steps, uint32_t count)
{
    uint32_t *offsets = arena_allocate(arena, ((size_t)count + 1) * sizeof *offsets), size = 0;
    for (uint32_t i = 0; i < count; i++) {
        const stencil *s = steps[i].stencil;
        if (!s || s->is_first != !i || (s->frame_bytes && s->frame_bytes != steps->stencil->frame_bytes))
            arena_fail(arena, GRAFT_ERROR_MISUSE, "step %u has no stencil, or one for another place or frame",
                       i);
        offsets[i] = (size + s->alignment - 1) & -(uint32_t)s->alignment;
        size = offsets[i] + s->size;
        if (size > LARGEST_CODE)
            arena_fail(arena, GRAFT_ERROR_UNSUPPORTED, "the function's code would take more than 16 MB");
    }
    offsets[count] = size;
    return offsets;
}

typedef struct stitcher {
    arena *arena;
    const target *target;
    const uint32_t *offsets;
    uint32_t count;
    uint8_t *bytes;
} stitcher;

static void fill_holes(const stitcher *self, const stencil_step *step, uint32_t index)
{
    const stencil *s = step->stencil;
    for (const stencil_hole *hole = s->holes; hole < s->holes + s->hole_count; hole++) {
        uint32_t at = self->offsets[index] + hole->offset;
        uint32_t value = hole->index == HOLE_OF_NEXT_STEP ? index + 1 : (uint32_t)step->holes[hole->index];
        if (hole->is_jump) {
            if (value - 1 >= self->count - 1)
                arena_fail(self->arena, GRAFT_ERROR_MISUSE, "step %u goes on at the first step, or at none",
                           index);
            value = self->offsets[value] - at;
        }
        if (hole->reference.size) {
            self->target->patch(&hole->reference, self->bytes + at, (int32_t)value);
        } else {
            uint32_t addend;
            memcpy(&addend, s->bytes + hole->offset, sizeof addend);
            value += addend;
            memcpy(self->bytes + at, &value, sizeof value);
        }
    }
}

compiled_code stencil_stitch(arena *arena, const target *target, const stencil_step *steps, uint32_t count)
{
    stitcher self = {arena, target, lay_out(arena, steps, count), count, NULL};
    self.bytes = arena_allocate(arena, self.offsets[count] + STENCIL_STRIDE);
    code_position *positions = arena_allocate(arena, ((size_t)count + 1) * sizeof *positions);
    uint32_t position_count = 0;
    ARENA_ARRAY(uint32_t) relocations = {0};
    bool is_relocatable = true;
    for (uint32_t i = 0; i < count; i++) {
        const stencil *s = steps[i].stencil;
        uint32_t start = self.offsets[i], end = start + s->size;
        for (uint32_t done = 0; done < s->size; done += STENCIL_STRIDE)
            memcpy(self.bytes + start + done, s->bytes + done, STENCIL_STRIDE);
        fill_holes(&self, &steps[i], i);
        if (end < self.offsets[i + 1])
            target->pad(self.bytes + end, self.offsets[i + 1] - end);
        positions[position_count] = (code_position){start, steps[i].position};
        position_count += s->needs_position;
        is_relocatable &= s->is_relocatable;
        for (uint32_t k = 0; k < s->relocation_count; k++)
            ARENA_PUSH(arena, relocations, start + s->relocations[k]);
    }
    code_info *info = ARENA_NEW(arena, code_info, 1);
    *info = (code_info){.size = self.offsets[count],
                        .instruction_size = self.offsets[count],
                        .epilogue = self.offsets[count - 1],
                        .position_count = position_count,
                        .relocation_count = relocations.count,
                        .is_relocatable = is_relocatable,
                        .frame = steps->stencil->frame,
                        .positions = positions,
                        .relocations = relocations.items};
    return (compiled_code){.bytes = self.bytes, .info = info};
}
