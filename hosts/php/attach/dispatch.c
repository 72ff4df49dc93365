/* Enters compiled code from the interpreter, and makes calls on its behalf. */
#include "hosts/php/attach/dispatch.h"

#include "hosts/php/attach/resume.h"
#include "hosts/php/attach/unit.h"
#include "hosts/php/translate/record.h"
#include "hosts/php/vm/stubs.h"
#include "hosts/php/vm/vm.h"

#include <Zend/zend_closures.h>

/* A little more than makes a site hot. */
#define MOST_WAITS 2500

bool interrupt_is_due;

static void serve_due_interrupt(void)
{
    if (EXPECTED(!interrupt_is_due))
        return;
    interrupt_is_due = false;
    if (!EG(exception))
        vm_serve_interrupt(EG(current_execute_data));
}

static uint32_t run_region(const site *entered, zend_execute_data *frame)
{
    return ((region_function *)entered->code)(frame);
}

static zend_always_inline void free_extra_arguments(zend_execute_data *frame)
{
    zend_vm_stack_free_extra_args(frame);
    if (UNEXPECTED(ZEND_CALL_INFO(frame) & ZEND_CALL_HAS_EXTRA_NAMED_PARAMS))
        zend_free_extra_named_params(frame->extra_named_params);
}

static zend_always_inline void release_context(zend_execute_data *frame)
{
    if (ZEND_CALL_INFO(frame) & ZEND_CALL_RELEASE_THIS)
        OBJ_RELEASE(Z_OBJ(frame->This));
    else if (ZEND_CALL_INFO(frame) & ZEND_CALL_CLOSURE)
        OBJ_RELEASE(ZEND_CLOSURE_OBJECT(frame->func));
}

/* Completes a region's return to the interpreter. Returns false if the frame was the VM's outermost. */
static bool return_to_interpreter(zend_execute_data *frame)
{
    zend_execute_data *caller = frame->prev_execute_data;
    EG(current_execute_data) = caller;
    free_extra_arguments(frame);
    if (ZEND_CALL_INFO(frame) & ZEND_CALL_TOP) {
        if (ZEND_CALL_INFO(frame) & ZEND_CALL_CLOSURE)
            OBJ_RELEASE(ZEND_CLOSURE_OBJECT(frame->func));
        return false;
    }
    release_context(frame);
    zend_vm_stack_free_call_frame(frame);
    if (EG(exception))
        resume_with_exception(caller);
    else
        caller->opline++;
    return true;
}

static bool enter(const site *entered, zend_execute_data *frame)
{
    graft->enter(engine, __builtin_frame_address(0));
    uint32_t status = run_region(entered, frame);
    graft->leave(engine, __builtin_frame_address(0));
    serve_due_interrupt();
    return status == REGION_RETURNED ? return_to_interpreter(frame) : status == REGION_EXITED;
}

/* Under GRAFT_HOT, and in other workers, a function is armed before it has a unit. */
static site *site_at(const zend_execute_data *frame)
{
    if (!host_is_active || EG(exception))
        return NULL;
    site *known = site_of(frame);
    return known || !unit_of(frame->func) ? known : site_of(frame);
}

/* A site may wait long: for the region around it, for time to compile in, or for a shallower stack. Stopping
 * there costs more than a few oplines do, so it only counts until a sample finds its function again. A
 * function that is not worth entering is found with its callers. */
static const void *pass_site(site *passed, const zend_execute_data *frame, graft_action action)
{
    if (action == GRAFT_INTERPRET && (++passed->waits < MOST_WAITS || graft->settings()->hot))
        return passed->stock_handler;
    passed->waits = 0;
    if (action == GRAFT_DISARM && passed->pc == entry_pc(&frame->func->op_array))
        vm_restore(frame->opline, passed->stock_handler);
    else
        vm_make_count(frame->opline, passed->stock_handler);
    return passed->stock_handler;
}

/* A region that ends at another site has got somewhere, so that one is hit in its turn. */
const void *dispatch_site(zend_execute_data *frame)
{
    for (site *reached = site_at(frame); reached; reached = site_at(frame)) {
        const zend_op *start = frame->opline;
        graft_action action = stack_has_room() ? graft->site_hit(reached->handle) : GRAFT_INTERPRET;
        if (action != GRAFT_ENTER && action != GRAFT_RECORD)
            return pass_site(reached, frame, action);
        if (action == GRAFT_ENTER && !enter(reached, frame))
            return NULL;
        if (action == GRAFT_RECORD || record_is_wanted)
            return record_trace() ? vm_stock_handler(EG(current_execute_data)->opline) : NULL;
        frame = EG(current_execute_data);
        if (frame->opline == start || !vm_is_armed(frame->opline))
            break;
    }
    return vm_stock_handler(frame->opline);
}

static uint32_t call_idle(const site *called, zend_execute_data *frame, const zend_op *start,
                          const void *from)
{
    graft_action action = graft->site_called(called->handle, from);
    if (action == GRAFT_ENTER)
        return run_region(called, frame);
    record_is_wanted = action == GRAFT_RECORD;
    frame->opline = start;
    return REGION_EXITED;
}

uint32_t dispatch_idle(zend_execute_data *frame)
{
    const unit *owner = unit_of(frame->func);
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
    return called->code == (graft_address)dispatch_idle
               ? call_idle(called, frame, frame->opline, __builtin_return_address(0))
               : run_region(called, frame);
}

/* A new run of the VM would serve an interrupt at once, which is neither safe at every opline nor where the
 * interpreter alone would have. */
static void interpret(void)
{
    serve_due_interrupt();
    while (UNEXPECTED(vm_is_interrupted()))
        if (!vm_step())
            return;
    if (!record_is_wanted || record_trace())
        execute_ex(EG(current_execute_data));
}

bool dispatch_resume(site *resumption, zend_execute_data *frame)
{
    uint32_t status = call_site(resumption, frame);
    if (status == REGION_EXITED)
        interpret();
    return status == REGION_YIELDED;
}

static bool makes_generator(const zend_function *function)
{
    const zend_class_entry *scope = function->common.scope;
    if (function->common.fn_flags & ZEND_ACC_CALL_VIA_TRAMPOLINE)
        function = function->common.fn_flags & ZEND_ACC_STATIC ? scope->__callstatic : scope->__call;
    return function->common.fn_flags & ZEND_ACC_GENERATOR;
}

/* The VM leaves an outermost frame's object to the caller but takes its closure, and a new generator takes
 * both. Afterwards the frame's flags say what is still the caller's. */
static void interpret_call(zend_execute_data *callee)
{
    uint32_t flags = ZEND_CALL_INFO(callee);
    ZEND_ADD_CALL_FLAG(callee, ZEND_CALL_TOP);
    if (makes_generator(callee->func))
        ZEND_DEL_CALL_FLAG(callee, ZEND_CALL_RELEASE_THIS);
    interpret();
    ZEND_CALL_INFO(callee) = flags & ~ZEND_CALL_CLOSURE;
}

uint32_t dispatch_news(const zend_execute_data *frame)
{
    return (EG(exception) || vm_is_interrupted()) | (ZEND_CALL_INFO(frame) & ZEND_CALL_HAS_SYMBOL_TABLE);
}

uint32_t dispatch_finish(zend_execute_data *callee)
{
    zend_execute_data *caller = callee->prev_execute_data;
    interpret_call(callee);
    release_context(callee);
    return dispatch_news(caller);
}

static zend_always_inline void start_frame(zend_execute_data *callee, zval *result)
{
    zend_op_array *body = &callee->func->op_array;
    uint32_t count = ZEND_CALL_NUM_ARGS(callee);
    void **cache = RUN_TIME_CACHE(body);
    if (UNEXPECTED(count > body->num_args || !cache)) {
        zend_init_func_execute_data(callee, body, result);
        return;
    }
    callee->opline = body->opcodes + (body->fn_flags & ZEND_ACC_HAS_TYPE_HINTS ? 0 : count);
    callee->call = NULL;
    callee->return_value = result;
    callee->prev_execute_data = EG(current_execute_data);
    callee->run_time_cache = cache;
    for (uint32_t i = count; i < (uint32_t)body->last_var; i++)
        ZVAL_UNDEF(ZEND_CALL_VAR_NUM(callee, i));
    EG(current_execute_data) = callee;
}

static zend_always_inline void call_script_function(const unit *owner, zend_execute_data *callee,
                                                    zval *result)
{
    start_frame(callee, result);
    if (owner && owner->entry.pc != NO_ENTRY) {
        while (UNEXPECTED(callee->opline < &owner->opcodes[owner->entry.pc]) && !EG(exception))
            vm_step();
        if (!EG(exception) && call_site(&owner->entry, callee) == REGION_RETURNED) {
            EG(current_execute_data) = callee->prev_execute_data;
            free_extra_arguments(callee);
            return;
        }
    } else {
        pass_to_interpreter();
    }
    interpret_call(callee);
}

void dispatch_callback(unit *owner, zend_execute_data *callee, zval *result)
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
    release_context(callee);
    if (UNEXPECTED(vm_is_interrupted()))
        interrupt_is_due = true;
}

uint32_t dispatch_end_internal(zend_execute_data *callee, zval *unused_result)
{
    end_internal_call(callee, unused_result);
    return dispatch_news(callee->prev_execute_data);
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
    return dispatch_news(caller);
}

uint32_t dispatch_call(zend_execute_data *caller, zval *context, uint32_t argument_count, zval *result)
{
    zend_function *function = context_function(context);
    if (function->type != ZEND_INTERNAL_FUNCTION)
        return call_on_stack(caller, resume_call(context, argument_count, argument_count), result);
    zend_execute_data *callee = context_frame(context);
    zend_vm_init_call_frame(callee, Z_LVAL(context[CONTEXT_FLAGS]), function, argument_count,
                            Z_PTR(context[CONTEXT_THIS]));
    call_internal_function(caller, callee, result);
    return dispatch_news(caller);
}

uint32_t dispatch_real_call(zend_execute_data *caller, zval *result)
{
    zend_execute_data *callee = caller->call;
    caller->call = callee->prev_execute_data;
    return call_on_stack(caller, callee, result);
}

uint32_t dispatch_release(zend_execute_data *caller, zend_object *object)
{
    EG(current_execute_data) = caller;
    OBJ_RELEASE(object);
    return dispatch_news(caller);
}

void dispatch_adopt_call(zend_execute_data *caller, zval *context)
{
    zend_execute_data *callee = caller->call;
    caller->call = callee->prev_execute_data;
    ZVAL_PTR(&context[CONTEXT_FUNCTION], callee->func);
    ZVAL_PTR(&context[CONTEXT_THIS], Z_PTR(callee->This));
    ZVAL_LONG(&context[CONTEXT_FLAGS], ZEND_CALL_INFO(callee) & ~ZEND_CALL_ALLOCATED);
    zend_vm_stack_free_call_frame(callee);
}

#if PHP_VERSION_ID >= 80400
intptr_t dispatch_property_read(zend_execute_data *frame, const zend_op *opline, const void *function)
{
    intptr_t distance = vm_run_handler(frame, opline, function);
    zend_execute_data *hook = EG(current_execute_data);
    if (hook == frame)
        return distance;
    hook->opline = hook->func->op_array.opcodes; /* a VM with global registers has it only there */
    dispatch_finish(hook);
    zend_vm_stack_free_call_frame(hook);
    return EG(exception) ? 0 : (intptr_t)sizeof *opline;
}
#endif
