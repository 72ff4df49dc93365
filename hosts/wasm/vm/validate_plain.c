/* Four instructions in five are plain: they have at most two operands and one result, all numbers, and one
 * immediate that needs a look. Choosing among them by a branch costs more than checking them does, so here a
 * table describes each, and all take one path.
 * This accepts only what validate.c would, and leaves every refusal to that. */
#include "hosts/wasm/vm/operands.h"

#include <pthread.h>

/* In types: the one that the byte after the opcode stands for. */
enum { NAMED = 0x80 };
enum { LONGEST_PLAIN = 7 };

typedef struct {
    uint8_t longest; /* in bytes: a number that is any longer may overflow. 0 unless it is plain */
    uint8_t names;   /* a wasm_plain_names */
    uint8_t pops;
    int8_t growth;
    int8_t checks[2];    /* all ones for the top operand and the one below it, if they are popped */
    uint8_t operands[2]; /* likewise, their types */
    uint8_t result;
} __attribute__((aligned(16))) plain_row;

static plain_row rows[256];

static void describe(uint32_t opcode, uint8_t longest, uint8_t names, uint8_t below, uint8_t top,
                     uint8_t result)
{
    int pops = (below != 0) + (top != 0);
    rows[opcode] = (plain_row){
        longest,      names, (uint8_t)pops, (int8_t)((result != 0) - pops), {top ? -1 : 0, below ? -1 : 0},
        {top, below}, result};
}

static void describe_all(void)
{
    for (uint32_t opcode = 0; opcode < WASM_GC_PREFIX; opcode++) {
        const wasm_opcode *row = &wasm_opcodes[opcode];
        if (row->form != FORM_NONE)
            describe(opcode, row->access_size ? 6 : 1,
                     row->access_size ? NAMES_ALIGNMENT + __builtin_ctz(row->access_size) : NAMES_NOTHING,
                     row->operand_count == 2 ? row->operands[0] : 0, row->operands[row->operand_count - 1],
                     row->result);
    }
    describe(WASM_LOCAL_GET, 2, NAMES_LOCAL, 0, 0, NAMED);
    describe(WASM_LOCAL_SET, 2, NAMES_LOCAL, 0, NAMED, 0);
    describe(WASM_LOCAL_TEE, 2, NAMES_LOCAL, 0, NAMED, NAMED);
    describe(WASM_GLOBAL_GET, 2, NAMES_GLOBAL, 0, 0, NAMED);
    describe(WASM_GLOBAL_SET, 2, NAMES_MUTABLE_GLOBAL, 0, NAMED, 0);
    describe(WASM_I32_CONST, 5, NAMES_NOTHING, 0, 0, TYPE_I32);
    describe(WASM_I64_CONST, LONGEST_PLAIN, NAMES_NOTHING, 0, 0, TYPE_I64);
}

static uint8_t plain_type(wasm_value_type type)
{
    return wasm_is_reference(type) ? TYPE_NONE : (uint8_t)type;
}

void wasm_plain_start_code(wasm_validator *v)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const wasm_module *module = v->module;
    pthread_once(&once, describe_all);
    v->measured_end = module->file.bytes;
    memset(v->named[NAMES_NOTHING], TYPE_I32, sizeof *v->named);
    for (uint32_t i = 0; i < module->counts[WASM_KIND_GLOBAL] && i < WASM_ONE_BYTE_NUMBERS; i++) {
        v->named[NAMES_GLOBAL][i] = plain_type(module->globals[i].type);
        v->named[NAMES_MUTABLE_GLOBAL][i] =
            module->globals[i].is_mutable ? v->named[NAMES_GLOBAL][i] : TYPE_NONE;
    }
    if (module->counts[WASM_KIND_MEMORY] && module->memories->address_type == TYPE_I32)
        for (uint32_t log2 = 0; NAMES_ALIGNMENT + log2 < NAMES_COUNT; log2++)
            memset(v->named[NAMES_ALIGNMENT + log2], TYPE_I32, log2 + 1);
}

void wasm_plain_start_function(wasm_validator *v)
{
    memset(v->named[NAMES_LOCAL], TYPE_NONE, WASM_ONE_BYTE_NUMBERS);
    for (uint32_t i = 0; i < v->local_count && i < WASM_ONE_BYTE_NUMBERS; i++)
        v->named[NAMES_LOCAL][i] = plain_type(v->locals[i]);
}

typedef uint8_t byte_vector __attribute__((vector_size(16)));

static inline byte_vector bytes_at(const uint8_t *place)
{
    byte_vector bytes;
    memcpy(&bytes, place, sizeof bytes);
    return bytes;
}

/* Each instruction waits for the length of the one before. So that is worked out ahead, for every byte as if
 * a plain instruction began there. */
static void measure_from(wasm_validator *v, const uint8_t *start)
{
    ptrdiff_t left = v->module->file.bytes + v->module->file.size - start - LONGEST_PLAIN;
    ptrdiff_t count = left < 0 ? 0 : left < MEASURED_BYTES ? left & -sizeof(byte_vector) : MEASURED_BYTES;
    v->measured = start;
    v->measured_end = start + count;
    for (ptrdiff_t i = 0; i < count; i += sizeof(byte_vector)) {
        byte_vector opcodes = bytes_at(start + i);
        byte_vector goes_on = (byte_vector)(opcodes <= WASM_I64_CONST), lengths = 1 - goes_on;
        byte_vector has_alignment = (byte_vector)((opcodes >= WASM_I32_LOAD) & (opcodes < WASM_MEMORY_SIZE));
        goes_on &= has_alignment | (byte_vector)(bytes_at(start + i + 1) >= WASM_ONE_BYTE_NUMBERS);
        lengths -= goes_on;
#pragma GCC unroll 8
        for (int byte = 2; byte < LONGEST_PLAIN; byte++) {
            goes_on &= (byte_vector)(bytes_at(start + i + byte) >= WASM_ONE_BYTE_NUMBERS);
            lengths -= goes_on;
        }
        memcpy(v->lengths + i, &lengths, sizeof lengths);
    }
}

static inline uint8_t resolve(uint8_t type, uint8_t named)
{
    return (type & ~NAMED) | (named & (uint8_t)((int8_t)type >> 7));
}

void wasm_validate_plain(wasm_validator *v)
{
    const uint8_t *next = v->reader.next;
    wasm_value_type *top = v->top;
    const wasm_value_type *floor = v->floor;
    if (next >= v->measured_end)
        measure_from(v, next);
    ptrdiff_t left = v->reader.end - next - LONGEST_PLAIN, room = highest_top(v) - top;
    left = left < v->measured_end - next ? left : v->measured_end - next;
    const uint8_t *measured = v->lengths + (next - v->measured);
    for (const uint8_t *end = next + (left < 0 ? 0 : left < room ? left : room); next < end;) {
        const plain_row *row = &rows[*next];
        size_t length = *measured;
        if (length > row->longest)
            break;
        uint8_t named = v->named[row->names][next[1]];
        wasm_value_type *lowest = top - row->pops;
        if (!named || lowest < floor ||
            (top[-1] ^ resolve(row->operands[0], named)) & (wasm_value_type)row->checks[0] ||
            (top[-2] ^ row->operands[1]) & (wasm_value_type)row->checks[1])
            break;
        *lowest = resolve(row->result, named);
        top += row->growth;
        next += length;
        measured += length;
    }
    v->reader.next = next;
    v->top = top;
}
