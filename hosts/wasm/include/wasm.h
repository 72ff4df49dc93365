/* The standard C API for WebAssembly (WebAssembly/wasm-c-api), as libgraft-wasm provides it.
 *
 * Ownership: the caller deletes what a _new, _copy or _type function returns, and what any writes to `out`. A
 * constructor of a type or of a vector takes over the types, names and elements that it is given. The _as_
 * functions and the accessors of types only lend. Deleting NULL does nothing. NULL from a constructor is
 * failure.
 *
 * Threads: an engine may be shared. A store, and all that belongs to it, is for one thread at a time. */
#ifndef WASM_H
#define WASM_H

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define GRAFT_WASM_OWNED(name)                      \
    typedef struct wasm_##name##_t wasm_##name##_t; \
    void wasm_##name##_delete(wasm_##name##_t *owned)

#define GRAFT_WASM_VECTOR(name, element)                                                        \
    typedef struct wasm_##name##_vec_t {                                                        \
        size_t size;                                                                            \
        element *data;                                                                          \
    } wasm_##name##_vec_t;                                                                      \
    void wasm_##name##_vec_new_empty(wasm_##name##_vec_t *out);                                 \
    void wasm_##name##_vec_new_uninitialized(wasm_##name##_vec_t *out, size_t size);            \
    void wasm_##name##_vec_new(wasm_##name##_vec_t *out, size_t size, element const *elements); \
    void wasm_##name##_vec_copy(wasm_##name##_vec_t *out, const wasm_##name##_vec_t *vector);   \
    void wasm_##name##_vec_delete(wasm_##name##_vec_t *vector)

#define GRAFT_WASM_COPYABLE(name)               \
    GRAFT_WASM_OWNED(name);                     \
    GRAFT_WASM_VECTOR(name, wasm_##name##_t *); \
    wasm_##name##_t *wasm_##name##_copy(const wasm_##name##_t *original)

/* Going down gives NULL for another kind. */
#define GRAFT_WASM_CASTS(name, base)                                                        \
    wasm_##base##_t *wasm_##name##_as_##base(wasm_##name##_t *derived);                     \
    wasm_##name##_t *wasm_##base##_as_##name(wasm_##base##_t *general);                     \
    const wasm_##base##_t *wasm_##name##_as_##base##_const(const wasm_##name##_t *derived); \
    const wasm_##name##_t *wasm_##base##_as_##name##_const(const wasm_##base##_t *general)

/* A finalizer runs when its information is replaced, or its object goes: at the latest with the store. */
#define GRAFT_WASM_REFERENCE(name)                                                                 \
    GRAFT_WASM_OWNED(name);                                                                        \
    wasm_##name##_t *wasm_##name##_copy(const wasm_##name##_t *reference);                         \
    bool wasm_##name##_same(const wasm_##name##_t *first, const wasm_##name##_t *second);          \
    void *wasm_##name##_get_host_info(const wasm_##name##_t *reference);                           \
    void wasm_##name##_set_host_info(wasm_##name##_t *reference, void *information);               \
    void wasm_##name##_set_host_info_with_finalizer(wasm_##name##_t *reference, void *information, \
                                                    void (*finalizer)(void *))
/* NOLINTEND(bugprone-macro-parentheses) */

#define WASM_EMPTY_VEC \
    {                  \
        0, NULL        \
    }
#define WASM_ARRAY_VEC(array)                  \
    {                                          \
        sizeof(array) / sizeof *(array), array \
    }

/* Bytes and names. */

typedef char byte_t;
typedef float float32_t;
typedef double float64_t;
typedef byte_t wasm_byte_t;
GRAFT_WASM_VECTOR(byte, wasm_byte_t);
typedef wasm_byte_vec_t wasm_name_t;
typedef wasm_name_t wasm_message_t; /* includes its final NUL */

#define wasm_name wasm_byte_vec
#define wasm_name_new wasm_byte_vec_new
#define wasm_name_new_empty wasm_byte_vec_new_empty
#define wasm_name_new_new_uninitialized wasm_byte_vec_new_uninitialized
#define wasm_name_copy wasm_byte_vec_copy
#define wasm_name_delete wasm_byte_vec_delete

static inline void wasm_name_new_from_string(wasm_name_t *out, const char *text)
{
    wasm_byte_vec_new(out, strlen(text), text);
}

static inline void wasm_name_new_from_string_nt(wasm_name_t *out, const char *text)
{
    wasm_byte_vec_new(out, strlen(text) + 1, text);
}

/* Engines and stores. */

GRAFT_WASM_OWNED(config);
GRAFT_WASM_OWNED(engine);
GRAFT_WASM_OWNED(store);
wasm_config_t *wasm_config_new(void);
wasm_engine_t *wasm_engine_new(void);
wasm_engine_t *wasm_engine_new_with_config(wasm_config_t *config); /* takes it over */
wasm_store_t *wasm_store_new(wasm_engine_t *engine);

/* Types. */

typedef uint8_t wasm_mutability_t, wasm_valkind_t, wasm_externkind_t;
enum wasm_mutability_enum { WASM_CONST, WASM_VAR };
enum wasm_valkind_enum { WASM_I32, WASM_I64, WASM_F32, WASM_F64, WASM_EXTERNREF = 128, WASM_FUNCREF };
enum wasm_externkind_enum { WASM_EXTERN_FUNC, WASM_EXTERN_GLOBAL, WASM_EXTERN_TABLE, WASM_EXTERN_MEMORY };

typedef struct wasm_limits_t {
    uint32_t min, max;
} wasm_limits_t;
static const uint32_t wasm_limits_max_default = UINT32_MAX;

GRAFT_WASM_COPYABLE(valtype);
GRAFT_WASM_COPYABLE(functype);
GRAFT_WASM_COPYABLE(globaltype);
GRAFT_WASM_COPYABLE(tabletype);
GRAFT_WASM_COPYABLE(memorytype);
GRAFT_WASM_COPYABLE(externtype);
GRAFT_WASM_COPYABLE(importtype);
GRAFT_WASM_COPYABLE(exporttype);
GRAFT_WASM_CASTS(functype, externtype);
GRAFT_WASM_CASTS(globaltype, externtype);
GRAFT_WASM_CASTS(tabletype, externtype);
GRAFT_WASM_CASTS(memorytype, externtype);

wasm_valtype_t *wasm_valtype_new(wasm_valkind_t kind);
wasm_valkind_t wasm_valtype_kind(const wasm_valtype_t *type);
wasm_functype_t *wasm_functype_new(wasm_valtype_vec_t *parameters, wasm_valtype_vec_t *results);
const wasm_valtype_vec_t *wasm_functype_params(const wasm_functype_t *type);
const wasm_valtype_vec_t *wasm_functype_results(const wasm_functype_t *type);
wasm_globaltype_t *wasm_globaltype_new(wasm_valtype_t *content, wasm_mutability_t mutability);
const wasm_valtype_t *wasm_globaltype_content(const wasm_globaltype_t *type);
wasm_mutability_t wasm_globaltype_mutability(const wasm_globaltype_t *type);
wasm_tabletype_t *wasm_tabletype_new(wasm_valtype_t *element, const wasm_limits_t *limits);
const wasm_valtype_t *wasm_tabletype_element(const wasm_tabletype_t *type);
const wasm_limits_t *wasm_tabletype_limits(const wasm_tabletype_t *type);
wasm_memorytype_t *wasm_memorytype_new(const wasm_limits_t *limits);
const wasm_limits_t *wasm_memorytype_limits(const wasm_memorytype_t *type);
wasm_externkind_t wasm_externtype_kind(const wasm_externtype_t *type);
wasm_importtype_t *wasm_importtype_new(wasm_name_t *module, wasm_name_t *name, wasm_externtype_t *type);
const wasm_name_t *wasm_importtype_module(const wasm_importtype_t *item);
const wasm_name_t *wasm_importtype_name(const wasm_importtype_t *item);
const wasm_externtype_t *wasm_importtype_type(const wasm_importtype_t *item);
wasm_exporttype_t *wasm_exporttype_new(wasm_name_t *name, wasm_externtype_t *type);
const wasm_name_t *wasm_exporttype_name(const wasm_exporttype_t *item);
const wasm_externtype_t *wasm_exporttype_type(const wasm_exporttype_t *item);

/* References and values. */

GRAFT_WASM_REFERENCE(ref);
GRAFT_WASM_REFERENCE(trap);
GRAFT_WASM_REFERENCE(foreign);
GRAFT_WASM_REFERENCE(module);
GRAFT_WASM_REFERENCE(func);
GRAFT_WASM_REFERENCE(global);
GRAFT_WASM_REFERENCE(table);
GRAFT_WASM_REFERENCE(memory);
GRAFT_WASM_REFERENCE(extern);
GRAFT_WASM_REFERENCE(instance);
GRAFT_WASM_CASTS(trap, ref);
GRAFT_WASM_CASTS(foreign, ref);
GRAFT_WASM_CASTS(module, ref);
GRAFT_WASM_CASTS(func, ref);
GRAFT_WASM_CASTS(global, ref);
GRAFT_WASM_CASTS(table, ref);
GRAFT_WASM_CASTS(memory, ref);
GRAFT_WASM_CASTS(extern, ref);
GRAFT_WASM_CASTS(instance, ref);
GRAFT_WASM_CASTS(func, extern);
GRAFT_WASM_CASTS(global, extern);
GRAFT_WASM_CASTS(table, extern);
GRAFT_WASM_CASTS(memory, extern);
GRAFT_WASM_VECTOR(extern, wasm_extern_t *);

typedef struct wasm_val_t {
    wasm_valkind_t kind;
    union {
        int32_t i32;
        int64_t i64;
        float32_t f32;
        float64_t f64;
        wasm_ref_t *ref;
    } of;
} wasm_val_t;
GRAFT_WASM_VECTOR(val, wasm_val_t);
void wasm_val_delete(wasm_val_t *value);
void wasm_val_copy(wasm_val_t *out, const wasm_val_t *value);

wasm_foreign_t *wasm_foreign_new(wasm_store_t *store);

/* Traps. A frame is of use only while its store lives. */

GRAFT_WASM_COPYABLE(frame);
wasm_instance_t *wasm_frame_instance(const wasm_frame_t *frame); /* lent */
uint32_t wasm_frame_func_index(const wasm_frame_t *frame);
size_t wasm_frame_func_offset(const wasm_frame_t *frame);
size_t wasm_frame_module_offset(const wasm_frame_t *frame);
wasm_trap_t *wasm_trap_new(wasm_store_t *store, const wasm_message_t *message);
void wasm_trap_message(const wasm_trap_t *trap, wasm_message_t *out);
wasm_frame_t *wasm_trap_origin(const wasm_trap_t *trap); /* the caller's to delete */
void wasm_trap_trace(const wasm_trap_t *trap, wasm_frame_vec_t *out);

/* Modules. A shared one carries a module to a store on another thread. */

GRAFT_WASM_OWNED(shared_module);
wasm_module_t *wasm_module_new(wasm_store_t *store, const wasm_byte_vec_t *binary);
bool wasm_module_validate(wasm_store_t *store, const wasm_byte_vec_t *binary);
void wasm_module_imports(const wasm_module_t *module, wasm_importtype_vec_t *out);
void wasm_module_exports(const wasm_module_t *module, wasm_exporttype_vec_t *out);
void wasm_module_serialize(const wasm_module_t *module, wasm_byte_vec_t *out);
wasm_module_t *wasm_module_deserialize(wasm_store_t *store, const wasm_byte_vec_t *serialized);
wasm_shared_module_t *wasm_module_share(const wasm_module_t *module);
wasm_module_t *wasm_module_obtain(wasm_store_t *store, const wasm_shared_module_t *shared);

/* Functions. A callback is lent its arguments, and hands over its results or its trap. */

typedef wasm_trap_t *(*wasm_func_callback_t)(const wasm_val_vec_t *arguments, wasm_val_vec_t *results);
typedef wasm_trap_t *(*wasm_func_callback_with_env_t)(void *environment, const wasm_val_vec_t *arguments,
                                                      wasm_val_vec_t *results);
wasm_func_t *wasm_func_new(wasm_store_t *store, const wasm_functype_t *type, wasm_func_callback_t callback);
wasm_func_t *wasm_func_new_with_env(wasm_store_t *store, const wasm_functype_t *type,
                                    wasm_func_callback_with_env_t callback, void *environment,
                                    void (*finalizer)(void *));
wasm_functype_t *wasm_func_type(const wasm_func_t *function);
size_t wasm_func_param_arity(const wasm_func_t *function);
size_t wasm_func_result_arity(const wasm_func_t *function);
/* The caller deletes the trap, or else the results. */
wasm_trap_t *wasm_func_call(const wasm_func_t *function, const wasm_val_vec_t *arguments,
                            wasm_val_vec_t *results);

/* Globals, tables and memories. */

wasm_global_t *wasm_global_new(wasm_store_t *store, const wasm_globaltype_t *type, const wasm_val_t *value);
wasm_globaltype_t *wasm_global_type(const wasm_global_t *global);
void wasm_global_get(const wasm_global_t *global, wasm_val_t *out);
void wasm_global_set(wasm_global_t *global, const wasm_val_t *value);

typedef uint32_t wasm_table_size_t;
wasm_table_t *wasm_table_new(wasm_store_t *store, const wasm_tabletype_t *type, wasm_ref_t *value);
wasm_tabletype_t *wasm_table_type(const wasm_table_t *table);
wasm_ref_t *wasm_table_get(const wasm_table_t *table, wasm_table_size_t index); /* the caller's to delete */
bool wasm_table_set(wasm_table_t *table, wasm_table_size_t index, wasm_ref_t *value);
wasm_table_size_t wasm_table_size(const wasm_table_t *table);
bool wasm_table_grow(wasm_table_t *table, wasm_table_size_t count, wasm_ref_t *value);

typedef uint32_t wasm_memory_pages_t;
static const size_t MEMORY_PAGE_SIZE = 65536;
wasm_memory_t *wasm_memory_new(wasm_store_t *store, const wasm_memorytype_t *type);
wasm_memorytype_t *wasm_memory_type(const wasm_memory_t *memory);
byte_t *wasm_memory_data(wasm_memory_t *memory); /* may move when it grows */
size_t wasm_memory_data_size(const wasm_memory_t *memory);
wasm_memory_pages_t wasm_memory_size(const wasm_memory_t *memory);
bool wasm_memory_grow(wasm_memory_t *memory, wasm_memory_pages_t pages);

wasm_externkind_t wasm_extern_kind(const wasm_extern_t *item);
wasm_externtype_t *wasm_extern_type(const wasm_extern_t *item);

/* Instances. Imports and exports are in the module's order. `trap` may be NULL. */

wasm_instance_t *wasm_instance_new(wasm_store_t *store, const wasm_module_t *module,
                                   const wasm_extern_vec_t *imports, wasm_trap_t **trap);
void wasm_instance_exports(const wasm_instance_t *instance, wasm_extern_vec_t *out);

#pragma GCC visibility pop

/* Shorthand. */

/* clang-format off */
#define WASM_I32_VAL(value) {.kind = WASM_I32, .of = {.i32 = (value)}}
#define WASM_I64_VAL(value) {.kind = WASM_I64, .of = {.i64 = (value)}}
#define WASM_F32_VAL(value) {.kind = WASM_F32, .of = {.f32 = (value)}}
#define WASM_F64_VAL(value) {.kind = WASM_F64, .of = {.f64 = (value)}}
#define WASM_REF_VAL(value) {.kind = WASM_EXTERNREF, .of = {.ref = (value)}}
#define WASM_INIT_VAL WASM_REF_VAL(NULL)

static inline bool wasm_valkind_is_ref(wasm_valkind_t kind) { return kind >= WASM_EXTERNREF; }
static inline bool wasm_valkind_is_num(wasm_valkind_t kind) { return !wasm_valkind_is_ref(kind); }
static inline bool wasm_valtype_is_ref(const wasm_valtype_t *type) { return wasm_valkind_is_ref(wasm_valtype_kind(type)); }
static inline bool wasm_valtype_is_num(const wasm_valtype_t *type) { return !wasm_valtype_is_ref(type); }

#define GRAFT_WASM_VALTYPE(name, kind) \
    static inline wasm_valtype_t *wasm_valtype_new_##name(void) { return wasm_valtype_new(kind); }
GRAFT_WASM_VALTYPE(i32, WASM_I32)
GRAFT_WASM_VALTYPE(i64, WASM_I64)
GRAFT_WASM_VALTYPE(f32, WASM_F32)
GRAFT_WASM_VALTYPE(f64, WASM_F64)
GRAFT_WASM_VALTYPE(externref, WASM_EXTERNREF)
GRAFT_WASM_VALTYPE(funcref, WASM_FUNCREF)

/* wasm_functype_new_P_R takes P types of parameters, up to three, and then R of results, up to two. */
#define GRAFT_WASM_TYPES_1 wasm_valtype_t *a
#define GRAFT_WASM_TYPES_2 GRAFT_WASM_TYPES_1, wasm_valtype_t *b
#define GRAFT_WASM_TYPES_3 GRAFT_WASM_TYPES_2, wasm_valtype_t *c
#define GRAFT_WASM_TYPES_4 GRAFT_WASM_TYPES_3, wasm_valtype_t *d
#define GRAFT_WASM_TYPES_5 GRAFT_WASM_TYPES_4, wasm_valtype_t *e
#define GRAFT_WASM_TYPES_0 void
#define GRAFT_WASM_FUNCTYPE(p, r, count, ...)                                          \
    static inline wasm_functype_t *wasm_functype_new_##p##_##r(GRAFT_WASM_TYPES_##count) \
    {                                                                                  \
        wasm_valtype_t *types[] = {__VA_ARGS__};                                       \
        wasm_valtype_vec_t parameters, results;                                        \
        wasm_valtype_vec_new(&parameters, p, types);                                   \
        wasm_valtype_vec_new(&results, r, types + (p));                                \
        return wasm_functype_new(&parameters, &results);                               \
    }
GRAFT_WASM_FUNCTYPE(0, 0, 0, NULL)
GRAFT_WASM_FUNCTYPE(1, 0, 1, a)
GRAFT_WASM_FUNCTYPE(0, 1, 1, a)
GRAFT_WASM_FUNCTYPE(2, 0, 2, a, b)
GRAFT_WASM_FUNCTYPE(1, 1, 2, a, b)
GRAFT_WASM_FUNCTYPE(0, 2, 2, a, b)
GRAFT_WASM_FUNCTYPE(3, 0, 3, a, b, c)
GRAFT_WASM_FUNCTYPE(2, 1, 3, a, b, c)
GRAFT_WASM_FUNCTYPE(1, 2, 3, a, b, c)
GRAFT_WASM_FUNCTYPE(3, 1, 4, a, b, c, d)
GRAFT_WASM_FUNCTYPE(2, 2, 4, a, b, c, d)
GRAFT_WASM_FUNCTYPE(3, 2, 5, a, b, c, d, e)
/* clang-format on */

/* A pointer as the integer of its width. */
static inline void wasm_val_init_ptr(wasm_val_t *out, void *pointer)
{
    out->kind = sizeof pointer == 8 ? WASM_I64 : WASM_I32;
    out->of.ref = (wasm_ref_t *)pointer;
}

static inline void *wasm_val_ptr(const wasm_val_t *value)
{
    return value->of.ref;
}

#ifdef __cplusplus
}
#endif

#endif
