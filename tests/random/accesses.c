/* Pointers and accesses. Each object has an alias class of its own, and many pointers lead into it; offsets
 * are small, so that accesses often meet. */
#include "tests/random/generator.h"

enum { SLOT_SIZE = 32, OBSERVED_SIZE = 1024, CLASS_OBSERVED = 9 };

void write_data(generator *g)
{
    for (int i = 0; i <= CLASS_CONSTANT; i++) {
        emit(g, "data @d%d %d = ", i, DATA_SIZE);
        for (unsigned size = 0; size < DATA_SIZE;) {
            ir_type type = pick_type(g, ALL_TYPES);
            for (unsigned end = size + 16; size < end; size += ir_types[type].size)
                emit(g, size ? ", %k" : "%k", type);
        }
        emit(g, "\n");
    }
    emit(g, "data @seen %d\n", OBSERVED_SIZE);
    emit(g, "helper @peek(ptr) -> i32 removable reads(0, %d, %d)\n", CLASS_SLOTS, CLASS_HEAP);
    emit(g, "helper @poke(ptr, i32) writes(0, %d, %d)\n", CLASS_SLOTS, CLASS_HEAP);
    emit(g, "helper @allocate(i32) -> ptr fresh\n");
}

static void add_pointer(generator *g, pointer made)
{
    if (g->scope.pointers < MOST_POINTERS)
        g->pointers[g->scope.pointers++] = made;
}

/* Begins the line that defines it. */
static pointer new_pointer(generator *g, pointer made)
{
    made.number = ++g->numbered;
    emit(g, "    p%d: ptr = ", (int)made.number);
    add_pointer(g, made);
    return made;
}

void add_parameter_pointer(generator *g, uint32_t number)
{
    add_pointer(g, (pointer){number, 0, 16, 0, DATA_SIZE / 2});
}

static pointer pick_pointer(generator *g)
{
    return g->pointers[percent(g, 50) ? g->scope.pointers - 1 : below(g, g->scope.pointers)];
}

void write_pointer_argument(generator *g)
{
    pointer known = g->scope.pointers ? pick_pointer(g) : (pointer){0};
    if (known.alias_class == 0 && known.alignment == 16 && known.ahead >= DATA_SIZE / 2)
        emit(g, "p%d", (int)known.number);
    else
        emit(g, "(@d0 + %d)", 16 * (int)below(g, 3));
}

void write_first_values(generator *g)
{
    for (uint32_t i = 0; i <= CLASS_CONSTANT; i++) {
        new_pointer(g, (pointer){0, i, 16, 0, DATA_SIZE});
        emit(g, "const.ptr @d%d\n", (int)i);
    }
    for (uint32_t i = 1, extra = g->has_pressure ? 10 + below(g, 40) : below(g, 4); i < IR_TYPE_COUNT + extra;
         i++) {
        ir_type type = i < IR_TYPE_COUNT ? i : pick_type(g, ALL_TYPES);
        if (!(g->type_set >> type & 1))
            continue;
        int offset = (int)(below(g, DATA_SIZE / ir_types[type].size) * ir_types[type].size);
        define(g, type, "load.%t @d%d + %d", type, (int)below(g, 2), offset);
    }
    for (uint32_t i = g->groups & GROUP_MEMORY ? below(g, 3) : 0; i; i--) {
        pointer slot = new_pointer(g, (pointer){0, CLASS_SLOTS, 8, 0, SLOT_SIZE});
        emit(g, "stack_slot %d\n", SLOT_SIZE << (percent(g, 10) ? below(g, 9) : 0));
        for (int offset = 0; offset < SLOT_SIZE; offset += 4)
            emit(g, "    store p%d + %d, %v aliases(%d)\n", (int)slot.number, offset, GRAFT_I32, CLASS_SLOTS);
    }
}

/* base + ((index & mask) + bias) * scale */
static void write_indexed_pointer(generator *g, pointer base)
{
    int scale = 1 << below(g, 5), mask = (2 << below(g, 3)) - 1, bias = percent(g, 30);
    int reach = (mask + bias) * scale;
    if (base.ahead - reach < 16)
        return;
    value index = define(g, GRAFT_I32, "and %x, %d", GRAFT_I32, mask);
    int offset = (int)++g->numbered;
    emit(g, "    n%d: ptr = %s.ptr %n\n", offset, percent(g, 50) ? "zext" : "sext", index);
    if (bias) {
        emit(g, "    n%d: ptr = add n%d, 1\n", (int)++g->numbered, offset);
        offset++;
    }
    if (scale > 1) {
        emit(g, "    n%d: ptr = mul n%d, %d\n", (int)++g->numbered, offset, scale);
        offset++;
    }
    new_pointer(g, (pointer){0, base.alias_class,
                             base.alignment < (uint32_t)scale ? base.alignment : (uint32_t)scale,
                             base.behind + bias * scale, base.ahead - reach});
    emit(g, "add p%d, n%d\n", (int)base.number, offset);
}

static void write_pointer(generator *g)
{
    pointer base = pick_pointer(g), other = pick_pointer(g);
    uint32_t way = below(g, 8);
    if (way == 0 && g->groups & GROUP_CALLS) {
        new_pointer(g, (pointer){0, CLASS_HEAP, 16, 0, SLOT_SIZE});
        emit(g, "call @allocate(%d)\n", SLOT_SIZE);
    } else if (way == 1 && base.ahead >= 32) {
        new_pointer(g, (pointer){0, base.alias_class, base.alignment, base.behind + 16, base.ahead - 16});
        emit(g, "add p%d, 16\n", (int)base.number);
    } else if (way < 4 && base.alias_class == other.alias_class && base.number != other.number) {
        value condition = write_condition(g, false);
        new_pointer(g, (pointer){0, base.alias_class,
                                 base.alignment < other.alignment ? base.alignment : other.alignment, 0,
                                 base.ahead < other.ahead ? base.ahead : other.ahead});
        emit(g, "select %n, p%d, p%d\n", condition, (int)base.number, (int)other.number);
    } else {
        write_indexed_pointer(g, base);
    }
}

/* The text of an address with its offset, and that of the attributes. */
typedef struct place {
    char address[32], attributes[64];
} place;

static place pick_place(generator *g, pointer base, ir_type type)
{
    int size = ir_types[type].size;
    int offset = (int)below(g, (uint32_t)((percent(g, 75) ? 16 : base.ahead) - size + 1)) -
                 (percent(g, 20) ? base.behind : 0);
    if (percent(g, 90))
        offset = offset / size * size;
    bool is_unaligned = offset % size || base.alignment < (uint32_t)size;
    uint32_t rarity = below(g, 24);
    char aliases[32] = "";
    place at;
    if (percent(g, 85))
        (void)snprintf(aliases, sizeof aliases, percent(g, 80) ? " aliases(%u)" : " aliases(%u, 1, 40)",
                       base.alias_class);
    (void)snprintf(at.address, sizeof at.address, "p%u %c %d", base.number, offset < 0 ? '-' : '+',
                   offset < 0 ? -offset : offset);
    (void)snprintf(at.attributes, sizeof at.attributes, "%s%s%s", aliases, is_unaligned ? " unaligned" : "",
                   rarity == 0                                         ? " volatile"
                   : rarity < 4                                        ? " may_trap"
                   : base.alias_class == CLASS_CONSTANT && rarity < 18 ? " immutable"
                                                                       : "");
    return at;
}

void write_access(generator *g)
{
    if (percent(g, 25))
        write_pointer(g);
    pointer base = pick_pointer(g);
    ir_type type = pick_type(g, ALL_TYPES);
    place at = pick_place(g, base, type);
    uint32_t way = base.alias_class == CLASS_CONSTANT ? 0 : below(g, 12);
    if (way == 11 && base.alias_class != 1 && g->groups & GROUP_CALLS) {
        if (percent(g, 50))
            define(g, GRAFT_I32, "call @peek(p%d)", (int)base.number);
        else
            emit(g, "    call @poke(p%d, %v)\n", (int)base.number, GRAFT_I32);
    } else if (way < 5) {
        define(g, type, "load.%t %s%s", type, at.address, at.attributes);
    } else if (way == 5) {
        emit(g, "    store %s, %k%s\n", at.address, type, at.attributes);
    } else if (way < 8 && ir_is_integer(type)) {
        value changed = define(g, type, "load.%t %s%s", type, at.address, at.attributes);
        changed = define(g, type, percent(g, 50) ? "add %n, %v" : "xor %n, %v", changed, type);
        emit(g, "    store %s, %n%s\n", at.address, changed, at.attributes);
    } else {
        value stored = pick_value(g, type);
        emit(g, "    store %s, %n%s\n", at.address, percent(g, 80) ? without_nan(g, stored) : stored,
             at.attributes);
    }
}

void write_update(generator *g, int offset)
{
    value before = define(g, GRAFT_I32, "load.i32 @d1 + %d aliases(1)", offset);
    emit(g, "    store @d1 + %d, %n aliases(1)\n", offset,
         define(g, GRAFT_I32, "add %n, %v", before, GRAFT_I32));
}

void write_observations(generator *g, uint32_t since, uint32_t count)
{
    for (uint32_t available = g->scope.values - since; available && count; count--) {
        value seen = without_nan(g, g->values[since + (count == 1 ? available - 1 : below(g, available))]);
        emit(g, "    store @seen + %d, %n aliases(%d)\n", 16 * (int)below(g, OBSERVED_SIZE / 16), seen,
             CLASS_OBSERVED);
    }
}
