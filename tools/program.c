/* Loads a program, takes it through the stages and prints them. run.c runs them. */
#include "core/builder/builder.h"
#include "core/opt/opt.h"
#include "core/text/disassemble.h"
#include "core/text/print.h"
#include "tools/program_symbol.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>

const char *const stage_names[STAGE_COUNT] = {"ir", "opt", "lower", "asm"};

stage stage_named(const char *name)
{
    stage stage = STAGE_INPUT;
    while (stage < STAGE_COUNT && strcmp(name, stage_names[stage]) != 0)
        stage++;
    return stage;
}

static sigjmp_buf *volatile crash_escape;
static unsigned most_seconds;

static void on_crash(int number)
{
    if (crash_escape)
        siglongjmp(*crash_escape, number);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

void program_catch_crashes(unsigned seconds)
{
    static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGVTALRM};
    static char spare_stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaction(signals[i],
                  &(struct sigaction){.sa_handler = on_crash, .sa_flags = SA_ONSTACK | SA_NODEFER}, NULL);
    most_seconds = seconds;
}

static void set_timer(unsigned seconds)
{
    if (most_seconds)
        setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_sec = (time_t)seconds}, NULL);
}

static bool try_in_arena(program *program, void (*work)(struct program *program, void *user), void *user)
{
    jmp_buf escape;
    if (!ARENA_TRY(&program->arena, escape))
        return false;
    work(program, user);
    return true;
}

bool program_try(program *program, void (*work)(struct program *program, void *user), void *user)
{
    sigjmp_buf escape;
    volatile bool is_done = false;
    int caught = sigsetjmp(escape, 0);
    if (!caught) {
        crash_escape = &escape;
        set_timer(most_seconds);
        is_done = try_in_arena(program, work, user);
    }
    set_timer(0);
    crash_escape = NULL;
    program->arena.escape = NULL;
    if (caught) {
        program->arena.error = GRAFT_ERROR_INTERNAL;
        (void)snprintf(program->arena.message, sizeof program->arena.message, "%s%s",
                       caught == SIGVTALRM ? "did not finish in time" : "crashed: ",
                       caught == SIGVTALRM ? "" : strsignal(caught));
    }
    return is_done;
}

/* One mapping for each width of pointer, at the same address in every process that has it free, so that code
 * is the same from run to run. Wide pointers get an address that needs their width. */
static uint8_t *shared_memory(arena *arena, ir_type pointer_type)
{
    static uint8_t *mappings[2];
    const size_t size = PROGRAM_DATA_SIZE + PROGRAM_HEAP_SIZE + 2 * PROGRAM_STACK_SIZE;
    bool is_wide = pointer_type == GRAFT_I64;
    if (mappings[is_wide])
        return mappings[is_wide];
    void *wish = (void *)(uintptr_t)(is_wide ? 0x234567890000 : 0x23450000);
    void *memory =
        mmap(wish, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        arena_fail(arena, GRAFT_ERROR_MEMORY, "out of memory");
    if ((uint64_t)(uintptr_t)memory + size - 1 > ir_lane_mask(pointer_type)) {
        munmap(memory, size);
        arena_fail(arena, GRAFT_ERROR_SYSTEM, "no memory is free that 32-bit pointers can reach");
    }
    return mappings[is_wide] = memory;
}

typedef struct source {
    const char *text;
    size_t length;
} source;

static void load(program *program, void *user)
{
    const source *source = user;
    text_module *module = &program->module;
    module->pointer_type = program->target.pointer_type;
    module->memory = shared_memory(&program->arena, module->pointer_type);
    module->memory_size = PROGRAM_DATA_SIZE;
    program->code_memory.limit = SIZE_MAX;
    text_parse(&program->arena, module, source->text, source->length);
    program->symbols = ARENA_NEW(&program->arena, program_symbol, module->symbols.count);
    for (unsigned stage = STAGE_INPUT; stage < STAGE_CODE; stage++)
        program->functions[stage] = ARENA_NEW(&program->arena, ir_function *, module->symbols.count);
    for (uint32_t i = 0; i < module->symbols.count; i++) {
        program->symbols[i] = (program_symbol){.program = program, .text = module->symbols.items[i]};
        program->functions[STAGE_INPUT][i] = module->symbols.items[i]->function;
        if (module->symbols.items[i]->kind == TEXT_HELPER)
            helpers_bind(&program->symbols[i]);
    }
}

bool program_load(program *program, const char *text, size_t length)
{
    return program_try(program, load, &(source){text, length});
}

void program_free(program *program)
{
    for (uint32_t i = 0; program->symbols && i < program->module.symbols.count; i++)
        if (program->symbols[i].closure)
            ffi_closure_free(program->symbols[i].closure);
    code_memory_free(&program->code_memory);
    arena_free(&program->arena);
}

static void note_rule(void *user, const char *rule)
{
    program *program = user;
    ARENA_PUSH(&program->arena, program->rules, arena_string(&program->arena, rule));
}

static compile_options options_for(program_symbol *symbol)
{
    program *program = symbol->program;
    return (compile_options){.target = &program->target,
                             .disabled_passes = program->disabled_passes,
                             .verify = !program->is_hasty,
                             .listing = !program->is_hasty,
                             .exit_handler = program_handle_exit,
                             .exit_user = symbol,
                             .note = note_rule,
                             .user = program};
}

static graft_address publish(program *program, const compiled_code *code)
{
    void *address;
    graft_error error = code_publish(&program->code_memory, code->bytes, code->info->size, &address);
    if (error)
        arena_fail(&program->arena, error, "cannot get executable memory");
    return (graft_address)(uintptr_t)address;
}

static graft_address make_entry(program_symbol *symbol)
{
    program *program = symbol->program;
    const graft_signature *inner = &symbol->text->helper.signature;
    const uint8_t pointer_type = program->module.pointer_type;
    ir_function *function = ir_function_new(
        &program->arena, "entry", &(graft_signature){GRAFT_C, 0, 1, 0, &pointer_type, NULL}, pointer_type);
    ir_builder *b = ir_builder_new(function, IR_BUILD_RAW);
    ir_ref values = ir_add_parameter(b, IR_ENTRY, pointer_type);
    ir_ref *arguments = ARENA_NEW(&program->arena, ir_ref, inner->parameter_count);
    ir_ref *results = ARENA_NEW(&program->arena, ir_ref, inner->result_count);
    for (uint32_t i = 0; i < inner->parameter_count; i++)
        arguments[i] =
            ir_load(b, inner->parameters[i], values, (int32_t)(i * sizeof(graft_bits)), GRAFT_ALIAS_ALL, 0);
    ir_call_with(b,
                 &(ir_call_site){&symbol->text->helper, 0, arguments, inner->parameter_count,
                                 inner->result_count, inner->results},
                 results);
    for (uint32_t i = 0; i < inner->result_count; i++)
        ir_store(b, values, (int32_t)((inner->parameter_count + i) * sizeof(graft_bits)), results[i],
                 GRAFT_ALIAS_ALL, 0);
    ir_return(b, NULL, 0);
    ir_builder_finish(b);
    compile_options options = {.target = &program->target, .verify = !program->is_hasty};
    compiled_code code = compile(function, &options);
    return publish(program, &code);
}

static void advance(program_symbol *symbol, stage to)
{
    program *program = symbol->program;
    size_t index = (size_t)(symbol - program->symbols);
    ir_function *input = program->functions[STAGE_INPUT][index];
    compile_options options = options_for(symbol);
    if (to == STAGE_OPT) {
        if (!program->is_hasty) /* lowering optimises for itself */
            program->functions[to][index] = compile_optimise(input, &options);
    } else if (to == STAGE_LOWER) {
        program->functions[to][index] = compile_lower(input, &options);
    } else {
        symbol->code = compile_lowered(program->functions[STAGE_LOWER][index], &options);
        if (!program->target.is_native)
            return;
        symbol->text->helper.address = publish(program, &symbol->code);
    }
}

static void prepare_next(program *program, void *user)
{
    (void)user;
    for (uint32_t i = 0; i < program->module.symbols.count; i++)
        if (program->symbols[i].text->kind == TEXT_FUNCTION)
            advance(&program->symbols[i], program->prepared + 1);
    program->prepared++;
}

bool program_prepare(program *program, stage stage)
{
    while (program->prepared < stage)
        if (!program_try(program, prepare_next, NULL))
            return false;
    return true;
}

graft_address program_entry(program_symbol *function)
{
    if (!function->entry)
        function->entry = make_entry(function);
    return function->entry;
}

typedef struct printing {
    FILE *out;
    stage stage;
    bool annotates;
} printing;

static void print(program *program, void *user)
{
    const printing *job = user;
    if (job->stage != STAGE_CODE) {
        text_print_module(job->out, &program->module, program->functions[job->stage]);
        for (uint32_t i = 0; job->stage == STAGE_LOWER && i < program->rules.count; i++)
            (void)fprintf(job->out, "; rule: %s\n", program->rules.items[i]);
        return;
    }
    for (uint32_t i = 0; i < program->module.symbols.count; i++) {
        const program_symbol *symbol = &program->symbols[i];
        if (symbol->text->kind != TEXT_FUNCTION)
            continue;
        text_print_symbol(job->out, symbol->text->helper.name);
        (void)fputs(":\n", job->out);
        compiled_code code = symbol->code;
        if (!job->annotates)
            code.origin_count = 0;
        const char *why_not =
            text_disassemble(job->out, &(text_listing){program->target.name, &code, 0, NULL, NULL});
        if (why_not)
            arena_fail(&program->arena, GRAFT_ERROR_SYSTEM, "%s", why_not);
    }
}

bool program_print(program *program, FILE *out, stage stage, bool annotates)
{
    return program_try(program, print, &(printing){out, stage, annotates});
}

char *program_read_file(const char *path, size_t *length)
{
    FILE *in = strcmp(path, "-") ? fopen(path, "rb") : stdin;
    char *text = NULL, block[1 << 14];
    FILE *copy = in ? open_memstream(&text, length) : NULL;
    bool is_whole = copy;
    for (size_t size; is_whole && (size = fread(block, 1, sizeof block, in));)
        is_whole = fwrite(block, 1, size, copy) == size;
    is_whole = is_whole && !ferror(in);
    int cause = errno;
    if (copy && fclose(copy))
        is_whole = false;
    if (in && in != stdin)
        (void)fclose(in);
    if (!is_whole)
        free(text);
    errno = cause;
    return is_whole ? text : NULL;
}
