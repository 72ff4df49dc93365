/* Tells whichever tools were asked for of code that comes and goes. */
#ifndef PLUGIN_DIAGNOSTICS_ANNOUNCE_H
#define PLUGIN_DIAGNOSTICS_ANNOUNCE_H

#include "plugin/run/code.h"

void announce_code(graft_code *code, const compiled_code *compiled);
void announce_withdrawal(graft_code *code);

#endif
