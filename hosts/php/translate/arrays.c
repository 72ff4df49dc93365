/* Array elements: reading, testing, writing with copy on write, and literals. */
#include "hosts/php/runtime/runtime.h"
#include "hosts/php/translate/translate.h"

#define FIELD(name) offsetof(zend_array, name)

graft_value array_field(graft_value array, size_t offset)
{
    bool is_word = offset == FIELD(arData) || offset == FIELD(nNextFreeElement);
    return load(is_word ? GRAFT_PTR : GRAFT_I32, array, offset, TABLES);
}

graft_value array_length(value array)
{
    return widen(array_field(array.payload, FIELD(nNumOfElements)));
}

graft_value is_packed(graft_value array)
{
    return has_bits(array_field(array, FIELD(u.flags)), HASH_FLAG_PACKED);
}

static bool is_key(value key)
{
    return key.type == TYPE_INTEGER || key.type == TYPE_STRING;
}

static graft_value find_in_packed(graft_value array, graft_value index, bool may_be_missing)
{
    graft_value is_inside = op2(GRAFT_ULT, index, widen(array_field(array, FIELD(nNumUsed))));
    graft_value element = element_at(array_field(array, FIELD(arData)), index, sizeof(zval));
    if (may_be_missing)
        return pick(is_inside, element, pointer(&missing_element));
    require(is_inside, "an index is outside its array");
    return element;
}

static graft_value find_index(graft_value array, graft_value index, bool may_be_missing)
{
    if (!saw(SAW_HASHED) && !may_be_missing) {
        require(is_packed(array), "a list has become a hash table");
        return find_in_packed(array, index, false);
    }
    if (saw(SAW_HASHED) && !saw(SAW_PACKED))
        return CALL(FIND_INDEX, array, index);
    graft_variable element = variable_of(word(0));
    graft_block hashed = when(is_packed(array), saw(SAW_HASHED) ? GRAFT_EVEN : GRAFT_LIKELY);
    set(element, find_in_packed(array, index, true));
    graft_block after = otherwise(hashed);
    set(element, CALL(FIND_INDEX, array, index));
    end_when(after);
    return get(element);
}

/* A literal key is usually the very string in the first bucket of its chain. Every array has a hash part. */
static graft_value find_literal(graft_value array, zend_string *key)
{
    graft_value buckets = array_field(array, FIELD(arData));
    graft_value chain =
        op2k(GRAFT_OR, array_field(array, FIELD(nTableMask)), (int32_t)zend_string_hash_val(key));
    graft_value head = load(
        GRAFT_I32, element_at(buckets, convert(GRAFT_SEXT, GRAFT_PTR, chain), sizeof(uint32_t)), 0, TABLES);
    graft_variable element = variable_of(pointer(&missing_element));
    graft_block after =
        when(op2k(GRAFT_NE, head, (int32_t)HT_INVALID_IDX), saw(SAW_MISSING) ? GRAFT_EVEN : GRAFT_LIKELY);
    set(element, element_at(buckets, widen(head), sizeof(Bucket) / HT_IDX_TO_HASH(1)));
    unless_jump(op2(GRAFT_NE, load(GRAFT_PTR, get(element), offsetof(Bucket, key), TABLES), pointer(key)),
                after, 150);
    set(element, CALL(FIND_KEY, array, pointer(key)));
    end_when(after);
    return get(element);
}

place find_element(graft_value array, value key, bool may_be_missing)
{
    zend_string *literal = key.type == TYPE_STRING ? constant_pointer(key.payload) : NULL;
    zend_ulong index;
    graft_value element;
    if (key.type == TYPE_INTEGER)
        element = find_index(array, key.payload, may_be_missing);
    else if (literal && !here.is_thrifty && !ZEND_HANDLE_NUMERIC(literal, index))
        element = find_literal(array, literal);
    else
        element = CALL(FIND_KEY, array, key.payload);
    return heap_place(element, 0, ELEMENTS);
}

static value read_key(channel which, value container)
{
    value key = read_operand(which, EXACTLY);
    return container.type == TYPE_ARRAY ? integer_if_whole(key) : key;
}

static bool produce_null(void)
{
    drop_operands();
    return produce(scalar(TYPE_NULL, 0));
}

bool translate_read_element(void)
{
    bool is_quiet = here.opcode == ZEND_FETCH_DIM_IS, is_list = here.opcode == ZEND_FETCH_LIST_R;
    value container = read_operand(FIRST, EXACTLY | (is_quiet ? QUIETLY : 0) | (is_list ? MOVING : 0));
    value key = read_key(SECOND, container);
    here.has_container = !is_list;
    here.has_key = true;
    if (!is_key(key) || (saw(SAW_MISSING) && !is_quiet))
        return false;
    if (container.type == TYPE_STRING && !is_list)
        return read_character(container, key);
    if (container.type != TYPE_ARRAY)
        return is_quiet && container.type == TYPE_NULL && produce_null();

    place element = follow_reference(find_element(container.payload, key, saw(SAW_MISSING)), false);
    if (saw(SAW_MISSING) && !decide(op2k(GRAFT_NE, load_tag(element), IS_UNDEF), true, true, NULL))
        return produce_null();
    value result = read_place(element);
    drop_operands();
    return produce(result);
}

bool translate_test_element(void)
{
    bool is_isset = here.opcode == ZEND_ISSET_ISEMPTY_DIM_OBJ;
    bool asks_if_empty = is_isset && (here.opline->extended_value & ZEND_ISEMPTY);
    value container = read_operand(is_isset ? FIRST : SECOND, EXACTLY | (is_isset ? QUIETLY : 0));
    value key = read_key(is_isset ? SECOND : FIRST, container);
    here.has_container = here.has_key = true;
    graft_value answer;
    if (container.type == TYPE_ARRAY && is_key(key)) {
        place element = find_element(container.payload, key, true);
        if (is_isset)
            return conclude_isset(follow_reference(element, false));
        answer = op2k(GRAFT_NE, load_tag(element), IS_UNDEF);
    } else if (is_isset && container.type == TYPE_NULL && is_key(key)) {
        answer = i32(asks_if_empty);
    } else if (is_isset && !asks_if_empty && container.type == TYPE_STRING && key.type == TYPE_INTEGER) {
        require(op2k(GRAFT_SGE, key.payload, 0), "a string offset is negative");
        answer = op2(GRAFT_ULT, key.payload, string_length(container));
    } else {
        return false;
    }
    drop_operands();
    return conclude(answer);
}

graft_value copy_if_shared(place holder, value array)
{
    prepare_change(holder);
    prepare_allocation();
    graft_variable own_array = variable_of(array.payload);
    graft_block after = when(op2k(GRAFT_NE, count_of(array.payload), 1), GRAFT_UNLIKELY);
    set(own_array, CALL(SEPARATE_ARRAY, array.payload));
    if (!holder.variable)
        store_value(holder, counted(TYPE_ARRAY, get(own_array), OWNED));
    end_when(after);
    if (holder.variable)
        write_slot(holder.variable - 1, counted(TYPE_ARRAY, get(own_array), OWNED));
    return get(own_array);
}

static graft_value writable_array(place holder, value array)
{
    if (saw(SAW_SHARED))
        return copy_if_shared(holder, array);
    prepare_change(holder);
    require(op2k(GRAFT_EQ, count_of(array.payload), 1), "an array is shared, and must be copied");
    return array.payload;
}

void set_length(graft_value array, graft_value used, graft_value count)
{
    store(array, FIELD(nNumUsed), used, TABLES);
    store(array, FIELD(nNumOfElements), count, TABLES);
    store(array, FIELD(nNextFreeElement), widen(used), TABLES);
}

void require_room_to_append(graft_value array)
{
    require(op2k(GRAFT_SLT, array_field(array, FIELD(nNextFreeElement)), ZEND_LONG_MAX - MAX_ARG_FLAG_NUM),
            "an array has run out of indexes");
}

place append_element(graft_value array, bool may_exit)
{
    prepare_allocation();
    graft_value used = array_field(array, FIELD(nNumUsed));
    graft_variable element = variable_of(word(0));
    graft_block slowly = when(is_packed(array), 900);
    unless_jump(op2(GRAFT_ULT, used, array_field(array, FIELD(nTableSize))), slowly, 950);
    unless_jump(op2(GRAFT_EQ, array_field(array, FIELD(nNextFreeElement)), widen(used)), slowly, 950);
    set(element, element_at(array_field(array, FIELD(arData)), widen(used), sizeof(zval)));
    set_length(array, op2k(GRAFT_ADD, used, 1),
               op2k(GRAFT_ADD, array_field(array, FIELD(nNumOfElements)), 1));
    graft_block after = otherwise(slowly);
    if (may_exit)
        require_room_to_append(array);
    set(element, CALL(PLACE_NEXT, array));
    end_when(after);
    return heap_place(get(element), 0, ELEMENTS);
}

/* An element that is added is null, which the interpreter would take no notice of should a guard
 * then fail. */
static place place_element(graft_value array, value key)
{
    prepare_allocation();
    if (key.type == TYPE_STRING)
        return heap_place(CALL(PLACE_KEY, array, key.payload), 0, ELEMENTS);
    return heap_place(CALL(PLACE_INDEX, array, key.payload), 0, ELEMENTS);
}

static place existing_element(graft_value array, value key)
{
    place element = find_element(array, key, false);
    if (single_type(TARGET) == TYPE_ANY || here.opcode != ZEND_ASSIGN_DIM)
        require(op2k(GRAFT_NE, load_tag(element), IS_UNDEF), "an element is missing");
    return element;
}

bool produce_indirection(place target)
{
    value indirection = scalar(TYPE_INDIRECT, address_of(target));
    remember((origin){.pointer = indirection.payload, .aliases = target.aliases});
    drop_operands();
    return produce(indirection);
}

static bool unset_element(graft_value array, value key)
{
    place element = find_element(array, key, true);
    if (decide(op2k(GRAFT_NE, load_tag(element), IS_UNDEF), true, saw(SAW_MISSING),
               "an element is missing")) {
        clear_place(element);
        CALL(REMOVE_ELEMENT, array, element.address);
    }
    drop_operands();
    return go_on();
}

bool translate_write_element(void)
{
    bool assigns = here.opcode == ZEND_ASSIGN_DIM, appends = operand_kind(SECOND) == IS_UNUSED;
    bool may_add = assigns || here.opcode == ZEND_FETCH_DIM_W;
    value key = read_operand(SECOND, EXACTLY), data = scalar(TYPE_NULL, 0);
    if (assigns || here.opcode == ZEND_ASSIGN_DIM_OP)
        data = assigns ? read_operand(DATA, MOVING) : read_change();
    place holder;
    if ((appends ? !assigns : !is_key(key) && key.type != TYPE_FLOAT) || !is_usable(data) ||
        !locate_first(&holder, false))
        return false;
    value container = read_exactly(holder);
    here.has_container = here.has_key = true;
    if (container.type == TYPE_STRING && assigns && !appends)
        return write_character(holder, container, key, data);
    if (container.type != TYPE_ARRAY || (saw(SAW_MISSING) && !may_add && here.opcode != ZEND_UNSET_DIM))
        return false;
    if (data.is_dereferenced && !holder.variable && (data.type == TYPE_ARRAY || data.type == TYPE_ANY))
        require(op2(GRAFT_OR, negation(has_type(data.tag, TYPE_ARRAY)),
                    op2(GRAFT_NE, pointer_of(data), container.payload)),
                "an array is stored in itself");

    key = integer_if_whole(key);
    graft_value array = writable_array(holder, container);
    if (appends)
        return fill(append_element(array, true), data);
    if (here.opcode == ZEND_UNSET_DIM)
        return !saw(SAW_TARGET_REFERENCE) && unset_element(array, key);
    place element = saw(SAW_MISSING) ? place_element(array, key) : existing_element(array, key);
    if (assigns)
        return assign_to(follow_reference(element, true), data);
    return here.opcode == ZEND_ASSIGN_DIM_OP ? modify(follow_reference(element, true), data)
                                             : produce_indirection(element);
}

/* This element's index in a literal that is so far a list with room for it, or else -1. */
static int32_t index_in_list(void)
{
    int32_t index = 0;
    for (const zend_op *opline = here.opline;; opline--) {
        if (opline->result_type != IS_TMP_VAR || opline->result.var != here.opline->result.var)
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

bool translate_array_literal(void)
{
    bool starts = here.opcode == ZEND_INIT_ARRAY, has_key = operand_kind(SECOND) != IS_UNUSED;
    if ((here.opline->extended_value & ZEND_ARRAY_ELEMENT_REF) || here.opline->result_type != IS_TMP_VAR)
        return false;
    value added = read_operand(FIRST, MOVING), key = read_operand(SECOND, EXACTLY);
    int32_t index = index_in_list();
    if (!is_usable(added) || (has_key ? !is_key(key) : index < 0))
        return false;
    uint32_t result = slot_of(here.opline->result);
    graft_value array, size = i32(here.opline->extended_value >> ZEND_ARRAY_SIZE_SHIFT);
    prepare_allocation();
    if (starts)
        array = has_key ? CALL(NEW_ARRAY, size) : CALL(NEW_PACKED_ARRAY, size);
    else
        array = pointer_of(read_slot(result));

    place element;
    if (has_key) {
        if (here.opline->extended_value & ZEND_ARRAY_NOT_PACKED && starts)
            CALL(MAKE_HASHED, array);
        element = place_element(array, key);
        if (!starts)
            require(negation(has_bits(load_tag(element), Z_TYPE_FLAGS_MASK)), "a key appears twice");
    } else {
        element = heap_place(array_field(array, FIELD(arData)), index * sizeof(zval), ELEMENTS);
        set_length(array, i32(index + 1), i32(index + 1));
    }
    store_value(element, own(added));
    drop(key);
    return produce(counted(TYPE_ARRAY, array, OWNED));
}

bool translate_count(void)
{
    value array = read_operand(FIRST, EXACTLY);
    if (array.type != TYPE_ARRAY)
        return false;
    value length = scalar(TYPE_INTEGER, array_length(array));
    drop(array);
    return produce(length);
}

/* Against a literal set of strings, or with `strict` of integers too. */
bool translate_membership(void)
{
    value needle = read_operand(FIRST, EXACTLY);
    graft_value set = pointer(Z_ARR_P(RT_CONSTANT(here.opline, here.opline->op2))), position;
    if (needle.type == TYPE_STRING)
        position = CALL(CASE_OF_STRING, set, needle.payload);
    else if (needle.type == TYPE_INTEGER && here.opline->extended_value)
        position = CALL(CASE_OF_INDEX, set, needle.payload);
    else
        return false;
    drop(needle);
    return conclude(op2k(GRAFT_NE, position, -1));
}
