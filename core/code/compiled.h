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
} compiled_code;

#endif
