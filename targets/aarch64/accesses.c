/* Selects loads and stores: their addressing modes, and pairs of neighbours as one instruction.
 * Any access may be unaligned. A load of an i8 or i16 clears the rest of its register. */
#include "targets/aarch64/aarch64.h"

enum { PAIR_WINDOW = 12, PAGE_MASK = 0xfff };

/* Constant addresses in one page share a base, and so a register. */
static void share_base(selector *s, select_address *address, unsigned size)
{
    int64_t constant;
    if (address->index || address->base == s->stack_pointer ||
        !select_is_integer(s, address->base, &constant))
        return;
    uint64_t whole = (uint64_t)constant + (uint64_t)(int64_t)address->offset;
    address->offset = whole % size ? 0 : (int32_t)(whole & PAGE_MASK);
    address->base = select_integer(s, GRAFT_I64, (int64_t)(whole - (uint64_t)address->offset));
}

static uint32_t index_fields(const selector *s, select_address *address)
{
    const ir_instruction *index = select_at(s, address->index);
    uint32_t scale = address->shift ? A64_INDEX_SCALED : 0;
    if (index->op == IR_SEXT && index->type == GRAFT_I64 && ir_type_of(s->ir, index->a) == GRAFT_I32 &&
        select_at(s, index->a)->op != IR_LOAD) {
        address->index = a64_low_bits(s, index->a);
        return scale | A64_INDEX_SIGNED;
    }
    address->index = a64_low_bits(s, address->index);
    return scale | (index->type == GRAFT_I64 ? A64_INDEX_64_BITS : 0);
}

static void select_single(selector *s, a64_access access, machine_operand value, ir_ref ref)
{
    const ir_instruction *i = select_at(s, ref);
    select_address address =
        select_address_of(s, i->a, (int32_t)i->c, (select_address_modes){1 | access.size, false});
    share_base(s, &address, access.size);
    uint32_t word;
    machine_instruction *instruction;
    if (!address.index && a64_access_at(access, address.offset, &word)) {
        instruction = A64_SELECT(s, A64_WORD, word, value, use(address.base));
    } else {
        word = A64_ACCESS_INDEXED | access.bits |
               (address.index ? index_fields(s, &address) : A64_INDEX_64_BITS);
        machine_value index = address.index ? address.index : select_integer(s, GRAFT_I64, address.offset);
        instruction = A64_SELECT(s, A64_WORD, word, value, use(address.base), use(index));
    }
    select_access(s, instruction, ref);
}

void a64_load_as(selector *s, a64_access access, machine_value to, ir_ref load)
{
    select_single(s, access, def(to), load);
}

/* What a store writes from: 0 for the zero register. Its class is that of `type`. */
static machine_value stored_value(const selector *s, const ir_instruction *store, ir_type *type)
{
    const ir_instruction *value = select_at(s, store->b);
    *type = (ir_type)value->type;
    if (ir_is_vector(*type))
        return store->b;
    if (value->op == IR_CONST && !ir_constant_value(s->ir, store->b)) {
        *type = ir_integer_shape(*type);
        return 0;
    }
    if (value->op == IR_BITCAST && select_is_local(s, store->b)) {
        *type = ir_type_of(s->ir, value->a);
        return value->a;
    }
    return a64_low_bits(s, store->b);
}

/* Pairs. The earlier access is put off until the later one. */

static ir_type moved_type(const selector *s, const ir_instruction *access)
{
    ir_type type = (ir_type)access->type;
    if (access->op == IR_STORE)
        stored_value(s, access, &type);
    return ir_is_vector(type) ? GRAFT_I8X16 : type;
}

static bool is_plain_access(const ir_instruction *i)
{
    return (i->op == IR_LOAD || i->op == IR_STORE) &&
           !(ir_access_flags(i) & (GRAFT_MAY_TRAP | GRAFT_VOLATILE));
}

static bool may_overlap(const selector *s, const ir_instruction *one, const ir_instruction *other)
{
    if (!(ir_access_aliases(s->ir, one) & ir_access_aliases(s->ir, other)))
        return false;
    int64_t distance = (int64_t)(int32_t)other->c - (int32_t)one->c;
    return one->a != other->a ||
           (distance < ir_types[moved_type(s, one)].size && -distance < ir_types[moved_type(s, other)].size);
}

/* Whether the access at `early` may be done at the current instruction. Stores that lie between may
 * themselves have been put off, but never past one that they overlap. */
static bool can_wait(const selector *s, ir_ref early)
{
    const ir_instruction *access = select_at(s, early);
    for (ir_ref ref = early + 1; ref < s->current; ref++) {
        const ir_instruction *between = select_at(s, ref);
        if (ir_has(between->op, IR_UNPINNED))
            continue;
        unsigned operands = ir_ops[between->op].operands;
        if (((operands & IR_VALUE_A) && between->a == early) ||
            ((operands & IR_VALUE_B) && between->b == early) ||
            ((operands & IR_VALUE_C) && between->c == early))
            return false;
        if (is_plain_access(between) && (access->op == IR_STORE || between->op == IR_STORE) &&
            may_overlap(s, access, between))
            return false;
    }
    return true;
}

static ir_ref find_neighbour(const selector *s, const ir_instruction *late)
{
    ir_type type = moved_type(s, late);
    int64_t size = ir_types[type].size;
    ir_ref first = ir_block_at(s->ir, s->block)->first;
    for (ir_ref ref = s->current; ref-- > first && s->current - ref <= PAIR_WINDOW;) {
        const ir_instruction *early = select_at(s, ref);
        if (ir_has(early->op, IR_UNPINNED | IR_PURE))
            continue;
        if (!is_plain_access(early))
            break;
        int64_t distance = (int64_t)(int32_t)late->c - (int32_t)early->c;
        if (early->op == late->op && early->a == late->a && (distance == size || distance == -size) &&
            moved_type(s, early) == type && !select_is_folded(s, ref) &&
            (late->op == IR_STORE || select_is_needed(s, ref)) && can_wait(s, ref))
            return ref;
    }
    return 0;
}

static machine_operand moved_operand(const selector *s, ir_ref access)
{
    ir_type type;
    const ir_instruction *i = select_at(s, access);
    return i->op == IR_LOAD ? def(access) : use(stored_value(s, i, &type));
}

static bool select_pair(selector *s, ir_ref ref)
{
    const ir_instruction *late = select_at(s, ref);
    ir_type type = moved_type(s, late);
    ir_ref other = is_plain_access(late) && ir_types[type].size >= 4 ? find_neighbour(s, late) : 0;
    if (!other)
        return false;
    ir_ref low = (int32_t)select_at(s, other)->c < (int32_t)late->c ? other : ref,
           high = low == ref ? other : ref;
    select_address address =
        select_address_of(s, late->a, (int32_t)select_at(s, low)->c, (select_address_modes){0, false});
    uint32_t word;
    if (!a64_pair_at(late->op == IR_LOAD, type, address.offset, &word))
        return false;
    select_access(
        s, A64_SELECT(s, A64_PAIR, word, moved_operand(s, low), use(address.base), moved_operand(s, high)),
        other);
    return true;
}

void a64_select_access(selector *s, ir_ref ref)
{
    const ir_instruction *i = select_at(s, ref);
    ir_type type = moved_type(s, i);
    if (!select_pair(s, ref))
        select_single(s, i->op == IR_LOAD ? a64_load(type) : a64_store(type), moved_operand(s, ref), ref);
}
