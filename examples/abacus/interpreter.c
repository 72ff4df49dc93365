/* The Abacus interpreter and its command line. */
#include "abacus.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static _Noreturn void fail(const machine *m, const char *why)
{
    fprintf(stderr, "%s:%u: %s\n", m->file, m->top->function->code[m->top->pc].line, why);
    exit(1);
}

static double as_float(const machine *m, const value *v)
{
    if (v->tag == NIL)
        fail(m, "a register has no value");
    return v->tag == INTEGER ? (double)v->integer : v->number;
}

static inline value arithmetic(const machine *m, enum opcode opcode, const value *left, const value *right)
{
    if (left->tag == INTEGER && right->tag == INTEGER) {
        uint64_t x = (uint64_t)left->integer, y = (uint64_t)right->integer;
        return (value){.integer = (int64_t)(opcode == ADD        ? x + y
                                            : opcode == SUBTRACT ? x - y
                                                                 : x * y),
                       .tag = INTEGER};
    }
    double x = as_float(m, left), y = as_float(m, right);
    return (value){.number = opcode == ADD ? x + y : opcode == SUBTRACT ? x - y : x * y, .tag = FLOAT};
}

static value modulo(const machine *m, const value *left, const value *right)
{
    if (left->tag != INTEGER || right->tag != INTEGER || right->integer <= 0)
        fail(m, "modulo needs an integer and a positive integer");
    int64_t remainder = left->integer % right->integer;
    return (value){.integer = remainder < 0 ? remainder + right->integer : remainder, .tag = INTEGER};
}

static bool is_below(const machine *m, const value *left, const value *right)
{
    if (left->tag == INTEGER && right->tag == INTEGER)
        return left->integer < right->integer;
    return as_float(m, left) < as_float(m, right);
}

void print(const value *v)
{
    if (v->tag == INTEGER)
        printf("%" PRId64 "\n", v->integer);
    else if (v->tag == FLOAT)
        printf("%.17g\n", v->number);
    else
        puts("nil");
}

static void push(machine *m, function *callee, value *registers)
{
    if (m->top + 1 == m->frames + MAX_DEPTH)
        fail(m, "calls nest too deeply");
    *++m->top = (frame){callee, 0, registers};
}

static void jump(machine *m, uint32_t target)
{
    bool goes_back = target <= m->top->pc;
    m->top->pc = target;
    if (goes_back)
        jit_loop(m);
}

void run(machine *m, function *callee, value *registers)
{
    const frame *caller = m->top;
    for (push(m, callee, registers);;) {
        if (m->is_recording)
            jit_record(m);
        const instruction *i = &m->top->function->code[m->top->pc];
        value *r = m->top->registers;
        switch (i->opcode) {
        case SET: r[i->a] = i->constant; break;
        case MOVE: r[i->a] = r[i->b]; break;
        case ADD: r[i->a] = arithmetic(m, ADD, &r[i->b], &r[i->c]); break;
        case SUBTRACT: r[i->a] = arithmetic(m, SUBTRACT, &r[i->b], &r[i->c]); break;
        case MULTIPLY: r[i->a] = arithmetic(m, MULTIPLY, &r[i->b], &r[i->c]); break;
        case MODULO: r[i->a] = modulo(m, &r[i->b], &r[i->c]); break;
        case BELOW: jump(m, is_below(m, &r[i->b], &r[i->c]) ? i->target : m->top->pc + 1); continue;
        case JUMP: jump(m, i->target); continue;
        case CALL: push(m, &m->functions[i->target], &r[i->a]); continue;
        case PRINT: print(&r[i->a]); break;
        case RETURN:
            r[0] = r[i->a];
            if (--m->top == caller)
                return;
        }
        m->top->pc++;
    }
}

int main(int count, char **arguments)
{
    static machine m;
    if (count != 2) {
        fputs("usage: abacus PROGRAM\n", stderr);
        return 2;
    }
    assemble(&m, arguments[1]);
    m.top = m.frames;
    jit_start(&m);
    run(&m, &m.functions[m.function_count - 1], m.stack);
    jit_stop();
    return 0;
}
