/* Checks this machine's C calling convention against libffi, on random signatures and in both directions.
 * libffi calls a compiled function, which passes its parameters on, shuffled, to a closure of libffi's. It
 * returns that result, or with a guard that fails after the call, has the exit's handler return it. It does
 * without Criterion so that it runs on every architecture. */
#include "core/builder/builder.h"
#include "core/compile.h"
#include "core/publish/publish.h"
#include "tests/random/dice.h"

#include <ffi.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_ARGUMENTS = 28, TRIALS = 600 };

typedef struct shape {
    uint8_t types[MOST_ARGUMENTS];
    graft_signature signature;
    ffi_type *ffi_types[MOST_ARGUMENTS];
    ffi_cif cif;
} shape;

typedef struct trial {
    shape outer, inner;
    uint8_t result_type;
    uint32_t sources[MOST_ARGUMENTS]; /* the outer parameter that each inner argument is */
    graft_bits arguments[MOST_ARGUMENTS], result;
    bool exits;
    const code_info *info;
    unsigned calls_seen, exits_seen, mismatches;
} trial;

static ffi_type *ffi_type_of(ir_type type)
{
    static ffi_type *const types[] = {&ffi_type_sint32, &ffi_type_sint64, &ffi_type_float, &ffi_type_double};
    return types[type - GRAFT_I32];
}

static void expect(trial *t, ir_type type, const void *found, const graft_bits *wanted)
{
    t->mismatches += memcmp(found, wanted->bytes, ir_types[type].size) != 0;
}

static void receive(ffi_cif *cif, void *result, void **arguments, void *user)
{
    trial *t = user;
    t->calls_seen++;
    t->mismatches += (uintptr_t)__builtin_dwarf_cfa() % (2 * sizeof(void *)) != 0;
    for (unsigned i = 0; i < cif->nargs; i++)
        expect(t, t->inner.types[i], arguments[i], &t->arguments[t->sources[i]]);
    if (t->result_type == GRAFT_I32)
        *(ffi_sarg *)result = t->result.i32;
    else
        memcpy(result, t->result.bytes, ir_types[t->result_type].size);
}

/* The snapshot holds every parameter, then the call's result. */
static void handle_exit(void *user, code_exit_state *state)
{
    trial *t = user;
    graft_bits values[MOST_ARGUMENTS + 1];
    uint32_t count = t->outer.signature.parameter_count;
    t->exits_seen++;
    code_exit_values(t->info, state, values);
    for (uint32_t i = 0; i < count; i++)
        expect(t, t->outer.types[i], &values[i], &t->arguments[i]);
    state->results[0] = values[count];
}

static bool describe(shape *s, uint32_t count, const uint8_t *result)
{
    s->signature = (graft_signature){GRAFT_C, 0, count, 1, s->types, result};
    for (uint32_t i = 0; i < count; i++)
        s->ffi_types[i] = ffi_type_of(s->types[i]);
    return ffi_prep_cif(&s->cif, FFI_DEFAULT_ABI, count, ffi_type_of(*result), s->ffi_types) == FFI_OK;
}

/* With ARM's hard-float convention, an i64 that finds only r3 free goes on the stack, and so must all later
 * integers. Once floats are on the stack too, libffi 3.4 still uses r3, and disagrees with gcc. */
static bool libffi_may_misplace(const shape *s)
{
#ifdef __ARM_PCS_VFP
    unsigned words = 0, floats = 0;
    for (uint32_t i = 0; i < s->signature.parameter_count; i++) {
        if (s->types[i] == GRAFT_I64 && words == 3 && floats > 8)
            return true;
        floats += ir_is_float(s->types[i]);
        words += s->types[i] == GRAFT_I64 ? 2 + words % 2 : s->types[i] == GRAFT_I32;
    }
#endif
    (void)s;
    return false;
}

static bool invent(trial *t, dice *dice)
{
    uint32_t outer = 1 + dice_below(dice, MOST_ARGUMENTS), inner = dice_below(dice, MOST_ARGUMENTS + 1);
    uint32_t floats = dice_below(dice, 101);
    for (uint32_t i = 0; i < outer; i++) {
        t->outer.types[i] =
            (uint8_t)((dice_percent(dice, floats) ? GRAFT_F32 : GRAFT_I32) + dice_below(dice, 2));
        t->arguments[i].halves[0] = dice_roll(dice);
    }
    for (uint32_t i = 0; i < inner; i++) {
        t->sources[i] = dice_below(dice, outer);
        t->inner.types[i] = t->outer.types[t->sources[i]];
    }
    t->result_type = (uint8_t)(GRAFT_I32 + dice_below(dice, 4));
    t->result.halves[0] = dice_roll(dice);
    t->exits = dice_percent(dice, 30);
    if (!describe(&t->outer, outer, &t->result_type) || !describe(&t->inner, inner, &t->result_type))
        return false;
    return libffi_may_misplace(&t->outer) || libffi_may_misplace(&t->inner) ? invent(t, dice) : true;
}

static ir_function *build(arena *arena, const trial *t, const graft_helper_info *helper)
{
    ir_function *function = ir_function_new(arena, "relay", &t->outer.signature, GRAFT_PTR);
    ir_builder *b = ir_builder_new(function, IR_BUILD_RAW);
    ir_ref values[MOST_ARGUMENTS + 1], arguments[MOST_ARGUMENTS];
    uint32_t count = t->outer.signature.parameter_count;
    for (uint32_t i = 0; i < count; i++)
        values[i] = ir_add_parameter(b, IR_ENTRY, t->outer.types[i]);
    for (uint32_t i = 0; i < t->inner.signature.parameter_count; i++)
        arguments[i] = values[t->sources[i]];
    values[count] = ir_call(b, helper, arguments);
    if (t->exits)
        ir_exit(b, ir_snapshot(b, 0, values, count + 1), 0);
    else
        ir_return(b, &values[count], 1);
    ir_builder_finish(b);
    return function;
}

static const char *run(trial *t, const target *target, arena *arena, code_memory *memory, void *callee)
{
    graft_helper_info helper = {.size = sizeof helper, .name = "closure", .address = (graft_address)callee};
    helper.signature = t->inner.signature;
    helper.writes = GRAFT_ALIAS_ALL;
    jmp_buf escape;
    if (!ARENA_TRY(arena, escape))
        return arena->message;
    compile_options options = {.target = target, .verify = true, .exit_handler = handle_exit, .exit_user = t};
    compiled_code code = compile(build(arena, t, &helper), &options);
    void *address, *arguments[MOST_ARGUMENTS];
    const uint8_t *unbound = arena_copy(arena, code.bytes, code.info->size);
    if (code_publish_compiled(memory, &code, &address))
        return "the code cannot be published";
    bool is_near = (uintptr_t)callee - (uintptr_t)address + (1u << 30) < 1u << 31;
    if (target->bind_call && is_near && memcmp(unbound, address, code.info->size) == 0)
        return "a call that reaches was not made direct";
    for (unsigned i = 0; i < MOST_ARGUMENTS; i++)
        arguments[i] = &t->arguments[i];
    graft_bits result;
    t->info = code.info;
    ffi_call(&t->outer.cif, (graft_address)address, &result, arguments);
    expect(t, t->result_type, &result, &t->result);
    return t->calls_seen != 1 || t->exits_seen != t->exits ? "the call or the exit was missed"
           : t->mismatches                                 ? "a value arrived changed"
                                                           : NULL;
}

static bool passes(const target *target, unsigned seed)
{
    trial t = {0};
    arena arena = {0};
    code_memory memory = {.limit = SIZE_MAX};
    void *callee;
    ffi_closure *closure = ffi_closure_alloc(sizeof *closure, &callee);
    const char *failure = "libffi refuses the signature";
    if (closure && invent(&t, &(dice){seed}) &&
        ffi_prep_closure_loc(closure, &t.inner.cif, receive, &t, callee) == FFI_OK)
        failure = run(&t, target, &arena, &memory, callee);
    if (failure)
        printf("FAIL: seed %u: %s\n", seed, failure);
    ffi_closure_free(closure);
    code_memory_free(&memory);
    arena_free(&arena);
    return !failure;
}

int main(void)
{
    target target;
    const char *why_not = target_init(&target, NULL, getenv("GRAFT_CPU"));
    if (why_not) {
        printf("SKIP: %s\n", why_not);
        return 77;
    }
    unsigned failed = 0;
    for (unsigned seed = 1; seed <= TRIALS; seed++)
        failed += !passes(&target, seed);
    printf("%s: %d signatures, %u failed\n", target.name, TRIALS, failed);
    return failed != 0;
}
