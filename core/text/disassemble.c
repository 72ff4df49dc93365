/* Capstone is opened anew for each listing, so there is no state for threads to share. */
#include "core/text/disassemble.h"
#include "core/text/print.h"

#include <capstone.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <string.h>

#define QUOTED(text) #text
#define LIBRARY_NAME(major) "libcapstone.so." QUOTED(major)

typedef struct architecture {
    const char *target;
    cs_arch arch;
    cs_mode mode;
    size_t unit; /* of an instruction's size */
} architecture;

static const architecture architectures[] = {
    {"x86_64", CS_ARCH_X86, CS_MODE_64, 1},
    {"aarch64", CS_ARCH_ARM64, CS_MODE_ARM, 4},
    {"arm", CS_ARCH_ARM, CS_MODE_ARM, 4},
};

typedef struct capstone {
    __typeof__(cs_open) *open;
    __typeof__(cs_disasm) *disassemble;
    __typeof__(cs_free) *free;
    __typeof__(cs_close) *close;
    csh handle;
} capstone;

/* Returns the number of bytes that it printed. */
static size_t print_one(FILE *out, const capstone *library, const text_listing *listing, size_t offset,
                        size_t unit)
{
    const uint8_t *bytes = listing->code->bytes + offset;
    size_t left = listing->code->info->instruction_size - offset;
    cs_insn *instruction = NULL;
    (void)fprintf(out, "  %6" PRIx64 ":  ", listing->address + offset);
    if (library->disassemble(library->handle, bytes, left, listing->address + offset, 1, &instruction)) {
        size_t size = instruction->size;
        (void)fprintf(out, "%s%s%s\n", instruction->mnemonic, *instruction->op_str ? " " : "",
                      instruction->op_str);
        library->free(instruction, 1);
        return size;
    }
    uint32_t word = 0;
    size_t size = unit <= left ? unit : 1;
    memcpy(&word, bytes, size);
    (void)fprintf(out, size == 1 ? ".byte 0x%02x\n" : ".word 0x%08x\n", word);
    return size;
}

static void print_origin(FILE *out, const text_listing *listing, ir_ref origin)
{
    const ir_function *lowered = listing->code->lowered;
    if (!origin || ir_has(ir_at(lowered, origin)->op, IR_UNPINNED))
        return;
    if (listing->print_position)
        listing->print_position(listing->user, out, lowered->positions[origin]);
    (void)fputs("    ; ", out);
    text_print_instruction(out, lowered, origin);
    (void)fputc('\n', out);
}

static const char *print_listing(FILE *out, void *loaded, const architecture *machine,
                                 const text_listing *listing)
{
    capstone library = {
        .open = (__typeof__(cs_open) *)dlsym(loaded, "cs_open"),
        .disassemble = (__typeof__(cs_disasm) *)dlsym(loaded, "cs_disasm"),
        .free = (__typeof__(cs_free) *)dlsym(loaded, "cs_free"),
        .close = (__typeof__(cs_close) *)dlsym(loaded, "cs_close"),
    };
    if (!library.open || !library.disassemble || !library.free || !library.close ||
        library.open(machine->arch, machine->mode, &library.handle) != CS_ERR_OK)
        return "this Capstone cannot disassemble the target's code";
    const compiled_code *code = listing->code;
    for (size_t offset = 0, next = 0; offset < code->info->instruction_size;) {
        for (; next < code->origin_count && code->origins[next].offset <= offset; next++)
            print_origin(out, listing, code->origins[next].instruction);
        offset += print_one(out, &library, listing, offset, machine->unit);
    }
    library.close(&library.handle);
    return NULL;
}

const char *text_disassemble(FILE *out, const text_listing *listing)
{
    for (size_t i = 0; i < sizeof architectures / sizeof *architectures; i++) {
        if (strcmp(architectures[i].target, listing->target) != 0)
            continue;
        void *loaded = dlopen(LIBRARY_NAME(CS_API_MAJOR), RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
        if (!loaded)
            return "disassembly needs " LIBRARY_NAME(CS_API_MAJOR);
        const char *why_not = print_listing(out, loaded, &architectures[i], listing);
        dlclose(loaded);
        return why_not;
    }
    return "no disassembler knows that target";
}
