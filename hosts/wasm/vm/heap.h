/* The collected heap of a store. Objects never move.
 *
 * Small ones are cells of blocks, each block of one size class. A class allocates by bumping a pointer
 * through a run of free cells, which compiled code does in line. */
#ifndef WASM_VM_HEAP_H
#define WASM_VM_HEAP_H

#include "hosts/wasm/vm/array.h"
#include "hosts/wasm/vm/code.h"

typedef struct wasm_store wasm_store;
typedef struct wasm_frame wasm_frame;
typedef struct wasm_block wasm_block;
typedef struct wasm_large_object wasm_large_object;

enum { WASM_LARGEST_CELL = 4096, WASM_SIZE_CLASSES = 49 };

/* Its cells are zero. */
typedef struct {
    char *next, *end;
} wasm_run;

/* What the embedder passes as an externref. */
typedef struct wasm_host_object {
    const wasm_heap_type *type;
    void *data;
    void (*finalize)(void *data); /* may be NULL; must not run or allocate in the store */
    struct wasm_host_object *next;
} wasm_host_object;

typedef struct {
    wasm_run runs[WASM_SIZE_CLASSES];
    wasm_block *with_room[WASM_SIZE_CLASSES]; /* lists */
    WASM_ARRAY(char *) chunks;                /* of blocks, in the order of their addresses */
    WASM_ARRAY(wasm_block *) free_blocks;
    WASM_ARRAY(wasm_large_object *) large_objects;
    WASM_ARRAY(wasm_object *) gray; /* marked, and still to be traced */
    wasm_host_object *host_objects;
    uint64_t used, next_collection; /* in bytes */
    bool has_lost_gray;
    bool is_stressed; /* for tests: runs are short, and each takes a collection */
    /* Optional: calls wasm_mark for each reference that the embedder holds. */
    void (*mark_embedder_roots)(wasm_store *store);
} wasm_heap;

/* Gives the class for objects of at most WASM_LARGEST_CELL bytes, and rounds the size up to its cells'. */
uint32_t wasm_size_class(size_t *size);

/* These two are for code under wasm_run_protected. They may collect, and trap if there is no memory.
 * wasm_allocate gives zeros; the caller sets the type, and an array's length, before it allocates again. */
void *wasm_allocate(wasm_store *store, uint64_t size);
wasm_host_object *wasm_new_host_object(wasm_store *store, void *data, void (*finalizer)(void *data));

/* A reference that is not to a function. */
void wasm_mark(wasm_heap *heap, void *reference);
/* Any reference: frames do not tell those to functions apart. */
void wasm_mark_if_object(wasm_heap *heap, const void *reference);
/* The locals of an interpreter's frame, or all of it. These return how many slots they looked at. */
size_t wasm_mark_locals(wasm_heap *heap, const wasm_code *code, const wasm_value *slots);
size_t wasm_mark_frame(wasm_heap *heap, const wasm_frame *frame);
void wasm_heap_free(wasm_heap *heap);

#endif
