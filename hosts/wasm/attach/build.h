/* Gets the optimised code of a hot site: from the cache on disk, or by compiling it. */
#ifndef WASM_ATTACH_BUILD_H
#define WASM_ATTACH_BUILD_H

#include "hosts/wasm/translate/site.h"

/* As graft_host.build. */
graft_code *build_site(void *user, void *site_user);
/* Gives sites the code that the background has finished. */
void build_take_compiled(adapter *a);
bool build_is_over_budget(const site *s);

#endif
