/* The ABI's functions for constants, operations, memory and variables. */
#include "plugin/base/engine.h"
#include "plugin/builder/builder.h"

enum {
    MAX_STACK_SLOT = 1 << 20,
    ACCESS_FLAGS = (1 << 16) / IR_MAX_ALIAS_SETS - 1 /* all that an instruction has room for */
};

static ir_type checked_type(graft_builder *builder, graft_type type)
{
    if (type == GRAFT_VOID || (unsigned)type >= IR_TYPE_COUNT)
        arena_fail(&builder->arena, GRAFT_ERROR_TYPE, "%d is not the type of a value", (int)type);
    return type;
}

static ir_op checked_op(graft_builder *builder, graft_op op)
{
    if ((unsigned)op >= IR_VARIABLE || !ir_ops[op].name)
        BUILDER_MISUSE(builder, "%d is not an opcode", (int)op);
    return (ir_op)op;
}

static graft_value parameter(graft_builder *builder, uint32_t index)
{
    BUILDER_TRY(builder, 0);
    if (index >= builder->function->signature.parameter_count)
        BUILDER_MISUSE(builder, "there is no parameter %u", index);
    return builder_handle(
        builder,
        ir_list_items(builder->function, ir_block_at(builder->function, IR_ENTRY)->parameters)[index]);
}

static graft_value integer(graft_builder *builder, graft_type type, int64_t value)
{
    BUILDER_TRY(builder, 0);
    if (!ir_is_integer(ir_lane_type(checked_type(builder, type))))
        arena_fail(&builder->arena, GRAFT_ERROR_TYPE, "an integer constant cannot be %s",
                   ir_types[type].name);
    return builder_handle(builder, ir_integer(builder->ir, type, value));
}

static graft_value pointer(graft_builder *builder, const void *value)
{
    BUILDER_TRY(builder, 0);
    return builder_handle(builder, builder_address(builder, value));
}

static graft_value constant(graft_builder *builder, graft_type type, const graft_bits *bits)
{
    BUILDER_TRY(builder, 0);
    if (!bits)
        BUILDER_MISUSE(builder, "a constant's bits are missing");
    return builder_handle(builder, ir_constant(builder->ir, checked_type(builder, type), bits));
}

static graft_value f64(graft_builder *builder, double value)
{
    return constant(builder, GRAFT_F64, &(graft_bits){.f64 = value});
}

static graft_value op1(graft_builder *builder, graft_op op, graft_value a)
{
    BUILDER_TRY(builder, 0);
    return builder_handle(builder, ir_op1(builder->ir, checked_op(builder, op), builder_value(builder, a)));
}

static ir_op unchecked_op(graft_builder *builder, graft_op op)
{
    if (ir_ops[checked_op(builder, op)].form == IR_FORM_CHECKED)
        BUILDER_MISUSE(builder, "%s needs a snapshot", ir_ops[op].name);
    return (ir_op)op;
}

static graft_value op2(graft_builder *builder, graft_op op, graft_value a, graft_value b)
{
    BUILDER_TRY(builder, 0);
    ir_ref right = builder_value(builder, b);
    ir_type type = ir_type_of(builder->function, right);
    if (ir_ops[unchecked_op(builder, op)].form == IR_FORM_SHIFT && ir_is_integer(type))
        right = ir_convert(builder->ir, type > GRAFT_I32 ? IR_TRUNC : IR_ZEXT, GRAFT_I32, right);
    return builder_handle(builder, ir_op2(builder->ir, (ir_op)op, builder_value(builder, a), right));
}

static graft_value op2k(graft_builder *builder, graft_op op, graft_value a, int64_t b)
{
    BUILDER_TRY(builder, 0);
    return builder_handle(builder,
                          ir_op2k(builder->ir, unchecked_op(builder, op), builder_value(builder, a), b));
}

static graft_value op3(graft_builder *builder, graft_op op, graft_value a, graft_value b, graft_value c)
{
    BUILDER_TRY(builder, 0);
    unsigned form = ir_ops[checked_op(builder, op)].form;
    ir_ref first = form == IR_FORM_SELECT ? builder_condition(builder, a) : builder_value(builder, a);
    ir_ref third = form == IR_FORM_CHECKED ? builder_snapshot(builder, c) : builder_value(builder, c);
    return builder_handle(builder, ir_op3(builder->ir, (ir_op)op, first, builder_value(builder, b), third));
}

static graft_value convert(graft_builder *builder, graft_op op, graft_type type, graft_value a)
{
    BUILDER_TRY(builder, 0);
    if (ir_ops[checked_op(builder, op)].form != IR_FORM_CONVERT)
        BUILDER_MISUSE(builder, "%s is no conversion", ir_ops[op].name);
    return builder_handle(
        builder, ir_convert(builder->ir, (ir_op)op, checked_type(builder, type), builder_value(builder, a)));
}

static graft_value stack_slot(graft_builder *builder, uint32_t bytes)
{
    BUILDER_TRY(builder, 0);
    if (bytes > MAX_STACK_SLOT)
        arena_fail(&builder->arena, GRAFT_ERROR_LIMIT, "a stack slot of more than %d bytes", MAX_STACK_SLOT);
    return builder_handle(builder, ir_stack_slot(builder->ir, bytes ? bytes : 1));
}

static graft_value stack_pointer(graft_builder *builder)
{
    BUILDER_TRY(builder, 0);
    return builder_handle(builder,
                          ir_emit(builder->ir, (ir_instruction){.op = IR_STACK_POINTER, .type = GRAFT_PTR}));
}

static graft_type type_of(graft_builder *builder, graft_value value)
{
    BUILDER_TRY(builder, GRAFT_VOID);
    return ir_type_of(builder->function, builder_value(builder, value));
}

static bool is_constant(graft_builder *builder, graft_value value, int64_t *known)
{
    BUILDER_TRY(builder, false);
    ir_ref ref = value ? builder_value(builder, value) : 0;
    if (!ir_is_constant(builder->function, ref) || ir_is_vector(ir_type_of(builder->function, ref)))
        return false;
    if (known)
        *known = ir_constant_value(builder->function, ref);
    return true;
}

static ir_ref checked_address(graft_builder *builder, graft_value address, graft_aliases aliases,
                              uint32_t flags)
{
    if ((flags & ~ACCESS_FLAGS) || (!aliases && !(flags & GRAFT_IMMUTABLE)))
        BUILDER_MISUSE(builder, "an access has unknown flags, or no alias class");
    if (!ir_current_block(builder->ir))
        BUILDER_MISUSE(builder, "an access outside a block");
    return builder_typed_value(builder, address, GRAFT_PTR, "an address");
}

static graft_value load(graft_builder *builder, graft_type type, graft_value address, int32_t offset,
                        graft_aliases aliases, uint32_t flags)
{
    BUILDER_TRY(builder, 0);
    ir_ref base = checked_address(builder, address, aliases, flags);
    return builder_handle(builder,
                          ir_load(builder->ir, checked_type(builder, type), base, offset, aliases, flags));
}

static void store(graft_builder *builder, graft_value address, int32_t offset, graft_value value,
                  graft_aliases aliases, uint32_t flags)
{
    BUILDER_TRY(builder, );
    flags &= ~GRAFT_IMMUTABLE;
    ir_ref base = checked_address(builder, address, aliases, flags);
    ir_store(builder->ir, base, offset, builder_value(builder, value), aliases, flags);
}

static graft_variable variable(graft_builder *builder, graft_type type)
{
    BUILDER_TRY(builder, 0);
    if (builder->variable_types.count + 1 >= IR_MAX_INSTRUCTIONS)
        arena_fail(&builder->arena, GRAFT_ERROR_LIMIT, "too many variables");
    ARENA_PUSH(&builder->arena, builder->variable_types, checked_type(builder, type));
    return builder_handle(builder, ir_new_variable(builder->ir, type));
}

static uint32_t checked_variable(graft_builder *builder, graft_variable handle)
{
    uint32_t number = handle ^ builder->salt;
    if (number - 1 >= builder->variable_types.count)
        BUILDER_MISUSE(builder, "a variable that is not this builder's");
    if (!ir_current_block(builder->ir))
        BUILDER_MISUSE(builder, "a variable is used outside a block");
    return number;
}

static void set(graft_builder *builder, graft_variable handle, graft_value value)
{
    BUILDER_TRY(builder, );
    uint32_t number = checked_variable(builder, handle);
    ir_set_variable(builder->ir, number,
                    builder_typed_value(builder, value, builder->variable_types.items[number - 1],
                                        "the variable's value"));
}

static graft_value get(graft_builder *builder, graft_variable handle)
{
    BUILDER_TRY(builder, 0);
    return builder_handle(builder, ir_get_variable(builder->ir, checked_variable(builder, handle)));
}

static graft_question checked_question(graft_builder *builder, const graft_question *question)
{
    if (!question || question->topic > UINT16_MAX)
        BUILDER_MISUSE(builder, "a question is missing, or its topic is too high");
    if (!ir_current_block(builder->ir))
        BUILDER_MISUSE(builder, "a question is asked outside a block");
    return (graft_question){question->reads, builder_value(builder, question->a),
                            builder_value(builder, question->b), question->topic, 0};
}

static graft_value recall(graft_builder *builder, const graft_question *question)
{
    BUILDER_TRY(builder, 0);
    graft_question own = checked_question(builder, question);
    ir_ref result = ir_recall(builder->ir, &own);
    return result ? builder_handle(builder, result) : 0;
}

static void remember(graft_builder *builder, const graft_question *question, graft_value result)
{
    BUILDER_TRY(builder, );
    graft_question own = checked_question(builder, question);
    ir_remember(builder->ir, &own, builder_value(builder, result));
}

void builder_export_values(graft_api *api)
{
    api->parameter = parameter;
    api->integer = integer;
    api->pointer = pointer;
    api->f64 = f64;
    api->constant = constant;
    api->op1 = op1;
    api->op2 = op2;
    api->op2k = op2k;
    api->op3 = op3;
    api->convert = convert;
    api->stack_slot = stack_slot;
    api->stack_pointer = stack_pointer;
    api->type_of = type_of;
    api->is_constant = is_constant;
    api->load = load;
    api->store = store;
    api->variable = variable;
    api->set = set;
    api->get = get;
    api->recall = recall;
    api->remember = remember;
}
