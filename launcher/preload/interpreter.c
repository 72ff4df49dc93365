/* Attaches to Lua's standalone interpreter where that has Lua linked in statically, so that no call of it can
 * be interposed. The interpreter runs LUA_INIT before all else. That variable gets a first statement which
 * calls this library, and is put back as it was before any other code can look. */
#include "graft_loader.h"
#include "launcher/explain.h"
#include "launcher/preload/modules.h"
#include <errno.h>

extern int lua_gettop(lua_State *L) __attribute__((weak));

static attach_function *attach;
static char versioned_variable[] = "LUA_INIT_5_0";
static const char *variable;
static char *users_value;

EXPORTED int graft_attach_interpreter(lua_State *L)
{
    if (!variable)
        return 0;
    if (users_value)
        setenv(variable, users_value, true);
    else
        unsetenv(variable);
    variable = NULL;
    attach(L);
    return 0;
}

static void write_string(FILE *chunk, const char *text)
{
    fputc('"', chunk);
    for (; *text; text++)
        fprintf(chunk, "\\%d", (unsigned char)*text);
    fputc('"', chunk);
}

/* The user's own code follows on the same line of the same variable, so its errors name the same place. */
static void prefix_init(const char *preload)
{
    bool is_plain = !getenv(versioned_variable) && getenv("LUA_INIT");
    variable = is_plain ? "LUA_INIT" : versioned_variable;
    const char *value = getenv(variable);
    char *text = NULL;
    size_t size;
    FILE *chunk = value && !(users_value = strdup(value)) ? NULL : open_memstream(&text, &size);
    if (!chunk)
        return;
    fputs("do local attach = package.loadlib(", chunk);
    write_string(chunk, preload);
    fputs(", 'graft_attach_interpreter') if attach then attach() end end ", chunk);
    if (value && *value == '@') {
        fputs("local init, fault = loadfile(", chunk);
        write_string(chunk, value + 1);
        fputs(") return (init or error(fault, 0))()", chunk);
    } else if (value) {
        fputs(value, chunk);
    }
    if (fclose(chunk) == 0)
        setenv(variable, text, true);
    free(text);
}

static bool ignores_environment(int count, char **words)
{
    for (int index = 1; index < count && words[index][0] == '-'; index++) {
        const char *option = words[index] + 1;
        if (!*option || *option == '-')
            return false;
        if (*option == 'E')
            return true;
        index += !strcmp(option, "e") || !strcmp(option, "l");
    }
    return false;
}

/* The C library passes a constructor the program's arguments. */
__attribute__((constructor)) static void prepare_interpreter(int count, char **words)
{
    loaded_object program, preload;
    /* The address is in the program also where that only takes it, from a library. */
    if (!object_at(lua_gettop, &program) || *program.dlpi_name || dlsym(RTLD_NEXT, "lua_gettop") ||
        !object_at(prefix_init, &preload))
        return;
    attach = module_for(&program);
    versioned_variable[sizeof versioned_variable - 2] = (char)('0' + minor_version(&program));
    dlerror();
    if (!attach || object_has_text(&program, SIGN_OF_GRAFT))
        return;
    if (!object_has_text(&program, versioned_variable))
        explain(STATIC_LUA, program_invocation_name);
    else if (ignores_environment(count, words))
        explain("%s -E ignores LUA_INIT, by which Graft attaches to it", program_invocation_name);
    else
        prefix_init(preload.dlpi_name);
}
