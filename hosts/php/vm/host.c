/* The extension sets these as it starts. */
#include "hosts/php/vm/host.h"

#ifdef ZTS
ZEND_TSRMLS_CACHE_DEFINE()
#endif

const graft_api *graft;

PER_THREAD graft_engine *engine;
PER_THREAD const uintptr_t *stack_limit;
PER_THREAD bool host_is_active, host_is_enabled = true;
