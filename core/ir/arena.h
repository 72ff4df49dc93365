/* The memory and the error path of one compilation.
 * Nothing is freed singly, and no allocation returns NULL: any failure jumps to the innermost ARENA_TRY. */
#ifndef CORE_IR_ARENA_H
#define CORE_IR_ARENA_H

#include "graft_ir.h"

#include <setjmp.h>
#include <string.h>

/* States an invariant of the core's own, which a build with --enable-assertions checks. */
#ifdef GRAFT_ASSERTIONS
#include <assert.h>
#define CORE_ASSERT(condition) assert(condition)
#else
#define CORE_ASSERT(condition) ((void)sizeof(!(condition)))
#endif

typedef struct arena_chunk arena_chunk;

/* Zero-initialise one to begin. */
typedef struct arena {
    char *next, *end;
    arena_chunk *chunks, *sealed, *spares;
    struct arena *scratch, *owner; /* see arena_borrow */
    uint32_t borrowers;
    uint64_t taken; /* bytes, since arena_recycle */
    bool follows_large;
    /* If `job_size` is set, the work may cost only so much for each of that many instructions. */
    const uint32_t *job_size;
    int64_t steps_left;
    uint32_t size_granted, largest_size;
    jmp_buf *escape;
    graft_error error;
    char message[200];
} arena;

/* jmp_buf escape; if (ARENA_TRY(arena, escape)) { work } else { see arena->error }
 * A caller that nests these saves and restores arena->escape. */
#define ARENA_TRY(owner, buffer) ((owner)->escape = &(buffer), _setjmp(buffer) == 0)

_Noreturn void arena_fail(arena *arena, graft_error error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void *arena_allocate_slowly(arena *arena, size_t size);
char *arena_string(arena *arena, const char *text);
void arena_free(arena *arena);
/* Frees all, but keeps a little memory for what comes next. */
void arena_reset(arena *arena);
/* The same between compilations. From the second large one in a row, it keeps all until the run ends. */
void arena_recycle(arena *arena);

/* All that was allocated before arena_seal is freed by the arena_drop_sealed that follows. */
void arena_seal(arena *arena);
void arena_drop_sealed(arena *arena);

/* An arena for what a pass needs only while it runs, whose failures are the owner's. It is emptied when the
 * last borrower gives it back, so that the next pass works in the same, warm memory. */
arena *arena_borrow(arena *owner);
void arena_give_back(arena *scratch);

/* Bounds the time and memory of what follows, in proportion to a number of instructions that may still
 * grow. Those beyond `largest_size` earn nothing. */
void arena_bound(arena *arena, const uint32_t *job_size, uint32_t largest_size);
void arena_overspend(arena *root);

/* Any loop that is not linear in the function's size reports its steps, of about a nanosecond each. A byte
 * that is allocated counts as one. Fails with GRAFT_ERROR_UNSUPPORTED beyond the bound. */
static inline void arena_spend(arena *arena, uint64_t steps)
{
    struct arena *root = arena->owner ? arena->owner : arena;
    if ((root->steps_left -= (int64_t)steps) < 0)
        arena_overspend(root);
}

/* Uninitialised, and aligned to 8. */
static inline void *arena_allocate(arena *arena, size_t size)
{
    if (size >= (size_t)(arena->end - arena->next))
        return arena_allocate_slowly(arena, size);
    void *block = arena->next;
    arena->next += (size + 7) & ~(size_t)7;
    return block;
}

static inline void *arena_zeroed(arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        arena_fail(arena, GRAFT_ERROR_MEMORY, "out of memory");
    return memset(arena_allocate(arena, bytes), 0, bytes);
}

static inline void *arena_copy(arena *arena, const void *data, size_t size)
{
    void *copy = arena_allocate(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

/* `count` zeroed objects. */
#define ARENA_NEW(arena, type, count) ((type *)arena_zeroed(arena, count, sizeof(type)))

/* Returns a larger copy of an array of *capacity items, with room for `needed`. The old copy
 * stays readable. */
void *arena_grow(arena *arena, const void *items, uint32_t *capacity, size_t needed, size_t item_size);

/* A growing array: ARENA_ARRAY(int) numbers = {0}; ARENA_PUSH(arena, numbers, 7); */
#define ARENA_ARRAY(type)         \
    struct {                      \
        type *items;              \
        uint32_t count, capacity; \
    } /* NOLINT(bugprone-macro-parentheses) */
#define ARENA_RESERVE(arena, array, extra)                                            \
    ((array).capacity - (array).count >= (extra)                                      \
         ? (void)0                                                                    \
         : (void)((array).items = arena_grow(arena, (array).items, &(array).capacity, \
                                             (size_t)(array).count + (extra), sizeof *(array).items)))
#define ARENA_PUSH(arena, array, ...)               \
    do {                                            \
        ARENA_RESERVE(arena, array, 1);             \
        (array).items[(array).count] = __VA_ARGS__; \
        (array).count++;                            \
    } while (0)

#endif
