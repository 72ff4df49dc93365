/* Finds the instructions that need splitting, and splits those that only move bits: loads, stores, selects,
 * extensions and bitcasts. The rewriter splits constants, parameters, calls and snapshots. */
#include "core/lower/split/splitter.h"

static unsigned word_count(ir_type type, bool has_float_words)
{
    return type == GRAFT_I64 || (has_float_words && ir_is_float(type)) ? ir_types[type].size / 4u : 0;
}

/* Of a value between instructions. */
static unsigned held_words(const splitter *s, ir_type type)
{
    return word_count(type, split_has(s, SPLIT_FLOAT_WORDS));
}

/* Of an operand or result while an instruction works on it. */
static unsigned working_words(const splitter *s, ir_type type)
{
    return word_count(type, split_has(s, SPLIT_SOFT_FLOAT));
}

static unsigned split_type(void *user, ir_type type, uint8_t parts[IR_MAX_PARTS])
{
    parts[0] = parts[1] = GRAFT_I32;
    return held_words(user, type);
}

static bool is_division(unsigned op)
{
    return op >= IR_SDIV && op <= IR_UREM;
}

static bool is_rounding(unsigned op)
{
    return op >= IR_FFLOOR && op <= IR_FNEAREST;
}

static bool lacks_instruction(unsigned flags, unsigned op, ir_type type)
{
    if (is_division(op))
        return (flags & SPLIT_SOFT_DIVIDE) && type == GRAFT_I32;
    return is_rounding(op) && ir_is_float(type);
}

bool split_takes(unsigned flags, ir_op op, ir_type type, ir_type operand)
{
    bool is_soft = flags & SPLIT_SOFT_FLOAT;
    if (!word_count(type, is_soft) && !word_count(operand, is_soft))
        return lacks_instruction(flags, op, type);
    if (ir_is_float(type) || ir_is_float(operand))
        return op != IR_FLESSER && op != IR_FGREATER;
    return op <= IR_MUL_CHECKED && op != IR_FLOOR_DIV && op != IR_FLOOR_MOD && (op < IR_SMIN || op > IR_UMAX);
}

static bool has_work(const splitter *s, const ir_function *function)
{
    for (ir_ref ref = 1; ref < function->count; ref++) {
        ir_type type = ir_type_of(function, ref);
        if (held_words(s, type) || lacks_instruction(s->options.flags, ir_at(function, ref)->op, type))
            return true;
    }
    return false;
}

/* Whether an instruction's value depends on the high words of its operands. */
static bool reads_high(const ir_function *function, const ir_instruction *instruction, bool gives_high)
{
    switch (instruction->op) {
    case IR_TRUNC: return false;
    case IR_AND:
        return gives_high &&
               !(ir_is_constant(function, instruction->b) && !ir_at(function, instruction->b)->b);
    case IR_ADD:
    case IR_SUB:
    case IR_MUL:
    case IR_OR:
    case IR_XOR:
    case IR_NOT:
    case IR_SHL:
    case IR_SELECT: return gives_high;
    default: return true;
    }
}

/* Snapshots and parts may stand anywhere in the array, so they go first; all else follows its operands. */
static const bool *find_needed_highs(const ir_function *function)
{
    bool *needed = ARENA_NEW(function->arena, bool, function->count);
    for (ir_ref ref = 1; ref < function->count; ref++) {
        ir_instruction *instruction = ir_at(function, ref);
        if (ir_ops[instruction->op].operands & IR_LIST_A)
            for (uint32_t i = ir_operand_count(function, instruction); i--;)
                needed[*ir_operand(function, instruction, i)] = true;
    }
    for (uint32_t place = function->order.count; place--;) {
        const ir_block *block = ir_block_at(function, function->order.items[place]);
        for (ir_ref ref = block->last; ref >= block->first; ref--) {
            ir_instruction *instruction = ir_at(function, ref);
            if (!(ir_ops[instruction->op].operands & IR_LIST_A) &&
                reads_high(function, instruction, needed[ref]))
                for (uint32_t i = ir_operand_count(function, instruction); i--;)
                    needed[*ir_operand(function, instruction, i)] = true;
        }
    }
    return needed;
}

/* Loads or stores word by word. */
static ir_ref access(splitter *s, ir_instruction instruction, ir_type type)
{
    const ir_instruction *old = ir_at(s->rewriter->from, s->old);
    graft_aliases aliases = ir_access_aliases(s->rewriter->from, old);
    unsigned flags = ir_access_flags(old), count = working_words(s, type);
    ir_ref address = instruction.a, parts[2];
    int32_t offset = (int32_t)instruction.c;
    if (offset > INT32_MAX - 4) {
        address = ir_op2k(s->b, IR_ADD, address, offset);
        offset = 0;
    }
    bool is_store = instruction.op == IR_STORE,
         is_reversed = count == 2 && split_has(s, SPLIT_HIGH_WORD_FIRST);
    ir_ref source = is_store && count == 2 ? split_float_source(s, split_open(s, instruction.b)) : 0;
    if (source && !is_reversed && !(flags & GRAFT_UNALIGNED)) {
        split_note(s, "straight from the float register");
        ir_store(s->b, address, offset, source, aliases, flags);
        return 0;
    }
    for (unsigned i = 0; i < count; i++) {
        int32_t place = offset + 4 * (int32_t)i;
        if (is_store)
            ir_store(s->b, address, place, ir_part(s->rewriter, instruction.b, i ^ is_reversed), aliases,
                     flags);
        else
            parts[i ^ is_reversed] = ir_load(s->b, GRAFT_I32, address, place, aliases, flags);
    }
    return is_store ? 0 : ir_parts(s->b, type, parts, count);
}

static ir_ref select_parts(splitter *s, ir_instruction instruction)
{
    ir_ref parts[2];
    unsigned count = working_words(s, (ir_type)instruction.type);
    for (unsigned i = 0; i < count; i++)
        parts[i] = ir_op3(s->b, IR_SELECT, instruction.a, ir_part(s->rewriter, instruction.b, i),
                          ir_part(s->rewriter, instruction.c, i));
    return ir_parts(s->b, (ir_type)instruction.type, parts, count);
}

static ir_ref bitcast(splitter *s, ir_type type, ir_type from, ir_ref value)
{
    if (type == from)
        return value;
    if (type == GRAFT_I32)
        return ir_part(s->rewriter, value, 0);
    if (type == GRAFT_F32)
        return ir_parts(s->b, type, &value, 1);
    if (split_has(s, SPLIT_SOFT_FLOAT))
        return split_close(s, type, split_open(s, value));
    if (type == GRAFT_I64)
        return split_close(s, type, split_unpair(s, ir_convert(s->b, IR_BITCAST, type, value)));
    return split_join_float(s, split_open(s, value));
}

static ir_ref replace(splitter *s, ir_instruction instruction, ir_type operand)
{
    ir_op op = (ir_op)instruction.op;
    ir_type type = (ir_type)instruction.type;
    switch (op) {
    case IR_LOAD: return access(s, instruction, type);
    case IR_STORE: return access(s, instruction, operand);
    case IR_SELECT: return select_parts(s, instruction);
    case IR_BITCAST: return bitcast(s, type, operand, instruction.a);
    case IR_SEXT:
    case IR_ZEXT:
        return split_close(s, type, split_extend(s, op, ir_convert(s->b, op, GRAFT_I32, instruction.a)));
    default: break;
    }
    if (is_division(op))
        return split_divide(s, instruction);
    if (ir_is_float(type) || ir_is_float(operand))
        return split_float(s, instruction);
    return split_integer(s, instruction);
}

static ir_ref keep(splitter *s, ir_instruction instruction)
{
    if (instruction.op != IR_LOAD && instruction.op != IR_STORE)
        return ir_emit(s->b, instruction);
    graft_aliases aliases = ir_access_aliases(s->rewriter->from, &instruction);
    unsigned flags = ir_access_flags(&instruction);
    if (instruction.op == IR_LOAD)
        return ir_load(s->b, (ir_type)instruction.type, instruction.a, (int32_t)instruction.c, aliases,
                       flags);
    ir_store(s->b, instruction.a, (int32_t)instruction.c, instruction.b, aliases, flags);
    return 0;
}

static bool visit(ir_rewriter *rewriter, ir_ref old, ir_ref *result)
{
    splitter *s = rewriter->user;
    const ir_instruction *source = ir_at(rewriter->from, old);
    unsigned operands = ir_ops[source->op].operands;
    if (!(operands & IR_VALUE_A))
        return false;
    bool is_second = source->op == IR_STORE || source->op == IR_INSERT_LANE;
    ir_type type = (ir_type)source->type,
            operand = ir_type_of(rewriter->from, is_second ? source->b : source->a);
    bool is_lacking = lacks_instruction(s->options.flags, source->op, type);
    if (!held_words(s, type) && !held_words(s, operand) && !is_lacking)
        return false;

    s->rewriter = rewriter;
    s->b = rewriter->builder;
    s->old = old;
    ir_instruction instruction = ir_mapped_instruction(rewriter, old);
    instruction.a = split_to_unit(s, instruction.a);
    instruction.b = operands & IR_VALUE_B ? split_to_unit(s, instruction.b) : 0;
    if (source->op == IR_SELECT)
        instruction.c = split_to_unit(s, instruction.c);
    if (working_words(s, type) || working_words(s, operand) || is_lacking)
        *result = split_from_unit(s, replace(s, instruction, operand));
    else
        *result = split_from_unit(s, keep(s, instruction));
    return true;
}

ir_function *split_run(ir_function *function, const split_options *options)
{
    splitter s = {.options = *options};
    if (!has_work(&s, function))
        return function;
    s.needs_high = find_needed_highs(function);
    ir_pass pass = {.build_flags = IR_BUILD_LOWERING, .user = &s, .visit = visit, .split = split_type};
    return ir_rewrite(function, &pass);
}
