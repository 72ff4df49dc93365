/* What most programs never do. Code assumes that the process has not, and is given up once it has. */
#ifndef GRAFT_PHP_TRANSLATE_ASSUMPTIONS_H
#define GRAFT_PHP_TRANSLATE_ASSUMPTIONS_H

#include "hosts/php/translate/translation.h"

typedef enum assumption {
    NO_FIBERS,
    NO_DEFAULT_AUTOLOADER, /* spl_autoload(), whose files see the variables of whoever needs a class */
    ASSUMPTION_COUNT
} assumption;

/* Comes after the engine is made. One that cannot be made does not hold. */
void assumptions_make(void);
/* For the rest of the process, and of its pool. Code that is running carries on. */
void assumption_end(assumption which);
/* Returns whether it still holds. */
bool assume(const translation *t, assumption which);

#endif
