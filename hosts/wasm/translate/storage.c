#include "hosts/wasm/translate/storage.h"

#include "hosts/wasm/translate/slots.h"
#include "hosts/wasm/vm/linear_memory.h"

enum { MAX_INLINE_BYTES = 64, MEMORY_FLAGS = GRAFT_MAY_TRAP | GRAFT_UNALIGNED };

static uint32_t size_of(graft_type type)
{
    return type >= GRAFT_I8X16                      ? 16
           : type == GRAFT_I64 || type == GRAFT_F64 ? 8
           : type == GRAFT_I8                       ? 1
           : type == GRAFT_I16                      ? 2
                                                    : 4;
}

/* Where pointers are 32 bits, so is any size, and its low half comes first. */
static graft_value memory_size(translator *t)
{
    return load_data(t, GRAFT_PTR, &t->instance->memory->size, ALIAS_LAYOUT, 0);
}

/* Checks that `extent` bytes from `index` lie in the memory or in its guard pages. A reservation that covers
 * every index needs no check, and a smaller one a comparison with a constant. */
static void check_bounds(translator *t, graft_value index, uint64_t extent)
{
    const wasm_memory *memory = t->instance->memory;
    uint64_t largest = memory->reserved      ? memory->reserved
                       : sizeof(void *) == 8 ? UINT64_C(1) << 32
                                             : INT32_MAX;
    if (memory->reserved + WASM_GUARD_SIZE >= UINT32_MAX + extent)
        return;
    graft_value holds;
    if (extent > largest) {
        holds = INTEGER(GRAFT_I32, 0);
    } else if (memory->reserved) {
        holds = OP2K(GRAFT_ULT, index, (int64_t)(extent <= WASM_GUARD_SIZE ? largest : largest - extent + 1));
    } else {
        /* A memory never shrinks, so the difference can be negative only if it is now. */
        graft_value size = memory_size(t);
        if (extent > memory->size)
            trap_unless(t, OP2K(GRAFT_UGE, size, (int64_t)extent), WASM_TRAP_MEMORY_BOUNDS);
        holds = OP2(GRAFT_ULE, index, OP2K(GRAFT_SUB, size, (int64_t)extent));
    }
    trap_unless(t, holds, WASM_TRAP_MEMORY_BOUNDS);
}

/* The address of an access; what it leaves in `offset` fits an instruction. */
static graft_value locate_access(translator *t, graft_type type, graft_value index, uint32_t *offset)
{
    const wasm_memory *memory = t->instance->memory;
    index = CONVERT(GRAFT_ZEXT, GRAFT_PTR, index);
    check_bounds(t, index, (uint64_t)*offset + size_of(type));
    graft_value base = memory->reserved ? t->anchor : load_data(t, GRAFT_PTR, &memory->base, ALIAS_LAYOUT, 0);
    graft_value address = OP2(GRAFT_ADD, base, index);
    if (*offset > INT32_MAX / 2) {
        address = OP2K(GRAFT_ADD, address, *offset);
        *offset = 0;
    }
    return address;
}

graft_value load_memory(translator *t, graft_type type, graft_value index, uint32_t offset)
{
    graft_value address = locate_access(t, type, index, &offset);
    return t->api->load(t->b, type, address, (int32_t)offset, ALIAS_MEMORY, MEMORY_FLAGS);
}

void store_memory(translator *t, graft_type type, graft_value index, uint32_t offset, graft_value value)
{
    graft_value address = locate_access(t, type, index, &offset);
    t->api->store(t->b, address, (int32_t)offset, value, ALIAS_MEMORY, MEMORY_FLAGS);
}

static graft_value table_size(translator *t, const wasm_table *table)
{
    bool is_fixed = table->size == table->declared.limits.maximum;
    return is_fixed ? INTEGER(GRAFT_I32, table->size)
                    : load_data(t, GRAFT_I32, &table->size, ALIAS_LAYOUT, 0);
}

static graft_value locate_element(translator *t, uint32_t table_index, graft_value index, wasm_outcome trap)
{
    const wasm_table *table = t->instance->tables[table_index];
    trap_unless(t, OP2(GRAFT_ULT, index, table_size(t, table)), trap);
    graft_value elements = load_data(t, GRAFT_PTR, &table->elements, ALIAS_LAYOUT, 0);
    return OP2(GRAFT_ADD, elements, OP2K(GRAFT_MUL, CONVERT(GRAFT_ZEXT, GRAFT_PTR, index), sizeof(void *)));
}

graft_value load_element(translator *t, uint32_t table, graft_value index, wasm_outcome trap)
{
    return t->api->load(t->b, GRAFT_PTR, locate_element(t, table, index, trap), 0, ALIAS_ELEMENTS, 0);
}

void translate_global(translator *t, const wasm_instruction *instruction)
{
    uint32_t index = instruction->c;
    const wasm_global *global = t->instance->globals[index];
    graft_type type = graft_type_of(global->type);
    graft_aliases aliases = index < t->instance->module->imported[WASM_KIND_GLOBAL] ? ALIAS_IMPORTED_GLOBALS
                                                                                    : ALIAS_GLOBAL(index);
    graft_bits bits = {0};
    memcpy(&bits, &global->value, size_of(type));
    if (instruction->opcode == WASM_GLOBAL_SET)
        store_data(t, &global->value, read_slot(t, instruction->a, type), aliases);
    else if (global->is_mutable)
        write_slot(t, instruction->to, type, load_data(t, type, &global->value, aliases, 0));
    else
        write_slot(t, instruction->to, type, t->api->constant(t->b, type, &bits));
}

/* Copies or fills a few bytes in pieces of one size, of which the last may overlap. Nothing may be written if
 * any byte is out of bounds, so all is read first, and the last piece is stored first. */
static void move_inline(translator *t, bool is_copy, const graft_value *operands, uint32_t count)
{
    static const graft_type types[] = {GRAFT_I8, GRAFT_I16, GRAFT_I32, GRAFT_I64, GRAFT_I32X4};
    uint32_t scale = 0, widest = sizeof(void *) == 8 ? 4 : 2;
    while (scale < widest && 2u << scale <= count)
        scale++;
    uint32_t size = 1u << scale, piece_count = (count + size - 1) / size;
    graft_type type = types[scale];
    graft_value pieces[MAX_INLINE_BYTES / 4],
        pattern = is_copy ? 0 : CONVERT(GRAFT_TRUNC, GRAFT_I8, operands[1]);
    if (!is_copy && size == 16)
        pattern = CONVERT(GRAFT_SPLAT, GRAFT_I8X16, pattern);
    else if (!is_copy)
        pattern = OP2K(GRAFT_MUL, CONVERT(GRAFT_ZEXT, type, pattern),
                       (int64_t)(UINT64_MAX / 255 >> (64 - 8 * size)));
    for (uint32_t i = 0; i < piece_count; i++)
        pieces[i] = is_copy ? load_memory(t, type, operands[1], i ? (i - 1) * size : count - size) : pattern;
    for (uint32_t i = 0; i < piece_count; i++)
        store_memory(t, type, operands[0], i ? (i - 1) * size : count - size, pieces[i]);
}

static void translate_move(translator *t, bool is_copy, const graft_value *operands)
{
    int64_t count;
    if (t->api->is_constant(t->b, operands[2], &count) && count > 0 && count <= MAX_INLINE_BYTES)
        move_inline(t, is_copy, operands, (uint32_t)count);
    else
        t->api->call(t->b, is_copy ? t->adapter->copy : t->adapter->fill, 0,
                     (graft_value[]){POINTER(t->instance), operands[0], operands[1], operands[2]}, NULL);
}

static graft_value call_bulk(translator *t, const wasm_instruction *instruction, const graft_value *operands)
{
    graft_value arguments[5] = {POINTER(t->instance), POINTER(instruction)};
    for (uint32_t i = 0; i < 3; i++)
        arguments[i + 2] =
            i < instruction->operand_count ? CONVERT(GRAFT_ZEXT, GRAFT_PTR, operands[i]) : POINTER(NULL);
    return CONVERT(GRAFT_TRUNC, GRAFT_I32, t->api->call(t->b, t->adapter->bulk, 0, arguments, NULL));
}

void translate_bulk(translator *t, const wasm_instruction *instruction)
{
    uint16_t opcode = instruction->opcode;
    uint32_t reference = opcode == WASM_TABLE_GROW                               ? 0
                         : opcode == WASM_TABLE_SET || opcode == WASM_TABLE_FILL ? 1
                                                                                 : UINT32_MAX;
    graft_value operands[3] = {0}, result = 0;
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        operands[i] =
            read_slot(t, instruction->a + i * sizeof(wasm_value), i == reference ? GRAFT_PTR : GRAFT_I32);
    switch (opcode) {
    case WASM_MEMORY_COPY:
    case WASM_MEMORY_FILL: translate_move(t, opcode == WASM_MEMORY_COPY, operands); break;
    case WASM_MEMORY_SIZE:
        result = CONVERT(GRAFT_TRUNC, GRAFT_I32, OP2K(GRAFT_UDIV, memory_size(t), WASM_PAGE_SIZE));
        break;
    case WASM_TABLE_SIZE: result = table_size(t, t->instance->tables[instruction->b]); break;
    case WASM_TABLE_GET: result = load_element(t, instruction->b, operands[0], WASM_TRAP_TABLE_BOUNDS); break;
    case WASM_TABLE_SET:
        t->api->store(t->b, locate_element(t, instruction->b, operands[0], WASM_TRAP_TABLE_BOUNDS), 0,
                      operands[1], ALIAS_ELEMENTS, 0);
        break;
    default: result = call_bulk(t, instruction, operands);
    }
    if (instruction->type != TYPE_NONE)
        write_slot(t, instruction->a, graft_type_of(instruction->type), result);
}
