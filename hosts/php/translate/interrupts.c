/* Exits for interrupts and exceptions, and what PHP needs in order to report the memory limit. */
#include "hosts/php/translate/interrupts.h"

#include "hosts/php/runtime/calls.h"
#include "hosts/php/runtime/interpreter.h"
#include "hosts/php/runtime/resume.h"
#include "hosts/php/translate/frames.h"

#define FIELD(name) offsetof(zend_execute_data, name)

/* Stands for an inlined frame where PHP may name its line. */
static PER_THREAD zend_execute_data stand_in_frame;

graft_value allocating_frame(translation *t)
{
    return t->depth ? own_variable(t, &stand_in_frame) : t->root_frame;
}

/* A backtrace reads a frameless call's operands, which compiled code has not stored. */
const zend_op *opline_for_backtraces(const translation *t)
{
#if PHP_VERSION_ID >= 80500
    const zend_op *next = t->opline, *end = t->unit->opcodes + t->unit->body.last;
    while (next < end && (ZEND_OP_IS_FRAMELESS_ICALL(next->opcode) || next->opcode == ZEND_OP_DATA))
        next++;
    if (next < end && next->lineno == t->opline->lineno)
        return next;
    const zend_op *before = t->opline - (t->pc > 0);
    return before->lineno == t->opline->lineno && !ZEND_OP_IS_FRAMELESS_ICALL(before->opcode) ? before : NULL;
#else
    return t->opline;
#endif
}

/* At the memory limit PHP names the file and line, then runs shutdown functions, which see globals and
 * generators. Newer versions print a backtrace too. */
void prepare_allocation(translation *t)
{
    const zend_op_array *body = &t->root->body;
    bool outlives_error = t->root->shape.is_exposed || (body->fn_flags & ZEND_ACC_GENERATOR);
    t->has_allocated = true;
    store(t, allocating_frame(t), FIELD(opline), pointer(t, opline_for_backtraces(t)), FRAMES);
    if (t->depth) {
        store(t, allocating_frame(t), FIELD(func), pointer(t, &t->unit->body), FRAMES);
        set_current_frame(t, allocating_frame(t));
    }
    if (t->depth && PHP_VERSION_ID >= 80500) {
        store_opline(t, 0);
        store(t, allocating_frame(t), FIELD(prev_execute_data), t->root_frame, FRAMES);
    }
    if (outlives_error || PHP_VERSION_ID >= 80500)
        graft->write_slots(t->builder, 0, outlives_error ? (uint32_t)body->last_var : body->num_args);
}

graft_value pending_interrupt(translation *t)
{
    return graft->load(t->builder, GRAFT_I8, vm_global(t, &EG(vm_interrupt)), 0, GLOBALS, GRAFT_VOLATILE);
}

/* Newer releases deliver the memory limit as an interrupt, at the next jump or call. The interpreter takes
 * over straight after the allocation, and so stops where it always would. */
void finish_allocation(translation *t, uint32_t pc)
{
    graft_value pending = pending_interrupt(t);
    leave_innermost_frame(t);
    if (opline_ends_call(t->opline))
        store(t, own_variable(t, &interrupt_is_due), 0, pending, GLOBALS);
    graft->require(t->builder, op2k(t, GRAFT_EQ, pending, 0), pc, GRAFT_EXPECTED | GRAFT_FATAL,
                   "an interrupt is pending");
}

void require_no_exception(translation *t, graft_value holds, uint32_t pc)
{
    graft->set_register(t->builder, HEADERS_REGISTER, t->depth > 0, 0);
    graft->require(t->builder, holds, pc, GRAFT_EXPECTED | GRAFT_FATAL,
                   "an exception was thrown, or an interrupt is pending");
    graft->set_register(t->builder, HEADERS_REGISTER, 0, 0);
}

static graft_value has_news(translation *t, graft_value news)
{
    return t->unit->shape.is_exposed ? op2k(t, GRAFT_AND, news, NEWS_OF_EXCEPTION_OR_INTERRUPT) : news;
}

void require_no_news(translation *t, graft_value news, uint32_t pc)
{
    require_no_exception(t, negation(t, has_news(t, news)), pc);
}
