/* Unwinding changes only return addresses. Each frame then restores the registers that it saved, by its own
 * epilogue, so no table has to say how. */
#include "plugin/run/frames.h"
#include "plugin/run/code.h"

static const graft_code *code_returned_to(const graft_engine *engine, const void *pc, uint32_t *call)
{
    const graft_code *code = code_containing(engine, (uintptr_t)pc - 1);
    *call = code ? (uint32_t)((uintptr_t)pc - (uintptr_t)code->address) : 0;
    return code;
}

/* The frames may lie where a sanitizer remembers C frames that longjmp skipped. */
__attribute__((no_sanitize("address"))) bool
frames_visit_references(graft_engine *engine, graft_native_frame *frame,
                        void (*visit)(void *user, void *reference), void *user)
{
    uint32_t call;
    const graft_code *code = code_returned_to(engine, frame->pc, &call);
    if (!code)
        return false;
    const code_reference *reference;
    for (uint32_t left = code_references_of(code->info, call, &reference); left; left--, reference++)
        visit(user, *(void *const *)((const char *)frame->sp + reference->slot));
    code_unwind(code->info, &frame->pc, &frame->sp);
    return true;
}

__attribute__((no_sanitize("address"))) void frames_unwind_callers(graft_engine *engine,
                                                                   const graft_native_frame *frame)
{
    uint32_t call, landing = 0;
    char *sp = (char *)frame->sp;
    for (const graft_code *code = code_returned_to(engine, frame->pc, &call); code && !landing;) {
        char **return_address = (char **)(sp + code->info->frame.return_address);
        sp += code->info->frame.size;
        code = code_returned_to(engine, *return_address, &call);
        landing = code ? code_landing_of(code->info, call) : 0;
        if (!code || !(landing || code->info->epilogue))
            return;
        *return_address = (char *)code->address + (landing ? landing : code->info->epilogue);
    }
}
