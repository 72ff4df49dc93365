/* Translates a site's function into IR, instruction by instruction, in the order of its prepared code.
 * Needs: prepared code.  Leaves: for a loop, a reducible graph; a body may also have entries at its loops. */
#include "hosts/wasm/translate/translate.h"

#include "hosts/wasm/runtime/linkage.h"
#include "hosts/wasm/translate/calls.h"
#include "hosts/wasm/translate/objects.h"
#include "hosts/wasm/translate/rows.h"
#include "hosts/wasm/translate/slots.h"
#include "hosts/wasm/translate/storage.h"

enum {
    MIN_INLINE_BUDGET = 600,
    /* Each snapshot costs as much as the frame has slots. Past this many in all, plus some for each
     * instruction, code is translated rather than left out; and exits that cannot be avoided may take as much
     * again. */
    MIN_EXIT_BUDGET = 1 << 20,
    EXIT_BUDGET_PER_INSTRUCTION = 16,
    ERROR_CHECK_INTERVAL = 256, /* in instructions */
    MOST_PLANTED = 4000, /* about; under stress, a larger function has a guard at only some checkpoints */
    MAX_SLOTS = 8192,    /* keeps a native frame well inside the headroom of the C stack */
};

bool enter_frame(translator *t, activation *frame, wasm_function *function)
{
    const wasm_code *code = &function->code;
    frame->flow = site_flow(t->api, function);
    frame->loop_ends = frame->flow ? frame->flow->loop_ends : NULL;
    frame->first_position =
        frame->loop_ends ? site_add_frame(t->site, function, t->frame ? t->position : 0) : 0;
    frame->blocks =
        frame->first_position ? calloc(code->count + code->slot_count * SLOT_TYPES, sizeof(uint32_t)) : NULL;
    if (!frame->blocks) {
        GRAFT_EMIT(t, give_up, "out of memory");
        return false;
    }
    frame->variables = (graft_variable(*)[SLOT_TYPES])(frame->blocks + code->count);
    frame->function = function;
    frame->caller = t->frame;
    t->frame = frame;
    return true;
}

void leave_frame(translator *t)
{
    free(t->frame->blocks);
    t->frame = t->frame->caller;
}

graft_block block_in(translator *t, activation *frame, uint32_t index)
{
    graft_block *block = &frame->blocks[index];
    if (!*block)
        *block = GRAFT_EMIT(t, block, frame->loop_ends[index] != 0);
    return *block;
}

static graft_block block_at(translator *t, uint32_t index)
{
    return block_in(t, t->frame, index);
}

static void jump_to(translator *t, uint32_t index)
{
    GRAFT_EMIT(t, jump, block_at(t, index));
    t->is_open = false;
}

/* Whether the code at `index` is to be left out, for an exit. */
static bool is_left_out(const translator *t, uint32_t index)
{
    const wasm_code *code = &t->frame->function->code;
    if (t->exit_budget <= 0 || t->frame->caller || !code->instructions[index].checkpoint ||
        t->longest_gap >= code->count - index)
        return false;
    for (uint32_t i = 0; i <= t->longest_gap; i++)
        if (code->instructions[index + i].was_reached)
            return false;
    return true;
}

/* Whether a loop's code ends at `index`, and hands back to the interpreter. */
static bool is_beyond_region(const translator *t, uint32_t index)
{
    return t->site->loop && !t->frame->caller && (index < t->site->first || index >= t->site->end);
}

enum { LEAST_SAMPLES = 16, ODDS_MARGIN = 10, USUAL_CASE = 750, FEW_CASES = 3 };

/* The interpreter saw only the start of the run, so no side that it missed is taken for impossible. */
static uint32_t odds_among(uint32_t times, uint64_t samples)
{
    return ODDS_MARGIN + (uint32_t)((uint64_t)times * (GRAFT_LIKELY - 2 * ODDS_MARGIN) / samples);
}

static uint32_t odds_of_going(const translator *t, const wasm_instruction *branch, uint32_t index)
{
    uint64_t samples = (uint64_t)branch->to + branch->b;
    bool went = branch[(int32_t)branch->c].was_reached, fell = branch[1].was_reached;
    if (went != fell && is_left_out(t, went ? index + 1 : index + branch->c))
        return went ? GRAFT_LIKELY : GRAFT_UNLIKELY;
    return samples < LEAST_SAMPLES ? GRAFT_ODDS_UNKNOWN : odds_among(branch->to, samples);
}

static void translate_branch(translator *t, const wasm_instruction *branch, uint32_t index)
{
    graft_value condition = read_slot(t, branch->a, GRAFT_I32);
    bool on_true = branch->opcode == WASM_BR_IF;
    uint32_t target = index + branch->c, if_true = on_true ? target : index + 1,
             if_false = on_true ? index + 1 : target;
    int64_t known;
    if (is_constant(t, condition, &known) || if_true == if_false) {
        jump_to(t, if_true == if_false || known ? if_true : if_false);
        return;
    }
    uint32_t odds = odds_of_going(t, branch, index);
    if (!on_true && odds != GRAFT_ODDS_UNKNOWN)
        odds = GRAFT_LIKELY - odds;
    graft_block true_block = block_at(t, if_true);
    GRAFT_EMIT(t, branch, condition, true_block, block_at(t, if_false), odds);
    t->is_open = false;
}

/* Goes to a case if the selector picks it, and takes its count out of the profile. */
static void test_case(translator *t, graft_value selector, uint32_t number, graft_block block,
                      uint32_t *times, uint64_t *samples)
{
    uint32_t odds =
        *samples < LEAST_SAMPLES ? GRAFT_ODDS_UNKNOWN : GRAFT_LIKELY - odds_among(*times, *samples);
    unless_jump(t, op2k(t, GRAFT_NE, selector, number), block, odds);
    *samples -= *times;
    *times = 0;
}

/* Branches cost less than a jump through the table, and can be vectorised. So they serve for a few cases, and
 * for one that is usual, as the first is at the start of a Go function. */
static void translate_branch_table(translator *t, const wasm_instruction *table, uint32_t index)
{
    graft_value selector = read_slot(t, table->a, GRAFT_I32);
    uint32_t count = table->b, usual = 0;
    graft_block *blocks = scratch_values(t, 2 * (count + 1));
    if (!blocks)
        return;
    uint32_t *times = blocks + count + 1;
    uint64_t samples = 0;
    for (uint32_t i = 0; i <= count; i++) {
        blocks[i] = block_at(t, index + 1 + i + table[1 + i].c);
        samples += times[i] = table[1 + i].to;
        usual = times[i] > times[usual] ? i : usual;
    }
    t->is_open = false;
    if (count <= FEW_CASES) {
        for (uint32_t i = 0; i < count; i++)
            test_case(t, selector, i, blocks[i], &times[i], &samples);
        GRAFT_EMIT(t, jump, blocks[count]);
        return;
    }
    if (usual < count && samples >= LEAST_SAMPLES && odds_among(times[usual], samples) >= USUAL_CASE)
        test_case(t, selector, usual, blocks[usual], &times[usual], &samples);
    GRAFT_EMIT(t, weighted_jump_table, selector, blocks, count, blocks[count],
               samples < LEAST_SAMPLES ? NULL : times);
}

/* An interrupt makes this load fault, which costs less than a test and a branch. */
void poll_for_interrupt(translator *t)
{
    if (t->adapter->store->limits.is_interruptible)
        load_data(t, GRAFT_I32, t->instance->mapping, ALIAS_STORE, GRAFT_VOLATILE | GRAFT_MAY_TRAP);
}

static void translate_checkpoint(translator *t, uint32_t index)
{
    if (t->exit_budget < -MIN_EXIT_BUDGET) {
        GRAFT_EMIT(t, give_up, "the loop has too many exits for its locals");
    } else if (is_beyond_region(t, index)) {
        leave_loop(t, index);
        t->is_open = false;
    } else if (is_left_out(t, index)) {
        GRAFT_EMIT(t, exit, snapshot_at(t, index), 0);
        t->is_open = false;
    } else if (t->adapter->is_stressed && t->exit_budget > 0 && !t->frame->caller &&
               index % (1 + t->frame->function->code.count / MOST_PLANTED) == 0) {
        graft_value snapshot = snapshot_at(t, index);
        GRAFT_EMIT(t, guard, i32(t, 1), snapshot, GRAFT_PLANTED | GRAFT_EXPECTED);
    }
}

static graft_value constant_from_holes(translator *t, graft_type type)
{
    bool is_wide = type == GRAFT_I64 || type == GRAFT_F64;
    graft_value bits = GRAFT_EMIT(t, hole, HOLE_B);
    if (t->stencil->has_immediate)
        return convert(t, GRAFT_BITCAST, type, immediate(t, is_wide ? GRAFT_I64 : GRAFT_I32, 0));
    graft_value high = op2k(t, GRAFT_SHL, convert(t, GRAFT_ZEXT, GRAFT_I64, GRAFT_EMIT(t, hole, HOLE_C)), 32);
    return convert(t, GRAFT_BITCAST, type, op2(t, GRAFT_OR, high, convert(t, GRAFT_ZEXT, GRAFT_I64, bits)));
}

/* The instructions that make a value of their `type` from little or nothing. */
static graft_value translate_move(translator *t, const wasm_instruction *instruction, graft_type type)
{
    graft_bits bits = {.halves = {instruction->b}};
    graft_value condition, chosen;
    switch (instruction->opcode) {
    case WASM_CONSTANT:
        if (t->stencil)
            return constant_from_holes(t, type);
        if (type == GRAFT_I64 || type == GRAFT_F64)
            bits.halves[0] |= (uint64_t)instruction->c << 32;
        return GRAFT_EMIT(t, constant, type, &bits);
    case WASM_SELECT:
        condition = read_slot(t, instruction->c, GRAFT_I32);
        chosen = read_slot(t, instruction->a, type);
        return pick(t, condition, chosen, read_slot(t, instruction->b, type));
    case WASM_REF_IS_NULL: return op2k(t, GRAFT_EQ, read_slot(t, instruction->a, GRAFT_PTR), 0);
    case WASM_REF_FUNC: return pointer(t, t->instance->functions[instruction->c]);
    default: return read_slot(t, instruction->a, type);
    }
}

void translate_instruction(translator *t, const wasm_instruction *instruction, uint32_t index)
{
    graft_type type = graft_type_of(instruction->type);
    switch (instruction->opcode) {
    case WASM_UNREACHABLE: trap_now(t, WASM_TRAP_UNREACHABLE); break;
    case WASM_LOOP: break;
    case WASM_BR: jump_to(t, index + instruction->c); break;
    case WASM_BR_IF:
    case WASM_BR_UNLESS: translate_branch(t, instruction, index); break;
    case WASM_BR_TABLE: translate_branch_table(t, instruction, index); break;
    case WASM_RETURN: translate_return(t, instruction); break;
    case WASM_CALL ... WASM_RETURN_CALL_REF: translate_call(t, instruction); break;
    case WASM_BR_THROWN: break; /* Its call has looked. */
    case WASM_UNWIND: translate_unwind(t); break;
    case WASM_CATCH ... WASM_THROW_REF:
    case WASM_HAS_TAG:
    case WASM_REF_AS_NON_NULL:
    case WASM_STRUCT_NEW ... WASM_STRUCT_SET:
    case WASM_ARRAY_NEW_FIXED:
    case WASM_ARRAY_GET ... WASM_ARRAY_LEN:
    case WASM_REF_TEST ... WASM_I31_GET_U: translate_object(t, instruction); break;
    case WASM_GLOBAL_GET:
    case WASM_GLOBAL_SET: translate_global(t, instruction); break;
    case WASM_COPY_32:
    case WASM_COPY_64:
    case WASM_COPY_128:
    case WASM_CONSTANT:
    case WASM_SELECT:
    case WASM_REF_IS_NULL:
    case WASM_REF_FUNC: write_slot(t, instruction->to, type, translate_move(t, instruction, type)); break;
    case WASM_ARRAY_NEW ... WASM_ARRAY_NEW_DEFAULT:
    case WASM_ARRAY_NEW_DATA ... WASM_ARRAY_NEW_ELEM:
    case WASM_ARRAY_FILL ... WASM_ARRAY_INIT_ELEM:
    case WASM_TABLE_GET:
    case WASM_TABLE_SET:
    case WASM_MEMORY_SIZE:
    case WASM_MEMORY_GROW:
    case WASM_MEMORY_INIT ... WASM_TABLE_FILL: translate_bulk(t, instruction); break;
    default: translate_row(t, instruction);
    }
}

void translate_range(translator *t, uint32_t first, uint32_t end)
{
    activation *frame = t->frame;
    for (uint32_t index = first; index < end; index++) {
        if (index % ERROR_CHECK_INTERVAL == ERROR_CHECK_INTERVAL - 1 &&
            GRAFT_EMIT(t, error, &(const char *){NULL}))
            return;
        if (!t->is_open && !frame->blocks[index] && !frame->loop_ends[index])
            continue;
        if (t->is_open && (frame->blocks[index] || frame->loop_ends[index]))
            jump_to(t, index);
        if (frame->blocks[index]) {
            GRAFT_EMIT(t, begin, frame->blocks[index]);
            t->is_open = true;
        }
        if (index >= frame->loop_end)
            frame->loop_end = frame->loop_ends[index];
        if (t->is_open) {
            const wasm_instruction *instruction = &frame->function->code.instructions[index];
            t->position = frame->first_position + index;
            GRAFT_EMIT(t, set_position, t->position);
            if (frame->loop_ends[index])
                poll_for_interrupt(t);
            if (instruction->checkpoint)
                translate_checkpoint(t, index);
            if (t->is_open)
                translate_instruction(t, instruction, index);
        }
    }
}

/* Entering an inner loop directly would give the loops around it a second entry. So what is left of each
 * one's current iteration is translated apart, and its backward branches lead on to a fresh copy of the whole
 * loop. */
static void translate_from_loop(translator *t, uint32_t loop)
{
    activation *frame = t->frame;
    uint32_t count = frame->function->code.count, first = loop, copied = 0;
    t->is_used = flow_find_used_locals(&frame->function->code, t->site->first, t->site->end);
    load_frame(t, loop, GRAFT_EMIT(t, parameter, 1));
    for (uint32_t outer = loop; outer-- > t->site->first;) {
        uint32_t end = frame->loop_ends[outer];
        if (end <= loop)
            continue;
        copied += end - first;
        if (copied > 4 * count + MIN_INLINE_BUDGET) {
            GRAFT_EMIT(t, give_up, "the loop is nested too deeply");
            return;
        }
        translate_range(t, first, end);
        if (t->is_open)
            jump_to(t, end);
        memset(frame->blocks + first, 0, (end - first) * sizeof *frame->blocks);
        frame->loop_end = 0;
        first = outer;
    }
    translate_range(t, first, count);
    translate_range(t, 0, t->site->first); /* the exits at the headers of loops beyond the region */
}

static bool makes_calls(const wasm_code *code)
{
    for (uint32_t i = 0; i < code->count; i++)
        if (code->instructions[i].opcode >= WASM_CALL && code->instructions[i].opcode <= WASM_RETURN_CALL_REF)
            return true;
    return false;
}

/* The loops that are too large for code of their own are entered through the body's. */
static void translate_loop_entries(translator *t)
{
    const wasm_function *function = t->frame->function;
    site *loops = t->site + 1;
    uint32_t count = 0;
    for (site *s = loops; s < loops + function->code.loop_count; s++)
        s->entry = s->enters_body ? ++count : 0;
    if (!count)
        return;
    graft_value argument = GRAFT_EMIT(t, parameter, function->signature->parameter_count + 1);
    graft_block is_called = when(t, has_bits(t, argument, 1), GRAFT_UNLIKELY);
    graft_value frame = GRAFT_LOAD(t, load_data(t, GRAFT_PTR, &t->adapter->store->frame, ALIAS_SLOTS, 0),
                                   wasm_frame, slots, ALIAS_SLOTS);
    for (const site *s = loops; s < loops + function->code.loop_count; s++) {
        if (!s->entry)
            continue;
        uint32_t index = (uint32_t)(s->loop - function->code.instructions);
        graft_block others =
            s->entry < count
                ? when(t, op2k(t, GRAFT_EQ, argument, (intptr_t)ENTRY_ARGUMENT(s->entry)), GRAFT_EVEN)
                : is_called;
        load_frame(t, index, frame);
        GRAFT_EMIT(t, jump, block_at(t, index));
        GRAFT_EMIT(t, begin, others);
    }
}

/* When the C stack runs low the interpreter takes the call, and with it all deeper ones. */
static void translate_from_entry(translator *t)
{
    const wasm_function *function = t->frame->function;
    translate_loop_entries(t);
    for (uint32_t i = 0; i < function->signature->parameter_count; i++)
        write_slot(t, i * sizeof(wasm_value), graft_type_of(function->code.types[i]),
                   GRAFT_EMIT(t, parameter, i + 1));
    if (makes_calls(&function->code)) {
        graft_value limit = load_data(t, GRAFT_PTR, &t->instance->native_limit, ALIAS_CODE, 0);
        graft_value has_room = op2(t, GRAFT_UGT, t->api->stack_pointer(t->b), limit);
        GRAFT_EMIT(t, guard, has_room, snapshot_at(t, START_OF_FUNCTION), GRAFT_EXPECTED);
        GRAFT_EMIT(t, set_position, t->frame->first_position);
        poll_for_interrupt(t);
    }
    translate_range(t, 0, function->code.count);
}

graft_builder *translate_site(adapter *a, site *s, uint32_t reached, uint32_t longest_gap, bool is_thrifty)
{
    wasm_function *function = s->function;
    const linkage *l = linkage_of(a, function);
    graft_builder *b =
        l ? linkage_builder(a, function->instance, site_name(s).text, s->loop ? &a->loops.native : &l->native)
          : NULL;
    if (!b)
        return NULL;
    if (is_thrifty)
        a->api->set_thrifty(b);
    const wasm_memory *memory = function->instance->memory;
    if (memory->base)
        a->api->promise_mapped(b, &memory->base, (const size_t *)&memory->size);
    if (s->is_current)
        a->api->assume(b, s->is_current);
    translator t = {a->api,
                    b,
                    a,
                    s,
                    function->instance,
                    a->api->parameter(b, 0),
                    .inline_budget = MIN_INLINE_BUDGET + reached / 8,
                    .is_thrifty = is_thrifty,
                    .exit_budget =
                        MIN_EXIT_BUDGET + (int64_t)EXIT_BUDGET_PER_INSTRUCTION * function->code.count,
                    .is_open = true,
                    .longest_gap = longest_gap};
    activation frame = {0};
    if (function->code.slot_count > MAX_SLOTS) {
        a->api->give_up(b, "the function has too many locals");
    } else if (enter_frame(&t, &frame, function)) {
        if (s->loop)
            translate_from_loop(&t, (uint32_t)(s->loop - function->code.instructions));
        else
            translate_from_entry(&t);
        translate_unwinding(&t);
        leave_frame(&t);
    }
    free(t.is_used);
    free(t.values.items);
    return b;
}
