/* Each pure operation, written for plainness and sharing nothing with the fold rules or the lowerings that
 * are tested against it. Most work lane by lane; the few that move lanes are at the end. */
#include "core/eval/operation.h"

#include "core/eval/lanes.h"
#include "core/eval/vector.h"
#include "graft_float.h"

#include <math.h>

enum { FIRST_SPLIT_OPCODE = 176, FIRST_LOWERED_VECTOR_OPCODE = 200 };

static int64_t clamp(int64_t value, int64_t lowest, int64_t highest)
{
    return value < lowest ? lowest : value > highest ? highest : value;
}

static int64_t clamp_signed(ir_type type, int64_t value)
{
    return clamp(value, ir_signed_min(type), ir_signed_max(type));
}

static int64_t signed_limit(ir_type type, bool is_negative)
{
    return is_negative ? ir_signed_min(type) : ir_signed_max(type);
}

/* By 32-bit digits, since 32-bit compilers have no 128-bit type. */
static uint64_t high_product(uint64_t a, uint64_t b)
{
    uint64_t a_low = (uint32_t)a, a_high = a >> 32, b_low = (uint32_t)b, b_high = b >> 32;
    uint64_t first = a_high * b_low + (a_low * b_low >> 32);
    uint64_t second = a_low * b_high + (uint32_t)first;
    return a_high * b_high + (first >> 32) + (second >> 32);
}

static bool overflows(unsigned op, ir_type type, int64_t a, int64_t b)
{
    int64_t exact;
    bool is_beyond_64_bits = op == IR_SADD_OVERFLOWS   ? __builtin_add_overflow(a, b, &exact)
                             : op == IR_SSUB_OVERFLOWS ? __builtin_sub_overflow(a, b, &exact)
                                                       : __builtin_mul_overflow(a, b, &exact);
    return is_beyond_64_bits || exact != clamp_signed(type, exact);
}

static bool is_defined(unsigned op, ir_type type, uint64_t a, uint64_t b)
{
    if (!ir_has(op, IR_PARTIAL))
        return true;
    if (op == IR_UDIV || op == IR_UREM)
        return b != 0;
    return b != 0 && (ir_sign_extend(type, a) != ir_signed_min(type) || b != ir_lane_mask(type));
}

static uint64_t shift(unsigned op, ir_type type, uint64_t a, unsigned count)
{
    unsigned width = ir_lane_bits(type);
    int64_t signed_a = ir_sign_extend(type, a);
    count %= width;
    uint64_t left = a << count & ir_lane_mask(type);
    switch (op) {
    case IR_SHL: return left;
    case IR_SHR: return a >> count;
    case IR_SAR: return signed_a >> count;
    case IR_ROTL: return count ? left | a >> (width - count) : a;
    case IR_ROTR: return count ? a >> count | a << (width - count) : a;
    case IR_USHL_SAT: return left >> count == a ? left : UINT64_MAX;
    default:
        return ir_sign_extend(type, left) >> count == signed_a ? left
                                                               : (uint64_t)signed_limit(type, signed_a < 0);
    }
}

/* The result may have bits beyond the lane's width. */
static uint64_t integer_lane(unsigned op, ir_type type, uint64_t a, uint64_t b)
{
    unsigned width = ir_lane_bits(type);
    int64_t x = ir_sign_extend(type, a), y = ir_sign_extend(type, b);
    switch (op) {
    case IR_ADD: return a + b;
    case IR_SUB: return a - b;
    case IR_MUL: return a * b;
    case IR_SMUL_HIGH:
        return width < 64 ? (uint64_t)(x * y >> width)
                          : high_product(a, b) - (x < 0 ? b : 0) - (y < 0 ? a : 0);
    case IR_UMUL_HIGH: return width < 64 ? a * b >> width : high_product(a, b);
    case IR_SDIV: return x / y;
    case IR_UDIV: return a / b;
    case IR_SREM: return x % y;
    case IR_UREM: return a % b;
    case IR_FLOOR_DIV: return x / y - (x % y != 0 && (x < 0) != (y < 0));
    case IR_FLOOR_MOD: return x % y + (x % y != 0 && (x < 0) != (y < 0) ? y : 0);
    case IR_NEG: return -a;
    case IR_ABS: return x < 0 ? -a : a;
    case IR_SMIN: return x < y ? a : b;
    case IR_SMAX: return x > y ? a : b;
    case IR_UMIN: return a < b ? a : b;
    case IR_UMAX: return a > b ? a : b;
    case IR_AND: return a & b;
    case IR_OR: return a | b;
    case IR_XOR: return a ^ b;
    case IR_NOT: return ~a;
    case IR_CLZ: return a ? (unsigned)__builtin_clzll(a) - (64 - width) : width;
    case IR_CTZ: return a ? (unsigned)__builtin_ctzll(a) : width;
    case IR_POPCOUNT: return __builtin_popcountll(a);
    case IR_BYTE_SWAP: return __builtin_bswap64(a) >> (64 - width);
    case IR_SADD_SAT: return overflows(IR_SADD_OVERFLOWS, type, x, y) ? signed_limit(type, x < 0) : x + y;
    case IR_SSUB_SAT: return overflows(IR_SSUB_OVERFLOWS, type, x, y) ? signed_limit(type, x < 0) : x - y;
    case IR_UADD_SAT: return b > ir_lane_mask(type) - a ? UINT64_MAX : a + b;
    case IR_USUB_SAT: return b > a ? 0 : a - b;
    case IR_Q15_MUL_SAT: return clamp_signed(type, (x * y + 0x4000) >> 15);
    default: return (a >> 1) + (b >> 1) + ((a | b) & 1); /* uaverage */
    }
}

/* Floats are computed as doubles. For f32 that rounds twice, which is harmless for + - * / and the square
 * root because a double has more than twice the digits. */
static double float_of(ir_type type, uint64_t bits)
{
    graft_bits value = {.halves = {bits}};
    return ir_lane_bits(type) == 32 ? value.f32 : value.f64;
}

static uint64_t bits_of(ir_type type, double number)
{
    graft_bits value = {0};
    if (ir_lane_bits(type) == 32)
        value.f32 = (float)number;
    else
        value.f64 = number;
    return value.halves[0];
}

static double arithmetic(unsigned op, double x, double y)
{
    switch (op) {
    case IR_FADD: return float_sum(x, y);
    case IR_FSUB: return float_difference(x, y);
    case IR_FMUL: return x * y;
    case IR_FDIV: return x / y;
    case IR_FSQRT: return sqrt(x);
    case IR_FMIN: return x < y || (x == y && signbit(x)) ? x : y;
    case IR_FMAX: return x > y || (x == y && !signbit(x)) ? x : y;
    case IR_FFLOOR: return floor(x);
    case IR_FCEIL: return ceil(x);
    case IR_FTRUNC: return trunc(x);
    default: return nearbyint(x);
    }
}

static uint64_t float_lane(unsigned op, ir_type type, uint64_t a, uint64_t b)
{
    uint64_t magnitude = (uint64_t)ir_signed_max(type);
    uint64_t quiet = ir_lane_bits(type) == 32 ? (uint64_t)1 << 22 : (uint64_t)1 << 51;
    switch (op) {
    case IR_FNEG: return a ^ ~magnitude;
    case IR_FABS: return a & magnitude;
    case IR_FCOPYSIGN: return (a & magnitude) | (b & ~magnitude);
    case IR_FLESSER: return float_of(type, b) < float_of(type, a) ? b : a;
    case IR_FGREATER: return float_of(type, a) < float_of(type, b) ? b : a;
    default: break;
    }
    /* The first NaN wins, whichever order the C compiler would give the operands. */
    if (eval_is_nan(type, a))
        return a | quiet;
    if (eval_is_nan(type, b))
        return b | quiet;
    return bits_of(type, arithmetic(op, float_of(type, a), float_of(type, b)));
}

static bool compare(unsigned op, ir_type type, uint64_t a, uint64_t b)
{
    int64_t x = ir_sign_extend(type, a), y = ir_sign_extend(type, b);
    if (!ir_is_comparison(op))
        return overflows(op, type, x, y);
    bool is_negated = op & 1;
    switch (op - is_negated) {
    case IR_EQ: return (a == b) != is_negated;
    case IR_SLT: return (x < y) != is_negated;
    case IR_SLE: return (x <= y) != is_negated;
    case IR_ULT: return (a < b) != is_negated;
    case IR_ULE: return (a <= b) != is_negated;
    case IR_FEQ: return (float_of(type, a) == float_of(type, b)) != is_negated;
    case IR_FLT: return (float_of(type, a) < float_of(type, b)) != is_negated;
    case IR_FLE: return (float_of(type, a) <= float_of(type, b)) != is_negated;
    case IR_FGT: return (float_of(type, a) > float_of(type, b)) != is_negated;
    case IR_FGE: return (float_of(type, a) >= float_of(type, b)) != is_negated;
    case IR_FLG: return (islessgreater(float_of(type, a), float_of(type, b)) != 0) != is_negated;
    default: return (!eval_is_nan(type, a) && !eval_is_nan(type, b)) != is_negated;
    }
}

static uint64_t float_to_integer(unsigned op, ir_type to, double number)
{
    double half_range = ir_lane_bits(to) == 32 ? 0x1p31 : 0x1p63;
    number = trunc(number);
    if (op == IR_FLOAT_TO_UINT_SAT)
        return number >= 2 * half_range ? UINT64_MAX : number > 0 ? (uint64_t)number : 0;
    if (number >= -half_range && number < half_range)
        return (int64_t)number;
    if (op == IR_FLOAT_TO_SINT)
        return ir_signed_min(to);
    return isnan(number) ? 0 : signed_limit(to, number < 0);
}

static uint64_t convert_lane(unsigned op, ir_type to, ir_type from, uint64_t a)
{
    int64_t x = ir_sign_extend(from, a);
    switch (op) {
    case IR_SEXT:
    case IR_SEXT_HIGH:
    case IR_SADD_PAIRS: return x;
    case IR_STRUNC_SAT:
    case IR_SNARROW_SAT: return clamp_signed(to, x);
    case IR_UTRUNC_SAT:
    case IR_UNARROW_SAT: return a > ir_lane_mask(to) ? UINT64_MAX : a;
    case IR_SUTRUNC_SAT:
    case IR_SUNARROW_SAT: return clamp(x, 0, (int64_t)ir_lane_mask(to));
    case IR_FCONVERT: return bits_of(to, float_of(from, a));
    /* Straight to f32: by way of a double, 64 bits would round twice. */
    case IR_SINT_TO_FLOAT: return bits_of(to, ir_lane_bits(to) == 32 ? (float)x : (double)x);
    case IR_UINT_TO_FLOAT: return bits_of(to, ir_lane_bits(to) == 32 ? (float)a : (double)a);
    case IR_FLOAT_TO_SINT:
    case IR_FLOAT_TO_SINT_SAT:
    case IR_FLOAT_TO_UINT_SAT: return float_to_integer(op, to, float_of(from, a));
    default: return a;
    }
}

static uint64_t converted(unsigned op, ir_type to, ir_type from, const graft_bits *value, unsigned lane)
{
    return convert_lane(op, to, from, eval_lane(value, from, lane));
}

static uint64_t conversion(unsigned op, ir_type to, ir_type from, const graft_bits *value, unsigned lane)
{
    switch (op) {
    case IR_BITCAST: return eval_lane(value, to, lane);
    case IR_SPLAT: return value->halves[0];
    case IR_SEXT_HIGH:
    case IR_ZEXT_HIGH: return converted(op, to, from, value, lane + ir_types[to].lanes);
    case IR_SADD_PAIRS:
    case IR_UADD_PAIRS:
        return converted(op, to, from, value, 2 * lane) + converted(op, to, from, value, 2 * lane + 1);
    default: return lane < ir_types[from].lanes ? converted(op, to, from, value, lane) : 0;
    }
}

static uint64_t reduce(unsigned op, ir_type type, const graft_bits *value)
{
    unsigned signs = 0, zeros = 0, lanes = ir_types[type].lanes;
    for (unsigned lane = 0; lane < lanes; lane++) {
        signs |= (unsigned)(eval_signed_lane(value, type, lane) < 0) << lane;
        zeros += eval_lane(value, type, lane) == 0;
    }
    return op == IR_BITMASK ? signs : op == IR_ALL_TRUE ? zeros == 0 : zeros != lanes;
}

static uint64_t lane_product(ir_type type, const graft_bits *operands, unsigned lane)
{
    return eval_signed_lane(&operands[0], type, lane) * eval_signed_lane(&operands[1], type, lane);
}

/* One lane of the result. Inlined in the loop over lanes, it takes gcc a minute to compile for 32-bit ARM. */
__attribute__((noinline)) static uint64_t compute(unsigned op, ir_type to, ir_type from,
                                                  const graft_bits *operands, unsigned lane)
{
    const graft_bits *a = &operands[0], *b = &operands[1], *c = &operands[2];
    unsigned lanes = ir_types[from].lanes;
    switch (ir_ops[op].form) {
    case IR_FORM_CONVERT: return conversion(op, to, from, a, lane);
    case IR_FORM_REDUCE: return reduce(op, from, a);
    case IR_FORM_SHIFT: return shift(op, from, eval_lane(a, from, lane), (uint32_t)b->i32);
    case IR_FORM_COMPARE:
        if (!compare(op, from, eval_lane(a, from, lane), eval_lane(b, from, lane)))
            return 0;
        return ir_is_vector(from) ? UINT64_MAX : 1;
    case IR_FORM_NARROW: return converted(op, to, from, lane < lanes ? a : b, lane % lanes);
    case IR_FORM_DOT:
        return lane_product(from, operands, 2 * lane) + lane_product(from, operands, 2 * lane + 1);
    case IR_FORM_EXTRACT: return eval_lane(a, from, (uint32_t)b->i32 % lanes);
    case IR_FORM_INSERT: return lane == (uint32_t)c->i32 % lanes ? b->halves[0] : eval_lane(a, to, lane);
    case IR_FORM_SELECT: return eval_lane(a->i32 ? b : c, to, lane);
    case IR_FORM_TERNARY:
        return (eval_lane(b, to, lane) & eval_lane(a, to, lane)) |
               (eval_lane(c, to, lane) & ~eval_lane(a, to, lane));
    default: break;
    }
    uint64_t x = eval_lane(a, from, lane);
    uint64_t y = ir_ops[op].form == IR_FORM_BINARY ? eval_lane(b, from, lane) : 0;
    if (op == IR_SWIZZLE)
        return y < 16 ? a->bytes[y] : 0;
    return ir_is_float(ir_lane_type(from)) ? float_lane(op, from, x, y) : integer_lane(op, from, x, y);
}

bool eval_operation(const ir_instruction *instruction, ir_type operand_type, const graft_bits operands[3],
                    graft_bits *result)
{
    unsigned op = instruction->op;
    ir_type type = (ir_type)instruction->type;
    graft_bits value = {0};
    bool has_value = true;
    if (op >= FIRST_LOWERED_VECTOR_OPCODE) {
        vector_evaluate(instruction, operand_type, operands, &value);
    } else if (op >= FIRST_SPLIT_OPCODE) {
        has_value = eval_split_operation(instruction, operand_type, operands, &value);
    } else if (op == IR_ADDRESS) {
        value = operands[0];
    } else if (op == IR_SHUFFLE) {
        for (unsigned byte = 0; byte < 16; byte++) {
            unsigned index = operands[2].bytes[byte];
            value.bytes[byte] = index < 32 ? operands[index / 16].bytes[index % 16] : 0;
        }
    } else {
        has_value = is_defined(op, type, operands[0].halves[0], operands[1].halves[0]);
        for (unsigned lane = 0; has_value && lane < ir_types[type].lanes; lane++)
            eval_set_lane(&value, type, lane, compute(op, type, operand_type, operands, lane));
    }
    *result = value;
    return has_value;
}
