/* Tries small edits of the text and keeps each one after which the fault remains. Most edits give text that
 * does not parse, which is quickly found out, so none needs to know much about the IR. */
#include "tests/random/shrink.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct shrinker {
    char *text;
    shrink_test *still_fails;
    void *user;
    bool has_changed;
    /* The candidate being written. */
    FILE *out;
    char *candidate;
    size_t length;
} shrinker;

typedef struct span {
    const char *start, *end;
} span;

static void begin(shrinker *s)
{
    s->out = open_memstream(&s->candidate, &s->length);
    if (!s->out) {
        perror("cannot shrink");
        exit(EXIT_FAILURE);
    }
}

static void put(const shrinker *s, const char *start, const char *end)
{
    (void)fwrite(start, 1, (size_t)(end - start), s->out);
}

/* If this returns true, every pointer into the text is stale. */
static bool try_candidate(shrinker *s)
{
    bool is_kept =
        !fclose(s->out) && strcmp(s->candidate, s->text) != 0 && s->still_fails(s->user, s->candidate);
    free(is_kept ? s->text : s->candidate);
    if (is_kept)
        s->text = s->candidate;
    s->has_changed |= is_kept;
    return is_kept;
}

static bool try_replacing(shrinker *s, span old, const char *prefix, span new)
{
    begin(s);
    put(s, s->text, old.start);
    (void)fputs(prefix, s->out);
    put(s, new.start, new.end);
    (void)fputs(old.end, s->out);
    return try_candidate(s);
}

static bool try_text(shrinker *s, span old, const char *text)
{
    return try_replacing(s, old, text, (span){text, text});
}

static bool starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

static const char *after_lines(const char *line, size_t count)
{
    for (; count && *line; count--)
        line = strchr(line, '\n') + 1;
    return line;
}

/* The next name such as v12 that begins with this letter; it is empty if there is none. */
static span next_name(span within, char letter)
{
    for (const char *at = within.start; at < within.end; at++)
        if (*at == letter && at[1] >= '0' && at[1] <= '9' && strchr(" ([\n", at[-1]))
            return (span){at, at + 1 + strspn(at + 1, "0123456789")};
    return (span){within.end, within.end};
}

static bool are_equal(span a, span b)
{
    return a.end - a.start == b.end - b.start && !memcmp(a.start, b.start, (size_t)(a.end - a.start));
}

/* Where the item of a list that begins here ends. */
static const char *item_end(const char *at)
{
    for (int depth = 0; *at != '\n' && (depth || !strchr(",)]", *at)); at++)
        depth += (*at == '(' || *at == '<') - (*at == ')' || *at == '>');
    return at;
}

static span nth_item(const char *list, unsigned index)
{
    span item = {list, item_end(list)};
    for (; index; index--)
        item = *item.end == ',' ? (span){item.end + 2, item_end(item.end + 2)} : (span){item.end, item.end};
    return item;
}

static span with_comma(span item)
{
    if (*item.end == ',')
        return (span){item.start, item.end + 2};
    return (span){item.start[-2] == ',' || item.start[-2] == ':' ? item.start - 2 : item.start, item.end};
}

static void put_substituted(const shrinker *s, span text, span name, span substitute)
{
    for (const char *at = text.start; at < text.end;) {
        span found = next_name((span){at, text.end}, *name.start);
        put(s, at, found.start);
        span kept = are_equal(found, name) ? substitute : found;
        put(s, kept.start, kept.end);
        at = found.end;
    }
}

static span rest_from(const char *start)
{
    return (span){start, start + strlen(start)};
}

/* A value becomes one of its operands, or a constant. */
static bool simplify_definition(shrinker *s, span line)
{
    char type[8], constant[32];
    span name = {line.start + 4, line.start + 4 + strcspn(line.start + 4, ": \n")};
    if (sscanf(name.end, ": %7[a-z0-9]", type) != 1 || !starts_with(name.end + 2 + strlen(type), " = "))
        return false;
    span operation = {name.end + 5 + strlen(type), line.end};
    for (span operand = next_name(operation, *name.start); operand.start < line.end;
         operand = next_name((span){operand.end, line.end}, *name.start)) {
        begin(s);
        put(s, s->text, line.start);
        put_substituted(s, rest_from(line.end + 1), name, operand);
        if (try_candidate(s))
            return true;
    }
    for (int number = 0; number < 2 && !starts_with(operation.start, "const"); number++) {
        (void)snprintf(constant, sizeof constant, "const.%s %d", type, number);
        if (try_text(s, operation, constant))
            return true;
    }
    return false;
}

/* Drops a block's parameter and what each jump passes for it; its uses get `substitute`. */
static bool try_without_parameter(shrinker *s, span block, unsigned index, span substitute)
{
    span parameter = next_name(nth_item(block.end + 1, index), 'v');
    const char *copied = s->text, *end = s->text + strlen(s->text);
    begin(s);
    for (span use = next_name((span){s->text + 1, end}, 'b'); use.start < end;
         use = next_name((span){use.end, end}, 'b')) {
        if (!are_equal(use, block))
            continue;
        span dropped = with_comma(nth_item(use.end + 1, index));
        put_substituted(s, (span){copied, dropped.start}, parameter, substitute);
        copied = dropped.end;
    }
    put_substituted(s, (span){copied, end}, parameter, substitute);
    return try_candidate(s);
}

static bool simplify_label(shrinker *s, span line)
{
    span block = next_name(line, 'b'), first_use = {s->text + 1, s->text + 1};
    if (*block.end != '(')
        return false;
    do
        first_use = next_name((span){first_use.end, line.end}, 'b');
    while (!are_equal(first_use, block));
    for (unsigned index = 0; *nth_item(block.end + 1, index).start == 'v'; index++) {
        char zero[16];
        span parameter = nth_item(block.end + 1, index);
        const char *type = strchr(parameter.start, ' ') + 1;
        int length = snprintf(zero, sizeof zero, "%.*s 0", (int)(parameter.end - type), type);
        if (try_without_parameter(s, block, index, nth_item(first_use.end + 1, index)) ||
            try_without_parameter(s, block, index, (span){zero, zero + length}))
            return true;
    }
    return false;
}

static bool simplify_choice(shrinker *s, span line)
{
    for (span target = next_name(line, 'b'); target.start < line.end;
         target = next_name((span){target.end, line.end}, 'b'))
        if (try_replacing(
                s, line, "    jump ",
                (span){target.start, *target.end == '(' ? strchr(target.end, ')') + 1 : target.end}))
            return true;
    return false;
}

static bool simplify_snapshot(shrinker *s, span line)
{
    const char *open = memchr(line.start, '[', (size_t)(line.end - line.start));
    const char *colon = open ? memchr(open, ':', (size_t)(line.end - open)) : NULL;
    if (!colon)
        return false;
    if (try_text(s, (span){colon, strchr(colon, ']')}, ""))
        return true;
    for (unsigned index = 0; *nth_item(colon + 2, index).start != ']'; index++)
        if (try_text(s, with_comma(nth_item(colon + 2, index)), ""))
            return true;
    return false;
}

/* Blocks and functions go whole. */
static bool drop_part(shrinker *s, span line)
{
    const char *end = line.end + 1;
    if (starts_with(line.start, "function"))
        end = strstr(end, "}\n") + 2;
    while (*line.start == 'b' && *end == ' ')
        end = after_lines(end, 1);
    return try_text(s, (span){line.start, end}, "");
}

static bool simplify_line(shrinker *s, span line)
{
    if (drop_part(s, line))
        return true;
    if (starts_with(line.start, "data")) {
        const char *values = memchr(line.start, '=', (size_t)(line.end - line.start));
        return values && try_text(s, (span){values - 1, line.end}, "");
    }
    if (*line.start != ' ')
        return *line.start == 'b' && simplify_label(s, line);
    bool chooses = starts_with(line.start, "    branch") || starts_with(line.start, "    switch");
    bool ends = line.end[1] != ' ';
    return (ends && !starts_with(line.start, "    exit") && try_text(s, line, "    exit [0]")) ||
           (chooses && simplify_choice(s, line)) ||
           (starts_with(line.start, "    jump") &&
            try_text(s, (span){line.start, after_lines(line.start, 2)}, "")) ||
           simplify_definition(s, line) || (!chooses && simplify_snapshot(s, line));
}

char *shrink(char *text, shrink_test *still_fails, void *user)
{
    shrinker s = {.still_fails = still_fails, .user = user, .has_changed = true};
    s.text = text;
    while (s.has_changed) {
        size_t count = 0;
        for (const char *line = s.text; *line; line = after_lines(line, 1))
            count++;
        s.has_changed = false;
        /* From the end, so that uses go before their definitions. */
        while (count--) {
            const char *line;
            do
                line = after_lines(s.text, count);
            while (*line && simplify_line(&s, (span){line, strchr(line, '\n')}));
        }
    }
    return s.text;
}
