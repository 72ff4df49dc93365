/* The vocabulary of profiles: what the recorder notes about an opline, and the translator reads. */
#ifndef GRAFT_PHP_TRANSLATE_PROFILE_H
#define GRAFT_PHP_TRANSLATE_PROFILE_H

#include "hosts/php/runtime/unit.h"

/* The slot types of regions. Strings and arrays carry their tag, which says whether they are counted. */
typedef enum value_type {
    TYPE_ANY = GRAFT_ANY,
    TYPE_UNDEFINED,
    TYPE_NULL,
    TYPE_BOOLEAN,
    TYPE_INTEGER,
    TYPE_FLOAT,
    TYPE_STRING,
    TYPE_ARRAY,
    TYPE_OBJECT,
    TYPE_RESOURCE,
    TYPE_REFERENCE,
    TYPE_INDIRECT,
    TYPE_POINTER,
    TYPE_COUNT
} value_type;

extern const graft_slot_type value_types[TYPE_COUNT];

value_type type_of_zval(const zval *value);

typedef enum channel {
    /* Operands, and the channels of their types. A parameter that is being received is FIRST. */
    FIRST,
    SECOND,
    DATA,
    /* Plus an operand: the type behind a reference or an indirection. */
    INNER,
    TARGET = INNER + DATA + 1, /* the type in the element, property or constant that is read or written */
    CLASSES, /* of the first operand, or the class operand; 0 for one that may not be kept */
    DATA_CLASSES,
    POSITIONS, /* of the bucket that has a literal key as that very string, plus 1; or 0 */
    NAMES,   /* the function or class that a name stood for, UNKEPT_NAME for one that may not be kept, or 0 */
    ANSWERS, /* 1 if a constant or static property was there, or 0 */
    CALLEES, /* a zend_function, or a closure's function id times 2 plus 1, or 0 */
    EVENTS   /* and up, by how many there are: tells the plugin that unit.events has grown */
} channel;

#define UNKEPT_NAME 1

enum event {
    SAW_UNUSUAL = 1 << 0,        /* something that only the stock handler deals with */
    SAW_LAST_REFERENCE = 1 << 1, /* an array or object operand dies here */
    SAW_PACKED = 1 << 2,
    SAW_HASHED = 1 << 3,
    SAW_SHARED = 1 << 4,  /* the array had to be copied before the write */
    SAW_MISSING = 1 << 5, /* no such element; an uninitialised property; a hole in a foreach */
    SAW_TARGET_REFERENCE = 1 << 6,
    SAW_CONTAINER_REFERENCE = 1 << 7, /* behind an indirection */
    SAW_INTEGER_RESULT = 1 << 8,
    SAW_FLOAT_RESULT = 1 << 9,
    /* The two answers to an opline's own question: is the argument by reference, is the result used? */
    SAW_YES = 1 << 10,
    SAW_NO = 1 << 11,
    SAW_INTEGER_KEY = 1 << 12,
    SAW_STRING_KEY = 1 << 13,
    SAW_DYNAMIC_PROPERTY = 1 << 14,
    SAW_GENERATOR = 1 << 15,
    SAW_OVERLOAD = 1 << 16, /* an object that answers by a magic method, or as an array */
    /* Whether a member was found without the VM, where its name or its class is a value. */
    SAW_FOUND_BY_NAME = 1 << 17,
    SAW_NOT_FOUND_BY_NAME = 1 << 18
};

#endif
