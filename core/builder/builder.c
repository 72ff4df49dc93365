/* Builds values: each goes through folding, then value numbering, before it is appended. */
#include "core/builder/builder_state.h"
#include "core/builder/fold.h"
#include "core/builder/forwarding.h"
#include "core/builder/range.h"

ir_builder *ir_builder_new(ir_function *function, unsigned flags)
{
    arena *arena = arena_borrow(function->arena);
    ir_builder *b = ARENA_NEW(arena, ir_builder, 1);
    b->scratch = arena;
    b->function = function;
    b->flags = flags;
    ARENA_RESERVE(arena, b->values, function->capacity);
    ARENA_RESERVE(arena, b->blocks, function->blocks.capacity);
    builder_reserve_table(b, function->capacity * 3 / 4);
    ARENA_PUSH(arena, b->values, (builder_value){0});
    ARENA_PUSH(arena, b->blocks, (builder_block){0});
    ARENA_PUSH(arena, b->bounds, (builder_bounds){0});
    ARENA_PUSH(arena, b->variables, (builder_variable){0});
    ARENA_PUSH(arena, b->writes,
               ((builder_write){.aliases = GRAFT_ALIAS_ALL, .group_aliases = GRAFT_ALIAS_ALL}));
    ir_begin(b, ir_new_block(b, false));
    return b;
}

void ir_builder_finish(ir_builder *b)
{
    if (b->current)
        arena_fail(b->scratch, GRAFT_ERROR_MISUSE, "block %u is still open", b->current);
    ir_analyse(b->function);
    if (b->events.count)
        builder_resolve_variables(b);
    arena_give_back(b->scratch);
}

ir_function *ir_building(const ir_builder *b)
{
    return b->function;
}

unsigned ir_set_build_flags(ir_builder *b, unsigned flags)
{
    unsigned before = b->flags;
    b->flags = flags;
    b->undecided = 0;
    return before;
}

void ir_set_position(ir_builder *b, uint32_t position)
{
    b->position = position;
}

void builder_prepare_append(ir_builder *b, unsigned op)
{
    if (!b->current && !ir_has(op, IR_UNPINNED))
        arena_fail(b->scratch, GRAFT_ERROR_MISUSE, "%s outside a block", ir_ops[op].name);
    ir_reserve(b->function, b->function->count + 1);
    ARENA_RESERVE(b->scratch, b->values, 1);
}

static ir_ref numbered_constant(ir_builder *b, ir_type type, int64_t value)
{
    ir_instruction constant = {IR_CONST, type, 0, (uint32_t)value, (uint32_t)((uint64_t)value >> 32), 0};
    builder_entry *entry = builder_entry_for(b, constant);
    if (!entry->value) {
        entry->value = builder_append(b, constant);
        b->values.items[entry->value].range = (ir_range){value, value};
    }
    return entry->value;
}

static inline ir_ref scalar_constant(ir_builder *b, ir_type type, int64_t value)
{
    if ((uint64_t)value >= SMALL_CONSTANTS || (type != GRAFT_I32 && type != GRAFT_I64))
        return numbered_constant(b, type, value);
    ir_ref *known = &b->small_constants[type - GRAFT_I32][value];
    return *known ? *known : (*known = numbered_constant(b, type, value));
}

ir_ref ir_constant(ir_builder *b, ir_type type, const graft_bits *bits)
{
    if (ir_is_vector(type)) {
        uint32_t words[4];
        memcpy(words, bits, sizeof words);
        return builder_intern_list(b, (ir_instruction){.op = IR_CONST, .type = type}, words, 4);
    }
    uint64_t value = bits->halves[0] & ir_lane_mask(type);
    return scalar_constant(b, type, ir_is_integer(type) ? ir_sign_extend(type, value) : (int64_t)value);
}

ir_ref ir_integer(ir_builder *b, ir_type type, int64_t value)
{
    if (ir_is_integer(type))
        return scalar_constant(b, type, ir_sign_extend(type, (uint64_t)value));
    uint64_t lanes = ((uint64_t)value & ir_lane_mask(type)) * (UINT64_MAX / ir_lane_mask(type));
    return ir_constant(b, type, &(graft_bits){.halves = {lanes, lanes}});
}

ir_ref ir_float(ir_builder *b, ir_type type, double value)
{
    graft_bits bits = {.f64 = value};
    if (ir_lane_type(type) == GRAFT_F32)
        bits.f32 = (float)value;
    return ir_integer(b, type, bits.i64);
}

ir_ref ir_emit(ir_builder *b, ir_instruction instruction)
{
    ir_ref value = b->flags & IR_BUILD_SIMPLIFY ? fold_instruction(b, &instruction) : 0;
    CORE_ASSERT(!value || ir_type_of(b->function, value) == instruction.type);
    if (value)
        return value;
    /* A checked operation that passed once passes again, wherever it would exit to. */
    bool is_checked = ir_ops[instruction.op].form == IR_FORM_CHECKED;
    bool is_shared = (b->flags & IR_BUILD_CSE) && (is_checked || ir_has(instruction.op, IR_PURE));
    ir_instruction key = instruction;
    if (is_checked)
        key.c = 0;
    ir_range range = range_of_type(instruction.type);
    if ((b->flags & IR_BUILD_RANGES) && ir_is_integer(instruction.type)) {
        range = range_of_result(b, &instruction);
        if (range.low == range.high && ir_has(instruction.op, IR_PURE))
            return ir_integer(b, instruction.type, range.low);
    }
    CORE_ASSERT(range.low <= range.high);
    builder_entry *entry = is_shared ? builder_entry_for(b, key) : NULL;
    if (entry && (value = builder_usable_value(b, entry)))
        return value;
    value = builder_append(b, instruction);
    b->values.items[value].range = range;
    if (entry) {
        if (instruction.op >= IR_EQ && instruction.op <= IR_UGT && (b->flags & IR_BUILD_RANGES))
            b->undecided = value;
        entry->value = value;
        entry->block = b->current;
    }
    return value;
}

static ir_ref emit_typed(ir_builder *b, ir_op op, ir_type named, ir_ref x, ir_ref y, ir_ref z)
{
    const ir_function *function = b->function;
    ir_type types[3] = {ir_type_of(function, x), ir_type_of(function, y), ir_type_of(function, z)};
    ir_type type = ir_result_type(op, named, types[0], types[1], types[2]);
    if (!type)
        arena_fail(function->arena, GRAFT_ERROR_TYPE, "%s does not take (%s%s%s%s%s)%s%s", ir_ops[op].name,
                   ir_types[types[0]].name, y ? ", " : "", y ? ir_types[types[1]].name : "", z ? ", " : "",
                   z ? ir_types[types[2]].name : "", named ? " to " : "", named ? ir_types[named].name : "");
    return ir_emit(b, (ir_instruction){op, type, 0, x, y, z});
}

ir_ref ir_op1(ir_builder *b, ir_op op, ir_ref x)
{
    return emit_typed(b, op, GRAFT_VOID, x, 0, 0);
}

ir_ref ir_op2(ir_builder *b, ir_op op, ir_ref x, ir_ref y)
{
    return emit_typed(b, op, GRAFT_VOID, x, y, 0);
}

ir_ref ir_op2k(ir_builder *b, ir_op op, ir_ref x, int64_t y)
{
    bool is_count = ir_ops[op].form == IR_FORM_SHIFT || ir_ops[op].form == IR_FORM_EXTRACT;
    ir_type type = is_count ? GRAFT_I32 : ir_type_of(b->function, x);
    return ir_op2(b, op, x,
                  ir_is_float(ir_lane_type(type)) ? ir_float(b, type, (double)y) : ir_integer(b, type, y));
}

ir_ref ir_op3(ir_builder *b, ir_op op, ir_ref x, ir_ref y, ir_ref z)
{
    return emit_typed(b, op, GRAFT_VOID, x, y, z);
}

ir_ref ir_convert(ir_builder *b, ir_op op, ir_type type, ir_ref x)
{
    if (type == ir_type_of(b->function, x) &&
        (op == IR_SEXT || op == IR_ZEXT || op == IR_TRUNC || op == IR_BITCAST))
        return x;
    return emit_typed(b, op, type, x, 0, 0);
}

ir_ref ir_stack_slot(ir_builder *b, uint32_t size)
{
    return builder_append(b, (ir_instruction){IR_STACK_SLOT, b->function->pointer_type, 0, size, 0, 0});
}

ir_ref ir_load(ir_builder *b, ir_type type, ir_ref address, int32_t offset, graft_aliases aliases,
               unsigned flags)
{
    return forwarding_load(b, (ir_instruction){IR_LOAD, type, ir_access(b->function, aliases, flags), address,
                                               0, (uint32_t)offset});
}

void ir_store(ir_builder *b, ir_ref address, int32_t offset, ir_ref value, graft_aliases aliases,
              unsigned flags)
{
    forwarding_store(b, (ir_instruction){IR_STORE, GRAFT_VOID, ir_access(b->function, aliases, flags),
                                         address, value, (uint32_t)offset});
}

/* The key under which a call that only reads may be shared, or one with op 0. */
static ir_instruction call_key(ir_builder *b, const ir_call_site *call, uint32_t helper)
{
    if (!(b->flags & IR_BUILD_CSE) || call->callee || call->helper->writes ||
        (call->helper->flags & (GRAFT_REMOVABLE | GRAFT_FRESH)) != GRAFT_REMOVABLE ||
        (call->helper->reads && !(b->flags & IR_BUILD_MEMORY)))
        return (ir_instruction){0};
    ir_ref arguments = ir_snapshot(b, 0, call->arguments, call->argument_count);
    return (ir_instruction){IR_CALL, GRAFT_VOID, 0, arguments, forwarding_version(b, call->helper->reads),
                            helper};
}

void ir_call_with(ir_builder *b, const ir_call_site *call, ir_ref *results)
{
    ir_ref folded = fold_call(b, call);
    if (folded) {
        results[0] = folded;
        return;
    }
    uint32_t helper = ir_add_helper(b->function, call->helper);
    ir_instruction key = call_key(b, call, helper);
    ir_ref ref = key.op ? builder_recall(b, key) : 0;
    if (!ref) {
        ir_list arguments = ir_add_list(b->function, call->arguments, call->argument_count);
        ref = builder_append(
            b, (ir_instruction){IR_CALL, GRAFT_VOID, call->result_count, arguments, call->callee, helper});
        for (uint32_t i = 0; i < call->result_count; i++)
            builder_append(b, (ir_instruction){IR_RESULT, call->result_types[i], 0, ref, i, 0});
        forwarding_note_write(b, call->helper->writes, 0);
        if (key.op)
            builder_remember(b, key, ref);
    }
    for (uint32_t i = 0; i < call->result_count; i++)
        results[i] = ref + 1 + i;
}

ir_ref ir_call(ir_builder *b, const graft_helper_info *helper, const ir_ref *arguments)
{
    const graft_signature *signature = &helper->signature;
    ir_ref result = 0;
    ir_call_with(b,
                 &(ir_call_site){helper, 0, arguments, signature->parameter_count, signature->result_count,
                                 signature->results},
                 &result);
    return result;
}

static ir_instruction question_key(const ir_builder *b, const graft_question *question)
{
    return (ir_instruction){IR_RESULT,   GRAFT_VOID,  (uint16_t)question->topic,
                            question->a, question->b, forwarding_version(b, question->reads)};
}

ir_ref ir_recall(ir_builder *b, const graft_question *question)
{
    return b->flags & IR_BUILD_CSE ? builder_recall(b, question_key(b, question)) : 0;
}

void ir_remember(ir_builder *b, const graft_question *question, ir_ref result)
{
    builder_remember(b, question_key(b, question), result);
}

ir_ref ir_snapshot(ir_builder *b, uint64_t resume, const ir_ref *values, uint32_t count)
{
    ir_instruction snapshot = {IR_SNAPSHOT, GRAFT_VOID, 0, 0, (uint32_t)resume, (uint32_t)(resume >> 32)};
    return builder_intern_list(b, snapshot, values, count);
}

ir_ref ir_parts(ir_builder *b, ir_type type, const ir_ref *parts, uint32_t count)
{
    return builder_intern_list(b, (ir_instruction){.op = IR_PARTS, .type = type}, parts, count);
}

int ir_known_truth(ir_builder *b, ir_ref condition)
{
    return b->flags & IR_BUILD_SIMPLIFY ? range_truth(b, condition) : -1;
}

void ir_guard(ir_builder *b, ir_ref condition, ir_ref snapshot, unsigned flags)
{
    int truth = ir_known_truth(b, condition);
    if (truth == 1 && !(flags & GRAFT_PLANTED))
        return;
    if (truth >= 0)
        condition = ir_integer(b, GRAFT_I32, truth);
    builder_append(b, (ir_instruction){IR_GUARD, GRAFT_VOID, flags, condition, snapshot, 0});
    range_learn(b, condition, true);
}
