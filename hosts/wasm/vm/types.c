#include "hosts/wasm/vm/types.h"

#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TOP(type, text) [ABSTRACT_##type] = {{WASM_ABSTRACT(type)}, .name = (text)}
#define BOTTOM(type, top, text) [ABSTRACT_##type] = {{WASM_ABSTRACT(top)}, HEAP_BOTTOM, .name = (text)}
#define UNDER_EQ(type, text)                                                           \
    [ABSTRACT_##type] = {{WASM_ABSTRACT(ANY), WASM_ABSTRACT(EQ), WASM_ABSTRACT(type)}, \
                         .parent = WASM_ABSTRACT(EQ),                                  \
                         .depth = 2,                                                   \
                         .name = (text)}

const wasm_heap_type wasm_abstract_types[ABSTRACT_COUNT] = {
    TOP(EXN, "exn"),
    TOP(ANY, "any"),
    TOP(EXTERN, "extern"),
    TOP(FUNC, "func"),
    [ABSTRACT_EQ] = {{WASM_ABSTRACT(ANY), WASM_ABSTRACT(EQ)},
                     .parent = WASM_ABSTRACT(ANY),
                     .depth = 1,
                     .name = "eq"},
    UNDER_EQ(ARRAY, "array"),
    UNDER_EQ(STRUCT, "struct"),
    UNDER_EQ(I31, "i31"),
    BOTTOM(NONE, ANY, "none"),
    BOTTOM(NOEXTERN, EXTERN, "noextern"),
    BOTTOM(NOFUNC, FUNC, "nofunc"),
    BOTTOM(NOEXN, EXN, "noexn"),
};

bool wasm_is_heap_subtype(const wasm_heap_type *type, const wasm_heap_type *other)
{
    if (type->form == HEAP_BOTTOM)
        return *type->display == *other->display;
    if (other->depth < WASM_DISPLAY_SIZE)
        return type->display[other->depth] == other;
    while (type->depth > other->depth)
        type = type->parent;
    return type == other;
}

bool wasm_is_subtype(wasm_value_type type, wasm_value_type other)
{
    if (type == other || !wasm_is_reference(type) || !wasm_is_reference(other))
        return type == other;
    return !(type & ~other & WASM_NULLABLE) &&
           wasm_is_heap_subtype(wasm_heap_type_of(type), wasm_heap_type_of(other));
}

bool wasm_has_type(const void *reference, wasm_value_type type)
{
    const wasm_heap_type *wanted = wasm_heap_type_of(type);
    if (!reference || wanted == *wanted->display)
        return reference || type & WASM_NULLABLE;
    return wasm_is_heap_subtype(
        (uintptr_t)reference & 1 ? WASM_ABSTRACT(I31) : ((const wasm_object *)reference)->type, wanted);
}

static bool signature_matches(const wasm_signature *own, const wasm_signature *parent)
{
    if (own->parameter_count != parent->parameter_count || own->result_count != parent->result_count)
        return false;
    for (uint32_t i = 0; i < own->parameter_count + own->result_count; i++)
        if (i < own->parameter_count ? !wasm_is_subtype(parent->types[i], own->types[i])
                                     : !wasm_is_subtype(own->types[i], parent->types[i]))
            return false;
    return true;
}

bool wasm_matches_parent(const wasm_heap_type *type)
{
    const wasm_heap_type *parent = type->parent;
    if (!parent->group)
        return true;
    if (parent->is_final || parent->form != type->form || parent->field_count > type->field_count)
        return false;
    if (type->form == HEAP_FUNCTION)
        return signature_matches(&type->signature, &parent->signature);
    for (uint32_t i = 0; i < parent->field_count; i++) {
        const wasm_field *own = &type->fields[i], *inherited = &parent->fields[i];
        if (own->is_mutable != inherited->is_mutable ||
            (own->is_mutable ? own->type != inherited->type : !wasm_is_subtype(own->type, inherited->type)))
            return false;
    }
    return true;
}

wasm_type_label wasm_type_name(wasm_value_type type)
{
    static const char *const names[] = {
        [TYPE_I16] = "i16", [TYPE_I8] = "i8",           [TYPE_V128] = "v128",
        [TYPE_F64] = "f64", [TYPE_F32] = "f32",         [TYPE_I64] = "i64",
        [TYPE_I32] = "i32", [TYPE_REF] = "a reference", [TYPE_NONE] = "a value"};
    wasm_type_label label;
    const wasm_heap_type *heap = wasm_heap_type_of(type);
    if (!wasm_is_reference(type))
        snprintf(label.text, sizeof label.text, "%s", names[type]);
    else if (type & WASM_NULLABLE && heap->form == HEAP_ABSTRACT)
        snprintf(label.text, sizeof label.text, "%sref", heap->name);
    else
        snprintf(label.text, sizeof label.text, "(ref %s%s)", type & WASM_NULLABLE ? "null " : "",
                 heap->name);
    return label;
}

struct wasm_type_group {
    const uintptr_t *words;
    size_t word_count, users;
    wasm_heap_type types[];
};

/* What is left of the one allocation that holds a group. */
typedef struct {
    wasm_type_group *group;
    wasm_field *fields;
    wasm_value_type *types;
    wasm_type *machine_types;
} group_space;

static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static void *registry; /* a tsearch tree of groups */

static int compare_groups(const void *left, const void *right)
{
    const wasm_type_group *a = left, *b = right;
    return a->word_count != b->word_count ? (a->word_count < b->word_count ? -1 : 1)
                                          : memcmp(a->words, b->words, a->word_count * sizeof *a->words);
}

static wasm_value_type resolve(const wasm_type_group *group, uintptr_t word)
{
    return wasm_is_reference(word) && word & 2
               ? wasm_reference_to(&group->types[(word >> 2) - 0x100], word & WASM_NULLABLE)
               : word;
}

static size_t words_after(const wasm_definition *definition)
{
    return definition->form == HEAP_FUNCTION ? definition->counts[0] + definition->counts[1]
                                             : 2 * definition->counts[0];
}

static void place_in_hierarchy(const wasm_type_group *group, wasm_heap_type *type,
                               const wasm_definition *definition)
{
    type->form = (wasm_heap_form)definition->form;
    type->is_final = definition->is_final;
    type->name = type->form == HEAP_FUNCTION ? "$func" : type->form == HEAP_STRUCT ? "$struct" : "$array";
    type->parent = definition->parent            ? wasm_heap_type_of(resolve(group, definition->parent))
                   : type->form == HEAP_FUNCTION ? WASM_ABSTRACT(FUNC)
                   : type->form == HEAP_STRUCT   ? WASM_ABSTRACT(STRUCT)
                                                 : WASM_ABSTRACT(ARRAY);
    type->depth = type->parent->depth + 1;
    memcpy(type->display, type->parent->display, sizeof type->display);
    if (type->depth < WASM_DISPLAY_SIZE)
        type->display[type->depth] = type;
}

/* Fields keep their order, so that a subtype's lie where its parent's do. */
static void lay_out(group_space *space, wasm_heap_type *type, const wasm_definition *definition)
{
    const uintptr_t *words = (const uintptr_t *)(definition + 1);
    bool is_function = type->form == HEAP_FUNCTION;
    type->fields = space->fields;
    type->field_count = (uint32_t)definition->counts[0];
    type->size = is_function ? sizeof(wasm_exception) : type->form == HEAP_STRUCT ? sizeof(wasm_object) : 0;
    for (size_t i = 0; i < type->field_count; i++) {
        wasm_value_type held = resolve(space->group, words[is_function ? i : 2 * i]);
        wasm_type storage = wasm_is_reference(held) ? TYPE_REF : (wasm_type)held;
        uint32_t size = wasm_size_of(storage), alignment = size < 8 ? size : 8;
        uint32_t offset = (type->size + alignment - 1) & -alignment;
        *space->fields++ =
            (wasm_field){held, offset, storage, !is_function && words[2 * i + 1], wasm_is_traced(held)};
        type->size = offset + size;
    }
    if (!is_function)
        return;
    type->signature = (wasm_signature){space->machine_types, space->machine_types + type->field_count,
                                       type->field_count, (uint32_t)definition->counts[1], space->types};
    for (size_t i = 0; i < words_after(definition); i++) {
        *space->types = resolve(space->group, words[i]);
        *space->machine_types++ = wasm_machine_type(*space->types++);
    }
}

static const wasm_definition *next_definition(const wasm_definition *definition)
{
    return (const wasm_definition *)((const uintptr_t *)(definition + 1) + words_after(definition));
}

static wasm_type_group *build_group(const uintptr_t *words, size_t word_count, uint32_t count)
{
    size_t items = word_count - (size_t)count * WASM_DEFINITION_WORDS;
    uint64_t size = sizeof(wasm_type_group) + (uint64_t)count * sizeof(wasm_heap_type) +
                    (uint64_t)word_count * sizeof *words +
                    (uint64_t)items * (sizeof(wasm_field) + sizeof(wasm_value_type) + sizeof(wasm_type));
    wasm_type_group *group = size < PTRDIFF_MAX ? calloc(1, (size_t)size) : NULL;
    if (!group)
        return NULL;
    uintptr_t *copy = memcpy(group->types + count, words, word_count * sizeof *words);
    group->words = copy;
    group->word_count = word_count;
    group_space space = {group, (wasm_field *)(copy + word_count + items), copy + word_count, NULL};
    space.machine_types = (wasm_type *)(space.fields + items);
    /* A layout depends on the hierarchies of types that come later in the group. */
    const wasm_definition *definition = (const wasm_definition *)copy;
    for (uint32_t i = 0; i < count; i++, definition = next_definition(definition)) {
        group->types[i].group = group;
        place_in_hierarchy(group, &group->types[i], definition);
    }
    definition = (const wasm_definition *)copy;
    for (uint32_t i = 0; i < count; i++, definition = next_definition(definition))
        lay_out(&space, &group->types[i], definition);
    return group;
}

const wasm_heap_type *wasm_define_group(const uintptr_t *words, size_t word_count, uint32_t count)
{
    pthread_mutex_lock(&registry_lock);
    wasm_type_group **found = tfind(&(wasm_type_group){words, word_count, 0}, &registry, compare_groups);
    wasm_type_group *group = found ? *found : build_group(words, word_count, count);
    if (!found && group && !tsearch(group, &registry, compare_groups)) {
        free(group);
        group = NULL;
    }
    if (group)
        group->users++;
    pthread_mutex_unlock(&registry_lock);
    return group ? group->types : NULL;
}

void wasm_release_group(wasm_type_group *group)
{
    pthread_mutex_lock(&registry_lock);
    if (!--group->users) {
        tdelete(group, &registry, compare_groups);
        free(group);
    }
    pthread_mutex_unlock(&registry_lock);
}
