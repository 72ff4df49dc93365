/* Once a script has called setlocale(), PHP finds a compiled pattern under the locale's name and the
 * pattern's text, which it joins and hashes at each call. These shortcuts remember what it found. */
#include "hosts/php/attach/shortcuts.h"
#include "hosts/php/runtime/strings.h"

#include <ext/pcre/php_pcre.h>
#include <ext/standard/basic_functions.h>

enum { KNOWN_PATTERNS = 256 };

/* Holds a reference to each. */
typedef struct known_pattern {
    zend_string *text, *locale;
    pcre_cache_entry *compiled;
} known_pattern;

static PER_THREAD known_pattern *known;

static void forget(const known_pattern *old)
{
    if (!old->compiled)
        return;
    php_pcre_pce_decref(old->compiled);
    zend_string_release(old->text);
    zend_string_release(old->locale);
}

void patterns_end_request(void)
{
    for (size_t at = 0; known && at < KNOWN_PATTERNS; at++)
        forget(&known[at]);
    free(known);
    known = NULL;
}

/* Compiling may warn, and an error handler do anything. */
static zend_never_inline pcre_cache_entry *learn(known_pattern *place, zend_string *text)
{
    known_pattern new = {zend_string_copy(text), zend_string_copy(BG(ctype_string)), NULL};
    new.compiled = pcre_get_compiled_regex_cache(text);
    if (!new.compiled) {
        zend_string_release(new.text);
        zend_string_release(new.locale);
        return NULL;
    }
    php_pcre_pce_incref(new.compiled);
    forget(place);
    *place = new;
    return new.compiled;
}

/* Returns a reference, or NULL after a warning. */
static pcre_cache_entry *acquire(zend_string *text)
{
    if (!known)
        known = pecalloc(KNOWN_PATTERNS, sizeof *known, true);
    zend_ulong hash = string_hash(text);
    known_pattern *place = &known[(hash ^ hash >> 8 ^ hash >> 16) % KNOWN_PATTERNS];
    bool is_known = place->locale == BG(ctype_string) && zend_string_equals(place->text, text);
    pcre_cache_entry *compiled = is_known ? place->compiled : learn(place, text);
    if (compiled)
        php_pcre_pce_incref(compiled);
    return compiled;
}

/* `types` has a letter for each parameter: s for a string, i for an int, and & for a reference. */
static zend_always_inline bool takes(zend_execute_data *call, uint32_t least, const char *types)
{
    uint32_t count = ZEND_CALL_NUM_ARGS(call);
    if (!BG(ctype_string) || count < least || count > strlen(types) || !has_plain_arguments(call, count))
        return false;
    for (uint32_t at = 0; at < count; at++)
        if (Z_TYPE_P(ZEND_CALL_ARG(call, at + 1)) != (types[at] == 's'   ? IS_STRING
                                                      : types[at] == 'i' ? IS_LONG
                                                                         : IS_REFERENCE))
            return false;
    return true;
}

static zend_string *text_at(zend_execute_data *call, uint32_t position)
{
    return Z_STR_P(ZEND_CALL_ARG(call, position));
}

static zend_long number_at(zend_execute_data *call, uint32_t position, zend_long otherwise)
{
    return position <= ZEND_CALL_NUM_ARGS(call) ? Z_LVAL_P(ZEND_CALL_ARG(call, position)) : otherwise;
}

static bool match(zend_execute_data *call, zval *return_value, bool finds_all)
{
    if (!takes(call, 2, "ss&ii") || number_at(call, 5, 0) == ZEND_LONG_MIN)
        return false;
    pcre_cache_entry *compiled = acquire(text_at(call, 1));
    if (!compiled) {
        RETVAL_FALSE;
        return true;
    }
    zval *groups = ZEND_CALL_NUM_ARGS(call) >= 3 ? ZEND_CALL_ARG(call, 3) : NULL;
    php_pcre_match_impl(compiled, text_at(call, 2), return_value, groups, finds_all,
#if PHP_VERSION_ID < 80400
                        ZEND_CALL_NUM_ARGS(call) >= 4,
#endif
                        number_at(call, 4, 0), number_at(call, 5, 0));
    php_pcre_pce_decref(compiled);
    return true;
}

SHORTCUT(match_first)
{
    return match(call, return_value, false);
}

SHORTCUT(match_all)
{
    return match(call, return_value, true);
}

SHORTCUT(replace)
{
    if (!takes(call, 3, "sssi&"))
        return false;
    zend_string *subject = text_at(call, 3), *replaced = NULL;
    pcre_cache_entry *compiled = acquire(text_at(call, 1));
    size_t count = 0;
    if (compiled) {
        replaced = php_pcre_replace_impl(compiled, subject, ZSTR_VAL(subject), ZSTR_LEN(subject),
                                         text_at(call, 2), (size_t)number_at(call, 4, -1), &count);
        php_pcre_pce_decref(compiled);
    }
    if (replaced)
        RETVAL_STR(replaced);
    else
        RETVAL_NULL();
    if (ZEND_CALL_NUM_ARGS(call) == 5)
        ZEND_TRY_ASSIGN_REF_LONG(ZEND_CALL_ARG(call, 5), (zend_long)count);
    return true;
}

SHORTCUT(split)
{
    if (!takes(call, 2, "ssii"))
        return false;
    pcre_cache_entry *compiled = acquire(text_at(call, 1));
    if (!compiled) {
        RETVAL_FALSE;
        return true;
    }
    php_pcre_split_impl(compiled, text_at(call, 2), return_value, number_at(call, 3, -1),
                        number_at(call, 4, 0));
    php_pcre_pce_decref(compiled);
    return true;
}

/* clang-format off */
#define SHORTCUTS(each) \
    each(preg_match, match_first) each(preg_match_all, match_all) each(preg_replace, replace) each(preg_split, split)
/* clang-format on */

SHORTCUTS(DEFINE_OVERRIDE)

void override_regex_functions(bool on)
{
    SHORTCUTS(SWAP_OVERRIDE)
}
