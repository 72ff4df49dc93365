/* Does to the call what the VM's handlers would, with the names resolved now. A frame always has room for its
 * function's parameters. */
#include "hosts/php/translate/named_arguments.h"

#include "hosts/php/translate/frames.h"
#include "hosts/php/translate/ownership.h"
#include "hosts/php/vm/names.h"

#define FIELD(name) offsetof(zend_execute_data, name)
#define MOST_PARAMETERS 32

typedef struct passing {
    const zend_function *callee; /* NULL if the names cannot be resolved */
    uint32_t passed;             /* a bit for each parameter that has its argument before this opline */
    uint32_t count;              /* of arguments so far, with those that were skipped */
} passing;

static const zend_function *recorded_callee(translation *t, const call_shape *shape)
{
    graft_fact facts[GRAFT_FACTS];
    bool is_single =
        graft->facts(t->unit->function, shape->end, CALLEES, facts) == 1 && !(facts[0].value & 1);
    const zend_function *callee = is_single ? (const zend_function *)(uintptr_t)facts[0].value : NULL;

    return callee && callee->type == ZEND_USER_FUNCTION && callee->common.num_args < MOST_PARAMETERS &&
                   shape->argument_count <= callee->common.num_args
               ? callee
               : NULL;
}

/* The callee's number of parameters, if it has none of that name. */
static uint32_t position_of(const zend_function *callee, const zend_op *sender)
{
    uint32_t position = 0;
    while (position < callee->common.num_args &&
           !zend_string_equals(callee->op_array.arg_info[position].name,
                               Z_STR_P(RT_CONSTANT(sender, sender->op2))))
        position++;
    return position;
}

static bool sends_by_name(const zend_op *opline)
{
    switch (opline->opcode) {
    case ARGUMENT_CASES: return opline->op2_type == IS_CONST && opline->opcode != ZEND_CHECK_FUNC_ARG;
    default: return false;
    }
}

static passing passing_so_far(translation *t)
{
    const call_shape *shape = t->unit->shape.call_at[t->pc];
    passing so_far = {recorded_callee(t, shape), 0, shape->argument_count};
    for (uint32_t pc = shape->start + 1; so_far.callee && pc < t->pc; pc++) {
        const zend_op *opline = &t->unit->opcodes[pc];
        if (t->unit->shape.call_at[pc] != shape)
            continue;
        if (opline->opcode == ZEND_SEND_UNPACK || opline->opcode == ZEND_SEND_ARRAY)
            return (passing){0};
        if (!sends_by_name(opline))
            continue;
        uint32_t position = position_of(so_far.callee, opline);
        if (position == so_far.callee->common.num_args)
            return (passing){0};
        so_far.passed |= 1u << position;
        so_far.count = MAX(so_far.count, position + 1);
    }
    if (so_far.callee)
        so_far.passed |= (1u << shape->argument_count) - 1;
    return so_far;
}

static void require_callee(translation *t, const zend_function *callee)
{
    require(
        t, op2(t, GRAFT_EQ, load(t, GRAFT_PTR, call_on_vm_stack(t), FIELD(func), FRAMES), pointer(t, callee)),
        "another function gets named arguments now");
}

static graft_value argument_address(translation *t, uint32_t position)
{
    return op2k(t, GRAFT_ADD, call_on_vm_stack(t), EX_NUM_TO_VAR(position));
}

static void change_flags(translation *t, graft_op op, uint32_t mask)
{
    graft_value call = call_on_vm_stack(t),
                flags = load(t, GRAFT_I32, call, FIELD(This.u1.type_info), FRAMES);
    store(t, call, FIELD(This.u1.type_info), op2k(t, op, flags, (int32_t)mask), FRAMES);
}

bool can_pass_by_name(translation *t)
{
    passing so_far = passing_so_far(t);
    if (!so_far.callee)
        return false;
    uint32_t position = position_of(so_far.callee, t->opline);
    if (position == so_far.callee->common.num_args || (so_far.passed >> position & 1) ||
        ARG_SHOULD_BE_SENT_BY_REF(so_far.callee, position + 1))
        return false;
    require_callee(t, so_far.callee);
    return true;
}

graft_value place_named_argument(translation *t)
{
    passing so_far = passing_so_far(t);
    uint32_t position = so_far.callee ? position_of(so_far.callee, t->opline) : 0;
    for (uint32_t skipped = so_far.count; skipped < position; skipped++)
        store_in_frame(t, argument_address(t, skipped), scalar(t, TYPE_UNDEFINED, 0));
    if (position > so_far.count)
        change_flags(t, GRAFT_OR, ZEND_CALL_MAY_HAVE_UNDEF);
    if (position >= so_far.count)
        store(t, call_on_vm_stack(t), FIELD(This.u2.num_args), i32(t, position + 1), FRAMES);
    return argument_address(t, position);
}

/* NULL if there is none that can be embedded. */
static const zval *default_of(const zend_function *callee, uint32_t position)
{
    return ARG_SHOULD_BE_SENT_BY_REF(callee, position + 1)
               ? NULL
               : fixed_default(&callee->op_array.opcodes[position], callee->common.scope);
}

bool fill_skipped_arguments(translation *t)
{
    passing so_far = passing_so_far(t);
    if (!so_far.callee)
        return false;
    for (uint32_t position = 0; position < so_far.count; position++)
        if (!(so_far.passed >> position & 1) && !default_of(so_far.callee, position))
            return false;
    require_callee(t, so_far.callee);
    for (uint32_t position = 0; position < so_far.count; position++)
        if (!(so_far.passed >> position & 1))
            store_in_frame(t, argument_address(t, position),
                           own(t, constant_value(t, default_of(so_far.callee, position))));
    return true;
}
