/* Parses, caches and matches patterns. */
#include "hosts/lua/library/pattern.h"
#include "hosts/lua/runtime/constructor.h"
#include "hosts/lua/runtime/heap.h"
#include "hosts/lua/runtime/strings.h"
#include "hosts/lua/runtime/table.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { ITEM_LIMIT = 48, SOURCE_LIMIT = 160, TABLE_BYTES = UINT8_MAX + 1 };

/* A program that makes its patterns as it goes, or cycles through more than fit, must not pay for parsing
 * each time. So every lookup by text earns a credit, and parsing spends them: about ten times what it costs
 * in lookups. */
enum { FIRST_SLOTS = 16, MOST_CACHED_BYTES = 2 << 20, MOST_CREDIT = 400000, CREDIT_PER_TABLE = 200 };

typedef enum item_kind {
    ONE,
    ANY_NUMBER,
    SOME,
    FEWEST,
    OPTIONAL,
    FRONTIER,
    BALANCED,
    BACK_REFERENCE,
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
    const uint8_t *next_members; /* The first set of the items after it. */
} item;

struct pattern {
    pattern_outline outline;
    struct pattern *next; /* In its slot of the cache. */
    const char *source;
    uint32_t length, hash, bytes;
    bool is_used; /* Since the cache was last full. */
    bool is_valid;
    bool is_one_class; /* Then it matches one byte. */
    int capture_count;
    item items[]; /* Then their tables, and the source. */
};

typedef struct pattern_cache {
    recent_patterns recent;
    vm_table *anchors; /* Its elements are the recent sources, whose addresses therefore stay theirs. */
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
    if (name == 'z' || name == 'Z')
        return (byte == 0) != is_complement;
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

static bool has_closed(const item *items, int count, int capture)
{
    while (count > 0 && (items[count - 1].kind != CLOSE || items[count - 1].capture != capture))
        count--;
    return count > 0;
}

/* Returns the number of items, or 0. */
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
        } else if (at[0] == '%' && at[1] >= '0' && at[1] <= '9') {
            *next = (item){.kind = BACK_REFERENCE, .capture = at[1] - '1'};
            at = has_closed(items, count, next->capture) ? at + 2 : NULL;
        } else if (*at == '(' || *at == ')') {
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

static void add_named_class(uint8_t *members, int name)
{
    bool is_letter = (name | 0x20) >= 'a' && (name | 0x20) <= 'z';
    if (!is_letter)
        members[name] = INSIDE;
    for (int byte = 0; is_letter && byte <= INT8_MAX; byte++)
        members[byte] |= in_named_class(byte, name);
}

/* As in_class would say of each byte. */
static void fill_members(item *class, uint8_t *members)
{
    const uint8_t *text = (const uint8_t *)class->text, *end = (const uint8_t *)class->text_end;
    bool is_set = *text == '[', is_complement = is_set && text[1] == '^', names_a_class = false;
    memset(members, *text == '.', TABLE_BYTES);
    for (const uint8_t *at = text + is_set + is_complement; at < end - 1; at++) {
        bool is_range = *at != '%' && at[1] == '-' && at + 2 < end - 1;
        if (*at == '%')
            add_named_class(members, at[1]);
        for (int byte = *at; *at != '%' && byte <= at[is_range ? 2 : 0]; byte++)
            members[byte] = INSIDE;
        names_a_class |= at[0] == '%' && (at[1] | 0x20) >= 'a' && (at[1] | 0x20) <= 'z';
        at += is_range ? 2 : *at == '%';
    }
    for (int byte = 0; is_complement && byte <= UINT8_MAX; byte++)
        members[byte] ^= INSIDE;
    if (names_a_class)
        memset(members + INT8_MAX + 1, ASK_LOCALE, UINT8_MAX - INT8_MAX);
    class->members = members;
}

static bool is_capture(const item *part)
{
    return part->kind == OPEN || part->kind == POSITION || part->kind == CLOSE;
}

static bool may_be_empty(const item *part)
{
    return part->kind == ANY_NUMBER || part->kind == FEWEST || part->kind == OPTIONAL;
}

/* The bytes at which the items from this one on can match, given those for the ones after it. NULL stands for
 * any. A subject ends in a 0. */
static const uint8_t *first_set(const item *part, uint8_t **spare_table)
{
    if (may_be_empty(part) && part->next_members) {
        uint8_t *either = *spare_table;
        *spare_table += TABLE_BYTES;
        for (int byte = 0; byte < TABLE_BYTES; byte++)
            either[byte] = part->members[byte] | part->next_members[byte];
        return either;
    }
    if (part->kind == BALANCED || part->kind == AT_END)
        return members_of_character(part->kind == BALANCED ? (uint8_t)*part->text : 0);
    return part->kind == ONE || part->kind == SOME ? part->members
           : is_capture(part)                      ? part->next_members
                                                   : NULL;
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
    for (int index = count; index-- > 0;) {
        compiled->items[index].next_members = compiled->outline.first_members;
        compiled->outline.first_members = first_set(&compiled->items[index], &table);
    }
    compiled->is_one_class = count == 2 && items->kind == ONE;
}

static pattern *compile(const char *source, size_t length, int *table_count)
{
    item items[ITEM_LIMIT];
    int captures = 0;
    bool has_anchor = source[0] == '^';
    int count = parse(source + has_anchor, source + length, items, &captures);
    for (int index = 0; index < count; index++)
        *table_count += needs_table(&items[index]) + may_be_empty(&items[index]);
    size_t source_offset =
        sizeof(pattern) + (size_t)count * sizeof(item) + (size_t)*table_count * TABLE_BYTES;
    pattern *compiled = malloc(source_offset + length + 1);
    if (!compiled)
        return NULL;
    *compiled = (pattern){.source = memcpy((char *)compiled + source_offset, source, length + 1),
                          .length = (uint32_t)length,
                          .bytes = (uint32_t)(source_offset + length),
                          .is_valid = count > 0,
                          .outline = {.is_anchored = has_anchor, .is_plain = true},
                          .capture_count = captures};
    for (size_t at = 0; at < length; at++)
        compiled->outline.is_plain &= !source[at] || !strchr("^$*+?.([%-", source[at]);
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
    pattern **old_slots = cache->slots, **slots = calloc(slot_count, sizeof *slots);
    size_t old_count = cache->slot_count;
    if (!slots)
        return false;
    cache->slots = slots;
    cache->slot_count = slot_count;
    cache->count = cache->bytes = 0;
    cache->recent = (recent_patterns){0};
    for (size_t slot = 0; slot < old_count; slot++) {
        for (pattern *compiled = old_slots[slot], *next; compiled; compiled = next) {
            next = compiled->next;
            if (is_full && (!compiled->is_used || cache->bytes > MOST_CACHED_BYTES / 2)) {
                free(compiled);
                continue;
            }
            compiled->is_used &= !is_full;
            link_pattern(cache, compiled);
        }
    }
    free(old_slots);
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
    ptrdiff_t before = heap_bytes(self->global);
    vm_table *anchors =
        cache ? new_table(self->global, &(table_template){.array_count = RECENT_PATTERNS}) : NULL;
    if (!anchors || !add_to_set(self->global, self->anchors, anchors, 1) ||
        !rebuild_cache(cache, FIRST_SLOTS, false)) {
        free(cache);
        return NULL;
    }
    excuse_growth(self->global, before);
    cache->anchors = anchors;
    cache->credit = MOST_CREDIT;
    self->patterns = &cache->recent;
    return cache;
}

static const pattern *keep_as_recent(adapter *self, pattern_cache *cache, const vm_string *source,
                                     const pattern *compiled)
{
    vm_value anchor;
    size_t slot = recent_slot(source);
    set_object(&anchor, (void *)source);
    write_element(cache->anchors, slot, &anchor);
    note_store(self->global, cache->anchors, &anchor);
    cache->recent.slots[slot].source = source;
    return cache->recent.slots[slot].compiled = compiled;
}

static inline const pattern *look_up(adapter *self, const vm_string *source, bool insists)
{
    size_t length = string_length(source);
    pattern_cache *cache = (pattern_cache *)self->patterns;
    if (length > SOURCE_LIMIT || (!cache && !(cache = open_cache(self))))
        return NULL;
    uint32_t hash = !is_long(source) ? source->hash : hash_long_string((vm_string *)source);
    cache->credit += cache->credit < MOST_CREDIT;
    for (pattern *compiled = cache->slots[hash & (cache->slot_count - 1)]; compiled;
         compiled = compiled->next) {
        if (compiled->hash == hash && compiled->length == length &&
            same_bytes(compiled->source, string_bytes(source), length)) {
            compiled->is_used = true;
            return keep_as_recent(self, cache, source, compiled->is_valid ? compiled : NULL);
        }
    }
    return insists || cache->credit > 0 ? add_pattern(cache, source, hash) : NULL;
}

const pattern *find_cached_pattern(adapter *self, const vm_string *source)
{
    return look_up(self, source, false);
}

const pattern *find_pattern_again(adapter *self, const vm_string *source)
{
    return look_up(self, source, true);
}

void free_patterns(adapter *self)
{
    pattern_cache *cache = (pattern_cache *)self->patterns;
    for (size_t slot = 0; cache && slot < cache->slot_count; slot++)
        for (pattern *compiled; (compiled = cache->slots[slot]); free(compiled))
            cache->slots[slot] = compiled->next;
    free(cache ? cache->slots : NULL);
    free(cache);
}

static const char *match_items(const item *next, const char *at, match *found);

/* Saves a call that would fail at once. */
static inline bool may_go_on(const item *class, const char *at)
{
    return !class->next_members || class->next_members[(uint8_t)*at] != OUTSIDE;
}

static const char *match_most(const item *class, const char *at, match *found)
{
    const char *least = at + (class->kind == SOME), *subject_end = found->subject_end;
    if (*class->text == '.')
        at = subject_end;
    while (at < subject_end && accepts(class, *at))
        at++;
    if (class[1].kind == DONE)
        return at >= least ? at : NULL;
    for (ptrdiff_t spare = at - least; spare >= 0; spare--) {
        const char *end =
            may_go_on(class, least + spare) ? match_items(class + 1, least + spare, found) : NULL;
        if (end)
            return end;
    }
    return NULL;
}

static const char *match_fewest(const item *class, const char *at, match *found)
{
    for (;; at++) {
        const char *end = may_go_on(class, at) ? match_items(class + 1, at, found) : NULL;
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

static const char *match_again(int capture, const char *at, const match *found)
{
    const char *text = found->captures[capture].start;
    size_t length = (size_t)(found->captures[capture].end - text);
    return (size_t)(found->subject_end - at) >= length && same_bytes(text, at, length) ? at + length : NULL;
}

/* Returns the end of the match. A path that succeeds sets every capture, so backtracking undoes none. */
static const char *match_items(const item *next, const char *at, match *found)
{
    for (const char *end; at; next++) {
        for (; next->kind == ONE; next++, at++) /* Quicker than a turn of the switch. */
            if (at == found->subject_end || !accepts(next, *at))
                return NULL;
        switch (next->kind) {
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
        case BACK_REFERENCE: at = match_again(next->capture, at, found); break;
        case POSITION: found->captures[next->capture].end = NULL; /* fall through */
        case OPEN: found->captures[next->capture].start = at; break;
        case CLOSE: found->captures[next->capture].end = at; break;
        case AT_END: return at == found->subject_end ? at : NULL;
        default: return at;
        }
    }
    return NULL;
}

bool search(const pattern *compiled, const char *from, match *found)
{
    const uint8_t *first = compiled->outline.first_members;
    const char *subject_end = found->subject_end;
    bool is_anchored = compiled->outline.is_anchored;
    found->capture_count = compiled->capture_count;
    for (;; from++) {
        while (first && !is_anchored && from < subject_end && first[(uint8_t)*from] == OUTSIDE)
            from++;
        if (first && first[(uint8_t)*from] == OUTSIDE)
            return false;
        found->start = from;
        found->end = compiled->is_one_class && first[(uint8_t)*from] == INSIDE && from < subject_end
                         ? from + 1
                         : match_items(compiled->items, from, found);
        if (found->end || is_anchored || from == subject_end)
            return found->end != NULL;
    }
}

bool search_again(const pattern *compiled, const char *from, const char *last_end, match *found)
{
    if (!search(compiled, from, found))
        return false;
    return found->end != last_end || (from < found->subject_end && search(compiled, from + 1, found));
}
