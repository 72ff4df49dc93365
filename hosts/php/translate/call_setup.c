/* Finds the callee and passes the arguments, into the scratch area. */
#include "hosts/php/attach/resume.h"
#include "hosts/php/translate/translate.h"

#include <Zend/zend_closures.h>

#define CLOSURE_THIS offsetof(closure_layout, bound_object)
#define CLOSURE_CALLED_SCOPE offsetof(closure_layout, called_scope)

static const call_shape *begun_call(void)
{
    return here.unit->shape.oplines[here.pc + 1].call;
}

/* An object in the context is one that the call owns, or has marked; `flags` say so in either case. */
void begin_call(value function, value object_or_scope, graft_value flags)
{
    uint32_t context = context_of_call(begun_call());
    function = take(function);
    object_or_scope = take(object_or_scope);
    write_slot(context + CONTEXT_FUNCTION, function);
    write_slot(context + CONTEXT_THIS, object_or_scope);
    write_slot(context + CONTEXT_FLAGS, scalar(TYPE_INTEGER, widen(flags)));
    go_on();
}

static value plain_pointer(graft_value address)
{
    return scalar(TYPE_POINTER, address);
}

bool translate_function_start(void)
{
    graft_value function = begun_call()->is_real ? 0 : named_function();
    if (!function)
        return false;
    begin_call(plain_pointer(function), plain_pointer(word(0)), i32(ZEND_CALL_NESTED_FUNCTION));
    return true;
}

/* No subclass can replace a private or final method. */
static const zend_function *sealed_method_of_this(zend_string *lower_name)
{
    const zend_function *found =
        is_method() ? find_method(here.unit->scope, lower_name, here.unit->scope) : NULL;
    uint32_t flags = found ? found->common.fn_flags : 0;
    bool is_sealed = (flags & (ZEND_ACC_PRIVATE | ZEND_ACC_FINAL)) && !(flags & ZEND_ACC_STATIC);
    return is_sealed && unit_may_keep_function(here.root, found) ? found : NULL;
}

bool translate_method_start(void)
{
    bool is_on_this = operand_kind(FIRST) == IS_UNUSED;
    if (operand_kind(SECOND) != IS_CONST || begun_call()->is_real)
        return false;
    value object = is_on_this ? this_object() : read_operand(FIRST, MOVING | EXACTLY);
    if (object.type != TYPE_OBJECT)
        return false;
    const zend_function *sealed =
        is_on_this ? sealed_method_of_this(Z_STR(RT_CONSTANT(here.opline, here.opline->op2)[1])) : NULL;
    graft_value method = sealed ? pointer(sealed) : ask_about(object, CLASSES, ASK_METHOD, NULL);
    begin_call(plain_pointer(method), is_on_this ? plain_pointer(object.payload) : object,
               i32(ZEND_CALL_HAS_THIS | (is_on_this ? 0 : ZEND_CALL_RELEASE_THIS)));
    return true;
}

static const zend_function *static_callee(const zend_class_entry *type)
{
    if (type->get_static_method || (type->ce_flags & ZEND_ACC_TRAIT))
        return NULL;
    if (operand_kind(SECOND) == IS_UNUSED)
        return type->constructor &&
                       !(type->constructor->common.fn_flags & (ZEND_ACC_PRIVATE | ZEND_ACC_ABSTRACT))
                   ? type->constructor
                   : NULL;
    if (operand_kind(SECOND) != IS_CONST)
        return NULL;
    return find_method(type, Z_STR(RT_CONSTANT(here.opline, here.opline->op2)[1]), here.unit->scope);
}

bool translate_static_method_start(void)
{
    zend_class_entry *type =
        begun_call()->is_real ? NULL : class_operand(here.opline->op1_type, here.opline->op1);
    const zend_function *callee = type ? static_callee(type) : NULL;
    if (!callee || !unit_may_keep_function(here.root, callee))
        return false;
    if (callee->common.fn_flags & ZEND_ACC_STATIC) {
        /* self:: and parent:: pass the called class on. */
        bool forwards = operand_kind(FIRST) == IS_UNUSED &&
                        (here.opline->op1.num & ZEND_FETCH_CLASS_MASK) != ZEND_FETCH_CLASS_STATIC;
        graft_value scope = forwards ? called_scope() : pointer(type);
        if (scope)
            begin_call(plain_pointer(pointer(callee)), plain_pointer(scope), i32(ZEND_CALL_NESTED_FUNCTION));
        return scope;
    }
    if (!is_method() || (here.unit->body.fn_flags & ZEND_ACC_STATIC) ||
        !instanceof_function(here.unit->scope, type))
        return false;
    begin_call(plain_pointer(pointer(callee)), plain_pointer(this_object().payload), i32(ZEND_CALL_HAS_THIS));
    return true;
}

bool translate_closure_start(void)
{
    value closure = read_operand(SECOND, MOVING | EXACTLY);
    if (closure.type != TYPE_OBJECT || begun_call()->is_real)
        return false;
    require(op2(GRAFT_EQ, class_of(closure), pointer(zend_ce_closure)), "what is called is no Closure");
    graft_value has_this =
        op2k(GRAFT_NE, load_fixed(GRAFT_I32, closure.payload, CLOSURE_THIS + offsetof(zval, u1)), IS_UNDEF);
    graft_value object_or_scope = pick(has_this, load_fixed(GRAFT_PTR, closure.payload, CLOSURE_THIS),
                                       load_fixed(GRAFT_PTR, closure.payload, CLOSURE_CALLED_SCOPE));
    graft_value function_flags = load_fixed(GRAFT_I32, closure.payload,
                                            sizeof(zend_object) + offsetof(zend_function, common.fn_flags));
    const uint32_t always = ZEND_CALL_DYNAMIC | ZEND_CALL_CLOSURE;
    begin_call(closure, plain_pointer(object_or_scope),
               op2(GRAFT_OR, pick(has_this, i32(always | ZEND_CALL_HAS_THIS), i32(always)),
                   op2k(GRAFT_AND, function_flags, ZEND_ACC_FAKE_CLOSURE)));
    return true;
}

static uint32_t open_context(void)
{
    return context_of_call(here.unit->shape.oplines[here.pc].call);
}

static bool decide_passing(graft_value is_by_reference)
{
    return decide(is_by_reference, saw(SAW_YES), saw(SAW_NO), "an argument is passed in another way now");
}

bool passes_by_reference(void)
{
    return decide_passing(
        has_bits(read_slot(open_context() + CONTEXT_FLAGS).payload, ZEND_CALL_SEND_ARG_BY_REF));
}

static bool callee_wants_reference(void)
{
    graft_value modes =
        load_fixed(GRAFT_I32, function_in(open_context()), offsetof(zend_function, quick_arg_flags));
    uint32_t bits = (uint32_t)(ZEND_SEND_BY_REF | ZEND_SEND_PREFER_REF) << (here.opline->op2.num + 3) * 2;
    return decide_passing(has_bits(modes, (int32_t)bits));
}

static bool pass(value argument)
{
    write_slot(open_context() + ARGUMENTS_OFFSET + here.opline->op2.num - 1, take(argument));
    return go_on();
}

/* Mathematical functions are compiled for an int or a float, but not for what may be either. */
static bool pass_value(void)
{
    const zend_function *callee = constant_pointer(function_in(open_context()));
    bool is_built_in = callee && callee->type == ZEND_INTERNAL_FUNCTION && !here.is_thrifty;
    value argument = read_operand(FIRST, MOVING | (is_built_in && saw_type(FIRST, TYPE_FLOAT) ? EXACTLY : 0));
    if (argument.type != TYPE_REFERENCE)
        return is_usable(argument) && pass(argument);
    value inside = read_place(inside_reference(argument.payload, INNER + FIRST));
    settle_borrowed();
    CALL(UNWRAP_REFERENCE, own(argument).payload);
    inside.mark = OWNED;
    return pass(inside);
}

static bool pass_reference(void)
{
    uint32_t slot = operand_slot(FIRST);
    value_type type = narrow_slot(slot, FIRST, operand_kind(FIRST) == IS_CV ? 0 : EXACTLY);
    value held = read_slot(slot);
    if (operand_kind(FIRST) != IS_CV) {
        held.temporary = slot + 1;
        if (type == TYPE_REFERENCE)
            return pass(held);
        require(has_type(held.tag, TYPE_INDIRECT), "what is passed by reference is no variable");
        settle_borrowed();
        prepare_allocation();
        /* The place may be a variable of a script, by way of $GLOBALS. */
        if (here.root->shape.is_exposed) {
            graft->write_slots(here.builder, 0, here.root->body.last_var);
            graft->forget_slots(here.builder, 0, here.root->body.last_var);
        }
        graft_value target = held.payload ? pointer_of(take(held)) : word(0);
        return pass(counted(TYPE_REFERENCE, CALL(SHARE_REFERENCE, target), OWNED));
    }
    if (type == TYPE_REFERENCE)
        return pass(counted(TYPE_REFERENCE, held.payload, here.unit->shape.is_exposed ? BORROWED : LENT));
    settle_lent();
    prepare_allocation();
    graft->write_slots(here.builder, slot, 1);
    forget_slot(slot);
    value reference = counted(TYPE_REFERENCE, CALL(SHARE_REFERENCE, slot_address(slot)), OWNED);
    graft->refine_slot(here.builder, slot, TYPE_REFERENCE);
    return pass(reference);
}

static bool note_passing(void)
{
    uint32_t slot = open_context() + CONTEXT_FLAGS;
    uint32_t mode = callee_wants_reference() ? ZEND_CALL_SEND_ARG_BY_REF : 0;
    graft_value others =
        op2k(GRAFT_AND, read_slot(slot).payload, (zend_long) ~(zend_ulong)ZEND_CALL_SEND_ARG_BY_REF);
    write_slot(slot, scalar(TYPE_INTEGER, op2k(GRAFT_OR, others, (zend_long)(zend_ulong)mode)));
    return go_on();
}

static bool pass_result_by_reference(void)
{
    return narrow_slot(operand_slot(FIRST), FIRST, EXACTLY) == TYPE_REFERENCE && pass_reference();
}

bool translate_argument(void)
{
    if (here.unit->shape.oplines[here.pc].call->is_real)
        return false;
    switch (here.opcode) {
    case ZEND_CHECK_FUNC_ARG: return note_passing();
    case ZEND_SEND_REF: return pass_reference();
    case ZEND_SEND_VAR_NO_REF: return pass_result_by_reference();
    case ZEND_SEND_VAL_EX: return !callee_wants_reference() && pass_value();
    case ZEND_SEND_VAR_EX: return callee_wants_reference() ? pass_reference() : pass_value();
    case ZEND_SEND_VAR_NO_REF_EX: return callee_wants_reference() ? pass_result_by_reference() : pass_value();
    case ZEND_SEND_FUNC_ARG: return passes_by_reference() ? pass_reference() : pass_value();
    default: return pass_value();
    }
}
