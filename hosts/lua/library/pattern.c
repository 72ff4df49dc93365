/* Parses, caches and matches patterns. */
#include "hosts/lua/library/pattern.h"
#include "hosts/lua/runtime/strings.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { ITEM_LIMIT = 48, SOURCE_LIMIT = 160, TABLE_BYTES = UINT8_MAX + 1 };

/* A program that makes its patterns as it goes, or cycles through more than fit, must not pay for parsing
 * each time. So every lookup earns a credit, and parsing spends them: about ten times what it costs in
 * lookups. */
enum { FIRST_SLOTS = 16, MOST_CACHED_BYTES = 2 << 20, MOST_CREDIT = 400000, CREDIT_PER_TABLE = 200 };

/* The locale may change, and with it what a class says of the bytes beyond ASCII. */
enum membership { OUTSIDE, INSIDE, ASK_LOCALE };

typedef enum item_kind {
    ONE,
    ANY_NUMBER,
    SOME,
    FEWEST,
    OPTIONAL,
    FRONTIER,
    BALANCED,
    OPEN,
    POSITION,
    CLOSE,
    AT_END,
    DONE
} item_kind;

typedef struct item {
    item_kind kind;
    int capture;
    const char *text, *text_end; /* A class in the pattern's source, or the two ends of %b. */
    const uint8_t *members;
} item;

struct pattern {
    struct pattern *next; /* In its slot of the cache. */
    const char *source;
    uint32_t length, hash, bytes;
    bool is_used; /* Since the cache was last full. */
    bool is_valid, is_anchored, is_plain;
    int capture_count;
    const item *first_required; /* What every match starts with, if there is such a class. */
    item items[];               /* Then their tables, and the source. */
};

typedef struct pattern_cache {
    pattern **slots;
    size_t slot_count, count, bytes;
    int credit;
} pattern_cache;

static bool in_named_class(int byte, int name)
{
    static const char names[] = "acdglpsuwx";
    static int (*const tests[])(int) = {isalpha, iscntrl, isdigit, isgraph, islower,
                                        ispunct, isspace, isupper, isalnum, isxdigit};
    bool is_complement = name >= 'A' && name <= 'Z';
    const char *known = name ? strchr(names, is_complement ? name - 'A' + 'a' : name) : NULL;
    return known ? (tests[known - names](byte) != 0) != is_complement : byte == name;
}

static bool in_class(int byte, const uint8_t *text, const uint8_t *end)
{
    if (*text != '[')
        return *text == '%' ? in_named_class(byte, text[1]) : *text == '.' || *text == byte;
    bool is_complement = text[1] == '^';
    for (const uint8_t *at = text + 1 + is_complement; at < end - 1; at++) {
        bool is_range = *at != '%' && at[1] == '-' && at + 2 < end - 1;
        if (*at == '%' ? in_named_class(byte, at[1]) : *at <= byte && byte <= at[is_range ? 2 : 0])
            return !is_complement;
        at += is_range ? 2 : *at == '%';
    }
    return is_complement;
}

static inline bool accepts(const item *class, char byte)
{
    uint8_t membership = class->members[(uint8_t)byte];
    if (__builtin_expect(membership == ASK_LOCALE, 0))
        return in_class((uint8_t)byte, (const uint8_t *)class->text, (const uint8_t *)class->text_end);
    return membership;
}

/* Returns the end of the class at `at`, or NULL if it has none. */
static const char *skip_class(const char *at, const char *end)
{
    if (*at != '[')
        return *at != '%' ? at + 1 : at + 1 < end ? at + 2 : NULL;
    at += at[1] == '^' ? 2 : 1;
    do
        at += at < end && *at == '%' ? 2 : 1;
    while (at < end && *at != ']');
    return at < end ? at + 1 : NULL;
}

static const char *parse_class(const char *at, const char *end, item *class)
{
    static const char quantifiers[] = "*+-?";
    bool is_frontier = at[0] == '%' && at[1] == 'f';
    class->text = is_frontier ? at + 2 : at;
    if (is_frontier && *class->text != '[')
        return NULL;
    class->text_end = at = skip_class(class->text, end);
    const char *quantifier = at && *at && !is_frontier ? strchr(quantifiers, *at) : NULL;
    class->kind = is_frontier  ? FRONTIER
                  : quantifier ? ANY_NUMBER + (item_kind)(quantifier - quantifiers)
                               : ONE;
    return quantifier ? at + 1 : at;
}

/* Returns the number of items, or 0. Back references, and the deprecated %z, are left to Lua. */
static int parse(const char *at, const char *end, item *items, int *capture_count)
{
    int open[CAPTURE_LIMIT], open_count = 0, count = 0;
    for (; at && at < end && count < ITEM_LIMIT - 1; count++) {
        item *next = &items[count];
        *next = (item){.kind = DONE};
        if (*at == '(' && *capture_count < CAPTURE_LIMIT) {
            *next = (item){.kind = at[1] == ')' ? POSITION : OPEN, .capture = (*capture_count)++};
            if (next->kind == OPEN)
                open[open_count++] = next->capture;
            at += next->kind == OPEN ? 1 : 2;
        } else if (*at == ')' && open_count > 0) {
            *next = (item){.kind = CLOSE, .capture = open[--open_count]};
            at++;
        } else if (*at == '$' && at + 1 == end) {
            next->kind = AT_END;
            at++;
        } else if (at[0] == '%' && at[1] == 'b') {
            *next = (item){.kind = BALANCED, .text = at + 2};
            at = end - at >= 4 ? at + 4 : NULL;
        } else if (*at == '(' || *at == ')' || (at[0] == '%' && at[1] >= '0' && at[1] <= '9')) {
            return 0;
        } else {
            at = parse_class(at, end, next);
        }
    }
    items[count] = (item){.kind = DONE};
    return at == end && open_count == 0 ? count + 1 : 0;
}

static bool needs_table(const item *class)
{
    const char *text = class->text;
    return class->text_end && (*text == '[' || *text == '.' || (*text == '%' && isalpha((uint8_t)text[1])));
}

/* Single characters share a table, each through a window of its own. */
static const uint8_t *members_of_character(uint8_t character)
{
    static const uint8_t only_middle[2 * TABLE_BYTES] = {[TABLE_BYTES] = INSIDE};
    return only_middle + TABLE_BYTES - character;
}

static void fill_members(item *class, uint8_t *members)
{
    const uint8_t *text = (const uint8_t *)class->text, *end = (const uint8_t *)class->text_end;
    bool names_a_class = false;
    for (const uint8_t *at = text; at < end - 1; at++)
        names_a_class |= at[0] == '%' && (at[1] | 0x20) >= 'a' && (at[1] | 0x20) <= 'z';
    for (int byte = 0; byte <= UINT8_MAX; byte++)
        members[byte] = byte > INT8_MAX && names_a_class ? ASK_LOCALE : in_class(byte, text, end);
    class->members = members;
}

static void copy_items(pattern *compiled, const item *items, int count, const char *source)
{
    uint8_t *table = (uint8_t *)(compiled->items + count);
    for (int index = 0; index < count; index++) {
        item *copy = &compiled->items[index];
        *copy = items[index];
        copy->text = copy->text ? compiled->source + (copy->text - source) : NULL;
        copy->text_end = copy->text_end ? compiled->source + (copy->text_end - source) : NULL;
        if (needs_table(copy)) {
            fill_members(copy, table);
            table += TABLE_BYTES;
        } else if (copy->text_end) {
            copy->members = members_of_character((uint8_t)copy->text_end[-1]);
        }
    }
    const item *first = compiled->items;
    while (count > 0 && (first->kind == OPEN || first->kind == POSITION))
        first++;
    compiled->first_required = count > 0 && (first->kind == ONE || first->kind == SOME) ? first : NULL;
}

static pattern *compile(const char *source, size_t length, int *table_count)
{
    item items[ITEM_LIMIT];
    int captures = 0;
    bool has_anchor = source[0] == '^';
    bool has_zero_class = memmem(source, length, "%z", 2) || memmem(source, length, "%Z", 2);
    int count = has_zero_class ? 0 : parse(source + has_anchor, source + length, items, &captures);
    for (int index = 0; index < count; index++)
        *table_count += needs_table(&items[index]);
    size_t source_offset =
        sizeof(pattern) + (size_t)count * sizeof(item) + (size_t)*table_count * TABLE_BYTES;
    pattern *compiled = malloc(source_offset + length + 1);
    if (!compiled)
        return NULL;
    *compiled = (pattern){.source = memcpy((char *)compiled + source_offset, source, length + 1),
                          .length = (uint32_t)length,
                          .bytes = (uint32_t)(source_offset + length),
                          .is_valid = count > 0,
                          .is_anchored = has_anchor,
                          .is_plain = true,
                          .capture_count = captures};
    for (size_t at = 0; at < length; at++)
        compiled->is_plain &= !source[at] || !strchr("^$*+?.([%-", source[at]);
    copy_items(compiled, items, count, source);
    return compiled;
}

static void link_pattern(pattern_cache *cache, pattern *compiled)
{
    pattern **slot = &cache->slots[compiled->hash & (cache->slot_count - 1)];
    compiled->next = *slot;
    *slot = compiled;
    cache->count++;
    cache->bytes += compiled->bytes;
}

/* A full cache keeps only what was used again since it was last full, and at most half its size. */
static bool rebuild_cache(pattern_cache *cache, size_t slot_count, bool is_full)
{
    pattern_cache old = *cache;
    pattern **slots = calloc(slot_count, sizeof *slots);
    if (!slots)
        return false;
    *cache = (pattern_cache){.slots = slots, .slot_count = slot_count, .credit = old.credit};
    for (size_t slot = 0; slot < old.slot_count; slot++) {
        for (pattern *compiled = old.slots[slot], *next; compiled; compiled = next) {
            next = compiled->next;
            if (is_full && (!compiled->is_used || cache->bytes > MOST_CACHED_BYTES / 2)) {
                free(compiled);
                continue;
            }
            compiled->is_used &= !is_full;
            link_pattern(cache, compiled);
        }
    }
    free(old.slots);
    return true;
}

static __attribute__((noinline)) const pattern *add_pattern(pattern_cache *cache, const vm_string *source,
                                                            uint32_t hash)
{
    bool is_full = cache->bytes > MOST_CACHED_BYTES;
    if ((is_full || cache->count == cache->slot_count) &&
        !rebuild_cache(cache, cache->slot_count * (is_full ? 1 : 2), is_full))
        return NULL;
    int table_count = 0;
    pattern *compiled = compile(string_bytes(source), string_length(source), &table_count);
    if (!compiled)
        return NULL;
    compiled->hash = hash;
    link_pattern(cache, compiled);
    cache->credit -= cache->credit > 0 ? CREDIT_PER_TABLE * table_count + CREDIT_PER_TABLE / 2 : 0;
    return compiled->is_valid ? compiled : NULL;
}

static __attribute__((noinline)) pattern_cache *open_cache(adapter *self)
{
    pattern_cache *cache = calloc(1, sizeof *cache);
    if (!cache || !rebuild_cache(cache, FIRST_SLOTS, false)) {
        free(cache);
        return NULL;
    }
    cache->credit = MOST_CREDIT;
    return self->patterns = cache;
}

/* Most patterns are shorter than a call of memcmp is worth. */
static inline bool same_bytes(const char *a, const char *b, size_t length)
{
    for (; length >= sizeof(uint32_t); length -= sizeof(uint32_t))
        if (memcmp(a + length - sizeof(uint32_t), b + length - sizeof(uint32_t), sizeof(uint32_t)) != 0)
            return false;
    return length == 0 || (a[0] == b[0] && a[length / 2] == b[length / 2] && a[length - 1] == b[length - 1]);
}

static inline const pattern *look_up(adapter *self, const vm_string *source, bool insists)
{
    size_t length = string_length(source);
    pattern_cache *cache = self->patterns;
    if (length > SOURCE_LIMIT || (!cache && !(cache = open_cache(self))))
        return NULL;
    uint32_t hash = !is_long(source) ? source->hash : hash_long_string((vm_string *)source);
    cache->credit += cache->credit < MOST_CREDIT;
    for (pattern *compiled = cache->slots[hash & (cache->slot_count - 1)]; compiled;
         compiled = compiled->next) {
        if (compiled->hash == hash && compiled->length == length &&
            same_bytes(compiled->source, string_bytes(source), length)) {
            compiled->is_used = true;
            return compiled->is_valid ? compiled : NULL;
        }
    }
    return insists || cache->credit > 0 ? add_pattern(cache, source, hash) : NULL;
}

const pattern *find_pattern(adapter *self, const vm_string *source)
{
    return look_up(self, source, false);
}

const pattern *find_pattern_again(adapter *self, const vm_string *source)
{
    return look_up(self, source, true);
}

void free_patterns(adapter *self)
{
    pattern_cache *cache = self->patterns;
    for (size_t slot = 0; cache && slot < cache->slot_count; slot++)
        for (pattern *compiled; (compiled = cache->slots[slot]); free(compiled))
            cache->slots[slot] = compiled->next;
    free(cache ? cache->slots : NULL);
    free(cache);
}

bool is_anchored(const pattern *compiled)
{
    return compiled->is_anchored;
}

bool is_plain_text(const pattern *compiled)
{
    return compiled->is_plain;
}

static const char *match_items(const item *next, const char *at, match *found);

static const char *match_most(const item *class, const char *at, match *found)
{
    const char *least = at + (class->kind == SOME);
    while (at < found->subject_end && accepts(class, *at))
        at++;
    if (class[1].kind == DONE)
        return at >= least ? at : NULL;
    for (ptrdiff_t spare = at - least; spare >= 0; spare--) {
        const char *end = match_items(class + 1, least + spare, found);
        if (end)
            return end;
    }
    return NULL;
}

static const char *match_fewest(const item *class, const char *at, match *found)
{
    for (;; at++) {
        const char *end = match_items(class + 1, at, found);
        if (end || at == found->subject_end || !accepts(class, *at))
            return end;
    }
}

static const char *match_balanced(const char ends[2], const char *at, const char *subject_end)
{
    if (at == subject_end || *at != ends[0])
        return NULL;
    for (size_t depth = 1; ++at < subject_end;) {
        if (*at != ends[1])
            depth += *at == ends[0];
        else if (--depth == 0)
            return at + 1;
    }
    return NULL;
}

/* Returns the end of the match. A path that succeeds sets every capture, so backtracking undoes none. */
static const char *match_items(const item *next, const char *at, match *found)
{
    for (const char *end; at; next++) {
        switch (next->kind) {
        case ONE: at = at < found->subject_end && accepts(next, *at) ? at + 1 : NULL; break;
        case ANY_NUMBER:
        case SOME: return match_most(next, at, found);
        case FEWEST: return match_fewest(next, at, found);
        case OPTIONAL:
            if (at < found->subject_end && accepts(next, *at) && (end = match_items(next + 1, at + 1, found)))
                return end;
            break;
        case FRONTIER:
            at = !accepts(next, at > found->subject ? at[-1] : '\0') && accepts(next, *at) ? at : NULL;
            break;
        case BALANCED: at = match_balanced(next->text, at, found->subject_end); break;
        case POSITION: found->captures[next->capture].end = NULL; /* fall through */
        case OPEN: found->captures[next->capture].start = at; break;
        case CLOSE: found->captures[next->capture].end = at; break;
        case AT_END: return at == found->subject_end ? at : NULL;
        case DONE: return at;
        }
    }
    return NULL;
}

bool search(const pattern *compiled, const char *from, match *found)
{
    const item *first = compiled->is_anchored ? NULL : compiled->first_required;
    found->capture_count = compiled->capture_count;
    for (;; from++) {
        while (first && from < found->subject_end && !accepts(first, *from))
            from++;
        found->start = from;
        found->end = match_items(compiled->items, from, found);
        if (found->end || compiled->is_anchored || from == found->subject_end)
            return found->end != NULL;
    }
}

bool search_again(const pattern *compiled, const char *from, const char *last_end, match *found)
{
    if (!search(compiled, from, found))
        return false;
    return found->end != last_end || (from < found->subject_end && search(compiled, from + 1, found));
}
