/* Selects parameters, calls and returns: values that a convention puts in a register become fixed operands,
 * and the others go through the stack. */
#include "core/select/selection.h"

static ir_ref parameter(const ir_function *ir, uint32_t index)
{
    return ir_list_items(ir, ir_block_at(ir, IR_ENTRY)->parameters)[index];
}

void selection_survey_call(selection *self, const ir_instruction *call)
{
    machine_function *function = self->s.function;
    const ir_function *ir = function->ir;
    const graft_signature *signature = &ir_helper_of(ir, call)->signature;
    helper_placement *helper = &self->helpers[call->c];
    if (!helper->arguments.places) {
        helper->arguments = place_arguments(self->arena, function->target, signature);
        helper->results = place_results(self->arena, function->target, signature);
    }
    register_set foreign = 0;
    for (uint32_t i = 0; i < signature->pinned; i++)
        if (i >= ir->signature.pinned || ir_list_items(ir, call->a)[i] != parameter(ir, i))
            foreign |= register_bit(function->target->pinned[i]);
    if (call->op == IR_TAIL_CALL) {
        if (foreign)
            arena_fail(self->arena, GRAFT_ERROR_MISUSE, "a tail call must pass the pinned parameters on");
        if (helper->arguments.stack_size > function->linkage.argument_room &&
            helper->arguments.stack_size >
                place_arguments(self->arena, function->target, &ir->signature).stack_size)
            arena_fail(self->arena, GRAFT_ERROR_UNSUPPORTED,
                       "a tail call's arguments must fit in registers, or in the room that is set aside");
        return;
    }
    self->foreign_pinned |= foreign;
    function->needs_frame = function->has_calls = true;
    if (helper->arguments.stack_size > function->local_size)
        function->local_size = helper->arguments.stack_size;
    if (signature->convention == GRAFT_NATIVE && function->linkage.argument_room > function->local_size)
        function->local_size = function->linkage.argument_room;
    if (helper->results.stack_size > function->local_size)
        function->local_size = helper->results.stack_size;
}

void selection_pin_parameters(selection *self)
{
    machine_function *function = self->s.function;
    for (uint32_t i = 0; i < function->ir->signature.pinned; i++) {
        unsigned reg = function->target->pinned[i];
        if (self->foreign_pinned & register_bit(reg))
            continue;
        machine_value_info *info = &function->values.items[parameter(function->ir, i)];
        info->kind = VALUE_PERMANENT;
        info->home = reg;
        function->permanent |= register_bit(reg);
    }
}

/* Values on their way out: to a callee or, when `to_caller`, into the caller's frame. */
typedef struct outgoing {
    machine_operand *operands;
    uint32_t count;
} outgoing;

static void join_upper_half(selector *s, outgoing *sent, unsigned reg, machine_value upper)
{
    uint32_t i = 0;
    while (i < sent->count && sent->operands[i].reg != reg)
        i++;
    machine_value lower = i < sent->count ? sent->operands[i].value : 0;
    sent->operands[i] = in_register(use(s->target->join_halves(s, lower, upper)), reg);
    sent->count += i == sent->count;
}

/* Emits the stores, and returns the operands. */
static outgoing send(selection *self, const placement *where, const ir_ref *values, uint32_t first,
                     bool to_caller)
{
    selector *s = &self->s;
    outgoing sent = {arena_allocate(self->arena, where->count * sizeof(machine_operand)), 0};
    for (uint32_t i = first; i < where->count; i++) {
        const target_place *place = &where->places[i];
        if (place->reg == NO_REGISTER) {
            machine_instruction *store = SELECT(s, MACHINE_STORE_STACK, place->type, use(values[i]));
            store->offset = (int32_t)place->offset;
            store->bits = to_caller;
        } else if (!place->is_upper && !(s->function->permanent & register_bit(place->reg))) {
            sent.operands[sent.count++] = in_register(use(values[i]), place->reg);
        }
    }
    for (uint32_t i = first; i < where->count; i++)
        if (where->places[i].is_upper)
            join_upper_half(s, &sent, where->places[i].reg, values[i]);
    return sent;
}

static void add_operands(selection *self, outgoing sent, uint32_t more)
{
    selection_extend(self, sent.count + more);
    for (uint32_t i = 0; i < sent.count; i++)
        selection_add_operand(self, sent.operands[i]);
}

/* Makes the latest instruction define the values that are needed, and finishes those that do not arrive ready
 * for use. C leaves anything above an i32, which only a test does not mind. */
static void receive(selection *self, const placement *where, const ir_ref *values, bool from_c,
                    bool from_caller)
{
    selector *s = &self->s;
    const target *target = s->target;
    machine_value arrived[REGISTER_COUNT];
    register_set defined = 0, halved = 0;
    register_set lost = s->function->has_vectors ? target->lost_to_vectors : 0;
    bool has_garbage = from_c && target->pointer_type == GRAFT_I64;
    for (uint32_t i = 0; i < where->count; i++)
        if (where->places[i].is_upper)
            halved |= register_bit(where->places[i].reg);

    for (uint32_t i = 0; i < where->count; i++) {
        const target_place *place = &where->places[i];
        if (place->reg == NO_REGISTER || !self->marks[values[i]])
            continue;
        register_set bit = register_bit(place->reg);
        if (bit & (defined | s->function->permanent))
            continue;
        defined |= bit;
        if (bit & halved)
            arrived[place->reg] = select_temporary(s, GRAFT_F64);
        else if (bit & lost ||
                 (has_garbage && place->type == GRAFT_I32 && !selection_is_only_tested(self, values[i])))
            arrived[place->reg] = select_temporary(s, place->type == GRAFT_I32 ? GRAFT_I64 : place->type);
        else
            arrived[place->reg] = values[i];
        selection_add_operand(self, in_register(def(arrived[place->reg]), place->reg));
    }

    for (uint32_t i = 0; i < where->count; i++) {
        const target_place *place = &where->places[i];
        if (place->reg == NO_REGISTER || !self->marks[values[i]] || !(defined & register_bit(place->reg)))
            continue;
        machine_value value = arrived[place->reg];
        if (place->is_upper)
            select_alias(s, values[i], target->upper_half(s, value));
        else if (value != values[i])
            SELECT(s, place->type == GRAFT_I32 ? MACHINE_CLEAR_UPPER : MACHINE_COPY, place->type,
                   def(values[i]), use(value));
    }
    for (uint32_t i = 0; i < where->count; i++) {
        const target_place *place = &where->places[i];
        if (place->reg == NO_REGISTER && self->marks[values[i]]) {
            machine_instruction *load = SELECT(s, MACHINE_LOAD_STACK, place->type, def(values[i]));
            load->offset = (int32_t)place->offset;
            load->bits = from_caller;
        }
    }
}

void selection_entry_point(selection *self)
{
    const ir_function *ir = self->s.ir;
    placement where = place_arguments(self->arena, self->s.target, &ir->signature);
    select_emit(&self->s, MACHINE_ENTRY, GRAFT_VOID, NULL, 0);
    selection_extend(self, where.count);
    receive(self, &where, ir_list_items(ir, ir_block_at(ir, IR_ENTRY)->parameters),
            ir->signature.convention == GRAFT_C, true);
}

/* The latest call in the block before `ref`, or 0. */
static ir_ref call_before(const selector *s, ir_ref ref)
{
    while (ref-- > ir_block_at(s->ir, s->block)->first)
        if (select_at(s, ref)->op == IR_CALL)
            return ref;
    return 0;
}

static bool calls_helper(const selector *s, ir_ref call, const graft_helper_info *helper)
{
    return call && ir_helper_of(s->ir, select_at(s, call)) == helper;
}

/* Only a compiled callee can be unwound, and its call defines the answer. */
static void select_unwound(selection *self, ir_ref ref)
{
    selector *s = &self->s;
    ir_ref call = call_before(s, ref);
    if (call && ir_helper_of(s->ir, select_at(s, call))->signature.convention == GRAFT_NATIVE &&
        ir_has_effect(s->ir, select_at(s, call)))
        self->unwound = ref + 1;
    else
        SELECT(s, MACHINE_COPY, GRAFT_I32, def(ref + 1), use(select_integer(s, GRAFT_I32, 0)));
}

/* Adds the references of a call as operands, unless `only_counts`. Returns their number. */
static uint32_t add_references(selection *self, ir_ref call, bool only_counts)
{
    selector *s = &self->s;
    uint32_t count = 0;
    while (self->has_references && calls_helper(s, call = call_before(s, call), &intrinsic_reference)) {
        ir_ref reference = *ir_list_items(s->ir, select_at(s, call)->a);
        if (s->function->values.items[reference].kind != VALUE_COMPUTED)
            continue;
        count++;
        if (!only_counts)
            selection_add_operand(self, machine_operand_of(reference, ROLE_KEEP));
    }
    return count;
}

/* Returns the operand for whether a call was unwound: in a register that the call destroys, and that holds no
 * result. */
static machine_operand landing_operand(selection *self, const placement *results)
{
    const target *target = self->s.target;
    register_set free = target->registers[GRAFT_I32] & ~target->preserved;
    for (uint32_t i = 0; i < results->count; i++)
        if (results->places[i].reg != NO_REGISTER)
            free &= ~register_bit(results->places[i].reg);
    return in_register(def(self->unwound), first_register(free));
}

static void select_tail_call(selection *self, const ir_instruction *call, int64_t address)
{
    selector *s = &self->s;
    /* The epilogue leaves the pinned registers as they came. */
    outgoing sent = send(self, &self->helpers[call->c].arguments, ir_list_items(s->ir, call->a),
                         ir_helper_of(s->ir, call)->signature.pinned, true);
    if (s->function->linkage.is_stencil && machine_hole_of(s->ir, call->b) >= 0) {
        select_emit(s, MACHINE_CONTINUE, GRAFT_VOID, NULL, 0)->immediate = machine_hole_of(s->ir, call->b);
    } else {
        machine_value callee = address ? selection_address(s, address) : call->b;
        SELECT(s, MACHINE_TAIL_CALL, GRAFT_VOID, in_register(use(callee), s->target->tail_call_register));
    }
    add_operands(self, sent, 0);
}

/* With an operand for the callee only. */
static machine_instruction *emit_call(selector *s, ir_ref ref, int64_t address)
{
    if (address && s->function->linkage.is_relocatable) {
        machine_value callee = selection_address(s, address);
        return SELECT(s, MACHINE_CALL, GRAFT_VOID, in_register(use(callee), s->target->tail_call_register));
    }
    machine_instruction *instruction = s->target->select_call ? s->target->select_call(s, ref) : NULL;
    if (!instruction) {
        instruction = SELECT(s, MACHINE_CALL, GRAFT_VOID, use(address ? 0 : select_at(s, ref)->b));
        instruction->immediate = address;
    }
    return instruction;
}

void selection_call(selection *self, ir_ref ref)
{
    selector *s = &self->s;
    const ir_instruction *call = select_at(s, ref);
    const graft_helper_info *helper = ir_helper_of(s->ir, call);
    const helper_placement *where = &self->helpers[call->c];
    int64_t address = (int64_t)(uintptr_t)helper->address;
    if (call->b && !select_is_integer(s, call->b, &address))
        address = 0;
    if (helper == &intrinsic_unwound)
        select_unwound(self, ref);
    if (is_intrinsic(s->ir, call))
        return;
    if (call->op == IR_TAIL_CALL) {
        select_tail_call(self, call, address);
        return;
    }

    outgoing sent = send(self, &where->arguments, ir_list_items(s->ir, call->a), 0, false);
    emit_call(s, ref, address)->flags |= MACHINE_CALLS | (self->unwound ? MACHINE_LANDS : 0);
    add_operands(self, sent, add_references(self, ref, true) + !!self->unwound + where->results.count);
    add_references(self, ref, false);
    if (self->unwound)
        selection_add_operand(self, landing_operand(self, &where->results));
    self->unwound = 0;
    ir_ref *results = arena_allocate(self->arena, where->results.count * sizeof *results);
    for (uint32_t i = 0; i < where->results.count; i++)
        results[i] = ref + 1 + i;
    receive(self, &where->results, results, helper->signature.convention == GRAFT_C, false);
}

void selection_return(selection *self, ir_ref ref)
{
    const ir_function *ir = self->s.ir;
    outgoing sent = send(self, &self->results, ir_list_items(ir, ir_at(ir, ref)->a), 0, true);
    select_emit(&self->s, MACHINE_RETURN, GRAFT_VOID, sent.operands, sent.count);
}
