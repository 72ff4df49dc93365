/* Internal functions that, given the right arguments, neither warn, throw nor call back, and change none of
 * them. Nothing can look at the caller's frames meanwhile, so these are called with its slots still in
 * registers, and with arguments that it has only borrowed. */
#include "hosts/php/translate/arrays.h"
#include "hosts/php/translate/builtins.h"
#include "hosts/php/translate/frames.h"
#include "hosts/php/translate/helpers.h"
#include "hosts/php/translate/interrupts.h"
#include "hosts/php/translate/ownership.h"
#include "hosts/php/translate/roots.h"
#include "hosts/php/translate/strings.h"
#include "hosts/php/translate/values.h"

/* What else the arguments must meet. */
typedef enum proviso {
    NONE,
    FIRST_NOT_EMPTY,
    LAST_NOT_EMPTY,
    LAST_NOT_NEGATIVE,
    LAST_WITHIN_FIRST, /* an offset in a string */
    LAST_HAS_NO_RANGE, /* a literal list of characters */
    LAST_IS_TRUE,
    ROOM_FOR_ROOTS, /* each later element may overwrite one, which the cycle collector then hears of */
    IN_ORDER
} proviso;

typedef struct quiet_function {
    const char *name;
    const char *parameters; /* for arguments_fit() */
    value_type result;
    proviso proviso;
} quiet_function;

/* clang-format off */
static const quiet_function quiet_functions[] = {
    {"addslashes", "s", TYPE_STRING, NONE},
    {"array_diff_key", "aa", TYPE_ARRAY, NONE},
    {"array_intersect_key", "aa", TYPE_ARRAY, NONE},
    {"array_is_list", "a", TYPE_BOOLEAN, NONE},
    {"array_key_first", "a", TYPE_ANY, NONE},
    {"array_key_last", "a", TYPE_ANY, NONE},
    {"array_keys", "a", TYPE_ARRAY, NONE},
#if PHP_VERSION_ID < 80300 /* later these change an array in place if its count is 1, as a borrowed one's may be */
    {"array_merge", "aa", TYPE_ARRAY, ROOM_FOR_ROOTS},
    {"array_merge", "aaa", TYPE_ARRAY, ROOM_FOR_ROOTS},
    {"array_replace", "aa", TYPE_ARRAY, ROOM_FOR_ROOTS},
#endif
    {"array_reverse", "a", TYPE_ARRAY, NONE},
    {"array_slice", "ai", TYPE_ARRAY, NONE},
    {"array_slice", "aii", TYPE_ARRAY, NONE},
    {"array_values", "a", TYPE_ARRAY, NONE},
    {"base64_encode", "s", TYPE_STRING, NONE},
    {"bin2hex", "s", TYPE_STRING, NONE},
    {"crc32", "s", TYPE_INTEGER, NONE},
    {"ctype_alnum", "s", TYPE_BOOLEAN, NONE},
    {"ctype_alpha", "s", TYPE_BOOLEAN, NONE},
    {"ctype_digit", "s", TYPE_BOOLEAN, NONE},
    {"ctype_lower", "s", TYPE_BOOLEAN, NONE},
    {"ctype_punct", "s", TYPE_BOOLEAN, NONE},
    {"ctype_space", "s", TYPE_BOOLEAN, NONE},
    {"ctype_upper", "s", TYPE_BOOLEAN, NONE},
    {"ctype_xdigit", "s", TYPE_BOOLEAN, NONE},
    {"current", "a", TYPE_ANY, NONE},
    {"decbin", "i", TYPE_STRING, NONE},
    {"dechex", "i", TYPE_STRING, NONE},
    {"deg2rad", "n", TYPE_FLOAT, NONE},
    {"dirname", "s", TYPE_STRING, NONE},
    {"explode", "ss", TYPE_ARRAY, FIRST_NOT_EMPTY},
    {"explode", "ssi", TYPE_ARRAY, FIRST_NOT_EMPTY},
    {"fdiv", "nn", TYPE_FLOAT, NONE},
    {"function_exists", "s", TYPE_BOOLEAN, NONE},
    {"gettype", "?", TYPE_STRING, NONE},
    {"in_array", "ia?", TYPE_BOOLEAN, LAST_IS_TRUE},
    {"in_array", "oa?", TYPE_BOOLEAN, LAST_IS_TRUE},
    {"in_array", "sa?", TYPE_BOOLEAN, LAST_IS_TRUE},
    {"is_nan", "n", TYPE_BOOLEAN, NONE},
    {"is_numeric", "?", TYPE_BOOLEAN, NONE},
    {"key", "a", TYPE_ANY, NONE},
    {"lcfirst", "s", TYPE_STRING, NONE},
    {"ltrim", "s", TYPE_STRING, NONE},
    {"ltrim", "ss", TYPE_STRING, LAST_HAS_NO_RANGE},
    {"md5", "s", TYPE_STRING, NONE},
    {"mt_getrandmax", "", TYPE_INTEGER, NONE},
    {"mt_rand", "", TYPE_INTEGER, NONE},
    {"mt_rand", "ii", TYPE_INTEGER, IN_ORDER},
    {"pi", "", TYPE_FLOAT, NONE},
    {"preg_quote", "s", TYPE_STRING, NONE},
    {"preg_quote", "ss", TYPE_STRING, NONE},
    {"rand", "", TYPE_INTEGER, NONE},
    {"rand", "ii", TYPE_INTEGER, NONE},
    {"rawurlencode", "s", TYPE_STRING, NONE},
    {"round", "n", TYPE_FLOAT, NONE},
    {"round", "ni", TYPE_FLOAT, NONE},
    {"rtrim", "s", TYPE_STRING, NONE},
    {"rtrim", "ss", TYPE_STRING, LAST_HAS_NO_RANGE},
    {"spl_object_hash", "o", TYPE_STRING, NONE},
    {"spl_object_id", "o", TYPE_INTEGER, NONE},
    {"str_contains", "ss", TYPE_BOOLEAN, NONE},
    {"str_ends_with", "ss", TYPE_BOOLEAN, NONE},
    {"str_repeat", "si", TYPE_STRING, LAST_NOT_NEGATIVE},
    {"str_replace", "sss", TYPE_STRING, NONE},
    {"str_split", "s", TYPE_ARRAY, NONE},
    {"str_starts_with", "ss", TYPE_BOOLEAN, NONE},
    {"strcasecmp", "ss", TYPE_INTEGER, NONE},
    {"strcmp", "ss", TYPE_INTEGER, NONE},
    {"strcspn", "ss", TYPE_INTEGER, NONE},
    {"strcspn", "ssi", TYPE_INTEGER, NONE},
    {"strcspn", "ssii", TYPE_INTEGER, NONE},
    {"stripos", "ss", TYPE_ANY, NONE},
    {"strncasecmp", "ssi", TYPE_INTEGER, LAST_NOT_NEGATIVE},
    {"strncmp", "ssi", TYPE_INTEGER, LAST_NOT_NEGATIVE},
    {"strpbrk", "ss", TYPE_ANY, LAST_NOT_EMPTY},
    {"strpos", "ss", TYPE_ANY, NONE},
    {"strpos", "ssi", TYPE_ANY, LAST_WITHIN_FIRST},
    {"strrev", "s", TYPE_STRING, NONE},
    {"strrpos", "ss", TYPE_ANY, NONE},
    {"strspn", "ss", TYPE_INTEGER, NONE},
    {"strspn", "ssi", TYPE_INTEGER, NONE},
    {"strspn", "ssii", TYPE_INTEGER, NONE},
    {"strstr", "ss", TYPE_ANY, NONE},
    {"strstr", "ssb", TYPE_ANY, NONE},
    {"strtoupper", "s", TYPE_STRING, NONE},
    {"strtr", "sss", TYPE_STRING, NONE},
    {"substr_count", "ss", TYPE_INTEGER, LAST_NOT_EMPTY},
    {"trim", "s", TYPE_STRING, NONE},
    {"trim", "ss", TYPE_STRING, LAST_HAS_NO_RANGE},
    {"ucfirst", "s", TYPE_STRING, NONE},
    {"urlencode", "s", TYPE_STRING, NONE},
};
/* clang-format on */

static const quiet_function *find_quiet_function(const char *name, const value *arguments, uint32_t count)
{
    for (size_t i = 0; i < sizeof quiet_functions / sizeof *quiet_functions; i++)
        if (strcmp(quiet_functions[i].name, name) == 0 &&
            arguments_fit(quiet_functions[i].parameters, arguments, count))
            return &quiet_functions[i];
    return NULL;
}

static graft_value has_no_range(translation *t, value characters)
{
    const zend_string *known = constant_pointer(t, characters.payload);
    return i32(t, known && !zend_memnstr(ZSTR_VAL(known), "..", 2, ZSTR_VAL(known) + ZSTR_LEN(known)));
}

static graft_value count_later_elements(translation *t, const value *arguments, uint32_t count)
{
    graft_value total = word(t, 0);
    for (uint32_t i = 1; i < count; i++)
        total = op2(t, GRAFT_ADD, total, array_length(t, arguments[i]));
    return total;
}

static graft_value meets(translation *t, proviso needed, const value *arguments, uint32_t count)
{
    if (needed == NONE || count == 0)
        return i32(t, 1);
    value first = arguments[0], last = arguments[count - 1];
    switch (needed) {
    case FIRST_NOT_EMPTY: return op2k(t, GRAFT_NE, string_length(t, first), 0);
    case LAST_NOT_EMPTY: return op2k(t, GRAFT_NE, string_length(t, last), 0);
    case LAST_NOT_NEGATIVE: return op2k(t, GRAFT_SGE, last.payload, 0);
    case LAST_WITHIN_FIRST: return op2(t, GRAFT_ULE, last.payload, string_length(t, first));
    case LAST_HAS_NO_RANGE: return has_no_range(t, last);
    case LAST_IS_TRUE: return op2k(t, GRAFT_EQ, last.tag, IS_TRUE);
    case ROOM_FOR_ROOTS: return has_room_for_roots(t, count_later_elements(t, arguments, count));
    default: return op2(t, GRAFT_SLE, first.payload, last.payload);
    }
}

/* The stores go past the cache of slots, so that they settle nothing. The context is about to
 * be forgotten. */
static value run(translation *t, const zend_function *function, graft_value context, const value *arguments,
                 uint32_t count, value_type type)
{
    graft_value frame = op2k(t, GRAFT_ADD, context, CONTEXT_SLOTS * sizeof(zval)), result = context;
    prepare_allocation(t);
    for (uint32_t i = 0; i < count; i++)
        store_in_frame(t, op2k(t, GRAFT_ADD, context, (ARGUMENTS_OFFSET + i) * (int64_t)sizeof(zval)),
                       arguments[i]);
    store(t, frame, offsetof(zend_execute_data, func), pointer(t, function), FRAMES);
    store(t, frame, offsetof(zend_execute_data, This.value), word(t, 0), FRAMES);
    store(t, frame, offsetof(zend_execute_data, This.u1.type_info), i32(t, ZEND_CALL_NESTED_FUNCTION),
          FRAMES);
    store(t, frame, offsetof(zend_execute_data, This.u2.num_args), i32(t, count), FRAMES);
    store(t, frame, offsetof(zend_execute_data, prev_execute_data), allocating_frame(t), FRAMES);
    store_in_frame(t, result, scalar(t, TYPE_NULL, 0));
    set_current_frame(t, frame);
    CALL_AT(t, QUIET_FUNCTION, pointer(t, (void *)function->internal_function.handler), frame, result);
    set_current_frame(t, t->root_frame);

    const graft_slot_type *layout = &value_types[type];
    value returned = scalar(
        t, type, layout->payload_type == GRAFT_VOID ? 0 : load(t, layout->payload_type, result, 0, FRAMES));
    if (layout->mask != UINT32_MAX)
        returned.tag = load(t, GRAFT_I32, result, offsetof(zval, u1.type_info), FRAMES);
    return returned;
}

value call_quietly(translation *t, const zend_function *function, graft_value context, const value *arguments,
                   uint32_t count)
{
    const quiet_function *found =
        find_quiet_function(ZSTR_VAL(function->common.function_name), arguments, count);
    graft_value is_quiet = found ? meets(t, found->proviso, arguments, count) : i32(t, 0);
    /* Only the VM can release an array that nobody takes. */
    if (is_false(t, is_quiet) || (found->result == TYPE_ARRAY && t->opline->result_type == IS_UNUSED))
        return scalar(t, TYPE_UNDEFINED, 0);
    for (uint32_t i = 0; i < count; i++)
        if (!outlives_temporary(t, arguments[i]))
            return scalar(t, TYPE_UNDEFINED, 0);
    require(t, is_quiet, "a built-in function gets an unusual argument");
    value result = run(t, function, context, arguments, count, found->result);
    for (uint32_t i = 0; i < count; i++)
        drop(t, arguments[i]);
    return result;
}
