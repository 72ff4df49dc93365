/* Compiles every function of a WASI module, whole, and runs none: compile-all MODULE.wasm [MOST_LEFT_OUT] */
#include "hosts/wasm/api/file.h"
#include "hosts/wasm/attach/attach.h"
#include "hosts/wasm/wasi/wasi.h"

#include <stdio.h>
#include <stdlib.h>

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "compile-all: %s\n", what);
        exit(1);
    }
}

int main(int count, char **words)
{
    wasm_file file;
    wasm_error error;
    wasm_instance *instance;
    require((count == 2 || count == 3) && wasm_file_read(&file, words[1]), "name one readable module");
    const wasm_module *module = wasm_module_load(file.bytes, file.size, &error);
    require(module, error.message);
    wasm_store *store =
        wasm_store_create((wasm_store_limits){.max_memory = UINT64_MAX, .owns_process = true});
    wasi_system *system = wasi_new(words + 1, words + count);
    require(store && system, "out of memory");
    wasm_adapter_attach(store, words[1]);
    require(wasm_instantiate(store, module, wasi_resolve, system, &instance, &error) == WASM_RETURNED,
            "it does not start");
    unsigned long left_out = 0;
    for (uint32_t i = module->imported[WASM_KIND_FUNCTION]; i < module->counts[WASM_KIND_FUNCTION]; i++)
        left_out += !wasm_adapter_compile(instance->functions[i]);
    require(left_out <= (count == 3 ? strtoul(words[2], NULL, 10) : 0), "too many functions do not compile");
    wasm_adapter_detach(store);
    return 0;
}
