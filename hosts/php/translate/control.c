/* Jumps, and the oplines that are nothing but. */
#include "hosts/php/translate/translate.h"

/* A dense switch on integers up to this wide indexes its targets directly. */
#define MAX_DENSE_SPAN 512

/* A number that will never be read becomes undefined. That frees its register, and lets paths join that
 * differ only there, such as a loop's first round and its later ones. */
static void clear_dead_variables(uint64_t live)
{
    if (here.keeps_dead_variables)
        return;
    for (uint32_t i = 0; i < MIN((uint32_t)here.unit->body.last_var, 64); i++) {
        value_type type = live >> i & 1 ? TYPE_ANY : slot_type(here.first_slot + i);
        if (type >= TYPE_NULL && type <= TYPE_FLOAT)
            write_slot(here.first_slot + i, scalar(TYPE_UNDEFINED, 0));
    }
}

void go_to(uint32_t pc)
{
    const opline_shape *target = &here.unit->shape.oplines[pc];
    if (here.has_allocated)
        finish_allocation(pc);
    if (target->is_jump_target)
        clear_dead_variables(target->live);
    graft->go(here.builder, pc);
}

void choose(graft_value condition, uint32_t if_true, uint32_t if_false)
{
    const opline_shape *oplines = here.unit->shape.oplines;
    clear_dead_variables(oplines[if_true].live | oplines[if_false].live);
    graft->choose(here.builder, condition, if_true, if_false);
}

bool go_on(void)
{
    go_to(opline_next(&here.unit->body, here.pc));
    return true;
}

static decision decide_afresh(graft_value condition, bool saw_yes, bool saw_no, const char *why)
{
    int64_t known;
    if (is_constant(condition, &known))
        return (decision){.answer = known};
    if (saw_yes == saw_no || here.has_failed)
        return (decision){.answer = true, .if_no = graft->split(here.builder, condition, GRAFT_EVEN)};
    require(saw_yes ? condition : negation(condition), why);
    return (decision){.answer = saw_yes};
}

bool decide(graft_value condition, bool saw_yes, bool saw_no, const char *why)
{
    decisions *made = &here.decisions;
    if (made->asked == MAX_DECISIONS) {
        graft->give_up(here.builder, "an opline has too many cases");
        return true;
    }
    if (made->asked == made->count)
        made->list[made->count++] = decide_afresh(condition, saw_yes, saw_no, why);
    return made->list[made->asked++].answer;
}

bool resume_undecided(void)
{
    decisions *made = &here.decisions;
    while (made->count > 0 && !made->list[made->count - 1].if_no)
        made->count--;
    if (made->count == 0)
        return false;
    graft->resume(here.builder, made->list[made->count - 1].if_no);
    made->list[made->count - 1] = (decision){.answer = false};
    made->asked = 0;
    return true;
}

static uint32_t jump_target(znode_op operand)
{
    return OP_JMP_ADDR(here.opline, operand) - here.unit->opcodes;
}

/* A finally block is called by a jump that leaves its own pc in a temporary, and no exception there. */
bool translate_finally_call(void)
{
    uint32_t slot = slot_of(here.opline->result);
    forget_slot(slot);
    store(slot_address(slot), 0, word(0), FRAMES);
    store(slot_address(slot), offsetof(zval, u2.opline_num), i32(here.pc), EXTRAS);
    go_to(jump_target(here.opline->op1));
    return true;
}

/* Only loops may go back, so this follows a call of the block only to a jump past it, or to a return. */
static void return_from_finally(void)
{
    bool has_failed = here.has_failed;
    graft_value caller =
        load(GRAFT_I32, slot_address(operand_slot(FIRST)), offsetof(zval, u2.opline_num), EXTRAS);
    for (uint32_t pc = 0; pc < here.unit->body.last; pc++) {
        const zend_op *call = &here.unit->opcodes[pc];
        if (call->opcode != ZEND_FAST_CALL || call->result.var != here.opline->op1.var ||
            !graft->times_recorded(here.unit->function, pc))
            continue;
        const zend_op *target = call[1].opcode == ZEND_JMP ? OP_JMP_ADDR(&call[1], call[1].op1) : &call[1];
        if (target <= here.opline && (target->opcode != ZEND_RETURN || has_failed))
            continue;
        graft_path *other = graft->split(here.builder, op2k(GRAFT_EQ, caller, pc), 900);
        if (target > here.opline)
            go_to(target - here.unit->opcodes);
        else
            translate_in_place(target - here.unit->opcodes);
        graft->resume(here.builder, other);
    }
    leave_to_interpreter();
}

bool translate_jump(void)
{
    if (here.opcode == ZEND_FAST_RET)
        return_from_finally();
    else
        go_to(jump_target(here.opline->op1));
    return true;
}

bool translate_conditional_jump(void)
{
    value tested = read_operand(FIRST, EXACTLY);
    graft_value truth = truth_of(tested);
    if (!truth)
        return false;
    drop(tested);
    if (here.opcode == ZEND_JMPZ_EX || here.opcode == ZEND_JMPNZ_EX)
        set_result(boolean(truth));
    if (here.opcode == ZEND_JMPZ || here.opcode == ZEND_JMPZ_EX)
        choose(truth, here.pc + 1, jump_target(here.opline->op2));
    else
        choose(truth, jump_target(here.opline->op2), here.pc + 1);
    return true;
}

static graft_value is_set(value tested)
{
    return negation(type_is_in(tested, MAY_BE_NULL));
}

/* Returns the path on which the condition fails, or NULL if it cannot. Needs one that can hold. */
static graft_path *fork_unless_sure(graft_value condition)
{
    int64_t known;
    return is_constant(condition, &known) ? NULL : graft->split(here.builder, condition, 700);
}

/* ?? and ?: */
bool translate_short_circuit(void)
{
    bool is_coalesce = here.opcode == ZEND_COALESCE;
    value tested = read_operand(FIRST, MOVING | (is_coalesce ? QUIETLY : EXACTLY));
    graft_value holds = !is_usable(tested) ? 0 : is_coalesce ? is_set(tested) : truth_of(tested);
    bool is_owned_array = tested.type == TYPE_ARRAY && tested.mark == OWNED && may_be_counted(tested);
    if (!holds || (!is_coalesce && is_owned_array))
        return false;
    if (!is_false(holds)) {
        graft_path *other = fork_unless_sure(holds);
        set_result(tested);
        go_to(jump_target(here.opline->op2));
        if (!other)
            return true;
        graft->resume(here.builder, other);
    }
    if (is_coalesce)
        take(tested);
    else
        drop(tested);
    return go_on();
}

bool translate_nullsafe(void)
{
    bool is_quiet = here.opline->extended_value & ZEND_JMP_NULL_BP_VAR_IS;
    value tested = read_operand(FIRST, MOVING | EXACTLY | (is_quiet ? QUIETLY : 0));
    if (!is_usable(tested))
        return false;
    if (!is_false(is_set(tested))) {
        graft_path *other = fork_unless_sure(is_set(tested));
        go_on();
        if (!other)
            return true;
        graft->resume(here.builder, other);
    }
    take(tested);
    uint32_t chain = here.opline->extended_value & ZEND_SHORT_CIRCUITING_CHAIN_MASK;
    set_result(chain == ZEND_SHORT_CIRCUITING_CHAIN_EXPR
                   ? scalar(TYPE_NULL, 0)
                   : boolean(i32(chain == ZEND_SHORT_CIRCUITING_CHAIN_EMPTY)));
    go_to(jump_target(here.opline->op2));
    return true;
}

typedef struct cases {
    uint32_t *by_index; /* which of the pcs */
    uint32_t *pcs, pc_count;
} cases;

static uint32_t case_at(cases *found, zend_long offset)
{
    uint32_t pc = ZEND_OFFSET_TO_OPLINE(here.opline, offset) - here.unit->opcodes;
    for (uint32_t i = found->pc_count; i-- > 0;)
        if (found->pcs[i] == pc)
            return i;
    found->pcs[found->pc_count] = pc;
    return found->pc_count++;
}

/* The number of integers from the table's least key to its greatest, or 0 if there are too many. */
static uint32_t dense_span(const zend_array *table, zend_long *least)
{
    zend_long greatest = ZEND_LONG_MIN;
    zend_ulong index;
    zend_string *key;
    *least = ZEND_LONG_MAX;
    ZEND_HASH_FOREACH_KEY((zend_array *)table, index, key)
    {
        if (key)
            return 0;
        *least = MIN(*least, (zend_long)index);
        greatest = MAX(greatest, (zend_long)index);
    }
    ZEND_HASH_FOREACH_END();
    zend_ulong width = (zend_ulong)greatest - (zend_ulong)*least;
    return width < MAX_DENSE_SPAN ? width + 1 : 0;
}

static void jump_through(const zend_array *table, value subject)
{
    zend_long least = 0;
    uint32_t span = subject.type == TYPE_INTEGER ? dense_span(table, &least) : 0;
    uint32_t length = span ? span : table->nNumUsed;
    cases found = {calloc(length + 1, sizeof(uint32_t)), calloc(length + 1, sizeof(uint32_t)), 0};
    graft_path **paths = calloc(length + 1, sizeof *paths);
    if (found.by_index && found.pcs && paths) {
        uint32_t other = case_at(&found, (int32_t)here.opline->extended_value);
        for (uint32_t i = 0; i < length; i++) {
            const zval *offset = span ? zend_hash_index_find(table, least + i) : ZEND_HASH_ELEMENT(table, i);
            found.by_index[i] = offset && !Z_ISUNDEF_P(offset) ? case_at(&found, Z_LVAL_P(offset)) : other;
        }
        graft_value index;
        if (span)
            index = convert(GRAFT_TRUNC, GRAFT_I32,
                            op2k(GRAFT_UMIN, op2k(GRAFT_SUB, subject.payload, least), span));
        else if (subject.type == TYPE_INTEGER)
            index = CALL(CASE_OF_INDEX, pointer(table), subject.payload);
        else
            index = CALL(CASE_OF_STRING, pointer(table), subject.payload);
        graft->split_table(here.builder, index, found.by_index, length, other, paths, found.pc_count);
        for (uint32_t i = 0; i < found.pc_count; i++) {
            graft->resume(here.builder, paths[i]);
            go_to(found.pcs[i]);
        }
    } else {
        graft->give_up(here.builder, "out of memory");
    }
    free(found.by_index);
    free(found.pcs);
    free(paths);
}

bool translate_switch(void)
{
    value subject = read_operand(FIRST, MOVING | EXACTLY);
    if (!is_usable(subject) || subject.type == TYPE_ANY)
        return false;
    if ((subject.type == TYPE_INTEGER && here.opcode != ZEND_SWITCH_STRING) ||
        (subject.type == TYPE_STRING && here.opcode != ZEND_SWITCH_LONG))
        jump_through(Z_ARR_P(RT_CONSTANT(here.opline, here.opline->op2)), subject);
    else if (here.opcode == ZEND_MATCH)
        go_to(ZEND_OFFSET_TO_OPLINE(here.opline, here.opline->extended_value) - here.unit->opcodes);
    else
        go_on();
    return true;
}
