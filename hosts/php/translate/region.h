/* The translation of oplines into regions, as the rest of the adapter sees it. */
#ifndef GRAFT_PHP_TRANSLATE_REGION_H
#define GRAFT_PHP_TRANSLATE_REGION_H

#include "hosts/php/vm/host.h"

/* Sets `engine`, or returns false and a static reason. */
bool translate_open_engine(const char **why_not);
/* Follows that, even if it failed. */
void translate_close_engine(void);

#endif
