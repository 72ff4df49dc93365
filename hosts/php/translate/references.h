/* Making operands into references. */
#ifndef GRAFT_PHP_TRANSLATE_REFERENCES_H
#define GRAFT_PHP_TRANSLATE_REFERENCES_H

#include "hosts/php/translate/values.h"

/* The guards, which come first, and then the reference. No guard of this opline may follow the second. */
void prepare_sharing(translation *t, channel which);
value share_operand(translation *t, channel which);

#endif
