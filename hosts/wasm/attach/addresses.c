/* A name is a kind of thing, its index in the module, and an offset into it. */
#include "hosts/wasm/attach/addresses.h"

#include "hosts/wasm/runtime/linkage.h"
#include "hosts/wasm/vm/interpret.h"

/* The first kinds are the wasm_kinds, for imports. */
enum { MAPPING = WASM_KIND_COUNT, STORE, MEMORY_BASE, TYPE, LINKAGE, INSTRUCTIONS, KIND_COUNT };
enum { KIND_SHIFT = 60, INDEX_SHIFT = 32 };

struct extent {
    uintptr_t start, size;
    uint64_t name;
};

static uint32_t count_of(const wasm_module *module, unsigned kind)
{
    switch (kind) {
    case MAPPING:
    case STORE: return 1;
    case MEMORY_BASE: return module->counts[WASM_KIND_MEMORY];
    case TYPE:
    case LINKAGE: return module->types.count;
    case INSTRUCTIONS: return module->counts[WASM_KIND_FUNCTION];
    default: return module->imported[kind];
    }
}

#define WHOLE(item) ((extent){.start = (uintptr_t)(item), .size = sizeof *(item)})

static extent extent_of(wasm_instance *instance, unsigned kind, uint32_t index)
{
    switch (kind) {
    case WASM_KIND_FUNCTION: return WHOLE(instance->functions[index]);
    case WASM_KIND_TABLE: return WHOLE(instance->tables[index]);
    case WASM_KIND_MEMORY: return WHOLE(instance->memories[index]);
    case WASM_KIND_GLOBAL: return WHOLE(instance->globals[index]);
    case WASM_KIND_TAG: return WHOLE(instance->tags[index]);
    case MAPPING: return (extent){.start = (uintptr_t)instance->mapping, .size = instance->mapping_size};
    case STORE: return WHOLE(instance->store);
    case MEMORY_BASE:
        return (extent){.start = (uintptr_t)instance->memories[index]->base,
                        .size = instance->memories[index]->reserved != 0};
    case TYPE: return WHOLE(instance->module->types.items[index]);
    case LINKAGE: return WHOLE(&linkage_state(instance)->linkages[index]);
    default: break;
    }
    const wasm_code *code = &instance->functions[index]->code;
    return (extent){.start = (uintptr_t)code->instructions, .size = code->count * sizeof *code->instructions};
}

static int by_start(const void *left, const void *right)
{
    uintptr_t a = ((const extent *)left)->start, b = ((const extent *)right)->start;
    return (a > b) - (a < b);
}

/* Whatever lies in the mapping is named by its place there, so no two extents overlap unless they are equal.
 */
bool addresses_list(wasm_instance *instance)
{
    instance_state *state = linkage_state(instance);
    for (unsigned kind = 0; kind < KIND_COUNT; kind++) {
        for (uint32_t index = 0; index < count_of(instance->module, kind); index++) {
            extent next = extent_of(instance, kind, index);
            if (!next.size ||
                (kind != MAPPING && next.start - (uintptr_t)instance->mapping < instance->mapping_size))
                continue;
            if (!WASM_RESERVE(state->extents, 1))
                return false;
            next.name = (uint64_t)kind << KIND_SHIFT | (uint64_t)index << INDEX_SHIFT;
            state->extents.items[state->extents.count++] = next;
        }
    }
    qsort(state->extents.items, state->extents.count, sizeof(extent), by_start);
    return true;
}

static int locate(const void *address, const void *item)
{
    const extent *around = item;
    return (uintptr_t)address < around->start ? -1 : (uintptr_t)address - around->start >= around->size;
}

static bool is_ambiguous(const instance_state *state, const extent *found)
{
    const extent *first = state->extents.items, *last = first + state->extents.count - 1;
    /* Types that are equal are so in every instance, but two imports need not stay the same thing. */
    return found->name >> KIND_SHIFT != TYPE && ((found > first && found[-1].start == found->start) ||
                                                 (found < last && found[1].start == found->start));
}

bool addresses_name(void *user, const void *address, uint64_t *name)
{
    const instance_state *state = linkage_state(user);
    const extent *found = bsearch(address, state->extents.items, state->extents.count, sizeof *found, locate);
    if (!found || is_ambiguous(state, found) || (uint64_t)((uintptr_t)address - found->start) >> INDEX_SHIFT)
        return false;
    *name = found->name | ((uintptr_t)address - found->start);
    return true;
}

const void *addresses_find(void *user, uint64_t name)
{
    wasm_instance *instance = user;
    unsigned kind = (unsigned)(name >> KIND_SHIFT);
    uint32_t index = (uint32_t)(name >> INDEX_SHIFT) & ((1u << (KIND_SHIFT - INDEX_SHIFT)) - 1);
    if ((kind == INSTRUCTIONS && !wasm_function_prepare(instance->functions[index])) ||
        (kind == LINKAGE && !linkage_for((adapter *)instance->store->tier, instance, index)))
        return NULL;
    return (const void *)(extent_of(instance, kind, index).start + (uint32_t)name);
}
