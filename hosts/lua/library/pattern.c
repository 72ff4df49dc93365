/* Parses, caches and matches patterns. */
#include "hosts/lua/library/pattern.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { ITEM_LIMIT = 48, SOURCE_LIMIT = 160, CACHE_SETS = CACHED_PATTERNS / 2, MISSES_TO_REPLACE = 8 };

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
    const vm_string *source; /* The cache keeps it alive. */
    bool is_valid, is_anchored, is_plain;
    int capture_count;
    const item *first_required; /* What every match starts with, if there is such a class. */
    item items[];               /* Then their tables. */
};

typedef struct pattern_cache {
    struct {
        pattern *ways[2];
        unsigned misses;
    } sets[CACHE_SETS];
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

static pattern *compile(const vm_string *text)
{
    const char *source = text->bytes;
    size_t length = string_length(text);
    item items[ITEM_LIMIT];
    int captures = 0;
    bool has_anchor = source[0] == '^';
    bool has_zero_class = memmem(source, length, "%z", 2) || memmem(source, length, "%Z", 2);
    int count = has_zero_class ? 0 : parse(source + has_anchor, source + length, items, &captures);
    pattern *compiled = malloc(sizeof *compiled + (size_t)count * (sizeof(item) + UINT8_MAX + 1));
    if (!compiled)
        return NULL;
    *compiled = (pattern){.source = text,
                          .is_valid = count > 0,
                          .is_anchored = has_anchor,
                          .is_plain = true,
                          .capture_count = captures};
    for (size_t at = 0; at < length; at++)
        compiled->is_plain &= !source[at] || !strchr("^$*+?.([%-", source[at]);
    uint8_t *tables = (uint8_t *)(compiled->items + count);
    for (int index = 0; index < count; index++) {
        item *copy = &compiled->items[index];
        *copy = items[index];
        if (copy->text_end)
            fill_members(copy, tables + (size_t)index * (UINT8_MAX + 1));
    }
    const item *first = compiled->items;
    while (count > 0 && (first->kind == OPEN || first->kind == POSITION))
        first++;
    compiled->first_required = count > 0 && (first->kind == ONE || first->kind == SOME) ? first : NULL;
    return compiled;
}

static inline bool has_source(const pattern *compiled, const vm_string *source)
{
    return compiled &&
           (compiled->source == source || (source->kind & compiled->source->kind & TAG_VARIANT_BIT &&
                                           long_strings_equal(compiled->source, source)));
}

static const pattern *if_valid(const pattern *compiled)
{
    return compiled && compiled->is_valid ? compiled : NULL;
}

static __attribute__((noinline)) const pattern *add_pattern(adapter *self, size_t number,
                                                            const vm_string *source)
{
    pattern **ways = self->patterns->sets[number].ways;
    vm_value *anchors = &self->anchors->array[FIRST_PATTERN_ANCHOR + 2 * number];
    free(ways[1]);
    ways[1] = ways[0];
    ways[0] = compile(source);
    copy_value(&anchors[1], &anchors[0]);
    set_object(&anchors[0], (void *)source);
    note_store(self->global, self->anchors, &anchors[0]);
    return if_valid(ways[0]);
}

static inline const pattern *look_up(adapter *self, const vm_string *source, bool insists)
{
    size_t length = string_length(source);
    if (length > SOURCE_LIMIT || (!self->patterns && !(self->patterns = calloc(1, sizeof *self->patterns))))
        return NULL;
    size_t number =
        (length <= SHORT_STRING_LIMIT ? source->hash : hash_bytes(source->bytes, length, 0)) % CACHE_SETS;
    __typeof__(self->patterns->sets[0]) *set = &self->patterns->sets[number];
    for (int way = 0; way < 2; way++)
        if (has_source(set->ways[way], source))
            return if_valid(set->ways[way]);
    return insists || !set->ways[1] || ++set->misses % MISSES_TO_REPLACE == 0
               ? add_pattern(self, number, source)
               : NULL;
}

/* A program that makes its patterns as it goes must not pay for parsing each of them. */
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
    for (int set = 0; self->patterns && set < CACHE_SETS; set++) {
        free(self->patterns->sets[set].ways[0]);
        free(self->patterns->sets[set].ways[1]);
    }
    free(self->patterns);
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
