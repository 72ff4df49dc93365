/* Finds functions' names. The name section is read only here, when a name is first wanted:
 * a fault in it costs the names, and never the module. */
#include "hosts/wasm/vm/names.h"

#include "hosts/wasm/vm/reader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SUBSECTION_FUNCTIONS = 1 };

wasm_label wasm_printable(wasm_bytes name)
{
    wasm_label label = {{0}};
    size_t used = 0, room = sizeof label.text - 12;
    for (uint32_t i = 0; i < name.size; i++) {
        uint8_t byte = name.bytes[i];
        bool continues_character = (byte & 0xc0) == 0x80;
        if (used >= room + (continues_character ? 3 : 0)) {
            memcpy(label.text + used, "...", 4);
            break;
        }
        if (byte < 0x20 || byte == 0x7f)
            used += (size_t)snprintf(label.text + used, 5, "\\x%02x", byte);
        else
            label.text[used++] = (char)byte;
    }
    return label;
}

static void read_names(wasm_reader *reader, const wasm_module *module, wasm_bytes *names)
{
    while (wasm_read_byte(reader) != SUBSECTION_FUNCTIONS)
        wasm_read_bytes(reader, wasm_read_u32(reader));
    wasm_read_u32(reader);
    for (uint32_t count = wasm_read_u32(reader); count; count--) {
        uint32_t index = wasm_read_index(reader, module->counts[WASM_KIND_FUNCTION], "function");
        names[index] = wasm_read_name(reader);
    }
}

static void gather_names(const wasm_module *module, wasm_bytes *names)
{
    for (uint32_t i = 0; i < module->export_count; i++)
        if (module->exports[i].kind == WASM_KIND_FUNCTION)
            names[module->exports[i].index] = module->exports[i].name;
    wasm_error ignored;
    wasm_refusal refusal = {.file = module->file.bytes, .error = &ignored};
    const wasm_bytes *section = &module->name_section;
    if (!section->size)
        return;
    if (!setjmp(refusal.escape))
        read_names(&(wasm_reader){section->bytes, section->bytes + section->size, &refusal}, module, names);
}

wasm_label wasm_function_name(const wasm_function *function)
{
    wasm_instance *instance = function->instance;
    if (!instance->names) {
        instance->names = calloc(instance->module->counts[WASM_KIND_FUNCTION], sizeof *instance->names);
        if (instance->names)
            gather_names(instance->module, instance->names);
    }
    if (instance->names && instance->names[function->index].size)
        return wasm_printable(instance->names[function->index]);
    wasm_label label;
    snprintf(label.text, sizeof label.text, "function[%u]", function->index);
    return label;
}
