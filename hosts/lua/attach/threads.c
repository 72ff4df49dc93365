/* The set of a state's threads, with linear probing. Writers hold `in_use`, which the tick only tries. */
#include "hosts/lua/adapter.h"
#include <stdlib.h>

enum { LEAST_CAPACITY = 16 };

static size_t home_of(const thread_set *set, const lua_State *thread)
{
    return ((uint32_t)((uintptr_t)thread >> 4) * 0x9e3779b1u >> 7) & (set->capacity - 1);
}

static size_t slot_of(const thread_set *set, const lua_State *thread)
{
    size_t slot = home_of(set, thread);
    while (set->slots[slot] && set->slots[slot] != thread)
        slot = (slot + 1) & (set->capacity - 1);
    return slot;
}

/* Waits only for a tick on another OS thread, just after the state has moved. */
static void lock(thread_set *set)
{
    while (atomic_flag_test_and_set_explicit(&set->in_use, memory_order_acquire))
        ;
}

static void unlock(thread_set *set)
{
    atomic_flag_clear_explicit(&set->in_use, memory_order_release);
}

static bool resize(thread_set *set, size_t capacity)
{
    lua_State **old = set->slots;
    size_t old_capacity = set->capacity;
    lua_State **slots = calloc(capacity, sizeof *slots);
    if (!slots)
        return false;
    set->slots = slots;
    set->capacity = capacity;
    for (size_t slot = 0; slot < old_capacity; slot++)
        if (old[slot])
            slots[slot_of(set, old[slot])] = old[slot];
    free(old);
    return true;
}

bool add_thread(thread_set *set, lua_State *thread)
{
    lock(set);
    bool fits =
        set->count < set->capacity / 2 || resize(set, set->capacity ? set->capacity * 2 : LEAST_CAPACITY);
    if (fits) {
        set->slots[slot_of(set, thread)] = thread;
        set->count++;
    }
    unlock(set);
    return fits;
}

bool remove_thread(thread_set *set, lua_State *thread)
{
    size_t hole = set->count ? slot_of(set, thread) : 0;
    if (!set->count || !set->slots[hole])
        return false;
    lock(set);
    size_t mask = set->capacity - 1;
    for (size_t slot = (hole + 1) & mask; set->slots[slot]; slot = (slot + 1) & mask) {
        if (((slot - home_of(set, set->slots[slot])) & mask) >= ((slot - hole) & mask)) {
            set->slots[hole] = set->slots[slot];
            hole = slot;
        }
    }
    set->slots[hole] = NULL;
    if (--set->count < set->capacity / 16 && set->capacity > LEAST_CAPACITY)
        resize(set, set->capacity / 2);
    unlock(set);
    return true;
}

lua_State *next_thread(const adapter *self, size_t *position)
{
    if (*position == 0) {
        ++*position;
        return self->global->main_thread;
    }
    uint8_t dead_white = self->global->current_white ^ MARK_WHITE;
    while (*position <= self->threads.capacity) {
        lua_State *thread = self->threads.slots[(*position)++ - 1];
        if (thread && thread->call && !(thread->marks & dead_white & MARK_WHITE))
            return thread;
    }
    return NULL;
}
