/* Lua patterns, parsed once into items whose character classes are tables. */
#ifndef GRAFT_LUA_PATTERN_H
#define GRAFT_LUA_PATTERN_H

#include "hosts/lua/runtime/state.h"

enum { CAPTURE_LIMIT = 16 };

typedef struct pattern pattern;

typedef struct match {
    const char *subject, *subject_end;
    const char *start, *end; /* Of the whole match. */
    int capture_count;
    struct {
        const char *start, *end; /* `end` is NULL for a position. */
    } captures[CAPTURE_LIMIT];
} match;

/* Lasts until the next call. NULL for a pattern that is malformed, or too long or unusual to be worth it. */
const pattern *find_pattern(adapter *self, const vm_string *source);
/* For one that was found before. NULL only when memory is short. */
const pattern *find_pattern_again(adapter *self, const vm_string *source);
void free_patterns(adapter *self);
bool is_anchored(const pattern *compiled);
/* Whether string.find takes it for plain text. */
bool is_plain_text(const pattern *compiled);
/* Finds the first match at or after `from` in the subject of `found`. */
bool search(const pattern *compiled, const char *from, match *found);
/* Likewise, but an empty match may not touch the one before, which ended at `last_end` unless that
 * is NULL. */
bool search_again(const pattern *compiled, const char *from, const char *last_end, match *found);

#endif
