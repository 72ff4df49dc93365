/* The order of the optimiser's passes. Most of the work is the builder's, as the function is replayed through
 * it with its whole graph known. */
#include "core/opt/opt.h"
#include "core/opt/conditions.h"
#include "core/opt/diamonds.h"
#include "core/opt/escape.h"
#include "core/opt/induction.h"
#include "core/opt/loops.h"
#include "core/opt/promote.h"
#include "core/opt/sink.h"

#include <strings.h>

enum { DEEPEST_SUNK_OBJECT = 3 };

static unsigned pass_named(const char *name, size_t length)
{
    static const char *const names[] = {"fold",   "cse",     "memory",    "ranges",     "peel",      "hoist",
                                        "select", "sink",    "promote",   "induction",  "vectorise", "replay",
                                        "escape", "version", "duplicate", "revectorise"};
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

/* Only in a further replay are a pass's variables known, and with them the outcomes of guards. */
static ir_function *settle(const ir_function *function, unsigned build_flags)
{
    return ir_rewrite(function, &(ir_pass){.build_flags = build_flags});
}

static bool visit_guard(ir_rewriter *rewriter, ir_ref old, ir_ref *result)
{
    const loop_plan *plan = rewriter->user;
    return (plan->versions && versions_drop_check(rewriter, plan->versions, old, result)) ||
           (rewriter->builder->flags & IR_BUILD_FOLD && conditions_split_guard(rewriter, old, result));
}

static ir_function *replay(ir_function *function, unsigned disabled)
{
    ir_pass pass = {.build_flags = opt_build_flags(disabled) | IR_BUILD_EXPAND};
    bool may_peel = !(disabled & (OPT_PEEL | OPT_CSE)) && loops_have_guards(function);
    loop_plan plan = loops_plan(function, may_peel, !(disabled & (OPT_VERSION | OPT_RANGES)),
                                !(disabled & (OPT_HOIST | OPT_CSE)));
    pass.user = &plan;
    pass.peeled = plan.peeled;
    pass.check_version = loops_check_version;
    pass.visit = visit_guard;
    pass.deferred = may_peel && !(disabled & OPT_SINK) ? sink_choose(function) : NULL;
    pass.before_loop = loops_hoist;
    pass.visit_branch = disabled & OPT_SELECT ? NULL : diamonds_flatten;
    pass.range_in_loop = disabled & (OPT_INDUCTION | OPT_RANGES) ? NULL : induction_range;
    function = ir_rewrite(function, &pass);
    for (int depth = 0; depth < DEEPEST_SUNK_OBJECT && !(disabled & (OPT_ESCAPE | OPT_REPLAY)); depth++) {
        const ir_function *sunk = escape_sink_allocations(function, pass.build_flags);
        if (!sunk)
            break;
        function = settle(sunk, pass.build_flags);
    }
    ir_function *promoted =
        disabled & (OPT_PROMOTE | OPT_MEMORY) ? NULL : promote_loads(function, pass.build_flags);
    return promoted ? settle(promoted, pass.build_flags) : function;
}

/* Returns whether there were any. */
static bool drop_initial_stores(ir_function *function)
{
    bool any = false;
    for (ir_ref ref = 1; ref < function->count; ref++) {
        ir_instruction *store = ir_at(function, ref);
        if (store->op == IR_STORE && ir_access_flags(store) & GRAFT_INITIAL) {
            *store = (ir_instruction){0};
            any = true;
        }
    }
    return any;
}

ir_function *opt_run(ir_function *function, unsigned disabled)
{
    ir_clean(function);
    if (!(disabled & OPT_REPLAY) || has_flooring(function))
        function = replay(function, disabled);
    if (ir_has_helper(function, GRAFT_FRESH) && drop_initial_stores(function))
        ir_clean(function);
    return function;
}
