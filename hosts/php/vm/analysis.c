/* Static analysis of oplines. Every pass is linear, but for liveness, which iterates once per loop level. */
#include "hosts/php/vm/analysis.h"

/* A call that needs more scratch slots than this goes on the VM's stack. */
#define MAX_PENDING_SLOTS 96

static uint32_t pc_of(const zend_op_array *body, const zend_op *opline)
{
    return (uint32_t)(opline - body->opcodes);
}

uint32_t opline_next(const zend_op_array *body, uint32_t pc)
{
    return pc + 1 < body->last && body->opcodes[pc + 1].opcode == ZEND_OP_DATA ? pc + 2 : pc + 1;
}

static bool falls_through(const zend_op *opline)
{
    switch (opline->opcode) {
    case ZEND_JMP:
    case ZEND_RETURN:
    case ZEND_RETURN_BY_REF:
    case ZEND_GENERATOR_RETURN:
    case ZEND_THROW:
    case ZEND_MATCH:
    case ZEND_MATCH_ERROR:
    case ZEND_FAST_CALL:
    case ZEND_FAST_RET:
    case ZEND_VERIFY_NEVER_TYPE:
#ifdef ZEND_EXIT
    case ZEND_EXIT:
#endif
        return false;
    default: return true;
    }
}

uint32_t opline_successors(const zend_op_array *body, uint32_t pc, uint32_t successors[MAX_SUCCESSORS])
{
    const zend_op *opline = &body->opcodes[pc];
    uint32_t next = opline_next(body, pc), count = 0;
    if (opline->result_type & (IS_SMART_BRANCH_JMPZ | IS_SMART_BRANCH_JMPNZ))
        return opline_successors(body, next, successors);
    if (falls_through(opline) && next < body->last)
        successors[count++] = next;
    if (opline->opcode == ZEND_CATCH && (opline->extended_value & ZEND_LAST_CATCH))
        return count;

    uint32_t flags = zend_get_opcode_flags(opline->opcode);
    if ((ZEND_VM_OP1_FLAGS(flags) & ZEND_VM_OP_MASK) == ZEND_VM_OP_JMP_ADDR)
        successors[count++] = pc_of(body, OP_JMP_ADDR(opline, opline->op1));
    else if ((ZEND_VM_OP2_FLAGS(flags) & ZEND_VM_OP_MASK) == ZEND_VM_OP_JMP_ADDR)
        successors[count++] = pc_of(body, OP_JMP_ADDR(opline, opline->op2));
    if ((flags & ZEND_VM_EXT_MASK) == ZEND_VM_EXT_JMP_ADDR)
        successors[count++] = pc_of(body, ZEND_OFFSET_TO_OPLINE(opline, opline->extended_value));
    return count;
}

bool opline_has_jump_table(const zend_op *opline)
{
    return opline->opcode == ZEND_SWITCH_LONG || opline->opcode == ZEND_SWITCH_STRING ||
           opline->opcode == ZEND_MATCH;
}

static void visit_successors(const zend_op_array *body, uint32_t pc,
                             void (*visit)(void *user, uint32_t from, uint32_t to), void *user,
                             bool only_jumps)
{
    const zend_op *opline = &body->opcodes[pc];
    uint32_t successors[MAX_SUCCESSORS];
    uint32_t count = opline_successors(body, pc, successors);
    for (uint32_t i = 0; i < count; i++)
        if (!only_jumps || successors[i] != opline_next(body, pc))
            visit(user, pc, successors[i]);
    if (opline_has_jump_table(opline)) {
        const zval *offset;
        ZEND_HASH_FOREACH_VAL(Z_ARR_P(RT_CONSTANT(opline, opline->op2)), offset)
        {
            visit(user, pc, pc_of(body, ZEND_OFFSET_TO_OPLINE(opline, Z_LVAL_P(offset))));
        }
        ZEND_HASH_FOREACH_END();
    }
}

void visit_jumps(const zend_op_array *body, void (*visit)(void *user, uint32_t from, uint32_t to), void *user)
{
    for (uint32_t pc = 0; pc < body->last; pc++)
        visit_successors(body, pc, visit, user, true);
}

static void note_jump(void *user, uint32_t from, uint32_t to)
{
    opline_shape *target = &((analysis *)user)->oplines[to];
    target->is_jump_target = true;
    if (to <= from)
        target->loop_end = from + 1;
}

/* Opcache threads jumps, so an inner loop's `break` may be the last jump back to the loop around it. */
static void nest_loops(opline_shape *oplines, uint32_t count)
{
    for (uint32_t header = count; header-- > 0;) {
        uint32_t *end = &oplines[header].loop_end;
        for (uint32_t pc = header + 1; pc < *end; pc = MAX(pc + 1, oplines[pc].loop_end))
            *end = MAX(*end, oplines[pc].loop_end);
    }
}

uint32_t entry_pc(const zend_op_array *body)
{
    uint32_t pc = 0;
    if (!body->function_name || (body->fn_flags & ZEND_ACC_GENERATOR))
        return NO_ENTRY;
    /* The VM skips as many of these as there are arguments, unless it has types to check. */
    if (!(body->fn_flags & ZEND_ACC_HAS_TYPE_HINTS))
        while (body->opcodes[pc].opcode == ZEND_RECV || body->opcodes[pc].opcode == ZEND_RECV_INIT)
            pc++;
    return pc;
}

bool opline_starts_call(const zend_op *opline)
{
    switch (opline->opcode) {
    case ZEND_INIT_FCALL:
    case ZEND_INIT_FCALL_BY_NAME:
    case ZEND_INIT_NS_FCALL_BY_NAME:
    case ZEND_INIT_DYNAMIC_CALL:
    case ZEND_INIT_USER_CALL:
    case ZEND_INIT_METHOD_CALL:
    case ZEND_INIT_STATIC_METHOD_CALL:
    case ZEND_NEW:
#ifdef ZEND_INIT_PARENT_PROPERTY_HOOK_CALL
    case ZEND_INIT_PARENT_PROPERTY_HOOK_CALL:
#endif
        return true;
    default: return false;
    }
}

static bool ends_call(const zend_op *opline)
{
    return opline->opcode == ZEND_DO_FCALL || opline->opcode == ZEND_DO_ICALL ||
           opline->opcode == ZEND_DO_UCALL || opline->opcode == ZEND_DO_FCALL_BY_NAME ||
           opline->opcode == ZEND_CALLABLE_CONVERT;
}

/* Whether the opline's handler must find its call on the VM's stack. */
static bool needs_real_call(const zend_op *opline)
{
    switch (opline->opcode) {
    case ZEND_SEND_UNPACK:
    case ZEND_SEND_ARRAY:
    case ZEND_SEND_USER:
    case ZEND_CHECK_UNDEF_ARGS:
    case ZEND_CALLABLE_CONVERT: return true;
    case ARGUMENT_CASES: return opline->op2_type == IS_CONST || opline->op2.num > MAX_ARG_FLAG_NUM;
    default: return false;
    }
}

static void make_real(analysis *result, const call_shape *call)
{
    result->has_real_calls = true;
    for (; call; call = call->outer)
        result->calls[call - result->calls].is_real = true;
}

static bool find_calls(analysis *result, const zend_op_array *body)
{
    const call_shape *open = NULL;
    call_shape *unused = result->calls;
    for (uint32_t pc = 0; pc < body->last; pc++) {
        const zend_op *opline = &body->opcodes[pc];
        result->oplines[pc].call = open;
        if (opline_starts_call(opline)) {
            uint32_t offset = open ? open->offset + ARGUMENTS_OFFSET + open->argument_count : 0;
            uint32_t slots = offset + ARGUMENTS_OFFSET + opline->extended_value;
            *unused = (call_shape){.outer = open,
                                   .argument_count = opline->extended_value,
                                   .offset = offset,
                                   .start = pc,
                                   .is_constructor = opline->opcode == ZEND_NEW};
            open = unused++;
            if (slots > MAX_PENDING_SLOTS)
                make_real(result, open);
            else
                result->scratch_slots = MAX(result->scratch_slots, slots);
        }
        if (needs_real_call(opline))
            make_real(result, open);
        if (ends_call(opline)) {
            if (!open)
                return false;
            result->calls[open - result->calls].end = pc;
            open = open->outer;
        }
    }
    return !open;
}

static bool calls_by_name(const zend_op *opline, const char *name)
{
    /* The lower-case name without its namespace is the last of the opline's literals. */
    int literal = opline->opcode == ZEND_INIT_FCALL ? 0 : opline->opcode == ZEND_INIT_FCALL_BY_NAME ? 1 : 2;
    return strcmp(Z_STRVAL(RT_CONSTANT(opline, opline->op2)[literal]), name) == 0;
}

static bool exposes_variables(const zend_op *opline)
{
    switch (opline->opcode) {
    case ZEND_INCLUDE_OR_EVAL: return true;
    case ZEND_FETCH_R:
    case ZEND_FETCH_W:
    case ZEND_FETCH_RW:
    case ZEND_FETCH_IS:
    case ZEND_FETCH_UNSET:
    case ZEND_FETCH_FUNC_ARG:
    case ZEND_UNSET_VAR:
    case ZEND_ISSET_ISEMPTY_VAR: return opline->extended_value & ZEND_FETCH_LOCAL;
    case ZEND_INIT_FCALL:
    case ZEND_INIT_FCALL_BY_NAME:
    case ZEND_INIT_NS_FCALL_BY_NAME:
        return calls_by_name(opline, "compact") || calls_by_name(opline, "extract") ||
               calls_by_name(opline, "get_defined_vars");
    default: return false;
    }
}

static bool is_exposed(const zend_op_array *body)
{
    for (uint32_t pc = 0; pc < body->last; pc++)
        if (exposes_variables(&body->opcodes[pc]))
            return true;
    for (int i = 0; i < body->last_var; i++)
        if (zend_string_equals_literal(body->vars[i], "http_response_header"))
            return true;
    return !body->function_name;
}

static uint64_t variable_bit(uint8_t type, znode_op operand)
{
    return type == IS_CV && EX_VAR_TO_NUM(operand.var) < 64 ? (uint64_t)1 << EX_VAR_TO_NUM(operand.var) : 0;
}

typedef struct liveness {
    const opline_shape *oplines;
    uint64_t live, set_by_falling_through;
} liveness;

static void add_successor(void *user, uint32_t from, uint32_t to)
{
    liveness *state = user;
    state->live |= state->oplines[to].live & ~(to == from + 1 ? state->set_by_falling_through : 0);
}

static uint64_t live_before(const analysis *result, const zend_op_array *body, uint32_t pc)
{
    const zend_op *opline = &body->opcodes[pc];
    uint64_t first = variable_bit(opline->op1_type, opline->op1);
    uint64_t second = variable_bit(opline->op2_type, opline->op2);
    uint64_t set = variable_bit(opline->result_type, opline->result), read = first | second;
    if (opline->opcode == ZEND_ASSIGN || opline->opcode == ZEND_UNSET_CV) {
        set |= first;
        read = second;
    } else if (opline->opcode == ZEND_FE_FETCH_R) {
        set |= second;
        read = 0;
    }
    if (opline_next(body, pc) == pc + 2)
        read |= variable_bit(opline[1].op1_type, opline[1].op1);
    liveness state = {result->oplines, read, set};
    visit_successors(body, pc, add_successor, &state, false);
    return state.live;
}

/* Parameters stay live for backtraces, and everything does where a catch block or a name could reach it. */
static void find_live_variables(analysis *result, const zend_op_array *body)
{
    uint32_t parameters = body->num_args + 1;
    uint64_t always = ((uint64_t)1 << parameters % 64) - 1;
    if (!(body->fn_flags & ZEND_ACC_VARIADIC))
        always >>= 1;
    if (result->is_exposed || body->last_try_catch || parameters >= 64)
        always = UINT64_MAX;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t pc = body->last; pc-- > 0;) {
            uint64_t live = always | live_before(result, body, pc);
            changed |= live != result->oplines[pc].live;
            result->oplines[pc].live = live;
        }
    }
}

static void set_live(uint64_t *live, uint8_t kind, uint32_t variable, bool is_live)
{
    uint32_t slot = EX_VAR_TO_NUM(variable);
    uint64_t bit = (uint64_t)1 << slot % 64;
    if (kind & (IS_TMP_VAR | IS_VAR))
        live[slot / 64] = is_live ? live[slot / 64] | bit : live[slot / 64] & ~bit;
}

/* A temporary's uses follow its definition in the order of the oplines, but for that of a foreach. */
uint64_t *live_slots_at_loop(const zend_op_array *body, uint32_t header)
{
    uint64_t *live = calloc((body->last_var + body->T) / 64 + 1, sizeof *live);
    if (!live)
        return NULL;
    for (uint32_t pc = body->last; pc-- > header;) {
        const zend_op *opline = &body->opcodes[pc];
        set_live(live, opline->result_type, opline->result.var, false);
        set_live(live, opline->op1_type, opline->op1.var, true);
        set_live(live, opline->op2_type, opline->op2.var, opline->opcode != ZEND_FE_FETCH_R);
    }
    for (uint32_t pc = 0; pc < header; pc++) {
        const zend_op *opline = &body->opcodes[pc];
        if (opline->opcode == ZEND_FE_FETCH_R &&
            pc_of(body, ZEND_OFFSET_TO_OPLINE(opline, opline->extended_value)) > header)
            set_live(live, IS_VAR, opline->op1.var, true);
    }
    for (uint32_t i = 0; i < (uint32_t)body->last_live_range; i++)
        if (body->live_range[i].start <= header && header < body->live_range[i].end)
            set_live(live, IS_VAR, body->live_range[i].var & ~ZEND_LIVE_MASK, true);
    for (int i = 0; i < body->last_var; i++)
        set_live(live, IS_VAR, EX_NUM_TO_VAR(i), true);
    return live;
}

bool analysis_run(analysis *result, const zend_op_array *body)
{
    *result = (analysis){.is_exposed = is_exposed(body)};
    for (uint32_t pc = 0; pc < body->last; pc++)
        result->call_count += opline_starts_call(&body->opcodes[pc]);
    result->oplines = calloc(body->last + 1, sizeof *result->oplines);
    result->calls = calloc(result->call_count + 1, sizeof *result->calls);
    if (!result->oplines || !result->calls || !find_calls(result, body)) {
        analysis_free(result);
        return false;
    }
    visit_jumps(body, note_jump, result);
    nest_loops(result->oplines, body->last);
    find_live_variables(result, body);
    return true;
}

void analysis_free(analysis *result)
{
    free(result->oplines);
    free(result->calls);
    *result = (analysis){0};
}
