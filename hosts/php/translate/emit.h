/* The state of the one translation that is under way, and short ways to build IR in it. */
#ifndef GRAFT_PHP_EMIT_H
#define GRAFT_PHP_EMIT_H

#include "hosts/php/translate/profile.h"
#include "hosts/php/vm/members.h"

/* Alias classes. A zval's payload and tag are in different ones, and properties are spread over many. */
#define FRAMES GRAFT_ALIAS(0)
#define COUNTS GRAFT_ALIAS(1) /* the header of anything counted */
#define TABLES GRAFT_ALIAS(2) /* an array's header and keys */
#define BYTES GRAFT_ALIAS(3)  /* a string's length and contents */
#define GLOBALS GRAFT_ALIAS(4)
#define EXTRAS GRAFT_ALIAS(5) /* a zval's spare word: a foreach's position, a property's flags */
#define LOOKUPS GRAFT_ALIAS(6)
#define ELEMENTS GRAFT_ALIAS(8) /* also static properties and the inside of references */
#define PROPERTY_CLASSES 23
#define PROPERTY(index) GRAFT_ALIAS(9 + (index) % PROPERTY_CLASSES)
#define PROPERTIES (GRAFT_ALIAS(9 + PROPERTY_CLASSES) - GRAFT_ALIAS(9))
#define TAGS_OF(payloads) ((payloads) << 24)
#define ARRAYS (TABLES | ELEMENTS | TAGS_OF(ELEMENTS))
#define FREEING (COUNTS | GRAFT_ALIAS_ASSUMPTIONS) /* a closure may take its oplines with it */
#define EVERYTHING GRAFT_ALIAS_ALL

typedef enum helper {
#define HELPER(name, ...) HELPER_##name,
#include "hosts/php/translate/helpers.def"
#undef HELPER
    HELPER_COUNT
} helper;

extern graft_helper *helpers[HELPER_COUNT];

#define MAX_MARKED_SLOTS 128
#define MAX_ORIGINS 16

/* What is known of a pointer from how it was made, and so on every path that has it. */
typedef struct origin {
    graft_value pointer;
    zend_class_entry *type; /* of an object */
    graft_value character;  /* the code of a string's only byte */
    graft_aliases aliases;  /* of the place that an indirection points to */
} origin;

#define MAX_DECISIONS 20

typedef struct decision {
    bool answer;
    graft_path *if_no; /* of a fork that has taken "yes" first */
} decision;

/* What decide() has answered on this path, in order. A translation that starts over asks the same again. */
typedef struct decisions {
    uint32_t count, asked;
    decision list[MAX_DECISIONS];
} decisions;

typedef struct translation {
    /* The region. */
    graft_builder *builder;
    unit *root;
    graft_value root_frame, scratch;
    bool is_thrifty; /* little code matters more than fast code */
    bool keeps_dead_variables;
    uint32_t slot_limit;                             /* the first slot past the scratch area */
    uint32_t scratch_visits;                         /* bounds the search in scratch_needed() */
    uint32_t marked_count, marked[MAX_MARKED_SLOTS]; /* the slots that were ever marked */
    uint32_t origin_count;
    origin origins[MAX_ORIGINS];

    /* The opline. */
    unit *unit;
    const zend_op *opline;
    uint32_t pc, depth, first_slot;
    uint8_t opcode;  /* the opline's, or the one that it stands for */
    bool has_failed; /* guesses here have gone wrong before */
    bool has_container,
        has_key;        /* the first and second operands lead to a place, and are yet to be dropped */
    bool has_allocated; /* prepare_allocation() has been called */
    uint32_t dropping;  /* how many operands have been found to outlive their temporaries */
    decisions decisions;
} translation;

extern translation here;

static inline graft_value i32(int64_t number)
{
    return graft->integer(here.builder, GRAFT_I32, (int32_t)number);
}

/* A zend_long, which is as wide as a pointer. */
static inline graft_value word(int64_t number)
{
    return graft->integer(here.builder, GRAFT_PTR, number);
}

static inline graft_value pointer(const void *address)
{
    return graft->pointer(here.builder, address);
}

static inline graft_value f64(double number)
{
    return graft->f64(here.builder, number);
}

static inline graft_value op1(graft_op op, graft_value a)
{
    return graft->op1(here.builder, op, a);
}

static inline graft_value op2(graft_op op, graft_value a, graft_value b)
{
    return graft->op2(here.builder, op, a, b);
}

static inline graft_value op2k(graft_op op, graft_value a, int64_t b)
{
    return graft->op2k(here.builder, op, a, b);
}

static inline graft_value pick(graft_value condition, graft_value if_true, graft_value if_false)
{
    return graft->op3(here.builder, GRAFT_SELECT, condition, if_true, if_false);
}

static inline graft_value convert(graft_op op, graft_type type, graft_value a)
{
    return graft->convert(here.builder, op, type, a);
}

static inline graft_value widen(graft_value unsigned_number)
{
    return convert(GRAFT_ZEXT, GRAFT_PTR, unsigned_number);
}

static inline graft_value negation(graft_value condition)
{
    return op2k(GRAFT_EQ, condition, 0);
}

static inline graft_value has_bits(graft_value flags, int64_t bits)
{
    return op2k(GRAFT_NE, op2k(GRAFT_AND, flags, bits), 0);
}

static inline graft_value element_at(graft_value base, graft_value index, size_t size)
{
    return op2(GRAFT_ADD, base, op2k(GRAFT_MUL, index, (int64_t)size));
}

static inline bool is_constant(graft_value number, int64_t *constant)
{
    return graft->is_constant(here.builder, number, constant);
}

static inline void *constant_pointer(graft_value address)
{
    int64_t constant;
    return is_constant(address, &constant) ? (void *)(intptr_t)constant : NULL;
}

static inline bool is_false(graft_value condition)
{
    int64_t constant;
    return is_constant(condition, &constant) && constant == 0;
}

static inline graft_value load(graft_type type, graft_value address, size_t offset, graft_aliases aliases)
{
    return graft->load(here.builder, type, address, (int32_t)offset, aliases, 0);
}

/* For a field that keeps its value while its owner lives. */
static inline graft_value load_fixed(graft_type type, graft_value address, size_t offset)
{
    const char *known = constant_pointer(address);
    if (known)
        return type == GRAFT_PTR ? pointer(*(void *const *)(known + offset))
                                 : i32(*(const uint32_t *)(known + offset));
    return graft->load(here.builder, type, address, (int32_t)offset, 0, GRAFT_IMMUTABLE);
}

static inline void store(graft_value address, size_t offset, graft_value stored, graft_aliases aliases)
{
    graft->store(here.builder, address, (int32_t)offset, stored, aliases, 0);
}

#define CALL_AT(name, address, ...) \
    graft->call(here.builder, helpers[HELPER_##name], address, (graft_value[]){__VA_ARGS__}, NULL)
#define CALL(name, ...) CALL_AT(name, 0, __VA_ARGS__)

/* Code that runs under a condition, up to end_when(). It may guard, but must leave the slots alone. */
static inline graft_block when(graft_value condition, uint32_t odds)
{
    graft_block then = graft->block(here.builder, false), after = graft->block(here.builder, false);
    graft->branch(here.builder, condition, then, after, odds);
    graft->begin(here.builder, then);
    return after;
}

static inline void end_when(graft_block after)
{
    graft->jump(here.builder, after);
    graft->begin(here.builder, after);
}

/* Turns from when()'s code to code for the other case, which end_when() of the result ends. */
static inline graft_block otherwise(graft_block other)
{
    graft_block after = graft->block(here.builder, false);
    graft->jump(here.builder, after);
    graft->begin(here.builder, other);
    return after;
}

/* Goes on if the condition holds, and jumps to `other` if not. */
static inline void unless_jump(graft_value condition, graft_block other, uint32_t odds)
{
    graft_block then = graft->block(here.builder, false);
    graft->branch(here.builder, condition, then, other, odds);
    graft->begin(here.builder, then);
}

static inline graft_variable variable_of(graft_value initial)
{
    graft_variable made = graft->variable(here.builder, graft->type_of(here.builder, initial));
    graft->set(here.builder, made, initial);
    return made;
}

static inline void set(graft_variable changed, graft_value to)
{
    graft->set(here.builder, changed, to);
}

static inline graft_value get(graft_variable read)
{
    return graft->get(here.builder, read);
}

/* A guess. If it is wrong, the interpreter runs this opline from its start. */
static inline void require(graft_value condition, const char *why)
{
    graft->require(here.builder, condition, here.pc, 0, why);
}

/* The same for a condition that fails now and then by nature. */
static inline void expect(graft_value condition, const char *why)
{
    graft->require(here.builder, condition, here.pc, GRAFT_EXPECTED, why);
}

static inline bool saw(uint32_t events)
{
    return here.unit->events[here.pc] & events;
}

#endif
