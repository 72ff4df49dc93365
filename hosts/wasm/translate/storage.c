#include "hosts/wasm/translate/storage.h"

#include "hosts/wasm/runtime/helpers.h"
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
static graft_value memory_size(translator *t, const wasm_memory *memory)
{
    return load_data(t, GRAFT_PTR, &memory->size, ALIAS_LAYOUT, 0);
}

/* An index as wide as a pointer. One that does not fit is out of bounds. */
static graft_value as_word(translator *t, graft_value index, wasm_outcome trap)
{
    if (sizeof(void *) == 8 || GRAFT_EMIT(t, type_of, index) == GRAFT_I32)
        return convert(t, GRAFT_ZEXT, GRAFT_PTR, index);
    trap_unless(t, op2k(t, GRAFT_ULE, index, UINT32_MAX), trap);
    return convert(t, GRAFT_TRUNC, GRAFT_PTR, index);
}

/* Checks that `extent` bytes from `index` lie in the memory or in its guard pages. A reservation that covers
 * every index needs no check, and a smaller one a comparison with a constant. */
static void check_bounds(translator *t, const wasm_memory *memory, graft_value index, uint64_t extent)
{
    uint64_t largest = memory->reserved      ? memory->reserved
                       : sizeof(void *) == 8 ? (uint64_t)WASM_MAX_PAGES_64 * WASM_PAGE_SIZE
                                             : INT32_MAX;
    if (memory->limits.address_type == TYPE_I32 && memory->reserved + WASM_GUARD_SIZE >= UINT32_MAX + extent)
        return;
    graft_value holds;
    if (extent > largest) {
        holds = i32(t, 0);
    } else if (memory->reserved) {
        holds =
            op2k(t, GRAFT_ULT, index, (int64_t)(extent <= WASM_GUARD_SIZE ? largest : largest - extent + 1));
    } else {
        /* A memory never shrinks, so the difference can be negative only if it was at first. */
        graft_value size = memory_size(t, memory);
        if (extent > memory->limits.minimum * WASM_PAGE_SIZE)
            trap_unless(t, op2k(t, GRAFT_UGE, size, (int64_t)extent), WASM_TRAP_MEMORY_BOUNDS);
        holds = op2(t, GRAFT_ULE, index, op2k(t, GRAFT_SUB, size, (int64_t)extent));
    }
    trap_unless(t, holds, WASM_TRAP_MEMORY_BOUNDS);
}

/* The address of an access; what it leaves in the offset fits an instruction. */
static graft_value locate_access(translator *t, graft_type type, memory_place *place)
{
    const wasm_memory *memory = place->memory;
    graft_value index = as_word(t, place->index, WASM_TRAP_MEMORY_BOUNDS);
    check_bounds(t, memory, index, place->offset > INT64_MAX ? UINT64_MAX : place->offset + size_of(type));
    graft_value base = !memory->reserved ? load_data(t, GRAFT_PTR, &memory->base, ALIAS_LAYOUT, 0)
                       : memory == t->instance->memory ? t->anchor
                                                       : pointer(t, memory->base);
    graft_value address = op2(t, GRAFT_ADD, base, index);
    if (t->stencil && t->stencil->has_offset)
        address = plus_hole(t, address, HOLE_C);
    if (place->offset > INT32_MAX / 2) {
        address = op2k(t, GRAFT_ADD, address, (int64_t)place->offset);
        place->offset = 0;
    }
    return address;
}

graft_value load_memory(translator *t, graft_type type, memory_place place)
{
    graft_value address = locate_access(t, type, &place);
    return GRAFT_EMIT(t, load, type, address, (int32_t)place.offset, ALIAS_MEMORY, MEMORY_FLAGS);
}

void store_memory(translator *t, graft_type type, memory_place place, graft_value value)
{
    graft_value address = locate_access(t, type, &place);
    GRAFT_EMIT(t, store, address, (int32_t)place.offset, value, ALIAS_MEMORY, MEMORY_FLAGS);
}

static graft_value table_size(translator *t, const wasm_table *table)
{
    bool is_fixed = table->declared.limits.minimum == table->declared.limits.maximum;
    return is_fixed ? i32(t, table->size) : load_data(t, GRAFT_I32, &table->size, ALIAS_LAYOUT, 0);
}

static graft_value locate_element(translator *t, uint32_t table_index, graft_value index, wasm_outcome trap)
{
    const wasm_table *table = t->instance->tables[table_index];
    graft_value size =
        convert(t, GRAFT_ZEXT, graft_type_of(table->declared.limits.address_type), table_size(t, table));
    trap_unless(t, op2(t, GRAFT_ULT, index, size), trap);
    graft_value elements = load_data(t, GRAFT_PTR, &table->elements, ALIAS_LAYOUT, 0);
    return element_at(t, elements, as_word(t, index, trap), sizeof(void *));
}

graft_value load_element(translator *t, uint32_t table, graft_value index, wasm_outcome trap)
{
    return GRAFT_EMIT(t, load, GRAFT_PTR, locate_element(t, table, index, trap), 0, ALIAS_ELEMENTS, 0);
}

void translate_global(translator *t, const wasm_instruction *instruction)
{
    uint32_t index = instruction->c;
    const wasm_global *global = t->instance->globals[index];
    graft_type type = graft_type_of(instruction->type);
    graft_aliases aliases = index < t->instance->module->imported[WASM_KIND_GLOBAL] ? ALIAS_IMPORTED_GLOBALS
                                                                                    : ALIAS_GLOBAL(index);
    graft_bits bits = {0};
    memcpy(&bits, &global->value, size_of(type));
    if (instruction->opcode == WASM_GLOBAL_SET)
        store_data(t, &global->value, read_slot(t, instruction->a, type), aliases);
    else if (global->is_mutable || instruction->type == TYPE_REF)
        write_slot(t, instruction->to, type,
                   load_data(t, type, &global->value, aliases, global->is_mutable ? 0 : GRAFT_IMMUTABLE));
    else
        write_slot(t, instruction->to, type, GRAFT_EMIT(t, constant, type, &bits));
}

/* Copies or fills a few bytes in pieces of one size, of which the last may overlap. Nothing may be written if
 * any byte is out of bounds, so all is read first, and the last piece is stored first. */
static void move_inline(translator *t, const wasm_instruction *instruction, const graft_value *operands,
                        uint32_t count)
{
    bool is_copy = instruction->opcode == WASM_MEMORY_COPY;
    const wasm_memory *to = t->instance->memories[instruction->b],
                      *from = t->instance->memories[instruction->c];
    static const graft_type types[] = {GRAFT_I8, GRAFT_I16, GRAFT_I32, GRAFT_I64, GRAFT_I32X4};
    uint32_t scale = 0, widest = sizeof(void *) == 8 ? 4 : 2;
    while (scale < widest && 2u << scale <= count)
        scale++;
    uint32_t size = 1u << scale, piece_count = (count + size - 1) / size;
    graft_type type = types[scale];
    graft_value pieces[MAX_INLINE_BYTES / 4],
        pattern = is_copy ? 0 : convert(t, GRAFT_TRUNC, GRAFT_I8, operands[1]);
    if (!is_copy && size == 16)
        pattern = convert(t, GRAFT_SPLAT, GRAFT_I8X16, pattern);
    else if (!is_copy)
        pattern = op2k(t, GRAFT_MUL, convert(t, GRAFT_ZEXT, type, pattern),
                       (int64_t)(UINT64_MAX / 255 >> (64 - 8 * size)));
    for (uint32_t i = 0; i < piece_count; i++)
        pieces[i] =
            is_copy
                ? load_memory(t, type, (memory_place){from, operands[1], i ? (i - 1) * size : count - size})
                : pattern;
    for (uint32_t i = 0; i < piece_count; i++)
        store_memory(t, type, (memory_place){to, operands[0], i ? (i - 1) * size : count - size}, pieces[i]);
}

static graft_value call_bulk(translator *t, const wasm_instruction *instruction, const graft_value *operands)
{
    if (!t->operands)
        t->operands = GRAFT_EMIT(t, stack_slot, WASM_MOST_BULK_OPERANDS * sizeof(wasm_value));
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        store(t, t->operands, i * sizeof(wasm_value), operands[i], ALIAS_SLOTS);
    graft_value instance = pointer(t, t->instance),
                at = pointer(t, t->stencil ? t->stencil->example : instruction);
    if (wasm_is_safepoint(instruction->opcode))
        keep_references(t, instruction);
    GRAFT_CALL(t, &helper_bulk, instance, at, t->operands);
    return instruction->type ? load(t, graft_type_of(instruction->type), t->operands, 0, ALIAS_SLOTS) : 0;
}

static void translate_move(translator *t, const wasm_instruction *instruction, const graft_value *operands)
{
    int64_t count;
    if (is_constant(t, operands[2], &count) && count > 0 && count <= MAX_INLINE_BYTES)
        move_inline(t, instruction, operands, (uint32_t)count);
    else if (instruction->b || instruction->c || t->instance->memory->limits.address_type == TYPE_I64)
        call_bulk(t, instruction, operands);
    else
        GRAFT_CALL(t, instruction->opcode == WASM_MEMORY_COPY ? &helper_copy : &helper_fill,
                   pointer(t, t->instance), operands[0], operands[1], operands[2]);
}

void translate_bulk(translator *t, const wasm_instruction *instruction)
{
    graft_value operands[WASM_MOST_BULK_OPERANDS] = {0}, result = 0;
    graft_type type = graft_type_of(instruction->type);
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        operands[i] = read_slot(t, instruction->a + i * sizeof(wasm_value),
                                graft_type_of(wasm_bulk_operand_type(instruction, i)));
    switch (instruction->opcode) {
    case WASM_MEMORY_COPY:
    case WASM_MEMORY_FILL: translate_move(t, instruction, operands); break;
    case WASM_MEMORY_SIZE:
        result = op2k(t, GRAFT_UDIV, memory_size(t, t->instance->memories[instruction->b]), WASM_PAGE_SIZE);
        result = convert(t, type == GRAFT_I32 ? GRAFT_TRUNC : GRAFT_ZEXT, type, result);
        break;
    case WASM_TABLE_SIZE:
        result = convert(t, GRAFT_ZEXT, type, table_size(t, t->instance->tables[instruction->b]));
        break;
    case WASM_TABLE_GET: result = load_element(t, instruction->b, operands[0], WASM_TRAP_TABLE_BOUNDS); break;
    case WASM_TABLE_SET:
        store(t, locate_element(t, instruction->b, operands[0], WASM_TRAP_TABLE_BOUNDS), 0, operands[1],
              ALIAS_ELEMENTS);
        break;
    default: result = call_bulk(t, instruction, operands);
    }
    if (instruction->type != TYPE_NONE)
        write_slot(t, instruction->a, type, result);
}
