/* Reads a Pebble program, word by word: "function NAME PARAMETERS", "LABEL:", and bytecodes with their
 * operands; # begins a comment. A constant is a number, nil, or the name of this function or one above. The
 * last function is run. */
#include "pebble.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"

static const struct {
    const char *name;
    uint32_t pops, pushes;
} forms[] = {
    [CONSTANT] = {"constant", 0, 1},
    [GET] = {"get", 0, 1},
    [SET] = {"set", 1, 0},
    [GET_GLOBAL] = {"get_global", 0, 1},
    [SET_GLOBAL] = {"set_global", 1, 0},
    [JUMP] = {"jump", 0, 0},
    [JUMP_UNLESS] = {"jump_unless", 1, 0},
    [CALL] = {"call", 1, 1},
    [CLASS] = {"class", 0, 1},
    [FIELD] = {"field", 1, 1},
    [SET_FIELD] = {"set_field", 2, 0},
    [NEW] = {"new", 1, 1},
    [ADD] = {"add", 2, 1},
    [SUBTRACT] = {"subtract", 2, 1},
    [MULTIPLY] = {"multiply", 2, 1},
    [DIVIDE] = {"divide", 2, 1},
    [LESS] = {"less", 2, 1},
    [EQUAL] = {"equal", 2, 1},
    [POP] = {"pop", 1, 0},
    [PRINT] = {"print", 1, 0},
    [RETURN] = {"return", 1, 0},
};

instruction decode(const function *f, uint32_t pc)
{
    enum opcode opcode = f->code[pc];
    uint32_t operand = opcode < NEW ? f->code[pc + 1] | (uint32_t)f->code[pc + 2] << 8 : 0;
    return (instruction){opcode, operand, opcode < NEW ? 3 : 1,
                         forms[opcode].pops + (opcode == CALL ? operand : 0), forms[opcode].pushes};
}

typedef struct assembler {
    machine *m;
    function *function;
    uint32_t line;
    char labels[MAX_CODE][32], targets[MAX_CODE][32]; /* by pc */
    uint32_t depths[MAX_CODE];                        /* 0 until reached */
} assembler;

static void expect(const assembler *a, bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "%s:%u: expected %s\n", a->m->file, a->line, what);
        exit(1);
    }
}

static const char *next_word(const assembler *a)
{
    const char *word = strtok(NULL, SPACES);
    expect(a, word, "another word on this line");
    return word;
}

static uint32_t read_index(const assembler *a)
{
    char *end;
    unsigned long index = strtoul(next_word(a), &end, 10);
    expect(a, !*end && index < MAX_GLOBALS, "a whole number below 256");
    return (uint32_t)index;
}

static value read_constant(const assembler *a)
{
    const char *word = next_word(a);
    for (uint32_t i = 0; i < a->m->function_count; i++)
        if (strcmp(a->m->functions[i].name, word) == 0)
            return from_object(&a->m->functions[i]);
    if (strcmp(word, "nil") == 0)
        return NIL_VALUE;
    char *end;
    union {
        double number;
        value bits;
    } read = {strtod(word, &end)};
    expect(a, !*end && read.number == read.number, "a number, nil or the name of a function");
    return read.bits;
}

static void read_bytecode(assembler *a, const char *name)
{
    function *f = a->function;
    uint32_t opcode = 0, operand = 0;
    while (opcode < RETURN && strcmp(forms[opcode].name, name) != 0)
        opcode++;
    expect(a, strcmp(forms[opcode].name, name) == 0, "a bytecode");
    if (opcode == CONSTANT) {
        expect(a, f->constant_count < MAX_CONSTANTS, "at most 256 constants");
        f->constants[operand = f->constant_count++] = read_constant(a);
    } else if (opcode == JUMP || opcode == JUMP_UNLESS) {
        snprintf(a->targets[f->length], sizeof *a->targets, "%.30s:", next_word(a));
    } else if (opcode < NEW) {
        operand = read_index(a);
    }
    f->lines[f->length] = a->line;
    f->code[f->length] = (uint8_t)opcode;
    f->code[f->length + 1] = (uint8_t)operand;
    f->length += decode(f, f->length).length;
}

static void check_depths(assembler *a, uint32_t pc, uint32_t depth)
{
    const function *f = a->function;
    expect(a, pc < f->length, "a return");
    a->line = f->lines[pc];
    expect(a, !a->depths[pc] || a->depths[pc] == depth, "paths to meet with stacks of one depth");
    if (a->depths[pc])
        return;
    a->depths[pc] = depth;
    instruction i = decode(f, pc);
    expect(a, i.pops < depth && depth + i.pushes < MAX_STACK, "from 1 to 255 values on the stack");
    expect(a, (i.opcode != GET && i.opcode != SET) || i.operand < depth - i.pops,
           "a slot that is on the stack");
    if (i.opcode == JUMP || i.opcode == JUMP_UNLESS)
        check_depths(a, i.operand, depth - i.pops);
    if (i.opcode != JUMP && i.opcode != RETURN)
        check_depths(a, pc + i.length, depth - i.pops + i.pushes);
}

static void end_function(assembler *a)
{
    function *f = a->function;
    expect(a, f, "a function");
    for (uint32_t pc = 0; pc < f->length; pc++) {
        uint32_t target = 0;
        if (!*a->targets[pc])
            continue;
        while (strcmp(a->labels[target], a->targets[pc]) != 0)
            expect(a, ++target < f->length, "every label to be defined");
        f->code[pc + 1] = (uint8_t)target;
        f->code[pc + 2] = (uint8_t)(target >> 8);
    }
    uint32_t line = a->line;
    check_depths(a, 0, 1 + f->header.count);
    *a = (assembler){.m = a->m, .function = f, .line = line};
}

static void read_word(assembler *a, const char *word)
{
    if (strcmp(word, "function") == 0) {
        if (a->function)
            end_function(a);
        expect(a, a->m->function_count < MAX_FUNCTIONS, "at most 32 functions");
        a->function = &a->m->functions[a->m->function_count++];
        snprintf(a->function->name, sizeof a->function->name, "%s", next_word(a));
        a->function->header = (object){.count = read_index(a), .kind = FUNCTION_OBJECT, .is_marked = true};
        return;
    }
    expect(a, a->function && a->function->length + 3 < MAX_CODE, "a function, of at most 2,044 bytes");
    if (word[strlen(word) - 1] == ':')
        snprintf(a->labels[a->function->length], sizeof *a->labels, "%s", word);
    else
        read_bytecode(a, word);
}

void assemble(machine *m, const char *file)
{
    static assembler a;
    char text[256];
    FILE *in = fopen(m->file = file, "r");
    a.m = m;
    expect(&a, in, "a file that can be read");
    while (fgets(text, sizeof text, in)) {
        a.line++;
        expect(&a, strchr(text, '\n') || feof(in), "a line of at most 254 characters");
        text[strcspn(text, "#")] = '\0';
        for (const char *word = strtok(text, SPACES); word; word = strtok(NULL, SPACES))
            read_word(&a, word);
    }
    fclose(in);
    end_function(&a);
    expect(&a, !a.function->header.count, "the last function to have no parameters");
}
