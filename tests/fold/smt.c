/* Each value N becomes a bit vector vN, with the truths dN (it is defined) and xN (it exits). */
#include "tests/fold/smt.h"
#include "core/text/print.h"

#include <inttypes.h>

/* In a term, A, B and C are the operands, and S is B as a shift count. Z, O, W and M are zero, one, the width
 * and the minimum, as wide as A. D is the width itself, H the top bit's number at twice the width, R that of
 * the result's, and E what the result's width adds to A's. */
#define TRUTH(test) ("(ite " test " (_ bv1 32) (_ bv0 32))")
#define WIDE(op, extension) "(" op " ((_ " extension " D) A) ((_ " extension " D) B))"
#define OVERFLOWS(op) "(distinct " WIDE(op, "sign_extend") " ((_ sign_extend D) (" op " A B)))"
static const char *const terms[] = {
    [IR_ADD] = "(bvadd A B)",
    [IR_SUB] = "(bvsub A B)",
    [IR_MUL] = "(bvmul A B)",
    [IR_SMUL_HIGH] = ("((_ extract H D) " WIDE("bvmul", "sign_extend") ")"),
    [IR_UMUL_HIGH] = ("((_ extract H D) " WIDE("bvmul", "zero_extend") ")"),
    [IR_SDIV] = "(bvsdiv A B)",
    [IR_UDIV] = "(bvudiv A B)",
    [IR_SREM] = "(bvsrem A B)",
    [IR_UREM] = "(bvurem A B)",
    [IR_FLOOR_DIV] = "(bvsub (bvsdiv A B) (ite (= (bvsrem A B) (bvsmod A B)) Z O))",
    [IR_FLOOR_MOD] = "(bvsmod A B)",
    [IR_NEG] = "(bvneg A)",
    [IR_ABS] = "(ite (bvslt A Z) (bvneg A) A)",
    [IR_SMIN] = "(ite (bvslt A B) A B)",
    [IR_SMAX] = "(ite (bvsgt A B) A B)",
    [IR_UMIN] = "(ite (bvult A B) A B)",
    [IR_UMAX] = "(ite (bvugt A B) A B)",
    [IR_AND] = "(bvand A B)",
    [IR_OR] = "(bvor A B)",
    [IR_XOR] = "(bvxor A B)",
    [IR_NOT] = "(bvnot A)",
    [IR_SHL] = "(bvshl A S)",
    [IR_SHR] = "(bvlshr A S)",
    [IR_SAR] = "(bvashr A S)",
    [IR_ROTL] = "(bvor (bvshl A S) (bvlshr A (bvsub W S)))",
    [IR_ROTR] = "(bvor (bvlshr A S) (bvshl A (bvsub W S)))",
    [IR_SADD_OVERFLOWS] = TRUTH(OVERFLOWS("bvadd")),
    [IR_SSUB_OVERFLOWS] = TRUTH(OVERFLOWS("bvsub")),
    [IR_SMUL_OVERFLOWS] = TRUTH(OVERFLOWS("bvmul")),
    [IR_ADD_CHECKED] = "(bvadd A B)",
    [IR_SUB_CHECKED] = "(bvsub A B)",
    [IR_MUL_CHECKED] = "(bvmul A B)",
    [IR_EQ] = TRUTH("(= A B)"),
    [IR_NE] = TRUTH("(distinct A B)"),
    [IR_SLT] = TRUTH("(bvslt A B)"),
    [IR_SGE] = TRUTH("(bvsge A B)"),
    [IR_SLE] = TRUTH("(bvsle A B)"),
    [IR_SGT] = TRUTH("(bvsgt A B)"),
    [IR_ULT] = TRUTH("(bvult A B)"),
    [IR_UGE] = TRUTH("(bvuge A B)"),
    [IR_ULE] = TRUTH("(bvule A B)"),
    [IR_UGT] = TRUTH("(bvugt A B)"),
    [IR_SELECT] = "(ite (distinct A Z) B C)",
    [IR_SEXT] = "((_ sign_extend E) A)",
    [IR_ZEXT] = "((_ zero_extend E) A)",
    [IR_TRUNC] = "((_ extract R 0) A)",
};

static void write_term(FILE *out, const ir_function *function, const ir_instruction *made, const char *term)
{
    int bits = (int)ir_lane_bits(ir_type_of(function, made->a)), result_bits = (int)ir_lane_bits(made->type);
    for (; *term; term++) {
        switch (*term) {
        case 'A': (void)fprintf(out, "v%u", made->a); break;
        case 'B': (void)fprintf(out, "v%u", made->b); break;
        case 'C': (void)fprintf(out, "v%u", made->c); break;
        case 'S':
            (void)fprintf(out, "(bvand ((_ extract %d 0) ((_ zero_extend 32) v%u)) (_ bv%d %d))", bits - 1,
                          made->b, bits - 1, bits);
            break;
        case 'Z': (void)fprintf(out, "(_ bv0 %d)", bits); break;
        case 'O': (void)fprintf(out, "(_ bv1 %d)", bits); break;
        case 'W': (void)fprintf(out, "(_ bv%d %d)", bits, bits); break;
        case 'M': (void)fprintf(out, "(_ bv%" PRIu64 " %d)", (uint64_t)1 << (bits - 1), bits); break;
        case 'D': (void)fprintf(out, "%d", bits); break;
        case 'H': (void)fprintf(out, "%d", 2 * bits - 1); break;
        case 'R': (void)fprintf(out, "%d", result_bits - 1); break;
        case 'E': (void)fprintf(out, "%d", result_bits - bits); break;
        default: (void)fputc(*term, out);
        }
    }
}

static void write_operation(FILE *out, const ir_function *function, ir_ref ref)
{
    static const char *const exits[] = {OVERFLOWS("bvadd"), OVERFLOWS("bvsub"), OVERFLOWS("bvmul")};
    const ir_instruction *made = ir_at(function, ref);
    bool is_checked = ir_ops[made->op].form == IR_FORM_CHECKED;
    write_term(out, function, made, terms[made->op]);
    (void)fprintf(out, ")\n(define-fun x%u () Bool ", ref);
    write_term(out, function, made, is_checked ? exits[made->op - IR_ADD_CHECKED] : "false");
    (void)fprintf(out, ")\n(define-fun d%u () Bool (and true", ref);
    const ir_ref operands[] = {made->a, made->b, is_checked ? 0 : made->c};
    for (int i = 0; i < 3; i++)
        if (operands[i])
            (void)fprintf(out, " d%u (not x%u)", operands[i], operands[i]);
    if (ir_has(made->op, IR_PARTIAL))
        write_term(out, function, made,
                   made->op == IR_UDIV || made->op == IR_UREM
                       ? " (distinct B Z)"
                       : " (distinct B Z) (or (distinct A M) (distinct B (bvnot Z)))");
    (void)fputs("))\n", out);
}

static void write_value(FILE *out, const ir_function *function, ir_ref ref)
{
    const ir_instruction *made = ir_at(function, ref);
    unsigned bits = ir_lane_bits(made->type);
    if (made->op == IR_PARAM) {
        (void)fprintf(out, "(declare-const v%u (_ BitVec %u))\n", ref, bits);
    } else {
        (void)fprintf(out, "(define-fun v%u () (_ BitVec %u) ", ref, bits);
        if (made->op != IR_CONST) {
            write_operation(out, function, ref);
            return;
        }
        (void)fprintf(out, "(_ bv%" PRIu64 " %u))\n", ir_constant_bits(function, ref).halves[0], bits);
    }
    (void)fprintf(out, "(define-fun x%u () Bool false)\n(define-fun d%u () Bool true)\n", ref, ref);
}

static bool is_expressible(const ir_instruction *made)
{
    bool has_term = made->op < sizeof terms / sizeof *terms && terms[made->op];
    return made->op == IR_SNAPSHOT ||
           (ir_is_integer(made->type) && (has_term || made->op == IR_PARAM || made->op == IR_CONST));
}

bool smt_write_query(FILE *out, const ir_function *function, ir_ref plain, ir_ref folded)
{
    for (ir_ref ref = 1; ref < function->count; ref++)
        if (!is_expressible(ir_at(function, ref)))
            return false;
    (void)fputs("(reset)\n(set-logic QF_BV)\n(echo \"", out);
    for (ir_ref ref = 1; ref <= plain; ref++) {
        if (ir_has(ir_at(function, ref)->op, IR_UNPINNED))
            continue;
        text_print_instruction(out, function, ref);
        (void)fputs("; ", out);
    }
    (void)fputs("\")\n", out);
    for (ir_ref ref = 1; ref < function->count; ref++)
        if (ir_at(function, ref)->op != IR_SNAPSHOT)
            write_value(out, function, ref);
    (void)fprintf(out,
                  "(assert (and d%u (or (not d%u) (distinct x%u x%u) (and (not x%u) (distinct v%u v%u)))))\n",
                  plain, folded, plain, folded, plain, plain, folded);
    (void)fputs("(check-sat)\n", out);
    return true;
}
