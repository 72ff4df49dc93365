/* Turns faults in a memory's guard pages into traps. */
#ifndef WASM_ATTACH_FAULTS_H
#define WASM_ATTACH_FAULTS_H

#include "hosts/wasm/runtime/state.h"

/* Catches the faults of `a`'s compiled code; NULL stops that. */
bool faults_catch(adapter *a);

#endif
