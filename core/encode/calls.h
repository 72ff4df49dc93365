/* Builds the tables by which collectors and unwinding find their way from a call's return address. */
#ifndef CORE_ENCODE_CALLS_H
#define CORE_ENCODE_CALLS_H

#include "core/encode/assembler.h"

typedef struct landing_pad {
    machine_label resume;
    uint8_t reg;
} landing_pad;

/* Until the layout is final, offsets in the code are labels. */
typedef struct call_tables {
    ARENA_ARRAY(code_reference) references;
    ARENA_ARRAY(code_landing) landings;
    ARENA_ARRAY(landing_pad) pads; /* one for each landing */
} call_tables;

/* Directly after the call is encoded. */
void calls_add(call_tables *tables, assembler *as, const machine_instruction *call);
void calls_emit_pads(call_tables *tables, assembler *as);
/* After assembler_finish. */
void calls_describe(call_tables *tables, const assembler *as, code_info *info);

#endif
