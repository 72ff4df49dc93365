/* The state of a translation, and short ways to build IR in it. */
#ifndef GRAFT_PHP_TRANSLATE_TRANSLATION_H
#define GRAFT_PHP_TRANSLATE_TRANSLATION_H

#include "hosts/php/translate/aliases.h"
#include "hosts/php/translate/profile.h"

#define MAX_MARKED_SLOTS 128
#define MAX_ORIGINS 16

/* What is known of a pointer from how it was made, and so on every path that has it. */
typedef struct origin {
    graft_value pointer;
    zend_class_entry *type; /* of an object */
    graft_value character;  /* the code of a string's only byte */
    uint32_t tuple_length;
    graft_aliases aliases; /* of the place that an indirection points to */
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
    graft_value frameless_context; /* room for the call that such an opline stands for */
    graft_value thread;            /* THREAD_ANCHOR; a constant unless threads share the region */
    bool is_baseline;              /* little code matters more than fast code */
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

#define GRAFT_EMIT_CONTEXT const translation *
#define GRAFT_EMIT_BUILDER(t) ((t)->builder)
#define GRAFT_EMIT_PC(t) ((t)->pc)
#include "graft_emit.h"

static inline graft_value widen(const translation *t, graft_value unsigned_number)
{
    return convert(t, GRAFT_ZEXT, GRAFT_PTR, unsigned_number);
}

static inline bool is_false(const translation *t, graft_value condition)
{
    int64_t constant;
    return is_constant(t, condition, &constant) && constant == 0;
}

/* For a field that keeps its value while its owner lives. That of a known owner is read now. */
static inline graft_value load_fixed(const translation *t, graft_type type, graft_value address,
                                     size_t offset)
{
    const char *known = constant_pointer(t, address);
    if (known)
        return type == GRAFT_PTR ? pointer(t, *(void *const *)(known + offset))
                                 : i32(t, *(const uint32_t *)(known + offset));
    return load(t, type, address, offset, 0);
}

/* The address of a PER_THREAD variable, in the thread that runs the code. */
static inline graft_value own_variable(const translation *t, const void *variable)
{
    return op2k(t, GRAFT_ADD, t->thread, (intptr_t)((uintptr_t)variable - (uintptr_t)THREAD_ANCHOR));
}

/* Likewise the value of one, which is a pointer that the thread keeps for good. */
static inline graft_value own_pointer(const translation *t, const void *variable)
{
    return load_fixed(t, GRAFT_PTR, own_variable(t, variable), 0);
}

/* Likewise the address of an EG() or a CG(). */
static inline graft_value vm_global(const translation *t, const void *field)
{
#ifdef ZTS
    return op2k(t, GRAFT_ADD, own_pointer(t, &TSRMLS_CACHE),
                (const char *)field - (const char *)TSRMLS_CACHE);
#else
    return pointer(t, field);
#endif
}

static inline void set(const translation *t, graft_variable changed, graft_value to)
{
    graft->set(t->builder, changed, to);
}

static inline graft_value get(const translation *t, graft_variable read)
{
    return graft->get(t->builder, read);
}

static inline bool saw(const translation *t, uint32_t events)
{
    return t->unit->events[t->pc] & events;
}

#endif
