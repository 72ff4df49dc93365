/* Finds long multiplication in base 2^32, by which languages without a wider type get the 128-bit product of
 * two i64. Its many spellings differ only in how they add up the middle column,
 *
 *     x_low * y_high + x_high * y_low + (x_low * y_low >> 32),
 *
 * without overflow: a partial sum s is carried out as s >> 32, and only its low word is added further. */
#include "core/builder/fold.h"
#include "core/builder/range.h"

enum { MAX_TERMS = 8, WORD = 32, COLUMN_TERMS = 3 };

typedef struct terms {
    ir_ref items[MAX_TERMS];
    uint32_t count;
} terms;

typedef struct column {
    ir_ref crosses[2], lowest; /* the two middle products, and that of the low words */
    uint32_t cross_count;
} column;

/* The words of two factors. */
typedef struct factors {
    ir_ref low[2], high[2];
} factors;

/* Returns false if there are more than `most`. */
static bool add_terms(const ir_function *function, ir_ref sum, terms *found, uint32_t most)
{
    const ir_instruction *made = ir_at(function, sum);
    if (found->count >= most)
        return false;
    if (made->op == IR_ADD)
        return add_terms(function, made->a, found, most - 1) && add_terms(function, made->b, found, most);
    found->items[found->count++] = sum;
    return true;
}

/* The x of `x op constant`, or 0. */
static ir_ref operand_of(const ir_function *function, ir_ref value, ir_op op, int64_t constant)
{
    const ir_instruction *made = ir_at(function, value);
    return made->op == op && ir_is_constant(function, made->b) &&
                   ir_constant_value(function, made->b) == constant
               ? made->a
               : 0;
}

/* The i64 whose low word a value is, or 0. */
static ir_ref low_word_source(const ir_function *function, ir_ref value)
{
    const ir_instruction *made = ir_at(function, value),
                         *inner = ir_at(function, made->op == IR_ZEXT ? made->a : 0);
    return inner->op == IR_TRUNC && inner->type == GRAFT_I32
               ? inner->a
               : operand_of(function, value, IR_AND, UINT32_MAX);
}

static void remove_term(terms *sum, uint32_t index)
{
    sum->items[index] = sum->items[--sum->count];
}

static bool take_carry(const ir_function *function, terms *upper, ir_ref partial_sum)
{
    for (uint32_t i = 0; i < upper->count; i++) {
        if (operand_of(function, upper->items[i], IR_SHR, WORD) == partial_sum) {
            remove_term(upper, i);
            return true;
        }
    }
    return false;
}

/* Takes each partial sum's carry out of `upper`, unless that is NULL, as when only the low word matters. One
 * product and two words never overflow. */
static bool read_column(const ir_function *function, ir_ref sum, terms *upper, column *found, int depth)
{
    terms own = {0};
    uint32_t products = 0;
    if (depth > COLUMN_TERMS || !add_terms(function, sum, &own, COLUMN_TERMS))
        return false;
    for (uint32_t i = 0; i < own.count; i++) {
        ir_ref partial_sum = low_word_source(function, own.items[i]);
        ir_ref carried = operand_of(function, own.items[i], IR_SHR, WORD);
        if (partial_sum) {
            if ((upper && !take_carry(function, upper, partial_sum)) ||
                !read_column(function, partial_sum, upper, found, depth + 1))
                return false;
        } else if (ir_at(function, carried)->op == IR_MUL && !found->lowest) {
            found->lowest = carried;
        } else if (ir_at(function, own.items[i])->op == IR_MUL && found->cross_count < 2) {
            found->crosses[found->cross_count++] = own.items[i];
            products++;
        } else {
            return false;
        }
    }
    return products <= 1 || !upper;
}

/* What a product multiplies `factor` by, or 0. */
static ir_ref cofactor(const ir_function *function, ir_ref product, ir_ref factor)
{
    const ir_instruction *made = ir_at(function, product);
    return made->op != IR_MUL ? 0 : made->a == factor ? made->b : made->b == factor ? made->a : 0;
}

static bool is_word(const fold_case *c, ir_ref value)
{
    return value && range_of(c->b, value).low >= 0 && range_of(c->b, value).high <= UINT32_MAX;
}

static bool find_factors(const fold_case *c, ir_ref sum, terms *upper, factors *f)
{
    column found = {0};
    if (!read_column(c->function, sum, upper, &found, 0) || !found.lowest || found.cross_count < 2)
        return false;
    f->low[0] = ir_at(c->function, found.lowest)->a;
    f->low[1] = ir_at(c->function, found.lowest)->b;
    for (int first = 0; first < 2; first++) {
        f->high[1] = cofactor(c->function, found.crosses[first], f->low[0]);
        f->high[0] = cofactor(c->function, found.crosses[!first], f->low[1]);
        if (is_word(c, f->high[0]) && is_word(c, f->high[1]))
            return is_word(c, f->low[0]) && is_word(c, f->low[1]);
    }
    return false;
}

static ir_ref whole_factor(const fold_case *c, const factors *f, int side)
{
    ir_ref whole = operand_of(c->function, f->high[side], IR_SHR, WORD);
    return whole && whole == low_word_source(c->function, f->low[side])
               ? whole
               : ir_op2(c->b, IR_OR, ir_op2k(c->b, IR_SHL, f->high[side], WORD), f->low[side]);
}

static ir_ref multiply(const fold_case *c, ir_op op, const factors *f)
{
    ir_ref x = whole_factor(c, f, 0);
    return ir_op2(c->b, op, x, whole_factor(c, f, 1));
}

/* x_high * y_high plus all that the column carries is the upper half. Other terms stay. */
static ir_ref upper_half(const fold_case *c)
{
    terms sum = {0};
    factors f;
    if (!add_terms(c->function, c->x, &sum, MAX_TERMS - 1) || !add_terms(c->function, c->y, &sum, MAX_TERMS))
        return 0;
    for (uint32_t last = 0; last < sum.count; last++) {
        ir_ref last_sum = operand_of(c->function, sum.items[last], IR_SHR, WORD);
        if (!last_sum)
            continue;
        terms rest = sum;
        remove_term(&rest, last);
        bool is_column = find_factors(c, last_sum, &rest, &f);
        for (uint32_t i = 0; is_column && i < rest.count; i++) {
            if (cofactor(c->function, rest.items[i], f.high[0]) != f.high[1])
                continue;
            remove_term(&rest, i);
            ir_ref result = multiply(c, IR_UMUL_HIGH, &f);
            while (rest.count)
                result = ir_op2(c->b, IR_ADD, result, rest.items[--rest.count]);
            return result;
        }
    }
    return 0;
}

/* The column's low word above that of x_low * y_low is the lower half. */
static ir_ref lower_half(const fold_case *c, ir_ref upper_word, ir_ref lower_word)
{
    ir_ref sum = operand_of(c->function, upper_word, IR_SHL, WORD);
    factors f;
    return sum && find_factors(c, sum, NULL, &f) &&
                   cofactor(c->function, low_word_source(c->function, lower_word), f.low[0]) == f.low[1]
               ? multiply(c, IR_MUL, &f)
               : 0;
}

ir_ref fold_long_product(const fold_case *c)
{
    ir_ref result = lower_half(c, c->x, c->y);
    result = result ? result : lower_half(c, c->y, c->x);
    return result || c->op != IR_ADD ? result : upper_half(c);
}
