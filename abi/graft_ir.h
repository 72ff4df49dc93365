/* The vocabulary of Graft's IR: types, opcodes, signatures, memory effects and errors.
 * Hosts include graft.h, which includes this. */
#ifndef GRAFT_IR_H
#define GRAFT_IR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Vectors are 128 bits, with lane 0 at the lowest address. */
typedef enum graft_type {
    GRAFT_VOID,
    GRAFT_I8,
    GRAFT_I16,
    GRAFT_I32,
    GRAFT_I64,
    GRAFT_F32,
    GRAFT_F64,
    GRAFT_I8X16,
    GRAFT_I16X8,
    GRAFT_I32X4,
    GRAFT_I64X2,
    GRAFT_F32X4,
    GRAFT_F64X2
} graft_type;

/* A pointer is the integer of its width. */
#if UINTPTR_MAX > 0xffffffffu
#define GRAFT_PTR GRAFT_I64
#else
#define GRAFT_PTR GRAFT_I32
#endif

typedef enum graft_op {
#define GRAFT_OPCODE(number, name, ...) GRAFT_##name = (number),
#include "graft_ops.def"
#undef GRAFT_OPCODE
} graft_op;

/* The bits of a value of any type. Those beyond the type's width are 0 when Graft writes it. */
typedef union graft_bits {
    uint8_t bytes[16];
    uint64_t halves[2];
    int32_t i32;
    int64_t i64;
    float f32;
    double f64;
    void *pointer;
} graft_bits;

/* A set of alias classes, one bit each. The host gives bits 0 to 62 their meaning, and promises that accesses
 * whose sets share no bit never overlap. Within a class, base and offset decide. */
typedef uint64_t graft_aliases;
#define GRAFT_ALIAS(number) ((graft_aliases)1 << (number))
#define GRAFT_ALIAS_ASSUMPTIONS GRAFT_ALIAS(63) /* written by any helper that may break an assumption */
#define GRAFT_ALIAS_ALL (~(graft_aliases)0)

enum graft_access_flags {
    GRAFT_IMMUTABLE = 1, /* the load gives the same value for as long as its address is in use */
    GRAFT_MAY_TRAP = 2,  /* may fault: never dropped, and never moved across a store */
    GRAFT_VOLATILE = 4,  /* done every time, as for a flag that a signal handler sets */
    GRAFT_UNALIGNED = 8, /* the address may not be a multiple of the size (vectors never need be) */
    /* For a store to a union whose members are in different classes, which may then overlap as long as only
     * the member last stored is loaded. It is done although its own class seems to hold the value already. */
    GRAFT_UNION = 16,
    /* Since 1.1; describes an object that a GRAFT_FRESH helper has just made. A store emits no code: the
     * helper has left that value there. A load gives the address of a part that was made with the object, and
     * that nothing else points to. */
    GRAFT_INITIAL = 32,
    /* Since 1.1: the load gives an address that needs no test. Any load straight from it, at a constant
     * offset, may be made before the guards and branches that lead there, and so can leave a loop. */
    GRAFT_VALID = 64,
    /* Since 1.1: an element of an array that no other thread uses. Whether it may be reached depends on tests
       of its index, and on none that looks only at elements, so the vectoriser may read it early and store it
       unchanged. */
    GRAFT_ELEMENT = 128
};

enum graft_guard_flags {
    GRAFT_EXPECTED = 1, /* failing is no wrong guess (an interrupt, a full stack): nothing is recompiled */
    GRAFT_FATAL = 2,    /* cannot be resumed while it holds (a trap), so GRAFT_STRESS never forces it */
    GRAFT_PLANTED = 4   /* stays although it is known to hold, for GRAFT_STRESS to force */
};

/* How often a branch's condition is true, in thousandths. */
enum graft_odds { GRAFT_UNLIKELY = 0, GRAFT_EVEN = 500, GRAFT_LIKELY = 1000, GRAFT_ODDS_UNKNOWN = 0xffff };

typedef enum graft_convention {
    GRAFT_C,     /* the platform's: i32, i64, f32 and f64 only, and at most one result */
    GRAFT_NATIVE /* between compiled functions: vectors too, and any number of results */
} graft_convention;

typedef struct graft_signature {
    uint32_t convention; /* graft_convention */
    /* GRAFT_NATIVE only: the first `pinned` parameters (at most 2, pointers) live in registers of their own
     * that callees preserve, so passing them on costs nothing. */
    uint32_t pinned;
    uint32_t parameter_count, result_count;
    const uint8_t *parameters, *results; /* graft_type */
} graft_signature;

enum graft_helper_flags {
    GRAFT_REMOVABLE = 1,   /* has no effect beyond `writes`; if that is empty, calls are shared and dropped */
    GRAFT_FRESH = 2,       /* returns memory that nothing else points to */
    GRAFT_FOLDABLE = 4,    /* the host's fold hook is asked when all arguments are constants */
    GRAFT_COLD = 8,        /* blocks that call it seldom run */
    GRAFT_INTERPRETS = 16, /* since 1.1: runs the interpreter, so the report counts its time as interpreted */
    /* Since 1.1, with GRAFT_FRESH and no `reads` or `writes`: makes an object from its arguments alone, and
     * returns its address. It never collects or gives NULL. The call is put off until the address escapes,
     * to memory, a call or an exit, and is dropped if it never does. So the host counts the allocation, and
     * guards that no collection is due, in code of its own beforehand. */
    GRAFT_ALLOCATES = 32,
    /* Since 1.1: takes the address of such an object alone, frees it with its parts, and gives nothing. That
     * is no escape, and the call is dropped if the object was never made. */
    GRAFT_FREES = 64
};

typedef void (*graft_address)(void);

/* A function that compiled code may call. */
typedef struct graft_helper_info {
    uint32_t size; /* sizeof(graft_helper_info) */
    uint32_t flags;
    const char *name;
    graft_address address; /* NULL when each call gives the address */
    graft_signature signature;
    graft_aliases reads, writes; /* a helper that may throw reads all that the handler can see */
} graft_helper_info;

/* Asks the host for a constant: the result of a GRAFT_FOLDABLE helper, or of an immutable load from a
 * constant address. */
typedef struct graft_fold_query {
    uint32_t size;
    uint32_t type;               /* of the answer */
    graft_address helper;        /* NULL for a load */
    const graft_bits *arguments; /* the helper's, or the load's address with its offset added */
    graft_aliases aliases;       /* the load's */
} graft_fold_query;
typedef bool (*graft_fold_hook)(void *user, const graft_fold_query *query, graft_bits *answer);

/* Since 1.1: something that follows from two values and from memory, such as where a table has a key. */
typedef struct graft_question {
    graft_aliases reads;
    uint32_t a, b;     /* values */
    uint32_t topic;    /* any number below 65,536, which tells the host's kinds of question apart */
    uint32_t reserved; /* 0 */
} graft_question;

typedef enum graft_error {
    GRAFT_OK,
    GRAFT_ERROR_MEMORY,      /* out of memory */
    GRAFT_ERROR_TYPE,        /* an operand of the wrong type */
    GRAFT_ERROR_MISUSE,      /* a foreign value, an open block, a call out of order */
    GRAFT_ERROR_LIMIT,       /* too large, or the code cache is full */
    GRAFT_ERROR_UNSUPPORTED, /* cannot be made legal on this target, or the host gave up */
    GRAFT_ERROR_SYSTEM,      /* the system refused, say, executable memory */
    GRAFT_ERROR_INTERNAL     /* a fault in Graft */
} graft_error;

#endif
