/* The validator's state, and its stacks of operand types and of blocks. */
#ifndef WASM_VM_OPERANDS_H
#define WASM_VM_OPERANDS_H

#include "hosts/wasm/vm/validate.h"

typedef struct {
    const wasm_signature *signature;
    wasm_value_type result; /* if the signature has no types */
    uint32_t height, assigned_count;
    const uint8_t *last_table; /* the br_table that was last checked against it */
    uint8_t opcode;
    bool is_unreachable;
} control;

typedef struct {
    const wasm_value_type *items;
    uint32_t count;
} type_list;

/* What the byte after a plain opcode names. There is an alignment for each size of access. */
typedef enum {
    NAMES_NOTHING,
    NAMES_LOCAL,
    NAMES_GLOBAL,
    NAMES_MUTABLE_GLOBAL,
    NAMES_ALIGNMENT,
    NAMES_COUNT = NAMES_ALIGNMENT + 4
} wasm_plain_names;
enum { WASM_ONE_BYTE_NUMBERS = 0x80, MEASURED_BYTES = 2048 };

/* So that the top two can always be read. */
enum { UNUSED_OPERANDS = 2 };

/* Among operands, TYPE_NONE matches any type, and TYPE_REF any reference. */
struct wasm_validator {
    wasm_module *module;
    wasm_reader reader;
    const uint8_t *at;            /* the start of the instruction */
    wasm_value_type *top, *floor; /* the innermost block's operands */
    WASM_ARRAY(control) controls;
    bool is_constant;
    uint32_t global_count, local_count, assigned_count;
    uint8_t named[NAMES_COUNT][256]; /* its type; TYPE_NONE makes the instruction not plain */
    const uint8_t *measured, *measured_end;
    uint8_t lengths[MEASURED_BYTES]; /* of a plain instruction at each of those bytes of the file */
    wasm_value_type locals[WASM_MAX_LOCALS];
    bool is_unset[WASM_MAX_LOCALS];     /* has no default, and no value yet */
    uint32_t assigned[WASM_MAX_LOCALS]; /* those that the open blocks have set */
    /* The height is checked once per instruction, and none pushes more than WASM_MAX_ARITY. */
    wasm_value_type operands[UNUSED_OPERANDS + WASM_MAX_OPERANDS + WASM_MAX_ARITY + 1];
};

#define REFUSE(v, ...) wasm_refuse(&(v)->reader, (v)->at, __VA_ARGS__)

static inline control *innermost(wasm_validator *v)
{
    return &v->controls.items[v->controls.count - 1];
}

static inline const wasm_value_type *highest_top(const wasm_validator *v)
{
    return v->operands + UNUSED_OPERANDS + WASM_MAX_OPERANDS;
}

static inline void push(wasm_validator *v, wasm_value_type type)
{
    *v->top++ = type;
}

/* Returns what was there. `expected` may be TYPE_NONE or TYPE_REF too. */
wasm_value_type wasm_pop_operand(wasm_validator *v, wasm_value_type expected);

static inline void pop(wasm_validator *v, wasm_value_type expected)
{
    if (v->top != v->floor && v->top[-1] == expected)
        v->top--;
    else
        wasm_pop_operand(v, expected);
}

static inline void pop_all(wasm_validator *v, type_list types)
{
    while (types.count)
        pop(v, types.items[--types.count]);
}

static inline void push_all(wasm_validator *v, type_list types)
{
    for (uint32_t i = 0; i < types.count; i++)
        push(v, types.items[i]);
}

static inline type_list parameters_of(const wasm_signature *signature)
{
    return (type_list){signature->types, signature->parameter_count};
}

static inline type_list results_of(const wasm_signature *signature)
{
    return (type_list){signature->types + signature->parameter_count, signature->result_count};
}

static inline type_list block_results(const control *block)
{
    return block->signature->types ? results_of(block->signature)
                                   : (type_list){&block->result, block->signature->result_count};
}

static inline control *read_label(wasm_validator *v)
{
    return innermost(v) - wasm_read_index(&v->reader, v->controls.count, "label");
}

/* What a branch to the block carries. */
static inline type_list label_types(const control *block)
{
    return block->opcode == WASM_LOOP ? parameters_of(block->signature) : block_results(block);
}

static inline uint32_t read_item(wasm_validator *v, wasm_kind kind)
{
    return wasm_read_index(&v->reader, v->module->counts[kind], wasm_kind_names[kind]);
}

/* Passes over the plain instructions that come next, as far as they are valid. The first two come before a
 * module's functions, and after each one's locals. */
void wasm_plain_start_code(wasm_validator *v);
void wasm_plain_start_function(wasm_validator *v);
void wasm_validate_plain(wasm_validator *v);

/* The instructions on references, objects, and tables and memories as a whole. */
void wasm_validate_storage(wasm_validator *v, uint32_t opcode);

#endif
