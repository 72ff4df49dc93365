/* Generates functions as trees of statements and expressions, whose operations come from opcodes.def.
 * A function calls only later ones, and each loop spends from a global supply of fuel. */
#include "hosts/wasm/tests/random/generate.h"

#include "hosts/wasm/tests/random/generator.h"

generator g;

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

uint32_t local(wasm_type type)
{
    const signature *own = &g.signatures[g.current];
    uint32_t index = below(MAX_PARAMETERS);
    return index < own->parameter_count && own->parameters[index] == type
               ? index
               : temporary(type) + below(g.locals_per_type);
}

uint32_t first_reference(void)
{
    return temporary(TYPE_I32) + TYPES * g.locals_per_type;
}

void masked(uint32_t mask, int depth)
{
    expression(TYPE_I32, depth);
    with_number(WASM_I32_CONST, (int32_t)mask);
    opcode(I32_AND);
}

static uint32_t any_memory(void)
{
    return g.second_memory && below(2);
}

static void widen_for(uint32_t memory)
{
    enum { I64_EXTEND_I32_S = 0xac };
    if (memory && g.second_memory == TYPE_I64)
        opcode(I64_EXTEND_I32_S);
}

static void address(uint32_t memory, int depth)
{
    masked(one_in(150) ? UINT32_MAX : one_in(50) ? 0xffff : 0x7f, depth);
    widen_for(memory);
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

static void row_immediates(const wasm_opcode *row, uint32_t memory)
{
    if (row->access_size) {
        number(memory ? WASM_NAMES_MEMORY : 0);
        if (memory)
            number(memory);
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
    uint32_t code = codes[below(count)], memory = any_memory();
    const wasm_opcode *row = &wasm_opcodes[code];
    for (uint32_t i = 0; i < row->operand_count; i++) {
        if (row->access_size && !i)
            address(memory, depth);
        else
            expression(row->operands[i], depth);
    }
    if (row->form == FORM_DIVIDE && !may_trap) {
        with_number(result == TYPE_I32 ? WASM_I32_CONST : WASM_I64_CONST, 1 << below(4));
        opcode(result == TYPE_I32 ? I32_OR : I64_OR);
    }
    opcode(code);
    row_immediates(row, memory);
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
    if (type == EXNREF)
        return;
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
    const signature *wanted = &g.signatures[callee], *own = &g.signatures[g.current];
    for (uint32_t i = 0; i < wanted->parameter_count; i++)
        expression(wanted->parameters[i], depth);
    bool is_tail = g.has_tail_calls && one_in(3) && wanted->result_count == own->result_count &&
                   !memcmp(wanted->results, own->results, own->result_count);
    uint32_t way = below(4);
    if (way < 2) {
        with_number(is_tail ? WASM_RETURN_CALL : WASM_CALL, callee);
    } else if (way == 2) {
        masked(one_in(30) ? 3 : 0, depth);
        with_number(WASM_I32_CONST, callee);
        BYTES(I32_ADD, is_tail ? WASM_RETURN_CALL_INDIRECT : WASM_CALL_INDIRECT, (uint8_t)callee, 0);
    } else {
        with_number(one_in(60) ? WASM_REF_NULL : WASM_REF_FUNC, callee);
        with_number(is_tail ? WASM_RETURN_CALL_REF : WASM_CALL_REF, callee);
    }
    for (uint32_t i = wanted->result_count; i--;)
        with_number(WASM_LOCAL_SET, local(wanted->results[i]));
}

static void bulk(int depth)
{
    bool is_copy = below(2);
    uint32_t to = any_memory(), from = is_copy ? any_memory() : 0;
    address(to, depth);
    address(from, depth);
    if (below(2))
        masked(0x7f, depth);
    else
        with_number(WASM_I32_CONST, below(70));
    widen_for(to && (from || !is_copy));
    with_number(is_copy ? WASM_MEMORY_COPY : WASM_MEMORY_FILL, to);
    if (is_copy)
        number(from);
    if (!one_in(8))
        return;
    bool is_wide = to && g.second_memory == TYPE_I64;
    BYTES(WASM_I32_CONST + is_wide, 1, WASM_MEMORY_GROW, (uint8_t)to, WASM_MEMORY_SIZE, (uint8_t)to,
          is_wide ? WASM_I64_ADD : I32_ADD, WASM_GLOBAL_SET, is_wide);
}

static void statement(int depth)
{
    wasm_type type = any_type();
    uint32_t kind = below(16), newer = below(8);
    if (newer == 7 && g.has_exceptions) {
        exception_statement(depth);
    } else if (newer >= 5 && g.has_objects) {
        object_statement(depth);
    } else if (kind >= 14 && g.current + 1 < g.function_count) {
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

void statements(int depth)
{
    for (uint32_t count = below(5); count && depth > 0 && g.budget-- > 0; count--)
        statement(depth - 1);
}

void expression(wasm_type type, int depth)
{
    uint32_t kind = below(depth > 0 && g.budget-- > 0 ? 20 : 7);
    if (kind < 2) {
        constant(type);
    } else if (kind < 6) {
        with_number(WASM_LOCAL_GET, local(type));
    } else if (kind == 6) {
        with_number(WASM_GLOBAL_GET, TYPE_I32 - type);
    } else if (kind < 9 && g.has_objects) {
        object_expression(type, depth - 1);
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
    number(TYPES + 2);
    for (int i = 0; i < TYPES; i++)
        BYTES((uint8_t)g.locals_per_type, (uint8_t)(TYPE_I32 - i));
    BYTES(REFERENCE_LOCALS, ANYREF, 1, EXNREF);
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
    uint8_t *start = begin_section(1, g.function_count + FURTHER_TYPES);
    for (uint32_t index = 0; index < g.function_count; index++) {
        signature *s = &g.signatures[index];
        s->parameter_count = index ? below(MAX_PARAMETERS + 1) : TYPES;
        s->result_count = below(MAX_RESULTS + 1);
        for (uint32_t i = 0; i < s->parameter_count; i++)
            s->parameters[i] = index ? any_type() : (wasm_type)(TYPE_I32 - i);
        for (uint32_t i = 0; i < s->result_count; i++)
            s->results[i] = any_type();
        if (index && g.has_tail_calls && below(4)) {
            s->result_count = s[-1].result_count;
            memcpy(s->results, s[-1].results, sizeof s->results);
        }
        BYTES(0x60, (uint8_t)s->parameter_count);
        put(s->parameters, s->parameter_count);
        number(s->result_count);
        put(s->results, s->result_count);
    }
    object_types();
    BYTES(0x60, 1, TYPE_I32, 0, 0x60, 2, TYPE_I64, TYPE_V128, 0);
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
    g.has_exceptions = one_in(3);
    g.has_tail_calls = one_in(3);
    g.has_objects = one_in(3);
    g.second_memory = one_in(3) ? (wasm_type)(TYPE_I32 - below(2)) : TYPE_NONE;
    BYTES(0, 'a', 's', 'm', 1, 0, 0, 0);
    type_section();
    uint8_t *start = begin_section(3, g.function_count);
    function_indexes();
    end_size(start);
    BYTES(4, 4, 1, TYPE_REF, 0, (uint8_t)(g.function_count + 1));
    if (g.second_memory)
        BYTES(5, 7, 2, 1, 1, 3, g.second_memory == TYPE_I64 ? 5 : 1, 1, 2);
    else
        BYTES(5, 4, 1, 1, 1, 3);
    BYTES(13, 5, 2, 0, (uint8_t)(g.function_count + NARROW_TAG), 0, (uint8_t)(g.function_count + WIDE_TAG));
    start = begin_section(6, ROOT + 1);
    for (int i = 0; i <= TYPES; i++) {
        BYTES((uint8_t)(TYPE_I32 - i % TYPES), 1);
        constant((wasm_type)(TYPE_I32 - i % TYPES));
        opcode(WASM_END);
    }
    BYTES(ANYREF, 1, WASM_GC_PREFIX, WASM_STRUCT_NEW_DEFAULT - WASM_STRUCT_NEW, (uint8_t)g.function_count,
          WASM_END);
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
