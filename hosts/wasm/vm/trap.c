#include "hosts/wasm/vm/trap.h"

#include "hosts/wasm/vm/names.h"

#include <stdarg.h>

void wasm_backtrace_add(wasm_backtrace *backtrace, const wasm_function *function, const wasm_instruction *at)
{
    if (function == &function->instance->constant)
        return;
    if (backtrace->depth < WASM_BACKTRACE_SIZE) {
        backtrace->frames[backtrace->depth].function = function;
        backtrace->frames[backtrace->depth].offset = function->code.offsets[at - function->code.instructions];
    }
    backtrace->depth++;
}

void wasm_stop(wasm_store *store, wasm_outcome outcome)
{
    store->backtrace.depth = 0;
    for (; store->frame > store->invocation->frame; store->frame--) {
        wasm_function *function = store->frame->function;
        if (function) {
            function->code.heat += WASM_HEAT(store->frame->at - function->code.instructions);
            wasm_backtrace_add(&store->backtrace, function, store->frame->at);
        } else {
            store->tier->trace(store->tier, store->frame, &store->backtrace);
        }
    }
    /* The frames that an exception has left are gone, so only its origin is known. */
    if (outcome == WASM_TRAP_EXCEPTION) {
        store->backtrace.frames->function = store->exception->thrower;
        store->backtrace.frames->offset = store->exception->offset;
        store->backtrace.depth = 1;
    }
    store->exception = NULL;
    store->outcome = outcome;
    longjmp(store->invocation->escape, 1);
}

void wasm_stop_because(wasm_store *store, wasm_outcome trap, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(store->trap_detail.message, sizeof store->trap_detail.message, format, arguments);
    va_end(arguments);
    wasm_stop(store, trap);
}

const char *wasm_trap_text(wasm_outcome trap)
{
#define X(name, text) [WASM_TRAP_##name] = (text),
    static const char *const texts[] = {WASM_TRAPS(X)};
#undef X
    return texts[trap];
}

void wasm_print_backtrace(FILE *stream, const wasm_backtrace *backtrace)
{
    for (size_t i = 0; i < backtrace->depth && i < WASM_BACKTRACE_SIZE; i++) {
        const wasm_function *function = backtrace->frames[i].function;
        fprintf(stream, "  #%zu %s (function %u, offset 0x%x)\n", i, wasm_function_name(function).text,
                function->index, backtrace->frames[i].offset);
    }
    if (backtrace->depth > WASM_BACKTRACE_SIZE)
        fprintf(stream, "  and %zu more\n", backtrace->depth - WASM_BACKTRACE_SIZE);
}
