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
        if (helper->arguments.stack_size)
            arena_fail(self->arena, GRAFT_ERROR_UNSUPPORTED, "a tail call's arguments must fit in registers");
        return;
    }
    self->foreign_pinned |= foreign;
    function->needs_frame = function->has_calls = true;
    if (helper->arguments.stack_size > function->local_size)
        function->local_size = helper->arguments.stack_size;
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

/* Values on their way out: to a callee or, when `to_caller`, back from this function. */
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
        else if (bit & lost || (has_garbage && place->type == GRAFT_I32 &&
                                self->entries[values[i]].tests != s->uses[values[i]]))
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

void selection_call(selection *self, ir_ref ref)
{
    selector *s = &self->s;
    const ir_instruction *call = select_at(s, ref);
    const graft_helper_info *helper = ir_helper_of(s->ir, call);
    const helper_placement *where = &self->helpers[call->c];
    const ir_ref *arguments = ir_list_items(s->ir, call->a);
    int64_t address = (int64_t)(uintptr_t)helper->address;
    if (call->op == IR_TAIL_CALL) {
        /* The epilogue leaves the pinned registers as they came. */
        outgoing sent = send(self, &where->arguments, arguments, helper->signature.pinned, false);
        machine_value callee = call->b ? call->b : select_integer(s, s->ir->pointer_type, address);
        SELECT(s, MACHINE_TAIL_CALL, GRAFT_VOID, in_register(use(callee), s->target->tail_call_register));
        add_operands(self, sent, 0);
        return;
    }

    outgoing sent = send(self, &where->arguments, arguments, 0, false);
    machine_instruction *instruction = s->target->select_call ? s->target->select_call(s, ref) : NULL;
    if (!instruction) {
        bool is_direct = !call->b || select_is_integer(s, call->b, &address);
        instruction = SELECT(s, MACHINE_CALL, GRAFT_VOID, use(is_direct ? 0 : call->b));
        instruction->immediate = address;
    }
    instruction->flags |= MACHINE_CALLS;
    add_operands(self, sent, where->results.count);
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
