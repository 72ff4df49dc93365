/* Rebuilds the interpreter's frames when compiled code is left. */
#include "hosts/php/runtime/resume.h"

#include "hosts/php/runtime/interpreter.h"

#include <Zend/zend_exceptions.h>

static void resume_pending_calls(zend_execute_data *frame, const call_shape *shape, zval *scratch)
{
    if (!shape || shape->is_materialised)
        return;
    /* It may have been shown to the cycle collector. */
    if (frame->call == context_frame(scratch + shape->offset))
        frame->call = frame->call->prev_execute_data;
    resume_pending_calls(frame, shape->outer, scratch);
    zend_execute_data *call =
        resume_call(scratch + shape->offset, shape->argument_count, shape->argument_count);
    if (call->func->type == ZEND_USER_FUNCTION && !RUN_TIME_CACHE(&call->func->op_array))
        zend_init_func_run_time_cache(&call->func->op_array);
    call->prev_execute_data = frame->call;
    frame->call = call;
}

zend_execute_data *resume_caller(zend_execute_data *frame, const unit *owner, uint32_t pc, zval *scratch)
{
    const zend_op *opline = &owner->opcodes[pc];
    const call_shape *shape = owner->shape.call_at[pc];
    zval *context = scratch + shape->offset;
    zend_op_array *body = &context_function(context)->op_array;
    frame->opline = opline;
    resume_pending_calls(frame, shape->outer, scratch);

    zend_execute_data *callee = resume_call(context, shape->argument_count, body->last_var + body->T);
    zend_init_func_run_time_cache(body);
    callee->opline = context_frame(context)->opline;
    callee->call = NULL;
    callee->return_value = opline->result_type == IS_UNUSED ? NULL : ZEND_CALL_VAR(frame, opline->result.var);
    callee->prev_execute_data = frame;
    callee->run_time_cache = RUN_TIME_CACHE(body);
    return callee;
}

void resume_with_exception(zend_execute_data *frame)
{
    if (frame->opline->opcode != ZEND_HANDLE_EXCEPTION)
        zend_rethrow_exception(frame);
}

void resume_innermost(zend_execute_data *frame, const unit *owner, uint32_t pc, zval *scratch)
{
    resume_pending_calls(frame, owner->shape.call_at[pc], scratch);
    EG(current_execute_data) = frame;
    if (EG(exception))
        resume_with_exception(frame);
    else
        frame->opline = &owner->opcodes[pc];
}

/* A symbol table points at its frame's variables, so it takes them over while the frame moves. */
static zend_array *detach_symbols(const graft_exit *taken, zval *innermost_slots)
{
    zend_execute_data *header = (zend_execute_data *)(innermost_slots - ZEND_CALL_FRAME_SLOT);
    if (taken->value_count <= HEADERS_REGISTER || !taken->keys[HEADERS_REGISTER] ||
        !(ZEND_CALL_INFO(header) & ZEND_CALL_HAS_SYMBOL_TABLE))
        return NULL;
    zend_detach_symbol_table(header);
    return header->symbol_table;
}

static void attach_symbols(zend_execute_data *frame, zend_array *symbols)
{
    frame->symbol_table = symbols;
    ZEND_ADD_CALL_FLAG(frame, ZEND_CALL_HAS_SYMBOL_TABLE);
    zend_attach_symbol_table(frame);
}

uint32_t resume_after_exit(graft_exit *taken, zend_execute_data *frame)
{
    for (uint32_t i = 0; i < taken->marked_count; i++)
        Z_TRY_ADDREF_P((zval *)taken->marked[i]);
    uint32_t own_slots = unit_slot_count(taken->frames[0].user), innermost = taken->frame_count - 1;
    /* A function with no slots has no area of its own, so the scratch area is then the first. */
    zval *first_scratch = taken->bases[own_slots > 0];
    zend_array *symbols =
        innermost ? detach_symbols(taken, first_scratch + (taken->frames[innermost].first_slot - own_slots))
                  : NULL;
    for (uint32_t depth = 0; depth <= innermost; depth++) {
        const graft_frame *place = &taken->frames[depth];
        zval *scratch = first_scratch + (place->first_slot + unit_slot_count(place->user) - own_slots);
        if (depth < innermost)
            frame = resume_caller(frame, place->user, place->pc, scratch);
        else
            resume_innermost(frame, place->user, place->pc, scratch);
    }
    if (symbols)
        attach_symbols(frame, symbols);
    record_is_wanted = taken->record;
    return REGION_EXITED;
}
