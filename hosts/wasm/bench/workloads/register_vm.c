// Runs a sort-and-hash routine on a small register machine with a table of host functions.
#include <stdint.h>
#include <stdio.h>

static uint32_t seed = 6502;

static uint32_t below(uint32_t n)
{
    seed = (uint32_t)((uint64_t)seed * 48271 % 2147483647);
    return seed % n;
}

enum { RUNS = 1000, CELLS = 200 };
enum {
    HALT,
    LI,
    MOV,
    ADD,
    ADDI,
    SUB,
    MUL,
    AND,
    OR,
    XOR,
    SHL,
    SHR,
    LOAD,
    STORE,
    JMP,
    JEQ,
    JNE,
    JLT,
    JGE,
    CALL,
    RET,
    HOST
};

typedef struct {
    uint8_t op, a, b;
    int16_t c;
} Instruction;
typedef uint32_t (*HostFunction)(uint32_t);

static uint32_t host_random(uint32_t n)
{
    return below(n);
}
static uint32_t host_popcount(uint32_t x)
{
    return __builtin_popcount(x);
}
static uint32_t host_gray(uint32_t x)
{
    return x ^ x >> 1;
}
static uint32_t host_key(uint32_t x)
{
    return x % 1021;
}
static const HostFunction HOST_TABLE[] = {host_random, host_popcount, host_gray, host_key};

static const Instruction PROGRAM[] = {
    /*  0 fill  */ {LI, 1, 0, 0},
    {LI, 2, 0, CELLS},
    {LI, 3, 0, 30000},
    /*  3       */ {HOST, 4, 3, 0},
    {STORE, 4, 1, 0},
    {ADDI, 1, 1, 1},
    {JLT, 1, 2, 3},
    /*  7 sort  */ {LI, 1, 0, 1},
    /*  8       */ {LOAD, 4, 1, 0},
    {HOST, 7, 4, 3},
    {MOV, 5, 1, 0},
    /* 11       */ {JEQ, 5, 0, 18},
    {LOAD, 6, 5, -1},
    {HOST, 8, 6, 3},
    {JGE, 7, 8, 18},
    /* 15       */ {STORE, 6, 5, 0},
    {ADDI, 5, 5, -1},
    {JMP, 0, 0, 11},
    /* 18       */ {STORE, 4, 5, 0},
    {ADDI, 1, 1, 1},
    {JNE, 1, 2, 8},
    /* 21 hash  */ {LI, 1, 0, 0},
    {LI, 10, 0, 8191},
    /* 23       */ {LOAD, 4, 1, 0},
    {CALL, 0, 0, 28},
    {ADDI, 1, 1, 1},
    {JLT, 1, 2, 23},
    {HALT, 9, 0, 0},
    /* 28 mix   */ {SHL, 5, 9, 7},
    {SHR, 6, 9, 25},
    {OR, 9, 5, 6},
    {HOST, 5, 4, 2},
    {XOR, 9, 9, 5},
    /* 33       */ {MUL, 9, 9, 10},
    {HOST, 5, 9, 1},
    {ADD, 9, 9, 5},
    {AND, 6, 4, 10},
    {SUB, 9, 9, 6},
    {RET, 0, 0, 0},
};

static uint32_t run(const Instruction *code, uint64_t *executed)
{
    uint32_t r[16] = {0}, memory[256] = {0};
    int calls[16], depth = 0, pc = 0;
    for (;;) {
        Instruction in = code[pc++];
        ++*executed;
        switch (in.op) {
        case LI: r[in.a] = in.c; break;
        case MOV: r[in.a] = r[in.b]; break;
        case ADD: r[in.a] = r[in.b] + r[in.c]; break;
        case ADDI: r[in.a] = r[in.b] + in.c; break;
        case SUB: r[in.a] = r[in.b] - r[in.c]; break;
        case MUL: r[in.a] = r[in.b] * r[in.c]; break;
        case AND: r[in.a] = r[in.b] & r[in.c]; break;
        case OR: r[in.a] = r[in.b] | r[in.c]; break;
        case XOR: r[in.a] = r[in.b] ^ r[in.c]; break;
        case SHL: r[in.a] = r[in.b] << in.c; break;
        case SHR: r[in.a] = r[in.b] >> in.c; break;
        case LOAD: r[in.a] = memory[(r[in.b] + in.c) & 255]; break;
        case STORE: memory[(r[in.b] + in.c) & 255] = r[in.a]; break;
        case JMP: pc = in.c; break;
        case JEQ:
            if (r[in.a] == r[in.b])
                pc = in.c;
            break;
        case JNE:
            if (r[in.a] != r[in.b])
                pc = in.c;
            break;
        case JLT:
            if (r[in.a] < r[in.b])
                pc = in.c;
            break;
        case JGE:
            if (r[in.a] >= r[in.b])
                pc = in.c;
            break;
        case CALL:
            calls[depth++] = pc;
            pc = in.c;
            break;
        case RET: pc = calls[--depth]; break;
        case HOST: r[in.a] = HOST_TABLE[in.c](r[in.b]); break;
        default: return r[in.a];
        }
    }
}

int main(void)
{
    uint64_t executed = 0;
    uint32_t digest = 0;
    for (int i = 0; i < RUNS; i++)
        digest = digest * 31 + run(PROGRAM, &executed);
    printf("instructions %llu digest %08x\n", (unsigned long long)executed, digest);
    return 0;
}
