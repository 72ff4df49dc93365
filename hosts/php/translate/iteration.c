/* foreach, over arrays and generators. As in the VM, the temporary's spare word has an array's position, or
 * in a loop by reference the number of the iterator that has it. */
#include "hosts/php/runtime/pool.h"
#include "hosts/php/translate/arrays.h"
#include "hosts/php/translate/control.h"
#include "hosts/php/translate/frames.h"
#include "hosts/php/translate/helpers.h"
#include "hosts/php/translate/interrupts.h"
#include "hosts/php/translate/oplines.h"
#include "hosts/php/translate/ownership.h"
#include "hosts/php/translate/places.h"
#include "hosts/php/translate/strings.h"
#include "hosts/php/translate/values.h"

#include <Zend/zend_generators.h>

#define POSITION offsetof(zval, u2.fe_pos)

bool translate_start_iteration(translation *t)
{
    value array = read_operand(t, FIRST, EXACTLY | MOVING);
    if (array.type != TYPE_ARRAY)
        return false;
    /* The loop may assign to the variable, and the temporary outlives statements. */
    array = take(t, array);
    if (array.mark == LENT)
        array.mark = BORROWED;
    store(t, slot_address(t, slot_of(t, t->opline->result)), POSITION, i32(t, 0), EXTRAS);
    return produce(t, array);
}

static value bucket_key(translation *t, graft_value bucket)
{
    graft_value name = load(t, GRAFT_PTR, bucket, offsetof(Bucket, key), TABLES);
    value index = scalar(t, TYPE_INTEGER, load(t, GRAFT_PTR, bucket, offsetof(Bucket, h), TABLES));
    if (!saw(t, SAW_STRING_KEY)) {
        require(t, op2k(t, GRAFT_EQ, name, 0), "a key is a string now");
        return index;
    }
    if (!saw(t, SAW_INTEGER_KEY)) {
        require(t, op2k(t, GRAFT_NE, name, 0), "a key is an int now");
        value key = new_string(t, name);
        key.mark = BORROWED;
        return key;
    }
    graft_variable payload = variable_of(t, bits_of(t, index)), tag = variable_of(t, index.tag);
    graft_block after = when(t, op2k(t, GRAFT_NE, name, 0), GRAFT_EVEN);
    set(t, payload, bits_of(t, new_string(t, name)));
    set(t, tag, new_string(t, name).tag);
    end_when(t, after);
    return (value){.mark = BORROWED, .payload = get(t, payload), .tag = get(t, tag)};
}

static bool assigns_to_reference(translation *t)
{
    return operand_kind(t, SECOND) == IS_CV && slot_type(t, operand_slot(t, SECOND)) == TYPE_REFERENCE;
}

static void assign_element(translation *t, value element)
{
    if (assigns_to_reference(t)) {
        graft_value reference = read_slot(t, operand_slot(t, SECOND)).payload;
        place inside = inside_reference(reference, INNER + SECOND);
        require_untyped(t, reference);
        clear_place(t, inside);
        store_value(t, inside, own(t, element));
        return;
    }
    if (operand_kind(t, SECOND) == IS_CV)
        clear_variable(t, operand_slot(t, SECOND), SECOND);
    write_slot(t, operand_slot(t, SECOND), element);
}

static void go_past_loop(translation *t)
{
    go_to(t, ZEND_OFFSET_TO_OPLINE(t->opline, t->opline->extended_value) - t->unit->opcodes);
}

static value read_yielded(translation *t, graft_value generator, size_t offset)
{
    /* The recorder cannot see these before the step, and so has noted nothing on this channel. */
    place yielded = heap_place(generator, offset, ELEMENTS);
    yielded.types = DATA;
    return read_place(t, yielded);
}

static bool fetch_from_generator(translation *t, graft_value iterator)
{
    graft_block other = graft->block(t->builder, false);
    graft_variable is_generator = variable_of(t, i32(t, 0));
    unless_jump(t,
                op2(t, GRAFT_EQ, load_fixed(t, GRAFT_PTR, iterator, offsetof(zend_object, handlers)),
                    pointer(t, known_generator_marks()->handlers)),
                other, GRAFT_LIKELY);
    set(t, is_generator,
        op2(t, GRAFT_EQ, load(t, GRAFT_PTR, iterator, offsetof(zend_object_iterator, funcs), GLOBALS),
            pointer(t, known_generator_marks()->functions)));
    end_when(t, other);
    if (!decide(t, get(t, is_generator), true, true, NULL))
        return false;

    /* Unwinding releases the result of the opline that threw. */
    if (t->opline->result_type != IS_UNUSED)
        write_slot(t, slot_of(t, t->opline->result), scalar(t, TYPE_UNDEFINED, 0));
    bool is_to_reference = assigns_to_reference(t);
    settle_lent(t);
    show_frames(t, false);
    enter_innermost_frame(t);
    graft_value generator = CALL(t, ADVANCE_GENERATOR, iterator);
    leave_innermost_frame(t);
    hide_pending_calls(t);
    graft_path *ended = graft->split(t->builder, op2k(t, GRAFT_NE, generator, 0), 850);
    /* The generator may have changed what a script's variable is bound to. */
    if (is_to_reference && !assigns_to_reference(t)) {
        require(t, has_type(t, graft->slot_tag(t->builder, operand_slot(t, SECOND)), TYPE_REFERENCE),
                "a variable is no longer a reference");
        graft->refine_slot(t->builder, operand_slot(t, SECOND), TYPE_REFERENCE);
    }
    value element = read_yielded(t, generator, offsetof(zend_generator, value));
    value key = t->opline->result_type == IS_UNUSED
                    ? scalar(t, TYPE_NULL, 0)
                    : read_yielded(t, generator, offsetof(zend_generator, key));
    assign_element(t, element);
    store(t, iterator, offsetof(zend_object_iterator, index), word(t, 0), GLOBALS);
    t->has_allocated = true; /* the generator may have */
    produce(t, key);

    graft->resume(t->builder, ended);
    require_no_exception(
        t, op2k(t, GRAFT_EQ, load(t, GRAFT_PTR, vm_global(t, &EG(exception)), 0, GLOBALS), 0), t->pc);
    go_past_loop(t);
    return true;
}

static graft_value element_address(translation *t, graft_value array, graft_value position, bool from_list)
{
    return element_at(t, array_field(t, array, offsetof(zend_array, arData)), widen(t, position),
                      from_list ? sizeof(zval) : sizeof(Bucket));
}

static value key_at(translation *t, graft_value address, graft_value position, bool from_list)
{
    bool wants_key = t->opline->result_type != IS_UNUSED;
    return from_list || !wants_key ? scalar(t, TYPE_INTEGER, widen(t, position)) : bucket_key(t, address);
}

typedef void fetcher(translation *t, graft_value array, graft_value position, bool from_list);

static bool fetch_or_end(translation *t, graft_value array, graft_value position, fetcher *fetch)
{
    if (saw(t, SAW_MISSING))
        position = CALL(t, SKIP_HOLES, array, position);

    bool from_list =
        saw(t, SAW_PACKED) && (!saw(t, SAW_HASHED) || decide(t, is_packed(t, array), true, true, NULL));
    graft_value has_more = op2(t, GRAFT_ULT, position, array_field(t, array, offsetof(zend_array, nNumUsed)));
    graft_path *ended = graft->split(t->builder, has_more, 850);
    require(t, from_list ? is_packed(t, array) : negation(t, is_packed(t, array)),
            "an array's layout has changed");
    fetch(t, array, position, from_list);
    graft->resume(t->builder, ended);
    t->has_allocated = false;
    go_past_loop(t);
    return true;
}

static void fetch_value(translation *t, graft_value array, graft_value position, bool from_list)
{
    graft_value address = element_address(t, array, position, from_list);
    value element = read_place(t, follow_reference(t, heap_place(address, 0, ELEMENTS), false));
    value key = key_at(t, address, position, from_list);
    assign_element(t, element);
    store(t, slot_address(t, operand_slot(t, FIRST)), POSITION, op2k(t, GRAFT_ADD, position, 1), EXTRAS);
    produce(t, key);
}

bool translate_iteration(translation *t)
{
    uint32_t iterated = operand_slot(t, FIRST);
    value_type type = narrow_slot(t, iterated, FIRST, EXACTLY);
    if (type != TYPE_ARRAY && (type != TYPE_OBJECT || !saw(t, SAW_GENERATOR)))
        return false;
    bool saw_reference = saw_type(t, SECOND, TYPE_REFERENCE);
    if (operand_kind(t, SECOND) == IS_CV && saw_counted(t, SECOND) &&
        narrow_slot(t, operand_slot(t, SECOND), SECOND, saw_reference ? EXACTLY : 0) == TYPE_ANY &&
        saw_reference)
        return false;
    /* The element might be that same reference. */
    if (assigns_to_reference(t) && saw(t, SAW_TARGET_REFERENCE))
        return false;
    if (type == TYPE_OBJECT)
        return fetch_from_generator(t, read_slot(t, iterated).payload);
    graft_value array = read_slot(t, iterated).payload;
    graft_value position = load(t, GRAFT_I32, slot_address(t, iterated), POSITION, EXTRAS);
    return fetch_or_end(t, array, position, fetch_value);
}

static graft_value iterator_address(translation *t)
{
    graft_value number =
        load(t, GRAFT_I32, slot_address(t, operand_slot(t, FIRST)), offsetof(zval, u2.fe_iter_idx), EXTRAS);
    return element_at(t, load(t, GRAFT_PTR, vm_global(t, &EG(ht_iterators)), 0, GLOBALS), widen(t, number),
                      sizeof(HashTableIterator));
}

static void fetch_reference(translation *t, graft_value array, graft_value position, bool from_list)
{
    place element = heap_place(element_address(t, array, position, from_list), 0, ELEMENTS);
    graft_value tag = load_tag(t, element);
    require(t, op2k(t, GRAFT_NE, tag, IS_UNDEF), "an array has a hole");
    value key = key_at(t, element.address, position, from_list);
    release(t, read_slot(t, operand_slot(t, SECOND)));
    write_slot(t, operand_slot(t, SECOND), scalar(t, TYPE_NULL, 0));
    prepare_allocation(t);
    store(t, iterator_address(t), offsetof(HashTableIterator, pos), op2k(t, GRAFT_ADD, position, 1), TABLES);
    write_slot(t, operand_slot(t, SECOND),
               counted(t, TYPE_REFERENCE, CALL(t, SHARE_REFERENCE, element.address), OWNED));
    produce(t, key);
}

/* The VM deals with an array that has been copied or replaced meanwhile. */
bool translate_iteration_by_reference(translation *t)
{
    if (narrow_slot(t, operand_slot(t, FIRST), FIRST, EXACTLY) != TYPE_REFERENCE ||
        operand_kind(t, SECOND) != IS_CV)
        return false;
    settle_all(t);
    place holder = inside_reference(read_slot(t, operand_slot(t, FIRST)).payload, TARGET);
    require(t, has_type(t, load_tag(t, holder), TYPE_ARRAY), "a loop's array is no longer one");
    graft_value array = load(t, GRAFT_PTR, holder.address, holder.offset, holder.aliases),
                iterator = iterator_address(t);
    graft_value is_own =
        op2(t, GRAFT_AND, op2k(t, GRAFT_EQ, count_of(t, array), 1),
            op2(t, GRAFT_EQ, load(t, GRAFT_PTR, iterator, offsetof(HashTableIterator, ht), TABLES | COUNTS),
                array));
    return decide(t, is_own, true, saw(t, SAW_SHARED), "a loop's array has been copied") &&
           fetch_or_end(t, array, load(t, GRAFT_I32, iterator, offsetof(HashTableIterator, pos), TABLES),
                        fetch_reference);
}
