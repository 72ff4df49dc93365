/* What a path knows of each slot. A large function has thousands of slots, of which a stretch of bytecodes
 * touches a few, so the states lie in pages, and those in books, which copies of a path share until one of
 * them writes. */
#ifndef PLUGIN_REGION_CACHE_H
#define PLUGIN_REGION_CACHE_H

#include "plugin/builder/builder.h"

enum { PAGE_SLOTS = 16, BOOK_PAGES = 16, BOOK_SLOTS = PAGE_SLOTS * BOOK_PAGES, MAX_SLOTS = 1 << 13 };

/* All zeros means: see memory. */
typedef struct slot_state {
    ir_ref payload, tag; /* 0 when not loaded, or not needed for the type */
    uint32_t identity;   /* stays the same for as long as the slot holds the same value */
    uint8_t type;
    uint8_t stored_type; /* what the tag in memory is known to say */
    uint8_t mark;        /* only while is_changed */
    bool is_changed : 1; /* memory is stale */
    bool is_mixed : 1;   /* several types are known to come this way */
} slot_state;

typedef struct slot_page {
    slot_state slots[PAGE_SLOTS];
    bool is_shared;
    bool may_hold; /* see cache_next_held */
} slot_page;

typedef struct slot_book {
    slot_page *pages[BOOK_PAGES];
    bool is_shared, may_hold;
} slot_book;

/* A page or book that is NULL is all zeros. */
typedef struct slot_cache {
    slot_book *books[MAX_SLOTS / BOOK_SLOTS];
    uint32_t count; /* no slot from here on has been edited */
} slot_cache;

static inline slot_page *cache_page_of(const slot_cache *cache, uint32_t slot)
{
    const slot_book *book = slot < MAX_SLOTS ? cache->books[slot / BOOK_SLOTS] : NULL;
    return book ? book->pages[slot % BOOK_SLOTS / PAGE_SLOTS] : NULL;
}

static inline slot_state cache_peek(const slot_cache *cache, uint32_t slot)
{
    const slot_page *page = cache_page_of(cache, slot);
    return page ? page->slots[slot % PAGE_SLOTS] : (slot_state){0};
}

/* The pointer is good until the cache is next shared or searched. */
slot_state *cache_edit(arena *arena, slot_cache *cache, uint32_t slot);
/* Allows the struct to be copied. */
void cache_share(const slot_cache *cache);

bool slot_states_are_equal(slot_state one, slot_state other);

/* Each returns the first such slot from `slot` on, or UINT32_MAX. One is held if it is changed, or has a part
 * loaded. */
uint32_t cache_next_held(const slot_cache *cache, uint32_t slot);
uint32_t cache_next_difference(const slot_cache *one, const slot_cache *other, uint32_t slot);

#endif
