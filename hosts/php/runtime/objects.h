/* Objects. Compiled code calls these while its frames are not written back, so none runs PHP
 * code, warns or throws. Those that allocate may end the request at the memory limit. */
#ifndef GRAFT_PHP_RUNTIME_OBJECTS_H
#define GRAFT_PHP_RUNTIME_OBJECTS_H

#include "hosts/php/vm/host.h"

/* A plain object whose properties the caller is to set. */
zend_object *object_allocate(zend_class_entry *type, size_t size);
/* The same with its defaults, which this request must have worked out. */
zend_object *object_new(zend_class_entry *type);
uint32_t object_has_defaults(const zend_class_entry *type);
/* Whether cloning it only copies its declared properties. */
uint32_t object_clones_plainly(const zend_object *object);
zend_object *object_clone(const zend_object *original);
/* `object` may be NULL. */
zend_object *object_new_closure(zend_function *defined, zend_class_entry *scope,
                                zend_class_entry *called_scope, zend_object *object);
/* The class of that name if it is loaded, or NULL. */
zend_class_entry *object_find_class(zend_string *name);
/* `wanted` is NULL for a class that is not loaded. */
uint32_t object_is_subtype(const zend_class_entry *type, const zend_class_entry *wanted);
/* Whether a catch from `first` up to, but without, `catcher` takes the exception. */
uint32_t object_is_caught_sooner(const zend_op *first, const zend_op *catcher, const zend_object *exception);

#endif
