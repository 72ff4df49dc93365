/* The ABI's functions for stencils. */
#include "core/compile.h"
#include "core/opt/opt.h"
#include "core/stencil/stencil.h"
#include "plugin/base/settings.h"
#include "plugin/builder/builder.h"
#include "plugin/diagnostics/dump.h"

#include <stdlib.h>

_Static_assert(GRAFT_HOLES == HOLE_COUNT && GRAFT_STENCIL_SCRATCH == STENCIL_SCRATCH &&
                   sizeof(graft_step) == sizeof(stencil_step),
               "the ABI's steps are the core's");

enum { MOST_PASSED = 8, LARGEST_FRAME = 128 << 10 };

static ir_ref hole_of(graft_builder *builder, ir_type type, uint32_t index, uint32_t count)
{
    if (index >= count || builder->walker)
        BUILDER_MISUSE(builder, "there is no hole %u", index);
    builder->linkage.is_stencil = true;
    return ir_op1(builder->ir, IR_ADDRESS, ir_integer(builder->ir, type, index + 1));
}

static graft_value hole(graft_builder *builder, uint32_t index)
{
    BUILDER_TRY(builder, 0);
    return builder_handle(builder, hole_of(builder, GRAFT_I32, index, HOLE_COUNT));
}

static void continue_at(graft_builder *builder, uint32_t index, const graft_value *values, uint32_t count)
{
    BUILDER_TRY(builder, );
    const ir_function *function = builder->function;
    graft_helper_info next = {sizeof next,    0, "step", NULL, function->signature, GRAFT_ALIAS_ALL,
                              GRAFT_ALIAS_ALL};
    uint32_t pinned = next.signature.pinned;
    if (count > MOST_PASSED - pinned || (count && !values))
        BUILDER_MISUSE(builder, "the values for the next step are missing, or too many");
    ir_ref arguments[MOST_PASSED];
    uint8_t types[MOST_PASSED];
    for (uint32_t i = 0; i < pinned + count; i++) {
        arguments[i] = i < pinned ? ir_list_items(function, ir_block_at(function, IR_ENTRY)->parameters)[i]
                                  : builder_value(builder, values[i - pinned]);
        types[i] = ir_type_of(function, arguments[i]);
    }
    next.signature.parameters = types;
    next.signature.parameter_count = pinned + count;
    const graft_helper *helper = engine_add_helper(builder->engine, &next);
    if (!helper)
        arena_fail(&builder->arena, GRAFT_ERROR_MEMORY, "out of memory");
    ir_tail_call(builder->ir,
                 &(ir_call_site){&helper->info, hole_of(builder, GRAFT_PTR, index, HOLE_OF_NEXT_STEP + 1),
                                 arguments, pinned + count, next.signature.result_count,
                                 next.signature.results});
}

static stencil *try_to_compile(graft_builder *builder, uint32_t frame_size, bool is_first)
{
    BUILDER_TRY(builder, NULL);
    if (builder->walker || builder->function->signature.convention != GRAFT_NATIVE ||
        frame_size % sizeof(graft_bits) || frame_size > LARGEST_FRAME)
        BUILDER_MISUSE(builder, "a stencil is native, and its frame a multiple of 16 up to %d",
                       LARGEST_FRAME);
    builder_finish(builder);
    compile_options options = {
        .target = &settings.target,
        .disabled_passes = settings.disabled_passes | OPT_REPLAY,
        .linkage = {builder->linkage.is_relocatable, builder->linkage.argument_room, true, is_first,
                    frame_size},
        .verify = settings.verify,
    };
    dump_before_compiling(builder->function, &options);
    return stencil_compile(compile_lower(builder->function, &options), options.target, options.linkage,
                           options.verify);
}

static graft_stencil *compile_stencil(graft_builder *builder, uint32_t frame_size, bool is_first)
{
    stencil *made = try_to_compile(builder, frame_size, is_first);
    if (builder && !builder->walker)
        builder_free(builder);
    return made;
}

static void stencil_free(graft_stencil *made)
{
    free(made);
}

static graft_code *try_to_stitch(graft_builder *builder, const graft_step *steps, uint32_t count,
                                 void *code_user)
{
    BUILDER_TRY(builder, NULL);
    graft_code *code = builder->code;
    if (!steps || !count)
        BUILDER_MISUSE(builder, "a function needs steps");
    builder->arena.job_size = NULL;
    compiled_code compiled =
        stencil_stitch(&builder->arena, &settings.target, (const stencil_step *)steps, count);
    compiled.lowered = builder->function;
    code->user = code_user;
    code->is_one_pass = true;
    builder_install(builder, &compiled);
    statistics_add(&builder->engine->counters, COUNT_STITCHED, 1);
    builder->code = NULL;
    return code;
}

/* No site owns such code, so none can be evicted to make room for better. */
static graft_code *stitch(graft_engine *engine, const char *name, const graft_step *steps, uint32_t count,
                          void *code_user)
{
    if (engine->cache->memory.used > engine->cache->memory.limit / 2) {
        engine_note_error(engine, GRAFT_ERROR_LIMIT, "the code cache is half full");
        return NULL;
    }
    graft_builder *builder = builder_new(engine, name, &(graft_signature){GRAFT_NATIVE, 0, 0, 0, NULL, NULL});
    graft_code *code = try_to_stitch(builder, steps, count, code_user);
    builder_free(builder);
    return code;
}

void builder_export_stencils(graft_api *api)
{
    api->hole = hole;
    api->continue_at = continue_at;
    api->compile_stencil = compile_stencil;
    api->stencil_free = stencil_free;
    api->stitch = stitch;
}
