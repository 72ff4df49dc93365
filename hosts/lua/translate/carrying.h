/* Virtual tables that go round a loop. */
#ifndef GRAFT_LUA_TRANSLATE_CARRYING_H
#define GRAFT_LUA_TRANSLATE_CARRYING_H

#include "hosts/lua/translate/translator.h"

/* Comes before each instruction's translation. */
void follow_loops(const translator *t);
/* For a path that is about to go to a loop's header, with its tables reviewed: returns whether they may stay
 * virtual. It may renumber them either way. */
bool carry_round(const translator *t, int header);

#endif
