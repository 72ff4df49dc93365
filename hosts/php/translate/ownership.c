/* Reference counting, and leaving it out. See `mark`. */
#include "hosts/php/runtime/runtime.h"
#include "hosts/php/translate/translate.h"

static graft_value is_counted(value of)
{
    return has_bits(of.tag, IS_TYPE_REFCOUNTED << Z_TYPE_FLAGS_SHIFT);
}

bool may_be_counted(value of)
{
    bool has_header = of.type == TYPE_ANY || (of.type >= TYPE_STRING && of.type <= TYPE_REFERENCE);
    return has_header && !is_false(is_counted(of));
}

graft_value is_collectable(value of)
{
    return has_bits(of.tag, IS_TYPE_COLLECTABLE << Z_TYPE_FLAGS_SHIFT);
}

bool may_be_collectable(value of)
{
    return may_be_counted(of) && of.type != TYPE_STRING && of.type != TYPE_REFERENCE;
}

/* Like when(), but makes no branch for a tag that is constant. */
static graft_block when_counted(value of)
{
    int64_t tag;
    return is_constant(of.tag, &tag) ? 0 : when(is_counted(of), GRAFT_EVEN);
}

static void end_when_counted(graft_block after)
{
    if (after)
        end_when(after);
}

graft_value count_of(graft_value address)
{
    return load(GRAFT_I32, address, offsetof(zend_refcounted_h, refcount), COUNTS);
}

static void change_count(graft_value address, int by)
{
    store(address, offsetof(zend_refcounted_h, refcount), op2k(GRAFT_ADD, count_of(address), by), COUNTS);
}

void add_reference(value to)
{
    if (!may_be_counted(to))
        return;
    graft_block after = when_counted(to);
    change_count(pointer_of(to), 1);
    end_when_counted(after);
}

value take(value taken)
{
    if (taken.temporary) {
        taken.mark = graft->slot_mark(here.builder, taken.temporary - 1);
        forget_slot(taken.temporary - 1);
        taken.temporary = 0;
    }
    return taken;
}

value own(value taken)
{
    taken = take(taken);
    if (taken.mark != OWNED)
        add_reference(taken);
    taken.mark = OWNED;
    return taken;
}

bool outlives_temporary(value read)
{
    if (read.mark != OWNED || !may_be_counted(read) || read.type == TYPE_STRING)
        return true;
    if (saw(SAW_LAST_REFERENCE))
        return false;
    graft_block after = when_counted(read);
    /* Each operand might be the same thing. */
    graft_value survives = op2k(GRAFT_UGT, count_of(pointer_of(read)), ++here.dropping);
    if (read.type == TYPE_ANY)
        survives = op2(GRAFT_OR, survives, has_type(read.tag, TYPE_STRING));
    require(survives, "a temporary holds the last reference");
    end_when_counted(after);
    return true;
}

void drop(value dropped)
{
    dropped = take(dropped);
    if (dropped.mark != OWNED || !may_be_counted(dropped))
        return;
    graft_value address = pointer_of(dropped);
    graft_block after = when_counted(dropped);
    if (dropped.type == TYPE_STRING && here.is_thrifty) {
        CALL(RELEASE, address);
    } else if (dropped.type == TYPE_STRING || dropped.type == TYPE_ANY) {
        graft_block last = when(op2k(GRAFT_NE, count_of(address), 1), GRAFT_EVEN);
        change_count(address, -1);
        graft_block done = otherwise(last);
        CALL(FREE_STRING, address);
        end_when(done);
    } else {
        change_count(address, -1);
    }
    end_when_counted(after);
}

static void drop_operand(channel which)
{
    if (!(operand_kind(which) & (IS_TMP_VAR | IS_VAR)))
        return;
    value dropped = read_slot(operand_slot(which));
    dropped.temporary = operand_slot(which) + 1;
    drop(dropped);
}

void drop_operands(void)
{
    if (here.has_key)
        drop_operand(SECOND);
    if (here.has_container)
        drop_operand(FIRST);
}

void settle_slot(uint32_t slot)
{
    if (graft->slot_mark(here.builder, slot) != OWNED)
        write_slot(slot, own(read_slot(slot)));
}

static void settle_from(uint32_t first, mark which)
{
    for (uint32_t i = 0; i < here.marked_count; i++)
        if (here.marked[i] >= first && graft->slot_mark(here.builder, here.marked[i]) == which)
            settle_slot(here.marked[i]);
}

void settle_borrowed(void)
{
    settle_from(0, BORROWED);
}

void settle_lent(void)
{
    settle_from(here.first_slot + here.unit->body.last_var, LENT);
}

void settle_all(void)
{
    settle_borrowed();
    settle_lent();
}

graft_value may_leak(graft_value address)
{
    graft_value header = load(GRAFT_I32, address, offsetof(zend_refcounted_h, u.type_info), COUNTS);
    return negation(has_bits(header, (int32_t)(GC_INFO_MASK | GC_NOT_COLLECTABLE << GC_FLAGS_SHIFT)));
}

/* Once a release has succeeded the opline cannot start again, so GRAFT_STRESS must not force these. */
void require_released(graft_value status)
{
    graft->require(here.builder, op2k(GRAFT_NE, status, RELEASE_NEEDS_DESTRUCTOR), here.pc, GRAFT_FATAL,
                   "a destructor or the like is due");
    graft->require(here.builder, op2k(GRAFT_EQ, status, RELEASED), here.pc, GRAFT_FATAL | GRAFT_EXPECTED,
                   "the cycle collector is due");
}

void note_if_shared(graft_value address)
{
    graft_block after = when(op2k(GRAFT_NE, count_of(address), 1), GRAFT_UNLIKELY);
    unless_jump(may_leak(address), after, GRAFT_EVEN);
    require_released(CALL(NOTE_ROOT, address));
    end_when(after);
}

void note_as_root(value released)
{
    if (released.type == TYPE_REFERENCE) {
        place inside = inside_reference(released.payload, TARGET);
        released = (value){.payload = load(GRAFT_I64, inside.address, inside.offset, inside.aliases),
                           .tag = load_tag(inside)};
    }
    if (!may_be_collectable(released))
        return;
    graft_block after = when(is_collectable(released), GRAFT_EVEN);
    unless_jump(may_leak(pointer_of(released)), after, 20);
    require_released(CALL(NOTE_ROOT, pointer_of(released)));
    end_when(after);
}

void let_go_of_unowned(uint32_t slot)
{
    if (graft->slot_mark(here.builder, slot) == BORROWED)
        note_as_root(read_slot(slot));
}

void release(value released)
{
    if (!may_be_counted(released))
        return;
    if (released.type == TYPE_STRING) {
        drop((value){.type = TYPE_STRING, .payload = released.payload, .tag = released.tag});
        return;
    }
    graft_value address = pointer_of(released);
    /* Taking the call to be rare keeps the other values in registers. */
    graft_block after = released.type == TYPE_ANY ? when(is_counted(released), 20) : when_counted(released);
    graft_block done = 0;
    if (!here.is_thrifty && (released.type == TYPE_ARRAY || released.type == TYPE_OBJECT)) {
        graft_block slowly = when(op2k(GRAFT_NE, count_of(address), 1), 990);
        unless_jump(negation(may_leak(address)), slowly, 990);
        change_count(address, -1);
        done = otherwise(slowly);
    }
    require_released(CALL(RELEASE, address));
    end_when_counted(done);
    end_when_counted(after);
}
