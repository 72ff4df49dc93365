/* Finished code: the tables that describe it, and the protocol of its exits. */
#ifndef CORE_CODE_CODE_H
#define CORE_CODE_CODE_H

#include "graft_ir.h"

#define CODE_ALIGNMENT 64

/* Tables. */

/* Guards that agree in all of this and in where their values are may share one exit. */
typedef struct code_exit {
    uint64_t resume;
    uint32_t position;
    uint32_t offset;      /* of its stub in the code */
    uint32_t first_piece; /* where its values are described, in code_info.pieces */
    uint32_t value_count : 24;
    uint32_t flags : 8; /* graft_guard_flags and IR_FORCED */
} code_exit;

enum code_piece_source { CODE_IN_STATE, CODE_IN_CONSTANTS, CODE_STATE_ADDRESS };

/* Some bytes of a snapshot's value, lowest first: at an offset from the code_exit_state (the frame lies above
 * it) or in code_info.constants. For the address of a stack slot, the offset gives the value itself. */
typedef struct code_piece {
    uint32_t offset : 26;
    uint32_t source : 2;
    uint32_t size_log2 : 3;
    uint32_t is_last : 1; /* of its value */
} code_piece;

typedef struct code_position {
    uint32_t offset, position;
} code_position;

/* A call, by the offset that it returns to. */
typedef struct code_landing {
    uint32_t call, offset; /* `offset` is where the code goes on if the call is unwound */
} code_landing;

typedef struct code_reference {
    uint32_t call, slot; /* `slot` is from the stack pointer */
} code_reference;

typedef struct code_saved_register {
    uint32_t dwarf_number;
    uint32_t offset; /* from the stack pointer */
} code_saved_register;

/* The frame as it is between prologue and epilogue, where the stack pointer does not move. */
typedef struct code_frame {
    uint32_t size; /* from the stack pointer up to the caller's (the canonical frame address) */
    /* Its offset from the stack pointer. Meaningless in code with no call, exit or access that may trap. */
    uint32_t return_address;
    uint32_t saved_count;
    const code_saved_register *saved;
} code_frame;

typedef struct code_info {
    uint32_t size;             /* of the code */
    uint32_t instruction_size; /* constants and jump tables follow the instructions */
    uint32_t exit_state_size;
    uint32_t epilogue; /* where a call that has no landing goes on if it is unwound; 0 if nowhere */
    uint32_t exit_count, piece_count, constant_size, position_count;
    uint32_t landing_count, reference_count, relocation_count;
    bool is_relocatable;
    code_frame frame;
    const code_exit *exits;
    const code_piece *pieces;
    const uint8_t *constants;
    const code_position *positions;   /* by offset */
    const code_landing *landings;     /* by call */
    const code_reference *references; /* by call */
    const uint32_t *relocations;      /* of relocatable code: the offset of each word that is an address */
} code_info;

/* Copies the tables into one block, for free(). NULL when out of memory. */
code_info *code_info_copy(const code_info *info);
/* The size of such a block. Its bytes may be stored anywhere: code_info_restore makes a new block of them. */
size_t code_info_size(const code_info *info);
code_info *code_info_copy_to(void *block, const code_info *info);
code_info *code_info_restore(const void *bytes, size_t size);
/* The host's position for any byte of a call, of an access that may trap, or of an exit's stub.
 * This and code_unwind are safe in a signal handler. */
uint32_t code_position_at(const code_info *info, uint32_t offset);
/* Steps from a stack pointer in this code to the caller's, and gives the return address. */
void code_unwind(const code_info *info, const void **pc, const void **sp);
/* For the call that returns to offset `call`: where it goes on if it is unwound, or 0 if it has no landing.
 */
uint32_t code_landing_of(const code_info *info, uint32_t call);
/* Likewise, its references, whose number it returns. */
uint32_t code_references_of(const code_info *info, uint32_t call, const code_reference **first);

/* Exits. A failing guard saves the registers that hold its values just below the frame, and calls the
 * handler. The function then returns `results` through its epilogue. The handler may longjmp instead. */

typedef struct code_exit_state {
    uint32_t exit; /* an index into code_info.exits */
    uint32_t padding[3];
    graft_bits results[]; /* one for each of the signature's, for the handler to set */
} code_exit_state;

typedef void code_exit_handler(void *user, code_exit_state *state);

/* Stores the exit's value_count values, each zero beyond its width, with split ones joined. */
void code_exit_values(const code_info *info, const code_exit_state *state, graft_bits *values);

/* The stack pointer of the code that exits, for code_unwind. */
static inline const void *code_exit_stack(const code_info *info, const code_exit_state *state)
{
    return (const char *)state + info->exit_state_size;
}

#endif
