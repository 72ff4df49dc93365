/* Declares the helpers to an engine. */
#include "hosts/lua/translate/helpers.h"
#include <math.h>
#include <stdlib.h>

enum { PARAMETER_LIMIT = 6 };

typedef struct helper_table {
    graft_helper *declared[HELPER_COUNT];
} helper_table;

typedef struct helper_description {
    const char *name, *signature;
    graft_address address;
    uint32_t flags;
    graft_aliases reads, writes;
} helper_description;

#define DESCRIBE(name, signature, ...) {#name, signature, (graft_address)(name), __VA_ARGS__},
#define DESCRIBE_INDIRECT(name, signature, ...) {#name, signature, NULL, __VA_ARGS__},
static const helper_description descriptions[] = {LUA_HELPERS(DESCRIBE)
                                                      LUA_INDIRECT_HELPERS(DESCRIBE_INDIRECT)};

static uint8_t type_of_letter(char letter)
{
    return letter == 'i' ? GRAFT_I32 : letter == 'l' ? GRAFT_I64 : letter == 'd' ? GRAFT_F64 : GRAFT_PTR;
}

static graft_helper *declare(graft_engine *engine, const helper_description *helper)
{
    uint8_t types[1 + PARAMETER_LIMIT];
    uint32_t count = 0;
    for (; helper->signature[count]; count++)
        types[count] = type_of_letter(helper->signature[count]);
    graft_helper_info info = {
        .size = sizeof info,
        .flags = helper->flags,
        .name = helper->name,
        .address = helper->address,
        .signature = {GRAFT_C, 0, count - 1, helper->signature[0] != 'v', types + 1, types},
        .reads = helper->reads,
        .writes = helper->writes,
    };
    return graft->helper_new(engine, &info);
}

const graft_helper *find_helper(adapter *self, helper_id which)
{
    if (!self->helpers && !(self->helpers = calloc(1, sizeof *self->helpers)))
        return NULL;
    if (!self->helpers->declared[which])
        self->helpers->declared[which] = declare(self->engine, &descriptions[which]);
    return self->helpers->declared[which];
}
