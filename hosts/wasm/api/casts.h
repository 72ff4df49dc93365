/* Defines the functions that GRAFT_WASM_CASTS declares, for types that are one struct with a `kind`. */
#ifndef WASM_API_CASTS_H
#define WASM_API_CASTS_H

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE_CAST(qualifier, suffix, name, base, common, test)                                      \
    qualifier wasm_##base##_t *wasm_##name##_as_##base##suffix(qualifier wasm_##name##_t *derived)    \
    {                                                                                                 \
        return (qualifier wasm_##base##_t *)derived;                                                  \
    }                                                                                                 \
    qualifier wasm_##name##_t *wasm_##base##_as_##name##suffix(qualifier wasm_##base##_t *general)    \
    {                                                                                                 \
        return general && ((const common *)general)->kind test ? (qualifier wasm_##name##_t *)general \
                                                               : NULL;                                \
    }
#define DEFINE_CASTS(...) DEFINE_CAST(, , __VA_ARGS__) DEFINE_CAST(const, _const, __VA_ARGS__)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
