/* Reads an Abacus program: "function NAME" lines, "LABEL:" lines and one instruction a line; # begins a
 * comment. A function can call itself and those above it, and the last one is run. */
#include "abacus.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"

/* Operands: a, b and c are registers, k a number, l a label and f a function. */
static const struct {
    const char *name, *operands;
} forms[] = {
    [SET] = {"set", "ak"},
    [MOVE] = {"move", "ab"},
    [ADD] = {"add", "abc"},
    [SUBTRACT] = {"subtract", "abc"},
    [MULTIPLY] = {"multiply", "abc"},
    [MODULO] = {"modulo", "abc"},
    [BELOW] = {"below", "bcl"},
    [JUMP] = {"jump", "l"},
    [CALL] = {"call", "af"},
    [RETURN] = {"return", "a"},
    [PRINT] = {"print", "a"},
};

typedef struct assembler {
    machine *m;
    function *function;
    uint32_t line;
    char labels[MAX_CODE][32], targets[MAX_CODE][32]; /* by pc */
} assembler;

static void expect(const assembler *a, bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "%s:%u: expected %s\n", a->m->file, a->line, what);
        exit(1);
    }
}

static void read_operand(assembler *a, char kind, instruction *i)
{
    char *word = strtok(NULL, SPACES), *end = NULL;
    expect(a, word, "an operand");
    if (kind == 'l') {
        snprintf(a->targets[a->function->length], sizeof *a->targets, "%.30s:", word);
    } else if (kind == 'f') {
        while (i->target < a->m->function_count && strcmp(a->m->functions[i->target].name, word) != 0)
            i->target++;
        expect(a, i->target < a->m->function_count, "the name of a function");
    } else if (kind == 'k') {
        i->constant = strchr(word, '.') ? (value){.number = strtod(word, &end), .tag = FLOAT}
                                        : (value){.integer = strtoll(word, &end, 10), .tag = INTEGER};
        expect(a, !*end, "a number");
    } else {
        unsigned long number = strtoul(word + 1, &end, 10);
        expect(a, *word == 'r' && word[1] && !*end && number < MAX_REGISTERS, "a register from r0 to r31");
        *(kind == 'a' ? &i->a : kind == 'b' ? &i->b : &i->c) = (uint32_t)number;
    }
}

static void read_instruction(assembler *a, const char *name)
{
    instruction i = {.line = a->line};
    while (i.opcode < PRINT && strcmp(forms[i.opcode].name, name) != 0)
        i.opcode++;
    expect(a, strcmp(forms[i.opcode].name, name) == 0, "an instruction");
    for (const char *kind = forms[i.opcode].operands; *kind; kind++)
        read_operand(a, *kind, &i);
    a->function->code[a->function->length++] = i;
}

static void end_function(assembler *a)
{
    function *f = a->function;
    expect(a, f && f->length && f->code[f->length - 1].opcode == RETURN, "a function that ends in return");
    for (uint32_t pc = 0; pc < f->length; pc++) {
        while (*a->targets[pc] && strcmp(a->labels[f->code[pc].target], a->targets[pc]) != 0)
            expect(a, ++f->code[pc].target < f->length, "every label to be defined");
    }
    memset(a->labels, 0, sizeof a->labels);
    memset(a->targets, 0, sizeof a->targets);
}

static void read_line(assembler *a, char *text)
{
    text[strcspn(text, "#")] = '\0';
    char *word = strtok(text, SPACES);
    if (!word)
        return;
    if (strcmp(word, "function") == 0) {
        if (a->function)
            end_function(a);
        word = strtok(NULL, SPACES);
        expect(a, word && a->m->function_count < MAX_FUNCTIONS, "a name, and at most 32 functions");
        a->function = &a->m->functions[a->m->function_count++];
        snprintf(a->function->name, sizeof a->function->name, "%s", word);
        return;
    }
    expect(a, a->function && a->function->length < MAX_CODE, "a function, of at most 256 instructions");
    if (word[strlen(word) - 1] == ':')
        snprintf(a->labels[a->function->length], sizeof *a->labels, "%s", word);
    else
        read_instruction(a, word);
}

void assemble(machine *m, const char *file)
{
    assembler a = {.m = m};
    char text[256];
    FILE *in = fopen(m->file = file, "r");
    expect(&a, in, "a file that can be read");
    while (fgets(text, sizeof text, in)) {
        a.line++;
        read_line(&a, text);
    }
    fclose(in);
    end_function(&a);
}
