/* Selects the moves between scalars and lanes: splats, extracts and inserts, straight from memory where a
 * load feeds them. A float scalar is lane 0 of its register, and the other lanes hold anything. */
#include "targets/x86_64/vector/vector.h"

enum {
    MOVD_FROM_VECTOR = X86_PD(0x7e),
    MOVQ_CLEARING = X86_F3 | X86_PS(0x7e),
    MOVSD = X86_F2 | X86_PS(0x10),
    MOVLPS = X86_PS(0x12),
    MOVLHPS = X86_PS(0x16), /* movhps, from memory */
    MOVDDUP = X86_F2 | X86_PS(0x12),
    VBROADCASTSS = X86_P38(0x18)
};

static uint32_t width_bit(unsigned lane_bytes)
{
    return lane_bytes == 8 ? X86_W : 0;
}

static unsigned lane_index(const selector *s, ir_ref index)
{
    return (unsigned)ir_constant_value(s->ir, index);
}

/* The load that gives a scalar, if the current instruction may do it instead; else 0. */
static ir_ref foldable_load(const selector *s, ir_ref scalar)
{
    scalar = x86_uncast(s, scalar);
    return select_can_fold_load(s, scalar) ? scalar : 0;
}

x86_rm x86_low_bytes(selector *s, ir_ref vector, unsigned size)
{
    if (select_is_double(s, vector))
        return x86_low_bytes_of_halves(s, vector);
    ir_ref maker = x86_uncast(s, vector);
    const ir_instruction *insert = select_match(s, maker, IR_INSERT_LANE),
                         *splat = select_match(s, maker, IR_SPLAT);
    ir_ref scalar = splat ? splat->a : insert && lane_index(s, insert->c) == 0 ? insert->b : 0;
    ir_ref load = ir_types[ir_type_of(s->ir, scalar)].size == size ? foldable_load(s, scalar) : 0;
    return load ? x86_memory(s, load) : x86_direct(use_any(vector));
}

static bool splat_from_memory(selector *s, ir_ref ref, ir_ref scalar, unsigned size)
{
    uint32_t needs = size == 8 ? 0 : size == 4 ? X86_AVX : X86_AVX2;
    ir_ref load = foldable_load(s, scalar);
    if (!load || (s->target->features & needs) != needs)
        return false;
    x86_sse(s,
            size == 8   ? MOVDDUP
            : size == 4 ? VBROADCASTSS
                        : x86_broadcast_opcode(size),
            def(ref), x86_memory(s, load));
    return true;
}

static void splat_integer(selector *s, ir_ref ref, ir_ref scalar, unsigned size)
{
    machine_value first = select_temporary(s, GRAFT_I32X4);
    x86_sse(s, X86_MOVD_TO_VECTOR | width_bit(size), def(first),
            size >= 4 ? x86_source(s, scalar) : x86_direct(use(scalar)));
    if (size >= 4) {
        x86_sse(s, X86_PSHUFD, def(ref), x86_direct(use(first)))->immediate = size == 8 ? 0x44 : 0;
    } else if (s->target->features & X86_AVX2) {
        x86_sse(s, x86_broadcast_opcode(size), def(ref), x86_direct(use(first)));
    } else {
        uint64_t first_lane = size == 2 ? 0x0100010001000100 : 0;
        machine_value indexes =
            select_constant(s, GRAFT_I8X16, &(graft_bits){.halves = {first_lane, first_lane}});
        x86_sse_binary(s, X86_PSHUFB, ref, first, x86_source(s, indexes));
    }
}

void x86_select_splat(selector *s, ir_ref ref)
{
    ir_ref scalar = select_at(s, ref)->a;
    ir_type type = ir_type_of(s->ir, scalar);
    unsigned size = ir_types[type].size;
    if (splat_from_memory(s, ref, scalar, size))
        return;
    if (type == GRAFT_F64)
        x86_sse(s, MOVDDUP, def(ref), x86_source(s, scalar));
    else if (type == GRAFT_F32)
        x86_sse(s, X86_PSHUFD, def(ref), x86_direct(use(scalar)));
    else
        splat_integer(s, ref, scalar, size);
}

/* Copies an integer lane, or a float lane's bits, to a general register or to memory. */
static void extract_to(selector *s, const ir_instruction *extract, x86_rm destination)
{
    static const uint8_t pextr[] = {0x14, 0x15, 0x16, 0x16};
    unsigned size = ir_types[extract->type].size, lane = lane_index(s, extract->b);
    uint32_t opcode = lane == 0 && size >= 4 ? MOVD_FROM_VECTOR : X86_P3A(pextr[__builtin_ctz(size)]);
    x86_sse(s, opcode | width_bit(size), use(extract->a), destination)->immediate = lane;
}

void x86_select_extract(selector *s, ir_ref ref)
{
    const ir_instruction *extract = select_at(s, ref);
    unsigned lane = lane_index(s, extract->b);
    if (ir_is_integer((ir_type)extract->type))
        extract_to(s, extract, x86_direct(def(ref)));
    else if (lane == 0)
        select_alias(s, ref, extract->a);
    else
        x86_sse(s, X86_PSHUFD, def(ref), x86_direct(use_any(extract->a)))->immediate =
            extract->type == GRAFT_F64 ? 0xee : lane;
}

bool x86_store_lane(selector *s, ir_ref store)
{
    const ir_instruction *extract = select_match(s, x86_uncast(s, select_at(s, store)->b), IR_EXTRACT_LANE);
    if (extract)
        extract_to(s, extract, x86_memory(s, store));
    return extract;
}

/* The moves into lane 0 clear the others. */
static void insert_into_zero(selector *s, ir_ref ref, ir_ref scalar)
{
    enum { CLEAR_UPPER_THREE = 0x0e };
    ir_type type = ir_type_of(s->ir, scalar);
    if (type == GRAFT_F32 && !select_can_fold_load(s, scalar))
        x86_sse_binary(s, X86_INSERTPS, ref, scalar, x86_direct(use(scalar)))->immediate = CLEAR_UPPER_THREE;
    else
        x86_sse(s, type == GRAFT_F64 ? MOVQ_CLEARING : X86_MOVD_TO_VECTOR | width_bit(ir_types[type].size),
                def(ref), x86_source(s, scalar));
}

void x86_select_insert(selector *s, ir_ref ref)
{
    static const uint32_t opcodes[] = {
        [GRAFT_I8] = X86_P3A(0x20),  [GRAFT_I16] = X86_PD(0xc4) | X86_IMM8,
        [GRAFT_I32] = X86_P3A(0x22), [GRAFT_I64] = X86_P3A(0x22) | X86_W,
        [GRAFT_F32] = X86_INSERTPS,  [GRAFT_F64] = MOVLHPS,
    };
    const ir_instruction *insert = select_at(s, ref);
    ir_ref scalar = insert->b;
    ir_type type = ir_type_of(s->ir, scalar);
    unsigned lane = lane_index(s, insert->c);
    if (lane == 0 && type >= GRAFT_I32 && vector_is_zero(s->ir, insert->a))
        insert_into_zero(s, ref, scalar);
    else if (lane != 0 || type != GRAFT_F64)
        x86_sse_binary(s, opcodes[type], ref, insert->a, x86_source(s, scalar))->immediate =
            type == GRAFT_F32 ? lane << 4 : lane;
    else if (select_can_fold_load(s, scalar))
        x86_sse_binary(s, MOVLPS, ref, insert->a, x86_memory(s, scalar));
    else
        x86_sse_binary(s, MOVSD, ref, insert->a, x86_direct(use(scalar)));
}
