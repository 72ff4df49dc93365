/* Picks each opline's translation. */
#include "hosts/php/translate/oplines.h"

#include "hosts/php/translate/calls.h"
#include "hosts/php/translate/control.h"
#include "hosts/php/translate/values.h"

typedef bool translator(translation *t);

static translator *translator_of_data(uint8_t opcode)
{
    switch (opcode) {
    case ZEND_ADD:
    case ZEND_SUB:
    case ZEND_MUL:
    case ZEND_DIV:
    case ZEND_MOD:
    case ZEND_POW:
    case ZEND_SL:
    case ZEND_SR:
    case ZEND_BW_OR:
    case ZEND_BW_AND:
    case ZEND_BW_XOR: return translate_arithmetic;
    case ZEND_BW_NOT: return translate_complement;
    case ZEND_CAST: return translate_cast;
    case ZEND_IS_IDENTICAL:
    case ZEND_IS_NOT_IDENTICAL:
    case ZEND_IS_EQUAL:
    case ZEND_IS_NOT_EQUAL:
    case ZEND_IS_SMALLER:
    case ZEND_IS_SMALLER_OR_EQUAL:
    case ZEND_SPACESHIP:
    case ZEND_CASE:
    case ZEND_CASE_STRICT: return translate_comparison;
    case ZEND_TYPE_CHECK: return translate_type_check;
    case ZEND_BOOL:
    case ZEND_BOOL_NOT: return translate_truth;
    case ZEND_ASSIGN: return translate_assign;
    case ZEND_ASSIGN_OP:
    case ZEND_PRE_INC:
    case ZEND_PRE_DEC:
    case ZEND_POST_INC:
    case ZEND_POST_DEC: return translate_modify_variable;
    case ZEND_QM_ASSIGN:
    case ZEND_COPY_TMP:
    case ZEND_CHECK_VAR:
    case ZEND_FETCH_THIS: return translate_copy;
    case ZEND_FREE:
    case ZEND_FE_FREE: return translate_free;
    case ZEND_UNSET_CV: return translate_unset_variable;
    case ZEND_ISSET_ISEMPTY_CV: return translate_isset_variable;
    case ZEND_FETCH_CONSTANT:
    case ZEND_FETCH_CLASS_CONSTANT: return translate_constant;
    case ZEND_DEFINED: return translate_defined;
    case ZEND_MAKE_REF: return translate_make_reference;
    case ZEND_ASSIGN_REF: return translate_assign_reference;
    case ZEND_FETCH_R:
    case ZEND_FETCH_IS:
    case ZEND_ISSET_ISEMPTY_VAR: return translate_read_global;
    case ZEND_FETCH_GLOBALS: return translate_test_of_globals;
    case ZEND_DECLARE_LAMBDA_FUNCTION: return translate_new_closure;
    case ZEND_BIND_LEXICAL: return translate_capture;
    case ZEND_ECHO: return translate_echo;
    case ZEND_BIND_STATIC: return translate_bind_static;
    case ZEND_BIND_GLOBAL: return translate_bind_global;
    case ZEND_CONCAT:
    case ZEND_FAST_CONCAT: return translate_concatenation;
    case ZEND_ROPE_INIT:
    case ZEND_ROPE_ADD:
    case ZEND_ROPE_END: return translate_rope;
    case ZEND_STRLEN: return translate_string_length;
    default: return NULL;
    }
}

static translator *translator_of_container(uint8_t opcode)
{
    switch (opcode) {
    case ZEND_FETCH_DIM_R:
    case ZEND_FETCH_DIM_IS:
    case ZEND_FETCH_LIST_R: return translate_read_element;
    case ZEND_ISSET_ISEMPTY_DIM_OBJ:
    case ZEND_ARRAY_KEY_EXISTS: return translate_test_element;
    case ZEND_FETCH_DIM_W:
    case ZEND_FETCH_DIM_RW:
    case ZEND_FETCH_DIM_UNSET:
    case ZEND_ASSIGN_DIM:
    case ZEND_ASSIGN_DIM_OP:
    case ZEND_UNSET_DIM: return translate_write_element;
    case ZEND_INIT_ARRAY:
    case ZEND_ADD_ARRAY_ELEMENT: return translate_array_literal;
    case ZEND_COUNT: return translate_count;
    case ZEND_IN_ARRAY: return translate_membership;
    case ZEND_FE_RESET_R: return translate_start_iteration;
    case ZEND_FE_FETCH_R: return translate_iteration;
    case ZEND_FE_FETCH_RW: return translate_iteration_by_reference;
    case PROPERTY_CASES: return translate_property;
    case STATIC_PROPERTY_CASES: return translate_static_property;
    case ZEND_INSTANCEOF: return translate_instanceof;
    case ZEND_NEW: return translate_new;
    case ZEND_CLONE: return translate_clone;
    case ZEND_ASSERT_CHECK: return translate_assertion_check;
    case ZEND_BEGIN_SILENCE:
    case ZEND_END_SILENCE: return translate_silence;
    case ZEND_INIT_FCALL:
    case ZEND_INIT_FCALL_BY_NAME:
    case ZEND_INIT_NS_FCALL_BY_NAME: return translate_function_start;
    case ZEND_INIT_METHOD_CALL: return translate_method_start;
    case ZEND_INIT_STATIC_METHOD_CALL: return translate_static_method_start;
    case ZEND_INIT_USER_CALL:
    case ZEND_INIT_DYNAMIC_CALL: return translate_start_by_value;
    case ZEND_CHECK_UNDEF_ARGS: return translate_argument_check;
    case ZEND_RECV:
    case ZEND_RECV_INIT: return translate_parameter;
    case ZEND_RECV_VARIADIC: return translate_variadic_parameter;
    case ZEND_FUNC_NUM_ARGS: return translate_argument_count;
    case ZEND_VERIFY_RETURN_TYPE: return translate_result_check;
    case ZEND_JMPZ:
    case ZEND_JMPNZ:
    case ZEND_JMPZ_EX:
    case ZEND_JMPNZ_EX: return translate_conditional_jump;
    case ZEND_JMP_SET:
    case ZEND_COALESCE: return translate_short_circuit;
    case ZEND_JMP_NULL: return translate_nullsafe;
    case ZEND_THROW: return translate_throw;
    case ZEND_YIELD: return translate_yield;
    case ZEND_FAST_CALL: return translate_finally_call;
    case ZEND_FETCH_CLASS: return translate_class_value;
    case ZEND_GET_CLASS: return translate_class_name;
#ifdef ZEND_JMP_FRAMELESS
    case ZEND_JMP_FRAMELESS:
    case ZEND_FRAMELESS_ICALL_1:
    case ZEND_FRAMELESS_ICALL_2:
    case ZEND_FRAMELESS_ICALL_3: return translate_frameless;
#endif
    default: return translator_of_data(opcode);
    }
}

/* These have no stock handler to fall back on, so they translate even after their guesses have failed. */
static translator *translator_of_control(uint8_t opcode)
{
    switch (opcode) {
    case ZEND_NOP: return go_on;
    case ZEND_JMP:
    case ZEND_FAST_RET: return translate_jump;
    case ZEND_SWITCH_LONG:
    case ZEND_SWITCH_STRING:
    case ZEND_MATCH: return translate_switch;
    case ARGUMENT_CASES: return translate_argument;
    case CALL_CASES: return translate_call;
    case ZEND_RETURN: return translate_return;
    default: return NULL;
    }
}

/* An argument's fetch is for reading or for writing, as its callee wants. */
static uint8_t effective_opcode(translation *t)
{
    static const uint8_t fetches[][3] = {
        {ZEND_FETCH_FUNC_ARG, ZEND_FETCH_R, ZEND_FETCH_W},
        {ZEND_FETCH_DIM_FUNC_ARG, ZEND_FETCH_DIM_R, ZEND_FETCH_DIM_W},
        {ZEND_FETCH_OBJ_FUNC_ARG, ZEND_FETCH_OBJ_R, ZEND_FETCH_OBJ_W},
        {ZEND_FETCH_STATIC_PROP_FUNC_ARG, ZEND_FETCH_STATIC_PROP_R, ZEND_FETCH_STATIC_PROP_W}};
    uint8_t opcode = t->opline->opcode;
    for (size_t i = 0; i < sizeof fetches / sizeof *fetches; i++) {
        if (opcode != fetches[i][0] || t->unit->shape.call_at[t->pc]->is_materialised)
            continue;
        bool has_container = opcode == ZEND_FETCH_DIM_FUNC_ARG || opcode == ZEND_FETCH_OBJ_FUNC_ARG;
        bool writes = passes_by_reference(t);
        bool is_error = writes ? has_container && (operand_kind(t, FIRST) & (IS_CONST | IS_TMP_VAR))
                               : opcode == ZEND_FETCH_DIM_FUNC_ARG && operand_kind(t, SECOND) == IS_UNUSED;
        return is_error ? opcode : fetches[i][1 + writes];
    }
    return opcode;
}

static void translate_opline(translation *t)
{
    t->has_container = t->has_key = t->has_allocated = false;
    t->dropping = 0;
    t->opcode = effective_opcode(t);
    translator *native = translator_of_control(t->opcode);
    if (!native && !t->has_failed && !saw(t, SAW_UNUSUAL))
        native = translator_of_container(t->opcode);
    if (!native || !native(t))
        translate_slowly(t);
}

void translate_each_way(translation *t)
{
    t->has_failed = graft->failures(t->unit->function, t->pc) > 0;
    t->decisions = (decisions){0};
    do
        translate_opline(t);
    while (resume_undecided(t));
}

void translate_in_place(translation *t, uint32_t pc)
{
    uint32_t jump = t->pc;
    t->opline = &t->unit->opcodes[t->pc = pc];
    translate_each_way(t);
    t->opline = &t->unit->opcodes[t->pc = jump];
}
