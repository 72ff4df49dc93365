/* Makes stores, calls into them from outside, and interrupts them. */
#include "hosts/wasm/vm/store.h"

#include "hosts/wasm/vm/instance.h"
#include "hosts/wasm/vm/interpret.h"
#include "hosts/wasm/vm/trap.h"

#include <sys/mman.h>

enum {
    FRAME_COUNT = 250000,
    SLOT_COUNT = 2 << 20,
    MOST_C_STACK = 64 << 20,
    UNKNOWN_C_STACK = 64 << 10, /* is taken to be left on a stack that is not the thread's own */
    C_STACK_RESERVE = 48 << 10, /* for the interpreter, WASI or a host function to run in */
};

static const size_t stack_bytes = SLOT_COUNT * sizeof(wasm_value) + FRAME_COUNT * sizeof(wasm_frame);

_Thread_local wasm_store *wasm_running_store;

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

static uintptr_t find_stack_floor(uintptr_t here)
{
    static _Thread_local void *lowest;
    static _Thread_local size_t size;
    pthread_attr_t attributes;
    if (!lowest && !pthread_getattr_np(pthread_self(), &attributes)) {
        pthread_attr_getstack(&attributes, &lowest, &size);
        pthread_attr_destroy(&attributes);
    }
    uintptr_t left = here - (uintptr_t)lowest;
    return here - (left > size ? UNKNOWN_C_STACK : left < MOST_C_STACK ? left : MOST_C_STACK);
}

static bool runs_to_end(wasm_store *store, void (*run)(void *item, wasm_value *slots), void *item)
{
    if (setjmp(store->invocation->escape))
        return false;
    /* Host functions that call back in take C stack each time. */
    bool is_too_deep = store->invocation->outer &&
                       (uintptr_t)__builtin_frame_address(0) < store->stack_floor + C_STACK_RESERVE;
    if (is_too_deep || store->first_free > store->slots_end)
        wasm_stop(store, WASM_TRAP_STACK);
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
    if (!invocation.outer)
        store->stack_floor = find_stack_floor((uintptr_t)__builtin_frame_address(0));
    wasm_store *before = wasm_running_store;
    wasm_running_store = store;
    store->invocation = &invocation;
    *store->trap_detail.message = '\0';
    wasm_outcome outcome = runs_to_end(store, run, item) ? WASM_RETURNED : store->outcome;
    wasm_running_store = before;
    store->invocation = invocation.outer;
    store->first_free = first_free;
    store->first_imported = NULL;
    if (outcome == WASM_TRAP_INTERRUPT && !invocation.outer)
        set_interrupted(store, false);
    return outcome;
}

typedef struct {
    wasm_function *function;
    void *values;
} call;

static void call_function(void *item, wasm_value *slots)
{
    const call *c = item;
    wasm_poll(c->function->instance->store);
    if (c->function->signature->parameter_count)
        memcpy(slots, c->values, c->function->signature->parameter_count * sizeof *slots);
    wasm_call(c->function, slots);
}

wasm_outcome wasm_invoke(wasm_function *function, void *values)
{
    wasm_store *store = function->instance->store;
    wasm_outcome outcome = wasm_run_protected(store, call_function, &(call){function, values});
    if (outcome == WASM_RETURNED && function->signature->result_count)
        memcpy(values, store->first_free, function->signature->result_count * sizeof(wasm_value));
    return outcome;
}
