/* Generates functions as trees of statements and expressions, whose operations come from opcodes.def.
 * A function calls only later ones, and each loop spends from a global supply of fuel. */
#include "hosts/wasm/tests/random/generate.h"

#include <string.h>

enum {
    TYPES = 5,
    MAX_FUNCTIONS = 6,
    MAX_PARAMETERS = 12,
    MAX_RESULTS = 3,
    MAX_DEPTH = 7,
    FUEL = TYPES,
    VOID = 0x40
};
enum {
    I32_LT_S = 0x48,
    F32_EQ = 0x5b,
    F64_EQ = 0x61,
    I32_ADD = 0x6a,
    I32_REM_U = 0x70,
    I32_AND = 0x71,
    I32_OR = 0x72,
    I64_OR = 0x84
};
enum { F32X4_EQ = 0x141, F64X2_EQ = 0x147, V128_AND = 0x14e, I32_STORE = 0x36, V128_STORE = 0x10b };

typedef struct {
    wasm_type parameters[MAX_PARAMETERS], results[MAX_RESULTS];
    uint32_t parameter_count, result_count;
} signature;

typedef struct {
    const uint32_t *choices, *choices_end;
    uint8_t bytes[1 << 20], *next;
    signature signatures[MAX_FUNCTIONS];
    uint32_t function_count, current;
    uint32_t
        locals_per_type; /* they follow the parameters, grouped by type; the first of each is a temporary */
    wasm_type labels[2 * MAX_DEPTH + 2];
    uint32_t label_count;
    int budget;
} generator;

static generator g;

static void expression(wasm_type type, int depth);
static void statements(int depth);

static uint32_t choice(void)
{
    return g.choices < g.choices_end ? *g.choices++ : 0;
}

static uint32_t below(uint32_t limit)
{
    return choice() % limit;
}

static bool one_in(uint32_t count)
{
    return below(count) == count - 1;
}

static wasm_type any_type(void)
{
    return (wasm_type)(TYPE_I32 - below(TYPES + 2) % TYPES);
}

static void put(const void *bytes, size_t size)
{
    memcpy(g.next, bytes, size);
    g.next += size;
}
#define BYTES(...) put((const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static void number(int64_t value)
{
    for (; value < -64 || value > 63; value >>= 7)
        BYTES((uint8_t)(value | 0x80));
    BYTES(value & 0x7f);
}

static void opcode(uint32_t code)
{
    if (code < WASM_FIRST_VECTOR) {
        BYTES((uint8_t)code);
        return;
    }
    BYTES(code < WASM_FIRST_MISC ? WASM_VECTOR_PREFIX : WASM_MISC_PREFIX);
    number(code & 0xff);
}

static void with_number(uint32_t code, int64_t value)
{
    opcode(code);
    number(value);
}

/* Leaves room for a size, which end_size fills in. */
static uint8_t *begin_size(void)
{
    return g.next += 4;
}

static void end_size(uint8_t *start)
{
    for (int i = 0; i < 4; i++)
        start[i - 4] = (uint8_t)(((g.next - start) >> 7 * i & 0x7f) | (i < 3 ? 0x80 : 0));
}

static uint64_t interesting_bits(unsigned width)
{
    switch (below(5)) {
    case 0: return below(17);
    case 1: return (UINT64_C(1) << below(width)) - below(2);
    case 2: return -(UINT64_C(1) << below(width)) - below(2);
    case 3: return below(300);
    default: return choice() * UINT64_C(0x9e3779b97f4a7c15);
    }
}

static void put_lane(wasm_type type)
{
    static const double floats[] = {0,
                                    1,
                                    -0.0,
                                    -1,
                                    0.5,
                                    2.5,
                                    -1.5,
                                    1e10,
                                    2147483648.0,
                                    -2147483649.0,
                                    4294967296.0,
                                    1e-42,
                                    1e300,
                                    __builtin_inf(),
                                    __builtin_nan("")};
    uint64_t bits = interesting_bits(type == TYPE_I64 ? 64 : 32);
    double wide = below(2) ? (double)(int32_t)bits / 8 : floats[below(sizeof floats / sizeof *floats)];
    float narrow = (float)wide;
    put(type == TYPE_F32   ? (void *)&narrow
        : type == TYPE_F64 ? (void *)&wide
                           : &bits,
        type == TYPE_I32 || type == TYPE_F32 ? 4 : 8);
}

static void constant(wasm_type type)
{
    opcode(type == TYPE_V128 ? WASM_V128_CONST : WASM_I32_CONST + TYPE_I32 - type);
    if (type == TYPE_I32 || type == TYPE_I64) {
        number(type == TYPE_I32 ? (int32_t)interesting_bits(32) : (int64_t)interesting_bits(64));
    } else if (type == TYPE_V128) {
        wasm_type lane = (wasm_type)(TYPE_I32 - below(4));
        for (const uint8_t *end = g.next + 16; g.next < end;)
            put_lane(lane);
    } else {
        put_lane(type);
    }
}

static uint32_t temporary(wasm_type type)
{
    return g.signatures[g.current].parameter_count + (TYPE_I32 - type) * g.locals_per_type;
}

static uint32_t local(wasm_type type)
{
    const signature *own = &g.signatures[g.current];
    uint32_t index = below(MAX_PARAMETERS);
    return index < own->parameter_count && own->parameters[index] == type
               ? index
               : temporary(type) + below(g.locals_per_type);
}

static void masked(uint32_t mask, int depth)
{
    expression(TYPE_I32, depth);
    with_number(WASM_I32_CONST, (int32_t)mask);
    opcode(I32_AND);
}

static void address(int depth)
{
    masked(one_in(150) ? UINT32_MAX : one_in(50) ? 0xffff : 0x7f, depth);
}

/* Replaces NaN, whose bits wasm leaves open, by 0: lane by lane, and in the temporary too. */
static void hide_nan(wasm_shape shape)
{
    wasm_type type = shape == SHAPE_F32 ? TYPE_F32 : shape == SHAPE_F64 ? TYPE_F64 : TYPE_V128;
    with_number(WASM_LOCAL_TEE, temporary(type));
    if (type != TYPE_V128) {
        opcode(type == TYPE_F32 ? WASM_F32_CONST : WASM_F64_CONST);
        put(&(uint64_t){0}, type == TYPE_F32 ? 4 : 8);
    }
    with_number(WASM_LOCAL_GET, temporary(type));
    with_number(WASM_LOCAL_GET, temporary(type));
    opcode(shape == SHAPE_F32     ? F32_EQ
           : shape == SHAPE_F64   ? F64_EQ
           : shape == SHAPE_F32X4 ? F32X4_EQ
                                  : F64X2_EQ);
    opcode(type == TYPE_V128 ? V128_AND : WASM_SELECT);
    with_number(WASM_LOCAL_TEE, temporary(type));
}

static void row_immediates(const wasm_opcode *row)
{
    if (row->access_size) {
        number(0);
        number(one_in(400) ? choice() : below(40));
    }
    if (row->lane_count)
        BYTES((uint8_t)below(row->lane_count));
    uint32_t width = 1u << below(4), lane = 0;
    for (uint32_t i = 0; row->has_bytes && i < 16; i++) {
        lane = i % width ? lane + 1 : below(32 / width) * width;
        BYTES((uint8_t)lane);
    }
}

/* An instruction of opcodes.def with this result, which is TYPE_NONE for a store. */
static void table_row(wasm_type result, int depth)
{
    uint32_t codes[WASM_OPCODE_COUNT], count = 0;
    bool may_trap = one_in(20);
    for (uint32_t code = 0; code < WASM_OPCODE_COUNT; code++)
        if (wasm_opcodes[code].form != FORM_NONE && wasm_opcodes[code].result == result &&
            (may_trap || wasm_opcodes[code].form != FORM_TRUNCATE))
            codes[count++] = code;
    uint32_t code = codes[below(count)];
    const wasm_opcode *row = &wasm_opcodes[code];
    for (uint32_t i = 0; i < row->operand_count; i++) {
        if (row->access_size && !i)
            address(depth);
        else
            expression(row->operands[i], depth);
    }
    if (row->form == FORM_DIVIDE && !may_trap) {
        with_number(result == TYPE_I32 ? WASM_I32_CONST : WASM_I64_CONST, 1 << below(4));
        opcode(result == TYPE_I32 ? I32_OR : I64_OR);
    }
    opcode(code);
    row_immediates(row);
    bool is_float = row->shape == SHAPE_F32 || row->shape == SHAPE_F64 || row->shape >= SHAPE_F32X4;
    bool only_moves =
        row->operation == OPERATION_MOVE || row->form == FORM_COMPARE || row->form == FORM_V_COMPARE;
    if (is_float && !only_moves)
        hide_nan((wasm_shape)row->shape);
}

static void leave_function(int depth)
{
    const signature *own = &g.signatures[g.current];
    for (uint32_t i = 0; i < own->result_count; i++)
        expression(own->results[i], depth);
    opcode(WASM_RETURN);
}

static void spend_fuel(void)
{
    BYTES(WASM_GLOBAL_GET, FUEL, WASM_I32_CONST, 0x7f, I32_ADD, WASM_GLOBAL_SET, FUEL);
    BYTES(WASM_GLOBAL_GET, FUEL, WASM_I32_CONST, 0, I32_LT_S, WASM_IF, VOID);
    leave_function(0);
    opcode(WASM_END);
}

static void block_body(wasm_type type, int depth)
{
    statements(depth);
    if (type != VOID)
        expression(type, depth);
}

static void structure(wasm_type type, int depth)
{
    uint8_t kind = (uint8_t)(WASM_BLOCK + below(3));
    if (kind == WASM_IF)
        expression(TYPE_I32, depth);
    BYTES(kind, type);
    g.labels[g.label_count++] = kind == WASM_LOOP ? VOID : type;
    if (kind == WASM_LOOP) {
        spend_fuel();
        statements(depth);
        BYTES(WASM_GLOBAL_GET, FUEL, WASM_I32_CONST, (uint8_t)(1 + below(12)), I32_REM_U, WASM_BR_IF, 0);
    }
    block_body(type, depth);
    if (kind == WASM_IF && (type != VOID || below(2))) {
        opcode(WASM_ELSE);
        block_body(type, depth);
    }
    g.label_count--;
    opcode(WASM_END);
}

static wasm_type label_type(uint32_t label)
{
    return g.labels[g.label_count - 1 - label];
}

static void branch(int depth)
{
    uint32_t label = below(g.label_count), kind = below(8), count = below(6);
    wasm_type type = label_type(label);
    if (type != VOID)
        expression(type, depth);
    if (kind == 7) {
        with_number(WASM_BR, label);
    } else if (kind >= 5) {
        masked(below(2) ? 7 : UINT32_MAX, depth);
        with_number(WASM_BR_TABLE, count);
        for (uint32_t i = 0; i <= count; i++) {
            uint32_t other = below(g.label_count);
            number(label_type(other) == type ? other : label);
        }
    } else {
        expression(TYPE_I32, depth);
        with_number(WASM_BR_IF, label);
        if (type != VOID)
            with_number(WASM_LOCAL_SET, local(type));
    }
}

/* Element n of the table is function n, and the one after the last is null. */
static void call(int depth)
{
    uint32_t callee = g.current + 1 + below(g.function_count - g.current - 1);
    const signature *wanted = &g.signatures[callee];
    for (uint32_t i = 0; i < wanted->parameter_count; i++)
        expression(wanted->parameters[i], depth);
    if (below(3) < 2) {
        with_number(WASM_CALL, callee);
    } else {
        masked(one_in(30) ? 3 : 0, depth);
        with_number(WASM_I32_CONST, callee);
        BYTES(I32_ADD, WASM_CALL_INDIRECT, (uint8_t)callee, 0);
    }
    for (uint32_t i = wanted->result_count; i--;)
        with_number(WASM_LOCAL_SET, local(wanted->results[i]));
}

static void bulk(int depth)
{
    address(depth);
    address(depth);
    if (below(2))
        masked(0x7f, depth);
    else
        with_number(WASM_I32_CONST, below(70));
    if (below(2))
        BYTES(WASM_MISC_PREFIX, WASM_MEMORY_COPY & 0xff, 0, 0);
    else
        BYTES(WASM_MISC_PREFIX, WASM_MEMORY_FILL & 0xff, 0);
    if (one_in(8))
        BYTES(WASM_I32_CONST, 1, WASM_MEMORY_GROW, 0, WASM_MEMORY_SIZE, 0, I32_ADD, WASM_GLOBAL_SET, 0);
}

static void statement(int depth)
{
    wasm_type type = any_type();
    uint32_t kind = below(16);
    if (kind >= 14 && g.current + 1 < g.function_count) {
        call(depth);
    } else if (kind == 13) {
        (one_in(6) ? leave_function : bulk)(depth);
    } else if (kind >= 11 && g.label_count) {
        branch(depth);
    } else if (kind >= 8) {
        structure(VOID, depth);
    } else if (kind >= 6) {
        table_row(TYPE_NONE, depth);
    } else {
        expression(type, depth);
        with_number(kind == 5 ? WASM_GLOBAL_SET : WASM_LOCAL_SET,
                    kind == 5 ? (uint32_t)(TYPE_I32 - type) : local(type));
    }
}

static void statements(int depth)
{
    for (uint32_t count = below(5); count && depth > 0 && g.budget-- > 0; count--)
        statement(depth - 1);
}

static void expression(wasm_type type, int depth)
{
    uint32_t kind = below(depth > 0 && g.budget-- > 0 ? 20 : 7);
    if (kind < 2) {
        constant(type);
    } else if (kind < 6) {
        with_number(WASM_LOCAL_GET, local(type));
    } else if (kind == 6) {
        with_number(WASM_GLOBAL_GET, TYPE_I32 - type);
    } else if (kind < 17) {
        table_row(type, depth - 1);
    } else if (kind == 17) {
        expression(type, depth - 1);
        with_number(WASM_LOCAL_TEE, local(type));
    } else if (kind == 18) {
        expression(type, depth - 1);
        expression(type, depth - 1);
        expression(TYPE_I32, depth - 1);
        opcode(WASM_SELECT);
    } else {
        structure(type, depth - 1);
    }
}

/* Stores a local or a global where the test will see it. */
static void expose(uint32_t getter, uint32_t index, wasm_type type, uint32_t place)
{
    with_number(WASM_I32_CONST, place);
    with_number(getter, index);
    opcode(type == TYPE_V128 ? V128_STORE : I32_STORE + TYPE_I32 - type);
    BYTES(0, 0);
}

static void function_body(void)
{
    uint8_t *start = begin_size();
    g.locals_per_type = 1 + below(g.current ? 3 : 12);
    g.budget = (int)below(one_in(3) ? 8 : 300);
    number(TYPES);
    for (int i = 0; i < TYPES; i++)
        BYTES((uint8_t)g.locals_per_type, (uint8_t)(TYPE_I32 - i));
    if (!g.current) {
        for (int i = 0; i < TYPES; i++)
            expose(WASM_GLOBAL_GET, (uint32_t)i, (wasm_type)(TYPE_I32 - i), 128 + 16 * (uint32_t)i);
        with_number(WASM_I32_CONST, 150);
        BYTES(WASM_GLOBAL_SET, FUEL);
    }
    for (uint32_t round = below(8); round; round--)
        statements(2 + (int)below(MAX_DEPTH - 1));
    for (uint32_t i = 0; i < TYPES * g.locals_per_type; i++)
        if (!g.current && below(4))
            expose(WASM_LOCAL_GET, temporary(TYPE_I32) + i, (wasm_type)(TYPE_I32 - i / g.locals_per_type),
                   256 + 16 * i);
    leave_function(2);
    opcode(WASM_END);
    end_size(start);
}

static uint8_t *begin_section(uint8_t id, uint32_t count)
{
    BYTES(id);
    uint8_t *start = begin_size();
    number(count);
    return start;
}

static void type_section(void)
{
    uint8_t *start = begin_section(1, g.function_count);
    for (uint32_t index = 0; index < g.function_count; index++) {
        signature *s = &g.signatures[index];
        s->parameter_count = index ? below(MAX_PARAMETERS + 1) : TYPES;
        s->result_count = below(MAX_RESULTS + 1);
        for (uint32_t i = 0; i < s->parameter_count; i++)
            s->parameters[i] = index ? any_type() : (wasm_type)(TYPE_I32 - i);
        for (uint32_t i = 0; i < s->result_count; i++)
            s->results[i] = any_type();
        BYTES(0x60, (uint8_t)s->parameter_count);
        put(s->parameters, s->parameter_count);
        number(s->result_count);
        put(s->results, s->result_count);
    }
    end_size(start);
}

static void function_indexes(void)
{
    for (uint32_t index = 0; index < g.function_count; index++)
        number(index);
}

wasm_bytes generate_module(const uint32_t *choices, size_t count)
{
    g.choices = choices;
    g.choices_end = choices + count;
    g.next = g.bytes;
    g.function_count = 1 + below(MAX_FUNCTIONS);
    BYTES(0, 'a', 's', 'm', 1, 0, 0, 0);
    type_section();
    uint8_t *start = begin_section(3, g.function_count);
    function_indexes();
    end_size(start);
    BYTES(4, 4, 1, TYPE_FUNCREF, 0, (uint8_t)(g.function_count + 1));
    BYTES(5, 4, 1, 1, 1, 3);
    start = begin_section(6, TYPES + 1);
    for (int i = 0; i <= TYPES; i++) {
        BYTES((uint8_t)(TYPE_I32 - i % TYPES), 1);
        constant((wasm_type)(TYPE_I32 - i % TYPES));
        opcode(WASM_END);
    }
    end_size(start);
    BYTES(7, 16, 2, 3, 'r', 'u', 'n', 0, 0, 6, 'm', 'e', 'm', 'o', 'r', 'y', 2, 0);
    start = begin_section(9, 1);
    BYTES(0, WASM_I32_CONST, 0, WASM_END, (uint8_t)g.function_count);
    function_indexes();
    end_size(start);
    start = begin_section(10, g.function_count);
    for (g.current = 0; g.current < g.function_count; g.current++)
        function_body();
    end_size(start);
    return (wasm_bytes){g.bytes, (uint32_t)(g.next - g.bytes)};
}
