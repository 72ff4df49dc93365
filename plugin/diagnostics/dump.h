/* GRAFT_DUMP: the stages of each compilation, on stderr. */
#ifndef PLUGIN_DIAGNOSTICS_DUMP_H
#define PLUGIN_DIAGNOSTICS_DUMP_H

#include "core/compile.h"
#include "graft.h"

/* Prints the built IR, and sets the options that print the later stages. */
void dump_before_compiling(const ir_function *function, compile_options *options);
void dump_published(const graft_code *code, const compiled_code *compiled);

#endif
