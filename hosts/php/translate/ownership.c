/* Reference counting, and leaving it out. See `mark`. */
#include "hosts/php/translate/ownership.h"

#include "hosts/php/runtime/release.h"
#include "hosts/php/translate/helpers.h"

static graft_value is_counted(translation *t, value of)
{
    return has_bits(t, of.tag, IS_TYPE_REFCOUNTED << Z_TYPE_FLAGS_SHIFT);
}

bool may_be_counted(translation *t, value of)
{
    bool has_header = of.type == TYPE_ANY || (of.type >= TYPE_STRING && of.type <= TYPE_REFERENCE);
    return has_header && !is_false(t, is_counted(t, of));
}

graft_value is_collectable(translation *t, value of)
{
    return has_bits(t, of.tag, IS_TYPE_COLLECTABLE << Z_TYPE_FLAGS_SHIFT);
}

bool may_be_collectable(translation *t, value of)
{
    return may_be_counted(t, of) && of.type != TYPE_STRING && of.type != TYPE_REFERENCE;
}

/* Like when(), but makes no branch for a tag that is constant. */
static graft_block when_counted(translation *t, value of)
{
    int64_t tag;
    return is_constant(t, of.tag, &tag) ? 0 : when(t, is_counted(t, of), GRAFT_EVEN);
}

static void end_when_counted(translation *t, graft_block after)
{
    if (after)
        end_when(t, after);
}

graft_value count_of(translation *t, graft_value address)
{
    return load(t, GRAFT_I32, address, offsetof(zend_refcounted_h, refcount), COUNTS);
}

static void change_count(translation *t, graft_value address, int by)
{
    store(t, address, offsetof(zend_refcounted_h, refcount), op2k(t, GRAFT_ADD, count_of(t, address), by),
          COUNTS);
}

void add_reference(translation *t, value to)
{
    if (!may_be_counted(t, to))
        return;
    graft_block after = when_counted(t, to);
    change_count(t, pointer_of(t, to), 1);
    end_when_counted(t, after);
}

value take(translation *t, value taken)
{
    if (taken.temporary) {
        taken.mark = graft->slot_mark(t->builder, taken.temporary - 1);
        forget_slot(t, taken.temporary - 1);
        taken.temporary = 0;
    }
    return taken;
}

value own(translation *t, value taken)
{
    taken = take(t, taken);
    if (taken.mark != OWNED)
        add_reference(t, taken);
    taken.mark = OWNED;
    return taken;
}

bool outlives_temporary(translation *t, value read)
{
    if (read.mark != OWNED || !may_be_counted(t, read) || read.type == TYPE_STRING)
        return true;
    if (saw(t, SAW_LAST_REFERENCE))
        return false;
    graft_block after = when_counted(t, read);
    /* Each operand might be the same thing. */
    graft_value survives = op2k(t, GRAFT_UGT, count_of(t, pointer_of(t, read)), ++t->dropping);
    if (read.type == TYPE_ANY)
        survives = op2(t, GRAFT_OR, survives, has_type(t, read.tag, TYPE_STRING));
    require(t, survives, "a temporary holds the last reference");
    end_when_counted(t, after);
    return true;
}

void drop(translation *t, value dropped)
{
    dropped = take(t, dropped);
    if (dropped.mark != OWNED || !may_be_counted(t, dropped))
        return;
    graft_value address = pointer_of(t, dropped);
    graft_block after = when_counted(t, dropped);
    if (dropped.type == TYPE_STRING && t->is_baseline) {
        CALL(t, RELEASE, address);
    } else if (dropped.type == TYPE_STRING || dropped.type == TYPE_ANY) {
        graft_block last = when(t, op2k(t, GRAFT_NE, count_of(t, address), 1), GRAFT_EVEN);
        change_count(t, address, -1);
        graft_block done = otherwise(t, last);
        CALL(t, FREE_STRING, address);
        end_when(t, done);
    } else {
        change_count(t, address, -1);
    }
    end_when_counted(t, after);
}

static void drop_operand(translation *t, channel which)
{
    if (!(operand_kind(t, which) & (IS_TMP_VAR | IS_VAR)))
        return;
    value dropped = read_slot(t, operand_slot(t, which));
    dropped.temporary = operand_slot(t, which) + 1;
    drop(t, dropped);
}

void drop_operands(translation *t)
{
    if (t->has_key)
        drop_operand(t, SECOND);
    if (t->has_container)
        drop_operand(t, FIRST);
}

void settle_slot(translation *t, uint32_t slot)
{
    if (graft->slot_mark(t->builder, slot) != OWNED)
        write_slot(t, slot, own(t, read_slot(t, slot)));
}

static void settle_from(translation *t, uint32_t first, mark which)
{
    for (uint32_t i = 0; i < t->marked_count; i++)
        if (t->marked[i] >= first && graft->slot_mark(t->builder, t->marked[i]) == which)
            settle_slot(t, t->marked[i]);
}

void settle_borrowed(translation *t)
{
    settle_from(t, 0, BORROWED);
}

void settle_lent(translation *t)
{
    settle_from(t, t->first_slot + t->unit->body.last_var, LENT);
}

void settle_all(translation *t)
{
    settle_borrowed(t);
    settle_lent(t);
}

graft_value may_leak(translation *t, graft_value address)
{
    graft_value header = load(t, GRAFT_I32, address, offsetof(zend_refcounted_h, u.type_info), ROOTS);
    return negation(t, has_bits(t, header, (int32_t)(GC_INFO_MASK | GC_NOT_COLLECTABLE << GC_FLAGS_SHIFT)));
}

/* Once a release has succeeded the opline cannot start again, so GRAFT_STRESS must not force these. */
void require_no_collection(translation *t, graft_value status)
{
    graft->require(t->builder, op2k(t, GRAFT_EQ, status, RELEASED), t->pc, GRAFT_FATAL | GRAFT_EXPECTED,
                   "the cycle collector is due");
}

void require_released(translation *t, graft_value status)
{
    graft->require(t->builder, op2k(t, GRAFT_NE, status, RELEASE_NEEDS_DESTRUCTOR), t->pc, GRAFT_FATAL,
                   "a destructor or the like is due");
    require_no_collection(t, status);
}

void release(translation *t, value released)
{
    if (!may_be_counted(t, released))
        return;
    if (released.type == TYPE_STRING) {
        drop(t, (value){.type = TYPE_STRING, .payload = released.payload, .tag = released.tag});
        return;
    }
    graft_value address = pointer_of(t, released);
    /* Taking the call to be rare keeps the other values in registers. */
    graft_block after =
        released.type == TYPE_ANY ? when(t, is_counted(t, released), 20) : when_counted(t, released);
    graft_block done = 0;
    if (!t->is_baseline && released.type != TYPE_REFERENCE) {
        graft_block slowly = when(t, op2k(t, GRAFT_NE, count_of(t, address), 1), 990);
        unless_jump(t, negation(t, may_leak(t, address)), slowly, 990);
        if (released.type == TYPE_ANY)
            unless_jump(t, negation(t, has_type(t, released.tag, TYPE_REFERENCE)), slowly, 990);
        change_count(t, address, -1);
        done = otherwise(t, slowly);
    }
    require_released(t, released.is_dereferenced ? CALL(t, RELEASE_REFERENT, address)
                                                 : CALL(t, RELEASE, address));
    end_when_counted(t, done);
    end_when_counted(t, after);
}

/* The VM does not tell the collector of what outlives a temporary. */
void free_temporary(translation *t, value freed)
{
    if (outlives_temporary(t, freed)) {
        drop(t, freed);
        return;
    }
    settle_borrowed(t);
    graft_value address = pointer_of(t, freed);
    graft_block after = when_counted(t, freed);
    graft_block shared = when(t, op2k(t, GRAFT_EQ, count_of(t, address), 1), GRAFT_EVEN);
    require_released(t, CALL(t, RELEASE, address));
    graft_block done = otherwise(t, shared);
    change_count(t, address, -1);
    end_when(t, done);
    end_when_counted(t, after);
    forget_slot(t, freed.temporary - 1);
}
