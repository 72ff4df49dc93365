/* Finds the callee and passes the arguments, into the scratch area. */
#include "hosts/php/translate/arrays.h"
#include "hosts/php/translate/calls.h"
#include "hosts/php/translate/classes.h"
#include "hosts/php/translate/control.h"
#include "hosts/php/translate/frames.h"
#include "hosts/php/translate/helpers.h"
#include "hosts/php/translate/interrupts.h"
#include "hosts/php/translate/named_arguments.h"
#include "hosts/php/translate/oplines.h"
#include "hosts/php/translate/ownership.h"
#include "hosts/php/translate/places.h"
#include "hosts/php/translate/references.h"
#include "hosts/php/translate/values.h"
#include "hosts/php/vm/layouts.h"

#include <Zend/zend_closures.h>

#define CLOSURE_THIS offsetof(closure_layout, bound_object)
#define CLOSURE_CALLED_SCOPE offsetof(closure_layout, called_scope)

static const call_shape *begun_call(translation *t)
{
    return t->unit->shape.call_at[t->pc + 1];
}

/* A function that has such a call is never inlined. */
static void push_call(translation *t, value function, value object_or_scope, graft_value flags)
{
    prepare_allocation(t);
    graft_value callee =
        op2k(t, GRAFT_ADD, own(t, function).payload, function.type == TYPE_OBJECT ? sizeof(zend_object) : 0);
    CALL(t, PUSH_CALL, t->root_frame, callee, own(t, object_or_scope).payload, flags,
         i32(t, begun_call(t)->argument_count));
    go_on(t);
}

/* An object in the context is one that the call owns, or has marked; `flags` say so in either case. */
void begin_call(translation *t, value function, value object_or_scope, graft_value flags)
{
    if (begun_call(t)->is_materialised) {
        push_call(t, function, object_or_scope, flags);
        return;
    }
    uint32_t context = context_of_call(t, begun_call(t));
    function = take(t, function);
    object_or_scope = take(t, object_or_scope);
    write_slot(t, context + CONTEXT_FUNCTION, function);
    write_slot(t, context + CONTEXT_THIS, object_or_scope);
    write_slot(t, context + CONTEXT_FLAGS, scalar(t, TYPE_INTEGER, widen(t, flags)));
    go_on(t);
}

static value plain_pointer(translation *t, graft_value address)
{
    return scalar(t, TYPE_POINTER, address);
}

bool translate_function_start(translation *t)
{
    graft_value function = named_function(t);
    if (!function)
        return false;
    begin_call(t, plain_pointer(t, function), plain_pointer(t, word(t, 0)),
               i32(t, ZEND_CALL_NESTED_FUNCTION));
    return true;
}

/* No subclass can replace a private or final method. */
static const zend_function *sealed_method_of_this(translation *t, zend_string *lower_name)
{
    const zend_function *found =
        is_method(t) ? find_method(t->unit->scope, lower_name, t->unit->scope) : NULL;
    uint32_t flags = found ? found->common.fn_flags : 0;
    bool is_sealed = (flags & (ZEND_ACC_PRIVATE | ZEND_ACC_FINAL)) && !(flags & ZEND_ACC_STATIC);
    return is_sealed && unit_may_keep_function(t->root, found) ? found : NULL;
}

static uintptr_t answers_by_magic(translation *t, zend_class_entry *type, const void *lower_name)
{
    (void)t;
    return type->__call && is_plain_class(type) &&
           !zend_hash_exists(&type->function_table, (zend_string *)lower_name);
}

/* What PHP makes to stand for a method that __call() or __callStatic() answers for. */
static graft_value make_trampoline(translation *t, graft_value type, bool is_static)
{
    prepare_allocation(t);
    return CALL(t, MAKE_TRAMPOLINE, type, pointer(t, Z_STR_P(RT_CONSTANT(t->opline, t->opline->op2))),
                i32(t, is_static));
}

static void begin_method_call(translation *t, graft_value method, value object)
{
    bool is_on_this = operand_kind(t, FIRST) == IS_UNUSED;
    begin_call(t, plain_pointer(t, method), is_on_this ? plain_pointer(t, object.payload) : object,
               i32(t, ZEND_CALL_HAS_THIS | (is_on_this ? 0 : ZEND_CALL_RELEASE_THIS)));
}

static bool start_method_by_name(translation *t, value object)
{
    value name = read_operand(t, SECOND, EXACTLY);
    if (name.type != TYPE_STRING || !saw(t, SAW_FOUND_BY_NAME))
        return false;
    graft_value method = CALL(t, FIND_METHOD, object.payload, name.payload, pointer(t, t->unit->scope));
    if (!decide(t, op2k(t, GRAFT_NE, method, 0), true, saw(t, SAW_NOT_FOUND_BY_NAME),
                "a method needs more than finding now"))
        return false;
    drop(t, name);
    begin_method_call(t, method, object);
    return true;
}

/* The object only gives its class. */
static bool start_static_method_on(translation *t, value object)
{
    if (saw(t, SAW_NO) || saw(t, SAW_OVERLOAD) || (object.temporary && !outlives_temporary(t, object)))
        return false;
    graft_value method = ask_about(t, object, CLASSES, ASK_STATIC_ON_OBJECT, NULL),
                type = class_of(t, object);
    if (object.temporary)
        drop(t, object);
    begin_call(t, plain_pointer(t, method), plain_pointer(t, type), i32(t, ZEND_CALL_NESTED_FUNCTION));
    return true;
}

bool translate_method_start(translation *t)
{
    bool is_on_this = operand_kind(t, FIRST) == IS_UNUSED;
    value object = is_on_this ? this_object(t) : read_operand(t, FIRST, MOVING | EXACTLY);
    if (object.type != TYPE_OBJECT)
        return false;
    if (operand_kind(t, SECOND) != IS_CONST)
        return start_method_by_name(t, object);
    if (saw(t, SAW_YES))
        return start_static_method_on(t, object);
    zend_string *lower_name = Z_STR(RT_CONSTANT(t->opline, t->opline->op2)[1]);
    const zend_function *sealed = is_on_this ? sealed_method_of_this(t, lower_name) : NULL;
    if (saw(t, SAW_OVERLOAD) && !agree_on_class(t, object, CLASSES, answers_by_magic, lower_name))
        return false;
    graft_value method = saw(t, SAW_OVERLOAD) ? make_trampoline(t, class_of(t, object), false)
                         : sealed             ? pointer(t, sealed)
                                              : ask_about(t, object, CLASSES, ASK_METHOD, NULL);
    begin_method_call(t, method, object);
    return true;
}

static const zend_function *static_callee(translation *t, const zend_class_entry *type)
{
    if (type->get_static_method || (type->ce_flags & ZEND_ACC_TRAIT))
        return NULL;
    if (operand_kind(t, SECOND) == IS_UNUSED)
        return type->constructor &&
                       !(type->constructor->common.fn_flags & (ZEND_ACC_PRIVATE | ZEND_ACC_ABSTRACT))
                   ? type->constructor
                   : NULL;
    if (operand_kind(t, SECOND) != IS_CONST)
        return NULL;
    return find_method(type, Z_STR(RT_CONSTANT(t->opline, t->opline->op2)[1]), t->unit->scope);
}

static bool goes_to_static_magic(translation *t, const zend_class_entry *type)
{
    return type->__callstatic && !type->get_static_method && !(type->ce_flags & ZEND_ACC_TRAIT) &&
           operand_kind(t, SECOND) == IS_CONST &&
           !(type->__callstatic->common.fn_flags & ZEND_ACC_ABSTRACT) &&
           !zend_hash_exists(&type->function_table, Z_STR(RT_CONSTANT(t->opline, t->opline->op2)[1]));
}

bool translate_static_method_start(translation *t)
{
    zend_class_entry *type = class_operand(t, t->opline->op1_type, t->opline->op1);
    graft_value varying = type ? 0 : varying_class(t);
    if (varying) {
        begin_call(t, plain_pointer(t, look_up_in(t, varying, ASK_STATIC_METHOD, NULL)),
                   plain_pointer(t, varying), i32(t, ZEND_CALL_NESTED_FUNCTION));
        return true;
    }
    const zend_function *callee = type ? static_callee(t, type) : NULL;
    bool is_magic = type && goes_to_static_magic(t, type);
    if (!is_magic && (!callee || !unit_may_keep_function(t->root, callee)))
        return false;
    /* Where there is a $this, __call() may come first. */
    if (is_magic && type->__call && decide(t, has_this(t), true, true, NULL))
        return false;
    if (is_magic || (callee->common.fn_flags & ZEND_ACC_STATIC)) {
        /* self:: and parent:: pass the called class on. */
        bool forwards = operand_kind(t, FIRST) == IS_UNUSED &&
                        (t->opline->op1.num & ZEND_FETCH_CLASS_MASK) != ZEND_FETCH_CLASS_STATIC;
        graft_value scope = forwards ? called_scope(t) : pointer(t, type);
        if (scope)
            begin_call(
                t,
                plain_pointer(t, is_magic ? make_trampoline(t, pointer(t, type), true) : pointer(t, callee)),
                plain_pointer(t, scope), i32(t, ZEND_CALL_NESTED_FUNCTION));
        return scope;
    }
    if (!is_method(t) || (t->unit->body.fn_flags & ZEND_ACC_STATIC) ||
        !instanceof_function(t->unit->scope, type))
        return false;
    begin_call(t, plain_pointer(t, pointer(t, callee)), plain_pointer(t, this_object(t).payload),
               i32(t, ZEND_CALL_HAS_THIS));
    return true;
}

static bool start_function_by_name(translation *t, value name)
{
    graft_value function = CALL(t, FIND_FUNCTION, name.payload);
    if (!decide(t, op2k(t, GRAFT_NE, function, 0), true, true, NULL))
        return false;
    drop(t, name);
    begin_call(t, plain_pointer(t, function), plain_pointer(t, word(t, 0)), i32(t, ZEND_CALL_DYNAMIC));
    return true;
}

static bool start_paired_method(translation *t, value pair)
{
    if (pair.temporary && !outlives_temporary(t, pair))
        return false;
    graft_value method = CALL(t, FIND_PAIRED_METHOD, pair.payload);
    if (!decide(t, op2k(t, GRAFT_NE, method, 0), true, true, NULL))
        return false;
    graft_value object =
        load(t, GRAFT_PTR, array_field(t, pair.payload, offsetof(zend_array, arData)), 0, ELEMENTS);
    drop(t, pair);
    begin_call(t, plain_pointer(t, method), counted(t, TYPE_OBJECT, object, BORROWED),
               i32(t, ZEND_CALL_DYNAMIC | ZEND_CALL_HAS_THIS | ZEND_CALL_RELEASE_THIS));
    return true;
}

static uintptr_t invoker_in(translation *t, zend_class_entry *type, const void *subject)
{
    (void)subject;
    const zend_function *method =
        is_plain_class(type) ? find_object_method(type, ZSTR_KNOWN(ZEND_STR_MAGIC_INVOKE), NULL) : NULL;
    return method && unit_may_keep_function(t->root, method) ? (uintptr_t)method : 0;
}

static bool start_invocation(translation *t, value object)
{
    uintptr_t method = agree_on_class(t, object, DATA_CLASSES, invoker_in, NULL);
    if (method)
        begin_call(t, plain_pointer(t, pointer(t, (void *)method)), object,
                   i32(t, ZEND_CALL_DYNAMIC | ZEND_CALL_HAS_THIS | ZEND_CALL_RELEASE_THIS));
    return method;
}

bool translate_start_by_value(translation *t)
{
    value closure = read_operand(t, SECOND, MOVING | EXACTLY);
    if (closure.type == TYPE_STRING || closure.type == TYPE_ARRAY)
        return (closure.type == TYPE_STRING ? start_function_by_name : start_paired_method)(t, closure);
    if (closure.type != TYPE_OBJECT)
        return false;
    if (saw(t, SAW_OVERLOAD) &&
        !decide(t, op2(t, GRAFT_EQ, class_of(t, closure), pointer(t, zend_ce_closure)), saw(t, SAW_YES), true,
                "what is called is a Closure now"))
        return start_invocation(t, closure);
    require(t, op2(t, GRAFT_EQ, class_of(t, closure), pointer(t, zend_ce_closure)),
            "what is called is no Closure");
    graft_value has_this = op2k(
        t, GRAFT_NE, load_fixed(t, GRAFT_I32, closure.payload, CLOSURE_THIS + offsetof(zval, u1)), IS_UNDEF);
    graft_value object_or_scope = pick(t, has_this, load_fixed(t, GRAFT_PTR, closure.payload, CLOSURE_THIS),
                                       load_fixed(t, GRAFT_PTR, closure.payload, CLOSURE_CALLED_SCOPE));
    graft_value function_flags = load_fixed(t, GRAFT_I32, closure.payload,
                                            sizeof(zend_object) + offsetof(zend_function, common.fn_flags));
    const uint32_t always = ZEND_CALL_DYNAMIC | ZEND_CALL_CLOSURE;
    begin_call(t, closure, plain_pointer(t, object_or_scope),
               op2(t, GRAFT_OR, pick(t, has_this, i32(t, always | ZEND_CALL_HAS_THIS), i32(t, always)),
                   op2k(t, GRAFT_AND, function_flags, ZEND_ACC_FAKE_CLOSURE)));
    return true;
}

static uint32_t open_context(translation *t)
{
    return context_of_call(t, t->unit->shape.call_at[t->pc]);
}

static bool decide_passing(translation *t, graft_value is_by_reference)
{
    return decide(t, is_by_reference, saw(t, SAW_YES), saw(t, SAW_NO),
                  "an argument is passed in another way now");
}

bool passes_by_reference(translation *t)
{
    return decide_passing(
        t, has_bits(t, read_slot(t, open_context(t) + CONTEXT_FLAGS).payload, ZEND_CALL_SEND_ARG_BY_REF));
}

static bool is_materialised(translation *t)
{
    return t->unit->shape.call_at[t->pc]->is_materialised;
}

static graft_value open_callee(translation *t)
{
    return is_materialised(t)
               ? load(t, GRAFT_PTR, call_on_vm_stack(t), offsetof(zend_execute_data, func), FRAMES)
               : function_in(t, open_context(t));
}

static bool callee_wants_reference(translation *t)
{
    graft_value modes = load_fixed(t, GRAFT_I32, open_callee(t), offsetof(zend_function, quick_arg_flags));
    uint32_t bits = (uint32_t)(ZEND_SEND_BY_REF | ZEND_SEND_PREFER_REF) << (t->opline->op2.num + 3) * 2;
    return decide_passing(t, has_bits(t, modes, (int32_t)bits));
}

static graft_value place_on_vm_stack(translation *t)
{
    return t->opline->op2_type == IS_CONST ? place_named_argument(t)
                                           : op2k(t, GRAFT_ADD, call_on_vm_stack(t), t->opline->result.var);
}

static bool pass(translation *t, value argument)
{
    if (is_materialised(t))
        store_in_frame(t, place_on_vm_stack(t), own(t, argument));
    else
        write_slot(t, open_context(t) + ARGUMENTS_OFFSET + t->opline->op2.num - 1, take(t, argument));
    return go_on(t);
}

/* Mathematical functions are compiled for an int or a float, but not for what may be either. */
static bool pass_value(translation *t)
{
    const zend_function *callee = constant_pointer(t, open_callee(t));
    bool is_built_in = callee && callee->type == ZEND_INTERNAL_FUNCTION && !t->is_baseline;
    value argument =
        read_operand(t, FIRST, MOVING | (is_built_in && saw_type(t, FIRST, TYPE_FLOAT) ? EXACTLY : 0));
    if (argument.type != TYPE_REFERENCE)
        return is_usable(argument) && pass(t, argument);
    value inside = read_place(t, inside_reference(argument.payload, INNER + FIRST));
    settle_borrowed(t);
    CALL(t, UNWRAP_REFERENCE, own(t, argument).payload);
    inside.mark = OWNED;
    return pass(t, inside);
}

static bool pass_reference(translation *t)
{
    prepare_sharing(t, FIRST);
    return pass(t, share_operand(t, FIRST));
}

static bool note_passing(translation *t)
{
    uint32_t slot = open_context(t) + CONTEXT_FLAGS;
    uint32_t mode = callee_wants_reference(t) ? ZEND_CALL_SEND_ARG_BY_REF : 0;
    graft_value others =
        op2k(t, GRAFT_AND, read_slot(t, slot).payload, (zend_long) ~(zend_ulong)ZEND_CALL_SEND_ARG_BY_REF);
    write_slot(t, slot, scalar(t, TYPE_INTEGER, op2k(t, GRAFT_OR, others, (zend_long)(zend_ulong)mode)));
    return go_on(t);
}

static bool pass_result_by_reference(translation *t)
{
    return narrow_slot(t, operand_slot(t, FIRST), FIRST, EXACTLY) == TYPE_REFERENCE && pass_reference(t);
}

/* References are left to the stock handlers. */
static bool pass_to_vm_stack(translation *t)
{
    bool is_named = t->opline->op2_type == IS_CONST;
    if (t->has_failed || (!is_named && t->opline->op2.num > MAX_ARG_FLAG_NUM))
        return false;
    switch (t->opcode) {
    case ZEND_SEND_VAL:
    case ZEND_SEND_VAR: return (!is_named || can_pass_by_name(t)) && pass_value(t);
    case ZEND_SEND_VAL_EX:
    case ZEND_SEND_VAR_EX:
    case ZEND_SEND_VAR_NO_REF_EX:
        return (is_named ? can_pass_by_name(t) : !callee_wants_reference(t)) && pass_value(t);
    default: return false;
    }
}

bool translate_argument_check(translation *t)
{
    if (fill_skipped_arguments(t))
        return go_on(t);
    graft_value flags =
        load(t, GRAFT_I32, call_on_vm_stack(t), offsetof(zend_execute_data, This.u1.type_info), FRAMES);
    return !decide(t, has_bits(t, flags, ZEND_CALL_MAY_HAVE_UNDEF), saw(t, SAW_YES), saw(t, SAW_NO),
                   "named arguments leave others out now") &&
           go_on(t);
}

bool translate_argument(translation *t)
{
    if (is_materialised(t))
        return pass_to_vm_stack(t);
    switch (t->opcode) {
    case ZEND_CHECK_FUNC_ARG: return note_passing(t);
    case ZEND_SEND_REF: return pass_reference(t);
    case ZEND_SEND_VAR_NO_REF: return pass_result_by_reference(t);
    case ZEND_SEND_USER:
    case ZEND_SEND_VAL_EX: return !callee_wants_reference(t) && pass_value(t);
    case ZEND_SEND_VAR_EX: return callee_wants_reference(t) ? pass_reference(t) : pass_value(t);
    case ZEND_SEND_VAR_NO_REF_EX:
        return callee_wants_reference(t) ? pass_result_by_reference(t) : pass_value(t);
    case ZEND_SEND_FUNC_ARG: return passes_by_reference(t) ? pass_reference(t) : pass_value(t);
    default: return pass_value(t);
    }
}
