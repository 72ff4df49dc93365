/* Joins paths. The busiest decides what is loaded and what is still unwritten afterwards, and the others
 * adapt, so a slow path that wrote everything back costs the fast one nothing. Paths whose live slots have
 * different types stay apart as versions, but only for a few bytecodes: long enough to use the type, and
 * short enough that a long-lived variable does not copy the rest of the region. */
#include "plugin/region/walker.h"

/* A version with less than RARE of the weight is rare, and is given up sooner. */
#define RARE 0.1f
enum { LONGEST_APART = 20, LONGEST_APART_IF_RARE = 5, MOST_TRANSLATED_APART = 2500 };

bool join_keys_agree(const graft_path *one, const graft_path *other)
{
    return one->context == other->context && memcmp(one->keys, other->keys, sizeof one->keys) == 0;
}

void join_open(walker *w, join *j, bool is_loop_header)
{
    ir_builder *b = w->builder->ir;
    graft_path *state = j->state;
    state->block = j->block = ir_new_block(b, is_loop_header);
    for (uint32_t i = 0; i < walker_word_count(w); i++)
        if (j->passes_word[i])
            state->values[i] =
                ir_add_parameter(b, j->block, ir_type_of(w->builder->function, state->values[i]));
    for (uint32_t i = 0; i < j->parameters.count; i++) {
        parameter_plan plan = j->parameters.items[i];
        slot_state *slot = cache_edit(&w->builder->arena, &state->slots, plan.slot);
        if (plan.passes_payload)
            slot->payload = ir_add_parameter(b, j->block, w->bytecode->types[slot->type].payload_type);
        if (plan.passes_tag)
            slot->tag = ir_add_parameter(b, j->block, GRAFT_I32);
    }
}

void join_enter(walker *w, const join *j)
{
    ir_builder *b = w->builder->ir;
    const graft_path *state = j->state;
    EACH_HELD_SLOT (w, i, 0, MAX_SLOTS) {
        slot_state mine = slot_peek(w->path, i), joined = slot_peek(state, i);
        if (mine.mark != joined.mark)
            slot_settle(w, i);
        if (mine.is_changed && !joined.is_changed)
            slot_write(w, i);
    }
    w->values.count = 0;
    ARENA_RESERVE(&w->builder->arena, w->values, walker_word_count(w) + 2 * j->parameters.count);
    ir_ref *values = w->values.items;
    uint32_t count = 0;
    for (uint32_t i = 0; i < walker_word_count(w); i++) {
        if (!j->passes_word[i])
            continue;
        ir_type type = ir_type_of(w->builder->function, state->values[i]);
        ir_ref value = w->path->values[i] ? w->path->values[i] : ir_integer(b, type, 0);
        if (ir_type_of(w->builder->function, value) != type)
            arena_fail(&w->builder->arena, GRAFT_ERROR_TYPE, "register %u has two types under one key",
                       i - FIRST_REGISTER);
        values[count++] = value;
    }
    for (uint32_t i = 0; i < j->parameters.count; i++) {
        parameter_plan plan = j->parameters.items[i];
        if (plan.passes_payload)
            values[count++] = slot_payload_as(w, plan.slot, slot_peek(state, plan.slot).type);
        if (plan.passes_tag)
            values[count++] = slot_tag(w, plan.slot);
    }
    ir_jump(b, j->block, values, count);
    w->path = NULL;
}

/* paths[0] is the busiest. */
static parameter_plan plan_slot(walker *w, graft_path *const *paths, uint32_t count, uint32_t slot,
                                slot_state *joined)
{
    slot_state first = slot_peek(paths[0], slot);
    bool same_payload = true, same_tag = true, same_type = true;
    float total = 0, changed = 0;
    *joined = first;
    for (uint32_t i = 0; i < count; i++) {
        slot_state other = slot_peek(paths[i], slot);
        total += paths[i]->weight;
        changed += other.is_changed ? paths[i]->weight : 0;
        same_payload &= other.payload == first.payload;
        same_tag &= other.tag == first.tag;
        same_type &= other.type == first.type;
        joined->is_mixed |= other.is_mixed || (other.type && first.type && other.type != first.type);
        joined->type = (uint8_t)slot_common_type(w, joined->type, other.type);
        joined->stored_type = (uint8_t)slot_common_type(w, joined->stored_type, other.stored_type);
        if (other.mark != first.mark)
            joined->mark = 0;
        if (other.identity != first.identity)
            joined->identity = ++w->identities;
    }
    joined->is_changed = first.is_changed || changed * 4 > total;
    if (!joined->is_changed && changed > 0)
        joined->stored_type = joined->type;
    parameter_plan plan = {(uint16_t)slot,
                           w->bytecode->types[joined->type].payload_type &&
                               (joined->is_changed || first.payload),
                           !slot_has_constant_tag(w, joined->type) &&
                               (joined->is_changed || first.tag || slot_has_constant_tag(w, first.type))};
    if (!plan.passes_payload)
        joined->payload = 0;
    if (!plan.passes_tag)
        joined->tag = 0;
    plan.passes_payload &= !(same_type && same_payload && first.payload);
    plan.passes_tag &= !(same_tag && first.tag);
    return plan;
}

/* Most slots, those of the callers' frames above all, were not touched since the paths parted. */
static void plan_slots(walker *w, graft_path *const *paths, uint32_t count, join *j)
{
    arena *arena = &w->builder->arena;
    uint64_t touched[MAX_SLOTS / 64] = {0};
    for (uint32_t i = 1; i < count; i++)
        for (uint32_t slot = 0;
             (slot = cache_next_difference(&paths[0]->slots, &paths[i]->slots, slot)) < MAX_SLOTS; slot++)
            touched[slot / 64] |= (uint64_t)1 << slot % 64;
    for (uint32_t word = 0; word * 64 < j->state->slots.count; word++) {
        for (uint64_t bits = touched[word]; bits; bits &= bits - 1) {
            uint32_t slot = word * 64 + (uint32_t)__builtin_ctzll(bits);
            parameter_plan plan = plan_slot(w, paths, count, slot, cache_edit(arena, &j->state->slots, slot));
            if (plan.passes_payload || plan.passes_tag)
                ARENA_PUSH(arena, j->parameters, plan);
        }
    }
}

static void sort_busiest_first(graft_path **paths, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++) {
        graft_path *path = paths[i];
        uint32_t at = i;
        for (; at && paths[at - 1]->weight < path->weight; at--)
            paths[at] = paths[at - 1];
        paths[at] = path;
    }
}

graft_path *join_paths(walker *w, graft_path **paths, uint32_t count)
{
    arena *arena = &w->builder->arena;
    if (count == 1)
        return paths[0];
    sort_busiest_first(paths, count);
    join j = {.state = path_copy(w, paths[0])};
    graft_path *state = j.state;
    for (uint32_t i = 1; i < count; i++) {
        state->weight += paths[i]->weight;
        state->declined &= paths[i]->declined;
        if (paths[i]->slots.count > state->slots.count)
            cache_edit(arena, &state->slots, paths[i]->slots.count - 1);
        for (uint32_t k = 0; k < walker_word_count(w); k++) {
            j.passes_word[k] |= paths[i]->values[k] != paths[0]->values[k];
            if (!state->values[k])
                state->values[k] = paths[i]->values[k];
        }
    }
    plan_slots(w, paths, count, &j);
    join_open(w, &j, false);
    for (uint32_t i = 0; i < count; i++) {
        path_resume(w, paths[i]);
        join_enter(w, &j);
    }
    return state;
}

/* Whether two paths know different types for a slot. One that merely has not looked yet is no reason for a
 * version. */
static bool types_conflict(const graft_path *one, const graft_path *other)
{
    for (uint32_t i = 0; (i = cache_next_difference(&one->slots, &other->slots, i)) < MAX_SLOTS; i++) {
        slot_state mine = slot_peek(one, i), theirs = slot_peek(other, i);
        bool has_not_looked = mine.identity == theirs.identity && (!mine.type || !theirs.type) &&
                              !mine.is_mixed && !theirs.is_mixed;
        if (mine.type != theirs.type && !has_not_looked)
            return true;
    }
    return false;
}

/* A rare path that knows less of a slot than the busiest checks for that one's type, rather than cost it the
 * knowledge. */
static void guess_types(walker *w, graft_path *path, const graft_path *busiest)
{
    for (uint32_t slot = 0;
         (slot = cache_next_difference(&path->slots, &busiest->slots, slot)) < busiest->slots.count; slot++) {
        uint32_t wanted = slot_peek(busiest, slot).type, known = slot_peek(path, slot).type;
        if (wanted == known || !slot_type_covers(w->bytecode, known, wanted) ||
            slot_peek(path, slot).identity == slot_peek(busiest, slot).identity ||
            !guard_may_guess(w, path, slot))
            continue;
        if (!w->path)
            path_resume(w, path);
        guard_slot_type(w, slot, wanted, true);
    }
    if (w->path)
        path_suspend(w);
}

/* Moves the paths that `belongs` picks to the front, keeping their order, and returns how many they are. */
static uint32_t gather(graft_path **paths, uint32_t count,
                       bool (*belongs)(const graft_path *, const graft_path *))
{
    uint32_t gathered = 1;
    for (uint32_t i = 1; i < count; i++) {
        graft_path *path = paths[i];
        if (belongs(paths[0], path)) {
            memmove(&paths[gathered + 1], &paths[gathered], (i - gathered) * sizeof *paths);
            paths[gathered++] = path;
        }
    }
    return gathered;
}

static bool types_agree(const graft_path *one, const graft_path *other)
{
    return !types_conflict(one, other);
}

/* Joins paths of the same keys, busiest first, into `versions`, and returns how many those are. */
static uint32_t join_alike(walker *w, graft_path **paths, uint32_t count, bool keeps_types_apart,
                           graft_path **versions)
{
    float total = 0;
    uint32_t age = 0, made = 0;
    for (uint32_t i = 0; i < count; i++) {
        total += paths[i]->weight;
        age = paths[i]->age > age ? paths[i]->age : age;
    }
    for (uint32_t i = 1; i < count; i++)
        if (paths[i]->weight < total * RARE)
            guess_types(w, paths[i], paths[0]);
    keeps_types_apart &=
        !w->builder->code->is_baseline && age < LONGEST_APART && w->translated < MOST_TRANSLATED_APART;
    while (count) {
        uint32_t alike =
            keeps_types_apart && made + 1 < MAX_VERSIONS ? gather(paths, count, types_agree) : count;
        if (alike < count && paths[alike]->weight < total * RARE && age >= LONGEST_APART_IF_RARE)
            alike = count;
        versions[made++] = join_paths(w, paths, alike);
        paths += alike;
        count -= alike;
    }
    for (uint32_t i = 0; i < made; i++)
        versions[i]->age = made > 1 ? age + 1 : 0;
    return made;
}

uint32_t join_versions(walker *w, graft_path **paths, uint32_t count, bool keeps_types_apart)
{
    uint32_t made = 0;
    sort_busiest_first(paths, count);
    for (uint32_t done = 0; done < count;) {
        uint32_t alike = gather(paths + done, count - done, join_keys_agree);
        made += join_alike(w, paths + done, alike, keeps_types_apart, paths + made);
        done += alike;
    }
    return made;
}
