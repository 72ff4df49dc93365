/* Decodes an exit, and calls the host's hook with the snapshot's first values as arguments.
 * The hook may jump out, so everything here lives on the stack and all book-keeping comes before the call. */
#include "plugin/run/exits.h"
#include "plugin/base/engine.h"
#include "plugin/base/settings.h"
#include "plugin/run/code.h"
#include "plugin/run/region_table.h"

#include <inttypes.h>
#include <stdio.h>

static ffi_type *ffi_type_for(uint8_t type)
{
    switch (type) {
    case GRAFT_I32: return &ffi_type_sint32;
    case GRAFT_I64: return &ffi_type_sint64;
    case GRAFT_F32: return &ffi_type_float;
    default: return &ffi_type_double;
    }
}

/* A hook's first `pointers` parameters are the plugin's to give. */
static bool prepare_hook(hook *prepared, const graft_helper_info *given, uint32_t pointers, uint32_t most)
{
    graft_helper_info info;
    if (!given)
        return true;
    copy_sized(&info, sizeof info, given);
    const graft_signature *signature = &info.signature;
    if (!info.address || signature_fault(signature) || signature->convention != GRAFT_C ||
        signature->parameter_count < pointers || signature->parameter_count > most)
        return false;
    prepared->is_direct =
        signature->parameter_count <= 4 && (!signature->result_count || signature->results[0] == GRAFT_I32);
    for (uint32_t i = 0; i < signature->parameter_count; i++) {
        prepared->is_direct &= signature->parameters[i] == GRAFT_PTR;
        if (i < pointers && signature->parameters[i] != GRAFT_PTR)
            return false;
        prepared->parameters[i] = ffi_type_for(signature->parameters[i]);
    }
    prepared->address = info.address;
    ffi_type *result = signature->result_count ? ffi_type_for(signature->results[0]) : &ffi_type_void;
    return ffi_prep_cif(&prepared->interface, FFI_DEFAULT_ABI, signature->parameter_count, result,
                        prepared->parameters) == FFI_OK;
}

/* The first forced exits come soon, so that even a short program has some; later ones thin out. */
static void restart_countdown(graft_engine *engine)
{
    uint64_t exits = atomic_load_explicit(&engine->counters.values[COUNT_EXITS], memory_order_relaxed);
    uint32_t spread = exits < 4000 ? 2 + (uint32_t)exits / 16 : 256;
    engine->exits->stress_state = engine->exits->stress_state * 6364136223846793005u + 1442695040888963407u;
    engine->exits->stress_countdown = (int32_t)(1 + (uint32_t)(engine->exits->stress_state >> 33) % spread);
}

const char *exits_prepare(graft_engine *engine)
{
    engine->exits->stress_state = settings.stress_seed;
    restart_countdown(engine);
    if (!prepare_hook(&engine->exits->exit_hook, engine->host.exit_hook, 1, MAX_HOOK_PARAMETERS))
        return "the exit hook must be a C function whose first parameter is a pointer";
    if (!prepare_hook(&engine->exits->deopt_hook, engine->host.deopt_hook, 2, 2))
        return "the deopt hook must be a C function of two pointers";
    return NULL;
}

void exits_call_deopt_hook(const graft_code *code)
{
    graft_engine *engine = code_engine(code);
    void *code_user = code->user, *arguments[] = {&engine->host.user, &code_user};
    graft_bits ignored;
    if (engine->exits->deopt_hook.address)
        ffi_call(&engine->exits->deopt_hook.interface, engine->exits->deopt_hook.address, &ignored,
                 arguments);
}

/* On every target these four go in registers, where a hook that takes fewer leaves them unread. */
typedef int32_t direct_hook(graft_exit *exit, void *first, void *second, void *third);

__attribute__((no_sanitize("undefined"))) static void call_directly(const hook *exit_hook, graft_exit *exit)
{
    void *given[3] = {NULL};
    for (uint32_t i = 0; i < 3 && i < exit->value_count; i++)
        given[i] = exit->values[i].pointer;
    int32_t result = ((direct_hook *)exit_hook->address)(exit, given[0], given[1], given[2]);
    if (exit_hook->interface.rtype != &ffi_type_void)
        exit->results[0] = (graft_bits){.i32 = result};
}

static void call_through_libffi(hook *exit_hook, graft_exit *exit)
{
    graft_bits result = {{0}}, zero = {{0}};
    void *arguments[MAX_HOOK_PARAMETERS] = {&exit};
    for (uint32_t i = 1; i < exit_hook->interface.nargs; i++)
        arguments[i] = i <= exit->value_count ? (void *)&exit->values[i - 1] : &zero;
    ffi_call(&exit_hook->interface, exit_hook->address, &result, arguments);
    if (exit_hook->interface.rtype != &ffi_type_void)
        exit->results[0] = result;
}

void exits_handle(void *user, code_exit_state *state)
{
    graft_code *code = user;
    graft_engine *engine = code_engine(code);
    const code_exit *taken = &code->info->exits[state->exit];
    graft_bits values[taken->value_count + 1];
    code_exit_values(code->info, state, values);
    graft_exit exit = {
        .size = sizeof exit,
        .flags = taken->flags & ~IR_FORCED,
        .user = engine->host.user,
        .code_user = code->user,
        .native = {(char *)code->address + taken->offset + 1, code_exit_stack(code->info, state)},
        .results = state->results,
        .resume = taken->resume,
        .values = values,
        .value_count = taken->value_count,
    };
    statistics_add(&engine->counters, COUNT_EXITS, 1);
    engine->returns++;
    if (taken->flags & IR_FORCED)
        restart_countdown(engine);

    region_exit *resumed = code->region ? &code->region->exits[taken->resume] : NULL;
    region_scratch scratch;
    void *marked[resumed ? 2 * resumed->marked_count + 1 : 1];
    if (resumed)
        region_write_back(&engine->bytecode, code->region, resumed, &exit, &scratch, marked);
    if (settings.dump & DUMP_EXITS) {
        char why[EXIT_REASON_SIZE];
        if (resumed && code->is_valid)
            region_describe_exit(code->region, resumed, why);
        else
            snprintf(why, sizeof why, "resume point %" PRIu64, taken->resume);
        fprintf(stderr, "; exit from %s: %s%s\n", code->name, why,
                taken->flags & IR_FORCED ? " (forced)" : "");
    }
    if (code->site && !(taken->flags & IR_FORCED))
        exit.record = engine->events.site_exited(code, resumed, taken->flags);
    if (engine->exits->exit_hook.is_direct)
        call_directly(&engine->exits->exit_hook, &exit);
    else
        call_through_libffi(&engine->exits->exit_hook, &exit);
}
