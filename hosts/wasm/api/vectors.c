/* The API's vectors. One for which there is no memory is empty. */
#include "hosts/wasm/include/wasm.h"

#include <stdlib.h>

/* NOLINTBEGIN(bugprone-macro-parentheses, bugprone-sizeof-expression) */
#define DEFINE_VECTOR(name, element, copy, delete)                                             \
    void wasm_##name##_vec_new_empty(wasm_##name##_vec_t *out)                                 \
    {                                                                                          \
        *out = (wasm_##name##_vec_t){0};                                                       \
    }                                                                                          \
    void wasm_##name##_vec_new_uninitialized(wasm_##name##_vec_t *out, size_t size)            \
    {                                                                                          \
        out->data = size ? calloc(size, sizeof(element)) : NULL;                               \
        out->size = out->data ? size : 0;                                                      \
    }                                                                                          \
    void wasm_##name##_vec_new(wasm_##name##_vec_t *out, size_t size, element const *elements) \
    {                                                                                          \
        wasm_##name##_vec_new_uninitialized(out, size);                                        \
        for (size_t i = 0; i < out->size; i++)                                                 \
            out->data[i] = elements[i];                                                        \
    }                                                                                          \
    void wasm_##name##_vec_copy(wasm_##name##_vec_t *out, const wasm_##name##_vec_t *vector)   \
    {                                                                                          \
        wasm_##name##_vec_new(out, vector->size, vector->data);                                \
        for (element *item = out->data; item != out->data + out->size; item++)                 \
            copy;                                                                              \
    }                                                                                          \
    void wasm_##name##_vec_delete(wasm_##name##_vec_t *vector)                                 \
    {                                                                                          \
        for (element *item = vector->data; item != vector->data + vector->size; item++)        \
            delete;                                                                            \
        free(vector->data);                                                                    \
        *vector = (wasm_##name##_vec_t){0};                                                    \
    }
#define DEFINE_POINTERS(name)                                                                \
    DEFINE_VECTOR(name, wasm_##name##_t *, *item = *item ? wasm_##name##_copy(*item) : NULL, \
                  wasm_##name##_delete(*item))

DEFINE_VECTOR(byte, wasm_byte_t, break, break)
DEFINE_VECTOR(val, wasm_val_t, wasm_val_copy(item, item), wasm_val_delete(item))
DEFINE_POINTERS(valtype)
DEFINE_POINTERS(functype)
DEFINE_POINTERS(globaltype)
DEFINE_POINTERS(tabletype)
DEFINE_POINTERS(memorytype)
DEFINE_POINTERS(externtype)
DEFINE_POINTERS(importtype)
DEFINE_POINTERS(exporttype)
DEFINE_POINTERS(extern)
DEFINE_POINTERS(frame)
/* NOLINTEND(bugprone-macro-parentheses, bugprone-sizeof-expression) */
