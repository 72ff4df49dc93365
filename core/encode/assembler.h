/* The part of an emitter that targets do not see. */
#ifndef CORE_ENCODE_ASSEMBLER_H
#define CORE_ENCODE_ASSEMBLER_H

#include "core/code/compiled.h"
#include "core/encode/emit.h"

/* A place in the code before its layout: so many plain bytes and so many gaps lie before it. */
typedef struct code_place {
    uint32_t bytes, gaps;
} code_place;

enum gap_kind { GAP_REFERENCE, GAP_ALIGNMENT, GAP_LOOP, GAP_WINDOW };

/* Bytes whose number or value depends on the layout. */
typedef struct code_gap {
    emit_reference reference; /* for an alignment, `bits` holds it; for a loop or window, `label` is at its
                                 end, and `bits` what may be stretched */
    uint32_t bytes;           /* plain ones before it */
    uint32_t shift;           /* the size of all gaps before it */
    uint8_t kind;
} code_gap;

typedef struct code_literal {
    graft_bits bits;
    uint16_t size;
    bool is_address;
    machine_label label;
} code_literal;

typedef ARENA_ARRAY(code_literal) literal_pool;

typedef struct jump_table {
    machine_label label;
    ir_block_id block;
} jump_table;

typedef struct assembler {
    emitter e;
    arena *arena;
    uint8_t *start;
    ARENA_ARRAY(code_place) labels;
    ARENA_ARRAY(code_gap) gaps;
    uint32_t gap_bound;     /* the most that the gaps can take */
    machine_label window;   /* the end of the one that is open, or 0 */
    literal_pool near, far; /* not placed yet */
    uint32_t near_size, near_deadline;
    uint32_t *far_table; /* open addressing: an index into `far`, plus 1 */
    uint32_t far_capacity;
    ARENA_ARRAY(jump_table) tables;
    machine_label *table_labels; /* by block, whose copies share one table; NULL until there is any */
    ARENA_ARRAY(code_saved_register) saved;
    ARENA_ARRAY(uint32_t) relocations; /* labels, until the layout is final */
    bool is_loading_address;
    machine_label first_hole; /* in a stencil: the labels of the values, then those of the jumps */
    code_frame frame;
    ir_block_id block;           /* the one being encoded */
    const ir_block_id *forwards; /* where a jump to each block really goes */
} assembler;

void assembler_init(assembler *as, const machine_function *function);
/* A new label, bound here. */
machine_label assembler_mark(assembler *as);
/* Aligns a short loop that begins here, if it then takes fewer fetches. Returns a label to bind at
 * its end. */
machine_label assembler_align_loop(assembler *as);
/* Loads a general register from a literal that code_info.relocations lists. */
void assembler_load_address(assembler *as, unsigned reg, uint64_t address);
/* The label of a stencil's hole. */
machine_label assembler_hole(const assembler *as, unsigned index, bool is_jump);
/* After assembler_finish. */
void assembler_list_holes(const assembler *as, compiled_code *compiled);
/* Forgets all that was emitted, but for the frame. It must have had no labels. */
void assembler_restart(assembler *as);
/* Places the waiting literals where nothing runs into them. */
void assembler_place_pool(assembler *as);
/* Adds the far literals and jump tables, lays all out, and fills the sizes of `info`. */
const uint8_t *assembler_finish(assembler *as, code_info *info);
/* After assembler_finish. */
uint32_t assembler_offset(const assembler *as, machine_label label);

/* Comes before each call of a target's hook. */
static inline emitter *assembler_ready(assembler *as)
{
    if (as->near.count)
        emit_pool_within(&as->e, EMIT_ROOM);
    if (as->e.end - as->e.next < EMIT_ROOM)
        emit_reserve(&as->e, EMIT_ROOM);
    return &as->e;
}

#endif
