/* A closed region runs no code but its own and its helpers', so a recursive call writes no more than the
 * region does. That is known only once all is translated, and it is the replay that then carries loads and
 * checks across the calls. A region that turns out to be open after such a call is translated again. */
#include "plugin/region/walker.h"
#include "plugin/run/code.h"

enum { LARGEST_UNROLLED_TWICE = 1000 }; /* instructions, when it is unrolled once */

void recursion_open(walker *w)
{
    w->must_repeat |= w->calls_itself;
    w->is_open = true;
}

/* Baseline code leaves in order to be promoted, and code that has been compiled often may go on exiting. */
static bool may_be_closed(const walker *w)
{
    return !w->is_open && !w->request->is_baseline && !w->request->takes_unseen && !w->request->site->is_loop;
}

const graft_helper *recursion_helper(walker *w, uint32_t pc, ir_ref *address)
{
    graft_builder *builder = w->builder;
    if (!may_be_closed(w) || pc != w->request->site->pc)
        return NULL;
    w->calls_itself = true;
    w->own_helper = (graft_helper){.info = {.size = sizeof(graft_helper_info),
                                            .name = "itself",
                                            .signature = w->bytecode->signature,
                                            .reads = GRAFT_ALIAS_ALL,
                                            .writes = GRAFT_ALIAS_ALL},
                                   .engine = builder->engine};
    /* To load it again after a call is cheaper than to keep it. */
    *address = ir_load(builder->ir, GRAFT_PTR, builder_address(builder, builder->code),
                       offsetof(graft_code, address), 0, GRAFT_VOLATILE);
    return &w->own_helper;
}

uint32_t recursion_most_copies(const walker *w, const graft_function *callee)
{
    return 1 + (w->unrolls_twice && !w->is_open && callee == w->request->site->function);
}

/* A host need not write the frames that a closed region has inlined, so more of them pay. */
void recursion_review(walker *w)
{
    if (!w->calls_itself || w->is_open || w->unrolls_twice || w->contexts.count == 1 ||
        w->builder->function->count > LARGEST_UNROLLED_TWICE)
        return;
    w->unrolls_twice = w->should_repeat = true;
}

void recursion_close(walker *w)
{
    const ir_function *function = w->builder->function;
    if (!w->calls_itself)
        return;
    w->builder->code->is_closed = true;
    graft_aliases writes = w->own_helper.info.writes = 0;
    for (uint32_t i = 0; i < function->helpers.count; i++)
        writes |= function->helpers.items[i]->writes;
    for (ir_ref ref = 1; ref < function->count; ref++)
        if (ir_at(function, ref)->op == IR_STORE)
            writes |= ir_access_aliases(function, ir_at(function, ref));
    w->own_helper.info.writes = writes;
}
