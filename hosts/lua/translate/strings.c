/* The string library as IR, for a few bytes and for substrings that are only compared. */
#include "hosts/lua/translate/strings.h"
#include "hosts/lua/translate/calls.h"
#include "hosts/lua/translate/emit.h"
#include "hosts/lua/translate/helpers.h"
#include "hosts/lua/translate/returns.h"
#include "hosts/lua/translate/tables.h"
#include "hosts/lua/translate/values.h"

enum { MOST_BYTES = 8 };

static graft_value byte_at(const translator *t, graft_slot string, graft_value position)
{
    graft_value bytes = op2k(t, GRAFT_ADD, string.payload, offsetof(vm_string, contents));
    if (LONG_STRINGS_ARE_INDIRECT &&
        string.type != TYPE_SHORT_STRING) /* A short one has that word in part. */
        bytes = pick(t, is_of_type(t, string, TYPE_SHORT_STRING), bytes,
                     load_integer(t, bytes, 0, sizeof(char *), IMMUTABLE));
    return load_integer(t, op2k(t, GRAFT_SUB, element_address(t, bytes, position, 1, true), 1), 0, 1,
                        IMMUTABLE);
}

/* An entry never changes once it is there, and the helper is right for one that was read too early. */
static graft_slot character(const translator *t, graft_value byte)
{
    graft_value entry =
        element_address(t, pointer(t, t->owner->characters), byte, sizeof(vm_string *), false);
    graft_value kept = load_integer(t, entry, 0, sizeof(vm_string *), IMMUTABLE);
    junction arms = {0};
    join_if(t, &arms, op2k(t, GRAFT_NE, kept, 0), kept, GRAFT_LIKELY);
    graft_value made =
        CALL(t, keep_character, pointer(t, t->owner), convert(t, GRAFT_TRUNC, GRAFT_I32, byte));
    expect(t, op2k(t, GRAFT_NE, made, 0), "memory is short");
    return typed(TYPE_SHORT_STRING, join_last(t, &arms, made));
}

/* Whether the arguments are a string and up to two integers. */
static bool is_slice(const arguments *given)
{
    return has_argument(given, 0, TYPE_STRING) &&
           (given->count < 2 || has_argument(given, 1, TYPE_INTEGER)) &&
           (given->count < 3 || has_argument(given, 2, TYPE_INTEGER)) && given->count <= 3;
}

static graft_value first_position(const translator *t, const arguments *given)
{
    return given->count > 1 ? given->at[1].payload : i64(t, 1);
}

/* Of string.byte, which takes one byte unless it is told of an end. */
static graft_value last_position(const translator *t, const arguments *given)
{
    return given->count > 2 ? given->at[2].payload : first_position(t, given);
}

/* Whether the positions name just so many bytes, from the start of the string and inside it. */
static graft_value spans(const translator *t, const arguments *given, int count)
{
    graft_value first = first_position(t, given), last = op2k(t, GRAFT_ADD, first, count - 1),
                length = length_of_string(t, given->at[0]);
    graft_value is_inside = op2(t, GRAFT_AND, op2(t, GRAFT_ULT, op2k(t, GRAFT_SUB, first, 1), length),
                                op2(t, GRAFT_ULT, op2k(t, GRAFT_SUB, last, 1), length));
    return op2(t, GRAFT_AND, is_inside, op2(t, GRAFT_EQ, last, last_position(t, given)));
}

/* Where the positions do not tell, a program takes about as many bytes as it has variables for. */
static int likely_byte_count(const translator *t, const arguments *given)
{
    int64_t distance;
    if (!is_constant(t, op2(t, GRAFT_SUB, last_position(t, given), first_position(t, given)), &distance))
        distance = wanted_results(t) - 1;
    return distance > 0 && distance < MOST_BYTES ? (int)distance + 1 : 1;
}

bool translate_byte(const translator *t, const arguments *given)
{
    if (!is_slice(given))
        return false;
    int count = likely_byte_count(t, given);
    if (count > 1)
        require_room(t, given->values.first + count, i32(t, 0));
    graft_path *others = take_arm(t, spans(t, given, count),
                                  t->failures > 0 || first_position(t, given) != last_position(t, given), 800,
                                  "a position is outside the string");
    graft_slot bytes[MOST_BYTES];
    for (int index = 0; index < count; index++) {
        graft_value byte = byte_at(t, given->at[0], op2k(t, GRAFT_ADD, first_position(t, given), index));
        bytes[index] = typed(TYPE_INTEGER, convert(t, GRAFT_ZEXT, GRAFT_I64, byte));
    }
    finish_call_with(t, bytes, count);
    return !resume_others(t, others);
}

bool translate_char(const translator *t, const arguments *given)
{
    if (given->count != 1 || !has_argument(given, 0, TYPE_INTEGER))
        return false;
    require(t, op2k(t, GRAFT_ULE, given->at[0].payload, UINT8_MAX), "a character's code is out of range");
    return give(t, character(t, given->at[0].payload));
}

/* What the next instruction compares the call's result with, if that is all that becomes of it; else nil. */
static graft_slot only_comparand(const translator *t)
{
    const graft_slot none = typed(TYPE_NIL, 0);
    if (t->instruction.opcode != OP_CALL || t->instruction.wanted != 1)
        return none;
    int result = t->instruction.a;
    instruction test = decode(t->proto, t->instruction.next);
    if (test.opcode != OP_COMPARE || test.operation != LUA_OPEQ ||
        is_live_at(t->function, test.next, result) || is_live_at(t->function, test.target, result))
        return none;
    bool is_left = test.left.place == IN_REGISTER && test.left.index == result;
    const operand *own = is_left ? &test.left : &test.right, *other = is_left ? &test.right : &test.left;
    if (own->place != IN_REGISTER || own->index != result)
        return none;
    return other->place == IS_CONSTANT ? constant_value(t, &other->constant)
           : other->index < result     ? peek_register(t, other->index)
                                       : none;
}

bool translate_sub(const translator *t, const arguments *given)
{
    if (!is_slice(given) || given->count == 1)
        return false;
    if (given->count == 3) {
        graft_path *others = graft->split(t->builder, spans(t, given, 1), 800);
        give(t, character(t, byte_at(t, given->at[0], first_position(t, given))));
        graft->resume(t->builder, others);
    }
    graft_slot comparand = only_comparand(t);
    if (comparand.type != TYPE_ANY && !is_string_type(comparand.type))
        return false;
    graft_path *others = comparand.type == TYPE_SHORT_STRING
                             ? NULL
                             : graft->split(t->builder, is_of_type(t, comparand, TYPE_SHORT_STRING), 900);
    give(t, typed(TYPE_SHORT_STRING,
                  CALL(t, compare_substring, pointer(t, t->owner), given->at[0].payload,
                       first_position(t, given), given->count == 3 ? given->at[2].payload : i64(t, -1),
                       assume_type(t, comparand, TYPE_SHORT_STRING).payload)));
    return !resume_others(t, others);
}
