/* Drives vector lowering, in two passes over the functions that need them.
 * The first combines: it applies algebra and finds idioms, while operations are still as the host wrote them.
 * The second makes each operation legal: as it is, by the first rule that applies, or lane by lane. */
#include "core/builder/rewrite.h"
#include "core/eval/operation.h"
#include "core/lower/vector/rules.h"
#include "core/lower/vector/shuffle.h"

#include <stdarg.h>
#include <stdio.h>

static const vector_rule *const combining_rules[] = {vector_algebra_rules, vector_lane_algebra_rules,
                                                     vector_idiom_rules, NULL};
static const vector_rule *const scalar_combining_rules[] = {vector_idiom_rules, NULL};
static const vector_rule *const refinement_rules[] = {vector_refinement_rules, NULL};
static const vector_rule *const scalar_expansion_rules[] = {vector_saturation_rules, NULL};
static const vector_rule *const expansion_rules[] = {vector_saturation_rules,
                                                     vector_integer_rules,
                                                     vector_width_rules,
                                                     vector_float_rules,
                                                     vector_compare_rules,
                                                     vector_lane_rules,
                                                     NULL};

static bool is_saturating(ir_op op)
{
    return (op >= IR_SADD_SAT && op <= IR_UAVERAGE) || (op >= IR_STRUNC_SAT && op <= IR_SUTRUNC_SAT) ||
           op == IR_FLOAT_TO_SINT_SAT || op == IR_FLOAT_TO_UINT_SAT ||
           (op >= IR_SNARROW_SAT && op <= IR_SUNARROW_SAT);
}

static bool is_on_vectors(const operation *o)
{
    return ir_is_vector(o->type) || ir_is_vector(o->result);
}

static bool is_computation(ir_op op)
{
    return ir_ops[op].form >= IR_FORM_UNARY && ir_ops[op].form <= IR_FORM_SHUFFLE;
}

static operation operation_of(const ir_function *function, ir_instruction instruction)
{
    ir_type type = instruction.op == IR_SELECT ? instruction.type : ir_type_of(function, instruction.a);
    return (operation){instruction.op, instruction.type, type, instruction.a, instruction.b, instruction.c};
}

static ir_instruction instruction_of(const operation *o)
{
    return (ir_instruction){.op = o->op, .type = o->result, .a = o->x, .b = o->y, .c = o->z};
}

void vector_name_rule(const lowering *l, const operation *o, const char *format, ...)
{
    if (!l->note)
        return;
    char text[120];
    int length = snprintf(text, sizeof text, "%s.%s: ", ir_ops[o->op].name, ir_types[o->type].name);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, sizeof text - (size_t)length, format, arguments);
    va_end(arguments);
    l->note(l->user, text);
}

static ir_ref apply_first(lowering *l, const vector_rule *const *tables, const operation *o)
{
    for (; *tables; tables++)
        for (const vector_rule *rule = *tables; rule->apply; rule++) {
            ir_ref value = o->op >= rule->first && o->op <= rule->last ? rule->apply(l, o) : 0;
            if (!value)
                continue;
            if (rule->name)
                vector_name_rule(l, o, "%s", rule->name);
            return cast(l, o->result, value);
        }
    return 0;
}

static ir_ref fold(lowering *l, const operation *o)
{
    const ir_ref values[3] = {o->x, o->y, o->z};
    graft_bits operands[3] = {0}, bits;
    for (unsigned i = 0; i < 3; i++)
        if (values[i] && !vector_constant(l->function, values[i], &operands[i]))
            return 0;
    ir_instruction instruction = instruction_of(o);
    if (!eval_operation(&instruction, ir_type_of(l->function, o->x), operands, &bits))
        return 0;
    return ir_constant(l->builder, o->result, &bits);
}

static bool is_legal(const lowering *l, const operation *o)
{
    if (o->op == IR_BITCAST || o->op == IR_AND || o->op == IR_OR || o->op == IR_XOR)
        return true;
    bool has_variable_index = (o->op == IR_EXTRACT_LANE && !ir_is_constant(l->function, o->y)) ||
                              (o->op == IR_INSERT_LANE && !ir_is_constant(l->function, o->z));
    return !has_variable_index && can_convert(l, o->op, o->result, o->type);
}

static ir_ref legalise_by_rule(lowering *l, const operation *o)
{
    bool on_vectors = is_on_vectors(o);
    ir_ref value = fold(l, o);
    if (!value && o->op == IR_SHUFFLE)
        return shuffle_lower(l, o);
    if (!value && on_vectors)
        value = apply_first(l, refinement_rules, o);
    if (value)
        return value;
    if (!is_legal(l, o))
        return apply_first(l, on_vectors ? expansion_rules : scalar_expansion_rules, o);
    if (is_saturating(o->op))
        vector_name_rule(l, o, "native");
    return ir_emit(l->builder, instruction_of(o));
}

static ir_ref legalise(lowering *l, const operation *o)
{
    bool on_vectors = is_on_vectors(o);
    if (!on_vectors && !is_saturating(o->op))
        return ir_emit(l->builder, instruction_of(o));
    ir_ref value = !on_vectors || l->target->has_vector_unit ? legalise_by_rule(l, o) : 0;
    if (!value && on_vectors && (value = vector_lane_by_lane(l, o)))
        vector_name_rule(l, o, l->target->has_vector_unit ? "lane by lane" : "as scalars");
    if (!value)
        arena_fail(l->function->arena, GRAFT_ERROR_UNSUPPORTED, "%s on %s cannot be made legal on %s",
                   ir_ops[l->original.op].name, ir_types[l->original.type].name, l->target->name);
    return value;
}

static ir_ref combine(lowering *l, const operation *o)
{
    ir_ref value;
    if (!is_on_vectors(o))
        value = apply_first(l, scalar_combining_rules, o);
    else if (!(value = fold(l, o)) && l->target->has_vector_unit)
        value = apply_first(l, combining_rules, o);
    return value ? value : ir_emit(l->builder, instruction_of(o));
}

ir_ref vector_emit(lowering *l, operation o)
{
    return l->is_combining ? combine(l, &o) : legalise(l, &o);
}

/* The result of an operation whose form decides it. */
static ir_type implied_result(ir_op op, ir_type type)
{
    switch (ir_ops[op].form) {
    case IR_FORM_COMPARE: return ir_is_vector(type) ? ir_integer_shape(type) : GRAFT_I32;
    case IR_FORM_REDUCE: return GRAFT_I32;
    case IR_FORM_NARROW: return vector_narrower(type);
    case IR_FORM_DOT: return vector_wider(type);
    case IR_FORM_EXTRACT: return ir_lane_type(type);
    default: return type;
    }
}

bool vector_is_legal(const lowering *l, ir_op op, ir_type type)
{
    return can_convert(l, op, implied_result(op, type), type);
}

static ir_ref seen_as(lowering *l, ir_type type, ir_ref value)
{
    return ir_is_vector(ir_type_of(l->function, value)) ? cast(l, type, value) : value;
}

ir_ref vector_emit_as(lowering *l, ir_op op, ir_type result, ir_type type, ir_ref x, ir_ref y, ir_ref z)
{
    operation o = {.op = op, .result = result ? result : implied_result(op, type), .type = type};
    o.x = seen_as(l, type, x);
    o.y = seen_as(l, type, y);
    o.z = op == IR_SHUFFLE ? z : seen_as(l, type, z);
    return vector_emit(l, o);
}

bool vector_has_single_use(const lowering *l, ir_ref value)
{
    return value < l->single_use_blocks.count &&
           l->single_use_blocks.items[value] == ir_current_block(l->builder);
}

static void note_uses(lowering *l, ir_ref value, uint32_t uses)
{
    value = vector_uncast(l->function, value);
    bool is_new = value >= l->single_use_blocks.count;
    while (value >= l->single_use_blocks.count)
        ARENA_PUSH(l->function->arena, l->single_use_blocks, 0);
    if (uses > 1)
        l->single_use_blocks.items[value] = 0;
    else if (is_new)
        l->single_use_blocks.items[value] = ir_current_block(l->builder);
}

static bool visit_access(ir_rewriter *rewriter, ir_ref old, ir_ref *result)
{
    const ir_instruction *access = ir_at(rewriter->from, old);
    if (access->op == IR_LOAD && ir_is_vector((ir_type)access->type))
        *result = vector_load_words(rewriter->user, ir_mapped_instruction(rewriter, old));
    else if (access->op == IR_STORE && ir_is_vector(ir_type_of(rewriter->from, access->b)))
        vector_store_words(rewriter->user, ir_mapped_instruction(rewriter, old));
    else
        return false;
    return true;
}

static bool visit(ir_rewriter *rewriter, ir_ref old, ir_ref *result)
{
    lowering *l = rewriter->user;
    l->builder = rewriter->builder;
    l->function = rewriter->to;
    if (!is_computation(ir_at(rewriter->from, old)->op))
        return !l->is_combining && !l->target->has_vector_unit && visit_access(rewriter, old, result);
    l->original = operation_of(rewriter->to, ir_mapped_instruction(rewriter, old));
    *result = vector_emit(l, l->original);
    if (l->is_combining && ir_is_vector(l->original.result))
        note_uses(l, *result, l->old_uses[old]);
    return true;
}

static unsigned split_into_words(void *user, ir_type type, uint8_t parts[IR_MAX_PARTS])
{
    (void)user;
    if (!ir_is_vector(type))
        return 0;
    memset(parts, GRAFT_I32, 4);
    return 4;
}

typedef struct work {
    bool combines, legalises;
} work;

/* Most functions have no vectors, or only copy memory with them. */
static work find_work(const ir_function *function, const vector_target *target)
{
    work found = {false, false};
    for (ir_ref ref = 1; ref < function->count && !found.combines; ref++) {
        ir_instruction instruction = *ir_at(function, ref);
        if (!ir_is_vector((ir_type)instruction.type) && instruction.op != IR_TRUNC &&
            !is_saturating(instruction.op) &&
            !ir_is_vector(ir_type_of(function, ir_inputs_of(&instruction).a)))
            continue;
        found.legalises |= !target->has_vector_unit && ir_is_vector((ir_type)instruction.type);
        if (!is_computation(instruction.op) || instruction.op == IR_BITCAST)
            continue;
        operation o = operation_of(function, instruction);
        found.combines = is_on_vectors(&o) || vector_ends_scalar_idiom(function, &o);
        found.legalises |= found.combines || is_saturating(o.op);
    }
    return found;
}

ir_function *vector_lower(ir_function *function, const vector_target *target, vector_note *note, void *user)
{
    work needed = find_work(function, target);
    lowering l = {.target = target, .note = note, .user = user};
    ir_pass pass = {.build_flags = IR_BUILD_LOWERING, .user = &l, .visit = visit};
    if (needed.combines) {
        l.is_combining = true;
        l.old_uses = ir_count_uses(function);
        function = ir_rewrite(function, &pass);
        l = (lowering){.target = target, .note = note, .user = user};
    }
    if (!needed.legalises)
        return function;
    pass.split = target->has_vector_unit ? NULL : split_into_words;
    return ir_rewrite(function, &pass);
}
