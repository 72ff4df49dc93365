/* Makes calls on behalf of compiled code and of the overrides. */
#include "hosts/php/runtime/calls.h"

#include "hosts/php/runtime/arrays.h"
#include "hosts/php/runtime/interpreter.h"
#include "hosts/php/runtime/properties.h"
#include "hosts/php/runtime/release.h"
#include "hosts/php/runtime/resume.h"
#include "hosts/php/vm/frames.h"
#include "hosts/php/vm/handlers.h"

static uint32_t call_idle(const site *called, zend_execute_data *frame, const zend_op *start,
                          const void *from)
{
    graft_action action = graft->site_called(called->handle, from);
    region_function *region = action == GRAFT_ENTER ? region_of(called) : NULL;
    if (region)
        return region(frame, THREAD_ANCHOR);
    record_is_wanted = action == GRAFT_RECORD;
    frame->opline = start;
    return REGION_EXITED;
}

uint32_t call_idle_entry(zend_execute_data *frame, void *thread)
{
    (void)thread;
    const unit *owner = unit_find(frame->func);
    return call_idle(&owner->entry, frame, &owner->opcodes[owner->entry.pc], __builtin_return_address(0));
}

static uint32_t pass_to_interpreter(void)
{
    interrupt_is_due = vm_is_interrupted();
    return REGION_EXITED;
}

/* The frame stands at the site. This is always inlined, so the return address is that of the helper that
 * compiled code called. */
static zend_always_inline uint32_t call_site(const site *called, zend_execute_data *frame)
{
    /* The VM looks for an interrupt whenever it enters a frame. */
    if (UNEXPECTED(vm_is_interrupted() || !stack_has_room()))
        return pass_to_interpreter();
    region_function *region = region_of(called);
    return region ? region(frame, THREAD_ANCHOR)
                  : call_idle(called, frame, frame->opline, __builtin_return_address(0));
}

bool call_resumption(site *resumption, zend_execute_data *frame)
{
    uint32_t status = call_site(resumption, frame);
    if (status == REGION_EXITED)
        interpret();
    return status == REGION_YIELDED;
}

uint32_t news_for(const zend_execute_data *frame)
{
    return (EG(exception) || vm_is_interrupted()) | (ZEND_CALL_INFO(frame) & ZEND_CALL_HAS_SYMBOL_TABLE);
}

/* release_object_or_closure(), by the quicker way where that can. */
static zend_always_inline void release_context(zend_execute_data *callee)
{
    uint32_t flags = ZEND_CALL_INFO(callee);
    if (!(flags & (ZEND_CALL_RELEASE_THIS | ZEND_CALL_CLOSURE)))
        return;
    zend_object *held =
        flags & ZEND_CALL_RELEASE_THIS ? Z_OBJ(callee->This) : ZEND_CLOSURE_OBJECT(callee->func);
    if (GC_REFCOUNT(held) > 1 && !GC_MAY_LEAK((zend_refcounted *)held))
        GC_DELREF(held);
    else if (release_value((zend_refcounted *)held) != RELEASED)
        OBJ_RELEASE(held);
}

uint32_t call_finish(zend_execute_data *callee, uint32_t status)
{
    zend_execute_data *caller = callee->prev_execute_data;
    if (status == REGION_EXITED) {
        supply_runtime_cache(callee);
        interpret_call(callee);
    } else {
        EG(current_execute_data) = caller;
        free_extra_arguments(callee);
    }
    release_context(callee);
    return news_for(caller);
}

uint32_t call_leave_frame(zend_execute_data *frame, zval *returned)
{
    if (returned && Z_ISREF_P(returned)) {
        ZVAL_COPY(frame->return_value, Z_REFVAL_P(returned));
    } else if (returned) {
        ZVAL_COPY_VALUE(frame->return_value, returned);
        if (Z_REFCOUNTED_P(returned)) {
            gc_check_possible_root(Z_COUNTED_P(returned));
            ZVAL_NULL(returned);
        }
    }
    EG(current_execute_data) = frame->prev_execute_data;
    zend_free_compiled_variables(frame);
    if (ZEND_CALL_INFO(frame) & ZEND_CALL_HAS_SYMBOL_TABLE)
        zend_clean_and_cache_symbol_table(frame->symbol_table);
    return REGION_RETURNED_WITH_NEWS;
}

/* The default of the parameter that the frame stands at, if that needs no evaluating now; or NULL. */
static const zval *known_default(const zend_execute_data *frame)
{
    if (frame->opline->opcode != ZEND_RECV_INIT ||
        !Z_ISUNDEF_P(ZEND_CALL_VAR(frame, frame->opline->result.var)))
        return NULL;
    const zval *fallback = RT_CONSTANT(frame->opline, frame->opline->op2);
    if (Z_TYPE_P(fallback) == IS_CONSTANT_AST)
        fallback = (const zval *)((char *)frame->run_time_cache + Z_CACHE_SLOT_P(fallback));
    return Z_ISUNDEF_P(fallback) ? NULL : fallback;
}

/* Takes the frame to its entry, where no types are to be checked. Returns false if that has thrown. */
static zend_always_inline bool receive_defaults(zend_execute_data *callee, const unit *owner)
{
    while (UNEXPECTED(callee->opline < &owner->opcodes[owner->entry.pc]) && !EG(exception)) {
        const zval *fallback = known_default(callee);
        if (fallback) {
            ZVAL_COPY(ZEND_CALL_VAR(callee, callee->opline->result.var), fallback);
            callee->opline++;
        } else {
            vm_step();
        }
    }
    return !EG(exception);
}

uint32_t call_with_defaults(zend_execute_data *callee, const unit *owner)
{
    supply_runtime_cache(callee);
    callee->opline = &owner->opcodes[ZEND_CALL_NUM_ARGS(callee)];
    return receive_defaults(callee, owner) ? call_site(&owner->entry, callee) : REGION_EXITED;
}

static zend_always_inline void call_script_function(const unit *owner, zend_execute_data *callee,
                                                    zval *result)
{
    start_frame(callee, result);
    if (owner && owner->entry.pc != NO_ENTRY) {
        if (receive_defaults(callee, owner) && call_site(&owner->entry, callee) != REGION_EXITED) {
            EG(current_execute_data) = callee->prev_execute_data;
            free_extra_arguments(callee);
            return;
        }
    } else {
        pass_to_interpreter();
    }
    interpret_call(callee);
}

void call_pushed(unit *owner, zend_execute_data *callee, zval *result)
{
    call_script_function(owner, callee, result);
}

static zend_always_inline void end_internal_call(zend_execute_data *callee, zval *unused_result)
{
    zend_execute_data *caller = callee->prev_execute_data;
#if PHP_VERSION_ID >= 80400
    if (UNEXPECTED(vm_is_interrupted()))
        zend_fcall_interrupt(callee);
#endif
    EG(current_execute_data) = caller;
    zend_vm_stack_free_args(callee);
    if (UNEXPECTED(ZEND_CALL_INFO(callee) & ZEND_CALL_HAS_EXTRA_NAMED_PARAMS))
        zend_free_extra_named_params(callee->extra_named_params);
    if (unused_result)
        i_zval_ptr_dtor(unused_result);
    release_object_or_closure(callee);
    if (UNEXPECTED(vm_is_interrupted()))
        interrupt_is_due = true;
}

uint32_t call_end_internal(zend_execute_data *callee, zval *unused_result)
{
    end_internal_call(callee, unused_result);
    return news_for(callee->prev_execute_data);
}

static zend_always_inline void call_internal_function(zend_execute_data *caller, zend_execute_data *callee,
                                                      zval *result)
{
    zval unused;
    zval *destination = result ? result : &unused;
    ZVAL_NULL(destination);
    callee->prev_execute_data = caller;
    EG(current_execute_data) = callee;
    callee->func->internal_function.handler(callee, destination);
    end_internal_call(callee, result ? NULL : &unused);
}

static zend_always_inline uint32_t call_on_stack(zend_execute_data *caller, zend_execute_data *callee,
                                                 zval *result)
{
    if (callee->func->type == ZEND_INTERNAL_FUNCTION) {
        call_internal_function(caller, callee, result);
    } else {
        const unit *owner = unit_find(callee->func);
        if (UNEXPECTED(!owner) && graft->stranger_called(engine, __builtin_return_address(0)))
            owner = unit_of(callee->func);
        call_script_function(owner, callee, result);
        release_context(callee);
    }
    zend_vm_stack_free_call_frame(callee);
    return news_for(caller);
}

/* Pushes the call of __call() or __callStatic() that the VM would turn this one into. */
static zend_never_inline zend_execute_data *push_magic_call(zval *context, uint32_t argument_count)
{
    zend_function *trampoline = context_function(context), *method = magic_method_behind(trampoline);
    if (method->type != ZEND_USER_FUNCTION)
        return resume_call(context, argument_count, argument_count);
    zend_array *arguments = argument_count ? array_new_packed(argument_count) : NULL;
    zend_execute_data *callee = zend_vm_stack_push_call_frame(Z_LVAL(context[CONTEXT_FLAGS]), method, 2,
                                                              Z_PTR(context[CONTEXT_THIS]));
    ZVAL_STR(ZEND_CALL_ARG(callee, 1), trampoline->common.function_name);
    ZVAL_EMPTY_ARRAY(ZEND_CALL_ARG(callee, 2));
    if (arguments) {
        for (uint32_t i = 0; i < argument_count; i++)
            ZVAL_COPY_VALUE(&arguments->arPacked[i], &context[ARGUMENTS_OFFSET + i]);
        arguments->nNextFreeElement = arguments->nNumUsed = arguments->nNumOfElements = argument_count;
        ZVAL_ARR(ZEND_CALL_ARG(callee, 2), arguments);
    }
    zend_free_trampoline(trampoline);
    return callee;
}

uint32_t call_built(zend_execute_data *caller, zval *context, uint32_t argument_count, zval *result)
{
    zend_function *function = context_function(context);
    if (function->type != ZEND_INTERNAL_FUNCTION)
        return call_on_stack(caller,
                             UNEXPECTED(function->common.fn_flags & ZEND_ACC_CALL_VIA_TRAMPOLINE)
                                 ? push_magic_call(context, argument_count)
                                 : resume_call(context, argument_count, argument_count),
                             result);
    zend_execute_data *callee = context_frame(context);
    zend_vm_init_call_frame(callee, Z_LVAL(context[CONTEXT_FLAGS]), function, argument_count,
                            Z_PTR(context[CONTEXT_THIS]));
    call_internal_function(caller, callee, result);
    return news_for(caller);
}

uint32_t call_materialised(zend_execute_data *caller, zval *result)
{
    zend_execute_data *callee = caller->call;
    caller->call = callee->prev_execute_data;
    return call_on_stack(caller, callee, result);
}

bool call_step_over(zend_execute_data *frame)
{
    const zend_op *opline = frame->opline;
    if (!opline_ends_call(opline) || opline->opcode == ZEND_CALLABLE_CONVERT || !stack_has_room())
        return false;
    const zend_function *function = frame->call->func;
    bool is_plain = function->type == ZEND_USER_FUNCTION &&
                    !(function->common.fn_flags & WARNS_WHEN_CALLED) &&
                    !has_extras_of_both_kinds(frame->call);
    const unit *owner = is_plain ? unit_find(function) : NULL;
    if (!owner || owner->entry.pc == NO_ENTRY || !region_of(&owner->entry))
        return false;
    graft->enter(engine, __builtin_frame_address(0));
    call_materialised(frame,
                      opline->result_type == IS_UNUSED ? NULL : ZEND_CALL_VAR(frame, opline->result.var));
    graft->leave(engine, __builtin_frame_address(0));
    if (EG(exception))
        resume_with_exception(frame);
    else
        frame->opline++;
    return true;
}

void call_push(zend_execute_data *caller, zend_function *function, void *object_or_scope, uint32_t flags,
               uint32_t argument_count)
{
    if (function->type == ZEND_USER_FUNCTION && !RUN_TIME_CACHE(&function->op_array))
        zend_init_func_run_time_cache(&function->op_array);
    zend_execute_data *call = zend_vm_stack_push_call_frame(flags, function, argument_count, object_or_scope);
    call->prev_execute_data = caller->call;
    caller->call = call;
}

void call_adopt(zend_execute_data *caller, zval *context)
{
    zend_execute_data *callee = caller->call;
    caller->call = callee->prev_execute_data;
    ZVAL_PTR(&context[CONTEXT_FUNCTION], callee->func);
    ZVAL_PTR(&context[CONTEXT_THIS], Z_PTR(callee->This));
    ZVAL_LONG(&context[CONTEXT_FLAGS], ZEND_CALL_INFO(callee) & ~ZEND_CALL_ALLOCATED);
    zend_vm_stack_free_call_frame(callee);
}

intptr_t call_handler_of(zend_execute_data *frame, const zend_op *opline, const void *function)
{
    supply_runtime_cache(frame);
    return vm_run_handler(frame, opline, function);
}

/* Letting go of a temporary that holds a name, or an object that the call now holds too, runs nothing. */
intptr_t call_start_by_value(zend_execute_data *frame, const zend_op *opline, const void *function)
{
    zval *callable = opline->op2_type == IS_CONST ? RT_CONSTANT(opline, opline->op2)
                                                  : ZEND_CALL_VAR(frame, opline->op2.var);
    zend_function *callee = Z_TYPE_P(callable) == IS_STRING  ? function_find(Z_STR_P(callable))
                            : Z_TYPE_P(callable) == IS_ARRAY ? method_find_in_pair(Z_ARR_P(callable))
                                                             : NULL;
    if (!callee)
        return call_handler_of(frame, opline, function);
    zend_object *object = Z_TYPE_P(callable) == IS_ARRAY ? Z_OBJ(Z_ARR_P(callable)->arPacked[0]) : NULL;
    if (object)
        GC_ADDREF(object);
    if (opline->op2_type & (IS_TMP_VAR | IS_VAR))
        zval_ptr_dtor_nogc(callable);
    call_push(frame, callee, object,
              ZEND_CALL_DYNAMIC | (object ? ZEND_CALL_HAS_THIS | ZEND_CALL_RELEASE_THIS : 0),
              opline->extended_value);
    return sizeof *opline;
}

/* An array that dies here holds nothing that the call does not, so freeing it runs nothing. */
intptr_t call_unpack(zend_execute_data *frame, const zend_op *opline, const void *function)
{
    zval *given = opline->op1_type == IS_CONST ? RT_CONSTANT(opline, opline->op1)
                                               : ZEND_CALL_VAR(frame, opline->op1.var);
    const zend_array *list = opline->op2_type == IS_UNUSED && is_argument_list(given) ? Z_ARR_P(given) : NULL;
    const zend_function *callee = frame->call->func;
    uint32_t passed = ZEND_CALL_NUM_ARGS(frame->call);
    if (!list || (callee->common.fn_flags & ZEND_ACC_CALL_VIA_TRAMPOLINE) ||
        !takes_values(callee, passed + list->nNumUsed) ||
        EG(vm_stack_top) + list->nNumUsed >= EG(vm_stack_end))
        return call_handler_of(frame, opline, function);
    EG(vm_stack_top) += list->nNumUsed;
    for (uint32_t i = 0; i < list->nNumUsed; i++)
        ZVAL_COPY_DEREF(ZEND_CALL_VAR_NUM(frame->call, passed + i), &list->arPacked[i]);
    ZEND_CALL_NUM_ARGS(frame->call) = passed + list->nNumUsed;
    if (opline->op1_type & (IS_TMP_VAR | IS_VAR))
        zval_ptr_dtor_nogc(given);
    return sizeof *opline;
}

intptr_t call_include(zend_execute_data *frame, const zend_op *opline, const void *function)
{
    intptr_t distance = call_handler_of(frame, opline, function);
    zend_execute_data *script = EG(current_execute_data);
    if (script == frame)
        return distance;
    zend_op_array *body = &script->func->op_array;
    script->opline = body->opcodes;
    ZEND_ADD_CALL_FLAG(script, ZEND_CALL_TOP);
    interpret();
    zend_vm_stack_free_call_frame(script);
    zend_destroy_static_vars(body);
    destroy_op_array(body);
    efree(body);
    return EG(exception) ? 0 : (intptr_t)sizeof *opline;
}

intptr_t call_property_read(zend_execute_data *frame, const zend_op *opline, const void *function)
{
    intptr_t distance = call_handler_of(frame, opline, function);
    zend_execute_data *hook = EG(current_execute_data);
    if (PHP_VERSION_ID < 80400 || hook == frame)
        return distance;
    hook->opline = hook->func->op_array.opcodes; /* a VM with global registers has it only there */
    const unit *owner = unit_find(hook->func);
    uint32_t status = owner && owner->entry.pc == 0 ? call_site(&owner->entry, hook) : REGION_EXITED;
    call_finish(hook, status);
    zend_vm_stack_free_call_frame(hook);
    return EG(exception) ? 0 : (intptr_t)sizeof *opline;
}
