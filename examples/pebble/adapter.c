/* Graft's adapter for Pebble. The plugin works out the stack, boxes and unboxes, and enters and calls. */
#include "pebble.h"

#include <graft_loader.h>

static const graft_api *graft;
#include <graft_emit.h>

enum { STACK = GRAFT_ALIAS(0), FIELDS = GRAFT_ALIAS(1), GLOBALS = GRAFT_ALIAS(2), HEAP = GRAFT_ALIAS(3) };
enum { NUMBER = 1, NIL, BOOLEAN, OBJECT, TYPES }; /* type 0 is GRAFT_ANY */
enum { SEEN = 3 }; /* the channel for a callee or a class; record_step fills those below */

static const graft_slot_type types[] = {{"anything", .payload_type = GRAFT_I64},
                                        {"a number", .payload_type = GRAFT_F64},
                                        {"nil", .payload_type = GRAFT_VOID},
                                        {"a boolean", .payload_type = GRAFT_I32},
                                        {"an object", .payload_type = GRAFT_PTR}};
static const graft_boxing boxings[] = {[NUMBER] = {NOT_A_NUMBER, NOT_A_NUMBER, .is_negated = true},
                                       [NIL] = {UINT64_MAX, NIL_VALUE, .offset = NIL_VALUE},
                                       [BOOLEAN] = {UINT64_MAX - 1, FALSE_VALUE, .offset = FALSE_VALUE},
                                       [OBJECT] = {OBJECT_BITS, OBJECT_BITS, .offset = OBJECT_BITS}};

/* A collection reads everything, and may give up code that refers to a class. */
#define COLLECTS GRAFT_ALIAS_ALL, GRAFT_ALIAS_ASSUMPTIONS | HEAP, GRAFT_FRESH
#define SINKS 0, 0, GRAFT_FRESH | GRAFT_ALLOCATES
static const graft_helper_row class_row = {"new_class", (graft_address)new_class, "p:ppi", COLLECTS};
static const graft_helper_row instance_row = {"new_instance", (graft_address)new_instance, "p:pp", SINKS};
static const graft_helper_row print_row = {"print", (graft_address)print, "v:l", 0, 0, 0};

static graft_engine *engine;

static void describe(void *user, void *function_user, uint32_t pc, graft_effect *effect)
{
    instruction i = decode(function_user, pc);
    (void)user;
    *effect = (graft_effect){i.length,
                             i.opcode == JUMP || i.opcode == RETURN ? GRAFT_NO_NEXT : 0,
                             i.opcode == JUMP || i.opcode == JUMP_UNLESS,
                             {i.operand},
                             .pops = i.pops,
                             .pushes = i.pushes};
}

/* Any other type is an error, which the interpreter reports. */
static graft_value operand(graft_builder *b, uint32_t slot, uint32_t type)
{
    if (graft->slot_type(b, slot) != type)
        require(b, graft->has_type(b, graft->slot_tag(b, slot), type), "an operand has the wrong type");
    graft->refine_slot(b, slot, type);
    return graft->slot_payload(b, slot);
}

static void put(graft_builder *b, uint32_t slot, uint32_t type, graft_value payload)
{
    graft->set_slot(b, slot, &(graft_slot){type, .payload = payload});
}

static graft_value is_kind(graft_builder *b, graft_value tested, enum kind kind)
{
    return op2k(b, GRAFT_EQ, GRAFT_LOAD(b, tested, object, kind, 0), kind);
}

/* With a boxed value, a slot's tag is its whole word. Every word but a number's is a NaN. */
static graft_value are_equal(graft_builder *b, uint32_t left, uint32_t right)
{
    uint32_t right_type = graft->specialise(b, right, 0), left_type = graft->specialise(b, left, 1);
    graft_value x = graft->slot_tag(b, left), y = graft->slot_tag(b, right);
    graft_value as_numbers =
        op2(b, GRAFT_FEQ, convert(b, GRAFT_BITCAST, GRAFT_F64, x), convert(b, GRAFT_BITCAST, GRAFT_F64, y));
    if (left_type == NUMBER || right_type == NUMBER)
        return as_numbers;
    return left_type || right_type
               ? op2(b, GRAFT_EQ, x, y)
               : pick(b, graft->has_type(b, x, NUMBER), as_numbers, op2(b, GRAFT_EQ, x, y));
}

/* Where only one class was seen, one comparison shows that the field exists. */
static graft_value instance_with_field(graft_builder *b, const graft_frame *at, uint32_t slot, uint32_t index)
{
    graft_fact seen[GRAFT_FACTS];
    graft_value holder = operand(b, slot, OBJECT), class = GRAFT_LOAD(b, holder, object, class, 0);
    bool is_single =
        graft->facts(at->function, at->pc, SEEN, seen) == 1 && !graft->failures(at->function, at->pc);
    object *known = is_single ? (object *)(uintptr_t)seen->value : NULL;
    if (known && index < known->count) {
        require(b, op2(b, GRAFT_EQ, class, graft->object(b, known)), "an instance has another class");
    } else {
        require(b, class, "an object is no instance");
        require(b, op2k(b, GRAFT_UGT, GRAFT_LOAD(b, class, object, count, 0), index), "a field is missing");
    }
    return holder;
}

static void call(graft_builder *b, const graft_frame *at, instruction i, uint32_t slot)
{
    graft_fact seen[GRAFT_FACTS];
    uint32_t count = graft->facts(at->function, at->pc, SEEN, seen);
    inline_cache cache = inline_cache_for(seen, count, graft->failures(at->function, at->pc));
    graft_value callee = operand(b, slot, OBJECT);
    for (uint32_t k = 0; k < count && k < 2; k++) {
        function *known = (function *)(uintptr_t)seen[k].value;
        begin_arm(b, &cache, op2(b, GRAFT_EQ, callee, pointer(b, known)), seen[k].count,
                  "another function is called");
        graft->invoke(b, known->compiled, 0, slot, at->pc + i.length);
        if (!end_arm(b, &cache))
            return;
    }
    require(b, is_kind(b, callee, FUNCTION_OBJECT), "what is called is no function");
    require(b, op2k(b, GRAFT_EQ, GRAFT_LOAD(b, callee, object, count, 0), i.operand),
            "the arguments do not fit");
    graft->invoke(b, NULL, load(b, GRAFT_PTR, callee, offsetof(function, compiled), 0), slot,
                  at->pc + i.length);
}

/* The collector must find the whole stack in memory. */
static void make_class(machine *m, graft_builder *b, uint32_t fields, uint32_t slot, uint32_t next)
{
    graft_value top = element_at(b, graft->parameter(b, 0), word(b, slot), sizeof(value));
    graft->write_slots(b, 0, UINT32_MAX);
    put(b, slot, OBJECT, GRAFT_CALL(b, &class_row, pointer(b, m), top, i32(b, fields)));
    graft->require(b, graft->still_valid(b), next, GRAFT_EXPECTED, "a class was collected");
}

/* An instance is made only if it escapes. It is counted anyway, and the interpreter collects when it is time.
 */
static void make_instance(machine *m, graft_builder *b, uint32_t slot)
{
    graft_value class = operand(b, slot, OBJECT), counter = pointer(b, &m->allocations_left);
    require(b, is_kind(b, class, CLASS_OBJECT), "an object is no class");
    expect(b, load(b, GRAFT_I64, counter, 0, HEAP), "it is time to collect");
    store(b, counter, 0, op2k(b, GRAFT_SUB, load(b, GRAFT_I64, counter, 0, HEAP), 1), HEAP);
    put(b, slot, OBJECT, GRAFT_CALL(b, &instance_row, pointer(b, m), class));
    graft->store(b, graft->slot_payload(b, slot), offsetof(object, class), class, FIELDS, GRAFT_INITIAL);
}

static void translate(void *user, graft_builder *b, const graft_frame *at)
{
    static const graft_op operations[] = {[ADD] = GRAFT_FADD, GRAFT_FSUB, GRAFT_FMUL, GRAFT_FDIV, GRAFT_FLT};
    machine *m = user;
    const function *f = at->user;
    instruction i = decode(f, at->pc);
    /* The slot of its first operand, and of its result. */
    uint32_t a = at->first_slot + graft->flow(at->function)->depths[at->pc] - i.pops;
    uint32_t local = at->first_slot + i.operand, next = at->pc + i.length;
    size_t field = offsetof(instance, fields) + i.operand * sizeof(value);
    switch (i.opcode) {
    case CONSTANT: put(b, a, GRAFT_ANY, i64(b, (int64_t)f->constants[i.operand])); break;
    case GET: put(b, a, graft->slot_type(b, local), graft->slot_payload(b, local)); break;
    case SET: put(b, local, graft->slot_type(b, a), graft->slot_payload(b, a)); break;
    case GET_GLOBAL:
        put(b, a, GRAFT_ANY, load(b, GRAFT_I64, pointer(b, &m->globals[i.operand]), 0, GLOBALS));
        break;
    case SET_GLOBAL: store(b, pointer(b, &m->globals[i.operand]), 0, graft->slot_tag(b, a), GLOBALS); break;
    case JUMP: next = i.operand; break;
    case JUMP_UNLESS: graft->choose(b, operand(b, a, BOOLEAN), next, i.operand); return;
    case CALL: call(b, at, i, a); return;
    case CLASS: make_class(m, b, i.operand, a, next); break;
    case NEW: make_instance(m, b, a); break;
    case FIELD:
        put(b, a, GRAFT_ANY, load(b, GRAFT_I64, instance_with_field(b, at, a, i.operand), field, FIELDS));
        break;
    case SET_FIELD:
        store(b, instance_with_field(b, at, a, i.operand), field, graft->slot_tag(b, a + 1), FIELDS);
        break;
    case EQUAL: put(b, a, BOOLEAN, are_equal(b, a, a + 1)); break;
    case POP: break;
    case PRINT: GRAFT_CALL(b, &print_row, graft->slot_tag(b, a)); break;
    case RETURN:
        put(b, at->first_slot, graft->slot_type(b, a), graft->slot_payload(b, a));
        graft->return_from(b, 1);
        return;
    default: {
        graft_value left = operand(b, a, NUMBER), right = operand(b, a + 1, NUMBER);
        put(b, a, i.opcode == LESS ? BOOLEAN : NUMBER, op2(b, operations[i.opcode], left, right));
    }
    }
    graft->go(b, next);
}

void jit_record(machine *m, const value *top)
{
    const frame *at = m->top;
    instruction i = decode(at->function, at->pc);
    m->is_recording = graft->record_step(at->function->compiled, at->pc, at->slots);
    object *first =
        m->is_recording && i.pops && is_object(*(top - i.pops)) ? as_object(*(top - i.pops)) : NULL;
    if (first && i.opcode == CALL && first->kind == FUNCTION_OBJECT && first->count == i.operand)
        graft->observe(at->function->compiled, at->pc, SEEN, (uintptr_t)first);
    if (first && (i.opcode == FIELD || i.opcode == SET_FIELD) && first->class)
        graft->observe_object(at->function->compiled, at->pc, SEEN, first->class);
}

value *jit_run(machine *m, value *top, bool is_loop)
{
    if (!engine)
        return top;
    const frame own = *m->top--;
    uint32_t room = (uint32_t)(m->frames + MAX_FRAMES - m->top) - 2;
    const graft_outcome *outcome = is_loop ? graft->run_loop(own.function->compiled, own.pc, own.slots, room)
                                           : graft->run_call(own.function->compiled, own.slots, room);
    for (const graft_resumption *next = outcome->frames; next < outcome->frames + outcome->frame_count;
         next++)
        *++m->top = (frame){next->function_user, next->slots, next->pc};
    m->is_recording = outcome->record;
    return outcome->frame_count ? m->top->slots + graft->flow(m->top->function->compiled)->depths[m->top->pc]
                                : own.slots + 1;
}

static bool is_unmarked(void *user, void *tested)
{
    (void)user;
    return !((object *)tested)->is_marked;
}

void jit_forget_unmarked(void)
{
    if (engine)
        graft->forget_objects(engine, is_unmarked, NULL);
}

static uint32_t line(void *user, void *function_user, uint32_t pc)
{
    (void)user;
    return ((const function *)function_user)->lines[pc];
}

void jit_start(machine *m)
{
    graft_bytecode bytecode = {sizeof bytecode,    sizeof(value),         .type_count = TYPES,
                               .types = types,     .slot_aliases = STACK, .translate = translate,
                               .boxings = boxings, .describe = describe,  .is_stack_machine = true,
                               .uses_run = true};
    graft_host host = {sizeof host, 0, "pebble", m, .bytecode = &bytecode, .line = line};
    const char *why_not;
    if ((graft = graft_load()) && !(engine = graft->engine_new(&host, &why_not)))
        graft_say_why_interpreted(why_not);
    for (function *f = m->functions; engine && f < m->functions + m->function_count; f++) {
        graft_function_info info = {sizeof info, f->length, 1 + f->header.count, m->file, f->name, f};
        if (!graft->flow(f->compiled = graft->function_new(engine, &info)))
            jit_stop();
    }
}

void jit_stop(void)
{
    if (engine)
        graft->engine_free(engine);
    engine = NULL;
}
