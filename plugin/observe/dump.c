/* Prints IR, and disassembly with the source line and the IR that each instruction came from. */
#include "plugin/observe/dump.h"
#include "core/text/disassemble.h"
#include "core/text/print.h"
#include "plugin/code.h"
#include "plugin/region/table.h"
#include "plugin/settings.h"

static void print_stage(void *user, const char *stage, const ir_function *function)
{
    (void)user;
    unsigned bit = strcmp(stage, "ir") == 0 ? DUMP_IR : strcmp(stage, "opt") == 0 ? DUMP_OPT : DUMP_LOWER;
    if (!(settings.dump & bit))
        return;
    fprintf(stderr, "; ---- %s %s\n", stage, function->name);
    text_print(stderr, function);
}

static void print_rule(void *user, const char *rule)
{
    (void)user;
    fprintf(stderr, "; rule %s\n", rule);
}

void dump_before_compiling(const ir_function *function, compile_options *options)
{
    print_stage(NULL, "ir", function);
    options->dump = print_stage;
    options->note = settings.dump & DUMP_LOWER ? print_rule : NULL;
}

typedef struct annotator {
    const graft_code *code;
    const compiled_code *compiled;
    uint32_t next_origin;
    char place[PLACE_NAME_SIZE];
} annotator;

static void annotate(void *user, FILE *out, size_t offset)
{
    annotator *a = user;
    const compiled_code *compiled = a->compiled;
    while (a->next_origin < compiled->origin_count && compiled->origins[a->next_origin].offset <= offset) {
        ir_ref origin = compiled->origins[a->next_origin++].instruction;
        if (!origin)
            continue;
        if (a->code->region && !ir_has(ir_at(compiled->lowered, origin)->op, IR_FLOATS)) {
            char place[PLACE_NAME_SIZE];
            region_name_position(a->code->region, compiled->lowered->positions[origin], place);
            if (strcmp(place, a->place) != 0)
                fprintf(out, "; %s\n", (char *)memcpy(a->place, place, sizeof place));
        }
        fputs("    ; ", out);
        text_print_instruction(out, compiled->lowered, origin);
        fputc('\n', out);
    }
}

void dump_published(const graft_code *code, const compiled_code *compiled)
{
    if (settings.dump)
        fprintf(stderr, "; compiled %s%s: %u instructions built, %u lowered, %u bytes\n", code->name,
                code->is_thrifty ? " thriftily" : "", code->ir_size, compiled->lowered->count,
                code->info->size);
    if (!(settings.dump & DUMP_ASM))
        return;
    fprintf(stderr, "; ---- asm %s, %u bytes\n", code->name, code->info->size);
    annotator a = {.code = code, .compiled = compiled};
    const char *why_not = text_disassemble(stderr, &(text_listing){settings.target.name, compiled->bytes,
                                                                   code->info->instruction_size,
                                                                   (uintptr_t)code->address, annotate, &a});
    if (why_not)
        fprintf(stderr, "graft: cannot disassemble: %s\n", why_not);
}
