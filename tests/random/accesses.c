/* Pointers and accesses. Each object has an alias class of its own, and many pointers lead into it; offsets
 * are small, so that accesses often meet. */
#include "tests/random/generator.h"

enum { SLOT_SIZE = 32, OBJECT_FIELDS = 2, OBSERVED_SIZE = 1024, CLASS_LINK = 8, CLASS_OBSERVED = 9 };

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
    emit(g, "data @link 8\n");
    emit(g, "data @seen %d\n", OBSERVED_SIZE);
    emit(g, "helper @peek(ptr) -> i32 removable reads(0, %d, %d)\n", CLASS_SLOTS, CLASS_HEAP);
    emit(g, "helper @poke(ptr, i32) writes(0, %d, %d)\n", CLASS_SLOTS, CLASS_HEAP);
    emit(g, "helper @allocate(i32) -> ptr fresh\n");
    emit(g, "helper @allocate.sunk(i32) -> ptr fresh allocates\n");
    emit(g, "helper @allocate_pair(i32) -> ptr fresh allocates\n");
    emit(g, "helper @release(ptr) frees\n");
}

static pointer memory(uint32_t alias_class, uint32_t alignment, int32_t behind, int32_t ahead)
{
    return (pointer){.alias_class = alias_class, .alignment = alignment, .behind = behind, .ahead = ahead};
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
    pointer parameter = memory(0, 16, 0, DATA_SIZE / 2);
    parameter.number = number;
    add_pointer(g, parameter);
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
    if (g->groups & GROUP_MEMORY)
        emit(g, "    store @link, @d0 aliases(%d) volatile\n", CLASS_LINK);
    for (uint32_t i = 0; i <= CLASS_CONSTANT; i++) {
        new_pointer(g, memory(i, 16, 0, DATA_SIZE));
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
        pointer slot = new_pointer(g, memory(CLASS_SLOTS, 8, 0, SLOT_SIZE));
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
    new_pointer(g,
                memory(base.alias_class, base.alignment < (uint32_t)scale ? base.alignment : (uint32_t)scale,
                       base.behind + bias * scale, base.ahead - reach));
    emit(g, "add p%d, n%d\n", (int)base.number, offset);
}

static void write_pointer(generator *g)
{
    pointer base = pick_pointer(g), other = pick_pointer(g);
    uint32_t way = below(g, 8);
    if (way == 0 && g->groups & GROUP_CALLS) {
        new_pointer(g, memory(CLASS_HEAP, 16, 0, SLOT_SIZE));
        emit(g, "call @allocate(%d)\n", SLOT_SIZE);
    } else if (way == 7) {
        new_pointer(g, memory(0, 16, 0, DATA_SIZE));
        emit(g, "load.ptr @link aliases(%d) valid\n", CLASS_LINK);
    } else if (way == 1 && base.ahead >= 32) {
        new_pointer(g, memory(base.alias_class, base.alignment, base.behind + 16, base.ahead - 16));
        emit(g, "add p%d, 16\n", (int)base.number);
    } else if (way < 4 && base.alias_class == other.alias_class && base.number != other.number) {
        value condition = write_condition(g, false);
        new_pointer(g, memory(base.alias_class,
                              base.alignment < other.alignment ? base.alignment : other.alignment, 0,
                              base.ahead < other.ahead ? base.ahead : other.ahead));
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

pointer find_object(generator *g)
{
    for (uint32_t i = g->scope.pointers; i-- > 0;)
        if (g->pointers[i].field_type && percent(g, 70))
            return g->pointers[i];
    return (pointer){0};
}

static pointer new_object(generator *g, ir_type field_type, ir_type linked_type)
{
    return new_pointer(g, (pointer){0, CLASS_HEAP, 16, 0, SLOT_SIZE, field_type, linked_type});
}

static void write_field_store(generator *g, pointer object, int offset)
{
    emit(g, "    store p%d + %d, %n aliases(%d)\n", (int)object.number, offset,
         without_nan(g, pick_value(g, object.field_type)), CLASS_HEAP);
}

static void write_first_fields(generator *g, pointer object)
{
    for (int i = 0; i < OBJECT_FIELDS; i++) {
        int offset = i * ir_types[object.field_type].size;
        if (percent(g, 50))
            emit(g, "    store p%d + %d, %c aliases(%d) initial\n", (int)object.number, offset,
                 object.field_type, (int64_t)0, CLASS_HEAP);
        else if (percent(g, 95))
            write_field_store(g, object, offset);
    }
}

/* Its link, to an earlier object or to a part of its own, lies beyond what other accesses reach. */
static void write_object(generator *g)
{
    ir_type type = pick_type(g, ALL_TYPES);
    pointer inner = percent(g, 30) ? find_object(g) : (pointer){0};
    bool is_pair = !inner.number && percent(g, 25);
    pointer object = new_object(g, type, is_pair ? type : inner.field_type);
    emit(g, is_pair ? "call @allocate_pair(%d)\n" : "call @allocate.sunk(%d)\n", SLOT_SIZE + 8 * !is_pair);
    write_first_fields(g, object);
    if (inner.number)
        emit(g, "    store p%d + %d, p%d aliases(%d)\n", (int)object.number, SLOT_SIZE, (int)inner.number,
             CLASS_HEAP);
    if (is_pair) {
        pointer part = new_object(g, type, GRAFT_VOID);
        emit(g, "load.ptr p%d + %d aliases(%d) initial\n", (int)object.number, SLOT_SIZE, CLASS_HEAP);
        write_first_fields(g, part);
    }
}

void write_object_use(generator *g)
{
    pointer object = find_object(g), other = find_object(g);
    uint32_t way = below(g, 12);
    int offset = (int)below(g, OBJECT_FIELDS) * ir_types[object.field_type].size;
    if (!object.number || way < 2) {
        write_object(g);
    } else if (way == 2 && object.linked_type) {
        new_object(g, object.linked_type, GRAFT_VOID);
        emit(g, "load.ptr p%d + %d aliases(%d)\n", (int)object.number, SLOT_SIZE, CLASS_HEAP);
    } else if (way == 3 && other.number) {
        define(g, GRAFT_I32, percent(g, 50) ? "eq p%d, p%d" : "ne p%d, p%d", (int)object.number,
               (int)other.number);
    } else if (way == 4 && percent(g, 50)) {
        emit(g, "    call @release(p%d)\n", (int)object.number);
    } else if (way < 8) {
        write_field_store(g, object, offset);
    } else {
        ir_type type = percent(g, 80) ? object.field_type : GRAFT_I8;
        define(g, type, "load.%t p%d + %d aliases(%d)", type, (int)object.number,
               offset + (type == GRAFT_I8 && percent(g, 50)), CLASS_HEAP);
        write_observations(g, g->scope.values - 1, 1);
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
