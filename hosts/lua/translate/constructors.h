/* Instructions that make objects. */
#ifndef GRAFT_LUA_TRANSLATE_CONSTRUCTORS_H
#define GRAFT_LUA_TRANSLATE_CONSTRUCTORS_H

#include "hosts/lua/translate/translator.h"

void translate_new_table(const translator *t);
bool translate_constructor_field(const translator *t);
void translate_set_list(const translator *t);
void translate_closure(const translator *t);
void translate_concatenation(const translator *t);

#endif
