/* yield: the region stores the value and key in its generator, makes its frame true, and returns. */
#include "hosts/php/translate/translate.h"

#include <Zend/zend_generators.h>

#define FIELD(name) offsetof(zend_generator, name)

/* The place is left null, so that the interpreter can start the opline again. */
static void let_go(place held)
{
    release(
        (value){.payload = load(GRAFT_I64, held.address, held.offset, held.aliases), .tag = load_tag(held)});
    store_value(held, scalar(TYPE_NULL, 0));
}

static value count_key(graft_value generator, value key)
{
    graft_value largest = load(GRAFT_PTR, generator, FIELD(largest_used_integer_key), ELEMENTS);
    if (operand_kind(SECOND) == IS_UNUSED) {
        largest = op2k(GRAFT_ADD, largest, 1);
        key = scalar(TYPE_INTEGER, largest);
    } else if (key.type == TYPE_INTEGER || key.type == TYPE_ANY) {
        largest = pick(has_type(key.tag, TYPE_INTEGER), op2(GRAFT_SMAX, largest, pointer_of(key)), largest);
    }
    store(generator, FIELD(largest_used_integer_key), largest, ELEMENTS);
    return key;
}

static value read_optional(channel which)
{
    return operand_kind(which) == IS_UNUSED ? scalar(TYPE_NULL, 0) : read_operand(which, MOVING);
}

bool translate_yield(void)
{
    if (!KNOWS_GENERATORS || (here.unit->body.fn_flags & ZEND_ACC_RETURN_REFERENCE) ||
        here.unit->shape.oplines[here.pc].call)
        return false;
    value yielded = read_optional(FIRST), key = read_optional(SECOND);
    if (!is_usable(yielded) || !is_usable(key))
        return false;
    graft_value generator = load_fixed(GRAFT_PTR, here.root_frame, offsetof(zend_execute_data, return_value));
    require(negation(has_bits(load(GRAFT_I8, generator, FIELD(flags), GLOBALS), ZEND_GENERATOR_FORCED_CLOSE)),
            "a generator that is being closed yields");
    place value_place = heap_place(generator, FIELD(value), ELEMENTS);
    place key_place = heap_place(generator, FIELD(key), ELEMENTS);
    settle_borrowed();
    let_go(value_place);
    let_go(key_place);
    store_value(value_place, own(yielded));
    store_value(key_place, own(count_key(generator, key)));

    bool receives = here.opline->result_type != IS_UNUSED;
    set_result(scalar(TYPE_NULL, 0));
    store(generator, FIELD(send_target), receives ? slot_address(slot_of(here.opline->result)) : word(0),
          GLOBALS);
    graft->write_slots(here.builder, 0, UINT32_MAX);
    store(here.root_frame, offsetof(zend_execute_data, opline), pointer(here.opline + 1), FRAMES);
    graft->ret(here.builder, (graft_value[]){i32(REGION_YIELDED)});
    return true;
}
