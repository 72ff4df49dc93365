/* The running state: a store owns instances, and one stack on which their functions run.
 * A store belongs to one thread at a time. */
#ifndef WASM_STORE_H
#define WASM_STORE_H

#include "hosts/wasm/vm/code.h"
#include "hosts/wasm/vm/heap.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>

typedef struct wasm_instance wasm_instance;
typedef struct wasm_function wasm_function;

typedef struct {
    uint8_t *base;
    uint64_t size; /* in bytes */
    wasm_limits limits;
    /* If not 0, this many bytes and WASM_GUARD_SIZE more are set aside: the base never moves, and what lies
     * between the size and their end faults. */
    uint64_t reserved;
} wasm_memory;

typedef struct {
    void **elements;
    uint32_t size;
    wasm_table_declaration declared;
} wasm_table;

typedef struct {
    wasm_value value;
    wasm_value_type type;
    bool is_mutable;
} wasm_global;

/* The type of its exceptions, which is its identity. */
typedef struct {
    wasm_heap_type type;
    const wasm_heap_type *declared;
} wasm_tag;

/* An element segment, evaluated; empty once it is dropped. */
typedef struct {
    void **items;
    uint32_t count;
} wasm_elements;

/* Takes its arguments from `slots` and leaves its results there. */
typedef void wasm_host_call(wasm_function *function, wasm_value *slots);

struct wasm_function {
    const wasm_heap_type *type;
    void (*native)(void); /* the tier's: where compiled callers go, */
    uint32_t native_key;  /* and the key, once they may */
    uint32_t key;         /* functions with equal keys share their instance and their type */
    int32_t countdown;    /* calls until the tier is asked again */
    const wasm_signature *signature;
    wasm_instance *instance;
    uint32_t index;
    bool was_offered;     /* the tier's */
    wasm_code code;       /* empty until it is needed */
    wasm_host_call *host; /* NULL if it has a body */
    void *data;           /* the host's, or else the tier's */
};

/* The arrays are indexed as the module's are. An instance and all that it defines are one mapping, which is
 * put just below its memory if possible, so that one register reaches both. */
struct wasm_instance {
    wasm_store *store;
    const wasm_module *module;
    wasm_memory *memory; /* the first; an empty one if the module has none */
    wasm_memory **memories;
    wasm_tag **tags;
    wasm_function **functions;
    wasm_table **tables;
    wasm_global **globals;
    wasm_elements *elements;
    bool *dropped_data;
    int32_t *counters, *counters_end; /* the tier's: zeros that it has not handed out yet */
    void (**stubs)(void);             /* the tier's, by type */
    uint32_t first_key;               /* the key of type 0 */
    uintptr_t native_limit;           /* the tier's: how deep the C stack may grow */
    void *tier_data;
    wasm_bytes *names;      /* of the functions; NULL until one is wanted */
    wasm_memory own_memory; /* the first, unless that is imported */
    wasm_function constant; /* the constant expression that is being evaluated */
    /* Its first page is the poll page, which faults while an interrupt is pending. */
    void *mapping;
    size_t mapping_size;
    wasm_instance *next;
};

/* An activation in the interpreter, or, with no function, a run of activations in compiled code. */
struct wasm_frame {
    wasm_function *function;
    wasm_instruction *at; /* kept up to date only around calls and traps */
    wasm_value *slots;    /* for compiled code, the first that is free */
};

#define WASM_TRAPS(X)                                                     \
    X(UNREACHABLE, "unreachable instruction executed")                    \
    X(MEMORY_BOUNDS, "out of bounds memory access")                       \
    X(TABLE_BOUNDS, "out of bounds table access")                         \
    X(UNDEFINED_ELEMENT, "undefined element: out of bounds table access") \
    X(NULL_ELEMENT, "uninitialized element")                              \
    X(SIGNATURE, "indirect call type mismatch")                           \
    X(DIVIDE_BY_ZERO, "integer divide by zero")                           \
    X(OVERFLOW, "integer overflow")                                       \
    X(NOT_A_NUMBER, "invalid conversion to integer")                      \
    X(NULL_REFERENCE, "null reference")                                   \
    X(NULL_FUNCTION, "null function reference")                           \
    X(NULL_STRUCT, "null structure reference")                            \
    X(NULL_ARRAY, "null array reference")                                 \
    X(NULL_I31, "null i31 reference")                                     \
    X(NULL_EXCEPTION, "null exception reference")                         \
    X(ARRAY_BOUNDS, "out of bounds array access")                         \
    X(CAST, "cast failure")                                               \
    X(EXCEPTION, "uncaught exception")                                    \
    X(HOST, "a host function failed")                                     \
    X(STACK, "call stack exhausted")                                      \
    X(INTERRUPT, "interrupt")                                             \
    X(UNKNOWN_IMPORT, "unknown import")                                   \
    X(NO_MEMORY, "out of memory")

/* How a call or an instantiation ended. */
typedef enum {
    WASM_RETURNED,
    WASM_EXITED,  /* with the store's exit_code */
    WASM_REFUSED, /* an instantiation, with the cause in its error */
#define X(name, text) WASM_TRAP_##name,
    WASM_TRAPS(X)
#undef X
} wasm_outcome;

enum { WASM_BACKTRACE_SIZE = 32 };

typedef struct {
    struct {
        const wasm_function *function;
        uint32_t offset;
    } frames[WASM_BACKTRACE_SIZE]; /* innermost first */
    size_t depth;                  /* counts the frames that did not fit too */
} wasm_backtrace;

/* A faster way to run functions. The interpreter offers it a call or a loop whenever that one's countdown
 * falls below zero. The tier must set the countdown anew; it returns true if it ran the activation to its
 * end, leaving the results in `slots`. A function that it is offered may not be prepared yet. */
typedef struct wasm_tier {
    bool (*run_call)(struct wasm_tier *tier, wasm_function *function, wasm_value *slots); /* true if it did */
    /* Returns where the interpreter goes on, or NULL at the end. */
    wasm_instruction *(*run_loop)(struct wasm_tier *tier, wasm_function *function, wasm_instruction *loop,
                                  wasm_value *slots);
    /* Adds the activations that `frame` stands for to the backtrace. Frames are visited innermost first. */
    void (*trace)(struct wasm_tier *tier, const wasm_frame *frame, wasm_backtrace *backtrace);
    /* Marks the objects that its activations hold, and returns about how many slots that took. */
    size_t (*mark)(struct wasm_tier *tier);
} wasm_tier;

/* The longest that the interpreter goes without looking for an interrupt, in calls or iterations. */
enum { WASM_LONGEST_COUNTDOWN = 1 << 14 };

typedef struct {
    uint64_t
        max_memory; /* in bytes: for all memories together, again for all tables, and again for the heap */
    bool is_interruptible; /* compiled code polls too */
    bool owns_process;     /* see graft_wasm_config_set_owns_process */
} wasm_store_limits;
#define WASM_NO_LIMITS ((wasm_store_limits){.max_memory = UINT64_MAX})

/* A call from outside. Host functions may make further ones. */
typedef struct wasm_invocation {
    jmp_buf escape;
    wasm_frame *frame; /* the innermost before it */
    struct wasm_invocation *outer;
} wasm_invocation;

struct wasm_store {
    wasm_heap heap;
    wasm_exception *exception; /* while one is pending */
    wasm_tier *tier;           /* may be NULL */
    void *embedder;
    uintptr_t stack_floor; /* the lowest address of the C stack that the outermost invocation may use */
    wasm_instance *instances;
    uint32_t key_count;
    wasm_frame *frames, *frame, *last_frame; /* frames[0] is unused; `frame` is the innermost */
    wasm_value *slots, *slots_end;
    uint64_t reserved; /* by all its memories */
    wasm_store_limits limits;
    uint64_t memory_bytes, table_bytes;
    atomic_bool is_interrupted;
    pthread_mutex_t interrupt_lock; /* over the list of instances and their poll pages */
    wasm_invocation *invocation;    /* the innermost, or NULL */
    wasm_value *first_free;         /* where the next one begins */
    wasm_value *first_imported;     /* if not NULL, the embedder's values lie from here up to there */
    wasm_outcome outcome;
    wasm_backtrace backtrace; /* of the last trap */
    wasm_error trap_detail;   /* what follows its text, if anything */
    uint32_t exit_code;
};

/* NULL if there is no memory. */
wasm_store *wasm_store_create(wasm_store_limits limits);
void wasm_store_destroy(wasm_store *store);

/* Makes what runs in the store trap soon, or else what runs next. Any thread may call it. */
void wasm_store_interrupt(wasm_store *store);

/* The store of this thread's innermost invocation, or NULL. A signal handler may read it. */
extern _Thread_local wasm_store *wasm_running_store __attribute__((tls_model("initial-exec")));

/* Calls `run` with the free slots, so that a trap or an uncaught exception ends it. */
wasm_outcome wasm_run_protected(wasm_store *store, void (*run)(void *item, wasm_value *slots), void *item);
/* Calls from outside. `values` has a wasm_value for each: it holds the arguments and then receives the
 * results. */
wasm_outcome wasm_invoke(wasm_function *function, void *values);

#endif
