/* Declares a host's helpers from the rows of its table, each when it is first called. */
#include "plugin/builder/builder.h"

enum { MOST_PARAMETERS = 16 };

static uint8_t type_of_letter(graft_builder *builder, const graft_helper_row *row, char letter)
{
    static const char letters[] = "ilfdp";
    static const uint8_t types[] = {GRAFT_I32, GRAFT_I64, GRAFT_F32, GRAFT_F64, GRAFT_PTR};
    const char *found = strchr(letters, letter);
    if (!found)
        BUILDER_MISUSE(builder, "the signature \"%.40s\" has no type '%c'", row->signature, letter);
    return types[found - letters];
}

static const graft_helper *declare(graft_builder *builder, const graft_helper_row *row)
{
    const char *letters = row->signature;
    if (!letters || !letters[0] || letters[1] != ':' || strlen(letters + 2) > MOST_PARAMETERS)
        BUILDER_MISUSE(builder, "a helper's signature is a result, a colon and at most %d parameters",
                       MOST_PARAMETERS);
    uint8_t parameters[MOST_PARAMETERS],
        result = letters[0] == 'v' ? GRAFT_VOID : type_of_letter(builder, row, letters[0]);
    uint32_t count = 0;
    for (; letters[2 + count]; count++)
        parameters[count] = type_of_letter(builder, row, letters[2 + count]);
    graft_signature signature = {GRAFT_C, 0, count, result != GRAFT_VOID, parameters, &result};
    graft_helper_info info = {sizeof info, row->flags, row->name,  row->address,
                              signature,   row->reads, row->writes};
    return engine_add_helper(builder->engine, &info);
}

const graft_helper *builder_helper_of(graft_builder *builder, const graft_helper_row *row)
{
    BUILDER_TRY(builder, NULL);
    if (!row)
        BUILDER_MISUSE(builder, "a helper's row is missing");
    declared_row *declared = address_table_insert(&builder->engine->helper_rows, (uintptr_t)row);
    if (!declared || (!declared->helper && !(declared->helper = declare(builder, row))))
        arena_fail(&builder->arena, GRAFT_ERROR_MEMORY, "out of memory");
    return declared->helper;
}
