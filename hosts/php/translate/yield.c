/* yield: the region stores the value and key in its generator, makes its frame true, and returns. */
#include "hosts/php/translate/oplines.h"
#include "hosts/php/translate/ownership.h"
#include "hosts/php/translate/places.h"
#include "hosts/php/translate/values.h"
#include "hosts/php/vm/layouts.h"

#include <Zend/zend_generators.h>

#define FIELD(name) offsetof(zend_generator, name)

static value count_key(translation *t, graft_value generator, value key)
{
    graft_value largest = load(t, GRAFT_PTR, generator, FIELD(largest_used_integer_key), ELEMENTS);
    if (operand_kind(t, SECOND) == IS_UNUSED) {
        largest = op2k(t, GRAFT_ADD, largest, 1);
        key = scalar(t, TYPE_INTEGER, largest);
    } else if (key.type == TYPE_INTEGER || key.type == TYPE_ANY) {
        largest = pick(t, has_type(t, key.tag, TYPE_INTEGER), op2(t, GRAFT_SMAX, largest, pointer_of(t, key)),
                       largest);
    }
    store(t, generator, FIELD(largest_used_integer_key), largest, ELEMENTS);
    return key;
}

static value read_optional(translation *t, channel which)
{
    return operand_kind(t, which) == IS_UNUSED ? scalar(t, TYPE_NULL, 0) : read_operand(t, which, MOVING);
}

bool translate_yield(translation *t)
{
    if ((t->unit->body.fn_flags & ZEND_ACC_RETURN_REFERENCE) || t->unit->shape.call_at[t->pc])
        return false;
    value yielded = read_optional(t, FIRST), key = read_optional(t, SECOND);
    if (!is_usable(yielded) || !is_usable(key))
        return false;
    graft_value generator =
        load_fixed(t, GRAFT_PTR, t->root_frame, offsetof(zend_execute_data, return_value));
    require(t,
            negation(t, has_bits(t, load(t, GRAFT_I8, generator, FIELD(flags), GLOBALS),
                                 ZEND_GENERATOR_FORCED_CLOSE)),
            "a generator that is being closed yields");
    place value_place = heap_place(generator, FIELD(value), ELEMENTS);
    place key_place = heap_place(generator, FIELD(key), ELEMENTS);
    settle_borrowed(t);
    empty_place(t, value_place);
    empty_place(t, key_place);
    store_value(t, value_place, own(t, yielded));
    store_value(t, key_place, own(t, count_key(t, generator, key)));

    bool receives = t->opline->result_type != IS_UNUSED;
    set_result(t, scalar(t, TYPE_NULL, 0));
    store(t, generator, FIELD(send_target),
          receives ? slot_address(t, slot_of(t, t->opline->result)) : word(t, 0), GLOBALS);
    graft->write_slots(t->builder, 0, UINT32_MAX);
    store(t, t->root_frame, offsetof(zend_execute_data, opline), pointer(t, t->opline + 1 - GENERATOR_LAG),
          FRAMES);
    graft->ret(t->builder, (graft_value[]){i32(t, REGION_YIELDED)});
    return true;
}
