/* Gives one instruction its registers, with the moves that must come before it. */
#include "core/regalloc/allocator.h"

typedef struct step {
    allocator *a;
    machine_instruction *instruction;
    register_set read;   /* by the uses */
    register_set dying;  /* their values are not needed once the uses are read */
    register_set taken;  /* by the defs */
    register_set passed; /* those that hold constants which may not be wanted again */
} step;

static bool is_read(const machine_operand *operand)
{
    return operand->role <= ROLE_USE_ANY;
}

static void push_move(allocator *a, machine_value value, unsigned to, machine_location from)
{
    ARENA_PUSH(a->arena, a->moves, move_of(a, value, register_location(to), from));
}

static bool is_used_again_here(allocator *a, machine_value value)
{
    const live_use *use = next_use(a, value);
    while (use->position == a->position)
        use = &a->uses.items[use->next];
    return use->position < a->block_end;
}

static void note_read(step *s, machine_operand *operand, unsigned reg)
{
    operand->reg = (uint8_t)reg;
    s->read |= register_bit(reg);
    if (operand->is_last)
        s->dying |= register_bit(reg);
    else if (s->a->infos[operand->value].kind >= VALUE_CONSTANT)
        s->passed |= register_bit(reg);
}

/* A constant stays in its register while its block or a loop has use for it. */
static void drop_spent_constants(step *s)
{
    allocator *a = s->a;
    EACH_REGISTER(s->passed & a->occupied, reg)
    {
        machine_value value = a->holds[reg];
        if (!is_computed(a, value) && a->values[value].defined_at <= a->position &&
            !is_used_again_here(a, value))
            s->dying |= register_bit(reg);
    }
}

static bool may_stay_in_slot(allocator *a, const machine_operand *operand)
{
    if (operand->role != ROLE_USE_ANY || !is_computed(a, operand->value))
        return false;
    register_set free = a->allowed[a->infos[operand->value].type] & ~a->occupied;
    return operand->is_last || !(free & (free - 1)) || !is_used_again_here(a, operand->value);
}

static void load(step *s, machine_operand *operand)
{
    allocator *a = s->a;
    unsigned reg = a->values[operand->value].reg;
    if (reg == NO_REGISTER) {
        if (may_stay_in_slot(a, operand))
            return;
        reg = choose_register(a, operand->value, s->read, 0);
        push_move(a, operand->value, reg, home_of(a, operand->value));
        occupy(a, reg, operand->value, true);
    }
    note_read(s, operand, reg);
}

static bool is_tied_source(const machine_instruction *instruction, const machine_operand *operand)
{
    return operand > instruction->operands && operand[-1].role == ROLE_DEF_TIED;
}

/* Puts first the operand that is better overwritten. */
static void commute(const step *s, machine_operand *tied)
{
    const allocator *a = s->a;
    unsigned hint = hinted_register(a, tied->value), merits[2];
    for (unsigned i = 0; i < 2; i++) {
        unsigned reg = a->values[tied[1 + i].value].reg;
        merits[i] = reg == NO_REGISTER ? 1 : !(s->dying & register_bit(reg)) ? 0 : reg == hint ? 3 : 2;
    }
    if (merits[1] > merits[0] && tied[2].value) {
        machine_operand first = tied[1], second = tied[2];
        tied[1] = second;
        tied[1].role = first.role;
        tied[2] = first;
        tied[2].role = second.role;
        s->instruction->condition ^= (s->instruction->flags & MACHINE_READS_FLAGS) != 0;
    }
}

static void define(step *s, machine_operand *operand, unsigned reg)
{
    allocator *a = s->a;
    operand->reg = (uint8_t)reg;
    s->taken |= register_bit(reg);
    occupy(a, reg, operand->value, false);
    lead_web(a, operand->value, reg);
}

static void define_tied(step *s, machine_operand *tied)
{
    allocator *a = s->a;
    machine_value source = tied[1].value;
    unsigned reg = a->values[source].reg;
    if (reg != NO_REGISTER && s->dying & a->allowed[a->infos[tied->value].type] & register_bit(reg)) {
        vacate(a, reg);
        s->dying &= ~register_bit(reg);
        a->written |= register_bit(reg);
    } else {
        machine_location from = location_of(a, source);
        /* An earlier tie may have taken over the source's register. */
        for (const machine_operand *earlier = s->instruction->operands; earlier < tied; earlier++)
            if (earlier->role == ROLE_DEF_TIED && earlier[1].value == source)
                from = register_location(earlier->reg);
        reg = choose_register(a, tied->value, s->read | s->taken, 0);
        push_move(a, source, reg, from);
    }
    tied[1].reg = (uint8_t)reg;
    define(s, tied, reg);
}

static void release(step *s)
{
    EACH_REGISTER(s->dying & s->a->occupied, reg)
    {
        vacate(s->a, (unsigned)reg);
    }
}

/* Defs that have no register yet. */
static void define_the_rest(step *s, bool has_early)
{
    allocator *a = s->a;
    if (has_early) {
        EACH_OPERAND(s->instruction, operand)
        {
            if (operand->role == ROLE_DEF_TIED && operand->reg == NO_REGISTER)
                define_tied(s, operand);
            else if (operand->role == ROLE_DEF_EARLY && operand->reg == NO_REGISTER)
                define(s, operand, choose_register(a, operand->value, s->read | s->taken, 0));
        }
    }
    release(s);
    EACH_OPERAND(s->instruction, operand)
    {
        if (operand->role == ROLE_DEF && operand->reg == NO_REGISTER)
            define(s, operand,
                   choose_register(a, operand->value, (s->read & a->occupied) | s->taken, s->dying));
        else if (operand->role == ROLE_KEEP)
            break;
    }
}

/* The exit of an instruction that is undone sees the operand that it overwrote, unless undoing needs that
 * too. */
static void let_undo_restore(step *s)
{
    machine_value source = s->instruction->operands[1].value;
    if (source == s->instruction->operands[2].value) {
        s->instruction->flags &= ~MACHINE_UNDONE;
        return;
    }
    EACH_OPERAND(s->instruction, operand)
    {
        unsigned reg = s->a->values[source].reg;
        if (operand->role == ROLE_KEEP && operand->value == source && reg != NO_REGISTER) {
            operand->reg = (uint8_t)reg;
            if (operand->is_last)
                s->dying |= register_bit(reg);
        }
    }
}

static void allocate_freely(step *s, bool has_absent, bool has_early)
{
    machine_instruction *instruction = s->instruction;
    if (instruction->flags & MACHINE_COMMUTES)
        commute(s, instruction->operands);
    if (has_absent) {
        EACH_OPERAND(instruction, operand)
        {
            if (is_read(operand) && operand->reg == NO_REGISTER && !is_tied_source(instruction, operand))
                load(s, operand);
        }
    }
    if (s->passed)
        drop_spent_constants(s);
    if (instruction->flags & MACHINE_UNDONE)
        let_undo_restore(s);
    define_the_rest(s, has_early);
}

/* Instructions with fixed registers: each use is copied to its register at once, after the values that would
 * be overwritten have been taken to safety. */

/* Gives a register to each use that may have any, out of the way of the fixed ones. */
static void place_free_uses(step *s, register_set fixed, register_set destroyed)
{
    allocator *a = s->a;
    for (unsigned pass = 0; pass < 2; pass++) {
        EACH_OPERAND(s->instruction, operand)
        {
            if (!is_read(operand) || operand->reg != NO_REGISTER)
                continue;
            unsigned reg = a->values[operand->value].reg;
            register_set allowed = a->allowed[a->infos[operand->value].type];
            bool is_tied = is_tied_source(s->instruction, operand);
            if (reg == NO_REGISTER || fixed & register_bit(reg) ||
                (is_tied && (!(allowed & register_bit(reg)) || !(s->dying & register_bit(reg))))) {
                if (!pass ||
                    (reg == NO_REGISTER && operand->role == ROLE_USE_ANY && is_computed(a, operand->value)))
                    continue;
                register_set open = allowed & ~fixed & ~s->read;
                register_set free = open & (destroyed | ~a->occupied);
                reg = free & destroyed
                          ? first_register(free & destroyed)
                          : first_register(suitable_registers(a, operand->value, free ? free : open));
            }
            operand->reg = (uint8_t)reg;
            s->read |= register_bit(reg);
        }
    }
}

static void rescue(step *s, unsigned reg, register_set unsafe)
{
    allocator *a = s->a;
    machine_value value = a->holds[reg];
    ir_type type = a->infos[value].type;
    register_set free = a->allowed[type] & ~a->occupied & ~unsafe;
    bool is_clean = a->clean & register_bit(reg);
    if (s->instruction->flags & MACHINE_CALLS && ir_is_vector(type))
        free = 0;
    if (a->values[value].call_weight <= 1 || a->frequency < 0.125f)
        free &= ~a->target->preserved | a->written;
    if (!free || !is_computed(a, value) || (is_clean && next_use(a, value)->position >= a->block_end)) {
        evict(a, reg);
        return;
    }
    unsigned to = choose_register(a, value, ~free, 0);
    push_move(a, value, to, register_location(reg));
    vacate(a, reg);
    occupy(a, to, value, is_clean);
}

/* A collector finds a call's references in their slots. */
static void store_references(step *s)
{
    allocator *a = s->a;
    EACH_OPERAND(s->instruction, operand)
    {
        unsigned reg = a->values[operand->value].reg;
        if (operand->role != ROLE_KEEP || reg == NO_REGISTER || !is_computed(a, operand->value))
            continue;
        if (!(a->clean & register_bit(reg)))
            push_spill(a, operand->value, reg);
        a->clean |= register_bit(reg);
        if (operand->is_last)
            s->dying |= register_bit(reg);
    }
}

static void allocate_fixed(step *s)
{
    allocator *a = s->a;
    machine_instruction *instruction = s->instruction;
    register_set fixed = 0, destroyed = 0, all_fixed = 0;
    if (instruction->flags & MACHINE_CALLS) {
        store_references(s);
        destroyed = ~a->target->preserved;
        EACH_REGISTER(a->occupied & class_registers(CLASS_FLOAT) & ~destroyed, reg)
        {
            if (ir_is_vector(a->infos[a->holds[reg]].type))
                destroyed |= register_bit(reg);
        }
    }
    register_set called = destroyed;
    EACH_OPERAND(instruction, operand)
    {
        unsigned reg = a->values[operand->value].reg;
        if (is_read(operand) && operand->is_last && reg != NO_REGISTER)
            s->dying |= register_bit(reg);
        if (operand->reg == NO_REGISTER)
            continue;
        all_fixed |= register_bit(operand->reg);
        if (operand->role != ROLE_DEF)
            fixed |= register_bit(operand->reg);
        if (machine_is_def(operand))
            destroyed |= register_bit(operand->reg);
    }
    place_free_uses(s, fixed, called & ~a->target->preserved);

    pending_move copies[REGISTER_COUNT];
    uint32_t copy_count = 0;
    EACH_OPERAND(instruction, operand)
    {
        if (!is_read(operand) || operand->reg == NO_REGISTER)
            continue;
        s->read |= register_bit(operand->reg);
        if (is_tied_source(instruction, operand)) {
            operand[-1].reg = operand->reg;
            destroyed |= register_bit(operand->reg);
        }
        if (a->values[operand->value].reg != operand->reg) {
            destroyed |= register_bit(operand->reg);
            copies[copy_count++] =
                move_of(a, operand->value, register_location(operand->reg), location_of(a, operand->value));
        }
    }
    if (instruction->opcode != MACHINE_ENTRY)
        a->written |= destroyed & (all_fixed | s->read) & ~called;
    register_set unsafe = destroyed | s->read | a->occupied;
    EACH_REGISTER(destroyed & a->occupied & ~s->dying, reg)
    {
        rescue(s, (unsigned)reg, unsafe);
    }
    register_set spare = ~(a->occupied | s->read) & (~a->target->preserved | a->written);
    sort_moves(a->sorter, copies, copy_count, spare, &a->moves);

    release(s);
    s->dying = 0;
    bool has_free_def = false;
    EACH_OPERAND(instruction, operand)
    {
        if (machine_is_def(operand) && operand->reg != NO_REGISTER)
            define(s, operand, operand->reg);
        else
            has_free_def |= machine_is_def(operand);
    }
    if (has_free_def) {
        /* The copies have been made, so no register that a use reads may be given away or stored from. */
        s->taken |= s->read;
        define_the_rest(s, true);
    }
}

void scan_instruction(allocator *a, machine_instruction *instruction)
{
    step s = {.a = a, .instruction = instruction};
    unsigned traits = a->traits[a->position];
    bool has_absent = false;
    instruction->first_move = a->moves.count;
    if (traits & HAS_FIXED) {
        allocate_fixed(&s);
    } else {
        EACH_OPERAND(instruction, operand)
        {
            if (!is_read(operand))
                continue;
            unsigned reg = a->values[operand->value].reg;
            if (reg != NO_REGISTER)
                note_read(&s, operand, reg);
            else
                has_absent = true;
        }
        allocate_freely(&s, has_absent, traits & HAS_EARLY);
    }
    if (!(traits & HAS_LATE))
        return;
    s.dying = 0;
    EACH_OPERAND(instruction, operand)
    {
        unsigned reg = a->values[operand->value].reg;
        if (reg == NO_REGISTER || is_read(operand))
            continue;
        operand->reg = (uint8_t)reg;
        operand->is_stored = a->clean & register_bit(reg);
        if (operand->is_last)
            s.dying |= register_bit(reg);
    }
    release(&s);
}
