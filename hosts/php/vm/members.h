/* What follows from classes and oplines alone. Nothing here looks at a request, so an answer holds wherever
 * its classes exist, and persistent code may embed it. Like the rest of name resolution, this never
 * autoloads, warns or throws: where the VM would, there is no answer. */
#ifndef GRAFT_PHP_VM_MEMBERS_H
#define GRAFT_PHP_VM_MEMBERS_H

#include "hosts/php/vm/host.h"

typedef enum question {
    /* Only a request can answer these; see names.h. */
    ASK_FUNCTION, /* the zend_function that an INIT_* names; a subject is the built-in one that the name falls
                     back to. Of a JMP_FRAMELESS: the opline, if the namespace has no such function */
    ASK_CLASS,    /* the zend_class_entry whose lower-case name is the subject */
    ASK_CONSTANT, /* its zval */
    ASK_CLASS_CONSTANT,  /* its zval, in the class that is the subject */
    ASK_STATIC_PROPERTY, /* likewise */
    /* These are asked of a class, which is mostly an object's. */
    ASK_METHOD,           /* the zend_function, which is not static */
    ASK_STATIC_METHOD,    /* one that is */
    ASK_STATIC_ON_OBJECT, /* likewise, but called with -> */
    ASK_STATIC_MEMBER,    /* a static property's zval, which only a request has */
    ASK_FIXED_CONSTANT,   /* its zval, from fixed_class_constant() */
    ASK_PROPERTY,         /* the offset of a declared property */
    ASK_UNTYPED_PROPERTY, /* likewise, if it has no type */
    ASK_DECLARATION,      /* its zend_property_info */
    ASK_INSTANCE,         /* an `instance_answer`; the subject is the class, or NULL for the one that the
                           * opline names */
    ASK_ARGUMENT, /* not 0 if the subject, the zend_type of a parameter or result, accepts the class */
    ASK_ASSIGNED  /* not 0 if the type of the subject, a zend_property_info, does */
} question;

enum instance_answer { IS_NO_INSTANCE = 2, IS_INSTANCE };

typedef struct query {
    question what;
    const zend_op *opline;
    const zend_class_entry *scope;
    const void *subject;
} query;

/* Returns 0 for no answer. A name is taken only for the class or ancestor that was declared with it: any
 * other name may be an alias of one of those in some request. */
uintptr_t class_answer(const query *asked, const zend_class_entry *type);

/* The same, for a caller that knows better what names stand for. */
typedef const zend_class_entry *class_finder(const zend_class_entry *asked_of, zend_string *name);
uintptr_t class_answer_by(class_finder *find, const query *asked, const zend_class_entry *type);

bool is_visible(uint32_t flags, const zend_class_entry *declarer, const zend_class_entry *scope);
/* A property that code in `scope` reads and writes in place, or NULL. */
const zend_property_info *find_property(const zend_class_entry *type, zend_string *name,
                                        const zend_class_entry *scope);
/* Whether a property of this name, if an object has one, is in its table as an element would be. */
bool is_dynamic_property(const zend_class_entry *type, zend_string *name);
zend_function *find_method(const zend_class_entry *type, zend_string *lower_name,
                           const zend_class_entry *scope);
/* The same for a call on an object, which needs one that is not static. */
zend_function *find_object_method(const zend_class_entry *type, zend_string *lower_name,
                                  const zend_class_entry *scope);
/* The first catch, in the row that begins here, that names the class or an ancestor as it was declared; or
 * NULL. */
const zend_op *find_catch(const zend_op *first, const zend_class_entry *type);
/* The value of a constant that needs no evaluating and no count, or NULL. */
const zval *fixed_class_constant(const zend_class_entry *type, zend_string *name,
                                 const zend_class_entry *scope);
/* Whether it is the same in every request, until opcache restarts. */
bool is_persistent_class(const zend_class_entry *type);
/* Whether its objects have the standard layout and handlers for properties. */
bool is_plain_class(const zend_class_entry *type);

#endif
