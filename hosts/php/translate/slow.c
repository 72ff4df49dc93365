/* The slow path that every opline has: write the frames back and call its stock handler. */
#include "hosts/php/translate/translate.h"
#include "hosts/php/vm/vm.h"

/* These leave the frame, or go where only the VM's own state says. */
static bool needs_interpreter(void)
{
    switch (here.opcode) {
    case ZEND_RETURN:
    case ZEND_RETURN_BY_REF:
    case ZEND_GENERATOR_CREATE:
    case ZEND_GENERATOR_RETURN:
    case ZEND_YIELD:
    case ZEND_YIELD_FROM:
    case ZEND_INCLUDE_OR_EVAL:
    case ZEND_CATCH:
    case CALL_CASES: return true;
    case ARGUMENT_CASES:
    case ZEND_FETCH_FUNC_ARG:
    case ZEND_FETCH_DIM_FUNC_ARG:
    case ZEND_FETCH_OBJ_FUNC_ARG:
    case ZEND_FETCH_STATIC_PROP_FUNC_ARG: return !here.unit->shape.oplines[here.pc].call->is_real;
    default: return opline_has_jump_table(here.opline);
    }
}

static bool only_reads_first(void)
{
    switch (here.opcode) {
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
    default: return here.opcode >= ZEND_ADD && here.opcode <= ZEND_IS_SMALLER_OR_EQUAL;
    }
}

static bool only_reads_others(void)
{
    switch (here.opcode) {
    case ZEND_ASSIGN_REF:
    case ZEND_ASSIGN_OBJ_REF:
    case ZEND_ASSIGN_STATIC_PROP_REF:
    case ZEND_BIND_LEXICAL:
    case ZEND_FE_FETCH_R:
    case ZEND_FE_FETCH_RW: return false;
    default: return true;
    }
}

static void forget_operand(uint8_t kind, znode_op operand, bool is_only_read)
{
    if ((kind & (IS_TMP_VAR | IS_VAR)) || ((kind & IS_CV) && !is_only_read))
        forget_slot(slot_of(operand));
}

/* Returns the pc of the last opline that the handler runs, since it takes a row of some kinds at once. */
static uint32_t forget_operands(void)
{
    bool repeats = here.opcode == ZEND_RECV_INIT || here.opcode == ZEND_BIND_GLOBAL;
    for (const zend_op *opline = here.opline;; opline++) {
        forget_operand(opline->op1_type, opline->op1, only_reads_first());
        forget_operand(opline->op2_type, opline->op2, only_reads_others());
        forget_operand(opline->result_type, opline->result, false);
        if (opline_next(&here.unit->body, here.pc) == here.pc + 2)
            forget_operand(opline[1].op1_type, opline[1].op1, only_reads_others());
        if (here.opcode == ZEND_ROPE_INIT)
            forget_rope();
        if (!repeats || opline[1].opcode != here.opcode)
            return opline - here.unit->opcodes;
    }
}

static graft_value run_handler(void)
{
    graft_value arguments[] = {frame_address(here.depth), pointer(here.opline),
                               pointer(vm_handler_function(here.opline, here.opcode))};
    helper runner = HELPER_RUN_HANDLER;
#if PHP_VERSION_ID >= 80400
    if (here.opcode == ZEND_FETCH_OBJ_R || here.opcode == ZEND_FETCH_OBJ_FUNC_ARG)
        runner = HELPER_RUN_PROPERTY_READ;
#endif
    return graft->call(here.builder, helpers[runner], 0, arguments, NULL);
}

static graft_value leads_to(graft_value distance, uint32_t pc)
{
    return op2k(GRAFT_EQ, distance, ((int64_t)pc - here.pc) * (int64_t)sizeof(zend_op));
}

static void adopt_call(const call_shape *shape)
{
    uint32_t context = context_of_call(shape);
    graft->forget_slots(here.builder, context, CONTEXT_SLOTS);
    CALL(ADOPT_CALL, frame_address(here.depth), slot_address(context));
    graft->refine_slot(here.builder, context + CONTEXT_FUNCTION, TYPE_POINTER);
    graft->refine_slot(here.builder, context + CONTEXT_THIS, TYPE_POINTER);
    graft->refine_slot(here.builder, context + CONTEXT_FLAGS, TYPE_INTEGER);
}

/* Whether the handler may look for a class, and so run spl_autoload(). */
static bool may_autoload(void)
{
    switch (here.opcode) {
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
static void go_past_handler(uint32_t pc)
{
    hide_pending_calls();
    if (may_autoload())
        require_no_news(CALL(NEWS, frame_address(here.depth)), pc);
    else
        require_no_exception(op2k(GRAFT_EQ, pending_interrupt(), 0), pc);
    go_to(pc);
}

static void continue_call(graft_value distance)
{
    const call_shape *shape = here.unit->shape.oplines[here.pc + 1].call;
    bool may_skip_call = here.opcode == ZEND_NEW && shape->end == here.pc + 1;
    graft_value begins = leads_to(distance, here.pc + 1);
    require_no_exception(may_skip_call ? op2(GRAFT_OR, begins, leads_to(distance, here.pc + 2)) : begins,
                         here.pc);
    graft_path *skipped = may_skip_call ? graft->split(here.builder, begins, GRAFT_EVEN) : NULL;
    if (!shape->is_real)
        adopt_call(shape);
    go_past_handler(here.pc + 1);
    if (may_skip_call) {
        graft->resume(here.builder, skipped);
        go_past_handler(here.pc + 2);
    }
}

void translate_slowly(void)
{
    uint32_t targets[MAX_SUCCESSORS];
    if (needs_interpreter() || opline_successors(&here.unit->body, here.pc, targets) == 0) {
        leave_to_interpreter();
        return;
    }
    settle_lent();
    show_frames(true);
    uint32_t count = opline_successors(&here.unit->body, forget_operands(), targets);
    enter_innermost_frame();
    graft_value distance = run_handler();
    leave_innermost_frame();

    graft_value is_first = leads_to(distance, targets[0]);
    if (opline_starts_call(here.opline)) {
        continue_call(distance);
    } else if (count == 1) {
        require_no_exception(is_first, here.pc);
        go_past_handler(targets[0]);
    } else {
        require_no_exception(op2(GRAFT_OR, is_first, leads_to(distance, targets[1])), here.pc);
        hide_pending_calls();
        if (may_autoload()) {
            graft_value news = CALL(NEWS, frame_address(here.depth));
            require_no_news(pick(is_first, news, i32(0)), targets[0]);
            require_no_news(news, targets[1]);
        }
        choose(is_first, targets[0], targets[1]);
    }
}
