/* Runs a program on the evaluator or as native code, and compares what runs did. */
#include "core/eval/lanes.h"
#include "core/text/print.h"
#include "tools/program_symbol.h"

#include <inttypes.h>

enum { MOST_EXITS_KEPT = 1000 };

program_call program_read_call(program *program, text_reader *reader)
{
    text_module *module = &program->module;
    const text_symbol *chosen = NULL;
    if (reader->next->kind == TEXT_SYMBOL && text_is(reader->next + 1, ":")) {
        chosen = text_read_symbol(reader, module);
        if (chosen->kind != TEXT_FUNCTION)
            text_fail(reader, reader->next - 1, "@%.40s is no function", chosen->helper.name);
        reader->next++;
    }
    program_call call = {0};
    for (uint32_t i = 0; i < module->symbols.count; i++) {
        const text_symbol *symbol = module->symbols.items[i];
        if (symbol->kind != TEXT_FUNCTION)
            continue;
        call.function = i;
        if (chosen ? symbol == chosen : !strcmp(symbol->helper.name, "main"))
            break;
    }
    const graft_helper_info *callee = &module->symbols.items[call.function]->helper;
    graft_bits *arguments = ARENA_NEW(&program->arena, graft_bits, callee->signature.parameter_count);
    uint32_t count = 0;
    for (; reader->next->kind > TEXT_NEWLINE && !text_is(reader->next, "->"); count++) {
        if (count == callee->signature.parameter_count)
            text_fail(reader, reader->next, "@%.40s takes only %u argument%s", callee->name, count,
                      count == 1 ? "" : "s");
        arguments[count] = text_read_constant(reader, module, callee->signature.parameters[count]);
        text_accept(reader, ",");
    }
    if (count < callee->signature.parameter_count)
        text_fail(reader, reader->next, "@%.40s needs an %s as argument %u", callee->name,
                  ir_types[callee->signature.parameters[count]].name, count + 1);
    call.arguments = arguments;
    return call;
}

/* Where an object lies depends on which others were made, so a pointer to one shows as the sum of the four
 * i32 there. */
static void show_contents(const program *program, ir_type type, graft_bits *value)
{
    const uint8_t *heap = program->module.memory + PROGRAM_DATA_SIZE;
    uint64_t offset = value->halves[0] - (uintptr_t)heap;
    uint32_t words[4];
    if (type != program->module.pointer_type || offset >= program->allocated)
        return;
    memcpy(words, heap + offset, sizeof words);
    value->halves[0] = words[0] + words[1] + words[2] + words[3];
}

/* The results are made up from the resume point, so that they show whether an exit passes them on. */
static void record_exit(program *program, program_exit exit, const graft_signature *signature,
                        graft_bits *results)
{
    for (uint32_t i = 0; i < signature->result_count; i++) {
        results[i] = (graft_bits){0};
        for (unsigned lane = 0; lane < ir_types[signature->results[i]].lanes; lane++)
            eval_set_lane(&results[i], signature->results[i], lane,
                          0x1020304010203040 + exit.resume % 251 + 7 * i + lane);
    }
    if (program->outcome->exits.count == MOST_EXITS_KEPT)
        return;
    exit.types = arena_copy(&program->arena, exit.types, exit.count);
    graft_bits *values = arena_copy(&program->arena, exit.values, exit.count * sizeof(graft_bits));
    for (uint32_t i = 0; i < exit.count; i++)
        show_contents(program, exit.types[i], &values[i]);
    exit.values = values;
    ARENA_PUSH(&program->arena, program->outcome->exits, exit);
}

static void on_evaluated_exit(void *user, const eval_exit *exit)
{
    record_exit(user, (program_exit){exit->resume, exit->flags, exit->count, exit->types, exit->values},
                exit->signature, exit->results);
}

/* Code does not describe its exits' types. They are needed only for printing, so a like snapshot's
 * will do. */
static void guess_types(const ir_function *function, const code_exit *exit, uint8_t *types)
{
    memset(types, GRAFT_I64, exit->value_count);
    for (ir_ref ref = 1; ref < function->count; ref++) {
        const ir_instruction *snapshot = ir_at(function, ref);
        if (snapshot->op != IR_SNAPSHOT || ir_resume_point(snapshot) != exit->resume ||
            ir_list_count(function, snapshot->a) != exit->value_count)
            continue;
        for (uint32_t i = 0; i < exit->value_count; i++)
            types[i] = ir_type_of(function, ir_list_items(function, snapshot->a)[i]);
        return;
    }
}

void program_handle_exit(void *user, code_exit_state *state)
{
    const program_symbol *function = user;
    const code_exit *exit = &function->code.info->exits[state->exit];
    graft_bits values[exit->value_count + 1];
    uint8_t types[exit->value_count + 1];
    code_exit_values(function->code.info, state, values);
    guess_types(function->text->function, exit, types);
    record_exit(function->program,
                (program_exit){exit->resume, exit->flags, exit->value_count, types, values},
                &function->text->helper.signature, state->results);
}

static bool owns(void *user, uint64_t address, size_t size)
{
    const program *program = user;
    uint64_t in_heap = address - ((uintptr_t)program->module.memory + PROGRAM_DATA_SIZE);
    const text_symbol *symbol = text_symbol_at(&program->module, address);
    if (symbol)
        return address + size <= (uintptr_t)symbol->address + symbol->size;
    return in_heap < program->allocated && size <= program->allocated - in_heap;
}

/* What a symbol's slot holds: the address of its code, or if that does not fit, the slot's own. */
static uint64_t slot_contents(const program *program, const text_symbol *symbol)
{
    uint64_t address = (uintptr_t)symbol->helper.address;
    return address <= ir_lane_mask(program->module.pointer_type) ? address : (uintptr_t)symbol->address;
}

/* Only the text's own helpers and those of lowering are ever called, whatever address the text computes. */
static const ir_function *resolve(void *user, const graft_helper_info *helper, uint64_t *address)
{
    const program *program = user;
    bool is_from_text = false;
    for (uint32_t i = 0; i < program->module.symbols.count; i++) {
        const text_symbol *symbol = program->symbols[i].text;
        is_from_text |= helper == &symbol->helper;
        if (symbol->kind == TEXT_DATA ||
            (*address != (uintptr_t)symbol->helper.address && *address != slot_contents(program, symbol)))
            continue;
        bool is_callable = program->symbols[i].closure &&
                           eval_is_same_signature(&helper->signature, &symbol->helper.signature);
        *address = is_callable ? (uintptr_t)symbol->helper.address : 0;
        return program->functions[program->running][i];
    }
    if (is_from_text)
        *address = 0;
    return NULL;
}

static void reset_memory(program *program)
{
    memset(program->module.memory, 0, program->module.memory_used);
    for (uint32_t i = 0; i < program->module.symbols.count; i++) {
        const text_symbol *symbol = program->symbols[i].text;
        uint64_t contents = slot_contents(program, symbol);
        if (symbol->kind != TEXT_DATA)
            memcpy(symbol->address, &contents, symbol->size);
        else if (symbol->initial_size)
            memcpy(symbol->address, symbol->initial, symbol->initial_size);
    }
    program->allocated = 0;
}

typedef struct request {
    const program_call *call;
    bool is_reference;
} request;

static void evaluate(program *program, const request *request)
{
    outcome *outcome = program->outcome;
    uint8_t *stack = program->module.memory + PROGRAM_DATA_SIZE + PROGRAM_HEAP_SIZE;
    eval_machine machine = {.user = program,
                            .owns = owns,
                            .resolve = resolve,
                            .exit = on_evaluated_exit,
                            .stack = stack,
                            .stack_states = stack + PROGRAM_STACK_SIZE,
                            .stack_size = PROGRAM_STACK_SIZE,
                            .steps = program->most_steps ? program->most_steps : UINT64_MAX,
                            .marks_nans = request->is_reference};
    program->machine = &machine;
    if (eval_function(&machine, program->functions[program->running][request->call->function],
                      request->call->arguments, outcome->results))
        outcome->failure = arena_string(&program->arena, machine.cause);
    outcome->is_undefined = machine.status == EVAL_UNDEFINED;
    outcome->is_loose = machine.is_loose;
    program->machine = NULL;
}

static void execute(program *program, const program_call *call)
{
    program_symbol *function = &program->symbols[call->function];
    const graft_signature *signature = program->outcome->signature;
    if (!program->target.is_native)
        arena_fail(&program->arena, GRAFT_ERROR_UNSUPPORTED, "this machine cannot run %s code",
                   program->target.name);
    for (uint32_t i = 0; i < program->module.symbols.count; i++)
        if (program->symbols[i].text->kind == TEXT_HELPER && !program->symbols[i].closure)
            arena_fail(&program->arena, GRAFT_ERROR_UNSUPPORTED, "the helper @%.40s has no code to run",
                       program->symbols[i].text->helper.name);
    if (eval_call_c(function->text->helper.address, signature, call->arguments, program->outcome->results))
        return;
    graft_bits *values =
        ARENA_NEW(&program->arena, graft_bits, signature->parameter_count + signature->result_count);
    memcpy(values, call->arguments, signature->parameter_count * sizeof *values);
    const uint8_t pointer_type = GRAFT_PTR;
    eval_call_c(program_entry(function), &(graft_signature){GRAFT_C, 0, 1, 0, &pointer_type, NULL},
                &(graft_bits){.pointer = values}, NULL);
    program->outcome->results = values + signature->parameter_count;
}

static void run(program *program, void *user)
{
    const request *request = user;
    outcome *outcome = program->outcome;
    outcome->results = ARENA_NEW(&program->arena, graft_bits, outcome->signature->result_count);
    reset_memory(program);
    if (program->running == STAGE_CODE)
        execute(program, request->call);
    else
        evaluate(program, request);
    outcome->memory = arena_copy(&program->arena, program->module.memory, program->module.memory_used);
}

outcome program_run(program *program, stage stage, const program_call *call, bool is_reference)
{
    outcome outcome = {.signature = &program->symbols[call->function].text->helper.signature};
    program->outcome = &outcome;
    program->running = stage;
    if (!program_try(program, run, &(request){call, is_reference}))
        outcome.failure = program->arena.message;
    program->outcome = NULL;
    program->machine = NULL;
    return outcome;
}

static void print_values(FILE *out, const uint8_t *types, const graft_bits *values, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        (void)fputs(i ? ", " : "", out);
        text_print_value(out, types[i], &values[i]);
    }
}

void outcome_print(FILE *out, const outcome *outcome)
{
    if (outcome->failure) {
        (void)fputs(outcome->failure, out);
    } else if (outcome->exits.count) {
        const program_exit *exit = &outcome->exits.items[0];
        (void)fprintf(out, "exit %" PRIu64 "%s", exit->resume, exit->count ? ": " : "");
        print_values(out, exit->types, exit->values, exit->count);
    } else {
        print_values(out, outcome->signature->results, outcome->results, outcome->signature->result_count);
    }
}

/* Returns the first value that differs, counting from 1, or 0. */
static uint32_t first_difference(const uint8_t *types, const graft_bits *wanted, const graft_bits *found,
                                 uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        unsigned size = ir_types[types[i]].size;
        if (!eval_agrees(types[i], &wanted[i], &found[i]) ||
            memcmp(wanted[i].bytes + size, found[i].bytes + size, sizeof(graft_bits) - size) != 0)
            return i + 1;
    }
    return 0;
}

static char difference[120];

static const char *exit_difference(const outcome *reference, const outcome *found)
{
    if (reference->exits.count != found->exits.count)
        return "the number of exits differs";
    for (uint32_t i = 0; i < reference->exits.count; i++) {
        const program_exit *wanted = &reference->exits.items[i], *taken = &found->exits.items[i];
        /* The optimiser may add GRAFT_FATAL. */
        if (wanted->resume != taken->resume ||
            (wanted->flags | GRAFT_FATAL) != (taken->flags | GRAFT_FATAL) || wanted->count != taken->count)
            return "another exit is taken";
        uint32_t value = first_difference(wanted->types, wanted->values, taken->values, wanted->count);
        if (value) {
            (void)snprintf(difference, sizeof difference, "value %u of exit %" PRIu64 " differs", value,
                           wanted->resume);
            return difference;
        }
    }
    return NULL;
}

static const char *memory_difference(const program *program, const outcome *reference, const outcome *found)
{
    for (uint32_t i = 0; i < program->module.symbols.count; i++) {
        const text_symbol *symbol = program->symbols[i].text;
        const uint8_t *wanted = reference->memory + (symbol->address - program->module.memory);
        const uint8_t *written = found->memory + (symbol->address - program->module.memory);
        /* The gap after the data counts too. */
        for (uint32_t byte = 0; symbol->kind == TEXT_DATA && byte < symbol->size + 16; byte++) {
            if (wanted[byte] == written[byte])
                continue;
            (void)snprintf(difference, sizeof difference, "byte %u of @%.40s is %u, not %u", byte,
                           symbol->helper.name, written[byte], wanted[byte]);
            return difference;
        }
    }
    return NULL;
}

const char *outcome_difference(const program *program, const outcome *reference, const outcome *found)
{
    if (found->failure)
        return found->failure;
    const char *in_exits = exit_difference(reference, found);
    if (in_exits)
        return in_exits;
    uint32_t result = first_difference(reference->signature->results, reference->results, found->results,
                                       reference->signature->result_count);
    if (result) {
        (void)snprintf(difference, sizeof difference, "result %u differs", result);
        return difference;
    }
    return reference->calls != found->calls ? "helpers are called differently"
                                            : memory_difference(program, reference, found);
}
