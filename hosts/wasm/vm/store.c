/* Makes stores, calls into them from outside, and interrupts them. */
#include "hosts/wasm/vm/store.h"

#include "hosts/wasm/vm/instance.h"
#include "hosts/wasm/vm/interpret.h"
#include "hosts/wasm/vm/trap.h"

#include <sys/mman.h>

enum {
    FRAME_COUNT = 250000,
    SLOT_COUNT = 2 << 20,
};

static const size_t stack_bytes = SLOT_COUNT * sizeof(wasm_value) + FRAME_COUNT * sizeof(wasm_frame);

wasm_store *wasm_store_create(wasm_store_limits limits)
{
    wasm_store *store = calloc(1, sizeof *store);
    void *stack = store ? mmap(NULL, stack_bytes, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                        : MAP_FAILED;
    if (stack == MAP_FAILED) {
        free(store);
        return NULL;
    }
    store->limits = limits;
    pthread_mutex_init(&store->interrupt_lock, NULL);
    store->first_free = store->slots = stack;
    store->slots_end = store->slots + SLOT_COUNT - WASM_MAX_ARITY;
    store->frame = store->frames = (wasm_frame *)(store->slots + SLOT_COUNT);
    store->last_frame = store->frames + FRAME_COUNT - 1;
    return store;
}

void wasm_store_destroy(wasm_store *store)
{
    if (!store)
        return;
    wasm_heap_free(&store->heap);
    for (wasm_instance *instance = store->instances, *next; instance; instance = next) {
        next = instance->next;
        wasm_instance_free(instance);
    }
    munmap(store->slots, stack_bytes);
    free(store);
}

static void set_interrupted(wasm_store *store, bool is_interrupted)
{
    pthread_mutex_lock(&store->interrupt_lock);
    store->is_interrupted = is_interrupted;
    for (wasm_instance *instance = store->instances; instance; instance = instance->next)
        mprotect(instance->mapping, WASM_PAGE_SIZE, is_interrupted ? PROT_NONE : PROT_READ);
    pthread_mutex_unlock(&store->interrupt_lock);
}

void wasm_store_interrupt(wasm_store *store)
{
    set_interrupted(store, true);
}

static bool runs_to_end(wasm_store *store, void (*run)(void *item, wasm_value *slots), void *item)
{
    if (setjmp(store->invocation->escape))
        return false;
    wasm_poll(store);
    run(item, store->first_free);
    if (store->exception)
        wasm_stop(store, WASM_TRAP_EXCEPTION);
    return true;
}

wasm_outcome wasm_run_protected(wasm_store *store, void (*run)(void *item, wasm_value *slots), void *item)
{
    wasm_invocation invocation;
    wasm_value *first_free = store->first_free;
    invocation.frame = store->frame;
    invocation.outer = store->invocation;
    invocation.stack_base = invocation.outer ? invocation.outer->stack_base : __builtin_frame_address(0);
    store->invocation = &invocation;
    *store->trap_detail.message = '\0';
    wasm_outcome outcome = runs_to_end(store, run, item) ? WASM_RETURNED : store->outcome;
    store->invocation = invocation.outer;
    store->first_free = first_free;
    if (outcome == WASM_TRAP_INTERRUPT && !invocation.outer)
        set_interrupted(store, false);
    return outcome;
}

static void call_function(void *item, wasm_value *slots)
{
    wasm_call(item, slots);
}

wasm_outcome wasm_invoke(wasm_function *function, wasm_value *values)
{
    wasm_store *store = function->instance->store;
    memcpy(store->first_free, values, function->signature->parameter_count * sizeof *values);
    wasm_outcome outcome = wasm_run_protected(store, call_function, function);
    if (outcome == WASM_RETURNED)
        memcpy(values, store->first_free, function->signature->result_count * sizeof *values);
    return outcome;
}
