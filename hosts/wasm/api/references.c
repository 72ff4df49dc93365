#include "hosts/wasm/api/references.h"

#include "hosts/wasm/api/casts.h"
#include "hosts/wasm/api/types.h"

#include <search.h>
#include <stdarg.h>

static int compare_handles(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)HANDLE(left)->item, b = (uintptr_t)HANDLE(right)->item;
    return (a > b) - (a < b);
}

void *api_handle(wasm_store_t *store, uint8_t kind, void *item)
{
    wasm_ref_t wanted = {item, kind, 1, .store = store},
               **found = item ? tfind(&wanted, &store->handles, compare_handles) : NULL;
    if (found || !item)
        return found ? wasm_ref_copy(*found) : NULL;
    wasm_ref_t *handle = malloc(sizeof *handle);
    if (handle && tsearch(memcpy(handle, &wanted, sizeof wanted), &store->handles, compare_handles))
        return handle; /* NOLINT(clang-analyzer-unix.Malloc): the tree holds it too */
    free(handle);
    return NULL;
}

void *api_own(wasm_store_t *store, uint8_t kind, void *item, void (*free_item)(void *item))
{
    wasm_ref_t *handle = api_handle(store, kind, item);
    if (handle)
        handle->free_item = free_item;
    else if (item)
        free_item(item);
    return handle;
}

wasm_ref_t *wasm_ref_copy(const wasm_ref_t *reference)
{
    if (reference)
        HANDLE(reference)->users++;
    return HANDLE(reference);
}

void wasm_ref_delete(wasm_ref_t *owned)
{
    if (!owned || --owned->users)
        return;
    /* An object's information has to be there when the object comes back from the module. */
    if (owned->store && (owned->kind <= KIND_INSTANCE || (owned->kind == KIND_OBJECT && owned->information)))
        return;
    if (owned->store)
        tdelete(owned, &owned->store->handles, compare_handles);
    wasm_ref_set_host_info(owned, NULL);
    if (owned->free_item)
        owned->free_item(owned->item);
    free(owned);
}

bool wasm_ref_same(const wasm_ref_t *first, const wasm_ref_t *second)
{
    return first == second;
}

void *wasm_ref_get_host_info(const wasm_ref_t *reference)
{
    return reference->information;
}

void wasm_ref_set_host_info(wasm_ref_t *reference, void *information)
{
    wasm_ref_set_host_info_with_finalizer(reference, information, NULL);
}

void wasm_ref_set_host_info_with_finalizer(wasm_ref_t *reference, void *information,
                                           void (*finalizer)(void *))
{
    wasm_ref_t before = *reference;
    reference->information = information;
    reference->finalizer = finalizer;
    if (before.finalizer)
        before.finalizer(before.information);
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE_REFERENCE(name, test)                                                               \
    DEFINE_CASTS(name, ref, wasm_ref_t, test)                                                      \
    void wasm_##name##_delete(wasm_##name##_t *owned)                                              \
    {                                                                                              \
        wasm_ref_delete(HANDLE(owned));                                                            \
    }                                                                                              \
    wasm_##name##_t *wasm_##name##_copy(const wasm_##name##_t *reference)                          \
    {                                                                                              \
        return (wasm_##name##_t *)wasm_ref_copy(HANDLE(reference));                                \
    }                                                                                              \
    bool wasm_##name##_same(const wasm_##name##_t *first, const wasm_##name##_t *second)           \
    {                                                                                              \
        return first == second;                                                                    \
    }                                                                                              \
    void *wasm_##name##_get_host_info(const wasm_##name##_t *reference)                            \
    {                                                                                              \
        return HANDLE(reference)->information;                                                     \
    }                                                                                              \
    void wasm_##name##_set_host_info(wasm_##name##_t *reference, void *information)                \
    {                                                                                              \
        wasm_ref_set_host_info(HANDLE(reference), information);                                    \
    }                                                                                              \
    void wasm_##name##_set_host_info_with_finalizer(wasm_##name##_t *reference, void *information, \
                                                    void (*finalizer)(void *))                     \
    {                                                                                              \
        wasm_ref_set_host_info_with_finalizer(HANDLE(reference), information, finalizer);          \
    }
#define DEFINE_EXTERN(name, kind) \
    DEFINE_REFERENCE(name, == kind) DEFINE_CASTS(name, extern, wasm_ref_t, == kind)
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_REFERENCE(trap, == KIND_TRAP)
DEFINE_REFERENCE(foreign, == KIND_FOREIGN)
DEFINE_REFERENCE(module, == KIND_MODULE)
DEFINE_REFERENCE(instance, == KIND_INSTANCE)
DEFINE_REFERENCE(extern, < KIND_INSTANCE)
DEFINE_EXTERN(func, WASM_EXTERN_FUNC)
DEFINE_EXTERN(global, WASM_EXTERN_GLOBAL)
DEFINE_EXTERN(table, WASM_EXTERN_TABLE)
DEFINE_EXTERN(memory, WASM_EXTERN_MEMORY)

wasm_foreign_t *wasm_foreign_new(wasm_store_t *store)
{
    return api_own(store, KIND_FOREIGN, malloc(1), free);
}

static void mark_handle(const void *node, VISIT visit, void *heap)
{
    const wasm_ref_t *handle = *(wasm_ref_t *const *)node;
    if ((visit == postorder || visit == leaf) && handle->kind == KIND_OBJECT)
        wasm_mark(heap, handle->item);
}

void api_mark_handles(wasm_store *inner)
{
    twalk_r(((wasm_store_t *)inner->embedder)->handles, mark_handle, &inner->heap);
}

void api_release_handles(wasm_store_t *store)
{
    /* A finalizer may delete other handles. */
    while (store->handles) {
        wasm_ref_t *handle = wasm_ref_copy(*(wasm_ref_t **)store->handles);
        tdelete(handle, &store->handles, compare_handles);
        handle->store = NULL;
        wasm_ref_set_host_info(handle, NULL);
        wasm_ref_delete(handle);
    }
}

bool api_keep(wasm_store_t *store, void (*run)(void *item), void *item)
{
    if (!WASM_RESERVE(store->cleanups, 1)) {
        run(item);
        return api_refuse(store, "out of memory");
    }
    store->cleanups.items[store->cleanups.count++] = (api_cleanup){run, item};
    return true;
}

bool api_refuse(wasm_store_t *store, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(store->error.message, sizeof store->error.message, format, arguments);
    va_end(arguments);
    return false;
}

void wasm_val_copy(wasm_val_t *out, const wasm_val_t *value)
{
    *out = *value;
    if (wasm_valkind_is_ref(value->kind))
        wasm_ref_copy(value->of.ref);
}

void wasm_val_delete(wasm_val_t *value)
{
    if (wasm_valkind_is_ref(value->kind)) {
        wasm_ref_delete(value->of.ref);
        value->of.ref = NULL;
    }
}

void api_export_value(wasm_store_t *store, wasm_value_type type, const wasm_value *value, wasm_val_t *out)
{
    const wasm_host_object *object = value->reference;
    *out = (wasm_val_t){api_kind_of(type), {.i64 = 0}};
    if (!wasm_is_reference(type))
        memcpy(&out->of, value, wasm_size_of((wasm_type)type) == 4 ? 4 : 8);
    else if (out->kind == WASM_FUNCREF)
        out->of.ref = api_handle(store, WASM_EXTERN_FUNC, value->reference);
    else if (object && !((uintptr_t)object & 1) && object->type->form == HEAP_ABSTRACT)
        out->of.ref = wasm_ref_copy(object->data);
    else
        out->of.ref = api_handle(store, KIND_OBJECT, value->reference);
}

static void unwrap(void *handle)
{
    HANDLE(handle)->wrapper = NULL;
    wasm_ref_delete(handle);
}

static void wrap(void *handle, wasm_value *slots)
{
    (void)slots;
    HANDLE(handle)->wrapper = wasm_new_host_object(HANDLE(handle)->store->inner, handle, unwrap);
    wasm_ref_copy(handle);
}

static bool import_reference(wasm_store_t *store, wasm_value_type type, wasm_ref_t *handle, void **out)
{
    const wasm_heap_type *top = *wasm_heap_type_of(type)->display;
    *out = handle ? handle->item : NULL;
    if (handle && handle->store != store)
        return api_refuse(store, "a reference belongs to another store");
    bool is_exception = handle && handle->kind == KIND_OBJECT && !((uintptr_t)*out & 1) &&
                        ITEM(wasm_object, handle)->type->form == HEAP_TAG;
    if (handle && (top == WASM_ABSTRACT(FUNC) ? handle->kind != WASM_EXTERN_FUNC
                                              : (top == WASM_ABSTRACT(EXN)) != is_exception))
        return api_refuse(store, "a reference is not of type %s", wasm_type_name(type).text);
    if (handle && top != WASM_ABSTRACT(FUNC) && handle->kind != KIND_OBJECT) {
        if (!handle->wrapper && wasm_run_protected(store->inner, wrap, handle) != WASM_RETURNED)
            return api_refuse(store, "out of memory");
        *out = handle->wrapper;
    }
    return wasm_has_type(*out, type) ||
           api_refuse(store, "a reference is not of type %s", wasm_type_name(type).text);
}

bool api_import_value(wasm_store_t *store, wasm_value_type type, const wasm_val_t *value, wasm_value *out)
{
    if (wasm_is_reference(type) && wasm_valkind_is_ref(value->kind))
        return import_reference(store, type, value->of.ref, &out->reference);
    if (value->kind != api_kind_of(type) || type == TYPE_V128)
        return api_refuse(store,
                          type == TYPE_V128 ? "a wasm_val_t cannot hold a %s" : "a value is not of type %s",
                          wasm_type_name(type).text);
    out->i64 = (uint64_t)value->of.i64;
    return true;
}
