/* The helpers that IR text can call. A name counts up to its first dot, so that one text can declare @mix.a
 * and @mix.b with different signatures or effects. Each is reached through a libffi closure, which makes
 * libffi the judge of how compiled code passes arguments. */
#include "tools/program_symbol.h"

#include <math.h>

typedef graft_bits builtin_code(const program_symbol *helper, const graft_bits *arguments);

struct builtin {
    const char *name;
    const char *signature; /* as in the text; NULL for any */
    builtin_code *code;
    double (*unary)(double), (*binary)(double, double);
};

static uint64_t stir(uint64_t hash, uint64_t bits)
{
    hash = (hash ^ bits) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

/* A number that depends on every argument. Unless the call may be dropped, it is also put on record. */
static graft_bits mix(const program_symbol *helper, const graft_bits *arguments)
{
    const graft_helper_info *info = &helper->text->helper;
    uint64_t hash = 1;
    for (uint32_t i = 0; i < info->signature.parameter_count; i++) {
        graft_bits argument = arguments[i];
        eval_mark_nans(info->signature.parameters[i], &argument);
        hash = stir(hash, argument.halves[0]);
    }
    if (!(info->flags & GRAFT_REMOVABLE))
        helper->program->outcome->calls = stir(helper->program->outcome->calls + 1, hash);
    graft_bits result = {.halves = {hash}};
    if (info->signature.result_count && info->signature.results[0] == GRAFT_F32)
        result.f32 = (float)(int16_t)hash / 8;
    else if (info->signature.result_count && info->signature.results[0] == GRAFT_F64)
        result.f64 = (double)(int32_t)hash / 8;
    return result;
}

static void *checked(const program_symbol *helper, const graft_bits *pointer, bool is_write)
{
    eval_machine *machine = helper->program->machine;
    bool is_valid = !machine || eval_may_access(machine, pointer->halves[0], sizeof(int32_t), is_write);
    return is_valid ? (void *)(uintptr_t)pointer->halves[0] : NULL;
}

static graft_bits peek(const program_symbol *helper, const graft_bits *arguments)
{
    graft_bits result = {0};
    const void *place = checked(helper, &arguments[0], false);
    if (place)
        memcpy(&result, place, sizeof(int32_t));
    return result;
}

static graft_bits poke(const program_symbol *helper, const graft_bits *arguments)
{
    void *place = checked(helper, &arguments[0], true);
    if (place)
        memcpy(place, &arguments[1], sizeof(int32_t));
    return (graft_bits){0};
}

/* Zeroed bytes, or 0 once the heap is full. */
static graft_bits allocate(const program_symbol *helper, const graft_bits *arguments)
{
    program *program = helper->program;
    uint64_t size = (arguments[0].halves[0] + 15) / 16 * 16;
    if (size > PROGRAM_HEAP_SIZE - program->allocated)
        return (graft_bits){0};
    uint8_t *block = memset(program->module.memory + PROGRAM_DATA_SIZE + program->allocated, 0, size);
    program->allocated += size;
    return (graft_bits){.halves = {(uintptr_t)block}};
}

static graft_bits release(const program_symbol *helper, const graft_bits *arguments)
{
    (void)helper, (void)arguments;
    return (graft_bits){0};
}

/* Two blocks of that size. The first is followed by the address of the second. */
static graft_bits allocate_pair(const program_symbol *helper, const graft_bits *arguments)
{
    graft_bits first = allocate(helper, &(graft_bits){.halves = {arguments[0].halves[0] + sizeof(uint64_t)}});
    graft_bits second = allocate(helper, arguments);
    if (first.halves[0])
        memcpy((uint8_t *)first.pointer + arguments[0].halves[0], &second, sizeof(uint64_t));
    return first;
}

static graft_bits from_libm(const program_symbol *helper, const graft_bits *arguments)
{
    const builtin *known = helper->builtin;
    return (graft_bits){.f64 = known->unary ? known->unary(arguments[0].f64)
                                            : known->binary(arguments[0].f64, arguments[1].f64)};
}

static const builtin builtins[] = {
    {"mix", NULL, mix, NULL, NULL},
    {"peek", "(ptr) -> i32", peek, NULL, NULL},
    {"poke", "(ptr, i32)", poke, NULL, NULL},
    {"allocate", "(i32) -> ptr", allocate, NULL, NULL},
    {"allocate_pair", "(i32) -> ptr", allocate_pair, NULL, NULL},
    {"release", "(ptr)", release, NULL, NULL},
    {"sin", "(f64) -> f64", from_libm, sin, NULL},
    {"cos", "(f64) -> f64", from_libm, cos, NULL},
    {"exp", "(f64) -> f64", from_libm, exp, NULL},
    {"log", "(f64) -> f64", from_libm, log, NULL},
    {"pow", "(f64, f64) -> f64", from_libm, NULL, pow},
    {"fmod", "(f64, f64) -> f64", from_libm, NULL, fmod},
};

/* Overwrites the float registers that a callee may change, which C code this small would leave alone. */
static void spoil_registers(void)
{
#if defined(__x86_64__)
    __asm__ volatile(".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n pcmpeqd %%xmm\\n, %%xmm\\n\n.endr" ::
                         : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9",
                           "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
#elif defined(__aarch64__)
    __asm__ volatile(
        ".irp n, 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n movi v\\n\\().16b, 255\n.endr\n"
        ".irp n, 8,9,10,11,12,13,14,15\n mov v\\n\\().d[1], xzr\n.endr" ::
            : "v16", "v17", "v18", "v19", "v20", "v21", "v22", "v23", "v24", "v25", "v26", "v27", "v28",
              "v29", "v30", "v31");
#endif
}

static void receive(ffi_cif *cif, void *returned, void **places, void *user)
{
    const program_symbol *helper = user;
    graft_bits arguments[EVAL_MOST_C_PARAMETERS];
    for (unsigned i = 0; i < cif->nargs; i++) {
        arguments[i] = (graft_bits){0};
        memcpy(&arguments[i], places[i], cif->arg_types[i]->size);
    }
    graft_bits result = helper->builtin->code(helper, arguments);
    if (cif->rtype == &ffi_type_sint32)
        *(ffi_sarg *)returned = result.i32;
    else if (cif->rtype != &ffi_type_void)
        memcpy(returned, &result, cif->rtype->size);
    spoil_registers();
}

static void check_signature(const program_symbol *helper)
{
    const char *wanted = helper->builtin->signature;
    program *program = helper->program;
    text_reader reader =
        text_read(&program->arena, program->module.pointer_type, wanted, strlen(wanted), 1, 1);
    graft_signature signature = text_read_signature(&reader);
    if (!eval_is_same_signature(&signature, &helper->text->helper.signature))
        text_fail(&reader, helper->text->declaration, "the signature of @%s is %s", helper->builtin->name,
                  wanted);
}

void helpers_bind(program_symbol *helper)
{
    arena *arena = &helper->program->arena;
    graft_helper_info *info = &helper->text->helper;
    size_t length = strcspn(info->name, ".");
    for (size_t i = 0; i < sizeof builtins / sizeof *builtins; i++)
        if (!strncmp(builtins[i].name, info->name, length) && !builtins[i].name[length])
            helper->builtin = &builtins[i];
    if (!helper->builtin)
        return;
    if (helper->builtin->signature)
        check_signature(helper);
    helper->interface = ARENA_NEW(arena, eval_interface, 1);
    if (!eval_prepare_interface(helper->interface, &info->signature))
        text_fail(&(text_reader){.arena = arena}, helper->text->declaration,
                  "@mix takes the C convention, and at most %d parameters", EVAL_MOST_C_PARAMETERS);
    void *code;
    helper->closure = ffi_closure_alloc(sizeof(ffi_closure), &code);
    if (!helper->closure ||
        ffi_prep_closure_loc(helper->closure, &helper->interface->cif, receive, helper, code) != FFI_OK)
        arena_fail(arena, GRAFT_ERROR_SYSTEM, "libffi cannot make code for @%.40s", info->name);
    info->address = (graft_address)(uintptr_t)code;
}
