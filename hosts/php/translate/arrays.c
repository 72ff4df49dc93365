/* Array elements: reading, testing, writing with copy on write, and literals. */
#include "hosts/php/translate/arrays.h"

#include "hosts/php/runtime/arrays.h"
#include "hosts/php/translate/arithmetic.h"
#include "hosts/php/translate/control.h"
#include "hosts/php/translate/helpers.h"
#include "hosts/php/translate/interrupts.h"
#include "hosts/php/translate/oplines.h"
#include "hosts/php/translate/ownership.h"
#include "hosts/php/translate/references.h"
#include "hosts/php/translate/strings.h"

#define FIELD(name) offsetof(zend_array, name)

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
    graft_value element;
    if (key.type == TYPE_INTEGER)
        element = find_index(t, array, key.payload, may_be_missing);
    else if (literal)
        element = find_literal(t, array, literal);
    else
        element = CALL(t, FIND_KEY, array, key.payload);
    return heap_place(element, 0, ELEMENTS);
}

static value read_key(translation *t, channel which, value container)
{
    value key = read_operand(t, which, EXACTLY);
    return container.type == TYPE_ARRAY ? integer_if_whole(t, key) : key;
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
    if (container.type != TYPE_ARRAY)
        return is_quiet && container.type == TYPE_NULL && produce_null(t);

    place element = follow_reference(t, find_element(t, container.payload, key, saw(t, SAW_MISSING)), false);
    if (saw(t, SAW_MISSING) &&
        !decide(t, op2k(t, GRAFT_NE, load_tag(t, element), IS_UNDEF), true, true, NULL))
        return produce_null(t);
    value result = read_place(t, element);
    drop_operands(t);
    return produce(t, result);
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
    if (container.type != TYPE_ARRAY || (saw(t, SAW_MISSING) && !may_add && t->opcode != ZEND_UNSET_DIM))
        return false;
    if (data.is_dereferenced && !holder.variable && (data.type == TYPE_ARRAY || data.type == TYPE_ANY))
        require(t,
                op2(t, GRAFT_OR, negation(t, has_type(t, data.tag, TYPE_ARRAY)),
                    op2(t, GRAFT_NE, pointer_of(t, data), container.payload)),
                "an array is stored in itself");

    key = integer_if_whole(t, key);
    graft_value array = writable_array(t, holder, container);
    if (appends)
        return fill(t, append_element(t, array, true), data);
    if (t->opcode == ZEND_UNSET_DIM)
        return !saw(t, SAW_TARGET_REFERENCE) && unset_element(t, array, key);
    place element = saw(t, SAW_MISSING) ? place_element(t, array, key) : existing_element(t, array, key);
    if (assigns)
        return assign_to(t, follow_reference(t, element, true), data);
    return t->opcode == ZEND_ASSIGN_DIM_OP ? modify(t, follow_reference(t, element, true), data)
                                           : produce_indirection(t, element);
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
    graft_value array, size = i32(t, t->opline->extended_value >> ZEND_ARRAY_SIZE_SHIFT);
    prepare_allocation(t);
    if (starts)
        array = index < 0 ? CALL(t, NEW_ARRAY, size) : CALL(t, NEW_PACKED_ARRAY, size);
    else
        array = pointer_of(t, read_slot(t, result));

    if (starts && index < 0 && (t->opline->extended_value & ZEND_ARRAY_NOT_PACKED))
        CALL(t, MAKE_HASHED, array);

    place element;
    if (has_key) {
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
