/* What PHP's headers keep to themselves. */
#ifndef GRAFT_PHP_VM_LAYOUTS_H
#define GRAFT_PHP_VM_LAYOUTS_H

#include "hosts/php/vm/host.h"

/* The rest of a Closure. */
typedef struct closure_layout {
    zend_object object;
    zend_function function;
    zval bound_object; /* after padding, on 32-bit ARM */
    zend_class_entry *called_scope;
    zif_handler wrapped_handler;
} closure_layout;

/* Whether Graft makes and frees them itself. Later releases keep their variables in another way. */
#define CLOSURES_ARE_KNOWN (PHP_VERSION_ID < 80300)

static inline zend_function *closure_function(zend_object *closure)
{
    return (zend_function *)(closure + 1);
}

static inline bool is_lazy(const zend_object *object)
{
#if PHP_VERSION_ID >= 80400
    return zend_object_is_lazy((zend_object *)object); /* which 8.4 declares without const */
#else
    (void)object;
    return false;
#endif
}

/* How what holds an SplFixedArray begins. The object comes last in it. */
typedef struct fixed_array_layout {
    zend_long size;
    zval *elements;
#if PHP_VERSION_ID < 80300
    bool has_changed; /* since its properties were last listed */
#endif
} fixed_array_layout;

/* How a zend_fiber_stack begins. */
typedef struct fiber_stack_layout {
    void *lowest;
    size_t size;
} fiber_stack_layout;

/* How FPM's server context begins. */
typedef struct fastcgi_request_layout {
    int listening_socket, is_tcp;
    int kept_connection; /* -1 once it is closed */
} fastcgi_request_layout;

#ifdef ZEND_ACC_NODISCARD
#define WARNS_WHEN_CALLED (ZEND_ACC_DEPRECATED | ZEND_ACC_NODISCARD)
#else
#define WARNS_WHEN_CALLED ZEND_ACC_DEPRECATED
#endif

/* How far a suspended generator's opline is before the one that it resumes at. */
#define GENERATOR_LAG (PHP_VERSION_ID >= 80400)

#endif
