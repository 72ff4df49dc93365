/* Signatures of the C convention, as libffi describes them. */
#ifndef CORE_EVAL_FOREIGN_H
#define CORE_EVAL_FOREIGN_H

#include "core/ir/ir.h"

#include <ffi.h>

enum { EVAL_MOST_C_PARAMETERS = 64 };

typedef struct eval_interface {
    ffi_cif cif;
    ffi_type *parameters[EVAL_MOST_C_PARAMETERS];
} eval_interface;

/* Returns false for a signature that is not C's, or is too long. */
bool eval_prepare_interface(eval_interface *interface, const graft_signature *signature);

#endif
