/* The order of the optimiser's passes. Most of the work is the builder's, as the function is replayed through
 * it with its whole graph known. */
#include "core/opt/opt.h"
#include "core/opt/conditions.h"
#include "core/opt/diamonds.h"
#include "core/opt/induction.h"
#include "core/opt/loops.h"
#include "core/opt/promote.h"
#include "core/opt/sink.h"

#include <strings.h>

static unsigned pass_named(const char *name, size_t length)
{
    static const char *const names[] = {"fold",   "cse",  "memory",  "ranges",    "peel",      "hoist",
                                        "select", "sink", "promote", "induction", "vectorise", "replay"};
    for (unsigned i = 0; i < sizeof names / sizeof *names; i++)
        if (strlen(names[i]) == length && strncasecmp(name, names[i], length) == 0)
            return 1u << i;
    return 0;
}

bool opt_read_passes(const char *list, unsigned *disabled)
{
    unsigned passes = 0;
    while (list && *(list += strspn(list, ", \t"))) {
        size_t length = strcspn(list, ", \t");
        unsigned pass = *list == '-' ? pass_named(list + 1, length - 1) : 0;
        if (!pass)
            return false;
        passes |= pass;
        list += length;
    }
    *disabled |= passes;
    return true;
}

unsigned opt_build_flags(unsigned disabled)
{
    return IR_BUILD_SIMPLIFY | (disabled & OPT_FOLD ? 0 : IR_BUILD_FOLD) |
           (disabled & OPT_CSE ? 0 : IR_BUILD_CSE) | (disabled & OPT_MEMORY ? 0 : IR_BUILD_MEMORY) |
           (disabled & OPT_RANGES ? 0 : IR_BUILD_RANGES);
}

static bool has_flooring(const ir_function *function)
{
    for (ir_ref ref = 1; ref < function->count; ref++)
        if (ir_at(function, ref)->op == IR_FLOOR_DIV || ir_at(function, ref)->op == IR_FLOOR_MOD)
            return true;
    return false;
}

ir_function *opt_run(ir_function *function, unsigned disabled)
{
    ir_pass pass = {.build_flags = opt_build_flags(disabled)};
    ir_clean(function);
    if ((disabled & OPT_REPLAY) && !has_flooring(function))
        return function;
    bool may_peel = !(disabled & (OPT_PEEL | OPT_CSE)) && loops_have_guards(function);
    /* What a loop writes decides what may leave it, so needless stores go first. Only after that pass are all
     * of a value's uses known, so sinking needs it too. */
    if (may_peel)
        function = ir_rewrite(function, &pass);
    loop_plan plan = loops_plan(function, may_peel, !(disabled & (OPT_HOIST | OPT_CSE)));
    pass.build_flags |= IR_BUILD_EXPAND;
    pass.user = &plan;
    pass.peeled = plan.peeled;
    pass.visit = disabled & OPT_FOLD ? NULL : conditions_split_guard;
    pass.deferred = may_peel && !(disabled & OPT_SINK) ? sink_choose(function) : NULL;
    pass.before_loop = loops_hoist;
    pass.visit_branch = disabled & OPT_SELECT ? NULL : diamonds_flatten;
    pass.range_in_loop = disabled & (OPT_INDUCTION | OPT_RANGES) ? NULL : induction_range;
    function = ir_rewrite(function, &pass);
    ir_function *promoted =
        disabled & (OPT_PROMOTE | OPT_MEMORY) ? NULL : promote_loads(function, pass.build_flags);
    /* Only now are the variables' values known, and with them the outcomes of guards. */
    return promoted ? ir_rewrite(promoted, &(ir_pass){.build_flags = pass.build_flags}) : function;
}
