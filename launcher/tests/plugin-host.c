/* usage: plugin-host SOURCE [STEP PATH]...
 * Has no Lua of its own. The steps: "local" and "global" load a plugin, "close" unloads it, "run" and "tail"
 * run the source in a new state of it, and "chroot" changes the root. */
#include <dlfcn.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool take_step(const char *step, const char *path, const char *source)
{
    if (!strcmp(step, "local") || !strcmp(step, "global"))
        return dlopen(path, RTLD_LAZY | (*step == 'g' ? RTLD_GLOBAL : RTLD_LOCAL));
    if (!strcmp(step, "chroot"))
        return (geteuid() == 0 || unshare(CLONE_NEWUSER) == 0) && chroot(path) == 0;
    void *plugin = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (!plugin || dlclose(plugin) != 0)
        return false;
    if (!strcmp(step, "close"))
        return dlclose(plugin) == 0;
    void *(*make)(void) = (void *(*)(void))dlsym(plugin, "make");
    int (*run)(void *, const char *) = (int (*)(void *, const char *))dlsym(plugin, "run");
    return run(strcmp(step, "tail") ? NULL : make(), source) == 0;
}

int main(int count, char **words)
{
    for (int index = 2; index + 1 < count; index += 2)
        if (!take_step(words[index], words[index + 1], words[1]))
            return 1;
    printf("Lua is in the global scope: %d\n", dlsym(RTLD_DEFAULT, "lua_gettop") != NULL);
    return 0;
}
