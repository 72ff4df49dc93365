/* Four instructions in five are plain: they have at most two operands and one result, all numbers, and one
 * immediate that needs a look. Choosing among them by a branch costs more than checking them does, so here a
 * table describes each, and all take one path.
 * This accepts only what validate.c would, and leaves every refusal to that. */
#include "hosts/wasm/vm/operands.h"

#include <pthread.h>

/* In types: the one that the byte after the opcode stands for. */
enum { NAMED = 0x80 };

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
    describe(WASM_I64_CONST, 7, NAMES_NOTHING, 0, 0, TYPE_I64);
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

/* Of a plain instruction, from its first eight bytes. The next one waits for this, so it uses no table. */
static inline uint32_t length_of(uint64_t bytes)
{
    uint32_t opcode = bytes & 0xff;
    uint64_t last_bytes = ~bytes & UINT64_C(0x8080808080808000);
    /* By the signs of differences, since a compiler would branch on comparisons. */
    uint64_t has_no_number = ((uint64_t)WASM_I64_CONST - opcode) >> 63 << 7 | UINT64_C(1) << 63;
    uint64_t skips_alignment = (WASM_I32_LOAD - 1 - opcode) & (opcode - WASM_MEMORY_SIZE) & 0x8000;
    return (uint32_t)__builtin_ctzll((last_bytes & ~skips_alignment) | has_no_number) / 8 + 1;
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
    ptrdiff_t left = v->reader.end - next - (ptrdiff_t)sizeof(uint64_t), room = highest_top(v) - top;
    for (const uint8_t *end = next + (left < 0 ? 0 : left < room ? left : room); next < end;) {
        uint64_t bytes;
        memcpy(&bytes, next, sizeof bytes);
        const plain_row *row = &rows[bytes & 0xff];
        uint32_t length = length_of(bytes);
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
    }
    v->reader.next = next;
    v->top = top;
}
