/* What a compilation gives, before it is published. */
#ifndef CORE_CODE_COMPILED_H
#define CORE_CODE_COMPILED_H

#include "core/code/code.h"
#include "core/ir/ir.h"

/* The bytes from `offset` up to the next origin's come from this instruction of the lowered IR, or from none
 * (0) in the prologue, the exit routine and literal pools. */
typedef struct code_origin {
    uint32_t offset;
    ir_ref instruction;
} code_origin;

/* Bytes of a stencil that target->patch writes anew in each copy. */
typedef struct code_hole {
    uint32_t offset;
    uint8_t index;
    bool is_jump;
    const struct emit_reference *reference;
} code_hole;

/* All of it is in the function's arena. code_info_copy keeps the tables for longer. */
typedef struct compiled_code {
    const uint8_t *bytes; /* info->size of them: position independent, entered at the first */
    const code_info *info;
    const ir_function *lowered;
    const code_origin *origins;
    uint32_t origin_count;
    const code_hole *holes;
    uint32_t hole_count;
    /* The ends of the calls of fixed addresses, and the target's `bind_call`. Relocatable code has none. */
    const uint32_t *fixed_calls;
    uint32_t fixed_call_count;
    void (*bind_call)(uint8_t *end, uintptr_t final_end);
} compiled_code;

/* Makes those calls direct that reach from `address`. The bytes are then good for that address only. */
static inline void compiled_bind_calls(const compiled_code *compiled, const void *address)
{
    for (uint32_t i = 0; i < compiled->fixed_call_count; i++)
        compiled->bind_call((uint8_t *)compiled->bytes + compiled->fixed_calls[i],
                            (uintptr_t)address + compiled->fixed_calls[i]);
}

#endif
