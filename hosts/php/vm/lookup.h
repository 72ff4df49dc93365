/* Resolves the names in an opline as the VM would, but never autoloads, warns or throws: where the VM would,
 * there is no answer. The translator asks while compiling. For what varies, with the class or with the
 * request, compiled code keeps a small table of answers. */
#ifndef GRAFT_PHP_LOOKUP_H
#define GRAFT_PHP_LOOKUP_H

#include "hosts/php/attach/unit.h"

typedef enum question {
    /* The answers to these hold for one request. */
    ASK_FUNCTION,        /* the zend_function that an INIT_* names */
    ASK_CLASS,           /* the zend_class_entry whose lower-case name is the subject */
    ASK_CONSTANT,        /* its zval */
    ASK_CLASS_CONSTANT,  /* its zval, in the class that is the subject */
    ASK_STATIC_PROPERTY, /* likewise */
    /* These are asked of an object's class, and hold as long as it does. */
    ASK_METHOD,           /* the zend_function, which is not static */
    ASK_PROPERTY,         /* the offset of a declared property */
    ASK_UNTYPED_PROPERTY, /* likewise, if it has no type */
    ASK_DECLARATION,      /* its zend_property_info */
    ASK_INSTANCE,         /* an `instance_answer`; the subject is the class, or NULL for the one that the
                           * opline names */
    ASK_ARGUMENT, /* not 0 if the subject, the zend_type of a parameter or result, accepts the class */
    ASK_ASSIGNED  /* not 0 if the type of the subject, a zend_property_info, does */
} question;

enum instance_answer { IS_NO_INSTANCE = 2, IS_INSTANCE };

#define FIRST_LOOKUP_BITS 2

typedef struct lookup_entry {
    const zend_class_entry *type;
    uintptr_t answer;
} lookup_entry;

/* A table grows when its classes keep putting each other out. */
typedef struct lookup {
    lookup_entry *entries; /* by lookup_way() */
    uint32_t shift, evictions;
    lookup_entry first_entries[1 << FIRST_LOOKUP_BITS]; /* without a class, the answer is in the first */
    struct lookup *next, *next_filled;
    bool is_filled;
    question what;
    const unit *owner;
    const zend_op *opline;
    const void *subject;
} lookup;

#define LOOKUP_MULTIPLIER 0x9e3779b1u

static inline uint32_t lookup_way(const lookup *table, const zend_class_entry *type)
{
    return (uint32_t)(uintptr_t)type * LOOKUP_MULTIPLIER >> table->shift;
}

/* Returns 0 for no answer. */
uintptr_t lookup_answer(question what, const unit *owner, const zend_op *opline, const void *subject,
                        zend_class_entry *type);

/* The table for a question, which lasts as long as the unit. NULL when out of memory. */
lookup *lookup_table(question what, unit *owner, const zend_op *opline, const void *subject);
/* For compiled code: answers, and remembers the answer until the request ends. */
uintptr_t lookup_fill(lookup *table, zend_class_entry *type);

void lookups_clear(void);
void lookups_free(unit *owner);

/* A property that code in `scope` reads and writes in place, or NULL. */
const zend_property_info *find_property(const zend_class_entry *type, zend_string *name,
                                        const zend_class_entry *scope);
/* Whether a property of this name, if an object has one, is in its table as an element would be. */
bool is_dynamic_property(const zend_class_entry *type, zend_string *name);
zend_function *find_method(const zend_class_entry *type, zend_string *lower_name,
                           const zend_class_entry *scope);
/* Whether its objects have the standard layout and handlers for properties. */
bool is_plain_class(const zend_class_entry *type);
/* Whether the class's constant expressions have been evaluated in this request. */
bool is_ready_class(const zend_class_entry *type);

#endif
