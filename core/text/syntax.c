/* The words and the typing rule that the printer and the parser share. */
#include "core/text/syntax.h"

text_flag_words text_access_flags = {"immutable", "may_trap", "volatile", "unaligned",
                                     "union",     "initial",  "valid",    "element"};
text_flag_words text_guard_flags = {"expected", "fatal", "planted", "forced"};
text_flag_words text_helper_flags = {"removable",  "fresh",     "foldable", "cold",
                                     "interprets", "allocates", "frees"};

ir_type text_implied_type(const ir_instruction *instruction, const ir_type types[3], unsigned index)
{
    ir_type peer = types[0] ? types[0] : types[1];
    switch (ir_ops[instruction->op].form) {
    case IR_FORM_CONVERT: return instruction->op == IR_SPLAT ? ir_lane_type(instruction->type) : GRAFT_VOID;
    case IR_FORM_SHIFT:
    case IR_FORM_EXTRACT: return index == 1 ? GRAFT_I32 : GRAFT_VOID;
    case IR_FORM_INSERT: return index == 2 ? GRAFT_I32 : index == 1 ? ir_lane_type(types[0]) : GRAFT_VOID;
    case IR_FORM_SELECT: return index == 0 ? GRAFT_I32 : types[1] ? types[1] : types[2];
    case IR_FORM_SHUFFLE: return index == 2 ? GRAFT_I8X16 : peer;
    default: return peer;
    }
}
