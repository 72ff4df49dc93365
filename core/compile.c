/* The order of the pipeline's stages, with the verifier between them on request. */
#include "core/compile.h"

#include "core/encode/encode.h"
#include "core/lower/legalise.h"
#include "core/lower/split/split.h"
#include "core/opt/opt.h"
#include "core/regalloc/regalloc.h"
#include "core/select/select.h"

static ir_function *checked(ir_function *function, const compile_options *options)
{
    if (options->verify)
        ir_verify(function);
    return function;
}

static void dump(const char *stage, const ir_function *function, const compile_options *options)
{
    if (options->dump)
        options->dump(options->user, stage, function);
}

ir_function *compile_optimise(ir_function *function, const compile_options *options)
{
    function = checked(opt_run(function, options->disabled_passes), options);
    if (options->disabled_passes & (OPT_VECTORISE | OPT_REPLAY))
        return function;
    return checked(vectorise(function, &options->target->vectors, options->mapped, options->vectorised),
                   options);
}

ir_function *compile_lower(ir_function *function, const compile_options *options)
{
    const target *target = options->target;
    if (function->pointer_type != target->pointer_type)
        arena_fail(function->arena, GRAFT_ERROR_MISUSE, "the function's pointers are not those of %s",
                   target->name);
    function = compile_optimise(function, options);
    if (options->countdown)
        function = checked(opt_force_exits(function, options->countdown), options);
    dump("opt", function, options);

    function = checked(vector_lower(function, &target->vectors, options->note, options->user), options);
    function = checked(legalise(function, target), options);
    if (target->pointer_type == GRAFT_I32) {
        split_options splitting = {target->splitting, options->note, options->user};
        function = checked(split_run(function, &splitting), options);
        function = checked(legalise(function, target), options);
    }
    dump("lower", function, options);
    return function;
}

static const ir_function *with_double_vectors(const ir_function *lowered, const compile_options *options)
{
    if (options->disabled_passes & (OPT_REVECTORISE | OPT_REPLAY))
        return lowered;
    ir_function *function =
        revectorise(lowered, &options->target->vectors, options->mapped, options->revectorised);
    return function == lowered ? lowered : checked(legalise(function, options->target), options);
}

compiled_code compile_lowered(const ir_function *lowered, const compile_options *options)
{
    machine_function *function =
        select_function(with_double_vectors(lowered, options), options->target, options->linkage);
    regalloc_run(function);
    if (options->verify)
        regalloc_check(function);
    return encode_function(function,
                           &(encode_options){options->listing, options->exit_handler, options->exit_user,
                                             !(options->disabled_passes & OPT_DUPLICATE)});
}

compiled_code compile(ir_function *function, const compile_options *options)
{
    return compile_lowered(compile_lower(function, options), options);
}
