/* Compiles a stencil.
 *
 * A hole is at worst loaded into a register. But where immediates are plain bytes, selection is shown a
 * constant in its place, which it folds as it would any. The constant is then looked for in the code. That is
 * trusted only if compiling with other constants, of the other sign, gives just what patching predicts. */
#include "core/stencil/stencil.h"

#include "core/encode/encode.h"
#include "core/regalloc/regalloc.h"
#include "core/select/select.h"

#include <stdlib.h>

enum {
    LEAST_REGISTERS = 9,   /* general ones, below which stencils also get preserved ones */
    LARGEST_ADDEND = 4095, /* that selection may fold into a hole */
    LARGEST_STENCIL = 1 << 14,
    ALL_HOLES = (1 << HOLE_COUNT) - 1,
};

typedef struct job {
    const ir_function *lowered;
    const target *target;
    machine_linkage linkage;
    bool verifies, depends_on_frame, needs_position;
    ARENA_ARRAY(stencil_hole) holes;
} job;

static int32_t stand_in(unsigned hole, bool is_negative)
{
    return (int32_t)((is_negative ? 0xa6c9356du : 0x4b1d7293u) + hole * 0x01350000u);
}

/* A copy in which the holes of a set are constants, and so are their extensions. */
static ir_function with_stand_ins(const ir_function *lowered, unsigned set, bool is_negative)
{
    ir_function copy = *lowered;
    copy.instructions = arena_copy(copy.arena, copy.instructions, copy.count * sizeof *copy.instructions);
    for (ir_ref ref = 1; ref < copy.count; ref++) {
        const ir_instruction *old = ir_at(lowered, ref);
        ir_ref source = old->op == IR_SEXT ? old->a : ref;
        int hole = ir_type_of(lowered, source) == GRAFT_I32 ? machine_hole_of(lowered, source) : -1;
        if (hole >= 0 && set >> hole & 1)
            *ir_at(&copy, ref) = (ir_instruction){IR_CONST,
                                                  old->type,
                                                  0,
                                                  (uint32_t)stand_in((unsigned)hole, is_negative),
                                                  is_negative ? UINT32_MAX : 0,
                                                  0};
    }
    return copy;
}

static register_set registers_to_save(const target *target)
{
    register_set general = target->registers[GRAFT_I32], saved = 0;
    while (__builtin_popcountll((general & ~target->preserved) | saved) < LEAST_REGISTERS)
        saved |= register_bit(first_register(general & target->preserved & ~saved));
    return saved;
}

static void survey(job *j, const machine_function *function)
{
    j->depends_on_frame = j->linkage.is_first_stencil;
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        const machine_instruction *instruction = &function->instructions[i];
        unsigned opcode = instruction->opcode;
        j->needs_position |= instruction->flags & (MACHINE_CALLS | MACHINE_MAY_TRAP);
        j->depends_on_frame |= opcode == MACHINE_RETURN || opcode == MACHINE_TAIL_CALL;
        if (instruction->exit || opcode == MACHINE_EXIT || instruction->flags & MACHINE_LANDS)
            arena_fail(function->arena, GRAFT_ERROR_MISUSE, "a stencil cannot exit or be unwound to");
    }
    if (function->local_size > STENCIL_SCRATCH)
        arena_fail(function->arena, GRAFT_ERROR_UNSUPPORTED, "the stencil needs too much of the frame");
}

static compiled_code compile_with(job *j, unsigned set, bool is_negative)
{
    ir_function *ir = ARENA_NEW(j->lowered->arena, ir_function, 1);
    *ir = with_stand_ins(j->lowered, set, is_negative);
    machine_function *function = select_function(ir, j->target, j->linkage);
    register_set saved = registers_to_save(j->target);
    function->permanent |= j->target->preserved & ~saved;
    regalloc_run(function);
    survey(j, function);
    function->saved = saved;
    if (j->verifies)
        regalloc_check(function);
    function->local_size = STENCIL_SCRATCH + j->linkage.stencil_frame;
    function->needs_frame = function->has_calls = true;
    return encode_function(function, &(encode_options){0});
}

static int32_t word_at(const uint8_t *bytes)
{
    int32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* Lists where the stand-ins are, and leaves there what selection added to them. */
static bool find_stand_ins(job *j, unsigned set, const compiled_code *code, const compiled_code *other)
{
    uint8_t *bytes = (uint8_t *)code->bytes;
    uint32_t size = code->info->size;
    unsigned found = 0;
    j->holes.count = 0;
    if (other->info->size != size)
        return false;
    for (uint32_t offset = 0; offset < size; offset++) {
        unsigned hole = 0;
        while (hole < HOLE_COUNT &&
               !(set >> hole & 1 && offset + 4 <= size &&
                 (uint32_t)word_at(bytes + offset) - (uint32_t)stand_in(hole, false) <= LARGEST_ADDEND))
            hole++;
        if (hole == HOLE_COUNT) {
            if (bytes[offset] != other->bytes[offset])
                return false;
            continue;
        }
        int32_t addend = word_at(bytes + offset) - stand_in(hole, false);
        if (word_at(other->bytes + offset) != stand_in(hole, true) + addend)
            return false;
        memcpy(bytes + offset, &addend, sizeof addend);
        ARENA_PUSH(j->lowered->arena, j->holes,
                   ((stencil_hole){.offset = (uint16_t)offset, .index = (uint8_t)hole}));
        found |= 1u << hole;
        offset += 3;
    }
    return found == set;
}

/* The holes that are values, not steps. */
static unsigned value_holes(const ir_function *ir)
{
    unsigned set = 0;
    for (ir_ref ref = 1; ref < ir->count; ref++)
        if (machine_hole_of(ir, ref) >= 0 && ir_type_of(ir, ref) == GRAFT_I32)
            set |= 1u << machine_hole_of(ir, ref);
    return set;
}

/* Tries folding all the holes, and then all but one. */
static compiled_code compile_folded(job *j)
{
    unsigned all = j->target->has_plain_immediates ? value_holes(j->lowered) : 0;
    for (unsigned left_out = 1 << HOLE_COUNT; all && left_out; left_out >>= 1) {
        if (left_out <= ALL_HOLES && !(all & left_out))
            continue;
        compiled_code code = compile_with(j, all & ~left_out, false),
                      other = compile_with(j, all & ~left_out, true);
        if (find_stand_ins(j, all & ~left_out, &code, &other))
            return code;
    }
    j->holes.count = 0;
    return compile_with(j, 0, false);
}

/* Returns the size, less a last jump to the next step. */
static uint32_t add_references(job *j, const compiled_code *code)
{
    for (const code_hole *hole = code->holes; hole < code->holes + code->hole_count; hole++) {
        if (hole->index == HOLE_OF_NEXT_STEP && hole->offset + hole->reference->size == code->info->size)
            return hole->offset;
        ARENA_PUSH(j->lowered->arena, j->holes,
                   ((stencil_hole){*hole->reference, (uint16_t)hole->offset, hole->index, hole->is_jump}));
    }
    return code->info->size;
}

stencil *stencil_compile(const ir_function *lowered, const target *target, machine_linkage linkage,
                         bool verifies)
{
    job j = {.lowered = lowered, .target = target, .linkage = linkage, .verifies = verifies};
    compiled_code code = compile_folded(&j);
    const code_info *info = code.info;
    if (info->size > LARGEST_STENCIL)
        arena_fail(lowered->arena, GRAFT_ERROR_LIMIT, "a stencil of more than %d bytes", LARGEST_STENCIL);
    if (info->reference_count)
        arena_fail(lowered->arena, GRAFT_ERROR_MISUSE, "a stencil cannot keep references");
    uint32_t size = add_references(&j, &code);
    size_t holes = j.holes.count * sizeof(stencil_hole),
           saved = info->frame.saved_count * sizeof(code_saved_register),
           relocations = info->relocation_count * sizeof *info->relocations;
    stencil *made = calloc(1, sizeof *made + holes + saved + relocations + size + STENCIL_STRIDE);
    if (!made)
        arena_fail(lowered->arena, GRAFT_ERROR_MEMORY, "out of memory");
    char *next = (char *)made->holes + holes;
    *made = (stencil){(uint16_t)size,
                      (uint16_t)j.holes.count,
                      info->size > info->instruction_size ? sizeof(graft_bits) : 1,
                      linkage.is_first_stencil,
                      j.needs_position,
                      info->is_relocatable,
                      (uint16_t)info->relocation_count,
                      j.depends_on_frame ? info->frame.size : 0,
                      info->frame,
                      memcpy(next + saved + relocations, code.bytes, size),
                      relocations ? memcpy(next + saved, info->relocations, relocations) : NULL};
    made->frame.saved = saved ? memcpy(next, info->frame.saved, saved) : NULL;
    if (holes)
        memcpy(made->holes, j.holes.items, holes);
    return made;
}
