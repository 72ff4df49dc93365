#include "hosts/wasm/vm/decode_types.h"

enum {
    CODE_GROUP = 0x4e,
    CODE_FINAL = 0x4f,
    CODE_OPEN = 0x50,
    CODE_ARRAY = 0x5e,
    CODE_STRUCT = 0x5f,
    CODE_FUNCTION = 0x60
};

static void append(wasm_reader *reader, wasm_words *words, uintptr_t word)
{
    if (!WASM_RESERVE(*words, 1))
        wasm_refuse(reader, reader->next, "out of memory");
    words->items[words->count++] = word;
}

static void read_field(wasm_reader *reader, const wasm_module *module, wasm_words *words)
{
    bool is_packed = wasm_next_is(reader, TYPE_I8) || wasm_next_is(reader, TYPE_I16);
    append(reader, words, is_packed ? wasm_read_byte(reader) : wasm_read_type(reader, module));
    append(reader, words, wasm_read_mutability(reader));
}

static uint32_t read_value_types(wasm_reader *reader, const wasm_module *module, wasm_words *words,
                                 const char *what)
{
    uint32_t count = wasm_read_count(reader, WASM_MAX_ARITY, what);
    for (uint32_t i = 0; i < count; i++)
        append(reader, words, wasm_read_type(reader, module));
    return count;
}

static void read_definition(wasm_reader *reader, const wasm_module *module, wasm_words *words, uint32_t index)
{
    wasm_definition definition = {.is_final = !wasm_next_is(reader, CODE_OPEN)};
    uint32_t start = words->count;
    for (int i = 0; i < WASM_DEFINITION_WORDS; i++)
        append(reader, words, 0);
    if (wasm_next_is(reader, CODE_OPEN) || wasm_next_is(reader, CODE_FINAL)) {
        reader->next++;
        if (wasm_read_count(reader, 1, "supertypes"))
            definition.parent = (uintptr_t)wasm_type_at(module, wasm_read_index(reader, index, "type"));
    }
    uint8_t code = wasm_read_byte(reader);
    if (code == CODE_FUNCTION) {
        definition.form = HEAP_FUNCTION;
        definition.counts[0] = read_value_types(reader, module, words, "parameters");
        definition.counts[1] = read_value_types(reader, module, words, "results");
    } else if (code == CODE_STRUCT || code == CODE_ARRAY) {
        definition.form = code == CODE_STRUCT ? HEAP_STRUCT : HEAP_ARRAY;
        definition.counts[0] = code == CODE_STRUCT ? wasm_read_count(reader, WASM_MAX_FIELDS, "fields") : 1;
        for (uintptr_t i = 0; i < definition.counts[0]; i++)
            read_field(reader, module, words);
    } else if (code == CODE_ARRAY - 1) {
        wasm_refuse_feature(reader, reader->next - 1, "stack switching");
    } else {
        wasm_refuse(reader, reader->next - 1, "malformed type definition");
    }
    memcpy(words->items + start, &definition, sizeof definition);
}

static void check_depth(const wasm_reader *reader, const uint8_t *at, const wasm_heap_type *type,
                        uint32_t index)
{
    uint32_t root_depth = type->form == HEAP_FUNCTION ? 1 : 3;
    if (type->depth > root_depth + WASM_MAX_SUBTYPE_DEPTH)
        wasm_refuse(reader, at, "type %u has too many supertypes: the limit is %d", index,
                    WASM_MAX_SUBTYPE_DEPTH);
}

static void read_group(wasm_reader *reader, wasm_module *module, wasm_words *words)
{
    const uint8_t *at = reader->next;
    uint32_t count = 1, first = module->types.count;
    if (wasm_next_is(reader, CODE_GROUP)) {
        reader->next++;
        count = wasm_read_count(reader, WASM_MAX_ITEMS, "types");
    }
    if (count > WASM_MAX_ITEMS - first)
        wasm_refuse(reader, at, "too many types: the limit is %d", WASM_MAX_ITEMS);
    if (!count)
        return;
    words->count = 0;
    module->pending_types = count;
    for (uint32_t i = 0; i < count; i++)
        read_definition(reader, module, words, first + i);
    module->pending_types = 0;
    const wasm_heap_type *types = WASM_RESERVE(module->types, count) && WASM_RESERVE(module->groups, 1)
                                      ? wasm_define_group(words->items, words->count, count)
                                      : NULL;
    if (!types)
        wasm_refuse(reader, at, "out of memory");
    module->groups.items[module->groups.count++] = types->group;
    for (uint32_t i = 0; i < count; i++) {
        module->types.items[module->types.count++] = &types[i];
        check_depth(reader, at, &types[i], first + i);
    }
    for (uint32_t i = 0; i < count; i++)
        if (!wasm_matches_parent(&types[i]))
            wasm_refuse(reader, at, "sub type %u does not match its supertype", first + i);
}

void wasm_decode_types(wasm_reader *reader, wasm_module *module, wasm_words *words)
{
    for (uint32_t count = wasm_read_count(reader, WASM_MAX_ITEMS, "types"); count; count--)
        read_group(reader, module, words);
}
