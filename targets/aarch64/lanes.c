/* Selects what moves lanes: splats, inserts, extractions, reductions and shuffles. */
#include "targets/aarch64/aarch64.h"

#include "core/lower/vector/values.h"

static unsigned index_of(const selector *s, ir_ref index)
{
    return (unsigned)ir_constant_value(s->ir, index);
}

/* Whether a scalar is to be had as a lane of a float register; if so, gives both. */
static bool is_in_lane(const selector *s, ir_ref scalar, machine_value *vector, unsigned *index)
{
    const ir_instruction *source = select_at(s, scalar);
    bool is_extracted = source->op == IR_EXTRACT_LANE && select_is_local(s, scalar);
    *vector = is_extracted ? source->a : scalar;
    *index = is_extracted ? index_of(s, source->b) : 0;
    return is_extracted || ir_is_float((ir_type)source->type);
}

static void insert_lane(selector *s, ir_ref to, unsigned size, machine_value into, unsigned place,
                        machine_value from, unsigned index)
{
    A64_SELECT(s, A64_WORD, A64_V_INS_LANE | a64_lane(size, place) | index * size << 11, def_tied(to),
               use(into), use(from));
}

static void select_splat(selector *s, ir_ref ref, ir_type type, ir_ref scalar)
{
    const ir_instruction *load = select_at(s, scalar);
    unsigned size = vector_lane_bytes(type), index;
    machine_value vector;
    if (select_can_fold_load(s, scalar) && !load->c)
        select_access(s, A64_SELECT(s, A64_WORD, A64_LD1R | a64_log2(size) << 10, def(ref), use(load->a)),
                      scalar);
    else if (is_in_lane(s, scalar, &vector, &index))
        a64_unary(s, A64_V_DUP_LANE | a64_lane(size, index), ref, vector);
    else
        a64_unary(s, A64_V_DUP_GENERAL | a64_lane(size, 0), ref, a64_low_bits(s, scalar));
}

static void select_insert(selector *s, ir_ref ref, const ir_instruction *insert)
{
    unsigned size = vector_lane_bytes((ir_type)insert->type), place = index_of(s, insert->c), index;
    machine_value vector;
    if (!place && vector_is_zero(s->ir, insert->a) && select_can_fold_load(s, insert->b))
        a64_load_as(s, a64_load_lane(size), ref, insert->b);
    else if (is_in_lane(s, insert->b, &vector, &index))
        insert_lane(s, ref, size, insert->a, place, vector, index);
    else
        A64_SELECT(s, A64_WORD, A64_V_INS_GENERAL | a64_lane(size, place), def_tied(ref), use(insert->a),
                   use(a64_or_zero(s, insert->b)));
}

/* Clears the rest of the register. */
static void extract_integer(selector *s, machine_value to, machine_value vector, unsigned size,
                            unsigned index)
{
    a64_unary(s, (size == 8 ? A64_V_UMOV : A64_V_UMOV ^ A64_FULL) | a64_lane(size, index), to, vector);
}

void a64_extract_signed(selector *s, ir_ref to, const ir_instruction *extract)
{
    uint32_t bits = (A64_V_SMOV_BYTE ^ a64_lane(1, 0)) | (ir_type_of(s->ir, to) == GRAFT_I64 ? A64_FULL : 0);
    a64_unary(s, bits | a64_lane(ir_types[extract->type].size, index_of(s, extract->b)), to, extract->a);
}

static void select_extract(selector *s, ir_ref ref, const ir_instruction *extract)
{
    unsigned size = ir_types[extract->type].size, index = index_of(s, extract->b);
    if (ir_is_integer((ir_type)extract->type))
        extract_integer(s, ref, extract->a, size, index);
    else if (index)
        a64_unary(s, A64_V_DUP_SCALAR | a64_lane(size, index), ref, extract->a);
    else
        select_alias(s, ref, extract->a);
}

/* Reductions. */

enum a64_condition a64_reduce(selector *s, ir_op op, ir_ref vector, machine_value *value)
{
    ir_type type = ir_type_of(s->ir, vector);
    machine_value source = vector, half = select_temporary(s, GRAFT_F64);
    bool looks_for_zero = op == IR_ALL_TRUE && type == GRAFT_I64X2;
    if (looks_for_zero)
        source = a64_unary(s, A64_V_CMEQ_ZERO | a64_lanes(type), select_temporary(s, type), vector);
    if (op == IR_ALL_TRUE && !looks_for_zero)
        a64_unary(s, A64_V_UMINV | a64_lanes(type), half, source);
    else
        a64_binary(s, A64_V_UMAXP | a64_lanes(GRAFT_I32X4), half, source, source);
    *value = a64_unary(s, A64_FMOV_TO_GENERAL | A64_64_BITS | a64_precision(GRAFT_F64),
                       select_temporary(s, GRAFT_I64), half);
    return looks_for_zero ? A64_EQ : A64_NE;
}

/* Each negative lane gets its own bit, and the lanes are summed. Bytes are first paired into 16-bit lanes. */
static void select_bitmask(selector *s, ir_ref ref, ir_ref vector)
{
    ir_type type = ir_type_of(s->ir, vector);
    graft_bits weights = {0};
    for (unsigned i = 0; i < vector_lane_count(type); i++)
        vector_set_lane(&weights, type, i, 1u << i % 8);
    machine_value signs = vector;
    if (vector_source(s->ir, vector).type != type || !ir_is_comparison(vector_source(s->ir, vector).op))
        signs = a64_unary(s, A64_V_CMLT_ZERO | a64_lanes(type), select_temporary(s, type), vector);
    machine_value bits =
        a64_binary(s, A64_V_AND, select_temporary(s, type), signs, select_constant(s, type, &weights));
    if (type == GRAFT_I8X16) {
        machine_value high = a64_binary(s, A64_V_EXT | 8 << 11, select_temporary(s, type), bits, bits);
        bits = a64_binary(s, A64_V_ZIP1, select_temporary(s, type), bits, high);
    }
    ir_type summed = type == GRAFT_I8X16 ? GRAFT_I16X8 : type == GRAFT_I64X2 ? GRAFT_I32X4 : type;
    a64_unary(s, A64_FMOV_TO_GENERAL, ref,
              a64_unary(s, A64_V_ADDV | a64_lanes(summed), select_temporary(s, GRAFT_F32), bits));
}

/* Shuffles. */

unsigned a64_shuffle_cost(uint32_t features, const shuffle_step *step)
{
    (void)features;
    switch (step->kind) {
    case SHUFFLE_BROADCAST:
    case SHUFFLE_REVERSE:
    case SHUFFLE_ROTATE:
    case SHUFFLE_CONCATENATE:
    case SHUFFLE_INTERLEAVE_LOW:
    case SHUFFLE_INTERLEAVE_HIGH:
    case SHUFFLE_UNZIP:
    case SHUFFLE_TRANSPOSE:
    case SHUFFLE_INSERT: return SHUFFLE_INSTRUCTION;
    case SHUFFLE_ZERO_EXTEND:
        return step->amount == 2 * step->lane_bytes ? SHUFFLE_INSTRUCTION : SHUFFLE_UNSUPPORTED;
    case SHUFFLE_BLEND:
    case SHUFFLE_SWIZZLE: return SHUFFLE_INSTRUCTION + SHUFFLE_CONSTANT;
    case SHUFFLE_TABLE: return 2 * (SHUFFLE_INSTRUCTION + SHUFFLE_CONSTANT);
    default: return SHUFFLE_UNSUPPORTED;
    }
}

static void blend(selector *s, ir_ref ref, const shuffle_step *step)
{
    graft_bits mask;
    for (unsigned i = 0; i < sizeof mask.bytes; i++)
        mask.bytes[i] = step->amount >> i / step->lane_bytes & 1 ? UINT8_MAX : 0;
    A64_SELECT(s, A64_WORD, A64_V_BIT, def_tied(ref), use(step->left), use(step->right),
               use(select_constant(s, GRAFT_I8X16, &mask)));
}

/* A table of two registers needs them side by side, which would cost two moves; two lookups cost less. */
static void look_up_both(selector *s, ir_ref ref, const shuffle_step *step)
{
    graft_bits left, right;
    for (unsigned i = 0; i < sizeof left.bytes; i++) {
        left.bytes[i] = step->lanes[i];
        right.bytes[i] = step->lanes[i] ^ sizeof left.bytes;
    }
    machine_value first = a64_binary(s, A64_V_TBL, select_temporary(s, GRAFT_I8X16), step->left,
                                     select_constant(s, GRAFT_I8X16, &left));
    A64_SELECT(s, A64_WORD, A64_V_TBX, def_tied(ref), use(first), use(step->right),
               use(select_constant(s, GRAFT_I8X16, &right)));
}

static void select_shuffle(selector *s, ir_ref ref)
{
    static const uint32_t reversals[] = {[2] = A64_V_REV16, [4] = A64_V_REV32, [8] = A64_V_REV64};
    shuffle_step step = shuffle_select(&s->target->vectors, s->ir, ref);
    uint32_t lanes = a64_lanes(vector_with_lane_bytes(step.lane_bytes)), bits;
    switch (step.kind) {
    case SHUFFLE_BROADCAST:
        a64_unary(s, A64_V_DUP_LANE | a64_lane(step.lane_bytes, step.amount), ref, step.left);
        return;
    case SHUFFLE_REVERSE: a64_unary(s, reversals[step.amount] | lanes, ref, step.left); return;
    case SHUFFLE_ZERO_EXTEND:
        a64_unary(s, A64_V_SSHLL | A64_UNSIGNED | step.lane_bytes * 8 << 16, ref, step.left);
        return;
    case SHUFFLE_INSERT:
        insert_lane(s, ref, step.lane_bytes, step.left, step.amount, step.right, step.lanes[step.amount]);
        return;
    case SHUFFLE_BLEND: blend(s, ref, &step); return;
    case SHUFFLE_TABLE: look_up_both(s, ref, &step); return;
    case SHUFFLE_ROTATE:
    case SHUFFLE_CONCATENATE: bits = A64_V_EXT | step.amount << 11; break;
    case SHUFFLE_INTERLEAVE_LOW: bits = A64_V_ZIP1 | lanes; break;
    case SHUFFLE_INTERLEAVE_HIGH: bits = A64_V_ZIP2 | lanes; break;
    case SHUFFLE_UNZIP: bits = (step.amount ? A64_V_UZP2 : A64_V_UZP1) | lanes; break;
    case SHUFFLE_TRANSPOSE: bits = (step.amount ? A64_V_TRN2 : A64_V_TRN1) | lanes; break;
    default: select_unsupported(s);
    }
    a64_binary(s, bits, ref, step.left, step.right);
}

void a64_select_lanes(selector *s, ir_ref ref)
{
    const ir_instruction *i = select_at(s, ref);
    switch (i->op) {
    case IR_SPLAT: select_splat(s, ref, (ir_type)i->type, i->a); break;
    case IR_EXTRACT_LANE: select_extract(s, ref, i); break;
    case IR_INSERT_LANE: select_insert(s, ref, i); break;
    case IR_BITMASK: select_bitmask(s, ref, i->a); break;
    default: select_shuffle(s, ref); break;
    }
}
