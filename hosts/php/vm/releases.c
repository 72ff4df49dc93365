/* Library functions are tried, since their changes are often not announced. Opcodes go by the version. */
#include "hosts/php/vm/releases.h"

#include "hosts/php/vm/root_buffer.h"

release_traits this_release;

/* A change is in each later patch release of its two branches, and in all later branches. */
static bool has_change(zend_long running, zend_long first, zend_long first_of_next_branch)
{
    return running >= (running / 100 == first / 100 ? first : first_of_next_branch);
}

typedef enum trial { INTS_BY_REFERENCE, ARRAYS_BY_REFERENCE, GLUE_AND_INTS } trial;

static uint32_t make_arguments(zval *arguments, trial kind)
{
    zval *list = &arguments[kind == GLUE_AND_INTS], element;
    ZVAL_EMPTY_STRING(&arguments[0]);
    array_init(list);
    for (int i = 0; i < 2; i++) {
        ZVAL_LONG(&element, i);
        if (kind == ARRAYS_BY_REFERENCE)
            array_init(&element);
        add_next_index_zval(list, &element);
    }
    if (kind != GLUE_AND_INTS)
        ZVAL_NEW_REF(list, list);
    return 1 + (kind == GLUE_AND_INTS);
}

enum { TRIAL_ROOTS = 8 };

/* A trial has a buffer of its own, so that the collector need not be on and is left as it was. Returns the
 * real one. */
static root_buffer swap_buffer(uintptr_t entries[TRIAL_ROOTS])
{
    root_buffer real = *roots;
    *roots = (root_buffer){.end = 1, .threshold = TRIAL_ROOTS, .capacity = TRIAL_ROOTS};
    roots->entries = entries;
    return real;
}

static bool notes_a_root(const char *name, trial kind)
{
    zend_function *function = zend_hash_str_find_ptr(CG(function_table), name, strlen(name));
    if (!function || function->type != ZEND_INTERNAL_FUNCTION || !root_buffer_is_found())
        return false;
    zval slots[ZEND_CALL_FRAME_SLOT + 2], result;
    zend_execute_data *call = (zend_execute_data *)slots;
    zend_vm_init_call_frame(call, ZEND_CALL_TOP_FUNCTION, function,
                            make_arguments(ZEND_CALL_ARG(call, 1), kind), NULL);
    uintptr_t entries[TRIAL_ROOTS];
    root_buffer real = swap_buffer(entries);
    ZVAL_NULL(&result);
    function->internal_function.handler(call, &result);
    bool has_noted = roots->count > 0;
    zval_ptr_dtor(&result);
    zend_vm_stack_free_args(call);
    *roots = real;
    return has_noted;
}

static bool comparison_notes_a_root(void)
{
    if (!root_buffer_is_found())
        return false;
    zval left, right;
    array_init(&left);
    array_init(&right);
    uintptr_t entries[TRIAL_ROOTS];
    root_buffer real = swap_buffer(entries);
    zend_compare_arrays(&left, &right);
    bool has_noted = roots->count > 0;
    zval_ptr_dtor(&left);
    zval_ptr_dtor(&right);
    *roots = real;
    return has_noted;
}

void releases_look_up(void)
{
    zend_long running = Z_LVAL_P(zend_get_constant_str(ZEND_STRL("PHP_VERSION_ID")));
    root_buffer_find();
    this_release = (release_traits){.sorts_hold_array = notes_a_root("sort", INTS_BY_REFERENCE),
                                    .implode_holds_array = notes_a_root("implode", GLUE_AND_INTS),
                                    .shift_holds_element = notes_a_root("array_shift", ARRAYS_BY_REFERENCE),
                                    .pop_holds_element = notes_a_root("array_pop", ARRAYS_BY_REFERENCE),
                                    .comparison_holds_arrays = comparison_notes_a_root(),
                                    .count_holds_object = has_change(running, 80421, 80506),
                                    .result_check_unwraps = has_change(running, 80423, 80508)};
}
