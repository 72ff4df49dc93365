/* Generates code on structs, arrays and i31s. A node has a field of each type, then an i8 and an anyref; a
 * leaf is a final subtype of it. */
#include "hosts/wasm/tests/random/generator.h"

enum { BYTE_FIELD = TYPES, NEXT_FIELD, I31 = 0x6c, EQ = 0x6d, ARRAY = 0x6a, REFERENCE = 0x64 };

static uint8_t type_index(uint32_t type)
{
    return (uint8_t)(g.function_count + type);
}

static void node_fields(void)
{
    BYTES(0x5f, NEXT_FIELD + 1);
    for (int i = 0; i < TYPES; i++)
        BYTES((uint8_t)(TYPE_I32 - i), 1);
    BYTES(TYPE_I8, 1, ANYREF, 1);
}

void object_types(void)
{
    BYTES(0x50, 0);
    node_fields();
    BYTES(0x4f, 1, type_index(NODE));
    node_fields();
    BYTES(0x5e, TYPE_I16, 1, 0x5e, ANYREF, 1);
}

static void reference(int depth);

static void new_object(uint32_t type, int depth)
{
    if (type <= LEAF && depth <= 0) {
        with_number(WASM_STRUCT_NEW_DEFAULT, type_index(type));
    } else if (type <= LEAF) {
        for (int i = 0; i <= BYTE_FIELD; i++)
            expression((wasm_type)(TYPE_I32 - i % TYPES), i == 1 ? depth : 0);
        reference(depth);
        with_number(WASM_STRUCT_NEW, type_index(type));
    } else {
        uint32_t count = below(2) ? 4 : 1;
        for (uint32_t i = 0; i < count; i++)
            type == SHORTS ? expression(TYPE_I32, depth) : reference(depth);
        if (count == 1)
            with_number(WASM_I32_CONST, one_in(4) ? 3000 : 4 + below(9));
        with_number(count == 1 ? WASM_ARRAY_NEW : WASM_ARRAY_NEW_FIXED, type_index(type));
        if (count > 1)
            number(count);
    }
}

/* A reference of that type: one that the program holds if that fits, and else a new one. Rarely a cast that
 * may trap. */
static void object(uint32_t type, int depth)
{
    if (one_in(80)) {
        reference(depth);
        with_number(WASM_REF_CAST + below(2), type_index(type));
        return;
    }
    BYTES(WASM_BLOCK, REFERENCE, type_index(type));
    g.labels[g.label_count++] = EXNREF; /* which no other branch takes */
    reference(depth);
    opcode(WASM_BR_ON_CAST);
    BYTES(WASM_FROM_NULLABLE, 0, ANYREF, type_index(type), WASM_DROP);
    new_object(type, depth - 1);
    g.label_count--;
    opcode(WASM_END);
}

static void element(uint32_t type, int depth)
{
    object(type, depth);
    masked(one_in(80) ? 15 : 3, depth);
}

static void reference(int depth)
{
    uint32_t kind = below(depth > 0 && g.budget-- > 0 ? 12 : 5);
    if (kind < 3) {
        with_number(WASM_LOCAL_GET, first_reference() + kind);
    } else if (kind < 5) {
        with_number(WASM_GLOBAL_GET, ROOT);
    } else if (kind < 9) {
        new_object(kind - 5, depth - 1);
    } else if (kind == 9) {
        expression(TYPE_I32, depth - 1);
        opcode(WASM_REF_I31);
    } else if (kind == 10) {
        object(NODE, depth - 1);
        with_number(WASM_STRUCT_GET, type_index(NODE));
        number(NEXT_FIELD);
    } else {
        element(REFERENCES, depth - 1);
        with_number(WASM_ARRAY_GET, type_index(REFERENCES));
    }
}

/* The value of an i31, or a constant for anything else; by way of each of the branches on references. */
static void unbox(int depth)
{
    BYTES(WASM_BLOCK, TYPE_I32, WASM_BLOCK, ANYREF, WASM_I32_CONST, 7);
    g.labels[g.label_count++] = TYPE_I32;
    g.labels[g.label_count++] = EXNREF;
    reference(depth);
    if (below(2))
        BYTES(WASM_BR_ON_NULL, 1);
    opcode(WASM_BR_ON_CAST_FAIL);
    BYTES(WASM_FROM_NULLABLE, 0, ANYREF, I31);
    opcode(WASM_I31_GET_S + below(2));
    BYTES(WASM_BR, 1, WASM_END, WASM_REF_IS_NULL, WASM_END);
    g.label_count -= 2;
}

void object_expression(wasm_type type, int depth)
{
    const uint8_t heap_types[] = {
        type_index(NODE), type_index(LEAF), type_index(SHORTS), I31, EQ, ARRAY, ANYREF};
    switch (type == TYPE_I32 ? below(7) : 0) {
    case 0:
        object(below(2), depth);
        with_number(WASM_STRUCT_GET, type_index(NODE));
        number(TYPE_I32 - type);
        break;
    case 1:
        object(NODE, depth);
        with_number(WASM_STRUCT_GET_S + below(2), type_index(NODE));
        number(BYTE_FIELD);
        break;
    case 2:
        element(SHORTS, depth);
        with_number(WASM_ARRAY_GET_S + below(2), type_index(SHORTS));
        break;
    case 3:
        object(SHORTS + below(2), depth);
        opcode(WASM_ARRAY_LEN);
        break;
    case 4:
        reference(depth);
        opcode(WASM_REF_TEST + below(2));
        BYTES(heap_types[below(sizeof heap_types)]);
        break;
    case 5:
        object(NODE, depth);
        object(NODE, depth);
        opcode(WASM_REF_EQ);
        break;
    default: unbox(depth);
    }
}

void object_statement(int depth)
{
    uint32_t kind = below(8), field = below(NEXT_FIELD + 3), array = SHORTS + below(2);
    if (kind < 4) {
        reference(depth + 1);
        with_number(kind < 3 ? WASM_LOCAL_SET : WASM_GLOBAL_SET, kind < 3 ? first_reference() + kind : ROOT);
    } else if (kind < 6) {
        object(NODE, depth);
        field < NEXT_FIELD ? expression((wasm_type)(TYPE_I32 - field % TYPES), depth) : reference(depth);
        with_number(WASM_STRUCT_SET, type_index(NODE));
        number(field < NEXT_FIELD ? field : NEXT_FIELD);
    } else if (kind == 6) {
        element(array, depth);
        array == SHORTS ? expression(TYPE_I32, depth) : reference(depth);
        with_number(WASM_ARRAY_SET, type_index(array));
    } else {
        element(array, depth);
        object(array, depth);
        BYTES(WASM_I32_CONST, 0, WASM_I32_CONST, 1 + one_in(20));
        with_number(WASM_ARRAY_COPY, type_index(array));
        number(type_index(array));
    }
}
