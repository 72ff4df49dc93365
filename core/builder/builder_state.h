/* What a builder knows while it works. Shared by the files of this folder.
 *
 * All knowledge is scoped by dominance. The graph is not complete yet, so the builder keeps a tree of its
 * own, in which a block's ancestors are some of its true dominators. */
#ifndef CORE_BUILDER_BUILDER_STATE_H
#define CORE_BUILDER_BUILDER_STATE_H

#include "core/builder/builder.h"

/* The signed values that an integer may have. */
typedef struct ir_range {
    int64_t low, high;
} ir_range;

typedef struct builder_value {
    ir_range range;
    ir_block_id block;
    uint32_t bounds; /* the latest narrower range that a test has proved, or 0 */
} builder_value;

typedef struct builder_bounds {
    ir_range range;
    ir_block_id block;
    uint32_t earlier;
} builder_bounds;

/* The history of memory is a chain of writes: stores, calls, and summaries of the paths to a join. */
typedef struct builder_write {
    graft_aliases aliases;
    graft_aliases group_aliases; /* of this write and those back to before_group, to skip them at once */
    uint32_t earlier, before_group, depth;
    ir_ref store; /* 0 for any other write */
} builder_write;

typedef struct builder_block {
    ir_block_id parent;
    uint32_t depth;
    ir_block_id chain; /* the first block of its run of blocks with one predecessor each */
    ir_block_id next_predecessor, first_predecessor;
    ir_block_id edge; /* while a switch is built: its edge to this block */
    ir_ref condition; /* tested on the only edge here */
    uint32_t write;   /* the latest write at its end */
    uint32_t first_event, end_event;
    uint32_t parameter_capacity;
    uint32_t search_write; /* the latest write all through a search that it heads */
    bool outcome, is_loop_header, is_search_header;
} builder_block;

typedef struct builder_variable {
    ir_ref value; /* as last set or read, in `block` */
    ir_block_id block;
    ir_type type;
    bool crosses_blocks;
} builder_variable;

typedef struct builder_event {
    uint32_t variable;
    ir_ref value;
    bool is_set;
} builder_event;

/* An instruction as two words, which stay in registers while it is hashed and compared. */
typedef struct builder_key {
    uint64_t low, high;
} builder_key;

typedef struct builder_entry {
    builder_key key;
    ir_ref value;
    ir_block_id block;
} builder_entry;

enum { SMALL_CONSTANTS = 64 };

struct ir_builder {
    ir_function *function;
    arena *scratch; /* holds the builder itself */
    unsigned flags;
    uint32_t position;
    ir_block_id current;
    uint32_t write;
    ir_ref undecided; /* a condition whose truth was found unknown, with nothing learnt since */
    ARENA_ARRAY(builder_value) values;
    ARENA_ARRAY(builder_block) blocks;
    ARENA_ARRAY(ir_block_id) ancestors; /* of the current block, itself included, by depth */
    ARENA_ARRAY(builder_bounds) bounds;
    ARENA_ARRAY(builder_write) writes;
    ARENA_ARRAY(builder_variable) variables;
    ARENA_ARRAY(builder_event) events;
    ARENA_ARRAY(builder_entry) entries;
    uint32_t *table; /* each word is 0, or the top bits of a hash above an entry's index */
    uint32_t table_mask;
    ir_ref small_constants[2]
                          [SMALL_CONSTANTS]; /* the i32 and i64 from 0 up, which spare the table a search */
};

/* builder.c: makes room for one more instruction, or fails if it is pinned and no block is open. */
void builder_prepare_append(ir_builder *b, unsigned op);

static inline ir_ref builder_append(ir_builder *b, ir_instruction instruction)
{
    ir_function *function = b->function;
    ir_ref ref = function->count;
    CORE_ASSERT(b->values.count == ref);
    if (ref == function->capacity || ref == b->values.capacity || !b->current)
        builder_prepare_append(b, instruction.op);
    int64_t highest = ir_signed_max(instruction.type);
    function->instructions[ref] = instruction;
    function->positions[ref] = b->position;
    b->values.items[ref] = (builder_value){{~highest, highest}, b->current, 0};
    function->count = b->values.count = ref + 1;
    return ref;
}

static inline bool builder_dominates(const ir_builder *b, ir_block_id block)
{
    uint32_t depth = b->blocks.items[block].depth;
    return depth < b->ancestors.count && b->ancestors.items[depth] == block;
}

/* blocks.c: begins a loop header whose later predecessors all lie below `dominator` (0: below the header
 * itself), and on whose cycles only `writes` are written. */
void builder_begin_loop(ir_builder *b, ir_block_id block, ir_block_id dominator, graft_aliases writes);

/* numbering.c: a table from an instruction to its value. */
void builder_reserve_table(ir_builder *b, uint32_t entries);
/* The entry for a key, with value 0 if it is new. It lasts until the next call. */
builder_entry *builder_entry_for(ir_builder *b, ir_instruction instruction);
/* The value that is known here, or 0. */
ir_ref builder_recall(ir_builder *b, ir_instruction key);

static inline ir_ref builder_usable_value(const ir_builder *b, const builder_entry *entry)
{
    const ir_function *function = b->function;
    if (!entry->value || !builder_dominates(b, entry->block))
        return 0;
    bool is_too_far = function->cse_limit && function->count - entry->value > function->cse_limit;
    return is_too_far && !ir_is_constant(function, entry->value) ? 0 : entry->value;
}

void builder_remember(ir_builder *b, ir_instruction key, ir_ref value);
/* An unpinned instruction whose `a` is a list of these words, shared with an equal one. */
ir_ref builder_intern_list(ir_builder *b, ir_instruction instruction, const uint32_t *words, uint32_t count);

/* variables.c */
void builder_resolve_variables(ir_builder *b);

#endif
