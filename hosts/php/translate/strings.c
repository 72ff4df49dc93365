/* String offsets and concatenation. */
#include "hosts/php/translate/strings.h"

#include "hosts/php/translate/control.h"
#include "hosts/php/translate/helpers.h"
#include "hosts/php/translate/interrupts.h"
#include "hosts/php/translate/oplines.h"
#include "hosts/php/translate/ownership.h"

graft_value string_length(translation *t, value string)
{
    const zend_string *known = constant_pointer(t, string.payload);
    if (known || origin_of(t, string.payload).character)
        return word(t, known ? (int64_t)ZSTR_LEN(known) : 1);
    return load(t, GRAFT_PTR, string.payload, offsetof(zend_string, len), BYTES);
}

graft_value string_byte(translation *t, value string, graft_value index)
{
    const zend_string *known = constant_pointer(t, string.payload);
    if (is_false(t, index) && (known || origin_of(t, string.payload).character))
        return known ? i32(t, (uint8_t)ZSTR_VAL(known)[0]) : origin_of(t, string.payload).character;
    return convert(
        t, GRAFT_ZEXT, GRAFT_I32,
        load(t, GRAFT_I8, op2(t, GRAFT_ADD, string.payload, index), offsetof(zend_string, val), BYTES));
}

value character(translation *t, graft_value code)
{
    graft_value entry =
        element_at(t, pointer(t, zend_one_char_string), widen(t, code), sizeof(zend_string *));
    value string = scalar(t, TYPE_STRING, load_fixed(t, GRAFT_PTR, entry, 0));
    remember(t, (origin){.pointer = string.payload, .character = code});
    return string;
}

value new_string(translation *t, graft_value address)
{
    graft_value flags = load(t, GRAFT_I32, address, offsetof(zend_refcounted_h, u.type_info), COUNTS);
    graft_value tag =
        pick(t, has_bits(t, flags, IS_STR_INTERNED), i32(t, IS_INTERNED_STRING_EX), i32(t, IS_STRING_EX));
    return (value){.type = TYPE_STRING, .payload = address, .tag = tag};
}

bool is_printable(value piece)
{
    /* Newer versions warn of NAN. */
    return piece.type == TYPE_STRING || piece.type == TYPE_INTEGER || piece.type == TYPE_NULL ||
           piece.type == TYPE_BOOLEAN || (piece.type == TYPE_FLOAT && PHP_VERSION_ID < 80500);
}

/* Needs prepare_allocation(). */
value as_string(translation *t, value piece)
{
    if (piece.type == TYPE_STRING)
        return piece;
    take(t, piece);
    if (piece.type == TYPE_BOOLEAN)
        return scalar(t, TYPE_STRING,
                      pick(t, op2k(t, GRAFT_EQ, piece.tag, IS_TRUE), pointer(t, ZSTR_CHAR('1')),
                           pointer(t, ZSTR_EMPTY_ALLOC())));
    if (piece.type == TYPE_FLOAT)
        return new_string(t, CALL(t, FLOAT_TO_STRING, piece.payload));
    return piece.type == TYPE_NULL ? scalar(t, TYPE_STRING, pointer(t, ZSTR_EMPTY_ALLOC()))
                                   : new_string(t, CALL(t, INTEGER_TO_STRING, piece.payload));
}

/* Uses up a reference to `left`, and drops `right`, which is printable. */
value append_string(translation *t, value left, value right)
{
    if (right.type == TYPE_INTEGER)
        return new_string(t, CALL(t, APPEND_INTEGER, left.payload, take(t, right).payload));
    right = as_string(t, right);
    value joined = new_string(t, CALL(t, APPEND, left.payload, right.payload));
    drop(t, right);
    return joined;
}

bool read_character(translation *t, value string, value index)
{
    if (index.type != TYPE_INTEGER)
        return false;
    graft_value is_inside = op2(t, GRAFT_ULT, index.payload, string_length(t, string));
    value result = scalar(t, TYPE_NULL, 0);
    if (decide(t, is_inside, true, saw(t, SAW_MISSING), "an offset is outside its string"))
        result = character(t, string_byte(t, string, index.payload));
    else if (t->opcode == ZEND_FETCH_DIM_IS)
        require(t, op2k(t, GRAFT_SGE, index.payload, 0), "a string offset is negative");
    else
        return false;
    drop_operands(t);
    return produce(t, result);
}

bool write_character(translation *t, place holder, value string, value index, value written)
{
    if (index.type != TYPE_INTEGER || written.type != TYPE_STRING || saw(t, SAW_MISSING))
        return false;
    require(t, op2(t, GRAFT_ULT, index.payload, string_length(t, string)), "an offset is outside its string");
    require(t, op2k(t, GRAFT_EQ, string_length(t, written), 1),
            "more than one byte is assigned to an offset");
    graft_value code = string_byte(t, written, word(t, 0));
    prepare_change(t, holder);
    prepare_allocation(t);
    value changed = counted(t, TYPE_STRING, CALL(t, SEPARATE_STRING, string.payload), OWNED);
    store(t, op2(t, GRAFT_ADD, changed.payload, index.payload), offsetof(zend_string, val),
          convert(t, GRAFT_TRUNC, GRAFT_I8, code), BYTES);
    update_place(t, holder, string, changed);
    drop(t, written);
    drop_operands(t);
    return produce(t, character(t, code));
}

bool translate_concatenation(translation *t)
{
    value left = read_operand(t, FIRST, EXACTLY), right = read_operand(t, SECOND, EXACTLY);
    if (!is_printable(left) || !is_printable(right))
        return false;
    prepare_allocation(t);
    left = take(t, as_string(t, left));
    if (left.mark == OWNED && (may_be_counted(t, left) || right.type == TYPE_INTEGER))
        return produce(t, append_string(t, left, right));
    right = as_string(t, right);
    value joined = new_string(t, CALL(t, JOIN, left.payload, right.payload));
    drop(t, right);
    return produce(t, joined);
}

/* A rope is an array of pointers, laid over a run of temporaries. */
void forget_rope(translation *t)
{
    size_t bytes = t->opline->extended_value * sizeof(zend_string *);
    graft->forget_slots(t->builder, slot_of(t, t->opline->result), (bytes + sizeof(zval) - 1) / sizeof(zval));
}

bool translate_rope(translation *t)
{
    bool starts = t->opcode == ZEND_ROPE_INIT;
    value piece = read_operand(t, SECOND, EXACTLY | MOVING);
    if (!is_printable(piece))
        return false;
    if (piece.type != TYPE_STRING || t->opcode == ZEND_ROPE_END)
        prepare_allocation(t);
    piece = own(t, as_string(t, piece));
    if (starts)
        forget_rope(t);
    uint32_t index = starts ? 0 : t->opline->extended_value;
    graft_value rope = slot_address(t, slot_of(t, starts ? t->opline->result : t->opline->op1));
    store(t, rope, index * sizeof(zend_string *), piece.payload, FRAMES);
    if (t->opcode != ZEND_ROPE_END)
        return go_on(t);
    return produce(t, counted(t, TYPE_STRING, CALL(t, JOIN_ROPE, rope, i32(t, index + 1)), OWNED));
}

bool translate_string_length(translation *t)
{
    value string = read_operand(t, FIRST, EXACTLY);
    if (string.type != TYPE_STRING)
        return false;
    value length = scalar(t, TYPE_INTEGER, string_length(t, string));
    drop(t, string);
    return produce(t, length);
}

bool translate_echo(translation *t)
{
    value text = read_operand(t, FIRST, EXACTLY);
    if (!is_printable(text))
        return false;
    prepare_allocation(t);
    /* No exit may follow the making of a string, so that waits until appending nothing has worked. */
    graft_value first = text.type == TYPE_STRING ? text.payload : pointer(t, ZSTR_EMPTY_ALLOC());
    graft->require(t->builder, CALL(t, APPEND_OUTPUT, first), t->pc, GRAFT_FATAL,
                   "output is not buffered now");
    if (text.type != TYPE_STRING) {
        text = as_string(t, text);
        CALL(t, APPEND_OUTPUT, text.payload);
    }
    drop(t, text);
    return go_on(t);
}
