/* Units: what is known about one body of oplines running in one class scope.
 *
 * Closures and trait methods share oplines between scopes, so the pair is the identity. A unit ends when PHP
 * frees its oplines or with the request. Under a server, units in opcache's shared memory are persistent:
 * they lie in the pool until opcache restarts, and neither they nor their regions hold a pointer that belongs
 * to a request, a worker or a thread. */
#ifndef GRAFT_PHP_RUNTIME_UNIT_H
#define GRAFT_PHP_RUNTIME_UNIT_H

#include "hosts/php/vm/analysis.h"
#include "hosts/php/vm/opline_table.h"

/* A region takes a frame that is EG(current_execute_data), and returns one of these. */
typedef enum region_status {
    /* The result is stored and the variables are released. The rest of leaving is the caller's. */
    REGION_RETURNED,
    /* Likewise, but destructors may have run, so there may be news for the caller. */
    REGION_RETURNED_WITH_NEWS,
    /* The interpreter is to go on from EG(current_execute_data), perhaps with an exception. */
    REGION_EXITED,
    /* A generator has its next value, and its frame is ready to be resumed. */
    REGION_YIELDED
} region_status;

/* `thread` is THREAD_ANCHOR. Compiled code takes and passes it only in a thread-safe PHP. */
typedef uint32_t region_function(zend_execute_data *frame, void *thread);

typedef struct site {
    opline_entry key;
    graft_site *handle;
    graft_address code; /* a region_function */
    const void *stock_handler;
    uint64_t *live_slots; /* of a loop, once they have been asked for */
    uint32_t pc;
    bool is_persistent;
    uint32_t waits; /* hits that led to nothing, since it was last armed */
} site;

typedef struct unit {
    opline_entry key;
    const zend_op *opcodes;
    zend_class_entry *scope;
    site entry;  /* its pc is NO_ENTRY if the unit cannot be called natively */
    site *sites; /* the others, in the order of their pcs: loops, and where a generator resumes */
    uint32_t site_count;
    bool is_persistent;
    bool is_closure;
    bool is_listed; /* other workers can find all of its sites */
    graft_function *function;
    uint32_t *events;        /* by pc, see profile.h */
    struct lookup *lookups;  /* unless it is persistent */
    opline_entry in_request; /* unless it is persistent: by its oplines alone */
    analysis shape;
    zend_op_array body; /* a copy, good for all that is the same in each closure made from it */
} unit;

/* For a thread that gets an engine. */
void units_init(void);
/* Finds the unit, or makes it. NULL if the function cannot have one. */
unit *unit_of(const zend_function *function);

/* Only finds it. */
unit *unit_find(const zend_function *function);

/* The site at which the interpreter stops at this pc, or NULL. */
site *unit_site(const unit *owner, uint32_t pc);

/* The site at an opline of the frame, if its function has a unit; or NULL. */
site *site_of(const zend_execute_data *frame, const zend_op *opline);

/* Needs units_begin_visit(). */
bool would_be_persistent(const zend_op_array *body);

void unit_forget(const zend_op *opcodes);
/* Comes before pool_leave(). Units can still be found in between, but not made. */
void units_end_request(void);
/* Decides whether the request visits the pool, unless that is done. */
void units_begin_visit(void);

/* What a site holds while it has no region. Only a function's entry is ever called so. */
region_function call_idle_entry;

/* NULL if it has none. Another worker may change that at any time. */
static inline region_function *region_of(const site *entered)
{
    region_function *region = (region_function *)__atomic_load_n(&entered->code, __ATOMIC_ACQUIRE);
    return region == call_idle_entry ? NULL : region;
}

static inline uint32_t unit_slot_count(const unit *owner)
{
    return owner->body.last_var + owner->body.T;
}

/* Whether the regions and profile of `owner` may hold the pointer. */
bool unit_may_keep_class(const unit *owner, const zend_class_entry *type);
bool unit_may_keep_function(const unit *owner, const zend_function *function);

#endif
