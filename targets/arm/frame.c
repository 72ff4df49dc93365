/* The frame, and the exit stubs. From the top: general registers with lr, a run of d registers from d8, and
 * the locals. The stack is aligned to 8, as the C convention has it. */
#include "targets/arm/encode.h"

enum { FIRST_PRESERVED_FLOAT = 8, DWARF_D0 = 256 };

typedef struct frame {
    uint32_t general;     /* a bit for each register pushed, bar lr */
    uint32_t float_count; /* d registers pushed */
    uint32_t local_size;
} frame;

static frame frame_of(const machine_function *function)
{
    uint32_t floats = (uint32_t)(function->saved >> (ARM_D0 + FIRST_PRESERVED_FLOAT));
    frame layout = {(uint32_t)function->saved, floats ? 32 - (uint32_t)__builtin_clz(floats) : 0,
                    function->local_size};
    if (function->has_vectors)
        layout.float_count += layout.float_count & 1;
    /* An even count aligns the stack. Saving one more register for that costs no instruction. */
    if (__builtin_popcount(layout.general) % 2 == 0) {
        uint32_t unused = (uint32_t)function->target->preserved & ~layout.general;
        if (unused)
            layout.general |= unused & -unused;
        else
            layout.local_size += 4;
    }
    return layout;
}

static void put_floats(emitter *e, arm_opcode opcode, uint32_t count)
{
    if (count)
        ARM_PUT(e, opcode, GRAFT_F64, 2 ^ 2 * count, ARM_D0 + FIRST_PRESERVED_FLOAT);
}

void arm_prologue(emitter *e)
{
    frame layout = frame_of(e->function);
    ARM_PUT(e, ARM_PUSH, GRAFT_I32, layout.general, ARM_LR);
    put_floats(e, ARM_VPUSH, layout.float_count);
    arm_put_add(e, ARM_SP, ARM_SP, -(int32_t)layout.local_size);

    uint32_t offset = layout.local_size;
    for (uint32_t i = 0; i < layout.float_count; i++, offset += 8)
        emit_saved_register(e, DWARF_D0 + FIRST_PRESERVED_FLOAT + i, offset);
    EACH_REGISTER(layout.general, reg)
    {
        emit_saved_register(e, (uint32_t)reg, offset);
        offset += 4;
    }
    emit_frame(e, offset + 4, offset);
}

void arm_put_epilogue(emitter *e, unsigned link)
{
    frame layout = frame_of(e->function);
    arm_put_add(e, ARM_SP, ARM_SP, (int32_t)layout.local_size);
    put_floats(e, ARM_VPOP, layout.float_count);
    ARM_PUT(e, ARM_POP, GRAFT_I32, layout.general, link);
}

void arm_exit_stub(emitter *e, uint32_t index, machine_label routine)
{
    arm_put_integer(e, ARM_IP, index);
    arm_jump(e, routine);
}

void arm_exit_open(emitter *e, uint32_t size)
{
    arm_put_add(e, ARM_SP, ARM_SP, -(int32_t)size);
    arm_put_access(e, ARM_STR, GRAFT_I32, ARM_IP, ARM_SP, 0);
}

void arm_exit_close(emitter *e, uint32_t size)
{
    arm_put_add(e, ARM_SP, ARM_SP, (int32_t)size);
}
