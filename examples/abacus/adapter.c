/* Graft's adapter for Abacus. It knows the bytecode and the layout of values and frames, and nothing else. */
#include "abacus.h"

#include <graft_loader.h>

enum { REGISTERS = GRAFT_ALIAS(0) }; /* the one alias class */
enum { LEFT, RIGHT };                /* channels for what recording sees */
#define TYPE_OF(tag) ((tag) + 1)     /* type 0 is GRAFT_ANY */

typedef int32_t region(value *registers);

typedef struct compiled {
    graft_function *function;
    graft_site *sites[MAX_CODE];
    graft_address code[MAX_CODE];
} compiled;

static const graft_api *graft;
static graft_engine *engine;
static graft_helper *run_helper, *print_helper;

static void arithmetic(graft_builder *b, const instruction *i, uint32_t first, uint32_t pc)
{
    static const graft_op operations[][2] = {[ADD] = {GRAFT_FADD, GRAFT_ADD},
                                             [SUBTRACT] = {GRAFT_FSUB, GRAFT_SUB},
                                             [MULTIPLY] = {GRAFT_FMUL, GRAFT_MUL},
                                             [MODULO] = {GRAFT_NOP, GRAFT_FLOOR_MOD},
                                             [BELOW] = {GRAFT_FLT, GRAFT_SLT}};
    const uint32_t slots[] = {first + (i->opcode == BELOW ? i->a : i->b),
                              first + (i->opcode == BELOW ? i->b : i->c)};
    uint32_t types[] = {graft->specialise(b, slots[LEFT], LEFT), 0};
    types[RIGHT] = graft->specialise(b, slots[RIGHT], RIGHT);
    bool is_integer = types[LEFT] == TYPE_OF(INTEGER) && types[RIGHT] == TYPE_OF(INTEGER);
    graft_op operation = operations[i->opcode][is_integer];
    if (types[LEFT] < TYPE_OF(INTEGER) || types[RIGHT] < TYPE_OF(INTEGER) || !operation) {
        graft->deoptimise(b, pc, 0, "an operand has the wrong type");
        return;
    }
    graft_value operands[2];
    for (int side = LEFT; side <= RIGHT; side++) {
        operands[side] = graft->slot_payload(b, slots[side]);
        if (!is_integer && types[side] == TYPE_OF(INTEGER))
            operands[side] = graft->convert(b, GRAFT_SINT_TO_FLOAT, GRAFT_F64, operands[side]);
    }
    if (i->opcode == MODULO)
        graft->require(b, graft->op2k(b, GRAFT_SGT, operands[RIGHT], 0), pc, 0,
                       "the divisor is not positive");
    graft_value result = graft->op2(b, operation, operands[LEFT], operands[RIGHT]);
    if (i->opcode == BELOW) {
        graft->choose(b, result, i->c, pc + 1);
        return;
    }
    graft->set_slot(b, first + i->a,
                    &(graft_slot){.type = TYPE_OF(is_integer ? INTEGER : FLOAT), .payload = result});
    graft->go(b, pc + 1);
}

static graft_value address_of(graft_builder *b, uint32_t slot)
{
    return graft->op2k(b, GRAFT_ADD, graft->parameter(b, 0), (int64_t)(slot * sizeof(value)));
}

static void copy(graft_builder *b, uint32_t to, uint32_t from)
{
    graft_slot copied;
    graft->get_slot(b, from, &copied);
    graft->set_slot(b, to, &copied);
}

static void call(machine *m, graft_builder *b, const instruction *i, const graft_frame *at)
{
    function *callee = &m->functions[i->c];
    uint32_t first = at->first_slot + i->a;
    if (graft->may_inline(b, callee->compiled->function)) {
        graft->push_frame(b, callee->compiled->function, first, 0);
        graft->go(b, 0);
        return;
    }
    graft->write_slots(b, first, UINT32_MAX);
    graft->call(b, run_helper, 0,
                (graft_value[]){graft->pointer(b, m), graft->pointer(b, callee), address_of(b, first)}, NULL);
    graft->forget_slots(b, first, UINT32_MAX);
    graft->go(b, at->pc + 1);
}

static void translate(void *user, graft_builder *b, const graft_frame *at)
{
    const instruction *i = &((const function *)at->user)->code[at->pc];
    uint32_t a = at->first_slot + i->a, next = at->pc + 1;
    switch (i->opcode) {
    case SET:
        graft->set_slot(
            b, a,
            &(graft_slot){.type = TYPE_OF(i->constant.tag),
                          .payload = graft->constant(b, i->constant.tag == FLOAT ? GRAFT_F64 : GRAFT_I64,
                                                     &(graft_bits){.i64 = i->constant.integer})});
        break;
    case MOVE: copy(b, a, at->first_slot + i->b); break;
    case JUMP: next = i->c; break;
    case CALL: call(user, b, i, at); return;
    case RETURN:
        if (!graft->depth(b)) {
            graft->deoptimise(b, at->pc, GRAFT_EXPECTED, "the function returns");
            return;
        }
        copy(b, at->first_slot, a);
        graft->pop_frame(b);
        next = graft->frame(b, graft->depth(b))->pc + 1;
        break;
    case PRINT:
        graft->write_slots(b, a, 1);
        graft->call(b, print_helper, 0, (graft_value[]){address_of(b, a)}, NULL);
        break;
    default: arithmetic(b, i, at->first_slot, at->pc); return;
    }
    graft->go(b, next);
}

static void begin(void *user, graft_builder *b, const graft_frame *at, void *site_user)
{
    (void)user, (void)at, (void)site_user;
    graft->map_slots(b, 0, graft->parameter(b, 0));
}

static uint32_t loop_end(void *user, void *function_user, uint32_t header)
{
    const function *f = function_user;
    (void)user;
    for (uint32_t pc = f->length; pc-- > header;)
        if ((f->code[pc].opcode == JUMP || f->code[pc].opcode == BELOW) && f->code[pc].c == header)
            return pc + 1;
    return 0;
}

static uint32_t line(void *user, void *function_user, uint32_t pc)
{
    (void)user;
    return ((const function *)function_user)->code[pc].line;
}

/* Graft has written the registers back. What is left is to make the inlined frames real. */
static int32_t on_exit_taken(graft_exit *exit)
{
    machine *m = exit->user;
    frame *own = m->top;
    for (uint32_t depth = 0; depth < exit->frame_count; depth++) {
        const graft_frame *at = &exit->frames[depth];
        *(m->top = own + depth) = (frame){at->user, at->pc, own->registers + at->first_slot};
    }
    m->is_recording |= exit->record;
    return 0;
}

void jit_loop(machine *m)
{
    compiled *c = m->top->function->compiled;
    uint32_t pc = m->top->pc;
    /* Inlined frames are not counted against MAX_DEPTH, so keep room for them. */
    if (!c || m->is_recording || m->top + GRAFT_FRAMES >= m->frames + MAX_DEPTH)
        return;
    if (!c->sites[pc])
        c->sites[pc] = graft->site_new(&(graft_site_info){.size = sizeof(graft_site_info),
                                                          .pc = pc,
                                                          .is_loop = true,
                                                          .function = c->function,
                                                          .slot = &c->code[pc]});
    graft_action action = c->sites[pc] ? graft->site_hit(c->sites[pc]) : GRAFT_INTERPRET;
    m->is_recording = action == GRAFT_RECORD;
    if (action == GRAFT_ENTER) {
        graft->enter(engine, __builtin_frame_address(0));
        ((region *)c->code[pc])(m->top->registers);
        graft->leave(engine, __builtin_frame_address(0));
    }
}

void jit_record(machine *m)
{
    const frame *at = m->top;
    graft_function *recorded = at->function->compiled->function;
    const instruction *i = &at->function->code[at->pc];
    m->is_recording = graft->record(recorded, at->pc);
    if (m->is_recording && i->opcode >= ADD && i->opcode <= BELOW) {
        graft->observe(recorded, at->pc, LEFT, TYPE_OF(at->registers[i->opcode == BELOW ? i->a : i->b].tag));
        graft->observe(recorded, at->pc, RIGHT, TYPE_OF(at->registers[i->opcode == BELOW ? i->b : i->c].tag));
    }
}

void jit_start(machine *m)
{
    static const uint8_t pointers[] = {GRAFT_PTR, GRAFT_PTR, GRAFT_PTR}, status[] = {GRAFT_I32};
    static const graft_slot_type types[] = {{"anything", GRAFT_I64, 0, 0},
                                            {"nil", GRAFT_VOID, NIL, UINT32_MAX},
                                            {"an integer", GRAFT_I64, INTEGER, UINT32_MAX},
                                            {"a float", GRAFT_F64, FLOAT, UINT32_MAX}};
    static compiled functions[MAX_FUNCTIONS];
    const graft_signature of_pointer = {GRAFT_C, 0, 1, 1, pointers, status};
    const graft_bytecode bytecode = {.size = sizeof bytecode,
                                     .slot_size = sizeof(value),
                                     .tag_offset = offsetof(value, tag),
                                     .tag_type = GRAFT_I32,
                                     .type_count = 4,
                                     .types = types,
                                     .slot_aliases = REGISTERS,
                                     .signature = of_pointer,
                                     .begin = begin,
                                     .translate = translate,
                                     .loop_end = loop_end};
    graft_helper_info hook = {
        .size = sizeof hook, .address = (graft_address)on_exit_taken, .signature = of_pointer};
    const graft_host host = {.size = sizeof host,
                             .name = "abacus",
                             .user = m,
                             .exit_hook = &hook,
                             .bytecode = &bytecode,
                             .line = line};
    if (!(graft = graft_load()) || !(engine = graft->engine_new(&host, NULL)))
        return;
    run_helper = graft->helper_new(engine, &(graft_helper_info){sizeof hook,
                                                                0,
                                                                "run",
                                                                (graft_address)run,
                                                                {GRAFT_C, 0, 3, 0, pointers, NULL},
                                                                REGISTERS,
                                                                REGISTERS});
    print_helper = graft->helper_new(
        engine,
        &(graft_helper_info){
            sizeof hook, 0, "print", (graft_address)print, {GRAFT_C, 0, 1, 0, pointers, NULL}, REGISTERS, 0});
    for (uint32_t i = 0; i < m->function_count; i++) {
        function *f = &m->functions[i];
        f->compiled = &functions[i];
        f->compiled->function =
            graft->function_new(engine, &(graft_function_info){sizeof(graft_function_info), f->length,
                                                               MAX_REGISTERS, m->file, f->name, f});
    }
}

void jit_stop(void)
{
    if (engine)
        graft->engine_free(engine);
}
