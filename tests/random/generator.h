/* The state of the generator, shared by its files: values.c writes operands and arithmetic, accesses.c
 * pointers, accesses and objects, and generate.c control flow, calls and whole functions. Values are named
 * vN, pointers pN and offsets nN, and the three never mix, so no address reaches a result. */
#ifndef TESTS_RANDOM_GENERATOR_H
#define TESTS_RANDOM_GENERATOR_H

#include "tests/random/dice.h"
#include "tests/random/generate.h"

enum { MOST_VALUES = 1024, MOST_POINTERS = 64, MOST_CALLEES = 8, MOST_PASSED = 40, DATA_SIZE = 128 };
/* Among a signature's types: a pointer into @d0, aligned to 16, with half of its bytes ahead. */
enum { POINTER = IR_TYPE_COUNT };
/* Alias classes. The first three are those of @d0, @d1 and @d2. */
enum { CLASS_CONSTANT = 2, CLASS_SLOTS, CLASS_HEAP };

typedef struct value {
    uint32_t number;
    ir_type type;
} value;

typedef struct pointer {
    uint32_t number, alias_class, alignment;
    int32_t behind, ahead; /* how many bytes are valid on each side */
    /* For an object that may be sunk: the type of its fields, and of those of the object that it links to. */
    ir_type field_type, linked_type;
} pointer;

typedef struct types {
    uint32_t count;
    uint8_t items[MOST_PASSED];
} types;

typedef struct callee {
    char name[16];
    bool is_native;
    uint32_t pinned;
    types parameters, results;
} callee;

/* How much of the lists of values and pointers dominates the place being written. */
typedef struct scope {
    uint32_t values, pointers;
} scope;

typedef struct generator {
    FILE *out;
    dice dice;
    unsigned groups, type_set;
    bool has_pressure;
    uint32_t numbered, resume_points;
    uint8_t favourite_ops[4];

    scope scope;
    value values[MOST_VALUES];
    pointer pointers[MOST_POINTERS];
    value last_condition;

    callee callees[MOST_CALLEES]; /* the function being written follows the last */
    uint32_t callee_count;
    int budget; /* of statements */
} generator;

static inline uint32_t below(generator *g, uint32_t limit)
{
    return dice_below(&g->dice, limit);
}

static inline bool percent(generator *g, uint32_t chance)
{
    return dice_percent(&g->dice, chance);
}

/* Writes text, in which these stand for arguments:
 *   %s string   %d int   %t type   %n value   %k any constant of a type   %c type, then int64_t: that
 * constant %x any value of a type, if possible no constant   %v any value or constant of a type %S (no
 * argument) a snapshot   %G (none) a guard's flags */
void emit(generator *g, const char *format, ...);
/* Writes a line that gives a new value. */
value define(generator *g, ir_type type, const char *format, ...);
/* Names a new value, and makes it available. */
value new_value(generator *g, ir_type type);

/* One of the program's types, among those of a set. It may give i32 although that is not in the set. */
ir_type pick_type(generator *g, unsigned set);
enum {
    SCALAR_INTEGERS = 15 << GRAFT_I8,
    C_TYPES = 15 << GRAFT_I32,
    INTEGER_VECTORS = 15 << GRAFT_I8X16,
    ALL_TYPES = 0x1ffe
};
value pick_value(generator *g, ir_type type);
/* The value, but for any NaN, whose bits differ from target to target. */
value without_nan(generator *g, value number);

void write_operation(generator *g);
void write_idiom(generator *g);
void write_long_product(generator *g);
void write_byte_swap(generator *g);
void write_bounds_check(generator *g, value counter, value limit);
void write_checked_operation(generator *g);
value write_condition(generator *g, bool is_likely);

void write_data(generator *g);
/* Gives a function its first pointers, and a value of each type. */
void write_first_values(generator *g);
void add_parameter_pointer(generator *g, uint32_t number);
void write_pointer_argument(generator *g);
void write_access(generator *g);
/* The latest pointer to an object, or nearly. Its number is 0 if there is none. */
pointer find_object(generator *g);
/* Makes an object, or uses one in a way that seldom lets it escape. */
void write_object_use(generator *g);
/* Adds to a word of data, as loops do to a field. */
void write_update(generator *g, int offset);
/* Stores some values made since `since`, so that they are not dead. */
void write_observations(generator *g, uint32_t since, uint32_t count);

#endif
