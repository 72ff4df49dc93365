/* Code is running if a stack holds an address inside it. Only the outermost entry of each stack is
 * remembered, and the stack is searched from there down. A list of all entries would go wrong at every
 * longjmp; this way a skipped leave() costs at worst a longer search. */
#include "plugin/code.h"
#include "plugin/engine.h"

#include <stdlib.h>

/* A stack with an entry on it, while the engine runs on another. */
struct parked_stack {
    const void *name;
    uintptr_t outermost;
    uintptr_t innermost; /* 0 for another thread's, which may be gone and so cannot be searched */
    pthread_t thread;
    uint64_t since;
    parked_stack *next;
};

static parked_stack **bucket_of(stacks *all, const void *name)
{
    return &all->parked[(uint32_t)((uintptr_t)name >> 4) * 0x9e3779b1u >> 26];
}

static void set_outermost(graft_engine *engine, uintptr_t frame)
{
    engine->stacks.outermost = frame;
    engine->stacks.limit = frame > engine->host.stack_budget ? frame - engine->host.stack_budget : 0;
}

static void park(graft_engine *engine, uintptr_t innermost)
{
    stacks *all = &engine->stacks;
    parked_stack *parked = all->spare ? all->spare : malloc(sizeof *parked),
                 **bucket = bucket_of(all, all->name);
    all->spare = NULL;
    if (parked) {
        *parked = (parked_stack){all->name, all->outermost, innermost, all->thread, engine->clock, *bucket};
        *bucket = parked;
    }
    all->has_lost_track |= !parked;
    set_outermost(engine, 0);
}

/* Forgets a parked stack, and returns its outermost entry, or 0 if there is none. */
static uintptr_t unpark(stacks *all, const void *name)
{
    for (parked_stack **link = bucket_of(all, name), *parked; (parked = *link); link = &parked->next) {
        if (parked->name == name && (name || pthread_equal(parked->thread, pthread_self()))) {
            uintptr_t outermost = parked->outermost;
            *link = parked->next;
            if (all->spare)
                free(parked);
            else
                all->spare = parked;
            return outermost;
        }
    }
    return 0;
}

static void follow_thread(graft_engine *engine)
{
    stacks *all = &engine->stacks;
    pthread_t thread = pthread_self();
    if (pthread_equal(all->thread, thread))
        return;
    if (all->outermost)
        park(engine, 0);
    all->thread = thread;
    set_outermost(engine, unpark(all, all->name));
}

void stacks_enter(graft_engine *engine, const void *frame)
{
    statistics_add(&engine->counters, COUNT_ENTRIES, 1);
    follow_thread(engine);
    /* A tick that came before this entry was the interpreter's. */
    atomic_store_explicit(&engine->effort.has_tick, 0, memory_order_relaxed);
    if ((uintptr_t)frame > engine->stacks.outermost)
        set_outermost(engine, (uintptr_t)frame);
}

void stacks_leave(graft_engine *engine, const void *frame)
{
    follow_thread(engine);
    timing_note_exit(&engine->timing);
    if ((uintptr_t)frame >= engine->stacks.outermost)
        set_outermost(engine, 0);
}

void stacks_switch(graft_engine *engine, const void *name)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    follow_thread(engine);
    if (engine->stacks.outermost > here)
        park(engine, here);
    engine->stacks.name = name;
    set_outermost(engine, unpark(&engine->stacks, name));
}

void stacks_drop(graft_engine *engine, const void *name)
{
    unpark(&engine->stacks, name);
}

void stacks_free(stacks *all)
{
    free(all->spare);
    for (int i = 0; i < STACK_BUCKETS; i++)
        for (parked_stack *parked = all->parked[i], *next; parked; parked = next) {
            next = parked->next;
            free(parked);
        }
}

__attribute__((no_sanitize("address", "thread"), noinline)) static void search(graft_engine *engine,
                                                                               uintptr_t from, uintptr_t to)
{
    for (const uintptr_t *word = (const uintptr_t *)(from & ~(sizeof *word - 1)); (uintptr_t)word < to;
         word++) {
        graft_code *code = code_containing(engine, *word - 1);
        if (code)
            code->is_running = true;
    }
}

uint64_t stacks_mark_running(graft_engine *engine)
{
    stacks *all = &engine->stacks;
    follow_thread(engine);
    uint64_t unknown_until = all->has_lost_track ? UINT64_MAX : 0;
    search(engine, (uintptr_t)__builtin_frame_address(0), all->outermost);
    for (int i = 0; i < STACK_BUCKETS; i++)
        for (const parked_stack *parked = all->parked[i]; parked; parked = parked->next)
            if (parked->innermost)
                search(engine, parked->innermost, parked->outermost);
            else if (parked->since > unknown_until)
                unknown_until = parked->since;
    return unknown_until;
}
