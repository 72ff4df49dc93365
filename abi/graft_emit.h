/* Optional shorthand for building IR, under short names. Each function takes the adapter's context first,
 * which by default is the builder. An adapter with a context of its own says so before it includes this:
 *
 *   #define GRAFT_EMIT_CONTEXT const struct translator *
 *   #define GRAFT_EMIT_BUILDER(t) ((t)->builder)
 *   #define GRAFT_EMIT_PC(t) ((t)->pc)           where guards resume; by default, the innermost frame's
 *   #define GRAFT_EMIT_API(t) ((t)->api)         by default, a variable called `graft` */
#ifndef GRAFT_EMIT_H
#define GRAFT_EMIT_H

#include "graft.h"

#ifndef GRAFT_EMIT_CONTEXT
#define GRAFT_EMIT_CONTEXT graft_builder *
#define GRAFT_EMIT_BUILDER(t) (t)
#endif
#ifndef GRAFT_EMIT_API
#define GRAFT_EMIT_API(t) graft
#endif
#ifndef GRAFT_EMIT_PC
#define GRAFT_EMIT_PC(t) GRAFT_EMIT(t, frame, GRAFT_EMIT_API(t)->depth(GRAFT_EMIT_BUILDER(t)))->pc
#endif

typedef GRAFT_EMIT_CONTEXT graft_emitter;
/* Calls any function of the ABI that takes a builder and more. */
#define GRAFT_EMIT(t, function, ...) GRAFT_EMIT_API(t)->function(GRAFT_EMIT_BUILDER(t), __VA_ARGS__)
/* Calls the helper of a graft_helper_row with one or more values, at its own address or at `callee`. */
#define GRAFT_CALL_AT(t, row, callee, ...) \
    GRAFT_EMIT(t, call, GRAFT_EMIT(t, helper_of, row), callee, (const graft_value[]){__VA_ARGS__}, NULL)
#define GRAFT_CALL(t, row, ...) GRAFT_CALL_AT(t, row, 0, __VA_ARGS__)

/* Constants. */

static inline graft_value i32(graft_emitter t, int64_t number)
{
    return GRAFT_EMIT(t, integer, GRAFT_I32, (int32_t)number);
}

static inline graft_value i64(graft_emitter t, int64_t number)
{
    return GRAFT_EMIT(t, integer, GRAFT_I64, number);
}

/* An integer as wide as a pointer. */
static inline graft_value word(graft_emitter t, int64_t number)
{
    return GRAFT_EMIT(t, integer, GRAFT_PTR, number);
}

static inline graft_value pointer(graft_emitter t, const void *address)
{
    return GRAFT_EMIT(t, pointer, address);
}

static inline graft_value f64(graft_emitter t, double number)
{
    return GRAFT_EMIT(t, f64, number);
}

static inline bool is_constant(graft_emitter t, graft_value number, int64_t *constant)
{
    return GRAFT_EMIT(t, is_constant, number, constant);
}

/* NULL unless the value is a constant. */
static inline void *constant_pointer(graft_emitter t, graft_value address)
{
    int64_t constant;
    return is_constant(t, address, &constant) ? (void *)(intptr_t)constant : NULL;
}

/* Operations. */

static inline graft_value op1(graft_emitter t, graft_op op, graft_value a)
{
    return GRAFT_EMIT(t, op1, op, a);
}

static inline graft_value op2(graft_emitter t, graft_op op, graft_value a, graft_value b)
{
    return GRAFT_EMIT(t, op2, op, a, b);
}

static inline graft_value op2k(graft_emitter t, graft_op op, graft_value a, int64_t b)
{
    return GRAFT_EMIT(t, op2k, op, a, b);
}

static inline graft_value pick(graft_emitter t, graft_value condition, graft_value if_true,
                               graft_value if_false)
{
    return GRAFT_EMIT(t, op3, GRAFT_SELECT, condition, if_true, if_false);
}

static inline graft_value convert(graft_emitter t, graft_op op, graft_type type, graft_value a)
{
    return GRAFT_EMIT(t, convert, op, type, a);
}

static inline graft_value negation(graft_emitter t, graft_value condition)
{
    return op2k(t, GRAFT_EQ, condition, 0);
}

/* Whether any of them is set. */
static inline graft_value has_bits(graft_emitter t, graft_value flags, int64_t bits)
{
    return op2k(t, GRAFT_NE, op2k(t, GRAFT_AND, flags, bits), 0);
}

/* Memory. */

/* The address of base[index], for an index as wide as a pointer. */
static inline graft_value element_at(graft_emitter t, graft_value base, graft_value index, size_t size)
{
    return op2(t, GRAFT_ADD, base, op2k(t, GRAFT_MUL, index, (int64_t)size));
}

/* With no aliases, the field keeps its value for as long as its address is in use. */
static inline graft_value load(graft_emitter t, graft_type type, graft_value address, size_t offset,
                               graft_aliases aliases)
{
    return GRAFT_EMIT(t, load, type, address, (int32_t)offset, aliases, aliases ? 0 : GRAFT_IMMUTABLE);
}

static inline void store(graft_emitter t, graft_value address, size_t offset, graft_value stored,
                         graft_aliases aliases)
{
    GRAFT_EMIT(t, store, address, (int32_t)offset, stored, aliases, 0);
}

static inline graft_type integer_of_size(size_t size)
{
    return size == 1 ? GRAFT_I8 : size == 2 ? GRAFT_I16 : size == 4 ? GRAFT_I32 : GRAFT_I64;
}

static inline graft_value load_integer(graft_emitter t, graft_value address, size_t offset, size_t size,
                                       graft_aliases aliases)
{
    graft_value loaded = load(t, integer_of_size(size), address, offset, aliases);
    return size < sizeof(int32_t) ? convert(t, GRAFT_ZEXT, GRAFT_I32, loaded) : loaded;
}

/* Integer or pointer members of a struct. Those narrower than an i32 are widened to one. */
#define GRAFT_MEMBER_SIZE(type, member) sizeof(((type *)0)->member) /* NOLINT(bugprone-*) */
#define GRAFT_LOAD(t, object, type, member, aliases) \
    load_integer(t, object, offsetof(type, member), GRAFT_MEMBER_SIZE(type, member), aliases)
#define GRAFT_STORE(t, object, type, member, value, aliases) \
    store(t, object, offsetof(type, member),                 \
          convert(t, GRAFT_TRUNC, integer_of_size(GRAFT_MEMBER_SIZE(type, member)), value), aliases)

/* Control within one bytecode. Conditional code may guard, but must leave the slots alone. */

/* Goes on if the condition holds, and jumps to `other` if not. */
static inline void unless_jump(graft_emitter t, graft_value condition, graft_block other, uint32_t odds)
{
    graft_block then = GRAFT_EMIT(t, block, false);
    GRAFT_EMIT(t, branch, condition, then, other, odds);
    GRAFT_EMIT(t, begin, then);
}

/* Goes on where the condition holds, until end_when() is given the block that this returns. */
static inline graft_block when(graft_emitter t, graft_value condition, uint32_t odds)
{
    graft_block after = GRAFT_EMIT(t, block, false);
    unless_jump(t, condition, after, odds);
    return after;
}

static inline void end_when(graft_emitter t, graft_block after)
{
    GRAFT_EMIT(t, jump, after);
    GRAFT_EMIT(t, begin, after);
}

/* Turns from when()'s code to code for the other case, which end_when() of the result ends. */
static inline graft_block otherwise(graft_emitter t, graft_block other)
{
    graft_block after = GRAFT_EMIT(t, block, false);
    GRAFT_EMIT(t, jump, after);
    GRAFT_EMIT(t, begin, other);
    return after;
}

static inline graft_variable variable_of(graft_emitter t, graft_value initial)
{
    graft_variable made = GRAFT_EMIT(t, variable, GRAFT_EMIT(t, type_of, initial));
    GRAFT_EMIT(t, set, made, initial);
    return made;
}

/* Guards, in regions. */

/* A guess. If it is wrong, the interpreter runs this bytecode from its start. */
static inline void require(graft_emitter t, graft_value condition, const char *why)
{
    GRAFT_EMIT(t, require, condition, (uint32_t)GRAFT_EMIT_PC(t), 0, why);
}

/* The same for a condition that fails now and then by nature. */
static inline void expect(graft_emitter t, graft_value condition, const char *why)
{
    GRAFT_EMIT(t, require, condition, (uint32_t)GRAFT_EMIT_PC(t), GRAFT_EXPECTED, why);
}

/* A polymorphic inline cache: an arm for each callee or shape that was recorded, the most frequent first.
 *
 *   inline_cache cache = inline_cache_for(facts, count, graft->failures(function, pc) > 0);
 *   for (each fact that deserves an arm) {
 *       begin_arm(t, &cache, whether it is that one, fact->count, "another function is called");
 *       ...end the path...
 *       if (!end_arm(t, &cache))
 *           return;
 *   }
 *   ...the generic arm, for all the others... */
typedef struct inline_cache {
    uint64_t left; /* times that the facts without an arm yet were seen */
    bool is_open;  /* others than those are known to come */
    graft_path *others;
} inline_cache;

/* `count` is as facts() gave it, or that of the facts that matter. */
static inline inline_cache inline_cache_for(const graft_fact *facts, uint32_t count, bool is_open)
{
    inline_cache cache = {0, is_open || count > GRAFT_FACTS, NULL};
    for (uint32_t i = 0; i < count && i < GRAFT_FACTS; i++)
        cache.left += facts[i].count;
    return cache;
}

/* Goes on where the condition holds. For the last that was ever seen, that is a guard. */
static inline void begin_arm(graft_emitter t, inline_cache *cache, graft_value condition, uint32_t times,
                             const char *why)
{
    const uint64_t most_odds = GRAFT_LIKELY - 50;
    uint64_t odds = times < cache->left ? (uint64_t)times * GRAFT_LIKELY / cache->left : most_odds;
    cache->left -= times < cache->left ? times : cache->left;
    cache->others = NULL;
    if (cache->left || cache->is_open)
        cache->others = GRAFT_EMIT(t, split, condition, (uint32_t)(odds < most_odds ? odds : most_odds));
    else
        require(t, condition, why);
}

/* Goes on where no arm's condition has held, or returns false if there is no such path. */
static inline bool end_arm(graft_emitter t, const inline_cache *cache)
{
    if (cache->others)
        GRAFT_EMIT(t, resume, cache->others);
    return cache->others != NULL;
}

#endif
