/* The plugin, an engine and hooks that take notes. */
#include "tests/abi/fixture.h"

#include "graft_loader.h"

const graft_api *api;
graft_engine *engine;
seen hooks_saw;

const graft_signature binary_signature = {
    GRAFT_C, 0, 2, 1, (const uint8_t[]){GRAFT_I64, GRAFT_I64}, (const uint8_t[]){GRAFT_I64}};

graft_helper_info c_function(graft_address address, uint32_t count, const uint8_t *parameters,
                             graft_type result)
{
    static const uint8_t results[] = {GRAFT_VOID, GRAFT_I8,  GRAFT_I16, GRAFT_I32,
                                      GRAFT_I64,  GRAFT_F32, GRAFT_F64};
    return (graft_helper_info){
        .size = sizeof(graft_helper_info),
        .name = "helper",
        .address = address,
        .signature = {GRAFT_C, 0, count, result != GRAFT_VOID, parameters, &results[result]}};
}

static int64_t note_exit(graft_exit *exit)
{
    hooks_saw.exits++;
    hooks_saw.flags = exit->flags;
    hooks_saw.resume = exit->resume;
    hooks_saw.user = exit->user;
    hooks_saw.code_user = exit->code_user;
    hooks_saw.value_count = exit->value_count;
    for (uint32_t i = 0; i < exit->value_count && i < 4; i++)
        hooks_saw.values[i] = exit->values[i];
    return -(int64_t)exit->resume;
}

static void note_deopt(void *user, void *code_user)
{
    hooks_saw.deopts++;
    hooks_saw.user = user;
    hooks_saw.code_user = code_user;
}

void clear_settings(void)
{
    static const char *const names[] = {"GRAFT",        "GRAFT_HOT",        "GRAFT_STRESS", "GRAFT_OPT",
                                        "GRAFT_CPU",    "GRAFT_CODE_LIMIT", "GRAFT_DUMP",   "GRAFT_STATS",
                                        "GRAFT_REPORT", "GRAFT_PERF",       "GRAFT_GDB"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        unsetenv(names[i]);
    setenv("GRAFT_CACHE", "off", 1);
    setenv("GRAFT_VERIFY", "on", 1);
}

void start_with(graft_host host)
{
    graft_helper_info exit_hook = c_function((graft_address)note_exit, TYPES(GRAFT_PTR), GRAFT_I64);
    graft_helper_info deopt_hook =
        c_function((graft_address)note_deopt, TYPES(GRAFT_PTR, GRAFT_PTR), GRAFT_VOID);
    const char *why_not = NULL;
    host.size = sizeof host;
    host.name = "test";
    host.exit_hook = host.exit_hook ? host.exit_hook : &exit_hook;
    host.deopt_hook = &deopt_hook;
    api = graft_load();
    cr_assert_not_null(api);
    engine = api->engine_new(&host, &why_not);
    cr_assert_not_null(engine, "%s", why_not);
}

void start(void)
{
    start_with((graft_host){.user = &engine});
}

void stop(void)
{
    if (engine)
        api->engine_free(engine);
    engine = NULL;
}

graft_builder *new_binary(void)
{
    return api->builder_new(engine, "binary", &binary_signature);
}

graft_code *finish(graft_builder *b, graft_value result)
{
    const char *message;
    api->ret(b, &result);
    graft_code *code = api->compile(b, &hooks_saw);
    graft_error error = api->last_error(engine, &message);
    cr_assert(code && error == GRAFT_OK, "%s", message);
    return code;
}

int64_t run(const graft_code *code, int64_t a, int64_t b)
{
    api->enter(engine, __builtin_frame_address(0));
    int64_t result = ((binary_function *)api->code_address(code))(a, b);
    api->leave(engine, __builtin_frame_address(0));
    return result;
}

graft_statistics statistics_now(void)
{
    graft_statistics now = {.size = sizeof now};
    api->statistics(&now);
    return now;
}

const char *error_output(void)
{
    static char text[1 << 14];
    (void)fclose(stderr);
    text[fread(text, 1, sizeof text - 1, cr_get_redirected_stderr())] = '\0';
    return text;
}
