/* Array elements: reading, testing, writing with copy on write, and literals. */
#include "hosts/php/translate/arrays.h"

#include "hosts/php/runtime/arrays.h"
#include "hosts/php/translate/arithmetic.h"
#include "hosts/php/translate/classes.h"
#include "hosts/php/translate/control.h"
#include "hosts/php/translate/helpers.h"
#include "hosts/php/translate/interrupts.h"
#include "hosts/php/translate/oplines.h"
#include "hosts/php/translate/ownership.h"
#include "hosts/php/translate/references.h"
#include "hosts/php/translate/strings.h"
#include "hosts/php/translate/tuples.h"
#include "hosts/php/vm/layouts.h"

#include <ext/spl/spl_fixedarray.h>

#define FIELD(name) offsetof(zend_array, name)
#define MAX_RECORD_KEYS 16

graft_value array_field(translation *t, graft_value array, size_t offset)
{
    bool is_word = offset == FIELD(arData) || offset == FIELD(nNextFreeElement);
    return load(t, is_word ? GRAFT_PTR : GRAFT_I32, array, offset, TABLES);
}

graft_value array_length(translation *t, value array)
{
    return widen(t, array_field(t, array.payload, FIELD(nNumOfElements)));
}

graft_value is_packed(translation *t, graft_value array)
{
    return has_bits(t, array_field(t, array, FIELD(u.flags)), HASH_FLAG_PACKED);
}

static bool is_key(value key)
{
    return key.type == TYPE_INTEGER || key.type == TYPE_STRING;
}

static graft_value find_in_packed(translation *t, graft_value array, graft_value index, bool may_be_missing)
{
    graft_value is_inside = op2(t, GRAFT_ULT, index, widen(t, array_field(t, array, FIELD(nNumUsed))));
    graft_value element = element_at(t, array_field(t, array, FIELD(arData)), index, sizeof(zval));
    if (may_be_missing)
        return pick(t, is_inside, element, pointer(t, &missing_element));
    require(t, is_inside, "an index is outside its array");
    return element;
}

static graft_value find_index(translation *t, graft_value array, graft_value index, bool may_be_missing)
{
    if (!saw(t, SAW_HASHED) && !may_be_missing) {
        require(t, is_packed(t, array), "a list has become a hash table");
        return find_in_packed(t, array, index, false);
    }
    if (saw(t, SAW_HASHED) && !saw(t, SAW_PACKED))
        return CALL(t, FIND_INDEX, array, index);
    graft_variable element = variable_of(t, word(t, 0));
    graft_block hashed = when(t, is_packed(t, array), saw(t, SAW_HASHED) ? GRAFT_EVEN : GRAFT_LIKELY);
    set(t, element, find_in_packed(t, array, index, true));
    graft_block after = otherwise(t, hashed);
    set(t, element, CALL(t, FIND_INDEX, array, index));
    end_when(t, after);
    return get(t, element);
}

static graft_value call_with_literal(translation *t, const graft_helper_row *helper, graft_value array,
                                     zend_string *key)
{
    return GRAFT_CALL(t, helper, array, pointer(t, key), word(t, (int64_t)zend_string_hash_val(key)));
}

/* Arrays that serve as records have their keys in the same order each time. Looking there first spares the
 * hash part, and so a miss of the processor's cache. Returns 0 if the recording shows no such place. */
static graft_value find_at_usual_position(translation *t, graft_value array, zend_string *key)
{
    graft_fact facts[GRAFT_FACTS];
    uint32_t count = graft->facts(t->unit->function, t->pc, POSITIONS, facts);
    uint64_t total = inline_cache_for(facts, count, false).left;
    if (!count || facts[0].count < total - total / 4 || !facts[0].value || facts[0].value > INT16_MAX)
        return 0;
    int64_t position = (int64_t)facts[0].value - 1;
    graft_value bucket =
        op2k(t, GRAFT_ADD, array_field(t, array, FIELD(arData)), position * (int64_t)sizeof(Bucket));
    graft_variable element = variable_of(t, bucket);
    graft_block elsewhere =
        when(t, op2k(t, GRAFT_UGT, array_field(t, array, FIELD(nNumUsed)), position), 980);
    unless_jump(t, negation(t, is_packed(t, array)), elsewhere, 980);
    unless_jump(t,
                op2(t, GRAFT_EQ, load(t, GRAFT_PTR, bucket, offsetof(Bucket, key), TABLES), pointer(t, key)),
                elsewhere, 980);
    unless_jump(t, op2k(t, GRAFT_NE, load_tag(t, heap_place(bucket, 0, ELEMENTS)), IS_UNDEF), elsewhere, 980);
    graft_block after = otherwise(t, elsewhere);
    set(t, element, call_with_literal(t, &helper_FIND_LITERAL, array, key));
    end_when(t, after);
    return get(t, element);
}

/* A literal key is usually the very string in the first bucket of its chain. Every array has a hash part. */
static graft_value find_literal(translation *t, graft_value array, zend_string *key)
{
    graft_value usual = find_at_usual_position(t, array, key);
    if (usual || t->is_baseline)
        return usual ? usual : call_with_literal(t, &helper_FIND_LITERAL, array, key);
    graft_value buckets = array_field(t, array, FIELD(arData));
    graft_value chain =
        op2k(t, GRAFT_OR, array_field(t, array, FIELD(nTableMask)), (int32_t)zend_string_hash_val(key));
    graft_value head =
        load(t, GRAFT_I32, element_at(t, buckets, convert(t, GRAFT_SEXT, GRAFT_PTR, chain), sizeof(uint32_t)),
             0, TABLES);
    graft_variable element = variable_of(t, pointer(t, &missing_element));
    graft_block after = when(t, op2k(t, GRAFT_NE, head, (int32_t)HT_INVALID_IDX),
                             saw(t, SAW_MISSING) ? GRAFT_EVEN : GRAFT_LIKELY);
    set(t, element, element_at(t, buckets, widen(t, head), sizeof(Bucket) / HT_IDX_TO_HASH(1)));
    unless_jump(
        t,
        op2(t, GRAFT_NE, load(t, GRAFT_PTR, get(t, element), offsetof(Bucket, key), TABLES), pointer(t, key)),
        after, 150);
    set(t, element, call_with_literal(t, &helper_FIND_LITERAL, array, key));
    end_when(t, after);
    return get(t, element);
}

/* NULL unless the key is a constant string that does not stand for an integer. */
static zend_string *literal_of(translation *t, value key)
{
    zend_string *literal = key.type == TYPE_STRING ? constant_pointer(t, key.payload) : NULL;
    zend_ulong index;
    return literal && !ZEND_HANDLE_NUMERIC(literal, index) ? literal : NULL;
}

place find_element(translation *t, graft_value array, value key, bool may_be_missing)
{
    zend_string *literal = literal_of(t, key);
    const graft_question where = {.reads = key.type == TYPE_INTEGER ? TABLES : TABLES | BYTES,
                                  .a = array,
                                  .b = key.payload,
                                  .topic = key.type};
    graft_value element = graft->recall(t->builder, &where);
    if (element)
        return heap_place(element, 0, ELEMENTS);
    if (key.type == TYPE_INTEGER)
        element = find_index(t, array, key.payload, may_be_missing);
    else if (literal)
        element = find_literal(t, array, literal);
    else
        element = CALL(t, FIND_KEY, array, key.payload);
    graft->remember(t->builder, &where, element);
    return heap_place(element, 0, ELEMENTS);
}

static value read_key(translation *t, channel which, value container)
{
    value key = read_operand(t, which, EXACTLY);
    return container.type == TYPE_ARRAY ? integer_if_whole(t, key) : key;
}

static uintptr_t is_fixed_array(translation *t, zend_class_entry *type, const void *subject)
{
    (void)t, (void)subject;
    return type == spl_ce_SplFixedArray;
}

/* Returns false unless the container is an SplFixedArray, and the key an int. */
static bool find_fixed_element(translation *t, value container, value key, bool for_writing, place *found)
{
    if (container.type != TYPE_OBJECT || key.type != TYPE_INTEGER ||
        !agree_on_class(t, container, CLASSES, is_fixed_array, NULL))
        return false;
    graft_value handlers = load_fixed(t, GRAFT_PTR, container.payload, offsetof(zend_object, handlers));
    graft_value array =
        op2(t, GRAFT_SUB, container.payload,
            widen(t, load_fixed(t, GRAFT_I32, handlers, offsetof(zend_object_handlers, offset))));
    require(
        t,
        op2(t, GRAFT_ULT, key.payload, load(t, GRAFT_PTR, array, offsetof(fixed_array_layout, size), TABLES)),
        "an index is outside its array");
    graft_value elements = load(t, GRAFT_PTR, array, offsetof(fixed_array_layout, elements), TABLES);
    *found = heap_place(element_at(t, elements, key.payload, sizeof(zval)), 0, ELEMENTS);
#if PHP_VERSION_ID < 80300
    if (for_writing)
        store(t, array, offsetof(fixed_array_layout, has_changed),
              convert(t, GRAFT_TRUNC, GRAFT_I8, i32(t, true)), EXTRAS);
#else
    (void)for_writing;
#endif
    return true;
}

static bool produce_element(translation *t, place element)
{
    value result = read_place(t, element);
    drop_operands(t);
    return produce(t, result);
}

static bool produce_null(translation *t)
{
    drop_operands(t);
    return produce(t, scalar(t, TYPE_NULL, 0));
}

bool translate_read_element(translation *t)
{
    bool is_quiet = t->opcode == ZEND_FETCH_DIM_IS, is_list = t->opcode == ZEND_FETCH_LIST_R;
    value container = read_operand(t, FIRST, EXACTLY | (is_quiet ? QUIETLY : 0) | (is_list ? MOVING : 0));
    value key = read_key(t, SECOND, container);
    t->has_container = !is_list;
    t->has_key = true;
    if (!is_key(key) || (saw(t, SAW_MISSING) && !is_quiet))
        return false;
    if (container.type == TYPE_STRING && !is_list)
        return read_character(t, container, key);
    place element;
    if (find_fixed_element(t, container, key, false, &element))
        return produce_element(t, element);
    if (container.type != TYPE_ARRAY)
        return is_quiet && container.type == TYPE_NULL && produce_null(t);

    element = follow_reference(t, find_element(t, container.payload, key, saw(t, SAW_MISSING)), false);
    if (saw(t, SAW_MISSING) &&
        !decide(t, op2k(t, GRAFT_NE, load_tag(t, element), IS_UNDEF), true, true, NULL))
        return produce_null(t);
    return produce_element(t, element);
}

bool translate_test_element(translation *t)
{
    bool is_isset = t->opcode == ZEND_ISSET_ISEMPTY_DIM_OBJ;
    bool asks_if_empty = is_isset && (t->opline->extended_value & ZEND_ISEMPTY);
    value container = read_operand(t, is_isset ? FIRST : SECOND, EXACTLY | (is_isset ? QUIETLY : 0));
    value key = read_key(t, is_isset ? SECOND : FIRST, container);
    t->has_container = t->has_key = true;
    graft_value answer;
    if (container.type == TYPE_ARRAY && is_key(key)) {
        place element = find_element(t, container.payload, key, true);
        if (is_isset)
            return conclude_isset(t, follow_reference(t, element, false));
        answer = op2k(t, GRAFT_NE, load_tag(t, element), IS_UNDEF);
    } else if (is_isset && container.type == TYPE_NULL && is_key(key)) {
        answer = i32(t, asks_if_empty);
    } else if (is_isset && !asks_if_empty && container.type == TYPE_STRING && key.type == TYPE_INTEGER) {
        require(t, op2k(t, GRAFT_SGE, key.payload, 0), "a string offset is negative");
        answer = op2(t, GRAFT_ULT, key.payload, string_length(t, container));
    } else {
        return false;
    }
    drop_operands(t);
    return conclude(t, answer);
}

graft_value copy_if_shared(translation *t, place holder, value array)
{
    prepare_change(t, holder);
    prepare_allocation(t);
    graft_variable own_array = variable_of(t, array.payload);
    graft_block after = when(t, op2k(t, GRAFT_NE, count_of(t, array.payload), 1), GRAFT_UNLIKELY);
    set(t, own_array, CALL(t, SEPARATE_ARRAY, array.payload));
    if (!holder.variable)
        store_value(t, holder, counted(t, TYPE_ARRAY, get(t, own_array), OWNED));
    end_when(t, after);
    if (holder.variable)
        write_slot(t, holder.variable - 1, counted(t, TYPE_ARRAY, get(t, own_array), OWNED));
    return get(t, own_array);
}

static graft_value writable_array(translation *t, place holder, value array)
{
    if (saw(t, SAW_SHARED))
        return copy_if_shared(t, holder, array);
    prepare_change(t, holder);
    require(t, op2k(t, GRAFT_EQ, count_of(t, array.payload), 1), "an array is shared, and must be copied");
    return array.payload;
}

void set_length(translation *t, graft_value array, graft_value used, graft_value count)
{
    store(t, array, FIELD(nNumUsed), used, TABLES);
    store(t, array, FIELD(nNumOfElements), count, TABLES);
    store(t, array, FIELD(nNextFreeElement), widen(t, used), TABLES);
}

void require_room_to_append(translation *t, graft_value array)
{
    require(
        t,
        op2k(t, GRAFT_SLT, array_field(t, array, FIELD(nNextFreeElement)), ZEND_LONG_MAX - MAX_ARG_FLAG_NUM),
        "an array has run out of indexes");
}

place append_element(translation *t, graft_value array, bool may_exit)
{
    prepare_allocation(t);
    graft_value used = array_field(t, array, FIELD(nNumUsed));
    graft_variable element = variable_of(t, word(t, 0));
    graft_block slowly = when(t, is_packed(t, array), 900);
    unless_jump(t, op2(t, GRAFT_ULT, used, array_field(t, array, FIELD(nTableSize))), slowly, 950);
    unless_jump(t, op2(t, GRAFT_EQ, array_field(t, array, FIELD(nNextFreeElement)), widen(t, used)), slowly,
                950);
    set(t, element, element_at(t, array_field(t, array, FIELD(arData)), widen(t, used), sizeof(zval)));
    set_length(t, array, op2k(t, GRAFT_ADD, used, 1),
               op2k(t, GRAFT_ADD, array_field(t, array, FIELD(nNumOfElements)), 1));
    graft_block after = otherwise(t, slowly);
    if (may_exit)
        require_room_to_append(t, array);
    set(t, element, CALL(t, PLACE_NEXT, array));
    end_when(t, after);
    return heap_place(get(t, element), 0, ELEMENTS);
}

/* An element that is added is null, which the interpreter would take no notice of should a guard
 * then fail. */
static place place_element(translation *t, graft_value array, value key)
{
    prepare_allocation(t);
    zend_string *literal = literal_of(t, key);
    if (literal && ZSTR_IS_INTERNED(literal))
        return heap_place(call_with_literal(t, &helper_PLACE_LITERAL, array, literal), 0, ELEMENTS);
    if (key.type == TYPE_STRING)
        return heap_place(CALL(t, PLACE_KEY, array, key.payload), 0, ELEMENTS);
    return heap_place(CALL(t, PLACE_INDEX, array, key.payload), 0, ELEMENTS);
}

/* Most writes find their element, and a read has often just looked for it. */
static place find_or_place(translation *t, place holder, value container, value key)
{
    place element = find_element(t, container.payload, key, true);
    graft_value array = writable_array(t, holder, container);
    prepare_allocation(t);
    graft_variable address = variable_of(t, element.address);
    graft_value is_absent = op2(t, GRAFT_OR, op2(t, GRAFT_NE, array, container.payload),
                                op2k(t, GRAFT_EQ, load_tag(t, element), IS_UNDEF));
    graft_block after = when(t, is_absent, 200);
    set(t, address, place_element(t, array, key).address);
    end_when(t, after);
    return heap_place(get(t, address), 0, ELEMENTS);
}

/* Null becomes an array when it is written to. The interpreter would go on alike should a guard then fail. */
static graft_value make_array_in(translation *t, place holder, value old)
{
    prepare_allocation(t);
    value array = counted(t, TYPE_ARRAY, CALL(t, NEW_ARRAY, i32(t, 0)), OWNED);
    if (holder.variable)
        settle_lent(t);
    update_place(t, holder, old, array);
    return array.payload;
}

static place existing_element(translation *t, graft_value array, value key)
{
    place element = find_element(t, array, key, false);
    if (single_type(t, TARGET) == TYPE_ANY || t->opcode != ZEND_ASSIGN_DIM)
        require(t, op2k(t, GRAFT_NE, load_tag(t, element), IS_UNDEF), "an element is missing");
    return element;
}

static bool unset_element(translation *t, graft_value array, value key)
{
    place element = find_element(t, array, key, true);
    if (decide(t, op2k(t, GRAFT_NE, load_tag(t, element), IS_UNDEF), true, saw(t, SAW_MISSING),
               "an element is missing")) {
        clear_place(t, element);
        CALL(t, REMOVE_ELEMENT, array, element.address);
    }
    drop_operands(t);
    return go_on(t);
}

static bool write_to_element(translation *t, place element, value data)
{
    if (t->opcode == ZEND_ASSIGN_DIM)
        return assign_to(t, follow_reference(t, element, true), data);
    return t->opcode == ZEND_ASSIGN_DIM_OP ? modify(t, follow_reference(t, element, true), data)
                                           : produce_indirection(t, element);
}

static bool write_to_new_array(translation *t, place holder, value old, value key, value data)
{
    if (holder.is_in_reference || key.type == TYPE_FLOAT)
        return false;
    graft_value array = make_array_in(t, holder, old);
    place element =
        is_key(key) ? place_element(t, array, key) : heap_place(CALL(t, PLACE_NEXT, array), 0, ELEMENTS);
    return t->opcode == ZEND_ASSIGN_DIM ? fill(t, element, data) : produce_indirection(t, element);
}

bool translate_write_element(translation *t)
{
    bool assigns = t->opcode == ZEND_ASSIGN_DIM, appends = operand_kind(t, SECOND) == IS_UNUSED;
    bool may_add = assigns || t->opcode == ZEND_FETCH_DIM_W;
    value key = read_operand(t, SECOND, EXACTLY), data = scalar(t, TYPE_NULL, 0);
    if (assigns || t->opcode == ZEND_ASSIGN_DIM_OP)
        data = assigns ? read_operand(t, DATA, MOVING) : read_change(t);
    place holder;
    if ((appends ? !assigns : !is_key(key) && key.type != TYPE_FLOAT) || !is_usable(data) ||
        !locate_first(t, &holder, false))
        return false;
    value container = read_exactly(t, holder);
    t->has_container = t->has_key = true;
    if (container.type == TYPE_STRING && assigns && !appends)
        return write_character(t, holder, container, key, data);
    place element;
    if ((assigns || t->opcode == ZEND_ASSIGN_DIM_OP) && find_fixed_element(t, container, key, true, &element))
        return write_to_element(t, element, data);
    if ((container.type == TYPE_NULL || container.type == TYPE_UNDEFINED) && may_add)
        return write_to_new_array(t, holder, container, key, data);
    if (container.type != TYPE_ARRAY || (saw(t, SAW_MISSING) && !may_add && t->opcode != ZEND_UNSET_DIM))
        return false;
    if (data.is_dereferenced && !holder.variable && (data.type == TYPE_ARRAY || data.type == TYPE_ANY))
        require(t,
                op2(t, GRAFT_OR, negation(t, has_type(t, data.tag, TYPE_ARRAY)),
                    op2(t, GRAFT_NE, pointer_of(t, data), container.payload)),
                "an array is stored in itself");

    key = integer_if_whole(t, key);
    if (may_add && !appends && saw(t, SAW_MISSING) && saw_any_type(t, TARGET) && !t->is_baseline)
        return write_to_element(t, find_or_place(t, holder, container, key), data);
    graft_value array = writable_array(t, holder, container);
    if (appends)
        return fill(t, append_element(t, array, true), data);
    if (t->opcode == ZEND_UNSET_DIM)
        return !saw(t, SAW_TARGET_REFERENCE) && unset_element(t, array, key);
    element = saw(t, SAW_MISSING) ? place_element(t, array, key) : existing_element(t, array, key);
    return write_to_element(t, element, data);
}

/* This element's index in a literal that is so far a list with room for it, or else -1. */
static int32_t index_in_list(translation *t)
{
    int32_t index = 0;
    for (const zend_op *opline = t->opline;; opline--) {
        if (opline->result_type != IS_TMP_VAR || opline->result.var != t->opline->result.var)
            continue;
        if (opline->op2_type != IS_UNUSED || opline->op1_type == IS_UNUSED)
            return -1;
        if (opline->opcode == ZEND_INIT_ARRAY) {
            bool has_room = (uint32_t)index < opline->extended_value >> ZEND_ARRAY_SIZE_SHIFT;
            return has_room && !(opline->extended_value & ZEND_ARRAY_NOT_PACKED) ? index : -1;
        }
        if (opline->opcode != ZEND_ADD_ARRAY_ELEMENT)
            return -1;
        index++;
    }
}

/* NULL unless the opline's key is a constant string, which the compiler has left only if it is not numeric.
 */
static zend_string *key_of(const zend_op *opline)
{
    const zval *key = opline->op2_type == IS_CONST ? RT_CONSTANT(opline, opline->op2) : NULL;
    return key && Z_TYPE_P(key) == IS_STRING && ZSTR_IS_INTERNED(Z_STR_P(key)) ? Z_STR_P(key) : NULL;
}

/* How many keys precede this one in a small literal, if all so far are different strings; or else -1. */
static int32_t index_in_record(translation *t)
{
    zend_string *keys[MAX_RECORD_KEYS];
    uint32_t count = 0;
    for (const zend_op *opline = t->opline; count < MAX_RECORD_KEYS; opline--) {
        if (opline->result_type != IS_TMP_VAR || opline->result.var != t->opline->result.var)
            continue;
        if ((opline->opcode != ZEND_INIT_ARRAY && opline->opcode != ZEND_ADD_ARRAY_ELEMENT) ||
            !(keys[count] = key_of(opline)))
            return -1;
        for (uint32_t i = 0; i < count; i++)
            if (zend_string_equals(keys[i], keys[count]))
                return -1;
        if (opline->opcode == ZEND_INIT_ARRAY)
            return count < opline->extended_value >> ZEND_ARRAY_SIZE_SHIFT &&
                           (opline->extended_value & ZEND_ARRAY_NOT_PACKED)
                       ? (int32_t)count
                       : -1;
        count++;
    }
    return -1;
}

static place add_to_record(translation *t, graft_value array, uint32_t index)
{
    zend_string *key = key_of(t->opline);
    zend_ulong hash = zend_string_hash_val(key);
    graft_value buckets = array_field(t, array, FIELD(arData));
    graft_value chain = op2k(t, GRAFT_OR, array_field(t, array, FIELD(nTableMask)), (int32_t)hash);
    graft_value head = element_at(t, buckets, convert(t, GRAFT_SEXT, GRAFT_PTR, chain), sizeof(uint32_t));
    size_t bucket = index * sizeof(Bucket);
    store(t, buckets, bucket + offsetof(Bucket, val.u2.next), load(t, GRAFT_I32, head, 0, TABLES), TABLES);
    store(t, head, 0, i32(t, HT_IDX_TO_HASH(index)), TABLES);
    store(t, buckets, bucket + offsetof(Bucket, h), word(t, (int64_t)hash), TABLES);
    store(t, buckets, bucket + offsetof(Bucket, key), pointer(t, key), TABLES);
    store(t, array, FIELD(nNumUsed), i32(t, index + 1), TABLES);
    store(t, array, FIELD(nNumOfElements), i32(t, index + 1), TABLES);
    return heap_place(buckets, bucket, ELEMENTS);
}

static graft_value start_literal(translation *t, bool is_list)
{
    graft_value size = i32(t, t->opline->extended_value >> ZEND_ARRAY_SIZE_SHIFT);
    graft_value tuple = is_list ? start_tuple(t) : 0;
    if (is_list)
        return tuple ? tuple : CALL(t, NEW_PACKED_ARRAY, size);
    return t->opline->extended_value & ZEND_ARRAY_NOT_PACKED ? CALL(t, NEW_HASHED_ARRAY, size)
                                                             : CALL(t, NEW_ARRAY, size);
}

bool translate_array_literal(translation *t)
{
    bool starts = t->opcode == ZEND_INIT_ARRAY, has_key = operand_kind(t, SECOND) != IS_UNUSED;
    bool is_by_reference = t->opline->extended_value & ZEND_ARRAY_ELEMENT_REF;
    if (t->opline->result_type != IS_TMP_VAR)
        return false;
    if (operand_kind(t, FIRST) == IS_UNUSED) {
        prepare_allocation(t);
        return produce(t, counted(t, TYPE_ARRAY, CALL(t, NEW_ARRAY, i32(t, 0)), OWNED));
    }
    value added = is_by_reference ? scalar(t, TYPE_NULL, 0) : read_operand(t, FIRST, MOVING),
          key = read_operand(t, SECOND, EXACTLY);
    int32_t index = index_in_list(t);
    if (!is_usable(added) || (has_key && !is_key(key)))
        return false;
    if (is_by_reference)
        prepare_sharing(t, FIRST);
    uint32_t result = slot_of(t, t->opline->result);
    prepare_allocation(t);
    graft_value array = starts ? start_literal(t, index >= 0) : pointer_of(t, read_slot(t, result));
    int32_t position = has_key && !t->is_baseline ? index_in_record(t) : -1;

    place element;
    if (position >= 0) {
        element = add_to_record(t, array, (uint32_t)position);
    } else if (has_key) {
        element = place_element(t, array, key);
        if (!starts)
            require(t, negation(t, has_bits(t, load_tag(t, element), Z_TYPE_FLAGS_MASK)),
                    "a key appears twice");
    } else if (index < 0) {
        element = append_element(t, array, !starts);
    } else {
        element = heap_place(array_field(t, array, FIELD(arData)), index * sizeof(zval), ELEMENTS);
        set_length(t, array, i32(t, index + 1), i32(t, index + 1));
    }
    drop(t, key);
    store_value(t, element, own(t, is_by_reference ? share_operand(t, FIRST) : added));
    return produce(t, counted(t, TYPE_ARRAY, array, OWNED));
}

bool translate_count(translation *t)
{
    value array = read_operand(t, FIRST, EXACTLY);
    if (array.type != TYPE_ARRAY)
        return false;
    value length = scalar(t, TYPE_INTEGER, array_length(t, array));
    drop(t, array);
    return produce(t, length);
}

/* Against a literal set of strings, or with `strict` of integers too. */
bool translate_membership(translation *t)
{
    value needle = read_operand(t, FIRST, EXACTLY);
    graft_value set = pointer(t, Z_ARR_P(RT_CONSTANT(t->opline, t->opline->op2))), position;
    if (needle.type == TYPE_STRING)
        position = CALL(t, CASE_OF_STRING, set, needle.payload);
    else if (needle.type == TYPE_INTEGER && t->opline->extended_value)
        position = CALL(t, CASE_OF_INDEX, set, needle.payload);
    else
        return false;
    drop(t, needle);
    return conclude(t, op2k(t, GRAFT_NE, position, -1));
}
