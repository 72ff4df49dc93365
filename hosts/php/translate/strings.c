/* String offsets and concatenation. */
#include "hosts/php/translate/translate.h"

graft_value string_length(value string)
{
    const zend_string *known = constant_pointer(string.payload);
    if (known || origin_of(string.payload).character)
        return word(known ? (int64_t)ZSTR_LEN(known) : 1);
    return load(GRAFT_PTR, string.payload, offsetof(zend_string, len), BYTES);
}

graft_value string_byte(value string, graft_value index)
{
    const zend_string *known = constant_pointer(string.payload);
    if (is_false(index) && (known || origin_of(string.payload).character))
        return known ? i32((uint8_t)ZSTR_VAL(known)[0]) : origin_of(string.payload).character;
    return convert(GRAFT_ZEXT, GRAFT_I32,
                   load(GRAFT_I8, op2(GRAFT_ADD, string.payload, index), offsetof(zend_string, val), BYTES));
}

value character(graft_value code)
{
    graft_value entry = element_at(pointer(zend_one_char_string), widen(code), sizeof(zend_string *));
    value string = scalar(TYPE_STRING, load_fixed(GRAFT_PTR, entry, 0));
    remember((origin){.pointer = string.payload, .character = code});
    return string;
}

value new_string(graft_value address)
{
    graft_value flags = load(GRAFT_I32, address, offsetof(zend_refcounted_h, u.type_info), COUNTS);
    graft_value tag = pick(has_bits(flags, IS_STR_INTERNED), i32(IS_INTERNED_STRING_EX), i32(IS_STRING_EX));
    return (value){.type = TYPE_STRING, .payload = address, .tag = tag};
}

bool is_printable(value piece)
{
    /* Newer versions warn of NAN. */
    return piece.type == TYPE_STRING || piece.type == TYPE_INTEGER || piece.type == TYPE_NULL ||
           (piece.type == TYPE_FLOAT && PHP_VERSION_ID < 80500);
}

/* Needs prepare_allocation(). */
value as_string(value piece)
{
    if (piece.type == TYPE_STRING)
        return piece;
    take(piece);
    if (piece.type == TYPE_FLOAT)
        return new_string(CALL(FLOAT_TO_STRING, piece.payload));
    return piece.type == TYPE_NULL ? scalar(TYPE_STRING, pointer(ZSTR_EMPTY_ALLOC()))
                                   : new_string(CALL(INTEGER_TO_STRING, piece.payload));
}

/* Uses up a reference to `left`, and drops `right`. */
value append_string(value left, value right)
{
    value joined = new_string(CALL(APPEND, left.payload, right.payload));
    drop(right);
    return joined;
}

bool read_character(value string, value index)
{
    if (index.type != TYPE_INTEGER)
        return false;
    graft_value is_inside = op2(GRAFT_ULT, index.payload, string_length(string));
    value result = scalar(TYPE_NULL, 0);
    if (decide(is_inside, true, saw(SAW_MISSING), "an offset is outside its string"))
        result = character(string_byte(string, index.payload));
    else if (here.opcode == ZEND_FETCH_DIM_IS)
        require(op2k(GRAFT_SGE, index.payload, 0), "a string offset is negative");
    else
        return false;
    drop_operands();
    return produce(result);
}

bool write_character(place holder, value string, value index, value written)
{
    if (index.type != TYPE_INTEGER || written.type != TYPE_STRING || saw(SAW_MISSING))
        return false;
    require(op2(GRAFT_ULT, index.payload, string_length(string)), "an offset is outside its string");
    require(op2k(GRAFT_EQ, string_length(written), 1), "more than one byte is assigned to an offset");
    graft_value code = string_byte(written, word(0));
    prepare_change(holder);
    prepare_allocation();
    value changed = counted(TYPE_STRING, CALL(SEPARATE_STRING, string.payload), OWNED);
    store(op2(GRAFT_ADD, changed.payload, index.payload), offsetof(zend_string, val),
          convert(GRAFT_TRUNC, GRAFT_I8, code), BYTES);
    update_place(holder, string, changed);
    drop(written);
    drop_operands();
    return produce(character(code));
}

bool translate_concatenation(void)
{
    value left = read_operand(FIRST, EXACTLY), right = read_operand(SECOND, EXACTLY);
    if (!is_printable(left) || !is_printable(right))
        return false;
    prepare_allocation();
    left = take(as_string(left));
    right = as_string(right);
    if (left.mark == OWNED && may_be_counted(left))
        return produce(append_string(left, right));
    value joined = new_string(CALL(JOIN, left.payload, right.payload));
    drop(right);
    return produce(joined);
}

/* A rope is an array of pointers, laid over a run of temporaries. */
void forget_rope(void)
{
    size_t bytes = here.opline->extended_value * sizeof(zend_string *);
    graft->forget_slots(here.builder, slot_of(here.opline->result),
                        (bytes + sizeof(zval) - 1) / sizeof(zval));
}

bool translate_rope(void)
{
    bool starts = here.opcode == ZEND_ROPE_INIT;
    value piece = read_operand(SECOND, EXACTLY | MOVING);
    if (!is_printable(piece))
        return false;
    if (piece.type != TYPE_STRING || here.opcode == ZEND_ROPE_END)
        prepare_allocation();
    piece = own(as_string(piece));
    if (starts)
        forget_rope();
    uint32_t index = starts ? 0 : here.opline->extended_value;
    graft_value rope = slot_address(slot_of(starts ? here.opline->result : here.opline->op1));
    store(rope, index * sizeof(zend_string *), piece.payload, FRAMES);
    if (here.opcode != ZEND_ROPE_END)
        return go_on();
    return produce(counted(TYPE_STRING, CALL(JOIN_ROPE, rope, i32(index + 1)), OWNED));
}

bool translate_string_length(void)
{
    value string = read_operand(FIRST, EXACTLY);
    if (string.type != TYPE_STRING)
        return false;
    value length = scalar(TYPE_INTEGER, string_length(string));
    drop(string);
    return produce(length);
}
