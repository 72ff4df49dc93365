/* The part of a selector that targets do not see. */
#ifndef CORE_SELECT_SELECTION_H
#define CORE_SELECT_SELECTION_H

#include "core/select/convention.h"
#include "core/select/intrinsics.h"
#include "core/select/select.h"

enum selection_mark { MARK_NEEDED = 1, MARK_FOLDED = 2, MARK_DEFINED = 4 };

typedef struct helper_placement {
    placement arguments, results;
} helper_placement;

typedef struct selection {
    selector s;
    arena *arena;
    ARENA_ARRAY(machine_instruction) instructions; /* last first, until the walk is done */
    uint8_t *marks;                                /* by ir_ref */
    machine_value *aliases;                        /* by ir_ref; NULL until there is one */
    machine_value *constant_table;                 /* open addressing */
    uint32_t constant_count, constant_capacity;
    helper_placement *helpers; /* as in ir_function.helpers; filled for those that are called */
    placement results;
    ir_ref unwound; /* the result of an intrinsic_unwound whose call is still to be selected */
    bool has_references;
    register_set foreign_pinned; /* pinned registers in which some call passes another value */
} selection;

static inline selection *selection_of(const selector *s)
{
    return (selection *)s;
}

/* Makes room for more operands on the latest instruction; each is then given to selection_add_operand. */
void selection_extend(selection *self, uint32_t extra);
void selection_add_operand(selection *self, machine_operand operand);

/* Whether all of a value's uses are comparisons, guards and branches that soon follow it in the current
 * block. */
bool selection_is_only_tested(const selection *self, ir_ref value);

/* A constant that is an absolute address. */
machine_value selection_address(selector *s, int64_t address);

/* In calls.c. Every call is surveyed, then the pinned parameters are settled, before anything is selected. */
void selection_survey_call(selection *self, const ir_instruction *call);
void selection_pin_parameters(selection *self);
void selection_entry_point(selection *self);
void selection_call(selection *self, ir_ref ref);
void selection_return(selection *self, ir_ref ref);

#endif
