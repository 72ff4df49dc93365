/* What the interpreter does at an armed opline: count a hit, record, or enter a region. */
#include "hosts/php/attach/sites.h"

#include "hosts/php/attach/sampling.h"
#include "hosts/php/runtime/interpreter.h"
#include "hosts/php/runtime/pool.h"
#include "hosts/php/runtime/resume.h"
#include "hosts/php/translate/record.h"
#include "hosts/php/vm/frames.h"
#include "hosts/php/vm/stubs.h"

/* A little more than makes a site hot. */
#define MOST_WAITS 2500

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
    release_object_or_closure(frame);
    zend_vm_stack_free_call_frame(frame);
    if (EG(exception))
        resume_with_exception(caller);
    else
        caller->opline++;
    return true;
}

static bool enter(region_function *region, zend_execute_data *frame)
{
    graft->enter(engine, __builtin_frame_address(0));
    uint32_t status = region(frame, THREAD_ANCHOR);
    graft->leave(engine, __builtin_frame_address(0));
    serve_due_interrupt();
    return status <= REGION_RETURNED_WITH_NEWS ? return_to_interpreter(frame) : status == REGION_EXITED;
}

/* An opline is armed for all workers and all class scopes at once, so its function may have no unit here yet.
 */
static site *site_at(const zend_execute_data *frame)
{
    if (!host_is_active || EG(exception))
        return NULL;
    site *known = site_of(frame, frame->opline);
    return known || !sampling_admits(frame->func) ? known : site_of(frame, frame->opline);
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

static graft_action hit(const site *reached, const zend_op *opline, bool is_sample)
{
    /* A region that found no room for its frame would be entered only to leave at once. */
    if (!stack_has_room_for(LARGEST_FRAME) || !host_is_enabled)
        return GRAFT_INTERPRET;
    if (!is_sample)
        return reached->is_persistent && region_of(reached) ? GRAFT_ENTER : graft->site_hit(reached->handle);
    graft_action action = graft->pool->site_sampled(reached->handle, vm_count_period);
    if (action == GRAFT_ENTER)
        vm_arm(opline);
    return action;
}

/* A region that ends at another site has got somewhere, so that one is hit in its turn. */
const void *stop_at_site(zend_execute_data *frame, bool is_sample)
{
    for (site *reached = site_at(frame); reached; reached = site_at(frame)) {
        const zend_op *start = frame->opline;
        graft_action action = hit(reached, start, is_sample);
        is_sample = false;
        region_function *region = action == GRAFT_ENTER ? region_of(reached) : NULL;
        if (!region && action != GRAFT_RECORD)
            return action == GRAFT_ENTER ? reached->stock_handler : pass_site(reached, frame, action);
        if (region && !enter(region, frame))
            return NULL;
        if (action == GRAFT_RECORD || record_is_wanted)
            return record_trace() ? vm_stock_handler(EG(current_execute_data)->opline) : NULL;
        frame = EG(current_execute_data);
        if (frame->opline == start || !vm_is_armed(frame->opline))
            break;
    }
    return vm_stock_handler(frame->opline);
}
