/* Generates throws and handlers, in both forms. Tag 0 holds an i32, and tag 1 an i64 and a v128. */
#include "hosts/wasm/tests/random/generator.h"

static void open_block(uint8_t kind, wasm_type type)
{
    BYTES(kind, type);
    g.labels[g.label_count++] = type;
}

static void close_block(void)
{
    opcode(WASM_END);
    g.label_count--;
}

/* Opens an `if`, which the caller fills and closes. */
static void sometimes(int depth)
{
    masked(3, depth);
    opcode(WASM_I32_EQZ);
    open_block(WASM_IF, VOID);
}

static void throw_new(int depth)
{
    uint32_t tag = below(2);
    sometimes(depth);
    expression(tag ? TYPE_I64 : TYPE_I32, depth);
    if (tag)
        expression(TYPE_V128, depth);
    with_number(WASM_THROW, tag);
    close_block();
}

static void body(int depth)
{
    statements(depth);
    if (below(2))
        throw_new(depth - 1);
}

static void try_table(int depth)
{
    uint32_t exception = first_reference() + REFERENCE_LOCALS, catches_all = below(2);
    open_block(WASM_BLOCK, VOID);
    open_block(WASM_BLOCK, EXNREF);
    open_block(WASM_BLOCK, TYPE_I32);
    open_block(WASM_TRY_TABLE, VOID);
    BYTES((uint8_t)(1 + catches_all), 0, 0, 0);
    if (catches_all)
        BYTES(WASM_CLAUSE_ALL | WASM_CLAUSE_KEEPS, 1);
    body(depth);
    close_block();
    with_number(WASM_BR, 2);
    close_block();
    with_number(WASM_LOCAL_SET, local(TYPE_I32));
    statements(depth);
    with_number(WASM_BR, 1);
    close_block();
    with_number(WASM_LOCAL_SET, exception);
    statements(depth);
    sometimes(depth);
    with_number(WASM_LOCAL_GET, exception);
    opcode(WASM_THROW_REF);
    close_block();
    close_block();
}

static void legacy_try(int depth)
{
    wasm_type type = below(2) ? VOID : any_type();
    open_block(WASM_TRY, type);
    body(depth);
    if (type != VOID)
        expression(type, depth);
    if (one_in(4)) {
        g.label_count--;
        with_number(WASM_DELEGATE, below(g.label_count + 1));
    } else {
        for (uint32_t arm = below(2), end = 1 + below(2); arm < end; arm++) {
            opcode(arm ? WASM_CATCH_ALL : WASM_CATCH);
            if (!arm) {
                number(1);
                with_number(WASM_LOCAL_SET, local(TYPE_V128));
                with_number(WASM_LOCAL_SET, local(TYPE_I64));
            }
            statements(depth);
            sometimes(depth);
            with_number(WASM_RETHROW, 1);
            close_block();
            if (type != VOID)
                expression(type, depth);
        }
        close_block();
    }
    if (type != VOID)
        with_number(WASM_LOCAL_SET, local(type));
}

void exception_statement(int depth)
{
    uint32_t kind = below(g.current ? 4 : 9);
    (kind < 1 ? throw_new : kind % 2 ? try_table : legacy_try)(depth);
}
