/* The type system. Defined types are canonical across the process: equal types of any two modules are one
 * object, so comparing types is comparing pointers. Any thread may use these functions. */
#ifndef WASM_VM_TYPES_H
#define WASM_VM_TYPES_H

#include "hosts/wasm/vm/opcodes.h"

#include <stddef.h>

/* A wasm_type other than TYPE_REF; or the address of a heap type, plus WASM_NULLABLE if it admits null. */
typedef uintptr_t wasm_value_type;
enum { WASM_NULLABLE = 1 };

typedef struct {
    const wasm_type *parameters, *results;
    uint32_t parameter_count, result_count;
    const wasm_value_type *types; /* of the parameters and then the results */
} wasm_signature;

typedef struct {
    wasm_value_type type;
    uint32_t offset; /* in the object */
    wasm_type storage;
    bool is_mutable;
    bool is_traced; /* may refer to the collected heap */
} wasm_field;

typedef enum {
    HEAP_ABSTRACT,
    HEAP_BOTTOM,
    HEAP_FUNCTION,
    HEAP_STRUCT,
    HEAP_ARRAY,
    HEAP_TAG, /* the type of the exceptions with one tag */
} wasm_heap_form;

enum { WASM_DISPLAY_SIZE = 8, WASM_MAX_SUBTYPE_DEPTH = 63 };

typedef struct wasm_type_group wasm_type_group;

typedef struct wasm_heap_type {
    /* Its supertypes from the top of the hierarchy down, then itself, then NULL; as many as fit. */
    const struct wasm_heap_type *display[WASM_DISPLAY_SIZE];
    wasm_heap_form form;
    uint32_t size; /* of an object; for an array, of an element */
    uint32_t
        field_count; /* an array has one, and a function's are its parameters as an exception holds them */
    const wasm_field *fields;
    const struct wasm_heap_type *parent;
    uint32_t depth;
    bool is_final;
    const char *name;
    wasm_signature signature;
    wasm_type_group *group; /* NULL unless it is defined */
} wasm_heap_type;

/* In the order of their codes. */
typedef enum {
    ABSTRACT_EXN,
    ABSTRACT_ARRAY,
    ABSTRACT_STRUCT,
    ABSTRACT_I31,
    ABSTRACT_EQ,
    ABSTRACT_ANY,
    ABSTRACT_EXTERN,
    ABSTRACT_FUNC,
    ABSTRACT_NONE,
    ABSTRACT_NOEXTERN,
    ABSTRACT_NOFUNC,
    ABSTRACT_NOEXN,
    ABSTRACT_COUNT
} wasm_abstract_type;
enum { WASM_FIRST_ABSTRACT_CODE = 0x69 };
extern const wasm_heap_type wasm_abstract_types[ABSTRACT_COUNT];
#define WASM_ABSTRACT(name) (&wasm_abstract_types[ABSTRACT_##name])
#define WASM_NULLABLE_REF(name) wasm_reference_to(WASM_ABSTRACT(name), true)

/* Every reference but null and an i31, which is odd, points at one of these. */
typedef struct {
    const wasm_heap_type *type;
} wasm_object;

typedef struct {
    const wasm_heap_type *type;
    uint32_t length;
    _Alignas(8) uint8_t elements[];
} wasm_array;

typedef struct {
    const wasm_heap_type *tag;
    const struct wasm_function *thrower; /* and where in the file, for the report if nothing catches it */
    uint32_t offset;
} wasm_exception;

static inline bool wasm_is_reference(wasm_value_type type)
{
    return type > UINT8_MAX;
}

static inline wasm_value_type wasm_reference_to(const wasm_heap_type *type, bool is_nullable)
{
    return (uintptr_t)type | is_nullable;
}

static inline const wasm_heap_type *wasm_heap_type_of(wasm_value_type reference)
{
    return (const wasm_heap_type *)(reference & ~(uintptr_t)WASM_NULLABLE);
}

static inline bool wasm_has_default(wasm_value_type type)
{
    return !wasm_is_reference(type) || type & WASM_NULLABLE;
}

/* The type that a field of this type has on the stack. */
static inline wasm_value_type wasm_unpacked(wasm_value_type type)
{
    return type == TYPE_I8 || type == TYPE_I16 ? TYPE_I32 : type;
}

static inline wasm_type wasm_machine_type(wasm_value_type type)
{
    return wasm_is_reference(type) ? TYPE_REF : (wasm_type)wasm_unpacked(type);
}

static inline bool wasm_is_traced(wasm_value_type type)
{
    return wasm_is_reference(type) && *wasm_heap_type_of(type)->display != WASM_ABSTRACT(FUNC);
}

bool wasm_is_heap_subtype(const wasm_heap_type *type, const wasm_heap_type *other);
bool wasm_is_subtype(wasm_value_type type, wasm_value_type other);
/* Whether a reference has the type, given that it belongs to the type's hierarchy. */
bool wasm_has_type(const void *reference, wasm_value_type type);
/* Whether a defined type may declare the parent that it does. */
bool wasm_matches_parent(const wasm_heap_type *type);

typedef struct {
    char text[32];
} wasm_type_label;
wasm_type_label wasm_type_name(wasm_value_type type);

/* A recursion group is described by words. Each type has a wasm_definition, which is followed by its
 * parameters and results, or by each field's type and mutability. WASM_MEMBER(n) takes the place of a heap
 * type of the group itself. */
typedef struct {
    uintptr_t form, is_final, parent, counts[2]; /* parameters and results; or fields and 0 */
} wasm_definition;
enum { WASM_DEFINITION_WORDS = sizeof(wasm_definition) / sizeof(uintptr_t) };
#define WASM_MEMBER(index) ((const wasm_heap_type *)(((uintptr_t)(index) + 0x100) << 2 | 2))

/* Returns the group's `count` types, to be released, or NULL if there is no memory. The types that it refers
 * to must be held for as long. */
const wasm_heap_type *wasm_define_group(const uintptr_t *words, size_t word_count, uint32_t count);
void wasm_release_group(wasm_type_group *group);

#endif
