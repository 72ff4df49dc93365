/* The vectoriser's hooks for loop_kind. */
#ifndef CORE_VECTORISE_EMIT_H
#define CORE_VECTORISE_EMIT_H

#include "core/vectorise/trips.h"

void packs_before(loop_emitter *e, ir_ref *values);
void packs_trip(loop_emitter *e, ir_ref *values);
void packs_after(loop_emitter *e, ir_ref *values);

#endif
