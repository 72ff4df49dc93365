/* Runs prepared code. Calls between interpreted functions take no C stack, and every access checks its
 * bounds, so nothing here depends on guard pages or signals. */
#include "hosts/wasm/vm/interpret.h"

#include "hosts/wasm/vm/bulk.h"
#include "hosts/wasm/vm/linear_memory.h"
#include "hosts/wasm/vm/objects.h"
#include "hosts/wasm/vm/operations.h"
#include "hosts/wasm/vm/superinstructions.h"
#include "hosts/wasm/vm/trap.h"
#include "hosts/wasm/vm/vector.h"

#include <string.h>

enum { CROSSING_COST = 12 }; /* of a call that leaves the interpreter, in instructions */

bool wasm_function_prepare(wasm_function *function)
{
    return function->code.instructions ||
           wasm_prepare(function->instance->module, function->index, &function->code);
}

void wasm_check_stack(wasm_store *store, const wasm_value *slots, uint32_t count)
{
    if (store->frame == store->last_frame || (ptrdiff_t)count > store->slots_end - slots)
        wasm_stop(store, WASM_TRAP_STACK);
}

/* The slow part of a call, taken when the countdown has run out, as it has at first.
 * True if the call is over; otherwise the function is ready to be interpreted. */
static bool call_elsewhere(wasm_function *function, wasm_value *slots)
{
    wasm_store *store = function->instance->store;
    function->countdown = 0;
    wasm_poll(store);
    if (function->host) {
        function->host(function, slots);
        return true;
    }
    function->countdown = WASM_LONGEST_COUNTDOWN;
    if (store->tier && store->tier->run_call(store->tier, function, slots))
        return true;
    if (!wasm_function_prepare(function)) {
        function->countdown = 0;
        wasm_stop(store, WASM_TRAP_NO_MEMORY);
    }
    return false;
}

static inline void enter(wasm_store *store, wasm_function *function, wasm_value *slots)
{
    uint32_t parameters = function->signature->parameter_count;
    wasm_check_stack(store, slots, function->code.slot_count);
    if (function->code.local_count > parameters)
        memset(slots + parameters, 0, (function->code.local_count - parameters) * sizeof *slots);
}

wasm_function *wasm_begin_call(wasm_function *function, wasm_value *slots)
{
    if (--function->countdown < 0 && call_elsewhere(function, slots))
        return NULL;
    enter(function->instance->store, function, slots);
    return wasm_resume(function, function->code.instructions, slots);
}

static wasm_function *indirect_callee(wasm_instance *instance, const wasm_instruction *call,
                                      const wasm_value *index)
{
    uint64_t element = call->type == TYPE_I32 ? index->i32 : index->i64;
    const wasm_table *table = instance->tables[call->to];
    if (element >= table->size)
        wasm_stop(instance->store, WASM_TRAP_UNDEFINED_ELEMENT);
    wasm_function *callee = table->elements[element];
    if (!callee)
        wasm_stop(instance->store, WASM_TRAP_NULL_ELEMENT);
    if (callee->key != instance->first_key + call->c &&
        !wasm_is_heap_subtype(callee->type, instance->module->types.items[call->c]))
        wasm_stop(instance->store, WASM_TRAP_SIGNATURE);
    return callee;
}

/* Runs a load or a store that is WASM_WIDE. False if it is out of bounds. */
static bool run_wide_access(const wasm_function *function, const wasm_instruction *at, wasm_value *slots)
{
    const wasm_opcode *row = &wasm_opcodes[at->opcode - WASM_WIDE];
    const wasm_access *access = &function->code.accesses[at->c];
    const wasm_memory *memory = function->instance->memories[access->memory];
    const wasm_value *index = wasm_slot(slots, at->a);
    uint64_t address = access->offset + (memory->limits.address_type == TYPE_I32 ? index->i32 : index->i64),
             bits = 0;
    if (address < access->offset || !wasm_fits(address, row->access_size, memory->size))
        return false;
    if (row->form == FORM_LOAD) {
        uint64_t sign = (uint64_t)(row->operation == OPERATION_EXTEND_S) << (8 * row->access_size - 1);
        memcpy(&bits, memory->base + address, row->access_size);
        wasm_slot(slots, at->to)->i64 = (bits ^ sign) - sign;
    } else if (row->form == FORM_STORE) {
        memcpy(memory->base + address, wasm_slot(slots, at->b), row->access_size);
    } else {
        wasm_run_vector(at->opcode - WASM_WIDE, at, slots, memory->base + address);
    }
    return true;
}

static bool run_vector(const wasm_instance *instance, const wasm_instruction *at, wasm_value *slots)
{
    const wasm_opcode *row = &wasm_opcodes[at->opcode];
    uint64_t address = (uint64_t)wasm_slot(slots, at->a)->i32 + at->c;
    if (row->access_size && !wasm_in_bounds(instance->memory, address, row->access_size))
        return false;
    wasm_run_vector(at->opcode, at, slots,
                    row->access_size
                        ? instance->memory->base + address
                        : (uint8_t *)instance->module->file.bytes + (row->has_bytes ? at->c : 0));
    return true;
}

#define SLOT(field) wasm_slot(slots, at->field)
#define AS(type, field) (*(type *)SLOT(field))
#define GO(distance)                                          \
    do {                                                      \
        goto *handlers[(at += (int32_t)(distance))->handler]; \
    } while (0)
#define JUMP(distance)                                  \
    do {                                                \
        code->heat -= WASM_HEAT((int32_t)(distance)-1); \
        GO(distance);                                   \
    } while (0)
#define POSITION ((char *)at - (char *)code->instructions)
#define POP_FRAME() (code->heat += POSITION, --store->frame)
#define BRANCH(condition) \
    if (condition) {      \
        at->to++;         \
        JUMP(at->c);      \
    }                     \
    at->b++;              \
    GO(1)
#define RESTORE_FRAME()                                                                              \
    at = store->frame->at, slots = store->frame->slots, instance = store->frame->function->instance, \
    memory = instance->memory, code = &store->frame->function->code
#define TRAP(name)                          \
    do {                                    \
        store->frame->at = at;              \
        wasm_stop(store, WASM_TRAP_##name); \
    } while (0)
#define TRAP_IF(condition, name)        \
    if (__builtin_expect(condition, 0)) \
    TRAP(name)

/* The forms of opcodes.def. */
#define RUN_UNARY(operation)            \
    source_lane a = AS(source_lane, a); \
    AS(lane, to) = (lane)DO_##operation(a)
#define RUN_CONVERT RUN_UNARY
#define RUN_SIGN_EXTEND RUN_UNARY
#define RUN_REINTERPRET(operation) AS(signed_lane, to) = AS(signed_lane, a)
#define RUN_TRUNCATE(operation)                                                                \
    TRAP_IF(!FITS_##operation(AS(source_lane, a)) && isnan(AS(source_lane, a)), NOT_A_NUMBER); \
    TRAP_IF(!FITS_##operation(AS(source_lane, a)), OVERFLOW);                                  \
    RUN_UNARY(operation)
#define APPLY(result, operation, second)      \
    lane a = AS(lane, a), b = (lane)(second); \
    AS(result, to) = (result)DO_##operation(a, b)
#define RUN_BINARY(operation) APPLY(lane, operation, AS(lane, b))
#define RUN_COMPARE(operation) APPLY(lane_I32, operation, AS(lane, b))
#define RUN_INT_BINARY RUN_BINARY
#define RUN_INT_COMPARE RUN_COMPARE
#define RUN_DIVIDE(operation)                                                       \
    TRAP_IF(!AS(lane, b), DIVIDE_BY_ZERO);                                          \
    TRAP_IF(OPERATION_##operation == OPERATION_DIV_S && AS(signed_lane, b) == -1 && \
                AS(signed_lane, a) == SIGNED_MIN,                                   \
            OVERFLOW);                                                              \
    RUN_BINARY(operation)
#define ADDRESS(size)                                  \
    uint64_t address = (uint64_t)SLOT(a)->i32 + at->c; \
    TRAP_IF(!wasm_in_bounds(memory, address, size), MEMORY_BOUNDS)
#define RUN_LOAD(operation)                       \
    source_lane a;                                \
    ADDRESS(sizeof a);                            \
    memcpy(&a, memory->base + address, sizeof a); \
    AS(lane, to) = (lane)DO_##operation(a)
#define RUN_STORE(operation) \
    ADDRESS(sizeof(lane));   \
    memcpy(memory->base + address, SLOT(b), sizeof(lane))

#define RUN_STORE_IMMEDIATE \
    ADDRESS(sizeof(lane));  \
    memcpy(memory->base + address, &(int64_t){(int32_t)at->b}, sizeof(lane))

#define RUN_CONSTANT SLOT(to)->i64 = wasm_wide_bits(at)
#define RUN_COPY_32 SLOT(to)->i32 = SLOT(a)->i32
/* Nearly every global that is used often is an i32. */
#define COPY_GLOBAL(to, from)                                                    \
    (__builtin_expect(at->type == TYPE_I32, 1) ? (void)((to)->i32 = (from)->i32) \
                                               : wasm_copy_value(to, from, at->type))
#define RUN_GLOBAL_GET COPY_GLOBAL(SLOT(to), &instance->globals[at->c]->value)
#define RUN_GLOBAL_SET COPY_GLOBAL(&instance->globals[at->c]->value, SLOT(a))

#define PAIR_ENTRY(first, second, opcode) \
    [WASM_PAIR_HANDLER(FIRST_##first, SECOND_##second)] = &&first##_then_##second,
#define PAIR_ENTRIES(first, ...) WASM_SECONDS(PAIR_ENTRY, first)
#define PAIR_HANDLER(first, work, second, opcode) \
    first##_then_##second:                        \
    {                                             \
        work;                                     \
        at++;                                     \
        goto second;                              \
    }
#define PAIR_HANDLERS(first, opcode, work) WASM_SECONDS(PAIR_HANDLER, first, ({ work; }))

/* Three forms have a second handler, whose last operand is in the instruction. */
#define IMMEDIATE_INT_BINARY(use, opcode, shape, operation) \
    use(opcode, shape, APPLY(lane, operation, (int32_t)at->b))
#define IMMEDIATE_INT_COMPARE(use, opcode, shape, operation) \
    use(opcode, shape, APPLY(lane_I32, operation, (int32_t)at->b))
#define IMMEDIATE_STORE(use, opcode, shape, operation) use(opcode, shape, RUN_STORE_IMMEDIATE)
#define IMMEDIATE_UNARY(...)
#define IMMEDIATE_BINARY(...)
#define IMMEDIATE_COMPARE(...)
#define IMMEDIATE_DIVIDE(...)
#define IMMEDIATE_CONVERT(...)
#define IMMEDIATE_SIGN_EXTEND(...)
#define IMMEDIATE_REINTERPRET(...)
#define IMMEDIATE_TRUNCATE(...)
#define IMMEDIATE_LOAD(...)
#define IMMEDIATE_ENTRY(opcode, shape, work) [WASM_IMMEDIATE + (opcode)] = &&immediate_##opcode,
#define IMMEDIATE_HANDLER(opcode, shape, work) \
    immediate_##opcode:                        \
    {                                          \
        LANE_TYPES(shape, shape);              \
        work;                                  \
        GO(1);                                 \
    }

wasm_function *wasm_resume(wasm_function *function, wasm_instruction *at, wasm_value *slots)
{
    static const void *const handlers[] = {[WASM_UNREACHABLE] = &&unreachable,
                                           [WASM_LOOP] = &&loop,
                                           [WASM_BR] = &&branch,
                                           [WASM_BR_IF] = &&branch_if,
                                           [WASM_BR_UNLESS] = &&branch_unless,
                                           [WASM_BR_TABLE] = &&branch_table,
                                           [WASM_RETURN] = &&return_results,
                                           [WASM_CALL] = &&call_direct,
                                           [WASM_CALL_INDIRECT] = &&call_indirect,
                                           [WASM_CALL_REF] = &&call_reference,
                                           [WASM_RETURN_CALL] = &&tail_call_direct,
                                           [WASM_RETURN_CALL_INDIRECT] = &&tail_call_indirect,
                                           [WASM_RETURN_CALL_REF] = &&tail_call_reference,
                                           [WASM_BR_THROWN] = &&next,
                                           [WASM_UNWIND] = &&unwind,
                                           [WASM_STRUCT_GET] = &&struct_get,
                                           [WASM_STRUCT_SET] = &&struct_set,
                                           [WASM_CATCH... WASM_THROW_REF] = &&object,
                                           [WASM_HAS_TAG] = &&object,
                                           [WASM_REF_AS_NON_NULL] = &&object,
                                           [WASM_STRUCT_NEW] = &&object,
                                           [WASM_ARRAY_NEW_FIXED] = &&object,
                                           [WASM_ARRAY_GET... WASM_ARRAY_LEN] = &&object,
                                           [WASM_REF_TEST... WASM_I31_GET_U] = &&object,
                                           [WASM_ARRAY_NEW... WASM_ARRAY_NEW_DEFAULT] = &&bulk,
                                           [WASM_ARRAY_NEW_DATA... WASM_ARRAY_NEW_ELEM] = &&bulk,
                                           [WASM_ARRAY_FILL... WASM_ARRAY_INIT_ELEM] = &&bulk,
                                           [WASM_WIDE... WASM_PREPARED_COUNT - 1] = &&wide_access,
                                           [WASM_SELECT] = &&select,
                                           [WASM_COPY_32] = &&copy_32,
                                           [WASM_COPY_64] = &&copy_64,
                                           [WASM_COPY_128] = &&copy_128,
                                           [WASM_CONSTANT] = &&constant,
                                           [WASM_GLOBAL_GET] = &&global_get,
                                           [WASM_GLOBAL_SET] = &&global_set,
                                           [WASM_REF_IS_NULL] = &&is_null,
                                           [WASM_REF_FUNC] = &&function_reference,
                                           [WASM_TABLE_GET... WASM_TABLE_SET] = &&bulk,
                                           [WASM_MEMORY_SIZE... WASM_MEMORY_GROW] = &&bulk,
                                           [WASM_MEMORY_INIT... WASM_TABLE_FILL] = &&bulk,
                                           WASM_FIRSTS(PAIR_ENTRIES)
#define WASM_SCALAR(opcode, form, shape, operation, source) \
    [opcode] = &&scalar_##opcode, IMMEDIATE_##form(IMMEDIATE_ENTRY, opcode, shape, operation)
#define WASM_VECTOR(opcode, ...) [opcode] = &&vector,
#include "hosts/wasm/vm/opcodes.def"
    };
    wasm_store *store = function->instance->store;
    const wasm_frame *const caller = store->frame;
    wasm_instance *instance;
    const wasm_memory *memory;
    wasm_code *code;
    uint32_t entry;

resume:
    function->code.heat -= (char *)at - (char *)function->code.instructions;
begin:
    *++store->frame = (wasm_frame){function, at, slots};
    instance = function->instance;
    memory = instance->memory;
    code = &function->code;
    GO(0);

    WASM_FIRSTS(PAIR_HANDLERS)

#define WASM_SCALAR(opcode, form, shape, operation, source) \
    scalar_##opcode:                                        \
    {                                                       \
        LANE_TYPES(shape, source);                          \
        RUN_##form(operation);                              \
        GO(1);                                              \
    }                                                       \
    IMMEDIATE_##form(IMMEDIATE_HANDLER, opcode, shape, operation)
#define WASM_VECTOR(...)
#include "hosts/wasm/vm/opcodes.def"

vector:
    TRAP_IF(!run_vector(instance, at, slots), MEMORY_BOUNDS);
    GO(1);
wide_access:
    TRAP_IF(!run_wide_access(store->frame->function, at, slots), MEMORY_BOUNDS);
    GO(1);
object:
    store->frame->at = at;
    wasm_run_on_object(instance, at, slots);
    GO(1);
struct_get:
    TRAP_IF(!SLOT(a)->reference, NULL_STRUCT);
    wasm_load_field(SLOT(to), (uint8_t *)SLOT(a)->reference + at->c, at->storage);
    GO(1);
struct_set:
    TRAP_IF(!SLOT(a)->reference, NULL_STRUCT);
    wasm_store_field((uint8_t *)SLOT(a)->reference + at->c, SLOT(b), at->storage);
    GO(1);
bulk:
    store->frame->at = at;
    wasm_poll(store);
    wasm_run_bulk(instance, at, SLOT(a));
    GO(1);
copy_32:
    RUN_COPY_32;
    GO(1);
copy_64:
    SLOT(to)->i64 = SLOT(a)->i64;
    GO(1);
copy_128:
    *SLOT(to) = *SLOT(a);
    GO(1);
constant:
    RUN_CONSTANT;
    GO(1);
select:
    wasm_copy_value(SLOT(to), SLOT(c)->i32 ? SLOT(a) : SLOT(b), at->type);
    GO(1);
global_get:
    RUN_GLOBAL_GET;
    GO(1);
global_set:
    RUN_GLOBAL_SET;
    GO(1);
is_null:
    SLOT(to)->i32 = !SLOT(a)->reference;
    GO(1);
function_reference:
    SLOT(to)->reference = instance->functions[at->c];
    GO(1);
unreachable:
    TRAP(UNREACHABLE);
next:
    GO(1);
branch:
    JUMP(at->c);
branch_if:
    BRANCH(SLOT(a)->i32);
branch_unless:
    BRANCH(!SLOT(a)->i32);
branch_table:
    entry = SLOT(a)->i32 < at->b ? SLOT(a)->i32 : at->b;
    code->heat -= WASM_HEAT(entry);
    at += 1 + entry;
    at->to++;
    JUMP(at->c);
loop:
    if (__builtin_expect((int32_t)--at->to >= 0, 1))
        GO(1);
    at->to = WASM_LONGEST_COUNTDOWN;
    store->frame->at = at;
    wasm_poll(store);
    /* The tier takes this frame's place while it runs. */
    function = store->frame->function;
    POP_FRAME();
    at = store->tier ? store->tier->run_loop(store->tier, function, at, slots) : at + 1;
    if (at)
        goto resume;
    if (store->exception)
        goto unwound;
    goto returned;
tail_call_reference:
    function = SLOT(b)->reference;
    TRAP_IF(!function, NULL_FUNCTION);
    goto tail_call;
tail_call_indirect:
    store->frame->at = at;
    function = indirect_callee(instance, at, SLOT(b));
    goto tail_call;
tail_call_direct:
    function = instance->functions[at->c];
tail_call:
    for (uint32_t i = 0; i < function->signature->parameter_count; i++)
        wasm_copy_value(&slots[i], &SLOT(a)[i], function->signature->parameters[i]);
    if (POP_FRAME() == caller)
        return function;
    RESTORE_FRAME();
    goto call;
call_reference:
    store->frame->at = at;
    function = SLOT(b)->reference;
    TRAP_IF(!function, NULL_FUNCTION);
    goto call;
call_indirect:
    store->frame->at = at;
    function = indirect_callee(instance, at, SLOT(b));
    goto call;
call_direct:
    store->frame->at = at;
    at->b++;
    function = instance->functions[at->c];
call:
    if (--function->countdown < 0 && call_elsewhere(function, SLOT(a))) {
        if (store->exception)
            goto thrown;
        code->heat += WASM_HEAT(CROSSING_COST);
        GO(1);
    }
    slots = SLOT(a);
    enter(store, function, slots);
    at = function->code.instructions;
    goto begin;
return_results:
    for (uint32_t i = 0; i < at->b; i++)
        wasm_copy_value(&slots[i], &SLOT(a)[i], store->frame->function->signature->results[i]);
    POP_FRAME();
returned:
    if (store->frame == caller)
        return NULL;
    RESTORE_FRAME();
    GO(1);
unwind:
    POP_FRAME();
unwound:
    if (store->frame == caller)
        return NULL;
    RESTORE_FRAME();
thrown:
    if ((++at)->opcode != WASM_BR_THROWN)
        goto unwind;
    at->to++;
    JUMP(at->c);
}
