/* Packs the tests of elements by which the loop may be left, into one vector. A trip goes on only if they
 * hold in all its iterations; otherwise the scalar loop finds the one that fails. */
#include "core/vectorise/loop.h"

enum { TEST_COST = 2 };

/* In lanes as wide as the elements, and in the order of their addresses, so that loads need no shuffle. */
static void pack_condition(vector_loop *l, const condition *own)
{
    const loop_value *element = loop_value_of(l, loop_value_of(l, own->test)->widest_element);
    ir_type lane_type = ir_integer_shape(ir_type_of(l->function, element->ref));
    bool descends = l->streams[element->stream].form.step < 0;
    uint32_t count = VECTOR_BYTES / ir_types[lane_type].size;
    for (uint32_t first = 0; first < l->copies && !l->is_refused; first += count) {
        node_id lanes[VECTOR_BYTES];
        for (uint32_t i = 0; i < count; i++) {
            uint32_t copy = (first + i) % l->copies;
            lanes[i] = own->holds[descends ? l->copies - 1 - copy : copy];
        }
        pack_id more = pack_lanes(l, lanes, lane_type);
        l->all_hold = l->all_hold ? pack_operation(l, IR_AND, GRAFT_I8, GRAFT_I8, l->all_hold, more) : more;
    }
}

void pack_conditions(vector_loop *l)
{
    for (const condition *own = l->conditions; own < l->conditions + l->condition_count; own++)
        pack_condition(l, own);
    l->cost += l->condition_count ? TEST_COST : 0;
}
