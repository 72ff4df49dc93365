/* Jumps, and the oplines that are nothing but. */
#include "hosts/php/translate/control.h"

#include "hosts/php/translate/compare.h"
#include "hosts/php/translate/frames.h"
#include "hosts/php/translate/helpers.h"
#include "hosts/php/translate/interrupts.h"
#include "hosts/php/translate/oplines.h"
#include "hosts/php/translate/ownership.h"
#include "hosts/php/translate/values.h"

/* A dense switch on integers up to this wide indexes its targets directly. */
#define MAX_DENSE_SPAN 512
/* Of a switch with more cases, only so many that have run are compiled. */
#define MAX_CASES 512

/* A number that will never be read becomes undefined. That frees its register, and lets paths join that
 * differ only there, such as a loop's first round and its later ones. */
static void clear_dead_variables(translation *t, uint64_t live)
{
    if (t->keeps_dead_variables)
        return;
    for (uint32_t i = 0; i < MIN((uint32_t)t->unit->body.last_var, 64); i++) {
        value_type type = live >> i & 1 ? TYPE_ANY : slot_type(t, t->first_slot + i);
        if (type >= TYPE_NULL && type <= TYPE_FLOAT)
            write_slot(t, t->first_slot + i, scalar(t, TYPE_UNDEFINED, 0));
    }
}

void go_to(translation *t, uint32_t pc)
{
    if (t->has_allocated)
        finish_allocation(t, pc);
    if (t->unit->shape.flow->kinds[pc] & GRAFT_PC_IS_TARGET)
        clear_dead_variables(t, live_variables(&t->unit->shape, pc));
    graft->go(t->builder, pc);
}

void choose(translation *t, graft_value condition, uint32_t if_true, uint32_t if_false)
{
    const analysis *shape = &t->unit->shape;
    clear_dead_variables(t, live_variables(shape, if_true) | live_variables(shape, if_false));
    graft->choose(t->builder, condition, if_true, if_false);
}

bool go_on(translation *t)
{
    go_to(t, opline_next(&t->unit->body, t->pc));
    return true;
}

static decision decide_afresh(translation *t, graft_value condition, bool saw_yes, bool saw_no,
                              const char *why)
{
    int64_t known;
    if (is_constant(t, condition, &known))
        return (decision){.answer = known};
    if (saw_yes == saw_no || t->has_failed)
        return (decision){.answer = true, .if_no = graft->split(t->builder, condition, GRAFT_EVEN)};
    require(t, saw_yes ? condition : negation(t, condition), why);
    return (decision){.answer = saw_yes};
}

bool decide(translation *t, graft_value condition, bool saw_yes, bool saw_no, const char *why)
{
    decisions *made = &t->decisions;
    if (made->asked == MAX_DECISIONS) {
        graft->give_up(t->builder, "an opline has too many cases");
        return true;
    }
    if (made->asked == made->count)
        made->list[made->count++] = decide_afresh(t, condition, saw_yes, saw_no, why);
    return made->list[made->asked++].answer;
}

bool resume_undecided(translation *t)
{
    decisions *made = &t->decisions;
    while (made->count > 0 && !made->list[made->count - 1].if_no)
        made->count--;
    if (made->count == 0)
        return false;
    graft->resume(t->builder, made->list[made->count - 1].if_no);
    made->list[made->count - 1] = (decision){.answer = false};
    made->asked = 0;
    return true;
}

static uint32_t jump_target(translation *t, znode_op operand)
{
    return OP_JMP_ADDR(t->opline, operand) - t->unit->opcodes;
}

/* A finally block is called by a jump that leaves its own pc in a temporary, and no exception there. */
bool translate_finally_call(translation *t)
{
    uint32_t slot = slot_of(t, t->opline->result);
    forget_slot(t, slot);
    store(t, slot_address(t, slot), 0, word(t, 0), FRAMES);
    store(t, slot_address(t, slot), offsetof(zval, u2.opline_num), i32(t, t->pc), EXTRAS);
    go_to(t, jump_target(t, t->opline->op1));
    return true;
}

/* Only loops may go back, so this follows a call of the block only to a jump past it, or to a return. */
static void return_from_finally(translation *t)
{
    bool has_failed = t->has_failed;
    graft_value caller =
        load(t, GRAFT_I32, slot_address(t, operand_slot(t, FIRST)), offsetof(zval, u2.opline_num), EXTRAS);
    for (uint32_t pc = 0; pc < t->unit->body.last; pc++) {
        const zend_op *call = &t->unit->opcodes[pc];
        if (call->opcode != ZEND_FAST_CALL || call->result.var != t->opline->op1.var ||
            !graft->times_recorded(t->unit->function, pc))
            continue;
        const zend_op *target = call[1].opcode == ZEND_JMP ? OP_JMP_ADDR(&call[1], call[1].op1) : &call[1];
        if (target <= t->opline && (target->opcode != ZEND_RETURN || has_failed))
            continue;
        graft_path *other = graft->split(t->builder, op2k(t, GRAFT_EQ, caller, pc), 900);
        if (target > t->opline)
            go_to(t, target - t->unit->opcodes);
        else
            translate_in_place(t, target - t->unit->opcodes);
        graft->resume(t->builder, other);
    }
    leave_to_interpreter(t);
}

bool translate_jump(translation *t)
{
    if (t->opcode == ZEND_FAST_RET)
        return_from_finally(t);
    else
        go_to(t, jump_target(t, t->opline->op1));
    return true;
}

bool translate_conditional_jump(translation *t)
{
    value tested = read_operand(t, FIRST, EXACTLY);
    graft_value truth = truth_of(t, tested);
    if (!truth)
        return false;
    drop(t, tested);
    if (t->opcode == ZEND_JMPZ_EX || t->opcode == ZEND_JMPNZ_EX)
        set_result(t, boolean(t, truth));
    if (t->opcode == ZEND_JMPZ || t->opcode == ZEND_JMPZ_EX)
        choose(t, truth, t->pc + 1, jump_target(t, t->opline->op2));
    else
        choose(t, truth, jump_target(t, t->opline->op2), t->pc + 1);
    return true;
}

static graft_value is_set(translation *t, value tested)
{
    return negation(t, type_is_in(t, tested, MAY_BE_NULL));
}

/* Returns the path on which the condition fails, or NULL if it cannot. Needs one that can hold. */
static graft_path *fork_unless_sure(translation *t, graft_value condition)
{
    int64_t known;
    return is_constant(t, condition, &known) ? NULL : graft->split(t->builder, condition, 700);
}

/* ?? and ?: */
bool translate_short_circuit(translation *t)
{
    bool is_coalesce = t->opcode == ZEND_COALESCE;
    value tested = read_operand(t, FIRST, MOVING | (is_coalesce ? QUIETLY : EXACTLY));
    graft_value holds = !is_usable(tested) ? 0 : is_coalesce ? is_set(t, tested) : truth_of(t, tested);
    bool is_owned_array = (tested.type == TYPE_ARRAY || tested.type == TYPE_ANY) && tested.mark == OWNED &&
                          may_be_counted(t, tested);
    if (!holds || (!is_coalesce && is_owned_array))
        return false;
    if (!is_false(t, holds)) {
        graft_path *other = fork_unless_sure(t, holds);
        set_result(t, tested);
        go_to(t, jump_target(t, t->opline->op2));
        if (!other)
            return true;
        graft->resume(t->builder, other);
    }
    if (is_coalesce)
        take(t, tested);
    else
        drop(t, tested);
    return go_on(t);
}

/* Only code that was loaded with zend.assertions at 0 or 1 has these. */
bool translate_assertion_check(translation *t)
{
    graft_value setting = load(t, GRAFT_PTR, vm_global(t, &EG(assertions)), 0, GLOBALS);
    require(t, op2k(t, GRAFT_SGT, setting, 0), "assertions are off");
    return go_on(t);
}

static graft_value reports_more_than_fatal(translation *t, graft_value level)
{
    return has_bits(t, level, ~E_FATAL_ERRORS);
}

/* The first @ of a request also marks the setting as changed, and that is left to the VM. */
bool translate_silence(translation *t)
{
    graft_value setting = vm_global(t, &EG(error_reporting)), level = load(t, GRAFT_I32, setting, 0, GLOBALS);
    if (t->opcode == ZEND_END_SILENCE) {
        graft_value before = graft->slot_payload(t->builder, operand_slot(t, FIRST));
        before = convert(t, GRAFT_TRUNC, GRAFT_I32, before);
        graft_value restores = op2(t, GRAFT_AND, negation(t, reports_more_than_fatal(t, level)),
                                   reports_more_than_fatal(t, before));
        store(t, setting, 0, pick(t, restores, before, level), GLOBALS);
        forget_slot(t, operand_slot(t, FIRST));
        return go_on(t);
    }
    graft_block after = when(t, reports_more_than_fatal(t, level), GRAFT_LIKELY);
    graft_value entry = load(t, GRAFT_PTR, vm_global(t, &EG(error_reporting_ini_entry)), 0, GLOBALS);
    const char *why = "errors are silenced for the first time in this request";
    expect(t, op2k(t, GRAFT_NE, entry, 0), why);
    expect(t, op2k(t, GRAFT_NE, load(t, GRAFT_I8, entry, offsetof(zend_ini_entry, modified), GLOBALS), 0),
           why);
    end_when(t, after);
    store(t, setting, 0, op2k(t, GRAFT_AND, level, E_FATAL_ERRORS), GLOBALS);
    return produce(t, scalar(t, TYPE_INTEGER, convert(t, GRAFT_SEXT, GRAFT_PTR, level)));
}

bool translate_nullsafe(translation *t)
{
    bool is_quiet = t->opline->extended_value & ZEND_JMP_NULL_BP_VAR_IS;
    value tested = read_operand(t, FIRST, MOVING | EXACTLY | (is_quiet ? QUIETLY : 0));
    if (!is_usable(tested))
        return false;
    if (!is_false(t, is_set(t, tested))) {
        graft_path *other = fork_unless_sure(t, is_set(t, tested));
        go_on(t);
        if (!other)
            return true;
        graft->resume(t->builder, other);
    }
    take(t, tested);
    uint32_t chain = t->opline->extended_value & ZEND_SHORT_CIRCUITING_CHAIN_MASK;
    set_result(t, chain == ZEND_SHORT_CIRCUITING_CHAIN_EXPR
                      ? scalar(t, TYPE_NULL, 0)
                      : boolean(t, i32(t, chain == ZEND_SHORT_CIRCUITING_CHAIN_EMPTY)));
    go_to(t, jump_target(t, t->opline->op2));
    return true;
}

typedef struct cases {
    uint32_t *by_index;      /* which of the pcs */
    uint32_t *by_pc;         /* 1 more than that, or 0 */
    uint32_t *pcs, pc_count; /* the switch's own pc stands for the cases that are left to the interpreter */
    bool is_huge;
} cases;

static uint32_t case_at(translation *t, cases *found, zend_long offset)
{
    uint32_t pc = ZEND_OFFSET_TO_OPLINE(t->opline, offset) - t->unit->opcodes;
    if (found->is_huge && !found->by_pc[pc] &&
        (found->pc_count >= MAX_CASES || !graft->times_recorded(t->unit->function, pc)))
        pc = t->pc;
    if (!found->by_pc[pc]) {
        found->pcs[found->pc_count++] = pc;
        found->by_pc[pc] = found->pc_count;
    }
    return found->by_pc[pc] - 1;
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

static void jump_through(translation *t, const zend_array *table, value subject)
{
    zend_long least = 0;
    uint32_t span = subject.type == TYPE_INTEGER ? dense_span(table, &least) : 0;
    uint32_t length = span ? span : table->nNumUsed;
    cases found = {calloc(length + 1, sizeof(uint32_t)), calloc(t->unit->body.last, sizeof(uint32_t)),
                   calloc(length + 1, sizeof(uint32_t)), 0, table->nNumOfElements > MAX_CASES};
    graft_path **paths = calloc(MAX_CASES + 2, sizeof *paths);
    if (found.by_index && found.by_pc && found.pcs && paths) {
        uint32_t other = case_at(t, &found, (int32_t)t->opline->extended_value);
        for (uint32_t i = 0; i < length; i++) {
            const zval *offset = span ? zend_hash_index_find(table, least + i) : ZEND_HASH_ELEMENT(table, i);
            found.by_index[i] = offset && !Z_ISUNDEF_P(offset) ? case_at(t, &found, Z_LVAL_P(offset)) : other;
        }
        graft_value index;
        if (span)
            index = convert(t, GRAFT_TRUNC, GRAFT_I32,
                            op2k(t, GRAFT_UMIN, op2k(t, GRAFT_SUB, subject.payload, least), span));
        else if (subject.type == TYPE_INTEGER)
            index = CALL(t, CASE_OF_INDEX, pointer(t, table), subject.payload);
        else
            index = CALL(t, CASE_OF_STRING, pointer(t, table), subject.payload);
        graft->split_table(t->builder, index, found.by_index, length, other, paths, found.pc_count);
        for (uint32_t i = 0; i < found.pc_count; i++) {
            graft->resume(t->builder, paths[i]);
            if (found.pcs[i] == t->pc)
                leave_to_interpreter(t);
            else
                go_to(t, found.pcs[i]);
        }
    } else {
        graft->give_up(t->builder, "out of memory");
    }
    free(found.by_index);
    free(found.by_pc);
    free(found.pcs);
    free(paths);
}

bool translate_switch(translation *t)
{
    value subject = read_operand(t, FIRST, MOVING | EXACTLY);
    if (!is_usable(subject) || subject.type == TYPE_ANY)
        return false;
    if ((subject.type == TYPE_INTEGER && t->opcode != ZEND_SWITCH_STRING) ||
        (subject.type == TYPE_STRING && t->opcode != ZEND_SWITCH_LONG))
        jump_through(t, Z_ARR_P(RT_CONSTANT(t->opline, t->opline->op2)), subject);
    else if (t->opcode == ZEND_MATCH)
        go_to(t, ZEND_OFFSET_TO_OPLINE(t->opline, t->opline->extended_value) - t->unit->opcodes);
    else
        go_on(t);
    return true;
}
