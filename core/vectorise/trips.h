/* What the vectoriser and the revectoriser share: finding loops, and putting a faster one in front of each,
 * behind its checks. That frame counts the trips, and steps the induction variables and the streams. */
#ifndef CORE_VECTORISE_TRIPS_H
#define CORE_VECTORISE_TRIPS_H

#include "core/vectorise/checks.h"

/* `values` are by the header's parameters. A hook sets those that are no induction variables. */
typedef struct loop_kind {
    /* Surveys the loop, sets `copies`, and widens the streams to a trip. Returns whether it would gain. */
    bool (*plan)(vector_loop *l, bool may_trap);
    unsigned fewest_trips;
    void (*before)(loop_emitter *e, ir_ref *values);
    void (*trip)(loop_emitter *e, ir_ref *values);
    void (*after)(loop_emitter *e, ir_ref *values);
} loop_kind;

/* Returns the function itself if no loop gains. `count`, unless NULL, grows by one for each that does. */
ir_function *put_loops_in_front(const ir_function *function, const loop_kind *kind,
                                const vector_target *target, mapped_range mapped, uint32_t *count);

/* Before a trip has stored anything: leaves it, and all the rest, to the scalar loop. */
void leave_trips_unless(const loop_emitter *e, ir_ref test);

static inline bool is_induction(const vector_loop *l, uint32_t parameter)
{
    return l->values.items[parameter].class != VALUE_VARIES;
}

/* Of a stream's lowest byte in this trip. */
static inline ir_ref address_in(const loop_emitter *e, uint32_t stream)
{
    return ir_op2(e->b, IR_ADD, e->starts[stream], e->offsets[stream]);
}

#endif
