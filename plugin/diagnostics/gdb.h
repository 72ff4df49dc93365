/* GRAFT_GDB: tells gdb the names and frames of compiled code. */
#ifndef PLUGIN_DIAGNOSTICS_GDB_H
#define PLUGIN_DIAGNOSTICS_GDB_H

#include "graft.h"

void gdb_announce(graft_code *code);
void gdb_withdraw(graft_code *code);

#endif
