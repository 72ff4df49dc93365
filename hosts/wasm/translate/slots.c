#include "hosts/wasm/translate/slots.h"

static graft_variable slot_variable(translator *t, uint32_t slot, graft_type type)
{
    bool is_vector = type >= GRAFT_I8X16;
    graft_variable *variable =
        &t->frame->variables[slot / sizeof(wasm_value)][is_vector ? SLOT_TYPES - 1 : type - GRAFT_I32];
    if (!*variable)
        *variable = GRAFT_EMIT(t, variable, is_vector ? graft_type_of(TYPE_V128) : type);
    return *variable;
}

graft_value plus_hole(translator *t, graft_value base, uint32_t hole)
{
    return op2(t, GRAFT_ADD, base, convert(t, GRAFT_SEXT, GRAFT_PTR, GRAFT_EMIT(t, hole, hole)));
}

static graft_value address_of_slot(translator *t, uint32_t slot)
{
    return plus_hole(t, t->api->stack_pointer(t->b), slot / SLOT_IN(1));
}

graft_value read_slot(translator *t, uint32_t slot, graft_type type)
{
    graft_value value = !t->stencil ? GRAFT_EMIT(t, get, slot_variable(t, slot, type))
                        : slot == t->stencil->passed_slot
                            ? GRAFT_EMIT(t, parameter, 1)
                            : load(t, type, address_of_slot(t, slot), slot % SLOT_IN(1), ALIAS_SLOTS);
    return type >= GRAFT_I8X16 ? convert(t, GRAFT_BITCAST, type, value) : value;
}

void write_slot(translator *t, uint32_t slot, graft_type type, graft_value value)
{
    if (type >= GRAFT_I8X16)
        value = convert(t, GRAFT_BITCAST, graft_type_of(TYPE_V128), value);
    if (!t->stencil) {
        GRAFT_EMIT(t, set, slot_variable(t, slot, type), value);
        return;
    }
    if (slot != SLOT_IN(ACCUMULATOR))
        store(t, address_of_slot(t, slot), slot % SLOT_IN(1), value, ALIAS_SLOTS);
    t->stencil->accumulator = value;
}

graft_value immediate(translator *t, graft_type type, uint32_t bits)
{
    return t->stencil && t->stencil->has_immediate ? convert(t, GRAFT_SEXT, type, GRAFT_EMIT(t, hole, HOLE_B))
                                                   : GRAFT_EMIT(t, integer, type, (int32_t)bits);
}

/* A base for `place`: the anchor if that is near. */
static graft_value locate(translator *t, const void *place, int32_t *offset)
{
    const wasm_store *home = t->adapter->store;
    *offset = 0;
    if (t->stencil && place == t->stencil->place)
        return plus_hole(t, t->anchor, HOLE_C);
    if (is_near_anchor(t->instance, place, offset))
        return t->anchor;
    if ((uintptr_t)place - (uintptr_t)home >= sizeof *home)
        return pointer(t, place);
    *offset = (int32_t)((uintptr_t)place - (uintptr_t)home);
    return pointer(t, home);
}

graft_value load_data(translator *t, graft_type type, const void *place, graft_aliases aliases,
                      uint32_t flags)
{
    int32_t offset;
    graft_value base = locate(t, place, &offset);
    return GRAFT_EMIT(t, load, type, base, offset, aliases, flags);
}

void store_data(translator *t, const void *place, graft_value value, graft_aliases aliases)
{
    int32_t offset;
    graft_value base = locate(t, place, &offset);
    GRAFT_EMIT(t, store, base, offset, value, aliases, 0);
}

static graft_value trap_snapshot(translator *t, wasm_outcome trap)
{
    return GRAFT_EMIT(t, snapshot, RESUME_IS_TRAP | resume_point(t->position, trap), NULL, 0);
}

void trap_unless(translator *t, graft_value condition, wasm_outcome trap)
{
    int64_t holds;
    if (is_constant(t, condition, &holds) && holds)
        return;
    if (!t->stencil) {
        GRAFT_EMIT(t, guard, condition, trap_snapshot(t, trap), GRAFT_FATAL);
        return;
    }
    graft_block passes = when(t, negation(t, condition), GRAFT_UNLIKELY);
    trap_now(t, trap);
    GRAFT_EMIT(t, begin, passes);
    t->is_open = true;
}

void trap_now(translator *t, wasm_outcome trap)
{
    if (t->stencil) {
        GRAFT_EMIT(t, continue_at, HOLE_TRAP, (graft_value[]){i32(t, trap)}, 1);
        t->stencil->can_trap = true;
    } else {
        GRAFT_EMIT(t, exit, trap_snapshot(t, trap), GRAFT_FATAL);
    }
    t->is_open = false;
}

graft_value *scratch_values(translator *t, uint32_t count)
{
    if (WASM_RESERVE(t->values, count + 1))
        return t->values.items;
    GRAFT_EMIT(t, give_up, "out of memory");
    return NULL;
}

/* The type of a slot at a checkpoint, or TYPE_NONE if its value does not matter there. */
static wasm_type live_type(translator *t, uint32_t index, uint32_t slot)
{
    const wasm_code *code = &t->frame->function->code;
    if (slot >= code->local_count)
        return wasm_operand_type(code, index, slot - code->local_count);
    if (t->is_used && !t->is_used[slot])
        return TYPE_NONE;
    return flow_is_live(t->frame->flow, index, slot) ? code->types[slot] : TYPE_NONE;
}

graft_value snapshot_at(translator *t, uint32_t index)
{
    const wasm_function *function = t->frame->function;
    bool is_start = index == START_OF_FUNCTION;
    const wasm_instruction *checkpoint = &function->code.instructions[is_start ? 0 : index];
    uint32_t slots = is_start ? function->signature->parameter_count
                              : function->code.local_count + checkpoint->checkpoint - 1;
    site *s = t->site;
    t->exit_budget -= slots;
    graft_value *values = scratch_values(t, slots);
    if (!values || !WASM_RESERVE(s->exits, slots + 1)) {
        GRAFT_EMIT(t, give_up, "out of memory");
        return 0;
    }
    uint32_t start = s->exits.count, count = 0;
    /* Going on after the site's own LOOP, not at it, the interpreter makes progress before it
     * enters again. */
    s->exits.items[s->exits.count++] = is_start ? index : index + (checkpoint == s->loop);
    for (uint32_t slot = 0; slot < slots; slot++) {
        wasm_type type = is_start ? function->code.types[slot] : live_type(t, index, slot);
        if (type != TYPE_NONE) {
            values[count++] = read_slot(t, slot * sizeof(wasm_value), graft_type_of(type));
            s->exits.items[s->exits.count++] = slot * sizeof(wasm_value);
        }
    }
    return GRAFT_EMIT(t, snapshot, resume_point(t->position, start), values, count);
}

static void keep_frame_references(translator *t, uint32_t index)
{
    const wasm_code *code = &t->frame->function->code;
    for (uint32_t local = 0; code->has_reference_locals && local < code->local_count; local++)
        if (code->types[local] == TYPE_REF && (t->frame->caller || !t->is_used || t->is_used[local]) &&
            flow_is_live(t->frame->flow, index + 1, local))
            GRAFT_EMIT(t, keep_reference, read_slot(t, local * sizeof(wasm_value), GRAFT_PTR));
    for (uint32_t link = wasm_references_at(code, index); link; link = code->reference_links[link - 1].below)
        GRAFT_EMIT(t, keep_reference, read_slot(t, code->reference_links[link - 1].slot, GRAFT_PTR));
}

void keep_references(translator *t, const wasm_instruction *safepoint)
{
    activation *innermost = t->frame;
    for (; t->frame && !t->stencil; safepoint = t->frame->call, t->frame = t->frame->caller)
        keep_frame_references(t, (uint32_t)(safepoint - t->frame->function->code.instructions));
    t->frame = innermost;
}

void leave_loop(translator *t, uint32_t index)
{
    enum { MOST_STORES = 12 };
    const wasm_code *code = &t->frame->function->code;
    uint32_t slots = code->local_count + code->instructions[index].checkpoint - 1, live = 0;
    for (uint32_t slot = 0; slot < slots && live <= MOST_STORES; slot++)
        live += live_type(t, index, slot) != TYPE_NONE;
    if (live > MOST_STORES) {
        GRAFT_EMIT(t, exit, snapshot_at(t, index), GRAFT_EXPECTED);
        return;
    }
    t->exit_budget -= slots;
    for (uint32_t slot = 0; slot < slots; slot++) {
        wasm_type type = live_type(t, index, slot);
        uint32_t offset = slot * sizeof(wasm_value);
        if (type != TYPE_NONE)
            GRAFT_EMIT(t, store, GRAFT_EMIT(t, parameter, 1), (int32_t)offset,
                       read_slot(t, offset, graft_type_of(type)), ALIAS_SLOTS, 0);
    }
    GRAFT_EMIT(t, ret, (graft_value[]){i32(t, index + 1)});
}

void load_frame(translator *t, uint32_t index, graft_value frame)
{
    const wasm_code *code = &t->frame->function->code;
    for (uint32_t slot = 0; slot < code->local_count + code->instructions[index].checkpoint - 1; slot++) {
        wasm_type type = live_type(t, index, slot);
        uint32_t offset = slot * sizeof(wasm_value);
        if (type != TYPE_NONE)
            write_slot(t, offset, graft_type_of(type),
                       load(t, graft_type_of(type), frame, offset, ALIAS_SLOTS));
        /* The collector would keep all that a stale copy leads to, for as long as the loop runs. */
        if (type == TYPE_REF ||
            (type == TYPE_NONE && code->types[slot] == TYPE_REF && t->is_used && t->is_used[slot]))
            store(t, frame, offset, word(t, 0), ALIAS_SLOTS);
    }
}
