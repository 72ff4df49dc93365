/* Alias classes. A zval's payload and tag are in different ones, and properties are spread over many. */
#ifndef GRAFT_PHP_TRANSLATE_ALIASES_H
#define GRAFT_PHP_TRANSLATE_ALIASES_H

#include "hosts/php/vm/host.h"

#define FRAMES GRAFT_ALIAS(0)
#define COUNTS GRAFT_ALIAS(1) /* the header of anything counted */
#define TABLES GRAFT_ALIAS(2) /* an array's header and keys */
#define BYTES GRAFT_ALIAS(3)  /* a string's length and contents */
#define GLOBALS GRAFT_ALIAS(4)
#define EXTRAS GRAFT_ALIAS(5) /* a zval's spare word: a foreach's position, a property's flags */
#define LOOKUPS GRAFT_ALIAS(6)
#define ROOTS GRAFT_ALIAS(7)    /* the cycle collector's buffer, and its part of a header */
#define ELEMENTS GRAFT_ALIAS(8) /* also static properties and the inside of references */
#define PROPERTY_CLASSES 23
#define PROPERTY(index) GRAFT_ALIAS(9 + (index) % PROPERTY_CLASSES)
#define PROPERTIES (GRAFT_ALIAS(9 + PROPERTY_CLASSES) - GRAFT_ALIAS(9))
#define TAGS_OF(payloads) ((payloads) << 24)
#define ARRAYS (TABLES | ELEMENTS | TAGS_OF(ELEMENTS))
#define FREEING (COUNTS | ROOTS | GRAFT_ALIAS_ASSUMPTIONS) /* a closure may take its oplines with it */
#define EVERYTHING GRAFT_ALIAS_ALL

#endif
