/* Turns allocated instructions into bytes and tables. */
#ifndef CORE_ENCODE_ENCODE_H
#define CORE_ENCODE_ENCODE_H

#include "core/compile.h"

compiled_code encode_function(machine_function *function, const compile_options *options);

#endif
