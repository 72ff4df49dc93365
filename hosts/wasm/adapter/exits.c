/* The ways out of compiled code other than returning: exits to the interpreter, traps, and faults in a
 * memory's guard pages; and the backtrace through compiled frames. */
#include "hosts/wasm/adapter/state.h"

#include <signal.h>
#include <ucontext.h>

static const int fault_signals[] = {SIGSEGV, SIGBUS};
static struct sigaction earlier_actions[2];
static adapter *catcher;

static const inlined_frame *frame_at(const site *s, uint32_t position)
{
    uint32_t low = 0, high = s->frames.count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(s->frames.items[middle].first_position <= position ? &low : &high) = middle;
    }
    return &s->frames.items[low];
}

static void trace_position(const site *s, uint32_t position, wasm_backtrace *backtrace)
{
    while (position) {
        const inlined_frame *frame = frame_at(s, position);
        wasm_backtrace_add(backtrace, frame->function,
                           frame->function->code.instructions + (position - frame->first_position));
        position = frame->call_position;
    }
}

void exits_trace(wasm_tier *tier, const wasm_frame *frame, wasm_backtrace *backtrace)
{
    (void)frame;
    adapter *a = (adapter *)tier;
    native_run *run = a->run;
    void *s;
    uint32_t position;
    while (a->api->unwind(a->engine, &run->innermost, &s, &position)) {
        if (s)
            trace_position(s, run->trap_position ? run->trap_position : position, backtrace);
        run->trap_position = 0;
    }
    a->run = run->outer;
}

static void restore_slots(const graft_exit *exit, const uint32_t *slots, wasm_value *frame)
{
    for (uint32_t i = 0; i < exit->value_count; i++)
        memcpy(wasm_slot(frame, slots[i]), &exit->values[i], sizeof(wasm_value));
}

/* The interpreter runs the rest of this one activation, and compiled code returns its results. */
static void finish_activation(adapter *a, graft_exit *exit, site *s, const uint32_t *record)
{
    wasm_function *function = s->function;
    wasm_value *slots = a->run->slots;
    void *same_site;
    uint32_t position;
    a->api->unwind(a->engine, &a->run->innermost, &same_site, &position);
    wasm_check_stack(a->store, slots, function->code.slot_count);
    if (*record == START_OF_FUNCTION)
        memset(slots, 0, function->code.local_count * sizeof *slots);
    restore_slots(exit, record + 1, slots);
    wasm_resume(function, function->code.instructions + (*record == START_OF_FUNCTION ? 0 : *record), slots);
    for (uint32_t i = 0; i < function->signature->result_count; i++)
        memcpy(&exit->results[i], &slots[i], sizeof *slots);
}

void exits_handle(graft_exit *exit)
{
    adapter *a = exit->user;
    site *s = exit->code_user;
    uint32_t detail = (uint32_t)((exit->resume & ~RESUME_IS_TRAP) >> 32);
    a->run->innermost = exit->native;
    if (exit->resume & RESUME_IS_TRAP) {
        a->run->trap_position = (uint32_t)exit->resume;
        wasm_stop(a->store, (wasm_outcome)detail);
    }
    const uint32_t *record = &s->exits.items[detail];
    if (s->loop) {
        /* The frame is the interpreter's own, so it can go on by itself, and exits do not nest. */
        restore_slots(exit, record + 1, a->run->slots);
        exit->results->i32 = (int32_t)*record + 1;
    } else {
        finish_activation(a, exit, s, record);
    }
}

static graft_native_frame faulting_frame(const mcontext_t *context)
{
#if defined(__x86_64__)
    uintptr_t pc = (uintptr_t)context->gregs[REG_RIP], sp = (uintptr_t)context->gregs[REG_RSP];
#elif defined(__aarch64__)
    uintptr_t pc = context->pc, sp = context->sp;
#elif defined(__arm__)
    uintptr_t pc = context->arm_pc, sp = context->arm_sp;
#else
    /* There is no target for this processor, so no fault is compiled code's. */
    uintptr_t pc = 0, sp = (uintptr_t)context;
#endif
    return (graft_native_frame){(const void *)(pc + 1), (const void *)sp};
}

static bool is_guard_fault(adapter *a, graft_native_frame frame, uintptr_t address)
{
    void *s;
    uint32_t position;
    if (!a->run || !a->api->unwind(a->engine, &frame, &s, &position) || !s)
        return false;
    const wasm_memory *memory = ((site *)s)->function->instance->memory;
    return memory->reserved && address - (uintptr_t)memory->base < memory->reserved + WASM_GUARD_SIZE;
}

static void handle_fault(int number, siginfo_t *information, void *context)
{
    adapter *a = catcher;
    graft_native_frame frame = faulting_frame(&((ucontext_t *)context)->uc_mcontext);
    if (is_guard_fault(a, frame, (uintptr_t)information->si_addr)) {
        a->run->innermost = frame;
        wasm_stop(a->store, WASM_TRAP_MEMORY_BOUNDS);
    }
    /* Not ours. A fault comes again, to the earlier handler; a signal that was sent has to be sent again. */
    exits_catch_faults(NULL);
    if (information->si_code <= 0)
        raise(number);
}

bool exits_catch_faults(adapter *a)
{
    /* The handler jumps out, so the signal must not stay blocked. */
    const struct sigaction action = {.sa_sigaction = handle_fault, .sa_flags = SA_SIGINFO | SA_NODEFER};
    sigset_t faults;
    sigemptyset(&faults);
    bool succeeded = true;
    for (int i = 0; i < 2; i++) {
        succeeded &=
            !sigaction(fault_signals[i], a ? &action : &earlier_actions[i], a ? &earlier_actions[i] : NULL);
        sigaddset(&faults, fault_signals[i]);
    }
    catcher = a;
    return succeeded && (!a || !sigprocmask(SIG_UNBLOCK, &faults, NULL));
}
