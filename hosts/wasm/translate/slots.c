#include "hosts/wasm/translate/slots.h"

static graft_variable variable_of(translator *t, uint32_t slot, graft_type type)
{
    bool is_vector = type >= GRAFT_I8X16;
    graft_variable *variable =
        &t->frame->variables[slot / sizeof(wasm_value)][is_vector ? SLOT_TYPES - 1 : type - GRAFT_I32];
    if (!*variable)
        *variable = t->api->variable(t->b, is_vector ? graft_type_of(TYPE_V128) : type);
    return *variable;
}

graft_value read_slot(translator *t, uint32_t slot, graft_type type)
{
    graft_value value = t->api->get(t->b, variable_of(t, slot, type));
    return type >= GRAFT_I8X16 ? CONVERT(GRAFT_BITCAST, type, value) : value;
}

void write_slot(translator *t, uint32_t slot, graft_type type, graft_value value)
{
    if (type >= GRAFT_I8X16)
        value = CONVERT(GRAFT_BITCAST, graft_type_of(TYPE_V128), value);
    t->api->set(t->b, variable_of(t, slot, type), value);
}

/* A base for `place`: the anchor if that is near. */
static graft_value locate(translator *t, const void *place, int32_t *offset)
{
    intptr_t distance = (intptr_t)((uintptr_t)place - (uintptr_t)anchor_of(t->instance));
    bool is_near = distance > -(1 << 30) && distance < 1 << 30;
    *offset = is_near ? (int32_t)distance : 0;
    return is_near ? t->anchor : POINTER(place);
}

graft_value load_data(translator *t, graft_type type, const void *place, graft_aliases aliases,
                      uint32_t flags)
{
    int32_t offset;
    graft_value base = locate(t, place, &offset);
    return t->api->load(t->b, type, base, offset, aliases, flags);
}

void store_data(translator *t, const void *place, graft_value value, graft_aliases aliases)
{
    int32_t offset;
    graft_value base = locate(t, place, &offset);
    t->api->store(t->b, base, offset, value, aliases, 0);
}

static graft_value trap_snapshot(translator *t, wasm_outcome trap)
{
    return t->api->snapshot(t->b, RESUME_IS_TRAP | resume_point(t->position, trap), NULL, 0);
}

void trap_unless(translator *t, graft_value condition, wasm_outcome trap)
{
    int64_t holds;
    if (!t->api->is_constant(t->b, condition, &holds) || !holds)
        t->api->guard(t->b, condition, trap_snapshot(t, trap), GRAFT_FATAL);
}

void trap_now(translator *t, wasm_outcome trap)
{
    t->api->exit(t->b, trap_snapshot(t, trap), GRAFT_FATAL);
    t->is_open = false;
}

graft_value *scratch_values(translator *t, uint32_t count)
{
    if (WASM_RESERVE(t->values, count + 1))
        return t->values.items;
    t->api->give_up(t->b, "out of memory");
    return NULL;
}

/* The type of a slot at a checkpoint, or TYPE_NONE if its value does not matter there. */
static wasm_type live_type(translator *t, uint32_t index, uint32_t slot)
{
    const wasm_code *code = &t->frame->function->code;
    if (slot >= code->local_count)
        return code->types[code->instructions[index].a + slot - code->local_count];
    if (t->is_used && !t->is_used[slot])
        return TYPE_NONE;
    flow_liveness *liveness = &((function_state *)t->frame->function->data)->liveness;
    if (!liveness->words)
        flow_find_liveness(code, t->frame->loop_ends, liveness);
    return flow_is_live(liveness, index, slot) ? code->types[slot] : TYPE_NONE;
}

graft_value snapshot_at(translator *t, uint32_t index)
{
    const wasm_function *function = t->frame->function;
    bool is_start = index == START_OF_FUNCTION;
    const wasm_instruction *checkpoint = &function->code.instructions[is_start ? 0 : index];
    uint32_t slots =
        is_start ? function->signature->parameter_count : function->code.local_count + checkpoint->b;
    site *s = t->site;
    t->exit_budget -= slots;
    graft_value *values = scratch_values(t, slots);
    if (!values || !WASM_RESERVE(s->exits, slots + 1)) {
        t->api->give_up(t->b, "out of memory");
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
    return t->api->snapshot(t->b, resume_point(t->position, start), values, count);
}

void leave_loop(translator *t, uint32_t index)
{
    enum { MOST_STORES = 12 };
    const wasm_code *code = &t->frame->function->code;
    uint32_t slots = code->local_count + code->instructions[index].b, live = 0;
    for (uint32_t slot = 0; slot < slots && live <= MOST_STORES; slot++)
        live += live_type(t, index, slot) != TYPE_NONE;
    if (live > MOST_STORES) {
        t->api->exit(t->b, snapshot_at(t, index), GRAFT_EXPECTED);
        return;
    }
    t->exit_budget -= slots;
    for (uint32_t slot = 0; slot < slots; slot++) {
        wasm_type type = live_type(t, index, slot);
        uint32_t offset = slot * sizeof(wasm_value);
        if (type != TYPE_NONE)
            t->api->store(t->b, t->api->parameter(t->b, 1), (int32_t)offset,
                          read_slot(t, offset, graft_type_of(type)), ALIAS_SLOTS, 0);
    }
    t->api->ret(t->b, (graft_value[]){INTEGER(GRAFT_I32, index + 1)});
}

void load_frame(translator *t, uint32_t index, graft_value frame)
{
    const wasm_code *code = &t->frame->function->code;
    for (uint32_t slot = 0; slot < code->local_count + code->instructions[index].b; slot++) {
        wasm_type type = live_type(t, index, slot);
        uint32_t offset = slot * sizeof(wasm_value);
        if (type != TYPE_NONE)
            write_slot(t, offset, graft_type_of(type),
                       t->api->load(t->b, graft_type_of(type), frame, (int32_t)offset, ALIAS_SLOTS, 0));
    }
}
