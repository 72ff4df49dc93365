/* What a compiled region keeps: how to get back to the interpreter from each snapshot. */
#ifndef PLUGIN_RUN_REGION_TABLE_H
#define PLUGIN_RUN_REGION_TABLE_H

#include "plugin/profile/profile.h"
#include "plugin/profile/slot_types.h"

enum { EXIT_REASON_SIZE = 2 * PLACE_NAME_SIZE + 200 };

/* An instruction's position is its context's index and its pc. */
enum { POSITION_PC_BITS = 20, MAX_CONTEXTS = 1 << (32 - POSITION_PC_BITS) };

/* A frame, with the chain of calls that leads to it. Index 0 is the region's own. */
typedef struct region_context {
    graft_function *function;
    void *user;
    uint64_t note;
    uint32_t first_slot, depth;
    uint32_t caller, call_pc;
} region_context;

/* A layout is a run of words: the number of registers, then their keys; the number of areas, then their first
 * slots; the number of changed slots, then for each its number and a word of these fields. The snapshot's
 * values are the registers', the areas' bases, and each slot's payload and tag where it has them. */
enum { LAYOUT_TYPE = 0xff, LAYOUT_HAS_TAG = 0x100, LAYOUT_MARK_SHIFT = 16 };

struct region_exit {
    const char *why;
    uint32_t layout;
    uint32_t context, pc; /* where the interpreter resumes */
    uint32_t blamed_pc;   /* the bytecode of that frame whose guess it is */
    uint32_t count;
    uint16_t revision; /* of the profile at both, when it was compiled */
    uint16_t marked_count;
    uint16_t slot; /* for a guard on a slot's type: its number in the frame, plus 1 */
    uint8_t type, seen_type;
    bool is_guess_at_join, has_failed;
};

struct region_table {
    region_context *contexts;
    region_exit *exits; /* a snapshot's resume point is an index here */
    uint32_t *layouts;
    uint32_t exit_count;
};
typedef struct region_table region_table;

typedef struct region_scratch {
    graft_frame frames[GRAFT_FRAMES];
    void *bases[GRAFT_AREAS];
} region_scratch;

/* Stores the changed slots, and turns the exit from a snapshot's values into what a region's hook
 * is given. `marked` has room for two pointers for each marked slot. */
void region_write_back(const graft_bytecode *bytecode, const region_table *table, region_exit *resumed,
                       graft_exit *exit, region_scratch *scratch, void **marked);

/* These need the code to be valid, since they read its functions. */
uint16_t region_revision(const graft_function *function, uint32_t pc, uint32_t blamed_pc);
void region_learn_from_exits(const region_table *table);
void region_note_hot_exit(const region_table *table, const region_exit *exit);
void region_describe_exit(const region_table *table, const region_exit *exit, char why[EXIT_REASON_SIZE]);
void region_name_position(const region_table *table, uint32_t position, char name[PLACE_NAME_SIZE]);

#endif
