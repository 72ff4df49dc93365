/* In `position = position + step`, each trip makes a table that only the next one reads. A back edge that
 * keeps it virtual has other keys than the header, so the plugin opens a second version of the loop, in which
 * the fields are block parameters. That is allowed once, for a short innermost loop: a back edge that brings
 * tables of another shape makes them, and so goes to the first version. */
#include "hosts/lua/translate/carrying.h"
#include "hosts/lua/translate/values.h"
#include "hosts/lua/translate/virtual_parts.h"

enum { LONGEST_CARRYING = 400 /* instructions */ };

/* The place for the template that has the serial number, or else a free one; NULL if there is neither. */
static const table_template **carried_place(const translator *t, uint32_t serial)
{
    sinking_state *state = &t->owner->sinking;
    for (size_t index = 0; index < sizeof state->carried / sizeof(void *); index++)
        if (!state->carried[index] || state->carried[index]->serial == serial)
            return &state->carried[index];
    return NULL;
}

void follow_loops(const translator *t)
{
    sinking_state *state = &t->owner->sinking;
    state->latest_loop.length++;
    if (!is_loop_header(t->function, t->pc))
        return;
    if (!virtual_tables(t))
        state->latest_loop =
            (struct carrying_loop){.function = t->function, .first_slot = t->first_slot, .header = t->pc};
    /* The header has made parameters of the templates too. */
    for (value_type table = TYPE_VIRTUAL; table < TYPE_COUNT; table++) {
        const table_template **place = carried_place(t, key_of(t, table, PART_TEMPLATE));
        if (place && *place)
            set_template(t, table, *place);
    }
}

static bool can_be_carried(const translator *t, value_type table)
{
    const table_template *template = template_of(t, table);
    const table_template **place = template ? carried_place(t, template->serial) : NULL;
    for (int field = 0; field < VIRTUAL_FIELD_LIMIT; field++)
        if (key_of(t, table, PART_FIELDS + field) > TYPE_VIRTUAL)
            return false;
    if (place)
        *place = template;
    return place;
}

static void exchange(const translator *t, value_type one, value_type other)
{
    for (int part = 0; part < PARTS; part++) {
        uint32_t key, other_key;
        graft_value value = graft->get_register(t->builder, register_of(one, part), &key);
        graft_value other_value = graft->get_register(t->builder, register_of(other, part), &other_key);
        set_part(t, one, part, other_key, other_value);
        set_part(t, other, part, key, value);
    }
    for (int slot = 0; slot < VIRTUAL_SLOT_LIMIT; slot++) {
        value_type type = graft->slot_type(t->builder, (uint32_t)slot);
        if (type == one || type == other)
            write_slot(t, slot, typed(type == one ? other : one, 0));
    }
}

/* A trip's tables take the numbers that the last one's have left free, so they are numbered again in the
 * order of their slots. Returns the first number that is not in use. */
static value_type renumber(const translator *t)
{
    value_type next = TYPE_VIRTUAL;
    for (uint32_t slot = 0; slot < VIRTUAL_SLOT_LIMIT; slot++) {
        value_type type = graft->slot_type(t->builder, slot);
        if (type > next)
            exchange(t, type, next);
        next += type >= next;
    }
    return next;
}

bool carry_round(const translator *t, int header)
{
    struct carrying_loop *loop = &t->owner->sinking.latest_loop;
    if (loop->function != t->function || loop->first_slot != t->first_slot || loop->header != header ||
        header >= t->pc || (!loop->shape && loop->length > LONGEST_CARRYING) || !virtual_tables(t))
        return false;
    for (value_type table = TYPE_VIRTUAL; table < TYPE_COUNT; table++)
        if (key_of(t, table, PART_TEMPLATE) && !can_be_carried(t, table))
            return false;
    uint64_t shape = 1;
    for (value_type table = TYPE_VIRTUAL, end = renumber(t); table < end; table++)
        for (int part = 0; part < PARTS; part++)
            shape = shape * 1000003 + key_of(t, table, part);
    if (!loop->shape)
        loop->shape = shape;
    return shape == loop->shape;
}
