/* Frames, and the target's part of exits.
 * From the caller's stack pointer down, a frame holds the saved registers, and then the locals. */
#include "targets/aarch64/aarch64.h"

enum { SLOT = 8, STACK_ALIGNMENT = 16, DWARF_V0 = 64 };

/* One store or load: of a register, or of two of one class. */
typedef struct saved_group {
    uint8_t first, second; /* the second may be NO_REGISTER */
    uint32_t offset;
} saved_group;

typedef struct frame {
    saved_group groups[REGISTER_COUNT];
    unsigned group_count;
    uint32_t saved_size, local_size;
} frame;

static uint32_t aligned(uint32_t size)
{
    return (size + STACK_ALIGNMENT - 1) & -(uint32_t)STACK_ALIGNMENT;
}

static void lay_out(const machine_function *function, frame *f)
{
    register_set left = function->saved | (function->needs_frame ? register_bit(A64_LINK) : 0);
    uint32_t offset = 0;
    for (f->group_count = 0; left; f->group_count++) {
        unsigned first = first_register(left), second = NO_REGISTER;
        left &= left - 1;
        if (left & class_registers(first >= A64_V0)) {
            second = first_register(left);
            left &= left - 1;
        }
        f->groups[f->group_count] = (saved_group){(uint8_t)first, (uint8_t)second, offset};
        offset += second == NO_REGISTER ? SLOT : 2 * SLOT;
    }
    f->saved_size = aligned(offset);
    f->local_size = aligned(function->local_size);
}

/* The first group also moves the stack pointer. */
static void transfer(emitter *e, const frame *f, const saved_group *group, bool is_load)
{
    ir_type type = group->first >= A64_V0 ? GRAFT_F64 : GRAFT_I64;
    a64_access access = is_load ? a64_load(type) : a64_store(type);
    int32_t offset = (int32_t)(group->offset ? group->offset : is_load ? f->saved_size : -f->saved_size);
    uint32_t word;
    if (group->second != NO_REGISTER) {
        a64_pair_at(is_load, type, offset, &word);
        word ^= group->offset ? 0 : is_load ? A64_PAIR_AFTER : A64_PAIR_BEFORE;
        word |= a64_in(A64_RA, group->second);
    } else if (group->offset) {
        a64_access_at(access, offset, &word);
    } else {
        word = A64_ACCESS_UNSCALED | access.bits | ((uint32_t)offset & 0x1ff) << 12 |
               (is_load ? A64_SINGLE_AFTER : A64_SINGLE_BEFORE);
    }
    a64_emit(e, word, group->first, A64_SP);
}

static void describe(emitter *e, unsigned reg, uint32_t offset, uint32_t *return_address)
{
    if (reg == A64_LINK)
        *return_address = offset;
    else if (reg != NO_REGISTER)
        emit_saved_register(e, reg >= A64_V0 ? DWARF_V0 + reg - A64_V0 : reg, offset);
}

void a64_prologue(emitter *e)
{
    frame f;
    uint32_t return_address = 0;
    lay_out(e->function, &f);
    for (const saved_group *group = f.groups; group < f.groups + f.group_count; group++) {
        transfer(e, &f, group, false);
        describe(e, group->first, f.local_size + group->offset, &return_address);
        describe(e, group->second, f.local_size + group->offset + SLOT, &return_address);
    }
    a64_emit_add(e, A64_SP, A64_SP, -(int64_t)f.local_size);
    emit_frame(e, f.local_size + f.saved_size, return_address);
}

void a64_emit_epilogue(emitter *e)
{
    frame f;
    lay_out(e->function, &f);
    a64_emit_add(e, A64_SP, A64_SP, f.local_size);
    for (unsigned i = f.group_count; i-- > 0;)
        transfer(e, &f, &f.groups[i], true);
}

void a64_exit_stub(emitter *e, uint32_t index, machine_label routine)
{
    a64_emit_integer(e, A64_SCRATCH, index);
    a64_jump(e, routine);
}

void a64_exit_open(emitter *e, uint32_t size)
{
    a64_emit_add(e, A64_SP, A64_SP, -(int64_t)size);
    a64_emit(e, A64_ACCESS_SCALED | a64_store(GRAFT_I32).bits, A64_SCRATCH, A64_SP);
}

void a64_exit_close(emitter *e, uint32_t size)
{
    a64_emit_add(e, A64_SP, A64_SP, size);
}
