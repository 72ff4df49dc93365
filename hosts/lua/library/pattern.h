/* Lua patterns, parsed once into items whose character classes are tables. */
#ifndef GRAFT_LUA_PATTERN_H
#define GRAFT_LUA_PATTERN_H

#include "hosts/lua/runtime/state.h"

enum { CAPTURE_LIMIT = 16, RECENT_PATTERNS_LOG = 8, RECENT_PATTERNS = 1 << RECENT_PATTERNS_LOG };

/* The locale may change, and with it what a class says of the bytes beyond ASCII. */
enum membership { OUTSIDE, INSIDE, ASK_LOCALE };

typedef struct pattern pattern;

/* A pattern starts with this. */
typedef struct pattern_outline {
    const uint8_t *first_members; /* No match starts at a byte that is OUTSIDE; or NULL. */
    bool is_anchored;
    bool is_plain; /* To string.find. */
} pattern_outline;

/* By the address of their source, which saves comparing its text. */
typedef struct recent_patterns {
    struct {
        const vm_string *source;
        const pattern *compiled;
    } slots[RECENT_PATTERNS];
} recent_patterns;

typedef struct match {
    const char *subject, *subject_end;
    const char *start, *end; /* Of the whole match. */
    int capture_count;
    struct {
        const char *start, *end; /* `end` is NULL for a position. */
    } captures[CAPTURE_LIMIT];
} match;

/* For find_pattern, when it is not among the recent ones. */
const pattern *find_cached_pattern(adapter *self, const vm_string *source);
/* For one that was found before. NULL only when memory is short. */
const pattern *find_pattern_again(adapter *self, const vm_string *source);
void free_patterns(adapter *self);
/* Finds the first match at or after `from` in the subject of `found`. */
bool search(const pattern *compiled, const char *from, match *found);
/* Likewise, but an empty match may not touch the one before, which ended at `last_end` unless that
 * is NULL. */
bool search_again(const pattern *compiled, const char *from, const char *last_end, match *found);

static inline size_t recent_slot(const vm_string *source)
{
    return (uint32_t)(uintptr_t)source * 0x9e3779b1u >> (32 - RECENT_PATTERNS_LOG);
}

/* Lasts until the next call. NULL for a pattern that is malformed, or too long or unusual to be worth it. */
static inline const pattern *find_pattern(adapter *self, const vm_string *source)
{
    return self->patterns && self->patterns->slots[recent_slot(source)].source == source
               ? self->patterns->slots[recent_slot(source)].compiled
               : find_cached_pattern(self, source);
}

static inline const pattern_outline *outline_of(const pattern *compiled)
{
    return (const pattern_outline *)compiled;
}

static inline bool is_anchored(const pattern *compiled)
{
    return outline_of(compiled)->is_anchored;
}

/* Whether its first byte rules out a match. A lexer tries many anchored patterns for each that fits. */
static inline bool fails_at_once(const pattern *compiled, const char *from)
{
    const pattern_outline *outline = outline_of(compiled);
    return outline->is_anchored && outline->first_members &&
           outline->first_members[(uint8_t)*from] == OUTSIDE;
}

#endif
