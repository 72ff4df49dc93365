/* usage: pebble PROGRAM */
#include "pebble.h"

#include <stdio.h>
#include <stdlib.h>

typedef union word {
    value bits;
    double number;
} word;

static bool is_number(value v)
{
    return (v & NOT_A_NUMBER) != NOT_A_NUMBER;
}

static double as_number(value v)
{
    return (word){v}.number;
}

static value from_number(double number)
{
    return (word){.number = number}.bits;
}

static bool is_kind(value v, enum kind kind)
{
    return is_object(v) && as_object(v)->kind == kind;
}

static bool has_field(value v, uint32_t index)
{
    return is_kind(v, INSTANCE_OBJECT) && index < as_object(v)->class->count;
}

void print(value v)
{
    static const char *const kinds[] = {"a function", "a class", "an instance"};
    if (is_number(v))
        printf("%.17g\n", as_number(v));
    else
        puts(is_object(v)       ? kinds[as_object(v)->kind]
             : v == NIL_VALUE   ? "nil"
             : v == FALSE_VALUE ? "false"
                                : "true");
}

static _Noreturn void fail(const machine *m, const uint8_t *at, const char *what)
{
    const function *f = m->top->function;
    printf("%s:%u: expected %s, %d calls deep\n", f->name, f->lines[at - f->code], what,
           (int)(m->top - m->frames));
    jit_stop();
    exit(1);
}

#define EXPECT(holds, what) ((holds) ? (void)0 : fail(m, at, what))
#define OPERAND() (next += 2, at[1] | (uint32_t)at[2] << 8)
#define ARITHMETIC(box, operator)                                    \
    EXPECT(is_number(top[-2]) && is_number(top[-1]), "two numbers"); \
    top[-2] = box(as_number(top[-2]) operator as_number(top[-1]));   \
    top--
#define FROM_TRUTH(truth) (FALSE_VALUE + (truth))

/* Runs the innermost frame up to a call, a return or a backward jump. Returns the top of the stack. */
static inline value *run_frame(machine *m, value *top)
{
    frame *own = m->top;
    const function *f = own->function;
    value *slots = own->slots;
    for (const uint8_t *next = f->code + own->pc;;) {
        const uint8_t *at = next++;
        uint32_t n;
        if (__builtin_expect(m->is_recording, false)) {
            own->pc = (uint32_t)(at - f->code);
            jit_record(m, top);
        }
        switch ((enum opcode)at[0]) {
        case CONSTANT: *top++ = f->constants[OPERAND()]; break;
        case GET: *top++ = slots[OPERAND()]; break;
        case SET: slots[OPERAND()] = *--top; break;
        case GET_GLOBAL: *top++ = m->globals[OPERAND()]; break;
        case SET_GLOBAL: m->globals[OPERAND()] = *--top; break;
        case JUMP_UNLESS:
            EXPECT(top[-1] - FALSE_VALUE <= 1, "a boolean");
            if (*--top != FALSE_VALUE) {
                next += 2;
                break;
            }
            /* fall through */
        case JUMP:
            own->pc = OPERAND();
            next = f->code + own->pc;
            if (next <= at)
                return jit_run(m, top, true);
            break;
        case CALL:
            n = OPERAND();
            EXPECT(is_kind(*(top - n - 1), FUNCTION_OBJECT) && as_object(*(top - n - 1))->count == n,
                   "a function of so many parameters");
            EXPECT(own + 1 < m->frames + MAX_FRAMES, "the recursion to end");
            own->pc = (uint32_t)(next - f->code);
            *++m->top = (frame){(function *)as_object(*(top - n - 1)), top - n - 1, 0};
            return jit_run(m, top, false);
        case CLASS:
            *top = from_object(new_class(m, top, OPERAND()));
            top++;
            break;
        case FIELD:
            n = OPERAND();
            EXPECT(has_field(top[-1], n), "an instance with that field");
            top[-1] = ((instance *)as_object(top[-1]))->fields[n];
            break;
        case SET_FIELD:
            n = OPERAND();
            EXPECT(has_field(top[-2], n), "an instance with that field");
            ((instance *)as_object(top[-2]))->fields[n] = top[-1];
            top -= 2;
            break;
        case NEW:
            EXPECT(is_kind(top[-1], CLASS_OBJECT), "a class");
            count_allocation(m, top);
            top[-1] = from_object(new_instance(m, as_object(top[-1])));
            break;
        case ADD: ARITHMETIC(from_number, +); break;
        case SUBTRACT: ARITHMETIC(from_number, -); break;
        case MULTIPLY: ARITHMETIC(from_number, *); break;
        case DIVIDE: ARITHMETIC(from_number, /); break;
        case LESS: ARITHMETIC(FROM_TRUTH, <); break;
        case EQUAL:
            top--;
            top[-1] = FROM_TRUTH(is_number(top[-1]) && is_number(*top) ? as_number(top[-1]) == as_number(*top)
                                                                       : top[-1] == *top);
            break;
        case POP: top--; break;
        case PRINT: print(*--top); break;
        case RETURN:
            slots[0] = top[-1];
            m->top--;
            return slots + 1;
        }
    }
}

int main(int count, char **words)
{
    static machine m;
    if (count != 2) {
        fputs("usage: pebble PROGRAM\n", stderr);
        return 2;
    }
    assemble(&m, words[1]);
    jit_start(&m);
    for (int i = 0; i < MAX_GLOBALS; i++)
        m.globals[i] = NIL_VALUE;
    /* Frame 0 stands for this function. */
    *(m.top = m.frames + 1) = (frame){&m.functions[m.function_count - 1], m.stack, 0};
    m.stack[0] = from_object(m.top->function);
    for (value *top = m.stack + 1; m.top > m.frames;)
        top = run_frame(&m, top);
    jit_stop();
    return 0;
}
