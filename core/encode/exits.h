/* Builds the table of exits, their stubs, and the one routine that all stubs lead to. */
#ifndef CORE_ENCODE_EXITS_H
#define CORE_ENCODE_EXITS_H

#include "core/encode/assembler.h"

typedef struct exit_stub {
    machine_label label;
    const machine_instruction *instruction;
} exit_stub;

typedef struct exit_builder {
    assembler *as;
    ARENA_ARRAY(code_exit) exits;
    ARENA_ARRAY(exit_stub) stubs; /* one for each exit */
    ARENA_ARRAY(code_piece) pieces;
    ARENA_ARRAY(uint8_t) constants;
    uint32_t *constant_offsets; /* by index in machine_function.constants: 1 + where it is in `constants` */
    register_set registers;     /* those that any exit reads */
    uint32_t register_offsets[CLASS_COUNT], register_sizes[CLASS_COUNT];
    uint32_t state_size;
    machine_label routine;
} exit_builder;

/* After the prologue. */
void exits_init(exit_builder *builder, assembler *as);
/* The exit of an allocated instruction, by its index. */
uint32_t exits_add(exit_builder *builder, const machine_instruction *instruction);
void exits_emit_stub(exit_builder *builder, uint32_t index);
/* It runs on into an epilogue, which the caller emits. */
void exits_emit_routine(exit_builder *builder, code_exit_handler *handler, void *user);
/* After assembler_finish. */
void exits_describe(exit_builder *builder, code_info *info);

#endif
