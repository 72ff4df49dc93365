/* Every kind of reference in the API is one counted handle, of which an item has at most one. */
#ifndef WASM_API_REFERENCES_H
#define WASM_API_REFERENCES_H

#include "hosts/wasm/include/graft_wasm.h"
#include "hosts/wasm/vm/store.h"

/* After the kinds of externs. Handles up to KIND_INSTANCE last as long as their store. */
enum { KIND_INSTANCE = GRAFT_WASM_EXTERN_TAG + 1, KIND_OBJECT, KIND_FOREIGN, KIND_TRAP, KIND_MODULE };

struct wasm_ref_t {
    void *item; /* the interpreter's, up to KIND_OBJECT; after that the handle's own */
    uint8_t kind;
    size_t users;
    wasm_store_t *store;       /* NULL once that is deleted */
    wasm_host_object *wrapper; /* what stands for it as an externref, and counts as a user; may be NULL */
    void (*free_item)(void *item);
    void *information;
    void (*finalizer)(void *information);
};

typedef struct {
    void (*run)(void *item);
    void *item;
} api_cleanup;

struct wasm_store_t {
    wasm_store *inner;
    void *handles; /* a tsearch tree, by item */
    WASM_ARRAY(api_cleanup) cleanups;
    wasm_trap_t *host_trap; /* while it unwinds */
    char *name;             /* for reports; NULL until something is instantiated */
    wasm_error error;
};

#define HANDLE(reference) ((wasm_ref_t *)(reference))
#define ITEM(type, reference) ((type *)HANDLE(reference)->item)

/* A use of the item's handle. NULL if the item is, or if there is no memory. */
void *api_handle(wasm_store_t *store, uint8_t kind, void *item);
/* A handle that owns its item. Without memory, frees that and gives NULL. */
void *api_own(wasm_store_t *store, uint8_t kind, void *item, void (*free_item)(void *item));
void api_mark_handles(wasm_store *inner);
/* Finalizes them all; those that are still in use can then only be deleted. */
void api_release_handles(wasm_store_t *store);

/* Has `run` called when the store is deleted, after the interpreter's is. Without memory, calls it now and
 * gives false. */
bool api_keep(wasm_store_t *store, void (*run)(void *item), void *item);
/* Sets the store's error, and returns false. */
bool api_refuse(wasm_store_t *store, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The caller deletes `out`. */
void api_export_value(wasm_store_t *store, wasm_value_type type, const wasm_value *value, wasm_val_t *out);
/* False, with the store's error, unless the value has the type. It may allocate in the collected heap. */
bool api_import_value(wasm_store_t *store, wasm_value_type type, const wasm_val_t *value, wasm_value *out);

#endif
