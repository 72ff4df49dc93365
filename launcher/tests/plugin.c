/* A plugin for plugin-host.c, for any Lua up to 5.4; OLD_API is for 5.1 and LuaJIT. */
#include <stddef.h>

void *luaL_newstate(void);
void luaL_openlibs(void *L);
int luaL_loadstring(void *L, const char *source);
int lua_pcall(void *L, int arguments, int results, int handler);
int lua_pcallk(void *L, int arguments, int results, int handler, ptrdiff_t context, void *continuation);
void lua_close(void *L);

/* A tail call, so the return address is the host's. */
void *make(void)
{
    return luaL_newstate();
}

/* Without a state, makes its own. */
int run(void *L, const char *source)
{
    L = L ?: luaL_newstate();
    luaL_openlibs(L);
#ifdef OLD_API
    int status = luaL_loadstring(L, source) || lua_pcall(L, 0, 0, 0);
#else
    int status = luaL_loadstring(L, source) || lua_pcallk(L, 0, 0, 0, 0, NULL);
#endif
    lua_close(L);
    return status;
}
