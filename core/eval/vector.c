#include "core/eval/vector.h"
#include "core/eval/lanes.h"

#include <math.h>

/* The lanes of an instruction's operands. */
typedef struct lanes {
    ir_type type;
    const graft_bits *operands;
} lanes;

static uint64_t unsigned_lane(lanes in, unsigned operand, unsigned index)
{
    return eval_lane(&in.operands[operand], in.type, index);
}

static int64_t signed_lane(lanes in, unsigned operand, unsigned index)
{
    return ir_sign_extend(in.type, unsigned_lane(in, operand, index));
}

static uint64_t unsigned_product(lanes in, unsigned index)
{
    return unsigned_lane(in, 0, index) * unsigned_lane(in, 1, index);
}

static uint64_t signed_product(lanes in, unsigned index)
{
    return (uint64_t)signed_lane(in, 0, index) * (uint64_t)signed_lane(in, 1, index);
}

static int64_t dot_bytes(lanes in, unsigned index)
{
    int64_t sum = 0;
    for (unsigned i = 2 * index; i < 2 * index + 2; i++)
        sum += (int64_t)unsigned_lane(in, 0, i) * signed_lane(in, 1, i);
    return sum < INT16_MIN ? INT16_MIN : sum > INT16_MAX ? INT16_MAX : sum;
}

static int32_t float_to_sint(lanes in, unsigned index)
{
    if (index >= ir_types[in.type].lanes)
        return 0;
    graft_bits lane = {.halves = {unsigned_lane(in, 0, index)}};
    double whole = trunc(in.type == GRAFT_F32X4 ? lane.f32 : lane.f64);
    return whole >= INT32_MIN && whole <= INT32_MAX ? (int32_t)whole : INT32_MIN;
}

static uint64_t result_lane(ir_op op, lanes in, unsigned i)
{
    unsigned half = ir_types[in.type].lanes / 2;
    switch (op) {
    case IR_AND_NOT: return unsigned_lane(in, 0, i) & ~unsigned_lane(in, 1, i);
    case IR_SIGN_SELECT: return unsigned_lane(in, signed_lane(in, 0, i) < 0 ? 1 : 2, i);
    case IR_SMUL_WIDE: return signed_product(in, i);
    case IR_UMUL_WIDE: return unsigned_product(in, i);
    case IR_SMUL_WIDE_HIGH: return signed_product(in, half + i);
    case IR_UMUL_WIDE_HIGH: return unsigned_product(in, half + i);
    case IR_SMUL_EVEN: return signed_product(in, 2 * i);
    case IR_UMUL_EVEN: return unsigned_product(in, 2 * i);
    case IR_SMUL_UPPER: return signed_product(in, i) >> 16;
    case IR_UMUL_UPPER: return unsigned_product(in, i) >> 16;
    case IR_Q15_MUL: return (signed_product(in, i) + 0x4000) >> 15;
    case IR_DOT_BYTES: return (uint64_t)dot_bytes(in, i);
    case IR_LOOKUP: return signed_lane(in, 1, i) < 0 ? 0 : unsigned_lane(in, 0, unsigned_lane(in, 1, i) & 15);
    default: return (uint64_t)float_to_sint(in, i);
    }
}

void vector_evaluate(const ir_instruction *instruction, ir_type operand_type, const graft_bits operands[3],
                     graft_bits *result)
{
    ir_type type = (ir_type)instruction->type;
    graft_bits bits = {0};
    for (unsigned i = 0; i < ir_types[type].lanes; i++)
        eval_set_lane(&bits, type, i,
                      result_lane((ir_op)instruction->op, (lanes){operand_type, operands}, i));
    *result = bits;
}
