/* A host computes a value where its bytecode stands, though often only a slow path or one arm wants it.
 * Sinking keeps the operands alive for longer instead, so it is done where that takes no further register, or
 * where the block is cold. Values stay in their loop. */
#include "core/opt/sink.h"

#define SEVERAL_BLOCKS UINT32_MAX
#define RARER 0.75f
enum { MOST_PER_BLOCK = 32 }; /* the rewriter recurses along a chain of them */

static void note_uses(const ir_function *function, ir_block_id *used_in, ir_ref user, ir_block_id block)
{
    ir_instruction *instruction = ir_at(function, user);
    for (uint32_t i = 0, count = ir_operand_count(function, instruction); i < count; i++) {
        ir_ref used = *ir_operand(function, instruction, i);
        if (ir_at(function, used)->op == IR_SNAPSHOT && used_in[used] != block)
            note_uses(function, used_in, used, block);
        used_in[used] = !used_in[used] || used_in[used] == block ? block : SEVERAL_BLOCKS;
    }
}

static bool is_worth_sinking(const ir_function *function, const ir_instruction *instruction, ir_block_id from,
                             ir_block_id to)
{
    if (!ir_has(instruction->op, IR_PURE) || !to || to == SEVERAL_BLOCKS || to == from)
        return false;
    const ir_block *source = ir_block_at(function, from), *target = ir_block_at(function, to);
    bool has_one_operand = !instruction->c && (!instruction->b || ir_is_constant(function, instruction->b));
    /* A load and its extension are one machine instruction. */
    bool extends_load = (instruction->op == IR_ZEXT || instruction->op == IR_SEXT) &&
                        ir_at(function, instruction->a)->op == IR_LOAD;
    return source->loop == target->loop && target->frequency < source->frequency * RARER && !extends_load &&
           (has_one_operand || (target->is_cold && !source->is_cold));
}

bool *sink_choose(const ir_function *function)
{
    ir_block_id *used_in = ARENA_NEW(function->arena, ir_block_id, function->count);
    bool *is_sunk = ARENA_NEW(function->arena, bool, function->count);
    uint8_t *received = ARENA_NEW(function->arena, uint8_t, function->blocks.count);
    /* Backwards, so that all of a value's users have their places before it is met. */
    for (uint32_t i = function->order.count; i-- > 0;) {
        ir_block_id block = function->order.items[i];
        for (ir_ref ref = ir_block_at(function, block)->last; ref >= ir_block_at(function, block)->first;
             ref--) {
            if (ir_has(ir_at(function, ref)->op, IR_UNPINNED))
                continue;
            is_sunk[ref] = is_worth_sinking(function, ir_at(function, ref), block, used_in[ref]) &&
                           received[used_in[ref]] < MOST_PER_BLOCK;
            if (is_sunk[ref])
                received[used_in[ref]]++;
            note_uses(function, used_in, ref, is_sunk[ref] ? used_in[ref] : block);
        }
    }
    return is_sunk;
}
