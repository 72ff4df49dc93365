/* A module has one cache that says that it is valid. Each way of instantiating it has another, with an entry
 * for each site, each function that has sites or is only stitched, and each type's entry and stub. A function
 * that is taken from there is not even prepared, unless its code exits or traps. */
#include "hosts/wasm/attach/cache.h"

#include "hosts/wasm/attach/addresses.h"
#include "hosts/wasm/attach/baseline.h"
#include "hosts/wasm/runtime/linkage.h"
#include "hosts/wasm/translate/profile.h"

/* In bytes. A smaller module is validated in less time than it takes to ask the cache. */
enum { WORTH_NOT_VALIDATING = 64 << 10 };

/* An id is the index of a function or a type, and one of these. Those of loops follow BODY. */
enum { ENTRY, STUB, LOOP_ENTRY, PLACES, STITCHED, FUNCTION, BODY };

/* The profile follows. */
typedef struct {
    uint32_t length, loop_count;
} function_note;

/* The ticks of each site follow. The code has the place of its counters built in, and runs at once may have
 * given one place to two functions. So it counts only if it agrees with the entry PLACES, which one run
 * wrote: each function's place plus 1, and then the first that is free. */
typedef struct {
    uint32_t length, loop_count, place, has_references;
} stitched_note;

/* These follow: three words for each frame, the exits, and for a body each loop's `entry`. */
typedef struct {
    uint32_t builds, is_partial, position_count, frame_count, exit_count;
} site_note;

typedef WASM_ARRAY(uint32_t) words;

static uint64_t id_of(uint32_t index, uint32_t part)
{
    return (uint64_t)index << 32 | part;
}

static uint64_t id_of_site(const site *s)
{
    return id_of(s->function->index, s->loop ? BODY + 1 + s->loop->c : BODY);
}

static graft_cache *cache_of(const wasm_function *function)
{
    const instance_state *state = function->instance->tier_data;
    return state ? state->cache : NULL;
}

wasm_module *cache_load_module(const graft_api *api, const uint8_t *bytes, size_t size, wasm_error *error)
{
    uint8_t digest[GRAFT_DIGEST_SIZE];
    if (size > WASM_MAX_MODULE_BYTES || !api->cache_digest(bytes, size, digest))
        return wasm_module_load(bytes, size, error);
    graft_cache_info info = {sizeof info, digest, sizeof digest, .in_host = wasm_abstract_types};
    graft_cache *cache = size >= WORTH_NOT_VALIDATING ? api->cache_open(&info) : NULL;
    const bool *uses_tail_calls = api->cache_note(cache, 0, NULL);
    wasm_module *module = (uses_tail_calls ? wasm_module_load_valid : wasm_module_load)(bytes, size, error);
    if (module) {
        module->has_digest = true;
        memcpy(module->digest, digest, sizeof module->digest);
        if (uses_tail_calls)
            module->uses_tail_calls = *uses_tail_calls;
        else
            api->cache_put(cache, 0, NULL, &module->uses_tail_calls, sizeof module->uses_tail_calls);
    }
    api->cache_close(cache);
    return module;
}

static bool add(words *to, const void *bytes, size_t size)
{
    uint32_t count = (uint32_t)((size + 3) / 4);
    if (!WASM_RESERVE(*to, count + 1))
        return false;
    to->items[to->count + size / 4] = 0;
    if (size)
        memcpy(to->items + to->count, bytes, size);
    to->count += count;
    return true;
}
#define ADD(to, type, ...) add(to, (const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__}))

/* All that translation takes from an instance, rather than from its module. */
static bool describe_instance(wasm_instance *instance, words *key)
{
    const wasm_module *module = instance->module;
    int32_t distance;
    bool is_near = is_near_anchor(instance, instance, &distance);
    bool is_whole = add(key, module->digest, sizeof module->digest) &&
                    ADD(key, int32_t, is_near, distance, instance->store->limits.is_interruptible);
    for (uint32_t i = 0; i < module->imported[WASM_KIND_FUNCTION]; i++)
        is_whole &= ADD(key, uint32_t, instance->functions[i]->instance == instance);
    for (uint32_t i = 0; i < module->counts[WASM_KIND_MEMORY]; i++) {
        const wasm_memory *memory = instance->memories[i];
        is_whole &= ADD(key, uint64_t, memory->reserved, memory->limits.minimum, memory == instance->memory);
    }
    for (uint32_t i = 0; i < module->imported[WASM_KIND_TABLE]; i++) {
        const wasm_limits *limits = &instance->tables[i]->declared.limits;
        is_whole &= ADD(key, uint64_t, limits->minimum, limits->maximum);
    }
    for (uint32_t i = 0; i < module->imported[WASM_KIND_GLOBAL]; i++) {
        const wasm_global *global = instance->globals[i];
        if (!global->is_mutable && !wasm_is_reference(global->type))
            is_whole &= add(key, &global->value, wasm_size_of((wasm_type)global->type));
    }
    return is_whole;
}

static bool take_if_there(const adapter *a, const instance_state *state, uint64_t id, graft_code **code)
{
    return !a->api->cache_note(state->cache, id, NULL) ||
           (*code = a->api->cache_take(state->cache, id, NULL, NULL));
}

/* Cached code may call any function for whose type there is a stub. */
static bool take_linkages(adapter *a, wasm_instance *instance, instance_state *state)
{
    const wasm_module *module = instance->module;
    if (!a->loops.entry_code)
        a->loops.entry_code = a->api->cache_take(state->cache, LOOP_ENTRY, NULL, NULL);
    for (uint32_t i = 0; i < module->types.count; i++) {
        linkage *l = &state->linkages[i];
        l->entry_code = a->api->cache_take(state->cache, id_of(i, ENTRY), NULL, NULL);
        if (!take_if_there(a, state, id_of(i, STUB), &l->stub_code))
            return false;
        instance->stubs[i] = a->api->code_address(l->stub_code);
    }
    for (uint32_t i = 0; i < module->counts[WASM_KIND_FUNCTION]; i++)
        if (instance->stubs[module->functions[i].type] && instance->functions[i]->instance == instance &&
            !linkage_open(a, instance->functions[i]))
            return false;
    return true;
}

static void open_cache(adapter *a, wasm_instance *instance, instance_state *state)
{
    words key = {0};
    state->has_opened_cache = true;
    if (describe_instance(instance, &key))
        state->cache = a->api->cache_open(
            &(graft_cache_info){sizeof(graft_cache_info), key.items, key.count * sizeof *key.items,
                                wasm_abstract_types, a->engine, instance, addresses_name, addresses_find});
    free(key.items);
    if (state->cache && !take_linkages(a, instance, state)) {
        a->api->cache_close(state->cache);
        state->cache = NULL;
    }
    state->first_counter = instance->counters;
    state->places = a->api->cache_note(state->cache, PLACES, NULL);
    if (state->places)
        instance->counters += state->places[instance->module->counts[WASM_KIND_FUNCTION]];
}

static const stitched_note *find_stitched(const adapter *a, const wasm_function *function)
{
    const instance_state *state = function->instance->tier_data;
    uint32_t listed = state->places ? state->places[function->index] : 0;
    size_t size = 0;
    const stitched_note *note =
        listed ? a->api->cache_note(state->cache, id_of(function->index, STITCHED), &size) : NULL;
    return size && note->place + 1 == listed ? note : NULL;
}

bool cache_recall(adapter *a, wasm_function *function)
{
    instance_state *state = function->instance->module->has_digest ? linkage_state(function->instance) : NULL;
    if (!state)
        return false;
    if (!state->has_opened_cache)
        open_cache(a, function->instance, state);
    const function_note *note = a->api->cache_note(state->cache, id_of(function->index, FUNCTION), NULL);
    if (note && (function->data || site_new_state(function, note->length, note->loop_count))) {
        site *body = site_of(function, NULL);
        ((function_state *)function->data)->profile = (const uint8_t *)(note + 1);
        body->is_cached = a->api->cache_note(state->cache, id_of_site(body), NULL);
        if (body->is_cached)
            return false;
    }
    const stitched_note *stitched = find_stitched(a, function);
    return stitched && (function->data || site_new_state(function, stitched->length, stitched->loop_count));
}

graft_code *cache_take_stitched(const adapter *a, wasm_function *function, const uint32_t **ticks)
{
    const instance_state *instance = function->instance->tier_data;
    const stitched_note *note = find_stitched(a, function);
    function_state *state = function->data;
    site *body = state->sites;
    if ((note->has_references && !site_prepare(function)) || site_add_frame(body, function, 0) != 1)
        return NULL;
    graft_code *code = a->api->cache_take(instance->cache, id_of(function->index, STITCHED), body, NULL);
    if (!code)
        return NULL;
    state->was_stitched = true;
    state->stitched_position = 1;
    state->counters = instance->first_counter + note->place;
    for (uint32_t i = 1; state->profile && i <= state->loop_count; i++) {
        body[i].is_cached = a->api->cache_note(instance->cache, id_of(function->index, BODY + i), NULL);
        body[i].was_recalled = true;
    }
    *ticks = (const uint32_t *)(note + 1);
    return code;
}

void cache_recall_loop(const adapter *a, site *s)
{
    if (!s->was_recalled)
        s->is_cached = a->api->cache_note(cache_of(s->function), id_of_site(s), NULL);
    s->was_recalled = true;
}

graft_code *cache_take(const adapter *a, site *s)
{
    const site_note *note = a->api->cache_note(cache_of(s->function), id_of_site(s), NULL);
    const uint32_t *next = (const uint32_t *)(note + 1);
    s->is_cached = false;
    if (note->is_partial)
        site_allow_rebuilding(a, s);
    if (!WASM_RESERVE(s->frames, note->frame_count) || !WASM_RESERVE(s->exits, note->exit_count + 1))
        return NULL;
    for (; s->frames.count < note->frame_count; next += 3)
        s->frames.items[s->frames.count++] =
            (inlined_frame){s->function->instance->functions[next[0]], next[1], next[2]};
    for (; s->exits.count < note->exit_count; next++)
        s->exits.items[s->exits.count++] = *next;
    s->builds = note->builds;
    s->position_count = note->position_count;
    graft_code *code = a->api->cache_take(cache_of(s->function), id_of_site(s), s, s->is_current);
    for (uint32_t i = 1; code && !s->loop && i <= ((function_state *)s->function->data)->loop_count; i++)
        s[i].entry = *next++;
    return code;
}

static bool has_new_code(const site *s)
{
    return s->code && site_has_code(s);
}

static void put_site(const adapter *a, const site *s, words *note)
{
    site_note head = {s->builds, s->is_current != NULL, s->position_count, s->frames.count, s->exits.count};
    note->count = 0;
    bool is_whole = add(note, &head, sizeof head);
    for (const inlined_frame *frame = s->frames.items; frame < s->frames.items + s->frames.count; frame++)
        is_whole &= ADD(note, uint32_t, frame->function->index, frame->first_position, frame->call_position);
    is_whole &= add(note, s->exits.items, s->exits.count * sizeof *s->exits.items);
    for (uint32_t i = 1; !s->loop && i <= s->function->code.loop_count; i++)
        is_whole &= ADD(note, uint32_t, s[i].entry);
    if (is_whole)
        a->api->cache_put(cache_of(s->function), id_of_site(s), s->code, note->items,
                          note->count * sizeof *note->items);
}

static void put_function(const adapter *a, const wasm_function *function, words *note)
{
    const function_state *state = function->data;
    bool has_any = false;
    for (const site *s = state->sites; s <= state->sites + state->loop_count; s++) {
        if (has_new_code(s))
            put_site(a, s, note);
        has_any |= has_new_code(s);
    }
    note->count = 0;
    if (!has_any || !ADD(note, uint32_t, state->length, state->loop_count) ||
        !WASM_RESERVE(*note, state->length / 4 + 1))
        return;
    profile_write(&function->code, (uint8_t *)(note->items + note->count));
    a->api->cache_put(cache_of(function), id_of(function->index, FUNCTION), NULL, note->items,
                      sizeof(function_note) + state->length);
}

/* Optimised code for the body takes the place of stitched code. */
static void put_stitched(const adapter *a, const wasm_function *function, words *note, uint32_t *places)
{
    const instance_state *instance = function->instance->tier_data;
    const function_state *state = function->data;
    uint64_t id = id_of(function->index, STITCHED);
    if (has_new_code(state->sites) && places[function->index])
        a->api->cache_put(instance->cache, id, NULL, NULL, 0);
    if (has_new_code(state->sites) || !state->new_stitched || state->stitched_position != 1)
        return;
    stitched_note head = {state->length, state->loop_count,
                          (uint32_t)(state->counters - instance->first_counter),
                          function->code.has_reference_locals || function->code.safepoint_count};
    note->count = 0;
    bool is_whole = add(note, &head, sizeof head);
    for (const site *s = state->sites; s <= state->sites + state->loop_count; s++)
        is_whole &= ADD(note, uint32_t, baseline_ticks(s));
    if (!is_whole || !a->api->cache_put(instance->cache, id, state->new_stitched, note->items,
                                        note->count * sizeof *note->items))
        return;
    uint32_t *end = &places[function->instance->module->counts[WASM_KIND_FUNCTION]];
    places[function->index] = head.place + 1;
    if (head.place + state->counter_count > *end)
        *end = head.place + state->counter_count;
}

static void put_functions(const adapter *a, const wasm_instance *instance)
{
    const instance_state *state = instance->tier_data;
    uint32_t count = instance->module->counts[WASM_KIND_FUNCTION],
             *places = calloc(count + 1, sizeof *places);
    words note = {0};
    if (!places)
        return;
    if (state->places)
        memcpy(places, state->places, (count + 1) * sizeof *places);
    for (uint32_t i = instance->module->imported[WASM_KIND_FUNCTION]; i < count; i++) {
        if (instance->functions[i]->data) {
            put_function(a, instance->functions[i], &note);
            put_stitched(a, instance->functions[i], &note, places);
        }
    }
    a->api->cache_put(state->cache, PLACES, NULL, places, (count + 1) * sizeof *places);
    free(places);
    free(note.items);
}

static bool put_linkages(const adapter *a, const instance_state *state, uint32_t count)
{
    if (a->loops.entry_code)
        a->api->cache_put(state->cache, LOOP_ENTRY, a->loops.entry_code, NULL, 0);
    for (uint32_t i = 0; i < count; i++) {
        const linkage *l = &state->linkages[i];
        if ((l->entry_code && !a->api->cache_put(state->cache, id_of(i, ENTRY), l->entry_code, NULL, 0)) ||
            (l->stub_code && !a->api->cache_put(state->cache, id_of(i, STUB), l->stub_code, NULL, 0)))
            return false;
    }
    return true;
}

void cache_save(adapter *a, wasm_instance *instance)
{
    instance_state *state = instance->tier_data;
    if (!state || !state->cache)
        return;
    if (state->has_new_code && addresses_list(instance) &&
        put_linkages(a, state, instance->module->types.count))
        put_functions(a, instance);
    a->api->cache_close(state->cache);
    free(state->extents.items);
}
