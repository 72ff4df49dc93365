/* Forwards loads and drops stores.
 * A load walks back along the chain of writes to the first that may touch it. If that is a store of its
 * bytes, it takes the value. Otherwise that write is its version, and equal loads of one version are one
 * value. A join or a loop header is a single write of every class written on the way, so the walk never
 * branches. */
#include "core/builder/forwarding.h"
#include "core/builder/fold.h"
#include "core/builder/range.h"

enum { GROUP = 16, MAX_WRITES_SEARCHED = 96, MAX_OVERWRITE_DISTANCE = 24, MAX_ADDRESS_DEPTH = 3 };

void forwarding_note_write(ir_builder *b, graft_aliases aliases, ir_ref store)
{
    if (!aliases)
        return;
    const builder_write *earlier = &b->writes.items[b->write];
    builder_write write = {aliases, aliases, b->write, b->write, earlier->depth + 1, store};
    if (earlier->depth % GROUP) {
        write.group_aliases |= earlier->group_aliases;
        write.before_group = earlier->before_group;
    }
    ARENA_PUSH(b->scratch, b->writes, write);
    b->write = b->writes.count - 1;
}

graft_aliases forwarding_written_between(const ir_builder *b, uint32_t earlier, uint32_t later)
{
    graft_aliases aliases = 0;
    for (int searched = 0; later != earlier; searched++) {
        const builder_write *write = &b->writes.items[later];
        if (searched == MAX_WRITES_SEARCHED)
            return GRAFT_ALIAS_ALL;
        bool skips = write->before_group >= earlier;
        aliases |= skips ? write->group_aliases : write->aliases;
        later = skips ? write->before_group : write->earlier;
    }
    return aliases;
}

graft_aliases forwarding_written_in_loop(const ir_function *function, ir_block_id header)
{
    const ir_block *loop = ir_block_at(function, header);
    graft_aliases aliases = 0;
    for (uint32_t i = 0; i < loop->loop_size && aliases != GRAFT_ALIAS_ALL; i++) {
        const ir_block *block = ir_block_at(function, function->order.items[loop->order - 1 + i]);
        arena_spend(function->arena, 2 + block->last - block->first);
        IR_EACH (function, function->order.items[loop->order - 1 + i], ref) {
            const ir_instruction *instruction = ir_at(function, ref);
            if (instruction->op == IR_STORE)
                aliases |= ir_access_aliases(function, instruction);
            else if (instruction->op == IR_CALL)
                aliases |= ir_helper_of(function, instruction)->writes;
        }
    }
    return aliases;
}

/* The bytes that a load or store touches. */
typedef struct place {
    ir_ref base;
    int64_t offset, size;
    graft_aliases aliases;
} place;

static place place_of(const ir_function *function, const ir_instruction *access)
{
    ir_type type = ir_accessed_type(function, access);
    return (place){access->a, (int32_t)access->c, ir_types[type].size, ir_access_aliases(function, access)};
}

static bool is_fresh(const ir_function *function, ir_ref base)
{
    const ir_instruction *made = ir_at(function, base);
    return made->op == IR_RESULT && (ir_helper_of(function, ir_at(function, made->a))->flags & GRAFT_FRESH);
}

/* Whether `base` is a new object that `other`, being older, cannot point into. Both dominate the builder's
 * place. */
static bool is_newer_object(const ir_builder *b, ir_ref base, ir_ref other)
{
    const ir_function *function = b->function;
    unsigned other_op = ir_at(function, other)->op;
    if (ir_at(function, base)->op == IR_STACK_SLOT)
        return other_op == IR_STACK_SLOT || other_op == IR_CONST;
    if (!is_fresh(function, base))
        return false;
    if (other_op == IR_PARAM)
        return b->blocks.items[b->values.items[other].block].depth <=
               b->blocks.items[b->values.items[base].block].depth;
    return other < base || other_op == IR_CONST || other_op == IR_STACK_SLOT;
}

static bool are_comparable(const ir_function *function, place one, place other)
{
    return one.base == other.base ||
           (ir_is_constant(function, one.base) && ir_is_constant(function, other.base));
}

static bool share_bytes(const ir_function *function, place one, place other)
{
    uint64_t distance = (uint64_t)(other.offset - one.offset);
    if (one.base != other.base)
        distance += (uint64_t)ir_constant_value(function, other.base) -
                    (uint64_t)ir_constant_value(function, one.base);
    int64_t signed_distance = ir_sign_extend(function->pointer_type, distance);
    return signed_distance < one.size && signed_distance > -other.size;
}

static bool may_overlap(const ir_builder *b, place one, place other)
{
    if (!(one.aliases & other.aliases))
        return false;
    if (are_comparable(b->function, one, other))
        return share_bytes(b->function, one, other);
    return !is_newer_object(b, one.base, other.base) && !is_newer_object(b, other.base, one.base);
}

bool forwarding_may_overlap(const ir_function *function, const ir_instruction *access,
                            const ir_instruction *second)
{
    place one = place_of(function, access), other = place_of(function, second);
    return one.aliases & other.aliases &&
           (!are_comparable(function, one, other) || share_bytes(function, one, other));
}

/* The latest write that may touch a place, or wherever the search ran out. Base 0 stands for a
 * whole class. */
static uint32_t latest_write(const ir_builder *b, place at)
{
    uint32_t index = b->write;
    for (int searched = 0; index && searched < MAX_WRITES_SEARCHED; searched++) {
        const builder_write *write = &b->writes.items[index];
        if (write->aliases & at.aliases) {
            const ir_instruction *store = ir_at(b->function, write->store);
            if (!write->store || !at.base ||
                (store->op == IR_STORE && may_overlap(b, at, place_of(b->function, store))))
                break;
        }
        index = write->group_aliases & at.aliases ? write->earlier : write->before_group;
    }
    return index;
}

uint32_t forwarding_version(const ir_builder *b, graft_aliases aliases)
{
    return aliases ? latest_write(b, (place){.aliases = aliases}) : 0;
}

/* Takes the constant terms out of an address, where they fit an offset: p + ((i - 1) << 4) is p + (i << 4),
 * -16. */
static ir_ref without_constant(ir_builder *b, ir_ref address, int64_t scale, int64_t *offset, int depth)
{
    const ir_function *function = b->function;
    ir_instruction made = *ir_at(function, address);
    if (depth > MAX_ADDRESS_DEPTH || (made.op != IR_ADD && made.op != IR_SHL && made.op != IR_MUL))
        return address;
    if (!ir_is_constant(function, made.b)) {
        if (made.op != IR_ADD)
            return address;
        ir_ref left = without_constant(b, made.a, scale, offset, depth + 1);
        ir_ref right = without_constant(b, made.b, scale, offset, depth + 1);
        return left == made.a && right == made.b ? address : ir_op2(b, IR_ADD, left, right);
    }
    int64_t constant = ir_constant_value(function, made.b);
    if (made.op == IR_ADD) {
        if (constant != (int32_t)constant ||
            *offset + constant * scale != (int32_t)(*offset + constant * scale))
            return address;
        *offset += constant * scale;
        return without_constant(b, made.a, scale, offset, depth + 1);
    }
    if (constant < 0 || constant > (made.op == IR_SHL ? 6 : 64))
        return address;
    ir_ref scaled = without_constant(b, made.a, made.op == IR_SHL ? scale << constant : scale * constant,
                                     offset, depth + 1);
    return scaled == made.a ? address : ir_op2(b, made.op, scaled, made.b);
}

static void normalise_address(ir_builder *b, ir_instruction *access)
{
    int64_t offset = (int32_t)access->c;
    access->a = range_refined(b, access->a);
    if (ir_has(ir_at(b->function, access->a)->op, IR_PURE))
        access->a = without_constant(b, access->a, 1, &offset, 0);
    access->c = (uint32_t)offset;
}

bool forwarding_can_reinterpret(ir_type from, int64_t skip, ir_type type)
{
    return skip >= 0 && skip + ir_types[type].size <= ir_types[from].size &&
           (ir_types[type].size == ir_types[from].size || !ir_is_vector(from));
}

ir_ref forwarding_reinterpret(ir_builder *b, ir_ref value, int64_t skip, ir_type type)
{
    ir_type from = ir_type_of(b->function, value);
    if (!value || !forwarding_can_reinterpret(from, skip, type))
        return 0;
    if (ir_types[type].size == ir_types[from].size)
        return ir_convert(b, IR_BITCAST, type, value);
    value = ir_convert(b, IR_BITCAST, ir_integer_shape(from), value);
    value =
        ir_convert(b, IR_TRUNC, ir_integer_shape(type), skip ? ir_op2k(b, IR_SHR, value, skip * 8) : value);
    return ir_convert(b, IR_BITCAST, type, value);
}

static ir_instruction load_key(place at, uint32_t version)
{
    return (ir_instruction){IR_LOAD, GRAFT_VOID, 0, at.base, version, (uint32_t)at.offset};
}

/* What a place holds, if the write `version` tells. */
static ir_ref stored_content(ir_builder *b, place at, uint32_t version, ir_type type)
{
    ir_instruction store = *ir_at(b->function, b->writes.items[version].store);
    return store.op == IR_STORE && store.a == at.base && !(ir_access_flags(&store) & GRAFT_VOLATILE)
               ? forwarding_reinterpret(b, store.b, at.offset - (int32_t)store.c, type)
               : 0;
}

static ir_ref numbered_load(ir_builder *b, ir_instruction load, ir_instruction key)
{
    builder_entry *entry = builder_entry_for(b, key);
    ir_ref earlier = builder_usable_value(b, entry);
    if (earlier && forwarding_can_reinterpret(ir_type_of(b->function, earlier), 0, load.type))
        return forwarding_reinterpret(b, earlier, 0, load.type);
    entry->block = b->current;
    return entry->value = builder_append(b, load);
}

/* What a place holds, as far as the write `version` or a load since then tells. */
static ir_ref known_content(ir_builder *b, place at, uint32_t version, ir_type type)
{
    ir_ref value = stored_content(b, at, version, type);
    return value ? value : forwarding_reinterpret(b, builder_recall(b, load_key(at, version)), 0, type);
}

ir_ref forwarding_load(ir_builder *b, ir_instruction load)
{
    unsigned flags = ir_access_flags(&load);
    if (!(b->flags & IR_BUILD_MEMORY)) {
        ir_ref folded =
            (flags & (GRAFT_IMMUTABLE | GRAFT_VOLATILE)) == GRAFT_IMMUTABLE ? fold_load(b, &load) : 0;
        return folded ? folded : builder_append(b, load);
    }
    normalise_address(b, &load);
    if (flags & GRAFT_VOLATILE)
        return builder_append(b, load);
    place at = place_of(b->function, &load);
    ir_ref value = 0;
    if (flags & GRAFT_IMMUTABLE) {
        value = fold_load(b, &load);
        if (!value)
            value = forwarding_reinterpret(b, builder_recall(b, load_key(at, UINT32_MAX)), 0, load.type);
    }
    if (value)
        return value;
    uint32_t version = latest_write(b, at);
    value = stored_content(b, at, version, load.type);
    if (!value)
        value = numbered_load(b, load, load_key(at, version));
    if (flags & GRAFT_IMMUTABLE)
        builder_remember(b, load_key(at, UINT32_MAX), value);
    return value;
}

static bool is_plain(const ir_instruction *access)
{
    return !(ir_access_flags(access) & (GRAFT_MAY_TRAP | GRAFT_VOLATILE));
}

/* Drops an earlier store of this block whose bytes nothing can see before they are written again. */
static void drop_overwritten(ir_builder *b, place at)
{
    ir_function *function = b->function;
    ir_ref first = ir_block_at(function, b->current)->first;
    for (ir_ref ref = function->count; ref-- > first && function->count - ref <= MAX_OVERWRITE_DISTANCE;) {
        ir_instruction *earlier = ir_at(function, ref);
        if (ir_has(earlier->op, IR_PURE | IR_UNPINNED))
            continue;
        if ((earlier->op != IR_LOAD && earlier->op != IR_STORE) || !is_plain(earlier))
            return;
        place other = place_of(function, earlier);
        if (earlier->op == IR_LOAD) {
            if (may_overlap(b, at, other))
                return;
        } else if (other.base == at.base && other.offset >= at.offset &&
                   other.offset + other.size <= at.offset + at.size && !(other.aliases & ~at.aliases)) {
            *earlier = (ir_instruction){0};
            return;
        }
    }
}

void forwarding_store(ir_builder *b, ir_instruction store)
{
    if (b->flags & IR_BUILD_MEMORY) {
        normalise_address(b, &store);
        if (is_plain(&store)) {
            place at = place_of(b->function, &store);
            ir_ref content =
                ir_access_flags(&store) & GRAFT_UNION
                    ? 0
                    : known_content(b, at, latest_write(b, at), ir_type_of(b->function, store.b));
            if (content && range_refined(b, content) == range_refined(b, store.b))
                return;
            if (!(ir_access_flags(&store) & GRAFT_INITIAL))
                drop_overwritten(b, at);
        }
    }
    forwarding_note_write(b, ir_access_aliases(b->function, &store), builder_append(b, store));
}
