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
} closure_layout;

static inline zend_function *closure_function(zend_object *closure)
{
    return (zend_function *)(closure + 1);
}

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
