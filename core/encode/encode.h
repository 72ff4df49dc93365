/* Turns allocated instructions into bytes and tables. */
#ifndef CORE_ENCODE_ENCODE_H
#define CORE_ENCODE_ENCODE_H

#include "core/code/compiled.h"
#include "core/target/target.h"

typedef struct encode_options {
    bool listing;                    /* fills compiled_code.origins */
    code_exit_handler *exit_handler; /* called by every exit, with exit_user */
    void *exit_user;
    bool duplicates_tails;
} encode_options;

compiled_code encode_function(machine_function *function, const encode_options *options);

#endif
