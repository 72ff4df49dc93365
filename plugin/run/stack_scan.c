/* Code is running if a stack holds an address inside it. The scan is conservative, so an entry that a longjmp
 * skipped costs only some reading. Nothing is inferred from the order of two addresses, since C libraries
 * switch stacks unannounced, and may carve one out of another: each entry's own window is read. */
#include "plugin/run/stack_scan.h"
#include "plugin/run/code.h"
#include "plugin/run/stacks.h"

#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    PIECE = 4096, /* no page is smaller, so a piece is readable in whole or not at all */
    HELPER_FRAMES = 4096,
};

typedef struct scanner {
    graft_engine *engine;
    stack_bounds own;
    uintptr_t own_pointer; /* in the thread's own stack, if that is known to be where it stands */
    uintptr_t own_read;    /* from there up to here */
    stack_scan result;
} scanner;

__attribute__((no_sanitize("address", "thread"), noinline)) static void mark(scanner *s, uintptr_t from,
                                                                             uintptr_t to)
{
    const uintptr_t *word = (const uintptr_t *)(from & ~(sizeof *word - 1));
    for (; (uintptr_t)word < to; word++) {
        graft_code *code = code_containing(s->engine, *word - 1);
        if (code)
            code->is_running = true;
        s->result.bytes += sizeof *word;
    }
}

/* A foreign stack may be gone, or end at a guard page, so the kernel reads it. Returns false if it is gone.
 */
static bool mark_foreign(scanner *s, const stack_entry *entry, uintptr_t lowest)
{
    uintptr_t words[PIECE / sizeof(uintptr_t)];
    for (uintptr_t end = entry->frame, start; end > lowest; end = start) {
        start = (end - 1) & ~(uintptr_t)(PIECE - 1);
        struct iovec to = {words, end - start}, from = {(void *)start, end - start};
        if (process_vm_readv(getpid(), &to, 1, &from, 1, 0) < 0) {
            if (errno != EFAULT && entry->since < s->result.unknown_after)
                s->result.unknown_after = entry->since;
            return errno != EFAULT || end != entry->frame;
        }
        mark(s, (uintptr_t)words, (uintptr_t)words + (end - start));
    }
    return true;
}

/* A frame is made before the limit is checked, and its own return address lies below it. */
static bool mark_entry(scanner *s, const stack_entry *entry)
{
    uintptr_t lowest = entry->frame < entry->window.limit ? entry->frame : entry->window.limit;
    uintptr_t margin = 2 * (uintptr_t)s->engine->cache->largest_frame + HELPER_FRAMES;
    lowest = lowest > margin ? lowest - margin : 0;
    if (!stack_bounds_hold(s->own, entry->frame))
        return mark_foreign(s, entry, lowest);
    if (!s->own_pointer || entry->frame < s->own_pointer) {
        mark(s, lowest > s->own.lowest ? lowest : s->own.lowest, entry->frame);
    } else if (entry->frame > s->own_read) {
        mark(s, s->own_read, entry->frame);
        s->own_read = entry->frame;
    }
    return true;
}

static void mark_entries(scanner *s, stacks *all)
{
    for (uint32_t i = 0; i < all->entries.capacity;) {
        stack_entry *entry = address_table_at(&all->entries, i);
        if (entry->frame && !mark_entry(s, entry))
            address_table_remove(&all->entries, entry);
        else
            i++;
    }
}

static void mark_named(scanner *s, const stacks *all, uintptr_t pointer)
{
    if (all->name)
        mark(s, pointer, stack_window_top(&all->window));
    for (uint32_t i = 0; i < all->named.capacity; i++) {
        const named_stack *parked = address_table_at(&all->named, i);
        if (parked->name)
            mark(s, parked->innermost, stack_window_top(&parked->window));
    }
}

stack_scan stack_scan_mark_running(graft_engine *engine)
{
    stacks *all = engine->stacks;
    int saved_errno = errno;
    stacks_file_recent(all);
    uintptr_t pointer =
        all->left_for_compiler ? all->left_for_compiler : (uintptr_t)__builtin_frame_address(0);
    uintptr_t unnamed_pointer = !all->name ? pointer : all->own.window.span ? all->own.innermost : 0;
    scanner s = {engine, stacks_of_thread(), .result.unknown_after = all->has_lost_track ? 0 : UINT64_MAX};
    if (stack_bounds_hold(s.own, unnamed_pointer))
        s.own_pointer = s.own_read = unnamed_pointer;
    mark_entries(&s, all);
    mark_named(&s, all, pointer);
    errno = saved_errno;
    return s.result;
}
