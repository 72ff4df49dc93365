#include "hosts/wasm/attach/faults.h"

#include "hosts/wasm/translate/site.h"
#include "hosts/wasm/vm/linear_memory.h"
#include "hosts/wasm/vm/trap.h"

#include <signal.h>
#include <ucontext.h>

static const int fault_signals[] = {SIGSEGV, SIGBUS};
static struct sigaction earlier_actions[2];
static bool is_installed;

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

/* The trap that a fault stands for, or WASM_RETURNED if it is not compiled code's. */
static wasm_outcome classify(adapter *a, graft_native_frame frame, uintptr_t address)
{
    void *s;
    uint32_t position;
    if (!a || !a->run || !a->api->unwind(a->engine, &frame, &s, &position) || !s)
        return WASM_RETURNED;
    const wasm_instance *instance = ((site *)s)->function->instance;
    if (address == (uintptr_t)instance->mapping)
        return WASM_TRAP_INTERRUPT;
    for (uint32_t i = 0; i < instance->module->counts[WASM_KIND_MEMORY]; i++) {
        const wasm_memory *memory = instance->memories[i];
        if (memory->reserved && address - (uintptr_t)memory->base < memory->reserved + WASM_GUARD_SIZE)
            return WASM_TRAP_MEMORY_BOUNDS;
    }
    return WASM_RETURNED;
}

static void pass_on(int number, siginfo_t *information, void *context)
{
    struct sigaction *earlier = &earlier_actions[number == SIGBUS], action = *earlier;
    if (action.sa_handler == SIG_IGN && information->si_code <= 0)
        return;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        /* A fault comes again; a signal that was sent has to be sent again. */
        signal(number, SIG_DFL);
        if (information->si_code <= 0)
            raise(number);
        return;
    }
    if (action.sa_flags & SA_RESETHAND)
        *earlier = (struct sigaction){.sa_handler = SIG_DFL};
    if (!(action.sa_flags & SA_NODEFER))
        sigaddset(&action.sa_mask, number);
    pthread_sigmask(SIG_BLOCK, &action.sa_mask, NULL);
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, information, context);
    else
        action.sa_handler(number);
}

static void handle_fault(int number, siginfo_t *information, void *context)
{
    adapter *a = wasm_running_store && information->si_code > 0 ? (adapter *)wasm_running_store->tier : NULL;
    graft_native_frame frame = faulting_frame(&((ucontext_t *)context)->uc_mcontext);
    wasm_outcome trap = classify(a, frame, (uintptr_t)information->si_addr);
    if (trap != WASM_RETURNED) {
        a->run->innermost = frame;
        /* A handler that passed the fault on may have blocked signals, and will not return. */
        pthread_sigmask(SIG_SETMASK, &((ucontext_t *)context)->uc_sigmask, NULL);
        wasm_stop(a->store, trap);
    }
    pass_on(number, information, context);
}

static void install(void)
{
    /* The program's handler may want the signal unblocked, and may need its alternate stack. */
    const struct sigaction action = {.sa_sigaction = handle_fault,
                                     .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK};
    is_installed = true;
    for (int i = 0; i < 2; i++)
        is_installed &= !sigaction(fault_signals[i], &action, &earlier_actions[i]);
}

bool faults_catch(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install);
    return is_installed;
}

void faults_unblock(void)
{
    static _Thread_local bool is_done;
    sigset_t faults;
    if (is_done)
        return;
    sigemptyset(&faults);
    for (int i = 0; i < 2; i++)
        sigaddset(&faults, fault_signals[i]);
    is_done = !pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
}
