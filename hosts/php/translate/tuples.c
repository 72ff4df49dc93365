/* Describes tuples to the core's escape analysis, which then keeps them in registers. Other arrays are always
 * made in their place: one that was made later could reach the memory limit at another line than in stock. */
#include "hosts/php/translate/tuples.h"

#include "hosts/php/translate/arrays.h"
#include "hosts/php/translate/consumers.h"
#include "hosts/php/translate/helpers.h"
#include "hosts/php/translate/ownership.h"
#include "hosts/php/translate/places.h"

#define FIELD(name) offsetof(zend_array, name)
#define LONGEST_TUPLE 4

static void describe(translation *t, graft_value array, size_t offset, graft_value initial,
                     graft_aliases aliases)
{
    graft->store(t->builder, array, (int32_t)offset, initial, aliases, GRAFT_INITIAL);
}

graft_value start_tuple(translation *t)
{
    uint32_t length = t->opline->extended_value >> ZEND_ARRAY_SIZE_SHIFT;
    const zend_op *consumer =
        t->is_baseline || length > LONGEST_TUPLE ? NULL : final_consumer(t, t->depth, t->opline);
    if (!consumer || consumer->opcode != ZEND_FETCH_LIST_R)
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

bool free_tuple(translation *t, value freed)
{
    uint32_t length = freed.type == TYPE_ARRAY ? origin_of(t, freed.payload).tuple_length : 0;
    if (!length || freed.mark != OWNED || !saw(t, SAW_LAST_REFERENCE))
        return false;
    graft_value array = freed.payload;
    require(t, op2k(t, GRAFT_EQ, count_of(t, array), 1), "a tuple is shared now");
    expect(t, may_leak(t, array), "the cycle collector has heard of a tuple");
    require(t,
            op2(t, GRAFT_AND, is_packed(t, array),
                op2k(t, GRAFT_EQ, array_field(t, array, FIELD(nNumUsed)), length)),
            "a tuple has changed");
    settle_borrowed(t);
    graft_value elements = array_field(t, array, FIELD(arData));
    for (uint32_t i = 0; i < length; i++)
        empty_place(t, heap_place(elements, i * sizeof(zval), ELEMENTS));
    CALL(t, FREE_TUPLE, array);
    forget_slot(t, freed.temporary - 1);
    return true;
}
