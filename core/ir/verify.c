/* Checks every rule of ir.h and graft_ops.def.
 * Needs: nothing but arrays and lists that lie within their storage.  Leaves: the function analysed.
 * The graph's shape is checked first, since ir_analyse trusts it; unreachable blocks are then ignored. */
#include "core/ir/verify.h"

#include <stdarg.h>
#include <stdio.h>

enum { MOST_PINNED = 2 };

static const char undominated[] = "a value is used where its definition may not have run";

typedef struct verifier {
    const ir_function *function;
    ir_block_id *homes; /* the block that defines each value; 0 if none does */
    ir_block_id block;
    ir_ref ref;
    ir_ref *culprit;  /* set for text, whose faults are its writer's */
    bool is_internal; /* all that a host can get wrong has been checked before */
} verifier;

__attribute__((format(printf, 3, 4))) static _Noreturn void fail(const verifier *v, graft_error error,
                                                                 const char *format, ...)
{
    char cause[140];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const char *name = ir_ops[ir_at(v->function, v->ref)->op].name;
    if (v->culprit) {
        *v->culprit = v->ref;
        arena_fail(v->function->arena, error, "%s", cause);
    }
    arena_fail(v->function->arena, v->is_internal ? GRAFT_ERROR_INTERNAL : error, "%s (v%u, %s, in b%u)",
               cause, v->ref, name ? name : "?", v->block);
}

static void require(const verifier *v, bool holds, const char *cause)
{
    if (!holds)
        fail(v, GRAFT_ERROR_MISUSE, "%s", cause);
}

static void check_type(const verifier *v, const char *what, ir_type found, ir_type wanted)
{
    if (found != wanted)
        fail(v, GRAFT_ERROR_TYPE, "%s is %s, not %s", what, ir_types[found].name, ir_types[wanted].name);
}

static void check_operand(const verifier *v, const char *what, ir_ref operand, ir_type wanted)
{
    check_type(v, what, ir_type_of(v->function, operand), wanted);
}

static void check_target(const verifier *v, ir_block_id target)
{
    require(v, target && target < v->function->blocks.count, "the target is no block");
    require(v, target != IR_ENTRY, "nothing may go to the entry block");
}

static void check_run(verifier *v)
{
    const ir_function *function = v->function;
    const ir_block *block = ir_block_at(function, v->block);
    require(v, block->first && block->first <= block->last && block->last < function->count,
            "a block that is reached was never ended");
    IR_EACH (function, v->block, ref) {
        const ir_instruction *instruction = ir_at(function, v->ref = ref);
        require(v, ir_ops[instruction->op].name && instruction->op != IR_VARIABLE, "no such opcode");
        require(v, !v->homes[ref], "two blocks overlap");
        require(v, ref == block->last || !ir_has(instruction->op, IR_ENDS),
                "only a block's last instruction may end it");
        v->homes[ref] = v->block;
    }
    require(v, ir_has(ir_at(function, v->ref = block->last)->op, IR_ENDS),
            "the block does not end with a jump, branch, switch, return, tail call or exit");
    for (uint32_t i = 0; i < ir_list_count(function, block->parameters); i++) {
        ir_ref ref = ir_list_items(function, block->parameters)[i];
        require(v, ref < function->count, "a block's parameter is no value");
        const ir_instruction *parameter = ir_at(function, ref);
        require(v,
                parameter->op == IR_PARAM && parameter->a == v->block && parameter->b == i && parameter->type,
                "a block and its parameter disagree");
        v->homes[ref] = v->block;
    }
}

static void check_graph(verifier *v)
{
    const ir_function *function = v->function;
    ir_block_id *pending = ARENA_NEW(function->arena, ir_block_id, function->blocks.count);
    ir_block_id *first_source = ARENA_NEW(function->arena, ir_block_id, function->blocks.count);
    uint32_t count = 0;
    require(v, function->blocks.count > IR_ENTRY, "the function has no block");
    for (pending[count++] = IR_ENTRY; count;) {
        v->block = pending[--count];
        check_run(v);
        const ir_instruction *end = ir_at(function, v->ref);
        for (uint32_t i = 0; i < ir_successor_count(function, v->block); i++) {
            ir_block_id target = ir_successor(function, v->block, i);
            check_target(v, target);
            ir_block_id source = first_source[target];
            if (!source) {
                first_source[target] = v->block;
                pending[count++] = target;
            } else if (source != v->block) {
                require(v,
                        end->op == IR_JUMP &&
                            ir_at(function, ir_block_at(function, source)->last)->op == IR_JUMP,
                        "a block that a branch or switch goes to has another predecessor");
            }
            require(v,
                    end->op == IR_JUMP || !ir_list_count(function, ir_block_at(function, target)->parameters),
                    "only a jump may go to a block with parameters");
        }
        require(v, end->op != IR_BRANCH || end->b != end->c, "both sides of the branch are one block");
    }
}

/* A value proper: no snapshot, and nothing that only a snapshot may hold. */
static inline void check_available(const verifier *v, ir_ref operand)
{
    const ir_function *function = v->function;
    require(v, operand && operand < function->count, "an operand is missing");
    const ir_instruction *definition = ir_at(function, operand);
    if (definition->type == GRAFT_VOID || definition->op == IR_PARTS)
        fail(v, GRAFT_ERROR_TYPE, "an operand is a %s, which is no value", ir_ops[definition->op].name);
    if (definition->op == IR_STACK_SLOT)
        check_operand(v, "a stack slot's address", operand, function->pointer_type);
    if (definition->op == IR_CONST || definition->op == IR_STACK_SLOT)
        return;
    ir_block_id home = v->homes[operand];
    bool dominates = home == v->block ? definition->op == IR_PARAM || operand < v->ref
                                      : home && ir_dominates(function, home, v->block);
    require(v, dominates, undominated);
}

static void check_held(const verifier *v, ir_ref value, unsigned depth)
{
    const ir_function *function = v->function;
    if (value >= function->count || ir_at(function, value)->op != IR_PARTS) {
        check_available(v, value);
        return;
    }
    require(v, depth < 4, "parts nest too deeply");
    ir_list parts = ir_at(function, value)->a;
    unsigned size = 0;
    for (uint32_t i = 0; i < ir_list_count(function, parts); i++) {
        check_held(v, ir_list_items(function, parts)[i], depth + 1);
        size += ir_types[ir_type_of(function, ir_list_items(function, parts)[i])].size;
    }
    require(v, size >= ir_types[ir_type_of(function, value)].size, "parts do not add up to their value");
}

static void check_snapshot(const verifier *v, ir_ref snapshot)
{
    const ir_function *function = v->function;
    if (snapshot >= function->count || ir_at(function, snapshot)->op != IR_SNAPSHOT)
        fail(v, GRAFT_ERROR_TYPE, "the last operand is no snapshot");
    ir_list values = ir_at(function, snapshot)->a;
    for (uint32_t i = 0; i < ir_list_count(function, values); i++)
        check_held(v, ir_list_items(function, values)[i], 0);
}

uint32_t ir_part_count(const ir_function *function, ir_type type, const ir_ref *values, uint32_t count)
{
    if (!count)
        return 0;
    ir_type first = ir_type_of(function, values[0]);
    if (first == type)
        return 1;
    unsigned part_size = ir_types[first].size;
    if (!part_size || part_size > ir_types[type].size || ir_is_vector(first) ||
        (ir_is_float(first) && first != ir_lane_type(type)))
        return 0;
    uint32_t parts = ir_types[type].size / part_size;
    for (uint32_t i = 1; i < parts; i++)
        if (i >= count || ir_type_of(function, values[i]) != first)
            return 0;
    return parts;
}

/* Values against a signature's types, each whole or in parts. */
static void check_passed(const verifier *v, const char *what, const ir_ref *values, uint32_t count,
                         const uint8_t *types, uint32_t type_count)
{
    const ir_function *function = v->function;
    uint32_t used = 0;
    for (uint32_t i = 0; i < type_count; i++) {
        if (used == count)
            fail(v, GRAFT_ERROR_MISUSE, "%s is missing", what);
        uint32_t parts =
            function->is_split ? ir_part_count(function, types[i], values + used, count - used) : 0;
        if (!parts)
            check_operand(v, what, values[used], types[i]);
        used += parts ? parts : 1;
    }
    if (used != count)
        fail(v, GRAFT_ERROR_MISUSE, "there is %s too many", what);
}

static void check_passed_list(const verifier *v, const char *what, ir_list list, const uint8_t *types,
                              uint32_t type_count)
{
    check_passed(v, what, ir_list_items(v->function, list), ir_list_count(v->function, list), types,
                 type_count);
}

static void check_signature(const verifier *v, const graft_signature *signature)
{
    bool is_c = signature->convention == GRAFT_C;
    require(v,
            signature->pinned <= (is_c ? 0 : MOST_PINNED) && signature->pinned <= signature->parameter_count,
            "only the native convention pins parameters, and at most two");
    require(v, !is_c || signature->result_count <= 1, "the C convention has at most one result");
    for (uint32_t i = 0; i < signature->pinned; i++)
        check_type(v, "a pinned parameter", signature->parameters[i], v->function->pointer_type);
    for (uint32_t i = 0; is_c && i < signature->parameter_count + signature->result_count; i++) {
        ir_type type = i < signature->parameter_count ? signature->parameters[i] : signature->results[0];
        if (type < GRAFT_I32 || type > GRAFT_F64)
            fail(v, GRAFT_ERROR_TYPE, "the C convention cannot pass %s", ir_types[type].name);
    }
}

static void check_tail_call(const verifier *v, const graft_signature *callee)
{
    const graft_signature *own = &v->function->signature;
    require(v, callee->convention == own->convention && callee->pinned == own->pinned,
            "a tail call keeps the function's convention and pinned values");
    require(v,
            callee->result_count == own->result_count &&
                (!own->result_count || !memcmp(callee->results, own->results, own->result_count)),
            "a tail call keeps the function's results");
}

static void check_helper(const verifier *v, const graft_helper_info *helper)
{
    const ir_function *function = v->function;
    const graft_signature *signature = &helper->signature;
    check_signature(v, signature);
    require(v,
            !(helper->flags & GRAFT_ALLOCATES) ||
                (helper->flags & GRAFT_FRESH && !helper->reads && !helper->writes &&
                 signature->result_count == 1 && signature->results[0] == function->pointer_type),
            "a helper that only allocates is fresh, gives a pointer, and neither reads nor writes");
    require(v,
            !(helper->flags & GRAFT_FREES) ||
                (signature->parameter_count == 1 && signature->result_count == 0),
            "a helper that frees takes one address, and gives nothing");
}

static void check_call(const verifier *v, const ir_instruction *call)
{
    const ir_function *function = v->function;
    require(v, call->c < function->helpers.count, "no such helper");
    const graft_helper_info *helper = ir_helper_of(function, call);
    const graft_signature *signature = &helper->signature;
    check_helper(v, helper);
    check_passed_list(v, "an argument", call->a, signature->parameters, signature->parameter_count);
    if (call->b)
        check_operand(v, "the callee", call->b, function->pointer_type);
    require(v, call->b || helper->address, "neither the call nor its helper gives an address");
    if (call->op == IR_TAIL_CALL) {
        check_tail_call(v, signature);
        return;
    }
    ir_ref *results = ARENA_NEW(function->arena, ir_ref, call->aux);
    for (uint32_t i = 0; i < call->aux; i++) {
        results[i] = v->ref + 1 + i;
        const ir_instruction *result = ir_at(function, results[i]);
        require(v, result->op == IR_RESULT && result->a == v->ref && result->b == i,
                "a call's results do not follow it");
    }
    check_passed(v, "a result", results, call->aux, signature->results, signature->result_count);
}

static void check_jump(const verifier *v, const ir_instruction *jump)
{
    const ir_function *function = v->function;
    ir_list parameters = ir_block_at(function, jump->b)->parameters;
    uint32_t given = ir_list_count(function, jump->a), wanted = ir_list_count(function, parameters);
    if (given != wanted)
        fail(v, GRAFT_ERROR_MISUSE, "the jump passes %u values to a block with %u parameters", given, wanted);
    for (uint32_t i = 0; i < given; i++)
        check_operand(v, "a value that the jump passes", ir_list_items(function, jump->a)[i],
                      ir_type_of(function, ir_list_items(function, parameters)[i]));
}

static void check_shuffle(const verifier *v, const ir_instruction *shuffle)
{
    require(v, ir_is_constant(v->function, shuffle->c), "a shuffle's mask is a constant");
    graft_bits mask = ir_constant_bits(v->function, shuffle->c);
    for (unsigned i = 0; i < 16; i++)
        require(v, mask.bytes[i] < 32 || mask.bytes[i] == 255, "a shuffle picks bytes 0 to 31, or 255");
}

static void check_operation(const verifier *v, const ir_instruction *instruction)
{
    const ir_function *function = v->function;
    const ir_op_info *info = &ir_ops[instruction->op];
    ir_type a = ir_type_of(function, instruction->a);
    ir_type b = info->operands & IR_VALUE_B ? ir_type_of(function, instruction->b) : GRAFT_VOID;
    ir_type c = info->operands & IR_VALUE_C ? ir_type_of(function, instruction->c) : GRAFT_VOID;
    ir_type type = ir_result_type(instruction->op, instruction->type, a, b, c);
    if (type == GRAFT_VOID)
        fail(v, GRAFT_ERROR_TYPE, "%s cannot make %s from %s%s%s%s%s", info->name,
             instruction->type ? ir_types[instruction->type].name : "a value", ir_types[a].name,
             b ? ", " : "", b ? ir_types[b].name : "", c ? ", " : "", c ? ir_types[c].name : "");
    check_type(v, "the result", instruction->type, type);
    if (instruction->op == IR_SHUFFLE)
        check_shuffle(v, instruction);
}

static void check_instruction(const verifier *v, ir_instruction *instruction)
{
    const ir_function *function = v->function;
    unsigned form = ir_ops[instruction->op].form;
    if (form == IR_FORM_RESULT) {
        require(v,
                instruction->a < v->ref && v->ref - instruction->a == instruction->b + 1 &&
                    ir_at(function, instruction->a)->op == IR_CALL &&
                    instruction->b < ir_at(function, instruction->a)->aux,
                "a result follows no call");
        return;
    }
    bool exits = form == IR_FORM_CHECKED || form == IR_FORM_GUARD || form == IR_FORM_EXIT;
    if (exits)
        check_snapshot(v, ir_snapshot_of(instruction));
    uint32_t count;
    const ir_ref *operands = ir_operand_run(function, instruction, &count);
    for (uint32_t i = 0; i + exits < count; i++)
        check_available(v, operands[i]);
    if (form == IR_FORM_CALL && instruction->b)
        check_available(v, instruction->b);
    if (form >= IR_FORM_UNARY && form <= IR_FORM_CHECKED)
        check_operation(v, instruction);
    else if (form == IR_FORM_LOAD || instruction->op == IR_STACK_POINTER)
        require(v, instruction->type != GRAFT_VOID, "the result needs a type");
    else if (form != IR_FORM_NONE)
        check_type(v, "the instruction's type", instruction->type, GRAFT_VOID);

    switch (form) {
    case IR_FORM_LOAD:
    case IR_FORM_STORE:
        check_operand(v, "the address", instruction->a, function->pointer_type);
        require(v, instruction->aux % IR_MAX_ALIAS_SETS < function->alias_sets.count, "no such alias set");
        break;
    case IR_FORM_CALL: check_call(v, instruction); break;
    case IR_FORM_GUARD:
    case IR_FORM_BRANCH: check_operand(v, "the condition", instruction->a, GRAFT_I32); break;
    case IR_FORM_SWITCH: check_operand(v, "the index", instruction->a, GRAFT_I32); break;
    case IR_FORM_JUMP: check_jump(v, instruction); break;
    case IR_FORM_RETURN:
        check_passed_list(v, "a result", instruction->a, function->signature.results,
                          function->signature.result_count);
        break;
    default:
        if (instruction->op == IR_STACK_POINTER)
            check_type(v, "the stack pointer", instruction->type, function->pointer_type);
    }
}

void ir_verify_blaming(ir_function *function, ir_ref *culprit)
{
    verifier v = {.function = function, .homes = ARENA_NEW(function->arena, ir_block_id, function->count)};
    v.culprit = culprit;
    v.is_internal = !culprit;
    check_signature(&v, &function->signature);
    check_graph(&v);
    ir_analyse(function);
    v.block = IR_ENTRY;
    v.ref = 0;
    check_passed_list(&v, "a parameter", ir_block_at(function, IR_ENTRY)->parameters,
                      function->signature.parameters, function->signature.parameter_count);
    for (uint32_t i = 0; i < function->order.count; i++) {
        v.block = function->order.items[i];
        IR_EACH (function, v.block, ref) {
            v.ref = ref;
            check_instruction(&v, ir_at(function, ref));
        }
    }
}

void ir_verify(ir_function *function)
{
    ir_verify_blaming(function, NULL);
}

/* Where a value may be used: a stretch of the dominator tree's preorder. It is empty until the walk, in
 * reverse postorder, has passed the definition. */
typedef struct scope {
    uint32_t first, length;
} scope;

static inline bool is_outside(const scope *scopes, ir_ref value, uint32_t place)
{
    return place - scopes[value].first >= scopes[value].length;
}

/* That of a snapshot is where all its values may be used. */
static scope common_scope(const ir_function *function, const scope *scopes, ir_list values)
{
    uint32_t first = 0, end = UINT32_MAX;
    for (uint32_t i = 0; i < ir_list_count(function, values); i++) {
        scope own = scopes[ir_list_items(function, values)[i]];
        first = own.first > first ? own.first : first;
        end = own.first + own.length < end ? own.first + own.length : end;
    }
    return (scope){first, end > first ? end - first : 0};
}

static inline bool has_stray_field(const scope *scopes, ir_inputs inputs, uint32_t place)
{
    return (int)is_outside(scopes, inputs.a, place) | is_outside(scopes, inputs.b, place) |
           is_outside(scopes, inputs.c, place);
}

static void check_built_closely(const verifier *v, scope *scopes, uint32_t place)
{
    const ir_function *function = v->function;
    const ir_instruction *instruction = ir_at(function, v->ref);
    ir_inputs inputs = ir_inputs_of(instruction);
    ir_ref snapshot = ir_snapshot_of(instruction);
    if (snapshot)
        scopes[snapshot] = common_scope(function, scopes, ir_at(function, snapshot)->a);
    scope listed = common_scope(function, scopes, inputs.list);
    require(v, !has_stray_field(scopes, inputs, place) && !is_outside(&listed, 0, place), undominated);
    if (instruction->op == IR_SHUFFLE)
        check_shuffle(v, instruction);
}

static void check_built_block(verifier *v, scope *scopes)
{
    const ir_function *function = v->function;
    const ir_block *block = ir_block_at(function, v->block);
    const scope own = {block->tree_first, block->tree_last - block->tree_first + 1};
    const ir_ref spare = function->count;
    for (uint32_t i = 0; i < ir_list_count(function, block->parameters); i++)
        scopes[ir_list_items(function, block->parameters)[i]] = own;
    for (ir_ref ref = block->first, last = block->last; ref <= last; ref++) {
        const ir_instruction *instruction = ir_at(function, v->ref = ref);
        bool is_pinned = !ir_has(instruction->op, IR_UNPINNED);
        ir_inputs inputs = ir_inputs_of(instruction);
        if (has_stray_field(scopes, inputs, own.first) | (is_pinned & (inputs.list != 0)) |
            (instruction->op == IR_SHUFFLE))
            check_built_closely(v, scopes, own.first);
        scopes[is_pinned ? ref : spare] = own;
    }
    const ir_instruction *end = ir_at(function, block->last);
    if (end->op == IR_TAIL_CALL)
        check_tail_call(v, &ir_helper_of(function, end)->signature);
}

void ir_verify_built(const ir_function *function)
{
    verifier v = {.function = function};
    check_signature(&v, &function->signature);
    for (uint32_t i = 0; i < function->helpers.count; i++)
        check_helper(&v, function->helpers.items[i]);
    arena *scratch = arena_borrow(function->arena);
    scope *scopes = arena_allocate(scratch, ((size_t)function->count + 1) * sizeof *scopes);
    for (ir_ref ref = 1; ref < function->count; ref++) {
        unsigned op = ir_at(function, ref)->op;
        scopes[ref] = (scope){0, -(uint32_t)((op == IR_CONST) | (op == IR_STACK_SLOT))};
    }
    scopes[0] = (scope){0, UINT32_MAX};
    for (uint32_t i = 0; i < function->order.count; i++) {
        v.block = function->order.items[i];
        check_built_block(&v, scopes);
    }
    arena_give_back(scratch);
}
