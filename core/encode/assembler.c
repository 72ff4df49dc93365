/* Collects plain bytes and the gaps between them. References start short and grow until all reach. */
#include "core/encode/assembler.h"

#include <stdlib.h>

enum { MAX_CODE_SIZE = 1 << 25, WINDOW_SIZE = 32, SHORT_LOOP = 160, PATIENT_ROUNDS = 6 };
#define UNBOUND UINT32_MAX
/* Room for the literals that one hook may add, for their alignment, and for the jump over them. */
enum { POOL_MARGIN = 96 };
enum { HOLES = HOLE_OF_NEXT_STEP + 1 };

static assembler *assembler_of(const emitter *e)
{
    return (assembler *)e;
}

static uint32_t plain_bytes(const assembler *as)
{
    return (uint32_t)(as->e.next - as->start);
}

/* The limit lets a plain jump reach anywhere on every target. */
static void check_size(const assembler *as, uint64_t size)
{
    if (size >= MAX_CODE_SIZE)
        arena_fail(as->arena, GRAFT_ERROR_LIMIT, "the function's code would take more than 32 MB");
}

void emit_reserve(emitter *e, size_t size)
{
    assembler *as = assembler_of(e);
    if ((size_t)(e->end - e->next) >= size)
        return;
    size_t used = plain_bytes(as);
    check_size(as, (uint64_t)used + size);
    size_t capacity = used * 2 + size;
    as->start = memcpy(arena_allocate(as->arena, capacity), as->start, used);
    e->next = as->start + used;
    e->end = as->start + capacity;
}

void assembler_init(assembler *as, const machine_function *function)
{
    size_t capacity = (size_t)function->instruction_count * 6 + (size_t)EMIT_ROOM * 2;
    *as = (assembler){.e = {.target = function->target, .function = function}, .arena = function->arena};
    as->e.next = as->start = arena_allocate(as->arena, capacity);
    as->e.end = as->start + capacity;
    ARENA_RESERVE(as->arena, as->gaps, function->instruction_count / 2 + 16);
    ARENA_RESERVE(as->arena, as->labels, function->ir->blocks.count + function->instruction_count / 2 + 16);
    while (as->labels.count < function->ir->blocks.count)
        emit_new_label(&as->e);
    as->first_hole = function->linkage.is_stencil ? as->labels.count : 0;
    for (unsigned i = 0; as->first_hole && i < 2 * HOLES; i++)
        assembler_mark(as);
}

void assembler_restart(assembler *as)
{
    CORE_ASSERT(!as->gaps.count);
    as->e.next = as->start;
    as->e.stretchable = 0;
}

machine_label assembler_hole(const assembler *as, unsigned index, bool is_jump)
{
    return as->first_hole + index + (is_jump ? HOLES : 0);
}

static bool is_hole(const assembler *as, machine_label label)
{
    return as->first_hole && label - as->first_hole < 2 * HOLES;
}

void assembler_list_holes(const assembler *as, compiled_code *compiled)
{
    code_hole *holes = ARENA_NEW(as->arena, code_hole, as->gaps.count);
    compiled->holes = holes;
    for (const code_gap *gap = as->gaps.items; gap < as->gaps.items + as->gaps.count; gap++) {
        uint32_t number = gap->reference.label - as->first_hole;
        if (gap->kind == GAP_REFERENCE && is_hole(as, gap->reference.label))
            holes[compiled->hole_count++] = (code_hole){gap->bytes + gap->shift, (uint8_t)(number % HOLES),
                                                        number >= HOLES, &gap->reference};
    }
}

machine_label emit_new_label(emitter *e)
{
    assembler *as = assembler_of(e);
    ARENA_PUSH(as->arena, as->labels, (code_place){UNBOUND, 0});
    return as->labels.count - 1;
}

void emit_bind(emitter *e, machine_label label)
{
    assembler *as = assembler_of(e);
    as->labels.items[label] = (code_place){plain_bytes(as), as->gaps.count};
    e->stretchable = 0;
}

machine_label assembler_mark(assembler *as)
{
    machine_label label = emit_new_label(&as->e);
    emit_bind(&as->e, label);
    return label;
}

static void add_gap(assembler *as, enum gap_kind kind, emit_reference reference, uint32_t bound)
{
    ARENA_PUSH(as->arena, as->gaps, (code_gap){reference, plain_bytes(as), 0, (uint8_t)kind});
    as->gap_bound += bound;
    as->e.stretchable = 0;
}

void emit_refer(emitter *e, emit_reference reference)
{
    if (reference.long_size && is_hole(assembler_of(e), reference.label))
        reference.size = reference.long_size;
    add_gap(assembler_of(e), GAP_REFERENCE, reference,
            reference.long_size ? reference.long_size : reference.size);
}

machine_label assembler_align_loop(assembler *as)
{
    machine_label end = emit_new_label(&as->e);
    add_gap(as, GAP_LOOP, (emit_reference){.label = end}, as->e.target->loop_alignment);
    return end;
}

static void align(assembler *as, uint32_t alignment)
{
    add_gap(as, GAP_ALIGNMENT, (emit_reference){.bits = alignment}, alignment);
}

void emit_window_begin(emitter *e)
{
    assembler *as = assembler_of(e);
    if (as->window)
        return;
    as->window = emit_new_label(e);
    add_gap(as, GAP_WINDOW, (emit_reference){.label = as->window, .bits = e->stretchable}, WINDOW_SIZE);
}

void emit_window_end(emitter *e)
{
    assembler *as = assembler_of(e);
    if (as->window)
        emit_bind(e, as->window);
    as->window = 0;
}

/* Literals. */

static bool is_same_literal(const code_literal *x, const code_literal *y)
{
    return x->size == y->size && x->is_address == y->is_address && x->bits.halves[0] == y->bits.halves[0] &&
           x->bits.halves[1] == y->bits.halves[1];
}

static uint32_t *far_entry(const assembler *as, const code_literal *literal)
{
    uint64_t hash = literal->bits.halves[0] ^ literal->bits.halves[1] * 31;
    for (uint32_t i = (uint32_t)((hash ^ hash >> 32) * 0x9e3779b97f4a7c15u >> 32);; i++) {
        uint32_t *entry = &as->far_table[i & (as->far_capacity - 1)];
        if (!*entry || is_same_literal(&as->far.items[*entry - 1], literal))
            return entry;
    }
}

static machine_label far_literal(assembler *as, code_literal literal)
{
    if (as->far.count * 2 >= as->far_capacity) {
        as->far_capacity = as->far_capacity ? as->far_capacity * 4 : 32;
        as->far_table = ARENA_NEW(as->arena, uint32_t, as->far_capacity);
        for (uint32_t i = 0; i < as->far.count; i++)
            *far_entry(as, &as->far.items[i]) = i + 1;
    }
    uint32_t *entry = far_entry(as, &literal);
    if (!*entry) {
        literal.label = emit_new_label(&as->e);
        ARENA_PUSH(as->arena, as->far, literal);
        *entry = as->far.count;
    }
    return as->far.items[*entry - 1].label;
}

machine_label emit_literal(emitter *e, const void *bytes, uint32_t size, uint32_t reach)
{
    assembler *as = assembler_of(e);
    code_literal literal = {.size = (uint16_t)size, .is_address = as->is_loading_address};
    memcpy(literal.bits.bytes, bytes, size);
    if (!reach)
        return far_literal(as, literal);
    uint32_t deadline = plain_bytes(as) + as->gap_bound + reach;
    if (!as->near.count || deadline < as->near_deadline)
        as->near_deadline = deadline;
    for (uint32_t i = 0; i < as->near.count; i++)
        if (is_same_literal(&as->near.items[i], &literal))
            return as->near.items[i].label;
    literal.label = emit_new_label(e);
    ARENA_PUSH(as->arena, as->near, literal);
    as->near_size += size;
    return literal.label;
}

void assembler_load_address(assembler *as, unsigned reg, uint64_t address)
{
    emitter *e = assembler_ready(as);
    as->is_loading_address = true;
    e->target->load_literal(e, reg, address);
    as->is_loading_address = false;
}

/* Larger ones first, so that one alignment serves all. */
static void place_literals(assembler *as, literal_pool *pool)
{
    bool is_aligned = false;
    emit_reserve(&as->e, (size_t)pool->count * sizeof(graft_bits) + EMIT_ROOM);
    for (uint32_t size = sizeof(graft_bits); size >= 4; size /= 2) {
        for (uint32_t i = 0; i < pool->count; i++) {
            if (pool->items[i].size != size)
                continue;
            if (!is_aligned)
                align(as, size);
            is_aligned = true;
            emit_bind(&as->e, pool->items[i].label);
            if (pool->items[i].is_address)
                ARENA_PUSH(as->arena, as->relocations, pool->items[i].label);
            memcpy(as->e.next, pool->items[i].bits.bytes, size);
            as->e.next += size;
        }
    }
    pool->count = 0;
}

void assembler_place_pool(assembler *as)
{
    if (as->near.count)
        place_literals(as, &as->near);
    as->near_size = 0;
}

void emit_pool_within(emitter *e, uint32_t size)
{
    assembler *as = assembler_of(e);
    if (!as->near.count ||
        plain_bytes(as) + as->gap_bound + size + as->near_size + POOL_MARGIN <= as->near_deadline)
        return;
    machine_label after = emit_new_label(e);
    emit_reserve(e, EMIT_ROOM);
    e->target->jump(e, after);
    assembler_place_pool(as);
    emit_bind(e, after);
    emit_reserve(e, size);
}

/* Switches and frames. */

uint32_t emit_case_count(const emitter *e)
{
    const ir_function *ir = e->function->ir;
    return ir_list_count(ir, ir_at(ir, ir_block_at(ir, assembler_of(e)->block)->last)->b);
}

machine_label emit_case_label(const emitter *e, uint32_t index)
{
    const assembler *as = assembler_of(e);
    const ir_function *ir = e->function->ir;
    const ir_instruction *end = ir_at(ir, ir_block_at(ir, as->block)->last);
    return as->forwards[index < ir_list_count(ir, end->b) ? ir_list_items(ir, end->b)[index] : end->c];
}

machine_label emit_jump_table(emitter *e)
{
    assembler *as = assembler_of(e);
    if (!as->table_labels)
        as->table_labels = ARENA_NEW(as->arena, machine_label, e->function->ir->blocks.count);
    if (as->table_labels[as->block])
        return as->table_labels[as->block];
    jump_table table = {as->table_labels[as->block] = emit_new_label(e), as->block};
    ARENA_PUSH(as->arena, as->tables, table);
    return table.label;
}

void emit_frame(emitter *e, uint32_t size, uint32_t return_address)
{
    assembler_of(e)->frame.size = size;
    assembler_of(e)->frame.return_address = return_address;
}

void emit_saved_register(emitter *e, uint32_t dwarf_number, uint32_t offset)
{
    assembler *as = assembler_of(e);
    ARENA_PUSH(as->arena, as->saved, (code_saved_register){dwarf_number, offset});
}

/* Layout. */

uint32_t assembler_offset(const assembler *as, machine_label label)
{
    code_place place = as->labels.items[label];
    if (place.bytes == UNBOUND)
        arena_fail(as->arena, GRAFT_ERROR_INTERNAL, "label %u is never bound", label);
    return place.bytes + as->gaps.items[place.gaps].shift;
}

/* The size of the code from a gap to its label, without padding. */
static uint32_t span_of(const assembler *as, const code_gap *gap)
{
    code_place end = as->labels.items[gap->reference.label];
    uint32_t size = end.bytes - gap->bytes;
    for (const code_gap *inner = gap + 1; inner < as->gaps.items + end.gaps && size <= SHORT_LOOP; inner++)
        size += inner->kind == GAP_REFERENCE ? inner->reference.size : 0;
    return size;
}

static uint32_t padding_of(const assembler *as, const code_gap *gap, uint32_t offset)
{
    if (gap->kind == GAP_ALIGNMENT)
        return -offset & (gap->reference.bits - 1);
    uint32_t size = span_of(as, gap);
    if (gap->kind == GAP_WINDOW) {
        uint32_t room = WINDOW_SIZE - offset % WINDOW_SIZE;
        return size >= room && size < WINDOW_SIZE ? room : 0;
    }
    uint32_t alignment = as->e.target->loop_alignment, room = -offset & (alignment - 1);
    return size <= SHORT_LOOP && (size & (alignment - 1)) >= room ? room : 0;
}

static void measure_gaps(assembler *as)
{
    uint32_t shift = 0;
    for (code_gap *gap = as->gaps.items; gap < as->gaps.items + as->gaps.count; gap++) {
        gap->shift = shift;
        if (gap->kind != GAP_REFERENCE)
            gap->reference.size = (uint8_t)padding_of(as, gap, gap->bytes + shift);
        shift += gap->reference.size;
    }
}

static int32_t distance_of(const assembler *as, const code_gap *gap)
{
    return (int32_t)(assembler_offset(as, gap->reference.label) - (gap->bytes + gap->shift));
}

/* Lengthens the references that do not reach, or with `caution`, that need more than their reach >> caution.
 * Each that grows may push others out of reach; rising caution bounds the number of rounds. */
static bool grow_references(assembler *as, unsigned caution)
{
    bool has_grown = false;
    for (code_gap *gap = as->gaps.items; gap < as->gaps.items + as->gaps.count; gap++) {
        emit_reference *reference = &gap->reference;
        if (reference->size >= reference->long_size)
            continue;
        int32_t distance = distance_of(as, gap), reach = caution < 31 ? reference->reach >> caution : -1;
        if (distance > reach || distance < -reach) {
            reference->size = reference->long_size;
            has_grown = true;
        }
    }
    return has_grown;
}

static void write_code(const assembler *as, uint8_t *code)
{
    const target *target = as->e.target;
    uint32_t copied = 0;
    for (const code_gap *gap = as->gaps.items; gap < as->gaps.items + as->gaps.count; gap++) {
        memcpy(code + copied + gap->shift, as->start + copied, gap->bytes - copied);
        copied = gap->bytes;
        const emit_reference *reference = &gap->reference;
        if (gap->kind == GAP_REFERENCE) {
            int32_t distance = distance_of(as, gap);
            if (!reference->long_size && reference->reach && abs(distance) > reference->reach)
                arena_fail(as->arena, GRAFT_ERROR_LIMIT, "the function is too large for a jump on %s",
                           target->name);
            target->patch(reference, code + copied + gap->shift, distance);
        } else if (reference->size && gap->kind == GAP_WINDOW) {
            target->stretch(code + copied + gap->shift, reference->size, reference->bits);
        } else if (reference->size) {
            target->pad(code + copied + gap->shift, reference->size);
        }
    }
}

static void write_tables(assembler *as, uint8_t *code)
{
    for (uint32_t i = 0; i < as->tables.count; i++) {
        uint32_t table = assembler_offset(as, as->tables.items[i].label);
        as->block = as->tables.items[i].block;
        for (uint32_t index = 0; index < emit_case_count(&as->e); index++) {
            uint32_t distance = assembler_offset(as, emit_case_label(&as->e, index)) - table;
            memcpy(code + table + index * sizeof distance, &distance, sizeof distance);
        }
    }
}

const uint8_t *assembler_finish(assembler *as, code_info *info)
{
    machine_label data = assembler_mark(as);
    assembler_place_pool(as);
    place_literals(as, &as->far);
    for (uint32_t i = 0; i < as->tables.count; i++) {
        as->block = as->tables.items[i].block;
        size_t size = emit_case_count(&as->e) * sizeof(uint32_t);
        align(as, sizeof(uint32_t));
        emit_bind(&as->e, as->tables.items[i].label);
        emit_reserve(&as->e, size);
        as->e.next += size;
    }
    machine_label end = assembler_mark(as);
    align(as, 1);

    measure_gaps(as);
    for (unsigned round = 0; grow_references(as, 0); round++) {
        if (round >= PATIENT_ROUNDS)
            grow_references(as, round - PATIENT_ROUNDS + 1);
        measure_gaps(as);
    }
    info->size = assembler_offset(as, end);
    check_size(as, info->size);
    info->instruction_size = assembler_offset(as, data);
    info->frame = as->frame;
    info->frame.saved = as->saved.items;
    info->frame.saved_count = as->saved.count;
    for (uint32_t i = 0; i < as->relocations.count; i++)
        as->relocations.items[i] = assembler_offset(as, as->relocations.items[i]);
    info->relocations = as->relocations.items;
    info->relocation_count = as->relocations.count;
    uint8_t *code = arena_allocate(as->arena, info->size);
    write_code(as, code);
    write_tables(as, code);
    return code;
}
