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

static const uint8_t pointers[] = {GRAFT_PTR, GRAFT_PTR, GRAFT_PTR};
static const graft_api *graft;
static graft_engine *engine;
static graft_helper *run_helper, *print_helper;

static graft_value as_float(graft_builder *b, uint32_t slot)
{
    graft_op conversion = graft->slot_type(b, slot) == TYPE_OF(FLOAT) ? GRAFT_BITCAST : GRAFT_SINT_TO_FLOAT;
    return graft->convert(b, conversion, GRAFT_F64, graft->slot_payload(b, slot));
}

static void arithmetic(graft_builder *b, const instruction *i, uint32_t first, uint32_t pc)
{
    static const graft_op operations[][2] = {[ADD] = {GRAFT_FADD, GRAFT_ADD},
                                             [SUBTRACT] = {GRAFT_FSUB, GRAFT_SUB},
                                             [MULTIPLY] = {GRAFT_FMUL, GRAFT_MUL},
                                             [MODULO] = {GRAFT_NOP, GRAFT_FLOOR_MOD},
                                             [BELOW] = {GRAFT_FLT, GRAFT_SLT}};
    uint32_t left_type = graft->specialise(b, first + i->b, LEFT);
    uint32_t right_type = graft->specialise(b, first + i->c, RIGHT);
    bool is_integer = left_type == TYPE_OF(INTEGER) && right_type == TYPE_OF(INTEGER);
    if (left_type < TYPE_OF(INTEGER) || right_type < TYPE_OF(INTEGER) || !operations[i->opcode][is_integer]) {
        graft->deoptimise(b, pc, 0, "an operand has the wrong type");
        return;
    }
    graft_value left = (is_integer ? graft->slot_payload : as_float)(b, first + i->b);
    graft_value right = (is_integer ? graft->slot_payload : as_float)(b, first + i->c);
    if (i->opcode == MODULO)
        graft->require(b, graft->op2k(b, GRAFT_SGT, right, 0), pc, 0, "the divisor is not positive");
    graft_value result = graft->op2(b, operations[i->opcode][is_integer], left, right);
    if (i->opcode == BELOW) {
        graft->choose(b, result, i->target, pc + 1);
        return;
    }
    graft->set_slot(b, first + i->a, &(graft_slot){TYPE_OF(is_integer ? INTEGER : FLOAT), .payload = result});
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

/* Returns the pc at which the path goes on. */
static uint32_t call(machine *m, graft_builder *b, function *callee, uint32_t first, uint32_t pc)
{
    if (graft->may_inline(b, callee->compiled->function)) {
        graft->push_frame(b, callee->compiled->function, first, 0);
        return 0;
    }
    graft_value arguments[] = {graft->pointer(b, m), graft->pointer(b, callee), address_of(b, first)};
    graft->write_slots(b, first, UINT32_MAX);
    graft->call(b, run_helper, 0, arguments, NULL);
    graft->forget_slots(b, first, UINT32_MAX);
    return pc + 1;
}

static void translate(void *user, graft_builder *b, const graft_frame *at)
{
    machine *m = user;
    const instruction *i = &((const function *)at->user)->code[at->pc];
    uint32_t a = at->first_slot + i->a, next = at->pc + 1;
    switch (i->opcode) {
    case SET: {
        graft_value bits = graft->integer(b, GRAFT_I64, i->constant.integer);
        graft_value payload = i->constant.tag == FLOAT ? graft->f64(b, i->constant.number) : bits;
        graft->set_slot(b, a, &(graft_slot){TYPE_OF(i->constant.tag), .payload = payload});
        break;
    }
    case MOVE: copy(b, a, at->first_slot + i->b); break;
    case JUMP: next = i->target; break;
    case CALL: next = call(m, b, &m->functions[i->target], a, at->pc); break;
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
        if ((f->code[pc].opcode == JUMP || f->code[pc].opcode == BELOW) && f->code[pc].target == header)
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
    graft_site_info site = {sizeof site, pc, .is_loop = true, .function = c->function, .slot = &c->code[pc]};
    if (!c->sites[pc])
        c->sites[pc] = graft->site_new(&site);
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
        graft->observe(recorded, at->pc, LEFT, TYPE_OF(at->registers[i->b].tag));
        graft->observe(recorded, at->pc, RIGHT, TYPE_OF(at->registers[i->c].tag));
    }
}

/* A C function of `count` pointers, which reads the registers. */
static graft_helper *helper(const char *name, graft_address address, uint32_t count, graft_aliases writes)
{
    graft_signature signature = {GRAFT_C, .parameter_count = count, .parameters = pointers};
    graft_helper_info info = {sizeof info, 0, name, address, signature, .reads = REGISTERS, .writes = writes};
    return graft->helper_new(engine, &info);
}

void jit_start(machine *m)
{
    static const graft_slot_type types[] = {{"anything", GRAFT_I64, 0, 0},
                                            {"nil", GRAFT_VOID, NIL, UINT32_MAX},
                                            {"an integer", GRAFT_I64, INTEGER, UINT32_MAX},
                                            {"a float", GRAFT_F64, FLOAT, UINT32_MAX}};
    static compiled functions[MAX_FUNCTIONS];
    graft_signature of_pointer = {GRAFT_C, 0, 1, 1, pointers, (const uint8_t[]){GRAFT_I32}};
    graft_bytecode bytecode = {.size = sizeof bytecode,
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
    graft_helper_info hook = {sizeof hook, .address = (graft_address)on_exit_taken, .signature = of_pointer};
    graft_host host = {sizeof host, 0, "abacus", m, &hook, .bytecode = &bytecode, .line = line};
    if (!(graft = graft_load()) || !(engine = graft->engine_new(&host, NULL)))
        return;
    run_helper = helper("run", (graft_address)run, 3, REGISTERS);
    print_helper = helper("print", (graft_address)print, 1, 0);
    for (uint32_t i = 0; i < m->function_count; i++) {
        function *f = &m->functions[i];
        graft_function_info info = {sizeof info, f->length, MAX_REGISTERS, m->file, f->name, f};
        f->compiled = &functions[i];
        f->compiled->function = graft->function_new(engine, &info);
    }
}

void jit_stop(void)
{
    if (engine)
        graft->engine_free(engine);
}
