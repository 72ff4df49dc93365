/* Declarations. All are read before any function's body, so that a body may name what comes after it. */
#include "core/text/parse.h"

#include "core/text/print.h"

enum { SYMBOL_ALIGNMENT = 16, MOST_PASSED = 1000 };

graft_signature text_read_signature(text_reader *reader)
{
    ARENA_ARRAY(uint8_t) parameters = {0}, results = {0};
    const text_token *start = reader->next;
    text_expect(reader, "(");
    while (text_more(reader, parameters.count, ")")) {
        if (reader->next->kind == TEXT_WORD && text_is(reader->next + 1, ":"))
            reader->next += 2;
        ARENA_PUSH(reader->arena, parameters, text_read_type(reader));
    }
    if (text_accept(reader, "->")) {
        do
            ARENA_PUSH(reader->arena, results, text_read_type(reader));
        while (text_accept(reader, ","));
    }
    if (parameters.count > MOST_PASSED || results.count > MOST_PASSED)
        text_fail(reader, start, "a signature has at most %d parameters, and as many results", MOST_PASSED);
    graft_signature signature = {GRAFT_C,      0, parameters.count, results.count, parameters.items,
                                 results.items};
    if (text_accept(reader, "native"))
        signature.convention = GRAFT_NATIVE;
    if (text_accept(reader, "pinned"))
        signature.pinned = text_read_unsigned(reader, 2);
    return signature;
}

static void read_helper(text_reader *reader, graft_helper_info *helper)
{
    helper->signature = text_read_signature(reader);
    for (;;) {
        if (text_accept(reader, "reads"))
            helper->reads = text_read_aliases(reader);
        else if (text_accept(reader, "writes"))
            helper->writes = text_read_aliases(reader);
        else if (!text_accept_flag(reader, text_helper_flags, &helper->flags))
            break;
    }
}

/* "64 = i32 1, 2, f64 0.5": each type holds until the next. */
static void read_data(text_reader *reader, text_symbol *symbol)
{
    ARENA_ARRAY(uint8_t) bytes = {0};
    symbol->size = text_read_unsigned(reader, UINT32_MAX);
    if (!text_accept(reader, "="))
        return;
    ir_type type = text_read_type(reader);
    do {
        if (reader->next->kind == TEXT_WORD)
            type = text_read_type(reader);
        if (ir_types[type].size > symbol->size - bytes.count)
            text_fail(reader, reader->next, "the values take more than the data's %u bytes", symbol->size);
        graft_bits value = text_read_value(reader, type);
        for (unsigned i = 0; i < ir_types[type].size; i++)
            ARENA_PUSH(reader->arena, bytes, value.bytes[i]);
    } while (text_accept(reader, ","));
    symbol->initial = bytes.items;
    symbol->initial_size = bytes.count;
}

static void read_function_head(text_reader *reader, text_symbol *symbol)
{
    graft_helper_info *helper = &symbol->helper;
    helper->signature = text_read_signature(reader);
    helper->reads = helper->writes = GRAFT_ALIAS_ALL;
    symbol->function = ir_function_new(reader->arena, helper->name, &helper->signature, reader->pointer_type);
    symbol->function->is_split = text_accept(reader, "split");
    symbol->function->no_vector_nan = text_accept(reader, "no_vector_nan");
    if (text_accept(reader, "cse_limit"))
        symbol->function->cse_limit = text_read_unsigned(reader, UINT32_MAX);
    text_expect(reader, "{");
    text_end_line(reader);
}

static bool are_same_tokens(const text_token *a, const text_token *b)
{
    for (; a->kind == b->kind && !strcmp(a->text, b->text); a++, b++)
        if (a->kind == TEXT_NEWLINE)
            return true;
    return false;
}

/* Symbols lie apart, so that an access just past one is seen to be outside all. */
static void add_symbol(const text_reader *reader, text_module *module, text_symbol *symbol)
{
    uint32_t *number = text_named(reader->arena, &module->names, symbol->helper.name);
    if (*number) {
        /* Each function of a dump repeats the helpers that it calls. */
        const text_token *first = module->symbols.items[*number - 1]->declaration;
        if (symbol->kind == TEXT_HELPER && are_same_tokens(first - 1, symbol->declaration - 1))
            return;
        text_fail(reader, symbol->declaration, "@%.40s is already declared, on line %u", first->text,
                  first->line);
    }
    uint64_t room = ((uint64_t)symbol->size + 2 * SYMBOL_ALIGNMENT - 1) / SYMBOL_ALIGNMENT * SYMBOL_ALIGNMENT;
    if (room > module->memory_size - module->memory_used)
        text_fail(reader, symbol->declaration, "all data together may take at most %zu bytes",
                  module->memory_size);
    symbol->address = module->memory + module->memory_used;
    symbol->helper.address = (graft_address)(uintptr_t)symbol->address;
    module->memory_used += room;
    ARENA_PUSH(reader->arena, module->symbols, symbol);
    *number = module->symbols.count;
}

/* Returns the first token of a function's body, or NULL for anything else. */
static const text_token *read_declaration(text_reader *reader, text_module *module)
{
    text_symbol *symbol = ARENA_NEW(reader->arena, text_symbol, 1);
    const text_token *body = NULL;
    if (text_accept(reader, "function"))
        symbol->kind = TEXT_FUNCTION;
    else if (text_accept(reader, "helper"))
        symbol->kind = TEXT_HELPER;
    else if (!text_accept(reader, "data"))
        text_unexpected(reader, "'function', 'helper' or 'data'");
    symbol->declaration = text_take(reader, TEXT_SYMBOL, "a name that begins with '@'");
    symbol->helper = (graft_helper_info){.size = sizeof symbol->helper, .name = symbol->declaration->text};
    symbol->size = ir_types[module->pointer_type].size;
    if (symbol->kind == TEXT_DATA) {
        read_data(reader, symbol);
    } else if (symbol->kind == TEXT_HELPER) {
        read_helper(reader, &symbol->helper);
    } else {
        read_function_head(reader, symbol);
        for (body = reader->next; !text_accept(reader, "}"); reader->next++)
            if (reader->next->kind == TEXT_END)
                text_fail(reader, symbol->declaration, "the function's closing '}' is missing");
    }
    text_end_line(reader);
    add_symbol(reader, module, symbol);
    return body;
}

static void read_version(text_reader *reader)
{
    if (!text_accept(reader, "version"))
        return;
    if (text_read_unsigned(reader, UINT32_MAX) != TEXT_FORMAT_VERSION)
        text_fail(reader, reader->next - 1,
                  "this is version %s of the text form, and only version %d can be read",
                  reader->next[-1].text, TEXT_FORMAT_VERSION);
    text_end_line(reader);
}

void text_parse(arena *arena, text_module *module, const char *text, size_t length)
{
    text_reader reader = text_read(arena, module->pointer_type, text, length, 1, 1);
    ARENA_ARRAY(const text_token *) bodies = {0};
    read_version(&reader);
    while (reader.next->kind != TEXT_END) {
        const text_token *body = read_declaration(&reader, module);
        if (body)
            ARENA_PUSH(arena, bodies, body);
    }
    if (!bodies.count)
        text_unexpected(&reader, "a function");
    for (uint32_t i = 0, parsed = 0; parsed < bodies.count; i++) {
        text_symbol *symbol = module->symbols.items[i];
        if (symbol->kind != TEXT_FUNCTION)
            continue;
        reader.next = bodies.items[parsed++];
        text_parse_body(&reader, module, symbol, symbol->declaration + 2);
    }
}

text_symbol *text_read_symbol(text_reader *reader, text_module *module)
{
    const text_token *name = text_take(reader, TEXT_SYMBOL, "a name that begins with '@'");
    uint32_t number = *text_named(reader->arena, &module->names, name->text);
    if (!number)
        text_fail(reader, name, "@%.40s is not declared", name->text);
    return module->symbols.items[number - 1];
}

graft_bits text_read_constant(text_reader *reader, text_module *module, ir_type type)
{
    bool has_offset = text_accept(reader, "(");
    if (!has_offset && reader->next->kind != TEXT_SYMBOL)
        return text_read_value(reader, type);
    if (type != module->pointer_type)
        text_fail(reader, reader->next, "an address is no %s", ir_types[type].name);
    uint64_t address = (uintptr_t)text_read_symbol(reader, module)->address;
    if (has_offset) {
        address += text_read_offset(reader);
        text_expect(reader, ")");
    }
    return (graft_bits){.halves = {address & ir_lane_mask(type)}};
}

text_symbol *text_symbol_at(const text_module *module, uint64_t address)
{
    for (uint32_t low = 0, high = module->symbols.count; low < high;) {
        uint32_t middle = (low + high) / 2;
        text_symbol *symbol = module->symbols.items[middle];
        if (address < (uintptr_t)symbol->address)
            high = middle;
        else if (address - (uintptr_t)symbol->address >= symbol->size)
            low = middle + 1;
        else
            return symbol;
    }
    return NULL;
}

static const char *locate(const void *module, uint64_t address, uint64_t *offset)
{
    const text_symbol *symbol = text_symbol_at(module, address);
    if (!symbol)
        return NULL;
    *offset = address - (uintptr_t)symbol->address;
    return symbol->helper.name;
}

static void print_data(FILE *out, const text_symbol *symbol)
{
    (void)fputs("data ", out);
    text_print_symbol(out, symbol->helper.name);
    (void)fprintf(out, " %u", symbol->size);
    for (uint32_t i = 0; i < symbol->initial_size; i++)
        (void)fprintf(out, i ? ", %u" : " = i8 %u", symbol->initial[i]);
    (void)fputs("\n", out);
}

/* Those that lowering brought in. */
static void print_new_helpers(FILE *out, const text_module *module, const ir_function *function)
{
    for (uint32_t i = 0; i < function->helpers.count; i++) {
        bool is_declared = false;
        for (uint32_t j = 0; j < module->symbols.count; j++)
            is_declared |= function->helpers.items[i] == &module->symbols.items[j]->helper;
        if (!is_declared)
            text_print_helper(out, function->helpers.items[i]);
    }
}

void text_print_module(FILE *out, const text_module *module, ir_function *const *functions)
{
    (void)fprintf(out, "version %d\n", TEXT_FORMAT_VERSION);
    for (uint32_t i = 0; i < module->symbols.count; i++) {
        const text_symbol *symbol = module->symbols.items[i];
        if (symbol->kind == TEXT_DATA) {
            print_data(out, symbol);
        } else if (symbol->kind == TEXT_HELPER) {
            text_print_helper(out, &symbol->helper);
        } else {
            (void)fputs("\n", out);
            print_new_helpers(out, module, functions[i]);
            text_print_canonically(out, functions[i], locate, module);
        }
    }
}
