/* Builds a function one block at a time, folding, sharing and forwarding as it goes.
 * Trusts its caller: the plugin checks what hosts pass, and ir_verify_built checks the rest.
 * Any function that returns a value may return an older one, or a constant. */
#ifndef CORE_BUILDER_BUILDER_H
#define CORE_BUILDER_BUILDER_H

#include "core/ir/ir.h"

typedef struct ir_builder ir_builder;

/* What a builder does beyond appending. */
enum ir_build_flags {
    IR_BUILD_RAW = 0,
    IR_BUILD_SIMPLIFY = 1, /* constants and identities: makes no opcode that it was not given */
    IR_BUILD_CSE = 2,
    IR_BUILD_FOLD = 4,    /* all other fold rules, which may make any opcode */
    IR_BUILD_MEMORY = 8,  /* forwards loads and drops stores */
    IR_BUILD_RANGES = 16, /* decides comparisons and checks by the ranges of integers */
    IR_BUILD_EXPAND =
        32, /* turns division by constants into multiplication, and floor_div and floor_mod into others */
    IR_BUILD_LOWERING = IR_BUILD_SIMPLIFY | IR_BUILD_CSE,
    IR_BUILD_ALL = IR_BUILD_LOWERING | IR_BUILD_FOLD | IR_BUILD_MEMORY | IR_BUILD_RANGES
};

/* Takes a function with no blocks, and begins its entry block, which has no parameters yet. */
ir_builder *ir_builder_new(ir_function *function, unsigned flags);
/* Turns variables into block parameters, and runs ir_analyse. Every reachable block must have ended. Ends the
 * builder. */
void ir_builder_finish(ir_builder *b);
ir_function *ir_building(const ir_builder *b);
unsigned ir_set_build_flags(ir_builder *b, unsigned flags); /* returns those before */
void ir_set_position(ir_builder *b, uint32_t position);

/* Constants. An integer constant of a vector type fills every lane. */
ir_ref ir_integer(ir_builder *b, ir_type type, int64_t value);
ir_ref ir_float(ir_builder *b, ir_type type, double value);
ir_ref ir_constant(ir_builder *b, ir_type type, const graft_bits *bits);

/* An instruction of a form from UNARY to CHECKED, or STACK_POINTER, with its result type given. */
ir_ref ir_emit(ir_builder *b, ir_instruction instruction);
/* The same, with the type inferred. ir_op2k makes its constant an i32 for shifts and lane indexes. */
ir_ref ir_op1(ir_builder *b, ir_op op, ir_ref x);
ir_ref ir_op2(ir_builder *b, ir_op op, ir_ref x, ir_ref y);
ir_ref ir_op2k(ir_builder *b, ir_op op, ir_ref x, int64_t y);
ir_ref ir_op3(ir_builder *b, ir_op op, ir_ref x, ir_ref y, ir_ref z);
/* Extending, truncating or bitcasting a value to its own type gives the value. */
ir_ref ir_convert(ir_builder *b, ir_op op, ir_type type, ir_ref x);

ir_ref ir_stack_slot(ir_builder *b, uint32_t size);
ir_ref ir_load(ir_builder *b, ir_type type, ir_ref address, int32_t offset, graft_aliases aliases,
               unsigned flags);
void ir_store(ir_builder *b, ir_ref address, int32_t offset, ir_ref value, graft_aliases aliases,
              unsigned flags);

typedef struct ir_call_site {
    const graft_helper_info *helper;
    ir_ref callee; /* or 0 for the helper's address */
    const ir_ref *arguments;
    uint32_t argument_count, result_count;
    const uint8_t *result_types;
} ir_call_site;
/* Stores the results. The counts differ from the helper's signature only once values are split. */
void ir_call_with(ir_builder *b, const ir_call_site *call, ir_ref *results);
/* Calls a helper of at most one result by its signature, and returns that. */
ir_ref ir_call(ir_builder *b, const graft_helper_info *helper, const ir_ref *arguments);

ir_ref ir_snapshot(ir_builder *b, uint64_t resume, const ir_ref *values, uint32_t count);
ir_ref ir_parts(ir_builder *b, ir_type type, const ir_ref *parts, uint32_t count);
/* As the ABI's recall and remember, but the question's values are refs. */
ir_ref ir_recall(ir_builder *b, const graft_question *question);
void ir_remember(ir_builder *b, const graft_question *question, ir_ref result);
/* 1 or 0 if a condition is known to be true or false here, else -1. */
int ir_known_truth(ir_builder *b, ir_ref condition);
void ir_guard(ir_builder *b, ir_ref condition, ir_ref snapshot, unsigned flags);

/* Blocks. All jumps to a block come before ir_begin, unless it is a loop header. Parameters are added before
 * the first jump. ir_branch and ir_switch take any blocks without parameters, and add the edge blocks that
 * the IR needs; ir_fork makes its two successors itself, which is cheaper. */
ir_block_id ir_new_block(ir_builder *b, bool is_loop_header);
ir_ref ir_add_parameter(ir_builder *b, ir_block_id id, ir_type type);
void ir_begin(ir_builder *b, ir_block_id id);
/* Jumps to a new loop header and begins it, as the ABI's begin_search does. */
ir_block_id ir_begin_search(ir_builder *b);
ir_block_id ir_current_block(const ir_builder *b); /* 0 between blocks */
void ir_jump(ir_builder *b, ir_block_id to, const ir_ref *values, uint32_t count);
void ir_branch(ir_builder *b, ir_ref condition, ir_block_id if_true, ir_block_id if_false, unsigned odds);
void ir_fork(ir_builder *b, ir_ref condition, unsigned odds, ir_block_id *if_true, ir_block_id *if_false);
/* Returns the block that it ends. */
ir_block_id ir_switch(ir_builder *b, ir_ref index, const ir_block_id *blocks, uint32_t count,
                      ir_block_id otherwise);
/* After ir_switch has ended `from`: adds to the share of its successor of that index. */
void ir_weigh_case(ir_builder *b, ir_block_id from, uint32_t index, float share);
void ir_return(ir_builder *b, const ir_ref *values, uint32_t count);
void ir_tail_call(ir_builder *b, const ir_call_site *call);
void ir_exit(ir_builder *b, ir_ref snapshot, unsigned flags);
void ir_unreachable(ir_builder *b);

/* Variables are numbered from 1. One that was never set reads as 0. */
uint32_t ir_new_variable(ir_builder *b, ir_type type);
void ir_set_variable(ir_builder *b, uint32_t variable, ir_ref value);
ir_ref ir_get_variable(ir_builder *b, uint32_t number);

#endif
