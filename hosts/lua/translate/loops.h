/* Numeric and generic `for`. */
#ifndef GRAFT_LUA_TRANSLATE_LOOPS_H
#define GRAFT_LUA_TRANSLATE_LOOPS_H

#include "hosts/lua/translate/translator.h"

void translate_for_prepare(const translator *t);
void translate_for_loop(const translator *t);
void translate_iteration(const translator *from);
/* The OP_ITERATED at `pc`. */
void finish_iteration(const translator *t, int pc);

#endif
