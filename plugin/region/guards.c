/* Snapshots of a path, and the guards and exits that use them. */
#include "plugin/diagnostics/report.h"
#include "plugin/pool/pool.h"
#include "plugin/region/walker.h"
#include "plugin/run/exits.h"

#include <stdlib.h>

/* After this many failures, a guard's exit is taken to be part of the program. */
enum { FAILURES_BEFORE_LEAVING = 3 };

static void add_word(walker *w, uint32_t word)
{
    ARENA_PUSH(&w->builder->arena, w->layouts, word);
}

static void add_value(walker *w, ir_ref value)
{
    ARENA_PUSH(&w->builder->arena, w->values, value);
}

static void describe_words(walker *w, uint32_t first, uint32_t end)
{
    const graft_path *path = w->path;
    while (end > first && !path->keys[end - 1] && !path->values[end - 1])
        end--;
    add_word(w, end - first);
    for (uint32_t i = first; i < end; i++) {
        add_word(w, path->keys[i] - (i < FIRST_REGISTER));
        add_value(w, path->values[i] ? path->values[i] : ir_integer(w->builder->ir, GRAFT_I32, 0));
    }
}

/* Returns how many of the slots are marked. */
static uint16_t describe_slots(walker *w)
{
    uint32_t count_at = w->layouts.count;
    uint16_t marked = 0;
    add_word(w, 0);
    EACH_HELD_SLOT (w, slot, 0, MAX_SLOTS) {
        slot_state state = slot_peek(w->path, slot);
        if (!state.is_changed)
            continue;
        add_word(w, slot);
        add_word(w,
                 state.type | (state.tag ? LAYOUT_HAS_TAG : 0) | (uint32_t)state.mark << LAYOUT_MARK_SHIFT);
        if (state.payload)
            add_value(w, state.payload);
        if (state.tag)
            add_value(w, state.tag);
        marked += state.mark != 0;
        w->layouts.items[count_at]++;
    }
    return marked;
}

/* A guess belongs to the bytecode that made it, if that is in the frame that resumes. */
static uint32_t blamed_pc(const walker *w, uint32_t pc)
{
    return w->path->context == w->bytecode_context ? w->bytecode_pc : pc;
}

static ir_ref snapshot_for(walker *w, region_exit exit)
{
    const graft_function *function = walker_context(w, w->path)->function;
    if (exit.pc >= function->length)
        BUILDER_MISUSE(w->builder, "pc %u is outside its function", exit.pc);
    if (!w->builder->engine->exits->exit_hook.address)
        BUILDER_MISUSE(w->builder, "a guard needs the host to have an exit hook");
    exit.context = w->path->context;
    exit.blamed_pc = blamed_pc(w, exit.pc);
    exit.revision = region_revision(function, exit.pc, exit.blamed_pc);
    exit.layout = w->layouts.count;
    w->values.count = 0;
    describe_words(w, FIRST_REGISTER, walker_word_count(w));
    describe_words(w, 0, GRAFT_AREAS);
    exit.marked_count = describe_slots(w);

    /* Neighbouring guards mostly have the same layout, and often the same exit. */
    const region_exit *last = w->exits.count ? &w->exits.items[w->exits.count - 1] : NULL;
    uint32_t length = w->layouts.count - exit.layout;
    if (last && exit.layout - last->layout == length &&
        memcmp(&w->layouts.items[last->layout], &w->layouts.items[exit.layout], length * sizeof(uint32_t)) ==
            0) {
        w->layouts.count = exit.layout;
        exit.layout = last->layout;
    }
    if (!last || last->layout != exit.layout || last->why != exit.why || last->context != exit.context ||
        last->pc != exit.pc || last->blamed_pc != exit.blamed_pc || exit.slot || last->slot)
        ARENA_PUSH(&w->builder->arena, w->exits, exit);
    return ir_snapshot(w->builder->ir, w->exits.count - 1, w->values.items, w->values.count);
}

ir_ref guard_snapshot(walker *w, uint32_t pc, const char *why)
{
    return snapshot_for(w, (region_exit){.why = why ? why : "a guard failed", .pc = pc});
}

static const graft_helper_info report_leave_helper = {
    .size = sizeof report_leave_helper,
    .name = "report_leave",
    .address = (graft_address)report_count,
    .signature = {GRAFT_C, 0, 1, 0, (const uint8_t[]){GRAFT_PTR}, NULL},
};

static void count_leave(walker *w, uint32_t pc)
{
    ir_builder *b = w->builder->ir;
    ir_ref area = w->builder->local_area;
    ir_ref counts = area ? ir_load(b, GRAFT_PTR, area, offsetof(pool_local, counters), 0, 0)
                         : ir_integer(b, GRAFT_PTR, (intptr_t)&w->builder->engine->counters);
    ir_ref count = ir_op2k(b, IR_ADD, counts, offsetof(counters, values[COUNT_LEAVES]));
    ir_store(b, count, 0, ir_op2k(b, IR_ADD, ir_load(b, GRAFT_PTR, count, 0, 0, GRAFT_VOLATILE), 1), 0,
             GRAFT_VOLATILE);
    const char *why =
        path_kind_of(w, w->path, pc) == PLACE_BEYOND ? "the region ends" : "this is left to the interpreter";
    report_line *line = report_leave(walker_context(w, w->path)->function, pc, why);
    if (line)
        ir_call(b, &report_leave_helper, (ir_ref[]){ir_integer(b, GRAFT_PTR, (intptr_t)line)});
}

void guard_leave(walker *w, uint32_t pc)
{
    if (!w->bytecode->leave) {
        guard_deoptimise(w, pc, GRAFT_EXPECTED, "the region ends");
        return;
    }
    recursion_open(w);
    w->path->pc = pc;
    slots_write(w, 0, MAX_SLOTS);
    count_leave(w, pc);
    w->is_leaving = true;
    walker_call_host(w, w->bytecode->leave);
    w->is_leaving = false;
    if (ir_current_block(w->builder->ir))
        BUILDER_MISUSE(w->builder, "leave did not return");
    w->path = NULL;
}

static bool is_hot_exit(const walker *w, uint32_t pc, unsigned flags)
{
    const profile_place *place = profile_at(walker_context(w, w->path)->function, blamed_pc(w, pc));
    if (!w->bytecode->leave || (flags & GRAFT_FATAL) || w->is_leaving || w->is_settling)
        return false;
    return flags & GRAFT_EXPECTED ? place->has_hot_exit : place->failures >= FAILURES_BEFORE_LEAVING;
}

void guard_require(walker *w, ir_ref condition, uint32_t pc, unsigned flags, const char *why)
{
    if (ir_known_truth(w->builder->ir, condition) == 1 && !(flags & GRAFT_PLANTED))
        return;
    if (!is_hot_exit(w, pc, flags)) {
        ir_guard(w->builder->ir, condition, guard_snapshot(w, pc, why), flags);
        return;
    }
    ir_block_id holds, fails;
    graft_path *path = w->path;
    ir_fork(w->builder->ir, condition, GRAFT_LIKELY - 20, &holds, &fails);
    ir_begin(w->builder->ir, fails);
    w->path = path_copy(w, path);
    guard_leave(w, pc);
    ir_begin(w->builder->ir, holds);
    w->path = path;
}

/* The slot's number in its frame plus 1, or 0 if it is not the innermost frame's. */
static uint16_t number_in_frame(const walker *w, const graft_path *path, uint32_t slot)
{
    uint32_t first = walker_context(w, path)->first_slot;
    return slot >= first ? (uint16_t)(slot - first + 1) : 0;
}

void guard_slot_type(walker *w, uint32_t slot, uint32_t type, bool is_guess_at_join)
{
    ir_ref condition = slot_test(w, slot_tag(w, slot), type);
    if (ir_known_truth(w->builder->ir, condition) != 1) {
        region_exit exit = {.why = "a value has another type",
                            .pc = w->path->pc,
                            .slot = number_in_frame(w, w->path, slot),
                            .type = (uint8_t)type,
                            .is_guess_at_join = is_guess_at_join};
        ir_guard(w->builder->ir, condition, snapshot_for(w, exit), 0);
    }
    slot_refine(w, slot, type);
}

bool guard_may_guess(const walker *w, const graft_path *path, uint32_t slot)
{
    graft_fact facts[GRAFT_FACTS];
    uint32_t number = number_in_frame(w, path, slot);
    return number && !slot_peek(path, slot).is_mixed &&
           !profile_facts(walker_context(w, path)->function, path->pc, CHANNEL_WRONG_GUESS + number - 1,
                          facts);
}

void guard_deoptimise(walker *w, uint32_t pc, unsigned flags, const char *why)
{
    if (is_hot_exit(w, pc, flags))
        guard_leave(w, pc);
    else
        ir_exit(w->builder->ir, guard_snapshot(w, pc, why), flags);
    w->path = NULL;
}

static void *append(char **space, const void *items, size_t size)
{
    void *copy = *space;
    if (size)
        memcpy(copy, items, size);
    *space += size;
    return copy;
}

region_table *guard_table(walker *w)
{
    size_t header = (sizeof(region_table) + 7) & ~(size_t)7,
           contexts = w->contexts.count * sizeof(region_context),
           exits = w->exits.count * sizeof(region_exit), layouts = w->layouts.count * sizeof(uint32_t);
    region_table *table = code_allocate_table(w->builder->code, header + contexts + exits + layouts);
    if (!table)
        arena_fail(&w->builder->arena, GRAFT_ERROR_MEMORY, "out of memory");
    char *space = (char *)table + header;
    *table = (region_table){.exit_count = w->exits.count};
    table->contexts = append(&space, w->contexts.items, contexts);
    table->exits = append(&space, w->exits.items, exits);
    table->layouts = append(&space, w->layouts.items, layouts);
    return table;
}
