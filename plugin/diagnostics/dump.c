/* Prints IR, and disassembly with the source line and the IR that each instruction came from. */
#include "plugin/diagnostics/dump.h"
#include "core/text/disassemble.h"
#include "core/text/print.h"
#include "plugin/base/settings.h"
#include "plugin/run/code.h"
#include "plugin/run/region_table.h"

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
    const region_table *region;
    char place[PLACE_NAME_SIZE];
} annotator;

static void print_place(void *user, FILE *out, uint32_t position)
{
    annotator *a = user;
    char place[PLACE_NAME_SIZE];
    region_name_position(a->region, position, place);
    if (strcmp(place, a->place) != 0)
        fprintf(out, "; %s\n", (char *)memcpy(a->place, place, sizeof place));
}

void dump_published(const graft_code *code, const compiled_code *compiled)
{
    if (settings.dump)
        fprintf(stderr, "; compiled %s%s: %u instructions built, %u lowered, %u bytes\n", code->name,
                code->is_baseline || code->is_one_pass ? " as baseline" : "", code->ir_size,
                compiled->lowered->count, code->info->size);
    if (!(settings.dump & DUMP_ASM))
        return;
    fprintf(stderr, "; ---- asm %s, %u bytes\n", code->name, code->info->size);
    text_listing listing = {settings.target.name, compiled, (uintptr_t)code->address,
                            code->region ? print_place : NULL, &(annotator){.region = code->region}};
    const char *why_not = text_disassemble(stderr, &listing);
    if (why_not)
        fprintf(stderr, "graft: cannot disassemble: %s\n", why_not);
}
