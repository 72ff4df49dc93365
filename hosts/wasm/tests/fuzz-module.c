/* The libFuzzer entry for modules: decodes and validates any bytes, and prepares every function of what is
 * accepted. Running it is left to random-modules, whose programs are known to end. */
#include "hosts/wasm/vm/code.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void check_code(const wasm_code *code)
{
    if (!wasm_ends_flow(code->instructions[code->count - 1].opcode))
        abort();
    for (uint32_t i = 0; i < code->count; i++) {
        const wasm_instruction *instruction = &code->instructions[i];
        if (wasm_is_branch(instruction) && i + instruction->c >= code->count)
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    wasm_error error;
    wasm_module *module = wasm_module_load(bytes, size, &error);
    if (!module) {
        if (!strstr(error.message, "offset"))
            abort();
        return 0;
    }
    for (uint32_t i = module->imported[WASM_KIND_FUNCTION]; i < module->counts[WASM_KIND_FUNCTION]; i++) {
        wasm_code code;
        if (wasm_prepare(module, i, &code))
            check_code(&code);
        wasm_code_free(&code);
    }
    wasm_module_free(module);
    return 0;
}
