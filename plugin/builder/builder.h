/* The ABI's builder: a core builder behind checks, with errors that stick. */
#ifndef PLUGIN_BUILDER_BUILDER_H
#define PLUGIN_BUILDER_BUILDER_H

#include "core/builder/builder.h"
#include "core/code/compiled.h"
#include "core/target/machine.h"
#include "core/vectorise/vectorise.h"
#include "plugin/run/code.h"

/* After a failure these functions only return a constant, so no variable that setjmp may clobber is read. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wclobbered"
#endif

typedef struct walker walker;

struct graft_builder {
    arena arena;
    graft_engine *engine;
    graft_code *code;
    ir_function *function;
    ir_builder *ir;
    walker *walker; /* while a region is translated */
    uint32_t salt;  /* the top byte of this builder's handles */
    ARENA_ARRAY(uint8_t) variable_types;
    ARENA_ARRAY(bool) is_host_block;
    uint32_t indirect_calls; /* whose callee is no constant, and so may be compiled code */
    ir_ref local_area;       /* from set_local_area, if the code is pooled; or 0 */
    mapped_range mapped;
    machine_linkage linkage;
    uint32_t size_built; /* by the host: what bounds the compilation */
    compiled_code compiled;
    uint32_t ir_size, vectorised, revectorised;
    uint64_t started; /* by clock_cpu_time */
};

/* Opens a function of the ABI: returns `failed` if the builder has an error already, or gets one below. */
#define BUILDER_TRY(builder, failed)                            \
    jmp_buf escape;                                             \
    if (!(builder) || (builder)->arena.error)                   \
        return failed; /* NOLINT(bugprone-macro-parentheses) */ \
    if (!ARENA_TRY(&(builder)->arena, escape))                  \
    return failed /* NOLINT(bugprone-macro-parentheses) */

#define BUILDER_MISUSE(builder, ...) arena_fail(&(builder)->arena, GRAFT_ERROR_MISUSE, __VA_ARGS__)

graft_builder *builder_new(graft_engine *engine, const char *name, const graft_signature *signature);
unsigned builder_flags(const graft_builder *builder); /* for its core builder */
/* Begins the function anew, in an empty arena. Needs an ARENA_TRY. */
void builder_restart(graft_builder *builder, const graft_signature *signature);
void builder_free(graft_builder *builder);
/* Gives back the memory that is kept for the next builder. */
void builder_free_spare(void);
graft_code *builder_compile(graft_builder *builder, void *code_user);
/* Checks what the host has built, and ends it. Needs an ARENA_TRY. */
void builder_finish(graft_builder *builder);
/* Publishes the builder's code, and tells of it. Needs an ARENA_TRY. */
void builder_install(graft_builder *builder, const compiled_code *compiled);
/* Refuses what cannot become code of its own. Needs an ARENA_TRY. */
void builder_check_compilable(graft_builder *builder);
/* Uses the function up, and sets `compiled`. It changes nothing but the builder, and so may run on any
 * thread. Failure jumps to its arena. */
void builder_run_pipeline(graft_builder *builder);
/* Installs that, and takes the code from the builder. Needs an ARENA_TRY. */
graft_code *builder_deliver(graft_builder *builder);
/* The time between these two is not the builder's. */
void builder_pause(graft_builder *builder);
void builder_resume(graft_builder *builder);
void builder_charge(graft_builder *builder, uint64_t microseconds);

/* Between the host's handles and the core's references. All fail the arena on what is not as asked. */
static inline graft_value builder_handle(const graft_builder *builder, uint32_t index)
{
    return index ? builder->salt | index : 0;
}
ir_ref builder_value(graft_builder *builder, graft_value value);
ir_ref builder_typed_value(graft_builder *builder, graft_value value, ir_type type, const char *role);
ir_ref builder_address(graft_builder *builder, const void *address);
/* Any scalar integer, as an i32 that is not 0 when it is not. */
ir_ref builder_condition(graft_builder *builder, graft_value value);
ir_ref builder_snapshot(graft_builder *builder, graft_value value);
unsigned builder_guard_flags(graft_builder *builder, uint32_t flags);
unsigned builder_odds(graft_builder *builder, uint32_t odds);
void builder_assume(graft_builder *builder, graft_assumption *assumption);

const graft_helper *builder_helper_of(graft_builder *builder, const graft_helper_row *row);

/* Fill in their part of the API. */
void builder_export_lifetime(graft_api *api);
void builder_export_values(graft_api *api);
void builder_export_control(graft_api *api);
void builder_export_stencils(graft_api *api);

#endif
