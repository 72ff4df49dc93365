/* The instructions and line tables of Lua 5.3. Its loops start by jumping to their last instruction, which is
 * decoded as part of the start. */
#include "hosts/lua/vm/bytecode.h"
#include "hosts/lua/vm/encoding.h"
#include <stdlib.h>

/* clang-format off */
enum {
    MOVE, LOADK, LOADKX, LOADBOOL, LOADNIL, GETUPVAL, GETTABUP, GETTABLE, SETTABUP, SETUPVAL, SETTABLE,
    NEWTABLE, SELF, ADD, /* To BNOT in the order of LUA_OPADD and its like. */
    UNM = ADD + LUA_OPUNM, BNOT, NOT, LEN, CONCAT, JMP, EQ, LT, LE, TEST, TESTSET, CALL, TAILCALL, RETURN,
    FORLOOP, FORPREP, TFORCALL, TFORLOOP, SETLIST, CLOSURE, VARARG, EXTRAARG, CODE_BITS = 0x3f
};

static const uint8_t opcodes[CODE_BITS + 1] = {
    [MOVE ... LOADBOOL] = OP_MOVE, [LOADNIL] = OP_NIL, [GETUPVAL] = OP_MOVE, [GETTABUP ... GETTABLE] = OP_GET,
    [SETTABUP] = OP_SET, [SETUPVAL] = OP_SET_UPVALUE, [SETTABLE] = OP_SET, [NEWTABLE] = OP_NEW_TABLE,
    [SELF] = OP_GET_METHOD, [ADD ... BNOT] = OP_ARITHMETIC, [NOT] = OP_NOT, [LEN] = OP_LENGTH,
    [CONCAT] = OP_CONCAT, [JMP] = OP_JUMP, [EQ ... LE] = OP_COMPARE, [TEST] = OP_TEST, [TESTSET] = OP_TEST_SET,
    [CALL] = OP_CALL, [TAILCALL] = OP_TAIL_CALL, [RETURN] = OP_RETURN, [FORLOOP] = OP_FOR_LOOP,
    [FORPREP] = OP_FOR_PREPARE, [TFORCALL] = OP_ITERATE, [TFORLOOP] = OP_ITERATED, [SETLIST] = OP_SET_LIST,
    [CLOSURE] = OP_CLOSURE, [VARARG] = OP_VARARG, [EXTRAARG ... CODE_BITS] = OP_SECOND_WORD,
};
/* clang-format on */

enum { NAMES_CONSTANT = 0x100, ELEMENTS_PER_LIST = 50 };

typedef struct fields {
    int code, a, b, c, bx;
} fields;

static fields split(vm_instruction word)
{
    return (fields){(int)(word & CODE_BITS), (int)(word >> 6 & 0xff), (int)(word >> 23),
                    (int)(word >> 14 & 0x1ff), (int)(word >> 14)};
}

static int field_ax(vm_instruction word)
{
    return (int)(word >> 6);
}

static int target_of(fields jump, int pc)
{
    return pc + 1 + jump.bx - WIDE_FIELD_LIMIT;
}

vm_opcode opcode_of(vm_instruction word)
{
    return opcodes[word & CODE_BITS];
}

static void name_either(operand *to, const vm_proto *proto, int field)
{
    if (field & NAMES_CONSTANT)
        copy_value(name_constant(to), &proto->constants[field - NAMES_CONSTANT]);
    else
        name_register(to, field);
}

/* A size has three bits of fraction, and an exponent above them. */
static int size_in(int field)
{
    return field < 8 ? field : (field % 8 + 8) << (field / 8 - 1);
}

static void decode_move(const vm_proto *proto, int pc, fields f, instruction *made)
{
    switch (f.code) {
    case MOVE: name_register(&made->source, f.b); break;
    case LOADKX: f.bx = field_ax(proto->code[pc + made->length++]); /* fall through */
    case LOADK: copy_value(name_constant(&made->source), &proto->constants[f.bx]); break;
    case GETUPVAL: name_upvalue(&made->source, f.b); break;
    default: set_boolean(name_constant(&made->source), f.b); break;
    }
    made->next = pc + made->length + (f.code == LOADBOOL && f.c);
}

static void decode_access(const vm_proto *proto, fields f, instruction *made)
{
    bool is_store = made->opcode == OP_SET, is_in_upvalue = f.code == GETTABUP || f.code == SETTABUP;
    (is_in_upvalue ? name_upvalue : name_register)(&made->object, is_store ? f.a : f.b);
    name_either(&made->key, proto, is_store ? f.b : f.c);
    if (is_store)
        name_either(&made->value, proto, f.c);
    if (f.code == SETTABUP)
        made->a = NOWHERE;
}

/* A jump that closes variables counts as an instruction of its own. */
static void decode_test(const vm_proto *proto, int pc, fields f, instruction *made)
{
    fields jump = split(proto->code[pc + 1]);
    made->length = jump.a ? 1 : 2;
    made->next = pc + 2;
    made->target = jump.a ? pc + 1 : target_of(jump, pc + 1);
    made->sense = made->opcode == OP_COMPARE ? f.a : f.c;
    if (made->opcode != OP_COMPARE) {
        name_register(&made->source, f.code == TESTSET ? f.b : f.a);
        return;
    }
    bool is_flipped = f.code == EQ && f.b & NAMES_CONSTANT;
    name_either(&made->left, proto, is_flipped ? f.c : f.b);
    name_either(&made->right, proto, is_flipped ? f.b : f.c);
    made->operation = LUA_OPEQ + f.code - EQ;
}

static void decode_jump(const vm_proto *proto, int pc, fields f, instruction *made)
{
    made->next = target_of(f, pc);
    fields there = split(proto->code[made->next]);
    if (f.a) {
        made->opcode = OP_CLOSE;
        made->a = f.a - 1;
    } else if (there.code == TFORCALL &&
               target_of(split(proto->code[made->next + 1]), made->next + 1) == pc + 1) {
        made->opcode = OP_FOR_IN;
        made->a = there.a;
        made->wanted = there.c;
    }
}

static void decode_other(const vm_proto *proto, int pc, fields f, instruction *made)
{
    switch (made->opcode) {
    case OP_NIL: made->count = f.b + 1; break;
    case OP_SET_UPVALUE: name_register(&made->source, f.a), made->index = f.b, made->a = NOWHERE; break;
    case OP_NEW_TABLE: made->count = size_in(f.b), made->index = size_in(f.c); break;
    case OP_SET_LIST:
        made->count = f.b ? f.b : OPEN_LIST;
        made->index = ((f.c ? f.c : field_ax(proto->code[made->next++])) - 1) * ELEMENTS_PER_LIST;
        made->length += !f.c;
        break;
    case OP_ARITHMETIC:
        name_either(&made->left, proto, f.b);
        name_either(&made->right, proto, f.code >= UNM ? f.b : f.c);
        made->operation = f.code - ADD;
        break;
    case OP_NOT:
    case OP_LENGTH: name_register(&made->source, f.b); break;
    case OP_CONCAT: made->index = f.b, made->count = f.c - f.b + 1; break;
    case OP_CLOSURE: made->index = f.bx; break;
    case OP_JUMP: decode_jump(proto, pc, f, made); break;
    case OP_TAIL_CALL: made->closes = proto->child_count > 0, made->next = NOWHERE; /* fall through */
    case OP_CALL: made->count = f.b ? f.b : OPEN_LIST, made->wanted = f.c - 1; break;
    case OP_RETURN: made->count = f.b - 1, made->closes = proto->child_count > 0, made->next = NOWHERE; break;
    case OP_FOR_PREPARE: made->target = target_of(f, pc) + 1; break;
    case OP_ITERATE: made->wanted = f.c; break;
    case OP_ITERATED:
        made->a -= ITERATION_CONTROL, made->wanted = split(proto->code[pc - 1]).c; /* fall through */
    case OP_FOR_LOOP: made->target = target_of(f, pc); break;
    case OP_VARARG: made->wanted = f.b - 1; break;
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
    else if (is_test(made->opcode))
        decode_test(proto, pc, f, made);
    else
        decode_other(proto, pc, f, made);
}

int loop_target(vm_instruction word, int pc)
{
    fields f = split(word);
    bool jumps = f.code == JMP || f.code == FORLOOP || f.code == TFORLOOP;
    return jumps && target_of(f, pc) <= pc ? target_of(f, pc) : NOWHERE;
}

static vm_instruction encode_abx(int code, int a, int bx)
{
    return (uint32_t)code | (uint32_t)a << 6 | (uint32_t)bx << 14;
}

vm_instruction retarget(vm_instruction word, int pc, int target)
{
    return encode_abx(split(word).code, split(word).a, target - pc - 1 + WIDE_FIELD_LIMIT);
}

vm_instruction encode_jump(int pc, int target)
{
    return retarget(JMP, pc, target);
}

vm_instruction encode_closure(int to, int index)
{
    return encode_abx(CLOSURE, to, index);
}

vm_instruction encode_call(int called)
{
    return encode_abx(CALL, called, 1 << 9 | 1);
}

int line_at(const vm_proto *proto, int pc)
{
    return proto->lines ? proto->lines[pc] : -1;
}

bool copy_lines(vm_proto *moved, const vm_proto *original, int breaks, int (*source)(void *data, int pc),
                void *data)
{
    (void)breaks;
    moved->line_count = moved->code_count;
    moved->lines = malloc((size_t)moved->code_count * sizeof *moved->lines);
    for (int at = 0; moved->lines && at < moved->code_count; at++)
        moved->lines[at] = original->lines[source(data, at)];
    return moved->lines != NULL;
}

void free_lines(vm_proto *moved)
{
    free(moved->lines);
}

void share_lines(vm_proto *to, const vm_proto *from)
{
    to->lines = from->lines;
    to->line_count = from->line_count;
}
