/* Calls from the evaluator, and from tests, into code that follows the C convention. */
#include "core/eval/foreign.h"

#include "core/eval/eval.h"

static ffi_type *foreign_type(ir_type type)
{
    switch (type) {
    case GRAFT_I32: return &ffi_type_sint32;
    case GRAFT_I64: return &ffi_type_sint64;
    case GRAFT_F32: return &ffi_type_float;
    case GRAFT_F64: return &ffi_type_double;
    default: return NULL;
    }
}

bool eval_prepare_interface(eval_interface *interface, const graft_signature *signature)
{
    ffi_type *result = signature->result_count ? foreign_type(signature->results[0]) : &ffi_type_void;
    if (signature->convention != GRAFT_C || signature->parameter_count > EVAL_MOST_C_PARAMETERS ||
        signature->result_count > 1 || !result)
        return false;
    for (uint32_t i = 0; i < signature->parameter_count; i++) {
        interface->parameters[i] = foreign_type(signature->parameters[i]);
        if (!interface->parameters[i])
            return false;
    }
    return ffi_prep_cif(&interface->cif, FFI_DEFAULT_ABI, signature->parameter_count, result,
                        interface->parameters) == FFI_OK;
}

bool eval_call_c(graft_address address, const graft_signature *signature, const graft_bits *arguments,
                 graft_bits *result)
{
    eval_interface interface;
    void *places[EVAL_MOST_C_PARAMETERS];
    graft_bits returned = {0};
    if (!eval_prepare_interface(&interface, signature))
        return false;
    for (uint32_t i = 0; i < signature->parameter_count; i++)
        places[i] = (void *)&arguments[i];
    ffi_call(&interface.cif, address, &returned, places);
    if (signature->result_count)
        *result = (graft_bits){.halves = {returned.halves[0] & ir_lane_mask(signature->results[0])}};
    return true;
}
