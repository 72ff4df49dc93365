/* What stands before a vector loop. */
#ifndef CORE_VECTORISE_CHECKS_H
#define CORE_VECTORISE_CHECKS_H

#include "core/vectorise/loop.h"

typedef struct loop_emitter {
    const vector_loop *l;
    ir_rewriter *rewriter;
    ir_builder *b;
    ir_ref parameters[MAX_CARRIED]; /* the old header's, as they are here; a reduction's partial results */
    ir_ref starts[MAX_STREAMS];     /* the address of each one's first byte */
    ir_ref offsets[MAX_STREAMS];    /* from there, in this trip */
    ir_ref *made;                   /* what the trip has built, numbered as its kind likes */
    ir_ref trips;
    const ir_ref *entering; /* the old header's parameters, before any trip */
    ir_block_id old_loop;
    ir_block_id after_trips; /* only if they may be left midway */
} loop_emitter;

/* What an invariant, an induction variable or a header's parameter is at the start of the trip. */
ir_ref emit_uniform(const loop_emitter *e, ir_ref old);
/* How many trips leave the scalar loop an iteration. */
ir_ref count_trips(const loop_emitter *e);
/* Whether that many may run. Sets `starts`. */
ir_ref check_streams(loop_emitter *e, mapped_range mapped);

#endif
