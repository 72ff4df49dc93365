#include "hosts/wasm/api/types.h"

#include "hosts/wasm/api/casts.h"

/* A value type is never written to, so each kind has one: its place in this array. */
struct wasm_valtype_t {
    char unused;
};
static wasm_valtype_t value_types[UINT8_MAX + 1];

/* That of an export has no module. */
struct wasm_importtype_t {
    wasm_name_t module, name;
    wasm_externtype_t *type;
};

wasm_valtype_t *wasm_valtype_new(wasm_valkind_t kind)
{
    return kind <= GRAFT_WASM_V128 || kind == WASM_EXTERNREF || kind == WASM_FUNCREF ? &value_types[kind]
                                                                                     : NULL;
}

wasm_valkind_t wasm_valtype_kind(const wasm_valtype_t *type)
{
    return (wasm_valkind_t)(type - value_types);
}

wasm_valtype_t *wasm_valtype_copy(const wasm_valtype_t *original)
{
    return (wasm_valtype_t *)original;
}

void wasm_valtype_delete(wasm_valtype_t *owned)
{
    (void)owned;
}

static void *new_type(wasm_externtype_t type)
{
    wasm_externtype_t *made = malloc(sizeof *made);
    if (made) {
        *made = type;
    } else {
        free(type.parameters.data);
        free(type.results.data);
    }
    return made;
}

wasm_externtype_t *wasm_externtype_copy(const wasm_externtype_t *original)
{
    wasm_externtype_t copy = *original;
    wasm_valtype_vec_copy(&copy.parameters, &original->parameters);
    wasm_valtype_vec_copy(&copy.results, &original->results);
    return new_type(copy);
}

void wasm_externtype_delete(wasm_externtype_t *owned)
{
    if (owned) {
        free(owned->parameters.data);
        free(owned->results.data);
    }
    free(owned);
}

wasm_externkind_t wasm_externtype_kind(const wasm_externtype_t *type)
{
    return type->kind;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE_COPYING(name, base)                                                       \
    wasm_##name##_t *wasm_##name##_copy(const wasm_##name##_t *original)                 \
    {                                                                                    \
        return (wasm_##name##_t *)wasm_##base##_copy((const wasm_##base##_t *)original); \
    }                                                                                    \
    void wasm_##name##_delete(wasm_##name##_t *owned)                                    \
    {                                                                                    \
        wasm_##base##_delete((wasm_##base##_t *)owned);                                  \
    }
#define DEFINE_TYPE(name, kind) \
    DEFINE_COPYING(name, externtype) DEFINE_CASTS(name, externtype, wasm_externtype_t, == kind)
#define DEFINE_PART(result, name, part, member)                           \
    result wasm_##name##_##part(const wasm_##name##_t *type)              \
    {                                                                     \
        const wasm_externtype_t *whole = (const wasm_externtype_t *)type; \
        return member;                                                    \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_TYPE(functype, WASM_EXTERN_FUNC)
DEFINE_TYPE(globaltype, WASM_EXTERN_GLOBAL)
DEFINE_TYPE(tabletype, WASM_EXTERN_TABLE)
DEFINE_TYPE(memorytype, WASM_EXTERN_MEMORY)
DEFINE_PART(const wasm_valtype_vec_t *, functype, params, &whole->parameters)
DEFINE_PART(const wasm_valtype_vec_t *, functype, results, &whole->results)
DEFINE_PART(const wasm_valtype_t *, globaltype, content, whole->content)
DEFINE_PART(wasm_mutability_t, globaltype, mutability, whole->mutability)
DEFINE_PART(const wasm_valtype_t *, tabletype, element, whole->content)
DEFINE_PART(const wasm_limits_t *, tabletype, limits, &whole->limits)
DEFINE_PART(const wasm_limits_t *, memorytype, limits, &whole->limits)
DEFINE_COPYING(exporttype, importtype)

wasm_functype_t *wasm_functype_new(wasm_valtype_vec_t *parameters, wasm_valtype_vec_t *results)
{
    wasm_externtype_t type = {WASM_EXTERN_FUNC, .parameters = *parameters, .results = *results};
    *parameters = *results = (wasm_valtype_vec_t){0};
    return new_type(type);
}

wasm_globaltype_t *wasm_globaltype_new(wasm_valtype_t *content, wasm_mutability_t mutability)
{
    return new_type((wasm_externtype_t){WASM_EXTERN_GLOBAL, mutability, .content = content});
}

wasm_tabletype_t *wasm_tabletype_new(wasm_valtype_t *element, const wasm_limits_t *limits)
{
    return new_type((wasm_externtype_t){WASM_EXTERN_TABLE, .content = element, .limits = *limits});
}

wasm_memorytype_t *wasm_memorytype_new(const wasm_limits_t *limits)
{
    return new_type((wasm_externtype_t){WASM_EXTERN_MEMORY, .limits = *limits});
}

wasm_importtype_t *wasm_importtype_new(wasm_name_t *module, wasm_name_t *name, wasm_externtype_t *type)
{
    wasm_importtype_t *item = type ? malloc(sizeof *item) : NULL;
    if (item) {
        *item = (wasm_importtype_t){*module, *name, type};
    } else {
        free(module->data);
        free(name->data);
        wasm_externtype_delete(type);
    }
    *module = *name = (wasm_name_t){0};
    return item;
}

wasm_importtype_t *wasm_importtype_copy(const wasm_importtype_t *original)
{
    wasm_name_t module, name;
    wasm_name_copy(&module, &original->module);
    wasm_name_copy(&name, &original->name);
    return wasm_importtype_new(&module, &name, wasm_externtype_copy(original->type));
}

void wasm_importtype_delete(wasm_importtype_t *owned)
{
    if (owned) {
        free(owned->module.data);
        free(owned->name.data);
        wasm_externtype_delete(owned->type);
    }
    free(owned);
}

const wasm_name_t *wasm_importtype_module(const wasm_importtype_t *item)
{
    return &item->module;
}

const wasm_name_t *wasm_importtype_name(const wasm_importtype_t *item)
{
    return &item->name;
}

const wasm_externtype_t *wasm_importtype_type(const wasm_importtype_t *item)
{
    return item->type;
}

wasm_exporttype_t *wasm_exporttype_new(wasm_name_t *name, wasm_externtype_t *type)
{
    return (wasm_exporttype_t *)wasm_importtype_new(&(wasm_name_t){0}, name, type);
}

const wasm_name_t *wasm_exporttype_name(const wasm_exporttype_t *item)
{
    return wasm_importtype_name((const wasm_importtype_t *)item);
}

const wasm_externtype_t *wasm_exporttype_type(const wasm_exporttype_t *item)
{
    return wasm_importtype_type((const wasm_importtype_t *)item);
}

wasm_valkind_t api_kind_of(wasm_value_type type)
{
    return !wasm_is_reference(type) ? (wasm_valkind_t)(TYPE_I32 - type)
           : wasm_is_traced(type)   ? WASM_EXTERNREF
                                    : WASM_FUNCREF;
}

static void list_types(wasm_valtype_vec_t *out, const wasm_value_type *types, uint32_t count)
{
    wasm_valtype_vec_new_uninitialized(out, count);
    for (size_t i = 0; i < out->size; i++)
        out->data[i] = wasm_valtype_new(api_kind_of(types[i]));
}

wasm_externtype_t *api_function_type(const wasm_signature *signature, wasm_externkind_t kind)
{
    wasm_externtype_t type = {.kind = kind};
    list_types(&type.parameters, signature->types, signature->parameter_count);
    list_types(&type.results, signature->types + signature->parameter_count, signature->result_count);
    return new_type(type);
}

wasm_externtype_t *api_global_type(wasm_value_type type, bool is_mutable)
{
    return wasm_globaltype_as_externtype(
        wasm_globaltype_new(wasm_valtype_new(api_kind_of(type)), is_mutable));
}

wasm_externtype_t *api_sized_type(wasm_value_type element, wasm_limits limits)
{
    wasm_limits_t narrow = {limits.minimum < UINT32_MAX ? (uint32_t)limits.minimum : UINT32_MAX,
                            limits.maximum < UINT32_MAX ? (uint32_t)limits.maximum : UINT32_MAX};
    return new_type((wasm_externtype_t){element ? WASM_EXTERN_TABLE : WASM_EXTERN_MEMORY,
                                        .content = element ? wasm_valtype_new(api_kind_of(element)) : NULL,
                                        .limits = narrow});
}
