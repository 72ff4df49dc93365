/* Describes tuples to the core's escape analysis, which then keeps them in registers. Other arrays are always
 * made in their place: one that was made later could reach the memory limit at another line than in stock. */
#include "hosts/php/translate/tuples.h"

#include "hosts/php/translate/arrays.h"
#include "hosts/php/translate/consumers.h"
#include "hosts/php/translate/helpers.h"
#include "hosts/php/translate/ownership.h"
#include "hosts/php/translate/places.h"
#include "hosts/php/vm/releases.h"

#define FIELD(name) offsetof(zend_array, name)
#define LONGEST_TUPLE 4

static void describe(translation *t, graft_value array, size_t offset, graft_value initial,
                     graft_aliases aliases)
{
    graft->store(t->builder, array, (int32_t)offset, initial, aliases, GRAFT_INITIAL);
}

static bool takes_apart(const zend_op *consumer)
{
    switch (consumer->opcode) {
    case ZEND_FETCH_LIST_R:
    case ZEND_IS_IDENTICAL:
    case ZEND_IS_NOT_IDENTICAL: return true;
    case ZEND_IS_EQUAL:
    case ZEND_IS_NOT_EQUAL:
    case ZEND_IS_SMALLER:
    case ZEND_IS_SMALLER_OR_EQUAL:
    case ZEND_SPACESHIP: return !this_release.comparison_holds_arrays;
    default: return false;
    }
}

graft_value start_tuple(translation *t)
{
    uint32_t length = t->opline->extended_value >> ZEND_ARRAY_SIZE_SHIFT;
    const zend_op *consumer =
        t->is_baseline || length > LONGEST_TUPLE ? NULL : final_consumer(t, t->depth, t->opline);
    if (!consumer || !takes_apart(consumer))
        return 0;
    graft_value array = CALL(t, NEW_TUPLE, i32(t, length));
    describe(t, array, FIELD(gc.refcount), i32(t, 1), COUNTS);
    describe(t, array, FIELD(gc.u.type_info), i32(t, GC_ARRAY), ROOTS);
    describe(t, array, FIELD(u.flags), i32(t, HASH_FLAG_PACKED | HASH_FLAG_STATIC_KEYS), TABLES);
    describe(t, array, FIELD(nNumUsed), i32(t, 0), TABLES);
    describe(t, array, FIELD(nNumOfElements), i32(t, 0), TABLES);
    describe(t, array, FIELD(nNextFreeElement), word(t, 0), TABLES);
    graft_value elements = graft->load(t->builder, GRAFT_PTR, array, FIELD(arData), TABLES, GRAFT_INITIAL);
    /* Only what is stored before the next branch counts as a field. */
    for (uint32_t i = 0; i < length; i++)
        store_value(t, heap_place(elements, i * sizeof(zval), ELEMENTS),
                    (value){.payload = i64(t, 0), .tag = i32(t, IS_UNDEF)});
    remember(t, (origin){.pointer = array, .tuple_length = length});
    return array;
}

uint32_t tuple_length(translation *t, value held)
{
    bool dies = held.type == TYPE_ARRAY && held.temporary && held.mark == OWNED && saw(t, SAW_LAST_REFERENCE);
    return dies ? origin_of(t, held.payload).tuple_length : 0;
}

void require_intact_tuple(translation *t, value tuple)
{
    graft_value array = tuple.payload;
    require(t, op2k(t, GRAFT_EQ, count_of(t, array), 1), "a tuple is shared now");
    expect(t, may_leak(t, array), "the cycle collector has heard of a tuple");
    require(t,
            op2(t, GRAFT_AND, is_packed(t, array),
                op2k(t, GRAFT_EQ, array_field(t, array, FIELD(nNumUsed)), tuple_length(t, tuple))),
            "a tuple has changed");
}

place list_place(translation *t, value list, uint32_t index)
{
    return heap_place(array_field(t, list.payload, FIELD(arData)), index * sizeof(zval), ELEMENTS);
}

void free_emptied_tuple(translation *t, value tuple)
{
    CALL(t, FREE_TUPLE, tuple.payload);
    forget_slot(t, tuple.temporary - 1);
}

bool free_tuple(translation *t, value freed)
{
    uint32_t length = tuple_length(t, freed);
    if (!length)
        return false;
    require_intact_tuple(t, freed);
    settle_borrowed(t);
    for (uint32_t i = 0; i < length; i++)
        empty_place(t, list_place(t, freed, i));
    free_emptied_tuple(t, freed);
    return true;
}
