/* Compares lists of scalars. A tuple is compared element by element in line, so that it need not be made. */
#include "hosts/php/translate/ordering.h"

#include "hosts/php/runtime/ordering.h"
#include "hosts/php/translate/arrays.h"
#include "hosts/php/translate/control.h"
#include "hosts/php/translate/helpers.h"
#include "hosts/php/translate/ownership.h"
#include "hosts/php/translate/roots.h"
#include "hosts/php/translate/tuples.h"
#include "hosts/php/vm/releases.h"

static value element_of(translation *t, value list, uint32_t index)
{
    place held = list_place(t, list, index);
    return (value){.payload = load(t, GRAFT_I64, held.address, held.offset, held.aliases),
                   .tag = load_tag(t, held)};
}

static graft_value order_elements(translation *t, value left, value right, bool is_strict)
{
    graft_value one = pointer_of(t, left), other = pointer_of(t, right);
    graft_variable order =
        variable_of(t, op2(t, GRAFT_SUB, op2(t, GRAFT_SGT, one, other), op2(t, GRAFT_SLT, one, other)));
    graft_value are_integers =
        op2(t, GRAFT_AND, has_type(t, left.tag, TYPE_INTEGER), has_type(t, right.tag, TYPE_INTEGER));
    graft_block after = when(t, negation(t, are_integers), GRAFT_EVEN);
    set(t, order,
        CALL(t, ORDER_SCALARS, left.tag, left.payload, right.tag, right.payload, i32(t, is_strict)));
    require(t, op2k(t, GRAFT_NE, get(t, order), ORDER_UNKNOWN), "an element is hard to compare now");
    end_when(t, after);
    return get(t, order);
}

/* Whether the array is a list of that length. A tuple is also guarded to hold nothing whose release could
 * exit. */
static bool has_length(translation *t, value list, uint32_t length)
{
    if (!tuple_length(t, list))
        return decide(
            t,
            op2(t, GRAFT_AND, is_packed(t, list.payload), op2k(t, GRAFT_EQ, array_length(t, list), length)),
            true, true, NULL);
    require_intact_tuple(t, list);
    for (uint32_t i = 0; i < tuple_length(t, list); i++)
        require(t, op2k(t, GRAFT_ULE, op2k(t, GRAFT_AND, element_of(t, list, i).tag, Z_TYPE_MASK), IS_STRING),
                "a tuple holds more than scalars");
    return tuple_length(t, list) == length;
}

static graft_value order_in_line(translation *t, value left, value right, uint32_t length, bool is_strict)
{
    if (!has_length(t, left, length) || !has_length(t, right, length))
        return 0;
    graft_variable order = variable_of(t, i32(t, 0));
    graft_block decided = graft->block(t->builder, false);
    for (uint32_t i = 0; i < length; i++) {
        unless_jump(t, op2k(t, GRAFT_EQ, get(t, order), 0), decided, GRAFT_EVEN);
        set(t, order, order_elements(t, element_of(t, left, i), element_of(t, right, i), is_strict));
    }
    end_when(t, decided);
    return get(t, order);
}

static graft_value order_by_helper(translation *t, value left, value right, bool is_strict)
{
    graft_value order = CALL(t, ORDER_LISTS, left.payload, right.payload, i32(t, is_strict));
    return decide(t, op2k(t, GRAFT_NE, order, ORDER_UNKNOWN), true, true, NULL) ? order : 0;
}

static void drop_list(translation *t, value list)
{
    uint32_t length = tuple_length(t, list);
    for (uint32_t i = 0; i < length; i++)
        drop(t, element_of(t, list, i));
    (length ? free_emptied_tuple : drop)(t, list);
}

static bool can_drop(translation *t, value list)
{
    return tuple_length(t, list) || outlives_temporary(t, list);
}

void note_compared_arrays(translation *t, value left, value right)
{
    if (!this_release.comparison_holds_arrays)
        return;
    graft_block after = when(t, op2(t, GRAFT_NE, left.payload, right.payload), GRAFT_LIKELY);
    note_as_root(t, left);
    note_as_root(t, right);
    end_when(t, after);
}

graft_value order_arrays(translation *t, value left, value right, bool is_strict, bool keeps_left)
{
    uint32_t length = MAX(tuple_length(t, left), tuple_length(t, right));
    if ((length && !is_strict && this_release.comparison_holds_arrays) ||
        (!keeps_left && !can_drop(t, left)) || !can_drop(t, right))
        return 0;
    graft_value order = length ? order_in_line(t, left, right, length, is_strict)
                               : order_by_helper(t, left, right, is_strict);
    if (!order)
        return 0;
    if (!is_strict)
        note_compared_arrays(t, left, right);
    if (!keeps_left)
        drop_list(t, left);
    drop_list(t, right);
    return order;
}
