/* A builder's life, from builder_new to compile, and the checks on what a host passes to it. */
#include "plugin/builder/builder.h"
#include "core/opt/opt.h"
#include "plugin/base/clock.h"
#include "plugin/base/settings.h"
#include "plugin/diagnostics/timing.h"
#include "plugin/profile/profile.h"
#include "plugin/run/objects.h"

#include <stdio.h>
#include <stdlib.h>

/* A site can stay interpreted, so its compilation gets no more than one of this many instructions would. */
enum { LARGEST_SITE = 64 << 10 };

/* Keeps some memory between compilations. There is one for all engines, since a process may have thousands.
 */
static graft_builder *_Atomic spare;

static void replace_spare(graft_builder *builder)
{
    graft_builder *before = atomic_exchange(&spare, builder);
    if (before)
        arena_free(&before->arena);
    free(before);
}

void builder_free_spare(void)
{
    replace_spare(NULL);
}

/* Ranges and forwarding are worked out again once the graph is whole. Only the walker, which picks paths by
 * what is known, gains from having them sooner. */
unsigned builder_flags(const graft_builder *builder)
{
    if (builder->walker)
        return opt_build_flags(settings.disabled_passes) | (builder->code->is_baseline ? IR_BUILD_EXPAND : 0);
    return opt_build_flags(settings.disabled_passes | OPT_RANGES | OPT_MEMORY) |
           (builder->code->is_one_pass ? IR_BUILD_EXPAND : 0);
}

void builder_restart(graft_builder *builder, const graft_signature *signature)
{
    graft_engine *engine = builder->engine;
    if (signature_fault(signature))
        arena_fail(&builder->arena, GRAFT_ERROR_TYPE, "%s", signature_fault(signature));
    arena_reset(&builder->arena);
    arena_bound(&builder->arena, NULL, 0);
    assumptions_forget(builder->code);
    objects_drop(builder->code);
    memset(&builder->variable_types, 0, sizeof builder->variable_types);
    memset(&builder->is_host_block, 0, sizeof builder->is_host_block);
    builder->indirect_calls = 0;
    builder->local_area = 0;
    builder->salt = (engine->builders_made++ % 255 + 1) * IR_MAX_INSTRUCTIONS;
    builder->function = ir_function_new(&builder->arena, builder->code->name, signature, GRAFT_PTR);
    arena_bound(&builder->arena, &builder->function->count,
                engine->sites_building ? LARGEST_SITE : UINT32_MAX);
    builder->function->fold_hook = engine->host.fold;
    builder->function->fold_user = engine->host.user;
    builder->ir = ir_builder_new(builder->function, builder_flags(builder));
    for (uint32_t i = 0; i < signature->parameter_count; i++)
        ir_add_parameter(builder->ir, IR_ENTRY, signature->parameters[i]);
}

void builder_resume(graft_builder *builder)
{
    builder->started = clock_cpu_time(builder->engine);
    builder->engine->timing->is_compiling++;
}

void builder_charge(graft_builder *builder, uint64_t microseconds)
{
    builder->engine->compile_us += microseconds;
    statistics_add(&builder->engine->counters, COUNT_COMPILE_US, (uintptr_t)microseconds);
}

void builder_pause(graft_builder *builder)
{
    builder_charge(builder, clock_cpu_time(builder->engine) - builder->started);
    builder->engine->timing->is_compiling--;
}

graft_builder *builder_new(graft_engine *engine, const char *name, const graft_signature *signature)
{
    if (!engine)
        return NULL;
    graft_builder *builder = atomic_exchange(&spare, NULL);
    if (!builder)
        builder = calloc(1, sizeof *builder);
    graft_code *code = builder ? code_new(engine, name ? name : engine->host.name) : NULL;
    if (!code) {
        replace_spare(builder);
        engine_note_error(engine, GRAFT_ERROR_MEMORY, "out of memory");
        return NULL;
    }
    *builder = (graft_builder){.arena = builder->arena, .engine = engine, .code = code};
    builder_resume(builder);
    BUILDER_TRY(builder, builder);
    builder_restart(builder, signature);
    return builder;
}

void builder_free(graft_builder *builder)
{
    if (!builder)
        return;
    graft_engine *engine = builder->engine;
    engine_note_error(engine, builder->arena.error, builder->arena.message);
    statistics_add(&engine->counters, COUNT_FAILED, builder->arena.error != GRAFT_OK);
    if (builder->arena.error && settings.dump)
        fprintf(stderr, "; cannot compile %s: %s\n", builder->code->name, builder->arena.message);
    if (builder->code)
        code_free(builder->code);
    arena_recycle(&builder->arena);
    builder_pause(builder);
    replace_spare(builder);
}

void builder_finish(graft_builder *builder)
{
    builder->size_built = builder->function->count;
    builder->arena.job_size = &builder->size_built;
    ir_builder_finish(builder->ir);
    builder->function->is_graph_final = true;
    ir_verify_built(builder->function);
    if (settings.verify)
        ir_verify(builder->function);
}

void builder_check_compilable(graft_builder *builder)
{
    if (!builder->code->is_valid)
        arena_fail(&builder->arena, GRAFT_ERROR_LIMIT, "an assumption was broken while the code was built");
    if (builder->linkage.is_stencil)
        BUILDER_MISUSE(builder, "only a stencil can have holes");
}

static graft_code *try_to_compile(graft_builder *builder, void *code_user)
{
    BUILDER_TRY(builder, NULL);
    builder_check_compilable(builder);
    builder->code->user = code_user;
    builder_finish(builder);
    builder_run_pipeline(builder);
    return builder_deliver(builder);
}

graft_code *builder_compile(graft_builder *builder, void *code_user)
{
    graft_code *code = try_to_compile(builder, code_user);
    builder_free(builder);
    return code;
}

ir_ref builder_value(graft_builder *builder, graft_value value)
{
    ir_ref ref = value ^ builder->salt;
    if (ref >= builder->function->count || !ir_type_of(builder->function, ref))
        BUILDER_MISUSE(builder, value ? "a value that is not this builder's" : "a value is missing");
    return ref;
}

ir_ref builder_typed_value(graft_builder *builder, graft_value value, ir_type type, const char *role)
{
    ir_ref ref = builder_value(builder, value);
    if (ir_type_of(builder->function, ref) != type)
        arena_fail(&builder->arena, GRAFT_ERROR_TYPE, "%s must be %s, not %s", role, ir_types[type].name,
                   ir_types[ir_type_of(builder->function, ref)].name);
    return ref;
}

ir_ref builder_address(graft_builder *builder, const void *address)
{
    ir_ref constant = ir_integer(builder->ir, GRAFT_PTR, (intptr_t)address);
    return address && builder->linkage.is_relocatable ? ir_op1(builder->ir, IR_ADDRESS, constant) : constant;
}

ir_ref builder_condition(graft_builder *builder, graft_value value)
{
    ir_ref ref = builder_value(builder, value);
    ir_type type = ir_type_of(builder->function, ref);
    if (!ir_is_integer(type))
        arena_fail(&builder->arena, GRAFT_ERROR_TYPE, "a condition must be an integer, not %s",
                   ir_types[type].name);
    return type == GRAFT_I64 ? ir_op2k(builder->ir, IR_NE, ref, 0)
                             : ir_convert(builder->ir, IR_ZEXT, GRAFT_I32, ref);
}

void builder_assume(graft_builder *builder, graft_assumption *assumption)
{
    if (!assumption)
        BUILDER_MISUSE(builder, "an assumption is missing");
    if (!assumption_add_dependent(assumption, builder->code))
        arena_fail(&builder->arena, GRAFT_ERROR_MEMORY, "out of memory");
}

static void assume(graft_builder *builder, graft_assumption *assumption)
{
    BUILDER_TRY(builder, );
    builder_assume(builder, assumption);
}

static void function_assume(graft_builder *builder, graft_function *function)
{
    assume(builder, function ? &function->exists : NULL);
}

static graft_value object(graft_builder *builder, void *address)
{
    BUILDER_TRY(builder, 0);
    if (!objects_add(builder->code, address))
        arena_fail(&builder->arena, GRAFT_ERROR_MEMORY, "out of memory");
    return builder_handle(builder, builder_address(builder, address));
}

static graft_value still_valid(graft_builder *builder)
{
    BUILDER_TRY(builder, 0);
    ir_ref address = builder_address(builder, &builder->code->is_valid);
    return builder_handle(builder, ir_load(builder->ir, GRAFT_I32, address, 0, GRAFT_ALIAS_ASSUMPTIONS, 0));
}

static graft_error error(graft_builder *builder, const char **message)
{
    if (message)
        *message = !builder ? "out of memory" : builder->arena.error ? builder->arena.message : "";
    return builder ? builder->arena.error : GRAFT_ERROR_MEMORY;
}

static graft_error last_error(graft_engine *engine, const char **message)
{
    if (message)
        *message = engine->last_message;
    return engine->last_error;
}

static void give_up(graft_builder *builder, const char *why)
{
    BUILDER_TRY(builder, );
    arena_fail(&builder->arena, GRAFT_ERROR_UNSUPPORTED, "%s", why ? why : "the host gave up");
}

static void set_folding(graft_builder *builder, bool on)
{
    if (!error(builder, NULL))
        ir_set_build_flags(builder->ir, on ? builder_flags(builder) : IR_BUILD_RAW);
}

static void set_cse_limit(graft_builder *builder, uint32_t instructions)
{
    if (!error(builder, NULL))
        builder->function->cse_limit = instructions;
}

static void set_thrifty(graft_builder *builder)
{
    if (error(builder, NULL) || builder->walker)
        return;
    builder->code->is_one_pass = true;
    set_folding(builder, true);
}

static void set_relocatable(graft_builder *builder)
{
    if (!error(builder, NULL) && !builder->walker)
        builder->linkage.is_relocatable = true;
}

static void reserve_arguments(graft_builder *builder, uint32_t count)
{
    enum { MOST_ARGUMENTS = 1 << 16 };
    BUILDER_TRY(builder, );
    if (count > MOST_ARGUMENTS)
        arena_fail(&builder->arena, GRAFT_ERROR_LIMIT, "room for more than %d arguments", MOST_ARGUMENTS);
    builder->linkage.argument_room = count * (uint32_t)sizeof(graft_bits);
}

static void set_position(graft_builder *builder, uint32_t position)
{
    if (!error(builder, NULL) && !builder->walker)
        ir_set_position(builder->ir, position);
}

static void promise_no_nan(graft_builder *builder)
{
    if (!error(builder, NULL))
        builder->function->no_vector_nan = true;
}

static void promise_mapped(graft_builder *builder, const void *start, const size_t *size)
{
    if (!error(builder, NULL) && start && size)
        builder->mapped = (mapped_range){(uintptr_t)start, (uintptr_t)size};
}

/* A region's builder is the plugin's to end. */
static bool refuses_to_end(graft_builder *builder)
{
    if (!builder || !builder->walker)
        return false;
    BUILDER_TRY(builder, true);
    BUILDER_MISUSE(builder, "a region's builder cannot be compiled or freed by the host");
}

static graft_code *compile_for_host(graft_builder *builder, void *code_user)
{
    return refuses_to_end(builder) ? NULL : builder_compile(builder, code_user);
}

static void free_for_host(graft_builder *builder)
{
    if (!refuses_to_end(builder))
        builder_free(builder);
}

void builder_export_lifetime(graft_api *api)
{
    api->builder_new = builder_new;
    api->builder_free = free_for_host;
    api->error = error;
    api->give_up = give_up;
    api->set_folding = set_folding;
    api->set_cse_limit = set_cse_limit;
    api->set_thrifty = set_thrifty;
    api->set_relocatable = set_relocatable;
    api->reserve_arguments = reserve_arguments;
    api->set_position = set_position;
    api->promise_no_nan = promise_no_nan;
    api->promise_mapped = promise_mapped;
    api->compile = compile_for_host;
    api->last_error = last_error;
    api->helper_of = builder_helper_of;
    api->object = object;
    api->assume = assume;
    api->function_assume = function_assume;
    api->still_valid = still_valid;
}
