/* The instructions and line tables of Lua 5.4 and 5.5. */
#include "hosts/lua/vm/bytecode.h"
#include "hosts/lua/vm/encoding.h"
#include <stdlib.h>

/* clang-format off */
enum {
    MOVE, LOADI, LOADF, LOADK, LOADKX, LOADFALSE, LFALSESKIP, LOADTRUE, LOADNIL, GETUPVAL, SETUPVAL,
    GETTABUP, GETTABLE, GETI, GETFIELD, SETTABUP, SETTABLE, SETI, SETFIELD, NEWTABLE, SELF,
    ADDI, /* With 24 more binary operations, which the word after each describes. */
    MMBIN = ADDI + 25, MMBINI, MMBINK, UNM, BNOT, NOT, LEN, CONCAT, CLOSE, TBC, JMP,
    EQ, LT, LE, EQK, EQI, LTI, LEI, GTI, GEI, TEST, TESTSET, CALL, TAILCALL, RETURN, RETURN0, RETURN1,
    FORLOOP, FORPREP, TFORPREP, TFORCALL, TFORLOOP, SETLIST, CLOSURE, VARARG,
#if LUA_VERSION_NUM >= 505
    GETVARG, ERRNNIL,
#endif
    VARARGPREP, EXTRAARG, CODE_BITS = 0x7f
};

static const uint8_t opcodes[CODE_BITS + 1] = {
    [MOVE ... LOADTRUE] = OP_MOVE, [LOADNIL] = OP_NIL, [GETUPVAL] = OP_MOVE, [SETUPVAL] = OP_SET_UPVALUE,
    [GETTABUP ... GETFIELD] = OP_GET, [SETTABUP ... SETFIELD] = OP_SET, [NEWTABLE] = OP_NEW_TABLE,
    [SELF] = OP_GET_METHOD, [ADDI ... MMBIN - 1] = OP_ARITHMETIC, [MMBIN ... MMBINK] = OP_SECOND_WORD,
    [UNM ... BNOT] = OP_ARITHMETIC, [NOT] = OP_NOT, [LEN] = OP_LENGTH, [CONCAT] = OP_CONCAT, [CLOSE] = OP_CLOSE,
    [TBC] = OP_TO_CLOSE, [JMP] = OP_JUMP, [EQ ... GEI] = OP_COMPARE, [TEST] = OP_TEST, [TESTSET] = OP_TEST_SET,
    [CALL] = OP_CALL, [TAILCALL] = OP_TAIL_CALL, [RETURN ... RETURN1] = OP_RETURN, [FORLOOP] = OP_FOR_LOOP,
    [FORPREP] = OP_FOR_PREPARE, [TFORPREP] = OP_FOR_IN, [TFORCALL] = OP_ITERATE, [TFORLOOP] = OP_ITERATED,
    [SETLIST] = OP_SET_LIST, [CLOSURE] = OP_CLOSURE, [VARARG] = OP_VARARG,
#if LUA_VERSION_NUM >= 505
    [GETVARG] = OP_GET_VARARG, [ERRNNIL] = OP_REQUIRE_NIL,
#endif
    [VARARGPREP] = OP_PLACE_VARARGS, [EXTRAARG ... CODE_BITS] = OP_SECOND_WORD,
};
/* clang-format on */

/* In NEWTABLE and SETLIST, B and C share 16 bits in this way. */
enum { LIST_B_BITS = LUA_VERSION_NUM >= 505 ? 6 : 8, LIST_C_BITS = 16 - LIST_B_BITS };
enum { JUMP_BIAS = (1 << 24) - 1, SMALL_BIAS = 127 };

typedef struct fields {
    int code, a, b, c, bx;
    bool k;
} fields;

static fields split(vm_instruction word)
{
    return (fields){(int)(word & CODE_BITS), (int)(word >> 7 & 0xff), (int)(word >> 16 & 0xff),
                    (int)(word >> 24),       (int)(word >> 15),       word >> 15 & 1};
}

static int field_ax(vm_instruction word)
{
    return (int)(word >> 7);
}

static int target_of_jump(vm_instruction word, int pc)
{
    return pc + 1 + field_ax(word) - JUMP_BIAS;
}

vm_opcode opcode_of(vm_instruction word)
{
    return opcodes[word & CODE_BITS];
}

static void name_number(operand *to, int number, bool is_float)
{
    vm_value *value = name_constant(to);
    value->as = is_float ? (vm_payload){.number = number} : (vm_payload){.integer = number};
    value->tag = is_float ? TAG_FLOAT : TAG_INTEGER;
}

static void name_last(operand *to, const vm_proto *proto, fields f)
{
    if (f.k)
        copy_value(name_constant(to), &proto->constants[f.c]);
    else
        name_register(to, f.c);
}

static void decode_move(const vm_proto *proto, int pc, fields f, instruction *made)
{
    switch (f.code) {
    case MOVE: name_register(&made->source, f.b); break;
    case LOADI: name_number(&made->source, f.bx - WIDE_FIELD_LIMIT / 2, false); break;
    case LOADF: name_number(&made->source, f.bx - WIDE_FIELD_LIMIT / 2, true); break;
    case LOADKX: f.bx = field_ax(proto->code[pc + made->length++]); /* fall through */
    case LOADK: copy_value(name_constant(&made->source), &proto->constants[f.bx]); break;
    case GETUPVAL: name_upvalue(&made->source, f.b); break;
    default: set_boolean(name_constant(&made->source), f.code == LOADTRUE); break;
    }
    made->next = pc + made->length + (f.code == LFALSESKIP);
}

static void decode_access(const vm_proto *proto, fields f, instruction *made)
{
    bool is_store = made->opcode == OP_SET;
    int key = is_store ? f.b : f.c;
    name_register(&made->object, is_store ? f.a : f.b);
    if (is_store)
        name_last(&made->value, proto, f);
    if (f.code == SETTABUP)
        made->a = NOWHERE;
    switch (is_store ? f.code - SETTABUP + GETTABUP : f.code) {
    case GETTABUP: made->object.place = IN_UPVALUE; /* fall through */
    case GETFIELD: copy_value(name_constant(&made->key), &proto->constants[key]); break;
    case GETTABLE: name_register(&made->key, key); break;
    case GETI: name_number(&made->key, key, false); break;
    default: f.k |= LUA_VERSION_NUM >= 505; name_last(&made->key, proto, f);
    }
}

/* The word after a binary operation calls its metamethod, and has the operands as the source had them. */
static void decode_arithmetic(const vm_proto *proto, int pc, fields f, instruction *made)
{
    if (f.code == UNM || f.code == BNOT) {
        name_register(&made->left, f.b);
        name_register(&made->right, f.b);
        made->operation = f.code == UNM ? LUA_OPUNM : LUA_OPBNOT;
        return;
    }
    fields fallback = split(proto->code[pc + 1]);
    bool is_flipped = fallback.k && fallback.code != MMBIN;
    operand *other = is_flipped ? &made->left : &made->right;
    name_register(is_flipped ? &made->right : &made->left, fallback.a);
    if (fallback.code == MMBIN)
        name_register(other, fallback.b);
    else if (fallback.code == MMBINI)
        name_number(other, fallback.b - SMALL_BIAS, false);
    else
        copy_value(name_constant(other), &proto->constants[fallback.b]);
    made->operation = fallback.c - EVENT_ADD;
    made->adds_negation = f.code == ADDI && made->operation == LUA_OPSUB;
    made->length = 2;
    made->next = pc + 2;
}

static void decode_test(const vm_proto *proto, int pc, fields f, instruction *made)
{
    made->sense = f.k;
    made->length = 2;
    made->next = pc + 2;
    made->target = target_of_jump(proto->code[pc + 1], pc + 1);
    bool is_flipped = f.code == GTI || f.code == GEI;
    name_register(is_flipped ? &made->right : &made->left, f.code == TESTSET ? f.b : f.a);
    if (f.code <= LE) {
        name_register(&made->right, f.b);
        made->operation = LUA_OPEQ + f.code - EQ;
    } else if (f.code == EQK) {
        copy_value(name_constant(&made->right), &proto->constants[f.b]);
    } else if (f.code <= GEI) {
        name_number(is_flipped ? &made->left : &made->right, f.b - SMALL_BIAS, f.c);
        made->operation = is_flipped ? LUA_OPLT + f.code - GTI : LUA_OPEQ + f.code - EQI;
    }
}

static void decode_constructor(const vm_proto *proto, int pc, fields f, instruction *made)
{
    int both = f.bx >> 1, b = both & ((1 << LIST_B_BITS) - 1);
    int c = (both >> LIST_B_BITS) + (f.k ? field_ax(proto->code[pc + 1]) << LIST_C_BITS : 0);
    made->count = f.code == NEWTABLE ? c : b ? b : OPEN_LIST;
    made->index = f.code == SETLIST ? c : b ? 1 << (b - 1) : 0;
    made->length += f.code == NEWTABLE || f.k;
    made->next = pc + made->length;
}

static void decode_other(const vm_proto *proto, int pc, fields f, instruction *made)
{
    switch (made->opcode) {
    case OP_NIL: made->count = f.b + 1; break;
    case OP_SET_UPVALUE: made->index = f.b, made->a = NOWHERE; /* fall through */
    case OP_REQUIRE_NIL: name_register(&made->source, f.a); break;
    case OP_NOT:
    case OP_LENGTH: name_register(&made->source, f.b); break;
    case OP_CONCAT: made->index = f.a, made->count = f.b; break;
    case OP_CLOSURE: made->index = f.bx; break;
    case OP_JUMP: made->next = target_of_jump(proto->code[pc], pc); break;
    case OP_CALL: made->count = f.b ? f.b : OPEN_LIST, made->wanted = f.c - 1; break;
    case OP_TAIL_CALL:
        made->count = f.b ? f.b : OPEN_LIST, made->wanted = LUA_MULTRET;
        made->closes = f.k, made->next = NOWHERE;
        break;
    case OP_RETURN:
        made->count = f.code == RETURN ? f.b - 1 : f.code == RETURN1;
        made->closes = f.code == RETURN && f.k, made->next = NOWHERE;
        break;
    case OP_FOR_PREPARE: made->target = pc + 2 + f.bx; break;
    case OP_FOR_IN: made->next += f.bx, made->wanted = split(proto->code[made->next]).c; break;
    case OP_ITERATE: made->wanted = f.c; break;
    case OP_ITERATED: made->wanted = split(proto->code[pc - 1]).c; /* fall through */
    case OP_FOR_LOOP: made->target = pc + 1 - f.bx; break;
    case OP_VARARG:
        made->wanted = f.c - 1;
        if (LUA_VERSION_NUM >= 505 && f.k)
            name_register(&made->source, f.b);
        break;
    case OP_GET_VARARG: name_register(&made->key, f.c); break;
    default: break;
    }
}

void decode_into(instruction *made, const vm_proto *proto, int pc)
{
    fields f = split(proto->code[pc]);
    begin_instruction(made, opcodes[f.code], f.a, pc);
    if (made->opcode == OP_MOVE)
        decode_move(proto, pc, f, made);
    else if (is_table_access(made->opcode))
        decode_access(proto, f, made);
    else if (made->opcode == OP_ARITHMETIC)
        decode_arithmetic(proto, pc, f, made);
    else if (is_test(made->opcode))
        decode_test(proto, pc, f, made);
    else if (f.code == NEWTABLE || f.code == SETLIST)
        decode_constructor(proto, pc, f, made);
    else
        decode_other(proto, pc, f, made);
}

int loop_target(vm_instruction word, int pc)
{
    fields f = split(word);
    int target = f.code == JMP                             ? target_of_jump(word, pc)
                 : f.code == FORLOOP || f.code == TFORLOOP ? pc + 1 - f.bx
                                                           : NOWHERE;
    return target <= pc ? target : NOWHERE;
}

static vm_instruction encode_ab(int code, int a, int b)
{
    return (uint32_t)code | (uint32_t)a << 7 | (uint32_t)b << 16;
}

static vm_instruction encode_abx(int code, int a, int bx)
{
    return (uint32_t)code | (uint32_t)a << 7 | (uint32_t)bx << 15;
}

vm_instruction encode_jump(int pc, int target)
{
    return JMP | (uint32_t)(target - pc - 1 + JUMP_BIAS) << 7;
}

vm_instruction retarget(vm_instruction word, int pc, int target)
{
    fields f = split(word);
    return f.code == JMP ? encode_jump(pc, target) : encode_abx(f.code, f.a, pc + 1 - target);
}

vm_instruction encode_constant(int to, int index)
{
    return encode_abx(LOADK, to, index);
}

vm_instruction encode_test(int tested)
{
    return encode_ab(TEST, tested, 0);
}

vm_instruction encode_tail_call(int called)
{
    return encode_ab(TAILCALL, called, 1);
}

int line_at(const vm_proto *proto, int pc)
{
    if (!proto->lines)
        return -1;
    int low = 0;
    for (int high = proto->anchor_count; low < high;) {
        int middle = (low + high) / 2;
        if (proto->anchors[middle].pc <= pc)
            low = middle + 1;
        else
            high = middle;
    }
    vm_line_anchor start = low ? proto->anchors[low - 1] : (vm_line_anchor){-1, proto->first_line};
    while (start.pc < pc)
        start.line += proto->lines[++start.pc];
    return start.line;
}

bool copy_lines(vm_proto *moved, const vm_proto *original, int breaks, int (*source)(void *data, int pc),
                void *data)
{
    int anchor_limit = original->anchor_count + breaks + moved->code_count / LINE_ANCHOR_PERIOD;
    moved->line_count = moved->code_count;
    moved->lines = malloc((size_t)moved->code_count);
    moved->anchors = malloc((size_t)anchor_limit * sizeof *moved->anchors);
    if (!moved->lines || !moved->anchors)
        return false;
    int previous = original->first_line;
    for (int at = 0, last_pc = -2; at < moved->code_count; at++) {
        int pc = source(data, at), delta = original->lines[pc];
        int line = pc == last_pc + 1 && delta != LINE_IS_ANCHORED ? previous + delta : line_at(original, pc);
        last_pc = pc;
        bool is_anchored = abs(line - previous) >= -LINE_IS_ANCHORED || (at + 1) % LINE_ANCHOR_PERIOD == 0;
        moved->lines[at] = (int8_t)(is_anchored ? LINE_IS_ANCHORED : line - previous);
        if (is_anchored)
            moved->anchors[moved->anchor_count++] = (vm_line_anchor){at, line};
        previous = line;
    }
    return true;
}

void free_lines(vm_proto *moved)
{
    free(moved->lines);
    free(moved->anchors);
}

void share_lines(vm_proto *to, const vm_proto *from)
{
    to->lines = from->lines;
    to->line_count = from->line_count;
    to->anchors = from->anchors;
    to->anchor_count = from->anchor_count;
}
