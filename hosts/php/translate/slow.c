/* The slow path that every opline has: write the frames back and call its stock handler. */
#include "hosts/php/runtime/iterators.h"
#include "hosts/php/runtime/overloads.h"
#include "hosts/php/translate/control.h"
#include "hosts/php/translate/frames.h"
#include "hosts/php/translate/helpers.h"
#include "hosts/php/translate/interrupts.h"
#include "hosts/php/translate/oplines.h"
#include "hosts/php/translate/ownership.h"
#include "hosts/php/translate/strings.h"
#include "hosts/php/translate/values.h"
#include "hosts/php/vm/handlers.h"

/* These leave the frame, or go where only the VM's own state says. */
static bool needs_interpreter(translation *t)
{
    switch (t->opcode) {
    case ZEND_RETURN:
    case ZEND_RETURN_BY_REF:
    case ZEND_GENERATOR_CREATE:
    case ZEND_GENERATOR_RETURN:
    case ZEND_YIELD:
    case ZEND_YIELD_FROM:

    case ZEND_CATCH:
    case CALL_CASES: return true;
    case ARGUMENT_CASES:
    case ZEND_FETCH_FUNC_ARG:
    case ZEND_FETCH_DIM_FUNC_ARG:
    case ZEND_FETCH_OBJ_FUNC_ARG:
    case ZEND_FETCH_STATIC_PROP_FUNC_ARG: return !t->unit->shape.call_at[t->pc]->is_materialised;
    default: return opline_has_jump_table(t->opline);
    }
}

static bool only_reads_first(translation *t)
{
    switch (t->opcode) {
    case ZEND_FETCH_DIM_R:
    case ZEND_FETCH_DIM_IS:
    case ZEND_FETCH_OBJ_R:
    case ZEND_FETCH_OBJ_IS:
    case ZEND_ISSET_ISEMPTY_DIM_OBJ:
    case ZEND_ISSET_ISEMPTY_PROP_OBJ:
    case ZEND_INIT_METHOD_CALL:
    case ZEND_FAST_CONCAT:
    case ZEND_CAST:
    case ZEND_ECHO:
    case ZEND_CLONE:
    case ZEND_COUNT:
    case ZEND_IN_ARRAY:
    case ZEND_FE_RESET_R: return true;
    default: return t->opcode >= ZEND_ADD && t->opcode <= ZEND_IS_SMALLER_OR_EQUAL;
    }
}

static bool only_reads_others(translation *t)
{
    switch (t->opcode) {
    case ZEND_ASSIGN_REF:
    case ZEND_ASSIGN_OBJ_REF:
    case ZEND_ASSIGN_STATIC_PROP_REF:
    case ZEND_BIND_LEXICAL:
    case ZEND_FE_FETCH_R:
    case ZEND_FE_FETCH_RW: return false;
    default: return true;
    }
}

static void forget_operand(translation *t, uint8_t kind, znode_op operand, bool is_only_read)
{
    if ((kind & (IS_TMP_VAR | IS_VAR)) || ((kind & IS_CV) && !is_only_read))
        forget_slot(t, slot_of(t, operand));
}

/* Returns the pc of the last opline that the handler runs, since it takes a row of some kinds at once. */
static uint32_t forget_operands(translation *t)
{
    bool repeats = t->opcode == ZEND_RECV_INIT || t->opcode == ZEND_BIND_GLOBAL;
    for (const zend_op *opline = t->opline;; opline++) {
        forget_operand(t, opline->op1_type, opline->op1, only_reads_first(t));
        forget_operand(t, opline->op2_type, opline->op2, only_reads_others(t));
        forget_operand(t, opline->result_type, opline->result, false);
        if (opline_next(&t->unit->body, t->pc) == t->pc + 2)
            forget_operand(t, opline[1].op1_type, opline[1].op1, only_reads_others(t));
        if (t->opcode == ZEND_ROPE_INIT)
            forget_rope(t);
        if (!repeats || opline[1].opcode != t->opcode)
            return opline - t->unit->opcodes;
    }
}

static handler_runner *runner_of(translation *t)
{
    if (saw(t, SAW_OVERLOAD) && overload_runner(t->opcode))
        return overload_runner(t->opcode);
    switch (t->opcode) {
    case ZEND_INCLUDE_OR_EVAL: return call_include;
    case ZEND_INIT_USER_CALL:
    case ZEND_INIT_DYNAMIC_CALL: return call_start_by_value;
    case ZEND_SEND_UNPACK:
    case ZEND_SEND_ARRAY: return call_unpack;
    case ZEND_FE_FETCH_R: return saw(t, SAW_OVERLOAD) ? iterator_step : call_handler_of;
    case ZEND_FETCH_OBJ_R:
    case ZEND_FETCH_OBJ_FUNC_ARG: return call_property_read;
    default: return call_handler_of;
    }
}

static graft_value run_handler(translation *t)
{
    return CALL_AT(t, RUN_HANDLER, pointer(t, (void *)runner_of(t)), frame_address(t, t->depth),
                   pointer(t, t->opline), pointer(t, vm_handler_function(t->opline, t->opcode)));
}

static graft_value leads_to(translation *t, graft_value distance, uint32_t pc)
{
    return op2k(t, GRAFT_EQ, distance, ((int64_t)pc - t->pc) * (int64_t)sizeof(zend_op));
}

static void adopt_call(translation *t, const call_shape *shape)
{
    uint32_t context = context_of_call(t, shape);
    graft->forget_slots(t->builder, context, CONTEXT_SLOTS);
    CALL(t, ADOPT_CALL, frame_address(t, t->depth), slot_address(t, context));
    graft->refine_slot(t->builder, context + CONTEXT_FUNCTION, TYPE_POINTER);
    graft->refine_slot(t->builder, context + CONTEXT_THIS, TYPE_POINTER);
    graft->refine_slot(t->builder, context + CONTEXT_FLAGS, TYPE_INTEGER);
}

/* Whether the handler may look for a class, and so run spl_autoload(). */
static bool may_autoload(translation *t)
{
    switch (t->opcode) {
    case ZEND_NEW:
    case ZEND_FETCH_CLASS:
    case ZEND_FETCH_CLASS_CONSTANT:
    case ZEND_INIT_STATIC_METHOD_CALL:
    case ZEND_INIT_DYNAMIC_CALL:
    case ZEND_INIT_USER_CALL:
    case STATIC_PROPERTY_CASES:
    case ZEND_FETCH_STATIC_PROP_UNSET:
    case ZEND_FETCH_STATIC_PROP_FUNC_ARG:
    case ZEND_ASSIGN_STATIC_PROP_REF:
    case ZEND_UNSET_STATIC_PROP:
    case ZEND_RECV:
    case ZEND_RECV_INIT:
    case ZEND_RECV_VARIADIC:
    case ZEND_VERIFY_RETURN_TYPE:
    case ZEND_BIND_STATIC:
#ifdef ZEND_JMP_FRAMELESS
    case ZEND_FRAMELESS_ICALL_1:
    case ZEND_FRAMELESS_ICALL_2:
    case ZEND_FRAMELESS_ICALL_3:
#endif
    case ZEND_DECLARE_CLASS:
    case ZEND_DECLARE_CLASS_DELAYED:
    case ZEND_DECLARE_ANON_CLASS: return true;
    default: return false;
    }
}

/* The handler has led to `pc`. */
static void go_past_handler(translation *t, uint32_t pc)
{
    hide_pending_calls(t);
    if (may_autoload(t))
        require_no_news(t, CALL(t, NEWS, frame_address(t, t->depth)), pc);
    else
        require_no_exception(t, op2k(t, GRAFT_EQ, pending_interrupt(t), 0), pc);
    go_to(t, pc);
}

static void continue_call(translation *t, graft_value distance)
{
    const call_shape *shape = t->unit->shape.call_at[t->pc + 1];
    bool may_skip_call = t->opcode == ZEND_NEW && shape->end == t->pc + 1;
    graft_value begins = leads_to(t, distance, t->pc + 1);
    require_no_exception(
        t, may_skip_call ? op2(t, GRAFT_OR, begins, leads_to(t, distance, t->pc + 2)) : begins, t->pc);
    graft_path *skipped = may_skip_call ? graft->split(t->builder, begins, GRAFT_EVEN) : NULL;
    if (!shape->is_materialised)
        adopt_call(t, shape);
    go_past_handler(t, t->pc + 1);
    if (may_skip_call) {
        graft->resume(t->builder, skipped);
        go_past_handler(t, t->pc + 2);
    }
}

void translate_slowly(translation *t)
{
    uint32_t targets[MAX_SUCCESSORS];

    if (needs_interpreter(t) || opline_successors(&t->unit->body, t->pc, targets) == 0) {
        leave_to_interpreter(t);
        return;
    }
    settle_lent(t);
    show_frames(t, true);
    uint32_t count = opline_successors(&t->unit->body, forget_operands(t), targets);
    enter_innermost_frame(t);
    graft_value distance = run_handler(t);
    leave_innermost_frame(t);

    graft_value is_first = leads_to(t, distance, targets[0]);
    if (opline_starts_call(t->opline)) {
        continue_call(t, distance);
    } else if (count == 1) {
        require_no_exception(t, is_first, t->pc);
        go_past_handler(t, targets[0]);
    } else {
        require_no_exception(t, op2(t, GRAFT_OR, is_first, leads_to(t, distance, targets[1])), t->pc);
        hide_pending_calls(t);
        if (may_autoload(t)) {
            graft_value news = CALL(t, NEWS, frame_address(t, t->depth));
            require_no_news(t, pick(t, is_first, news, i32(t, 0)), targets[0]);
            require_no_news(t, news, targets[1]);
        }
        choose(t, is_first, targets[0], targets[1]);
    }
}
