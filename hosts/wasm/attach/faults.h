/* Turns faults in a memory's guard pages into traps. */
#ifndef WASM_ATTACH_FAULTS_H
#define WASM_ATTACH_FAULTS_H

#include "hosts/wasm/runtime/state.h"

/* Installs the handler, once and for good. It passes other faults on to the one that was there before. */
bool faults_catch(void);
/* Call before this thread runs compiled code: a fault that is blocked would kill the process. */
void faults_unblock(void);

#endif
