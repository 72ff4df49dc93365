/* Any bytes as IR text. They are refused with a line and a column, or they print to text that parses,
 * evaluate without harm, and compile for every target without an internal error. Native code is never run. */
#include "tests/fuzz/target.h"
#include "tools/program.h"

#include <stdlib.h>

enum { MOST_STEPS = 2000, MOST_DATA = 1 << 16 };

unsigned long fuzz_inputs_compiled;

static void require(bool holds, const char *what, const program *program)
{
    if (holds)
        return;
    (void)fprintf(stderr, "%s (%s): %s\n", what, program->target.name, program->arena.message);
    abort();
}

static void reread(program *original)
{
    program copy = {.target = original->target};
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    require(out && program_print(original, out, STAGE_INPUT, false) && !fclose(out), "cannot print",
            original);
    require(program_load(&copy, text, length), "the printed text does not parse", &copy);
    program_free(&copy);
    free(text);
}

static void evaluate_all(program *program)
{
    static const graft_bits zeros[1000];
    for (uint32_t i = 0; i < program->module.symbols.count && program->module.memory_used < MOST_DATA; i++)
        if (program->module.symbols.items[i]->kind == TEXT_FUNCTION)
            program_run(program, STAGE_INPUT, &(program_call){i, zeros}, true);
}

/* Opcodes of lowering and split signatures are the core's own, so it need not compile them as input. */
static bool is_lowered(const program *program)
{
    for (uint32_t i = 0; i < program->module.symbols.count; i++) {
        const ir_function *function = program->module.symbols.items[i]->function;
        for (ir_ref ref = 0; function && ref < function->count; ref++)
            if (function->is_split || ir_at(function, ref)->op >= IR_VARIABLE)
                return true;
    }
    return false;
}

static void try_target(const char *name, const uint8_t *data, size_t size)
{
    program program = {.most_steps = MOST_STEPS};
    require(!target_init(&program.target, name, NULL), "no target", &program);
    if (program_load(&program, (const char *)data, size)) {
        reread(&program);
        evaluate_all(&program);
        bool is_compiled = !is_lowered(&program) && program_prepare(&program, STAGE_CODE);
        graft_error error = program.arena.error;
        require(is_compiled || is_lowered(&program) || error == GRAFT_ERROR_LIMIT ||
                    error == GRAFT_ERROR_UNSUPPORTED || strstr(program.arena.message, "pinned"),
                "verified text does not compile", &program);
        fuzz_inputs_compiled += is_compiled;
    } else {
        unsigned line, column;
        require(sscanf(program.arena.message, "%9u:%9u: ", &line, &column) == 2 ||
                    program.arena.error == GRAFT_ERROR_LIMIT,
                "an error has no place", &program);
    }
    program_free(&program);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (const target_family *const *family = target_families; *family; family++)
        try_target((*family)->name, data, size);
    return 0;
}
