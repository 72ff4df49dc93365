/* A function's own side of a call: receiving the arguments, and returning. */
#include "hosts/php/translate/translate.h"

/* More variables than this are released by one helper. */
#define MAX_INLINE_RELEASES 4
#define MAX_CONSUMER_DISTANCE 8
#define NO_SLOT UINT32_MAX

static bool check_in_place(uint32_t slot, value checked, const zend_type *declared)
{
    value conformed = checked;
    if (!is_usable(checked) || !conform(&conformed, declared, NULL, CLASSES))
        return false;
    if (conformed.type != checked.type) {
        if (checked.is_dereferenced)
            return false;
        write_slot(slot, conformed);
    }
    return go_on();
}

/* A parameter that was not passed is undefined. */
bool translate_parameter(void)
{
    uint32_t slot = slot_of(here.opline->result);
    const zend_type *declared = &here.unit->body.arg_info[here.opline->op1.num - 1].type;
    bool needs_type = saw_type(FIRST, TYPE_UNDEFINED) || saw_type(FIRST, TYPE_REFERENCE) ||
                      (ZEND_TYPE_IS_SET(*declared) && ZEND_TYPE_PURE_MASK(*declared) != MAY_BE_ANY);
    value_type type = needs_type ? narrow_slot(slot, FIRST, EXACTLY) : slot_type(slot);
    if (type == TYPE_UNDEFINED) {
        if (here.opcode != ZEND_RECV_INIT)
            return false;
        value fallback = constant_value(RT_CONSTANT(here.opline, here.opline->op2));
        if (is_usable(fallback))
            write_slot(slot, fallback);
        return is_usable(fallback) && go_on();
    }
    value received = read_slot(slot);
    if (type == TYPE_ANY && received.mark == OWNED)
        require(needs_type ? is_plain_tag(received.tag) : op2k(GRAFT_NE, received.tag, IS_UNDEF),
                "an argument is left out now");
    if (type == TYPE_REFERENCE && ZEND_TYPE_IS_SET(*declared))
        received = read_place(inside_reference(received.payload, INNER + FIRST));
    else if (type == TYPE_REFERENCE)
        return go_on();
    return check_in_place(slot, received, declared);
}

bool translate_result_check(void)
{
    if (operand_kind(FIRST) == IS_CONST || operand_kind(FIRST) == IS_UNUSED)
        return false;
    const zend_type *declared = &here.unit->body.arg_info[-1].type;
    bool converts = saw_type(FIRST, TYPE_INTEGER) && !(ZEND_TYPE_PURE_MASK(*declared) & MAY_BE_LONG);
    return check_in_place(operand_slot(FIRST), read_operand(FIRST, MOVING | (converts ? EXACTLY : 0)),
                          declared);
}

static bool owes_release(uint32_t slot)
{
    value_type type = slot_type(slot);
    if ((type != TYPE_ANY && type < TYPE_STRING) || graft->slot_mark(here.builder, slot) != OWNED)
        return false;
    return type == TYPE_ANY || may_be_counted(read_slot(slot));
}

static uint32_t context_holder(void)
{
    bool is_closure = !graft->frame(here.builder, here.depth)->note;
    return context_of_frame(here.depth) + (is_closure ? CONTEXT_FUNCTION : CONTEXT_THIS);
}

static graft_value owns_context(void)
{
    return has_bits(read_slot(context_of_frame(here.depth) + CONTEXT_FLAGS).payload, OWNERSHIP_FLAGS);
}

/* Releasing an inlined frame's object or closure settles every slot, so its variables must be gone
 * by then. */
static bool owes_context(void)
{
    return here.depth > 0 && graft->slot_mark(here.builder, context_holder()) == OWNED &&
           !is_false(owns_context());
}

/* A borrowed variable may be the last to let go of what an earlier one owns, and the order of
 * freeing shows. */
static void settle_heirs(uint32_t kept)
{
    bool may_inherit = false;
    for (uint32_t slot = here.first_slot; slot < here.first_slot + here.unit->body.last_var; slot++) {
        if (slot == kept || slot_type(slot) == TYPE_STRING)
            continue;
        if (may_inherit && graft->slot_mark(here.builder, slot) == BORROWED)
            settle_slot(slot);
        may_inherit |= owes_release(slot);
    }
}

/* Each release leaves its variable null, so that the interpreter can take over at any of them. */
static void release_variables(uint32_t kept)
{
    uint32_t first = here.first_slot, count = here.unit->body.last_var, owed = 0;
    settle_heirs(kept);
    for (uint32_t slot = first; slot < first + count; slot++) {
        let_go_of_unowned(slot);
        owed += slot != kept && owes_release(slot);
    }
    if (owed == 0 && !owes_context())
        return;
    /* What the other variables have only borrowed need not be counted for the sake of releasing it. */
    settle_lent();
    for (uint32_t slot = first; slot < first + count; slot++)
        if (slot != kept && graft->slot_mark(here.builder, slot) != OWNED)
            write_slot(slot, scalar(TYPE_NULL, 0));
    settle_borrowed();
    if (owed > (here.is_thrifty ? 1 : MAX_INLINE_RELEASES) && here.depth == 0) {
        graft->write_slots(here.builder, first, count);
        for (uint32_t slot = first; slot < first + count; slot++)
            if (slot != kept)
                forget_slot(slot);
        require_released(CALL(RELEASE_VARIABLES, slot_address(first), i32(count),
                              kept == NO_SLOT ? word(0) : slot_address(kept)));
        return;
    }
    for (uint32_t slot = first; slot < first + count; slot++) {
        if (slot == kept || !owes_release(slot))
            continue;
        release(read_slot(slot));
        write_slot(slot, scalar(TYPE_NULL, 0));
    }
}

/* The VM tells the collector of a variable's value when it returns that, since the caller might not. */
static void note_returned(value returned)
{
    if (returned.mark == OWNED && returned.type != TYPE_REFERENCE)
        note_as_root(returned);
}

static bool is_inlined_constructor(void)
{
    const graft_frame *caller = graft->frame(here.builder, here.depth - 1);
    return ((const unit *)caller->user)->shape.oplines[caller->pc].call->is_constructor;
}

/* The next opline that takes the temporary as an operand, if one comes soon. */
static const zend_op *consumer_of(const unit *owner, const zend_op *from, uint32_t temporary)
{
    const zend_op *end = MIN(owner->opcodes + owner->body.last, from + MAX_CONSUMER_DISTANCE);
    for (const zend_op *opline = from + 1; opline < end; opline++)
        if (((opline->op1_type & (IS_TMP_VAR | IS_VAR)) && opline->op1.var == temporary) ||
            ((opline->op2_type & (IS_TMP_VAR | IS_VAR)) && opline->op2.var == temporary))
            if (opline->opcode != ZEND_VERIFY_RETURN_TYPE)
                return opline;
    return NULL;
}

/* Whether the object that the innermost frame constructs goes straight to a variable, or is let go of. The
 * collector then hears of it soon, unless it is freed first, as most such objects are. */
static bool is_constructed_for_variable(void)
{
    const zend_op *consumer = NULL;
    for (uint32_t depth = here.depth; depth-- > 0 && (!consumer || consumer->opcode == ZEND_RETURN);) {
        const graft_frame *frame = graft->frame(here.builder, depth);
        const unit *owner = frame->user;
        const zend_op *call = &owner->opcodes[frame->pc];
        const zend_op *maker = consumer ? call : &owner->opcodes[owner->shape.oplines[frame->pc].call->start];
        consumer = maker->result_type == IS_UNUSED ? NULL : consumer_of(owner, call, maker->result.var);
        if (!consumer)
            return maker->result_type == IS_UNUSED;
    }
    return consumer && ((consumer->opcode == ZEND_ASSIGN && consumer->op1_type == IS_CV) ||
                        consumer->opcode == ZEND_INIT_METHOD_CALL || consumer->opcode == ZEND_FREE);
}

static void release_context(void)
{
    uint32_t holder = context_holder();
    graft_value is_owned = owns_context();
    bool is_lent = graft->slot_mark(here.builder, holder) != OWNED;
    /* Where the VM releases a constructor's $this, the collector hears of any cycle that it made. */
    if (is_lent && is_inlined_constructor() && is_constructed_for_variable())
        note_if_shared(pointer_of(read_slot(holder)));
    else if (is_lent && is_inlined_constructor())
        note_as_root(read_slot(holder));
    else
        let_go_of_unowned(holder);
    if (is_false(is_owned) || is_lent)
        return;
    graft_value object = pointer_of(read_slot(holder));
    settle_all();
    graft_block after = when(is_owned, GRAFT_LIKELY);
    release(counted(TYPE_OBJECT, object, OWNED));
    end_when(after);
}

static const zend_op *inlined_call(void)
{
    const graft_frame *caller = graft->frame(here.builder, here.depth - 1);
    return &((const unit *)caller->user)->opcodes[caller->pc];
}

static void return_to_inliner(value returned, bool is_used)
{
    uint32_t context = context_of_frame(here.depth);
    graft_frame caller = *graft->frame(here.builder, here.depth - 1);
    const zend_op *call = inlined_call();
    graft->forget_slots(here.builder, context, UINT32_MAX);
    graft->pop_frame(here.builder);
    if (returned.mark == LENT)
        returned.mark = BORROWED;
    if (is_used)
        write_slot(caller.first_slot + EX_VAR_TO_NUM(call->result.var), returned);
    graft->go(here.builder, caller.pc + 1);
}

bool translate_return(void)
{
    if (!here.unit->body.function_name || here.has_failed)
        return false;
    graft_value destination = 0;
    if (here.depth == 0) {
        graft_value flags =
            load(GRAFT_I32, here.root_frame, offsetof(zend_execute_data, This.u1.type_info), FRAMES);
        require(negation(has_bits(flags, ZEND_CALL_HAS_SYMBOL_TABLE)), "the function has a symbol table");
        destination = load_fixed(GRAFT_PTR, here.root_frame, offsetof(zend_execute_data, return_value));
    }
    bool is_used = destination ? decide(op2k(GRAFT_NE, destination, 0), saw(SAW_YES), saw(SAW_NO),
                                        "a result is used in another way now")
                               : inlined_call()->result_type != IS_UNUSED;
    value returned = read_operand(FIRST, is_used ? MOVING : 0);
    uint32_t kept = is_used && operand_kind(FIRST) == IS_CV ? operand_slot(FIRST) : NO_SLOT;
    if (!is_usable(returned) ||
        (returned.is_dereferenced && kept != NO_SLOT && slot_type(kept) != TYPE_REFERENCE))
        return false;
    if (!is_used && returned.temporary) {
        drop(returned);
        write_slot(returned.temporary - 1, scalar(TYPE_NULL, 0));
    }

    release_variables(kept);
    if (kept != NO_SLOT)
        note_returned(read_slot(kept));
    if (here.depth)
        release_context();
    if (kept != NO_SLOT && returned.is_dereferenced) {
        settle_borrowed();
        CALL(UNWRAP_REFERENCE, own(read_slot(kept)).payload);
        returned.mark = OWNED;
    } else if (kept != NO_SLOT) {
        returned.temporary = kept + 1;
    }

    if (here.depth) {
        return_to_inliner(take(returned), is_used);
        return true;
    }
    if (is_used)
        store_in_frame(destination, own(returned));
    graft->ret(here.builder, (graft_value[]){i32(REGION_RETURNED)});
    return true;
}
