/* Each dependency is on two lists, its assumption's and its code's, so either end can go first. */
#include "plugin/base/engine.h"
#include "plugin/run/code.h"

#include <stdlib.h>

struct dependency {
    graft_code *code;
    list_link link;
    dependency *next; /* of the code's */
};

graft_assumption *assumption_new(graft_engine *engine, const char *what)
{
    if (!what)
        what = "an assumption";
    size_t size = strlen(what) + 1;
    graft_assumption *assumption = calloc(1, sizeof *assumption + size);
    if (!assumption)
        return NULL;
    assumption->what = memcpy(assumption + 1, what, size);
    list_init(&assumption->dependents);
    list_append(&engine->assumptions, &assumption->link);
    return assumption;
}

void assumption_break(graft_assumption *assumption)
{
    while (assumption && !list_is_empty(&assumption->dependents)) {
        dependency *broken = LIST_MEMBER(assumption->dependents.next, dependency, link);
        list_remove(&broken->link);
        code_invalidate(broken->code, assumption->what);
    }
}

void assumption_free(graft_assumption *assumption)
{
    if (!assumption)
        return;
    assumption_break(assumption);
    list_remove(&assumption->link);
    free(assumption);
}

bool assumption_add_dependent(graft_assumption *assumption, graft_code *code)
{
    if (assumption->is_permanent || code->is_shared)
        return assumption->is_permanent;
    if (!list_is_empty(&assumption->dependents) &&
        LIST_MEMBER(assumption->dependents.previous, dependency, link)->code == code)
        return true;
    dependency *added = malloc(sizeof *added);
    if (!added)
        return false;
    *added = (dependency){.code = code, .next = code->dependencies};
    list_append(&assumption->dependents, &added->link);
    code->dependencies = added;
    return true;
}

void assumptions_forget(graft_code *code)
{
    for (dependency *next; code->dependencies; code->dependencies = next) {
        next = code->dependencies->next;
        list_remove(&code->dependencies->link);
        free(code->dependencies);
    }
}
