/* Takes what was built through the core's pipeline, under the settings, and into the code cache. */
#include "core/compile.h"
#include "core/opt/opt.h"
#include "plugin/base/settings.h"
#include "plugin/builder/builder.h"
#include "plugin/diagnostics/announce.h"
#include "plugin/diagnostics/dump.h"
#include "plugin/run/exits.h"

void builder_install(graft_builder *builder, const compiled_code *compiled)
{
    graft_code *code = builder->code;
    graft_engine *engine = code_engine(code);
    graft_error error = code_install(code, compiled);
    if (error)
        arena_fail(&builder->arena, error, "%s",
                   error == GRAFT_ERROR_LIMIT    ? "the code cache is full"
                   : error == GRAFT_ERROR_SYSTEM ? "the system refuses executable memory"
                                                 : "out of memory");
    statistics_add(&engine->counters, COUNT_REGIONS, 1);
    statistics_add(&engine->counters, COUNT_CODE_BYTES, code->info->size);
    announce_code(code, compiled);
}

void builder_run_pipeline(graft_builder *builder)
{
    graft_code *code = builder->code;
    ir_function *function = builder->function;
    graft_engine *engine = code_engine(code);
    compile_options options = {
        .target = &settings.target,
        .disabled_passes = settings.disabled_passes |
                           (code->is_baseline ? OPT_PEEL | OPT_HOIST | OPT_PROMOTE : 0) |
                           (code->is_one_pass || code->is_baseline ? OPT_REPLAY : 0),
        .countdown = settings.public.stress ? (uintptr_t)&engine->exits->stress_countdown : 0,
        .mapped = builder->mapped,
        .linkage = builder->linkage,
        .vectorised = &builder->vectorised,
        .revectorised = &builder->revectorised,
        .verify = settings.verify,
        .listing = settings.report || (settings.dump & DUMP_ASM),
        .exit_handler = exits_handle,
        .exit_user = code,
    };
    function->is_disposable = true;
    builder->ir_size = function->count;
    dump_before_compiling(function, &options);
    builder->compiled = compile(function, &options);
}

graft_code *builder_deliver(graft_builder *builder)
{
    graft_code *code = builder->code;
    counters *counts = &code_engine(code)->counters;
    code->ir_size = builder->ir_size;
    builder_install(builder, &builder->compiled);
    statistics_add(counts, COUNT_IR_INSTRUCTIONS, code->ir_size);
    statistics_add(counts, COUNT_VECTORISED, builder->vectorised);
    statistics_add(counts, COUNT_REVECTORISED, builder->revectorised);
    builder->code = NULL;
    return code;
}
