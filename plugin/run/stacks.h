/* Which C stacks may have compiled code on them, and how deep it may go. */
#ifndef PLUGIN_RUN_STACKS_H
#define PLUGIN_RUN_STACKS_H

#include "plugin/base/address_table.h"
#include "plugin/base/engine.h"

/* The part of a stack that compiled code may use. The first two words are the ABI's stack_limit. */
typedef struct stack_window {
    uintptr_t limit, span; /* the outermost entry is at their sum; both are 0 if there is none */
    uintptr_t floor;       /* an entry between here and the outermost one is nested in that */
    bool is_bounded;       /* the floor is where the stack ends */
} stack_window;

typedef struct stack_bounds {
    uintptr_t lowest, size; /* 0 if unknown */
} stack_bounds;

/* An entry that has not been left, on a stack that the host has not named. A longjmp may have skipped it. */
typedef struct stack_entry {
    uintptr_t frame;
    stack_window window;
    uint64_t since; /* by the engine's clock */
} stack_entry;

/* What a stack of switch_stack keeps while another runs. */
typedef struct named_stack {
    uintptr_t name;
    stack_window window;
    uintptr_t innermost;
    stack_bounds bounds;
    bool has_full_share;
} named_stack;

enum { RECENT_ENTRIES = 32 };

struct stacks {
    stack_window window; /* of the running stack */
    /* Most entries are left in the reverse of their order, and so never get from here into the table. */
    stack_entry recent[RECENT_ENTRIES];
    uint32_t recent_count;
    address_table entries, named;
    uintptr_t name; /* of the running stack; 0 for the thread's own, or one that was not announced */
    named_stack own;
    uint32_t full_shares;
    uintptr_t left_for_compiler; /* where the running stack was left for the compiler's, or 0 */
    bool has_lost_track;         /* something could not be noted, so any code may be running */
};

static inline uintptr_t stack_window_top(const stack_window *window)
{
    return window->limit + window->span;
}

static inline bool stack_bounds_hold(stack_bounds bounds, uintptr_t address)
{
    return address - bounds.lowest < bounds.size;
}

stack_bounds stacks_of_thread(void);

void stacks_init(stacks *all);
void stacks_free(stacks *all);
void stacks_enter(graft_engine *engine, const void *frame);
void stacks_leave(graft_engine *engine, const void *frame);
/* Moves the recent entries into the table. */
void stacks_file_recent(stacks *all);
void stacks_switch(graft_engine *engine, const void *name);
void stacks_bound(graft_engine *engine, const void *name, const void *lowest, size_t size);
void stacks_drop(graft_engine *engine, const void *name);

/* Calls work(data) with at least a megabyte of stack, which it must not jump out of. Returns false, without
 * calling it, if there is no memory for that. */
bool stacks_call_with_room(stacks *all, void (*work)(void *data), void *data);

#endif
