/* Pages of slot states, copied on writing. */
#include "plugin/region/cache.h"

static slot_book *edit_book(arena *arena, slot_book **book)
{
    if (!*book || (*book)->is_shared) {
        *book = *book ? arena_copy(arena, *book, sizeof **book) : ARENA_NEW(arena, slot_book, 1);
        (*book)->is_shared = false;
        for (uint32_t i = 0; i < BOOK_PAGES; i++)
            if ((*book)->pages[i])
                (*book)->pages[i]->is_shared = true;
    }
    (*book)->may_hold = true;
    return *book;
}

slot_state *cache_edit(arena *arena, slot_cache *cache, uint32_t slot)
{
    slot_book *book = edit_book(arena, &cache->books[slot / BOOK_SLOTS]);
    slot_page **page = &book->pages[slot % BOOK_SLOTS / PAGE_SLOTS];
    if (!*page || (*page)->is_shared) {
        *page = *page ? arena_copy(arena, *page, sizeof **page) : ARENA_NEW(arena, slot_page, 1);
        (*page)->is_shared = false;
    }
    (*page)->may_hold = true;
    if (slot >= cache->count)
        cache->count = slot + 1;
    return &(*page)->slots[slot % PAGE_SLOTS];
}

void cache_share(const slot_cache *cache)
{
    for (uint32_t i = 0; i * BOOK_SLOTS < cache->count; i++)
        if (cache->books[i])
            cache->books[i]->is_shared = true;
}

bool slot_states_are_equal(slot_state one, slot_state other)
{
    return one.identity == other.identity && one.payload == other.payload && one.tag == other.tag &&
           one.type == other.type && one.stored_type == other.stored_type && one.mark == other.mark &&
           one.is_changed == other.is_changed && one.is_mixed == other.is_mixed;
}

static uint32_t next_multiple(uint32_t slot, uint32_t size)
{
    return slot - slot % size + size;
}

/* A search of a whole page or book that finds nothing spares the next one. */
static uint32_t next_held_in_page(slot_page *page, uint32_t first)
{
    if (!page || !page->may_hold)
        return UINT32_MAX;
    for (uint32_t slot = first; slot < next_multiple(first, PAGE_SLOTS); slot++) {
        const slot_state *state = &page->slots[slot % PAGE_SLOTS];
        if (state->is_changed || state->payload || state->tag)
            return slot;
    }
    page->may_hold = first % PAGE_SLOTS != 0;
    return UINT32_MAX;
}

static uint32_t next_held_in_book(slot_book *book, uint32_t first)
{
    if (!book || !book->may_hold)
        return UINT32_MAX;
    for (uint32_t slot = first; slot < next_multiple(first, BOOK_SLOTS);
         slot = next_multiple(slot, PAGE_SLOTS)) {
        uint32_t held = next_held_in_page(book->pages[slot % BOOK_SLOTS / PAGE_SLOTS], slot);
        if (held != UINT32_MAX)
            return held;
    }
    book->may_hold = first % BOOK_SLOTS != 0;
    return UINT32_MAX;
}

uint32_t cache_next_held(const slot_cache *cache, uint32_t slot)
{
    uint32_t held = UINT32_MAX;
    for (; held == UINT32_MAX && slot < cache->count; slot = next_multiple(slot, BOOK_SLOTS))
        held = next_held_in_book(cache->books[slot / BOOK_SLOTS], slot);
    return held;
}

uint32_t cache_next_difference(const slot_cache *one, const slot_cache *other, uint32_t slot)
{
    static const slot_page blank;
    while (slot < one->count || slot < other->count) {
        if (one->books[slot / BOOK_SLOTS] == other->books[slot / BOOK_SLOTS]) {
            slot = next_multiple(slot, BOOK_SLOTS);
            continue;
        }
        const slot_page *mine = cache_page_of(one, slot), *theirs = cache_page_of(other, slot);
        uint32_t end = next_multiple(slot, PAGE_SLOTS);
        for (; mine != theirs && slot < end; slot++)
            if (!slot_states_are_equal((mine ? mine : &blank)->slots[slot % PAGE_SLOTS],
                                       (theirs ? theirs : &blank)->slots[slot % PAGE_SLOTS]))
                return slot;
        slot = end;
    }
    return UINT32_MAX;
}
