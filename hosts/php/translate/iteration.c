/* foreach by value, over arrays and generators. An array's position stays in the temporary's spare word, as
 * in the VM. */
#include "hosts/php/translate/translate.h"

#include <Zend/zend_generators.h>

#define POSITION offsetof(zval, u2.fe_pos)

bool translate_start_iteration(void)
{
    value array = read_operand(FIRST, EXACTLY | MOVING);
    if (array.type != TYPE_ARRAY)
        return false;
    /* The loop may assign to the variable, and the temporary outlives statements. */
    array = take(array);
    if (array.mark == LENT)
        array.mark = BORROWED;
    store(slot_address(slot_of(here.opline->result)), POSITION, i32(0), EXTRAS);
    return produce(array);
}

static value bucket_key(graft_value bucket)
{
    graft_value name = load(GRAFT_PTR, bucket, offsetof(Bucket, key), TABLES);
    value index = scalar(TYPE_INTEGER, load(GRAFT_PTR, bucket, offsetof(Bucket, h), TABLES));
    if (!saw(SAW_STRING_KEY)) {
        require(op2k(GRAFT_EQ, name, 0), "a key is a string now");
        return index;
    }
    if (!saw(SAW_INTEGER_KEY)) {
        require(op2k(GRAFT_NE, name, 0), "a key is an int now");
        value key = new_string(name);
        key.mark = BORROWED;
        return key;
    }
    graft_variable payload = variable_of(bits_of(index)), tag = variable_of(index.tag);
    graft_block after = when(op2k(GRAFT_NE, name, 0), GRAFT_EVEN);
    set(payload, bits_of(new_string(name)));
    set(tag, new_string(name).tag);
    end_when(after);
    return (value){.mark = BORROWED, .payload = get(payload), .tag = get(tag)};
}

static bool assigns_to_reference(void)
{
    return operand_kind(SECOND) == IS_CV && slot_type(operand_slot(SECOND)) == TYPE_REFERENCE;
}

static void assign_element(value element)
{
    if (assigns_to_reference()) {
        graft_value reference = read_slot(operand_slot(SECOND)).payload;
        place inside = inside_reference(reference, INNER + SECOND);
        require_untyped(reference);
        clear_place(inside);
        store_value(inside, own(element));
        return;
    }
    if (operand_kind(SECOND) == IS_CV)
        clear_variable(operand_slot(SECOND), SECOND);
    write_slot(operand_slot(SECOND), element);
}

static void go_past_loop(void)
{
    go_to(ZEND_OFFSET_TO_OPLINE(here.opline, here.opline->extended_value) - here.unit->opcodes);
}

static value read_yielded(graft_value generator, size_t offset)
{
    /* The recorder cannot see these before the step, and so has noted nothing on this channel. */
    place yielded = heap_place(generator, offset, ELEMENTS);
    yielded.types = DATA;
    return read_place(yielded);
}

static bool fetch_from_generator(graft_value iterator)
{
    graft_block other = graft->block(here.builder, false);
    graft_variable is_generator = variable_of(i32(0));
    unless_jump(op2(GRAFT_EQ, load_fixed(GRAFT_PTR, iterator, offsetof(zend_object, handlers)),
                    pointer(iterator_handlers)),
                other, GRAFT_LIKELY);
    set(is_generator, op2(GRAFT_EQ, load(GRAFT_PTR, iterator, offsetof(zend_object_iterator, funcs), GLOBALS),
                          pointer(generator_iterator_functions)));
    end_when(other);
    if (!decide(get(is_generator), true, true, NULL))
        return false;

    /* Unwinding releases the result of the opline that threw. */
    if (here.opline->result_type != IS_UNUSED)
        write_slot(slot_of(here.opline->result), scalar(TYPE_UNDEFINED, 0));
    bool is_to_reference = assigns_to_reference();
    settle_lent();
    show_frames(false);
    enter_innermost_frame();
    graft_value generator = CALL(ADVANCE_GENERATOR, iterator);
    leave_innermost_frame();
    hide_pending_calls();
    graft_path *ended = graft->split(here.builder, op2k(GRAFT_NE, generator, 0), 850);
    /* The generator may have changed what a script's variable is bound to. */
    if (is_to_reference && !assigns_to_reference()) {
        require(has_type(graft->slot_tag(here.builder, operand_slot(SECOND)), TYPE_REFERENCE),
                "a variable is no longer a reference");
        graft->refine_slot(here.builder, operand_slot(SECOND), TYPE_REFERENCE);
    }
    value element = read_yielded(generator, offsetof(zend_generator, value));
    value key = here.opline->result_type == IS_UNUSED
                    ? scalar(TYPE_NULL, 0)
                    : read_yielded(generator, offsetof(zend_generator, key));
    assign_element(element);
    store(iterator, offsetof(zend_object_iterator, index), word(0), GLOBALS);
    here.has_allocated = true; /* the generator may have */
    produce(key);

    graft->resume(here.builder, ended);
    require_no_exception(op2k(GRAFT_EQ, load(GRAFT_PTR, pointer(&EG(exception)), 0, GLOBALS), 0), here.pc);
    go_past_loop();
    return true;
}

static void fetch(graft_value array, graft_value position, bool from_list)
{
    graft_value address = element_at(array_field(array, offsetof(zend_array, arData)), widen(position),
                                     from_list ? sizeof(zval) : sizeof(Bucket));
    value element = read_place(follow_reference(heap_place(address, 0, ELEMENTS), false));
    bool wants_key = here.opline->result_type != IS_UNUSED;
    value key = from_list || !wants_key ? scalar(TYPE_INTEGER, widen(position)) : bucket_key(address);
    assign_element(element);
    store(slot_address(operand_slot(FIRST)), POSITION, op2k(GRAFT_ADD, position, 1), EXTRAS);
    produce(key);
}

bool translate_iteration(void)
{
    uint32_t iterated = operand_slot(FIRST);
    value_type type = narrow_slot(iterated, FIRST, EXACTLY);
    if (type != TYPE_ARRAY && (type != TYPE_OBJECT || !saw(SAW_GENERATOR)))
        return false;
    bool saw_reference = saw_type(SECOND, TYPE_REFERENCE);
    if (operand_kind(SECOND) == IS_CV && saw_counted(SECOND) &&
        narrow_slot(operand_slot(SECOND), SECOND, saw_reference ? EXACTLY : 0) == TYPE_ANY && saw_reference)
        return false;
    /* The element might be that same reference. */
    if (assigns_to_reference() && saw(SAW_TARGET_REFERENCE))
        return false;
    if (type == TYPE_OBJECT)
        return fetch_from_generator(read_slot(iterated).payload);
    graft_value array = read_slot(iterated).payload;
    graft_value position = load(GRAFT_I32, slot_address(iterated), POSITION, EXTRAS);
    if (saw(SAW_MISSING))
        position = CALL(SKIP_HOLES, array, position);

    bool from_list = saw(SAW_PACKED) && (!saw(SAW_HASHED) || decide(is_packed(array), true, true, NULL));
    graft_value has_more = op2(GRAFT_ULT, position, array_field(array, offsetof(zend_array, nNumUsed)));
    graft_path *ended = graft->split(here.builder, has_more, 850);
    require(from_list ? is_packed(array) : negation(is_packed(array)), "an array's layout has changed");
    fetch(array, position, from_list);
    graft->resume(here.builder, ended);
    go_past_loop();
    return true;
}
