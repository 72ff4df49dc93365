/* What single oplines do to the flow of control and to calls. */
#ifndef GRAFT_PHP_VM_OPLINES_H
#define GRAFT_PHP_VM_OPLINES_H

#include "hosts/php/vm/host.h"

/* Families of opcodes, each to follow one `case`. */
/* clang-format off */
#define ARGUMENT_CASES ZEND_SEND_VAL: case ZEND_SEND_VAL_EX: case ZEND_SEND_VAR: case ZEND_SEND_VAR_EX: \
    case ZEND_SEND_REF: case ZEND_SEND_VAR_NO_REF: case ZEND_SEND_VAR_NO_REF_EX: case ZEND_SEND_FUNC_ARG: \
    case ZEND_SEND_USER: case ZEND_CHECK_FUNC_ARG
#define CALL_CASES ZEND_DO_FCALL: case ZEND_DO_ICALL: case ZEND_DO_UCALL: case ZEND_DO_FCALL_BY_NAME
#define PROPERTY_CASES ZEND_FETCH_OBJ_R: case ZEND_FETCH_OBJ_IS: case ZEND_FETCH_OBJ_W: case ZEND_FETCH_OBJ_RW: \
    case ZEND_FETCH_OBJ_UNSET: case ZEND_ASSIGN_OBJ: case ZEND_ASSIGN_OBJ_OP: case ZEND_PRE_INC_OBJ: \
    case ZEND_PRE_DEC_OBJ: case ZEND_POST_INC_OBJ: case ZEND_POST_DEC_OBJ: case ZEND_ISSET_ISEMPTY_PROP_OBJ
#define STATIC_PROPERTY_CASES ZEND_FETCH_STATIC_PROP_R: case ZEND_FETCH_STATIC_PROP_IS: \
    case ZEND_FETCH_STATIC_PROP_W: case ZEND_FETCH_STATIC_PROP_RW: case ZEND_ASSIGN_STATIC_PROP: \
    case ZEND_ASSIGN_STATIC_PROP_OP: case ZEND_PRE_INC_STATIC_PROP: case ZEND_PRE_DEC_STATIC_PROP: \
    case ZEND_POST_INC_STATIC_PROP: case ZEND_POST_DEC_STATIC_PROP: case ZEND_ISSET_ISEMPTY_STATIC_PROP
/* clang-format on */

#define MAX_SUCCESSORS 3

/* Where control may go after `pc`, short of exceptions and the cases of a jump table. The first is the opline
 * that follows, if that is one of them. */
uint32_t opline_successors(const zend_op_array *body, uint32_t pc, uint32_t successors[MAX_SUCCESSORS]);
/* The pc after this opline and its OP_DATA. */
uint32_t opline_next(const zend_op_array *body, uint32_t pc);
bool opline_starts_call(const zend_op *opline);
bool opline_has_jump_table(const zend_op *opline);

bool opline_ends_call(const zend_op *opline);
/* Whether a FETCH_* or a test of a variable by its name is of a global one, and uses that name up. */
bool opline_names_global(const zend_op *opline);

static inline uint32_t pc_of(const zend_op_array *body, const zend_op *opline)
{
    return (uint32_t)(opline - body->opcodes);
}

/* The pc that every call passes exactly once, before any local variable is set; or NO_ENTRY. */
#define NO_ENTRY UINT32_MAX
uint32_t entry_pc(const zend_op_array *body);

#endif
