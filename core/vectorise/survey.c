/* Decides whether a loop's shape allows vectorising: every address must be an affine function of the
 * iteration. */
#include "core/vectorise/loop.h"

enum { MAX_VALUES = 600, STREAM_REACH = 64, MAX_OVERLAP_CHECKS = 24 };

affine affine_of(const vector_loop *l, ir_ref ref)
{
    if (ir_is_constant(l->function, ref))
        return (affine){.constant = ir_constant_value(l->function, ref)};
    return l->numbers[ref] ? loop_value_of(l, ref)->form : (affine){1, {ref}, {1}, 0, 0};
}

bool affine_terms_agree(const affine *one, const affine *other)
{
    return one->count == other->count && !memcmp(one->terms, other->terms, one->count * sizeof *one->terms) &&
           !memcmp(one->scales, other->scales, one->count * sizeof *one->scales);
}

static int64_t scaled_sum(ir_type type, int64_t sum, int64_t addend, int64_t scale)
{
    return ir_sign_extend(type, (uint64_t)sum + (uint64_t)addend * (uint64_t)scale);
}

/* Returns false if there would be too many terms. */
static bool add_scaled(affine *sum, const affine *addend, int64_t scale, ir_type type)
{
    sum->constant = scaled_sum(type, sum->constant, addend->constant, scale);
    for (uint32_t i = 0; i < addend->count; i++) {
        uint32_t at = 0;
        while (at < sum->count && sum->terms[at] < addend->terms[i])
            at++;
        if (at == sum->count || sum->terms[at] != addend->terms[i]) {
            if (sum->count == MAX_TERMS)
                return false;
            for (uint32_t k = sum->count++; k > at; k--) {
                sum->terms[k] = sum->terms[k - 1];
                sum->scales[k] = sum->scales[k - 1];
            }
            sum->terms[at] = addend->terms[i];
            sum->scales[at] = 0;
        }
        sum->scales[at] = scaled_sum(type, sum->scales[at], addend->scales[i], scale);
    }
    return true;
}

/* What is no such sum is its own single term. */
static affine find_form(const vector_loop *l, ir_ref ref)
{
    const ir_instruction *made = ir_at(l->function, ref);
    affine sum = {0}, itself = {1, {ref}, {1}, 0, 0};
    bool is_sum = made->op == IR_ADD || made->op == IR_SUB;
    bool is_multiple = (made->op == IR_MUL || made->op == IR_SHL) && ir_is_constant(l->function, made->b);
    if (!ir_is_integer(made->type) || (!is_sum && !is_multiple && made->op != IR_NEG))
        return itself;
    affine left = affine_of(l, made->a), right = affine_of(l, made->b);
    int64_t scale = is_sum               ? 1
                    : made->op == IR_NEG ? -1
                    : made->op == IR_MUL
                        ? right.constant
                        : (int64_t)((uint64_t)1 << (right.constant & (ir_lane_bits(made->type) - 1)));
    bool fits = add_scaled(&sum, &left, scale, made->type) &&
                (!is_sum || add_scaled(&sum, &right, made->op == IR_ADD ? 1 : -1, made->type));
    return fits ? sum : itself;
}

static bool computes_invariant(const vector_loop *l, ir_instruction *instruction)
{
    if (!ir_has(instruction->op, IR_PURE) || ir_has(instruction->op, IR_PARTIAL))
        return false;
    for (uint32_t i = 0; i < ir_operand_count(l->function, instruction); i++)
        if (!loop_is_invariant(l, *ir_operand(l->function, instruction, i)))
            return false;
    return true;
}

static void add_value(vector_loop *l, ir_ref ref)
{
    ir_instruction *instruction = ir_at(l->function, ref);
    l->is_refused |= l->values.count == MAX_VALUES ||
                     (ir_is_vector(instruction->type) && !l->takes_vectors) || instruction->op == IR_CALL ||
                     instruction->op == IR_SWITCH || ir_ops[instruction->op].form == IR_FORM_CHECKED;
    if (l->is_refused)
        return;
    loop_value value = {ref, computes_invariant(l, instruction) ? VALUE_INVARIANT : VALUE_VARIES,
                        .form = find_form(l, ref)};
    ARENA_PUSH(l->arena, l->values, value);
    l->numbers[ref] = (uint16_t)l->values.count;
}

static void number_values(vector_loop *l)
{
    const ir_function *function = l->function;
    for (uint32_t i = 0; i < ir_block_at(function, l->header)->loop_size && !l->is_refused; i++) {
        const ir_block *block = ir_block_at(function, loop_block(l, i));
        l->is_refused |= block->loop != l->header;
        for (uint32_t k = 0; k < ir_list_count(function, block->parameters); k++)
            add_value(l, ir_list_items(function, block->parameters)[k]);
        IR_EACH (function, loop_block(l, i), ref)
            add_value(l, ref);
    }
}

static void find_induction(vector_loop *l)
{
    const ir_function *function = l->function;
    const ir_ref *next = ir_list_items(function, ir_at(function, ir_block_at(function, l->latch)->last)->a);
    for (uint32_t i = 0; i < l->parameter_count; i++) {
        loop_value *parameter = &l->values.items[i];
        affine after = affine_of(l, next[i]);
        if (ir_is_integer(ir_type_of(function, parameter->ref)) &&
            affine_terms_agree(&after, &parameter->form)) {
            parameter->class = VALUE_INDUCTION;
            parameter->form.step = after.constant;
        }
    }
    for (loop_value *value = l->values.items + l->parameter_count; value < l->values.items + l->values.count;
         value++) {
        bool is_linear = value->class == VALUE_VARIES;
        for (uint32_t i = 0; is_linear && i < value->form.count; i++) {
            const loop_value *term = loop_value_of(l, value->form.terms[i]);
            is_linear = !term || term->class != VALUE_VARIES;
            if (term && is_linear)
                value->form.step = scaled_sum(ir_type_of(function, value->ref), value->form.step,
                                              term->form.step, value->form.scales[i]);
        }
        if (is_linear)
            value->class = VALUE_INDUCTION;
    }
}

/* An address is affine, or as in a 32-bit memory, an invariant base plus an affine index that is extended. */
static stream stream_of_address(vector_loop *l, ir_ref address)
{
    const ir_instruction *sum = ir_at(l->function, address);
    ir_ref base = 0;
    if (!loop_is_affine(l, address) && sum->op == IR_ADD) {
        base = loop_is_invariant(l, sum->a) ? sum->a : sum->b;
        const ir_instruction *index = ir_at(l->function, base == sum->a ? sum->b : sum->a);
        l->is_refused |= !loop_is_invariant(l, base) || index->op != IR_ZEXT;
        address = l->is_refused ? address : index->a;
    }
    l->is_refused |= !loop_is_affine(l, address) || ir_type_of(l->function, address) < GRAFT_I32;
    affine form = affine_of(l, address);
    l->is_refused |= form.step < -MAX_STEP || form.step > MAX_STEP || form.constant > INT64_MAX / 4 ||
                     form.constant < INT64_MIN / 4;
    return (stream){base, ir_type_of(l->function, address), form, .highest_k = form.constant};
}

static bool join_stream(stream *known, const stream *own)
{
    int64_t reach = magnitude_of(own->form.step) > STREAM_REACH ? magnitude_of(own->form.step) : STREAM_REACH;
    if (known->base != own->base || !affine_terms_agree(&known->form, &own->form) ||
        known->aliases != own->aliases || known->may_trap != own->may_trap ||
        own->low > known->high + reach || own->high < known->low - reach)
        return false;
    known->form.constant =
        own->form.constant < known->form.constant ? own->form.constant : known->form.constant;
    known->highest_k = own->highest_k > known->highest_k ? own->highest_k : known->highest_k;
    known->low = own->low < known->low ? own->low : known->low;
    known->high = own->high > known->high ? own->high : known->high;
    known->has_store |= own->has_store;
    known->is_union |= own->is_union;
    return true;
}

static void survey_access(vector_loop *l, loop_value *value, bool always_runs, bool may_trap)
{
    const ir_instruction *instruction = ir_at(l->function, value->ref);
    unsigned flags = ir_access_flags(instruction);
    if (flags & GRAFT_VOLATILE) {
        l->is_refused |=
            l->poll || instruction->op != IR_LOAD || !always_runs || !loop_is_invariant(l, instruction->a);
        l->poll = value->ref;
        return;
    }
    stream own = stream_of_address(l, instruction->a);
    own.has_store = instruction->op == IR_STORE;
    ir_type type = ir_type_of(l->function, own.has_store ? instruction->b : value->ref);
    own.aliases = ir_access_aliases(l->function, instruction);
    own.may_trap = flags & GRAFT_MAY_TRAP;
    own.is_union = flags & GRAFT_UNION;
    /* Only a promise allows touching bytes that the scalar loop would leave alone. */
    bool is_promised = own.may_trap ? may_trap : flags & GRAFT_ELEMENT;
    l->has_bare_load |= !is_promised && !own.has_store;
    l->has_conditional_element |= !always_runs && !own.may_trap;
    l->is_refused |= (!is_promised && (own.may_trap || !always_runs)) ||
                     (ir_is_vector(type) && !l->takes_vectors) || (own.has_store && !own.form.step);
    if (l->is_refused)
        return;
    own.low = value->position = own.form.constant + (int32_t)instruction->c;
    own.high = own.low + ir_types[type].size;
    while (value->stream < l->stream_count && !join_stream(&l->streams[value->stream], &own))
        value->stream++;
    l->is_refused |= value->stream == MAX_STREAMS;
    if (value->stream == l->stream_count && !l->is_refused)
        l->streams[l->stream_count++] = own;
}

static void survey_branch(vector_loop *l, ir_block_id block, const ir_instruction *branch)
{
    if (!ir_in_loop(l->function, branch->b, l->header))
        add_exit(l, block, branch, true);
    else if (!ir_in_loop(l->function, branch->c, l->header))
        add_exit(l, block, branch, false);
    else
        add_inner_branch(l, branch->a);
}

static void survey_block(vector_loop *l, ir_block_id block, bool may_trap)
{
    const ir_function *function = l->function;
    ir_list parameters = ir_block_at(function, block)->parameters;
    for (uint32_t i = 0; i < ir_list_count(function, parameters); i++)
        find_sources(l, loop_value_of(l, ir_list_items(function, parameters)[i]));
    IR_EACH (function, block, ref) {
        const ir_instruction *instruction = ir_at(function, ref);
        if (instruction->op == IR_LOAD || instruction->op == IR_STORE)
            survey_access(l, loop_value_of(l, ref), ir_dominates(function, block, l->latch), may_trap);
        if (l->is_refused)
            return;
        find_sources(l, loop_value_of(l, ref));
        if (instruction->op == IR_GUARD)
            add_exit(l, block, instruction, false);
        else if (instruction->op == IR_BRANCH)
            survey_branch(l, block, instruction);
    }
}

static uint32_t overlap_checks(const vector_loop *l)
{
    uint32_t count = 0;
    for (const stream *s = l->streams; s < l->streams + l->stream_count; s++)
        count += s->has_store ? l->stream_count - 1 : 0;
    return count;
}

void survey_loop(vector_loop *l, bool may_trap)
{
    const ir_function *function = l->function;
    const ir_block *header = ir_block_at(function, l->header);
    l->parameter_count = ir_list_count(function, header->parameters);
    l->is_refused = ir_list_count(function, header->predecessors) != 2 || l->parameter_count > MAX_CARRIED;
    if (l->is_refused)
        return;
    const ir_block_id *from = ir_list_items(function, header->predecessors);
    l->latch = from[ir_in_loop(function, from[1], l->header)];
    number_values(l);
    if (l->is_refused)
        return;
    find_induction(l);
    for (uint32_t i = 0; i < header->loop_size && !l->is_refused; i++)
        survey_block(l, loop_block(l, i), may_trap);
    bool is_counted = false, moves = false;
    for (uint32_t i = 0; i < l->bound_count; i++)
        is_counted |= l->bounds[i].op != 0;
    for (uint32_t i = 0; i < l->stream_count; i++)
        moves |= l->streams[i].form.step != 0;
    l->is_refused |= !is_counted || !moves || overlap_checks(l) > MAX_OVERLAP_CHECKS ||
                     (l->condition_count && l->has_bare_load) ||
                     (l->has_conditional_element && l->may_branch_on_index);
}

void extend_streams_to_trip(vector_loop *l)
{
    for (stream *s = l->streams; s < l->streams + l->stream_count; s++)
        *(s->form.step < 0 ? &s->low : &s->high) += (l->copies - 1) * s->form.step;
}
