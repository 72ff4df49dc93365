/* Reads a region's table: at an exit, and when its exits say what to compile differently. */
#include "plugin/run/region_table.h"
#include "core/ir/ir.h"
#include "plugin/base/engine.h"

#include <stdio.h>

/* An exit is blamed for a recompilation if it had at least this share of the failures. */
enum { BLAMED_SHARE = 16 };

typedef struct areas {
    const uint32_t *firsts;
    void *const *bases;
    uint32_t count, slot_size;
} areas;

static char *address_of(const areas *mapped, uint32_t slot)
{
    uint32_t area = mapped->count - 1;
    while (area && mapped->firsts[area] > slot)
        area--;
    return (char *)mapped->bases[area] + (size_t)(slot - mapped->firsts[area]) * mapped->slot_size;
}

static void list_frames(const region_table *table, const region_exit *resumed, graft_frame *frames)
{
    uint32_t pc = resumed->pc;
    for (const region_context *context = &table->contexts[resumed->context];;
         context = &table->contexts[context->caller]) {
        frames[context->depth] =
            (graft_frame){context->function, context->user, pc, context->first_slot, context->note};
        if (!context->depth)
            return;
        pc = context->call_pc;
    }
}

void region_write_back(const graft_bytecode *bytecode, const region_table *table, region_exit *resumed,
                       graft_exit *exit, region_scratch *scratch, void **marked)
{
    const region_context *context = &table->contexts[resumed->context];
    uint8_t *marks = (uint8_t *)(marked + resumed->marked_count),
            *marked_types = marks + resumed->marked_count;
    const uint32_t *word = &table->layouts[resumed->layout];
    exit->value_count = *word++;
    exit->keys = word;
    word += exit->value_count;
    const graft_bits *value = exit->values + exit->value_count;
    areas mapped = {word + 1, scratch->bases, *word, bytecode->slot_size};
    for (uint32_t i = 0; i < GRAFT_AREAS; i++)
        scratch->bases[i] = i < mapped.count ? value++->pointer : NULL;
    word += 1 + mapped.count;
    for (uint32_t left = *word++; left; left--, word += 2) {
        char *slot = address_of(&mapped, word[0]);
        uint8_t type = word[1] & LAYOUT_TYPE, mark = (uint8_t)(word[1] >> LAYOUT_MARK_SHIFT);
        const graft_bits *payload = bytecode->types[type].payload_type ? value++ : NULL;
        slot_store(bytecode, slot, type, payload, word[1] & LAYOUT_HAS_TAG ? value++ : NULL);
        if (mark) {
            marks[exit->marked_count] = mark;
            marked_types[exit->marked_count] = type;
            marked[exit->marked_count++] = slot;
        }
    }
    if (resumed->slot)
        resumed->seen_type =
            slot_type_in_memory(bytecode, address_of(&mapped, context->first_slot + resumed->slot - 1));
    list_frames(table, resumed, scratch->frames);
    exit->frames = scratch->frames;
    exit->frame_count = context->depth + 1;
    exit->bases = scratch->bases;
    exit->marked = marked;
    exit->marks = marks;
    exit->marked_types = marked_types;
    exit->resume = resumed->pc;
}

uint16_t region_revision(const graft_function *function, uint32_t pc, uint32_t blamed_pc)
{
    return profile_at(function, pc)->revision + profile_at(function, blamed_pc)->revision;
}

void region_learn_from_exits(const region_table *table)
{
    uint64_t total = 0;
    for (uint32_t i = 0; i < table->exit_count; i++)
        total += table->exits[i].has_failed ? table->exits[i].count : 0;
    const profile_place *last_blamed = NULL;
    for (uint32_t i = 0; i < table->exit_count; i++) {
        const region_exit *exit = &table->exits[i];
        graft_function *function = table->contexts[exit->context].function;
        if (!exit->has_failed)
            continue;
        if (exit->is_guess_at_join) {
            profile_observe(function, exit->pc, CHANNEL_WRONG_GUESS + exit->slot - 1, 0);
        } else if ((uint64_t)exit->count * BLAMED_SHARE >= total || exit->count >= BLAMED_SHARE) {
            profile_place *place = profile_edit(function, exit->blamed_pc);
            if (place && place != last_blamed && place->failures < UINT8_MAX &&
                exit->revision == region_revision(function, exit->pc, exit->blamed_pc)) {
                place->failures++;
                last_blamed = place;
            }
        }
    }
}

void region_note_hot_exit(const region_table *table, const region_exit *exit)
{
    profile_place *place = profile_edit(table->contexts[exit->context].function, exit->blamed_pc);
    if (place)
        place->has_hot_exit = true;
}

void region_describe_exit(const region_table *table, const region_exit *exit, char why[EXIT_REASON_SIZE])
{
    const graft_function *function = table->contexts[exit->context].function;
    const graft_engine *engine = function_engine(function);
    const graft_bytecode *bytecode = &engine->bytecode;
    char place[PLACE_NAME_SIZE], name[PLACE_NAME_SIZE] = "a value";
    function_name_place(function, exit->blamed_pc, place);
    if (!exit->slot) {
        snprintf(why, EXIT_REASON_SIZE, "%s: %s", place, exit->why);
        return;
    }
    if (bytecode->name_slot)
        bytecode->name_slot(engine->host.user, function->user, exit->pc, exit->slot - 1, name, sizeof name);
    make_printable(name);
    snprintf(why, EXIT_REASON_SIZE, "%s: %s was %s, now %s", place, name, bytecode->types[exit->type].name,
             bytecode->types[exit->seen_type].name);
}

void region_name_position(const region_table *table, uint32_t position, char name[PLACE_NAME_SIZE])
{
    function_name_place(table->contexts[position >> POSITION_PC_BITS].function,
                        position & ((1u << POSITION_PC_BITS) - 1), name);
}
