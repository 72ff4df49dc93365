/* Code that lies in a pool's shared memory. */
#ifndef PLUGIN_RUN_SHARED_CODE_H
#define PLUGIN_RUN_SHARED_CODE_H

#include "plugin/run/code.h"

/* Needs the pool's lock. */
graft_error shared_code_install(graft_code *code, const compiled_code *compiled);
graft_code *shared_code_containing(const graft_engine *engine, uintptr_t address);

#endif
