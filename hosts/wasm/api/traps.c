#include "hosts/wasm/api/traps.h"

#include "hosts/wasm/vm/trap.h"

typedef struct {
    wasm_outcome outcome;
    uint32_t exit_code;
    wasm_backtrace backtrace;
    size_t size; /* of the message, with its NUL */
    const char *message;
} trap_state;

struct wasm_frame_t {
    const wasm_function *function;
    uint32_t offset;
};

/* Stands in for a trap that cannot be made. Its count never falls to 0. */
static wasm_trap_t *no_memory(void)
{
    static trap_state state = {WASM_TRAP_NO_MEMORY, .size = sizeof "out of memory",
                               .message = "out of memory"};
    static _Thread_local wasm_ref_t handle = {&state, KIND_TRAP, .users = SIZE_MAX / 2};
    return (wasm_trap_t *)wasm_ref_copy(&handle);
}

static wasm_trap_t *new_trap(wasm_store_t *store, wasm_outcome outcome, const char *message, size_t length)
{
    trap_state *state = calloc(1, sizeof *state + length + 1);
    if (state)
        *state = (trap_state){outcome, store->inner->exit_code, .size = length + 1,
                              .message = memcpy(state + 1, message, length)};
    wasm_trap_t *trap = api_own(store, KIND_TRAP, state, free);
    return trap ? trap : no_memory();
}

wasm_trap_t *wasm_trap_new(wasm_store_t *store, const wasm_message_t *message)
{
    size_t size = message->size;
    return new_trap(store, WASM_TRAP_HOST, size ? message->data : "",
                    size - (size && !message->data[size - 1]));
}

wasm_trap_t *api_trap_for(wasm_store_t *store, wasm_outcome outcome)
{
    const wasm_store *inner = store->inner;
    const char *detail = inner->trap_detail.message;
    char text[2 * sizeof(wasm_error)];
    if (outcome == WASM_RETURNED)
        return NULL;
    if (outcome == WASM_REFUSED)
        return new_trap(store, outcome, store->error.message, strlen(store->error.message));
    if (outcome == WASM_EXITED)
        snprintf(text, sizeof text, "exit with status %u", inner->exit_code);
    else
        snprintf(text, sizeof text, "%s%s%s", wasm_trap_text(outcome), *detail ? ": " : "", detail);
    wasm_trap_t *trap = store->host_trap ? store->host_trap : new_trap(store, outcome, text, strlen(text));
    store->host_trap = NULL;
    if (HANDLE(trap)->store == store && !ITEM(trap_state, trap)->backtrace.depth)
        ITEM(trap_state, trap)->backtrace = inner->backtrace;
    return trap;
}

void api_raise(wasm_store_t *store, wasm_trap_t *trap)
{
    store->host_trap = trap;
    wasm_stop(store->inner,
              graft_wasm_trap_kind_of(trap) == GRAFT_WASM_INTERRUPTED ? WASM_TRAP_INTERRUPT : WASM_TRAP_HOST);
}

void wasm_trap_message(const wasm_trap_t *trap, wasm_message_t *out)
{
    wasm_name_new(out, ITEM(trap_state, trap)->size, ITEM(trap_state, trap)->message);
}

graft_wasm_trap_kind graft_wasm_trap_kind_of(const wasm_trap_t *trap)
{
    switch (ITEM(trap_state, trap)->outcome) {
    case WASM_EXITED: return GRAFT_WASM_EXITED;
    case WASM_REFUSED: return GRAFT_WASM_REFUSED;
    case WASM_TRAP_INTERRUPT: return GRAFT_WASM_INTERRUPTED;
    default: return GRAFT_WASM_TRAPPED;
    }
}

uint32_t graft_wasm_trap_exit_code(const wasm_trap_t *trap)
{
    return ITEM(trap_state, trap)->exit_code;
}

static const wasm_backtrace *backtrace_of(const wasm_trap_t *trap)
{
    static const wasm_backtrace gone;
    return HANDLE(trap)->store ? &ITEM(trap_state, trap)->backtrace : &gone;
}

void graft_wasm_trap_print_trace(const wasm_trap_t *trap, FILE *stream)
{
    wasm_print_backtrace(stream, backtrace_of(trap));
}

static wasm_frame_t *frame_at(const wasm_backtrace *backtrace, size_t index)
{
    return wasm_frame_copy(
        &(wasm_frame_t){backtrace->frames[index].function, backtrace->frames[index].offset});
}

wasm_frame_t *wasm_trap_origin(const wasm_trap_t *trap)
{
    return backtrace_of(trap)->depth ? frame_at(backtrace_of(trap), 0) : NULL;
}

void wasm_trap_trace(const wasm_trap_t *trap, wasm_frame_vec_t *out)
{
    const wasm_backtrace *backtrace = backtrace_of(trap);
    wasm_frame_vec_new_uninitialized(out, backtrace->depth < WASM_BACKTRACE_SIZE ? backtrace->depth
                                                                                 : WASM_BACKTRACE_SIZE);
    for (size_t i = 0; i < out->size; i++)
        out->data[i] = frame_at(backtrace, i);
}

wasm_frame_t *wasm_frame_copy(const wasm_frame_t *original)
{
    wasm_frame_t *copy = malloc(sizeof *copy);
    return copy ? memcpy(copy, original, sizeof *copy) : NULL;
}

void wasm_frame_delete(wasm_frame_t *owned)
{
    free(owned);
}

wasm_instance_t *wasm_frame_instance(const wasm_frame_t *frame)
{
    wasm_ref_t *handle =
        api_handle(frame->function->instance->store->embedder, KIND_INSTANCE, frame->function->instance);
    if (handle)
        handle->users--; /* The store keeps it. */
    return (wasm_instance_t *)handle;
}

uint32_t wasm_frame_func_index(const wasm_frame_t *frame)
{
    return frame->function->index;
}

size_t wasm_frame_func_offset(const wasm_frame_t *frame)
{
    const wasm_module *module = frame->function->instance->module;
    return (size_t)(module->file.bytes + frame->offset -
                    module->functions[frame->function->index].body.bytes);
}

size_t wasm_frame_module_offset(const wasm_frame_t *frame)
{
    return frame->offset;
}
