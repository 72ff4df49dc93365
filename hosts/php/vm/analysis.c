/* Finds a function's calls, and describes its oplines to the plugin's flow analysis. */
#include "hosts/php/vm/analysis.h"
#include "graft_pool.h"

/* A call that needs more scratch slots than this goes on the VM's stack. */
#define MAX_PENDING_SLOTS 96

/* Whether the opline's handler must find its call on the VM's stack. */
static bool needs_vm_stack(const zend_op *opline)
{
    switch (opline->opcode) {
    case ZEND_SEND_UNPACK:
    case ZEND_SEND_ARRAY:

    case ZEND_CHECK_UNDEF_ARGS:
    case ZEND_CALLABLE_CONVERT: return true;
    case ARGUMENT_CASES: return opline->op2_type == IS_CONST || opline->op2.num > MAX_ARG_FLAG_NUM;
    default: return false;
    }
}

static void materialise(analysis *result, const call_shape *call)
{
    result->has_materialised_calls = true;
    for (; call; call = call->outer)
        result->calls[call - result->calls].is_materialised = true;
}

static bool find_calls(analysis *result, const zend_op_array *body)
{
    const call_shape *open = NULL;
    call_shape *unused = result->calls;
    for (uint32_t pc = 0; pc < body->last; pc++) {
        const zend_op *opline = &body->opcodes[pc];
        result->call_at[pc] = open;
        if (opline_starts_call(opline)) {
            uint32_t offset = open ? open->offset + ARGUMENTS_OFFSET + open->argument_count : 0;
            uint32_t slots = offset + ARGUMENTS_OFFSET + opline->extended_value;
            *unused = (call_shape){
                .outer = open, .argument_count = opline->extended_value, .offset = offset, .start = pc};
            open = unused++;
            if (slots > MAX_PENDING_SLOTS)
                materialise(result, open);
            else
                result->scratch_slots = MAX(result->scratch_slots, slots);
        }
        if (needs_vm_stack(opline))
            materialise(result, open);
        if (opline_ends_call(opline)) {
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

static graft_slot_range variable_in(uint8_t kind, znode_op operand)
{
    return kind == IS_CV ? (graft_slot_range){EX_VAR_TO_NUM(operand.var), 1} : (graft_slot_range){0};
}

/* Parameters stay live for backtraces. */
static void describe_variables(const zend_op_array *body, const zend_op *opline, graft_effect *effect)
{
    graft_slot_range first = variable_in(opline->op1_type, opline->op1);
    graft_slot_range second = variable_in(opline->op2_type, opline->op2);
    bool sets_first = opline->opcode == ZEND_ASSIGN || opline->opcode == ZEND_UNSET_CV;
    *(sets_first ? &effect->writes[1] : &effect->reads[0]) = first;
    *(opline->opcode == ZEND_FE_FETCH_R ? &effect->writes[1] : &effect->reads[1]) = second;
    effect->writes[0] = variable_in(opline->result_type, opline->result);
    if (effect->length == 2)
        effect->reads[2] = variable_in(opline[1].op1_type, opline[1].op1);
    effect->reads[3].count = body->num_args + ((body->fn_flags & ZEND_ACC_VARIADIC) != 0);
}

static zend_array *jump_table_of(const zend_op *opline)
{
    return opline_has_jump_table(opline) ? Z_ARR_P(RT_CONSTANT(opline, opline->op2))
                                         : (zend_array *)&zend_empty_array;
}

/* `user` has room for the targets of any opline. */
static void describe(void *user, void *function_user, uint32_t pc, graft_effect *effect)
{
    const zend_op_array *body = function_user;
    const zend_op *opline = &body->opcodes[pc];
    uint32_t *targets = user, next = opline_next(body, pc), count = 1;
    if (opline->result_type & (IS_SMART_BRANCH_JMPZ | IS_SMART_BRANCH_JMPNZ))
        targets[0] = next;
    else
        count = opline_successors(body, pc, targets);
    bool falls_through = count > 0 && targets[0] == next;
    const zval *offset;
    ZEND_HASH_FOREACH_VAL(jump_table_of(opline), offset)
    {
        targets[count++] = pc_of(body, ZEND_OFFSET_TO_OPLINE(opline, Z_LVAL_P(offset)));
    }
    ZEND_HASH_FOREACH_END();
    effect->length = next - pc;
    effect->flags = GRAFT_WRITES_IF_FALLING | (falls_through ? 0 : GRAFT_NO_NEXT);
    effect->targets = targets + falls_through;
    effect->target_count = count - falls_through;
    describe_variables(body, opline, effect);
}

/* All variables stay live where a catch block or a name could reach them. */
static graft_flow *find_flow(const zend_op_array *body, bool is_exposed)
{
    uint32_t most_cases = 0;
    for (uint32_t pc = 0; pc < body->last; pc++)
        most_cases = MAX(most_cases, zend_hash_num_elements(jump_table_of(&body->opcodes[pc])));
    uint32_t *targets = malloc((MAX_SUCCESSORS + most_cases) * sizeof *targets);
    graft_flow_info info = {.size = sizeof info,
                            .flags = GRAFT_LIVE_EVERYWHERE,
                            .length = body->last,
                            .slot_count = is_exposed || body->last_try_catch ? 0 : MIN(body->last_var, 64),
                            .describe = describe,
                            .user = targets,
                            .function_user = (void *)body};
    graft_flow *flow = targets ? graft->flow_new(&info, NULL) : NULL;
    free(targets);
    return flow;
}

static void set_live(uint64_t *live, uint8_t kind, uint32_t variable, bool is_live)
{
    uint32_t slot = EX_VAR_TO_NUM(variable);
    uint64_t bit = (uint64_t)1 << slot % 64;
    if (kind & (IS_TMP_VAR | IS_VAR))
        live[slot / 64] = is_live ? live[slot / 64] | bit : live[slot / 64] & ~bit;
}

/* A temporary's uses follow its definition in the order of the oplines, but for that of a foreach. That
 * holds across catch and finally blocks too, which the flow analysis has no edges for. */
void find_live_slots(const zend_op_array *body, uint32_t header, uint64_t *live)
{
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
}

bool analysis_run(analysis *result, const zend_op_array *body)
{
    *result = (analysis){.is_exposed = is_exposed(body)};
    for (uint32_t pc = 0; pc < body->last; pc++)
        result->call_count += opline_starts_call(&body->opcodes[pc]);
    result->flow = find_flow(body, result->is_exposed);
    result->call_at = calloc(body->last + 1, sizeof(call_shape *));
    result->calls = calloc(result->call_count + 1, sizeof *result->calls);
    if (result->flow && result->call_at && result->calls && find_calls(result, body))
        return true;
    analysis_free(result);
    return false;
}

bool analysis_move_to_pool(analysis *result, const zend_op_array *body)
{
    analysis own = *result;
    result->flow = graft->pool->keep_flow(engine, (graft_flow *)own.flow, body->last);
    result->call_at = graft->pool->allocate(engine, (body->last + 1) * sizeof(call_shape *));
    result->calls = graft->pool->allocate(engine, own.call_count * sizeof *own.calls);
    bool is_moved = result->flow && result->call_at && result->calls && find_calls(result, body);
    own.flow = NULL;
    analysis_free(&own);
    return is_moved;
}

void analysis_free(analysis *result)
{
    graft->flow_free((graft_flow *)result->flow);
    free(result->call_at);
    free(result->calls);
    *result = (analysis){0};
}
