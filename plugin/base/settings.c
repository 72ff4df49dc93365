/* Parses the GRAFT_* variables. Values ignore surrounding spaces, and all but paths ignore letter case. */
#include "plugin/base/settings.h"
#include "core/opt/opt.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

enum { MAX_VALUE = 256, DEFAULT_CODE_LIMIT = 256 << 20, MIN_CODE_LIMIT = 4096 };

plugin_settings settings;

static char *trimmed(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text;
}

/* 1 + the word's index among the NULL-terminated words, or 0. */
static unsigned word_number(const char *word, const char *const *words)
{
    for (unsigned i = 0; words[i]; i++)
        if (strcasecmp(word, words[i]) == 0)
            return i + 1;
    return 0;
}

static bool means_off(const char *value)
{
    return word_number(value, (const char *const[]){"0", "no", "false", "off", NULL});
}

static bool means_on(const char *value)
{
    return word_number(value, (const char *const[]){"1", "yes", "true", "on", NULL});
}

/* Reads a decimal number, and returns what follows it, or NULL. */
static char *parse_number(char *text, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !errno ? trimmed(end) : NULL;
}

static bool parse_list(char *value, unsigned (*bit_of)(const char *word), unsigned *result)
{
    unsigned bits = 0;
    for (char *rest, *word = strtok_r(value, ", \t", &rest); word; word = strtok_r(NULL, ", \t", &rest)) {
        if (!bit_of(word))
            return false;
        bits |= bit_of(word);
    }
    *result = bits;
    return true;
}

static unsigned bit_among(const char *word, const char *const *words)
{
    return (1u << word_number(word, words)) >> 1;
}

static unsigned dump_bit(const char *word)
{
    return bit_among(word, (const char *const[]){"trace", "ir", "opt", "lower", "asm", "exits", NULL});
}

static unsigned perf_bit(const char *word)
{
    return bit_among(word, (const char *const[]){"map", "jitdump", NULL});
}

/* The parsers get a value that is trimmed, in lower case, and no word for "off". */

static bool parse_switch(char *value) /* NOLINT(readability-non-const-parameter): a parser's signature */
{
    return means_on(value);
}

static bool parse_hot(char *value)
{
    uint64_t hits;
    const char *rest = parse_number(value, &hits);
    if (!rest || *rest || hits > INT32_MAX)
        return false;
    settings.public.hot = (uint32_t)hits;
    return true;
}

static bool parse_stress(char *value)
{
    char *seed = strchr(value, ':');
    if (seed) {
        *seed = '\0';
        const char *rest = parse_number(trimmed(seed + 1), &settings.stress_seed);
        if (!rest || *rest)
            return false;
    }
    settings.public.stress = strcmp(trimmed(value), "exits") == 0;
    return settings.public.stress;
}

static bool parse_passes(char *value) /* NOLINT(readability-non-const-parameter): a parser's signature */
{
    return opt_read_passes(value, &settings.disabled_passes);
}

static bool parse_cpu(char *value) /* NOLINT(readability-non-const-parameter): a parser's signature */
{
    target hidden;
    if (target_init(&hidden, NULL, value))
        return false;
    settings.target = hidden;
    return true;
}

static bool parse_code_limit(char *value)
{
    uint64_t amount;
    const char *rest = parse_number(value, &amount);
    unsigned unit =
        rest ? word_number(rest, (const char *const[]){"", "b", "k", "kb", "m", "mb", "g", "gb", NULL}) : 0;
    unsigned shift = (unit - 1) / 2 * 10;
    if (!unit || amount > SIZE_MAX >> shift || amount << shift < MIN_CODE_LIMIT)
        return false;
    settings.code_limit = (size_t)amount << shift;
    return true;
}

static bool parse_dump(char *value)
{
    return parse_list(value, dump_bit, &settings.dump);
}

static unsigned tier_bit(const char *word)
{
    return bit_among(word, (const char *const[]){"baseline", "optimising", NULL});
}

static bool parse_tiers(char *value)
{
    return parse_list(value, tier_bit, &settings.public.tiers);
}

static bool parse_background(char *value) /* NOLINT(readability-non-const-parameter): a parser's signature */
{
    settings.is_background_forced = strcmp(value, "always") == 0;
    return settings.is_background_forced || means_on(value);
}

static bool parse_perf(char *value)
{
    return parse_list(value, perf_bit, &settings.perf);
}

typedef struct variable {
    const char *name, *expected;
    bool (*parse)(char *value);
    bool *is_set, *is_off;
} variable;

static void read_variable(const variable *v)
{
    const char *given = getenv(v->name);
    char copy[MAX_VALUE] = "";
    if (!given)
        return;
    for (size_t i = 0; given[i] && i < sizeof copy - 1; i++)
        copy[i] = (char)(given[i] >= 'A' && given[i] <= 'Z' ? given[i] - 'A' + 'a' : given[i]);
    char *value = trimmed(copy);
    if (means_off(value)) {
        if (v->is_off)
            *v->is_off = true;
    } else if (*value && (strlen(given) >= sizeof copy || !v->parse(value))) {
        fprintf(stderr, "graft: ignoring %s=%.*s: expected %s\n", v->name, (int)strcspn(given, "\r\n"), given,
                v->expected);
    } else if (*value && v->is_set) {
        *v->is_set = true;
    }
}

/* NULL when out of memory. */
static char *joined(const char *folder, const char *rest)
{
    char *path;
    return asprintf(&path, "%s/%s", folder, rest) < 0 ? NULL : path;
}

/* As the XDG Base Directory Specification has it, a relative path there does not count. */
static char *usual_cache_folder(const char *home)
{
    const char *base = secure_getenv("XDG_CACHE_HOME");
    return base && *base == '/' ? joined(base, "graft") : home ? joined(home, ".cache/graft") : NULL;
}

/* A program may change its working folder later. */
static char *named_cache_folder(const char *name, const char *home)
{
    if (*name == '/')
        return strdup(name);
    if (home && *name == '~' && (!name[1] || name[1] == '/'))
        return joined(home, name + 1);
    char *working = getcwd(NULL, 0), *path = working ? joined(working, name) : NULL;
    free(working);
    return path;
}

/* Whoever watches compiling wants all of it to happen. */
static void read_cache_folder(void)
{
    const char *given = secure_getenv("GRAFT_CACHE"), *home = secure_getenv("HOME");
    if (settings.dump || settings.report || settings.public.stress)
        return;
    char *copy = strdup(given ? given : ""), *value = copy ? trimmed(copy) : NULL;
    home = home && *home == '/' ? home : NULL;
    if (value && !means_off(value)) {
        settings.is_cache_named = *value && !means_on(value);
        settings.cache_folder =
            settings.is_cache_named ? named_cache_folder(value, home) : usual_cache_folder(home);
    }
    free(copy);
}

void settings_load(void)
{
    static const variable variables[] = {
        {"GRAFT", "on or off", parse_switch, NULL, &settings.is_off},
        {"GRAFT_HOT", "a number of hits", parse_hot, NULL, NULL},
        {"GRAFT_STRESS", "exits or exits:SEED", parse_stress, NULL, NULL},
        {"GRAFT_OPT", "a list of passes to leave out, such as -fold,-cse", parse_passes, NULL, NULL},
        {"GRAFT_TIERS", "baseline, optimising or both", parse_tiers, NULL, NULL},
        {"GRAFT_BACKGROUND", "on, off or always", parse_background, NULL, &settings.is_background_off},
        {"GRAFT_CPU", "a list of processor features to hide, such as -avx2,-neon", parse_cpu, NULL, NULL},
        {"GRAFT_CODE_LIMIT", "a size of at least 4K, such as 64M", parse_code_limit, NULL, NULL},
        {"GRAFT_DUMP", "a list of trace, ir, opt, lower, asm, exits", parse_dump, NULL, NULL},
        {"GRAFT_VERIFY", "on or off", parse_switch, &settings.verify, NULL},
        {"GRAFT_REPORT", "on or off", parse_switch, &settings.report, NULL},
        {"GRAFT_PERF", "map or jitdump", parse_perf, NULL, NULL},
        {"GRAFT_GDB", "on or off", parse_switch, &settings.gdb, NULL},
    };
    int saved_errno = errno;
    settings.public.size = sizeof settings.public;
    settings.public.tiers = GRAFT_BASELINE | GRAFT_OPTIMISING;
    settings.code_limit = DEFAULT_CODE_LIMIT;
    settings.no_target = target_init(&settings.target, NULL, NULL);
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
        read_variable(&variables[i]);
    read_cache_folder();
    errno = saved_errno;
}
