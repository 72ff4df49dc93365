/* Finds and loads the plugin, so that a host need not link it. Needs _GNU_SOURCE, for dladdr, and libdl. */
#ifndef GRAFT_LOADER_H
#define GRAFT_LOADER_H

#include "graft.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define GRAFT_LIBRARY "libgraft.so.1"

/* Whether GRAFT is one of the words for "off". The plugin reports any other value that it does not know. */
static inline bool graft_is_switched_off(void)
{
    static const char *const words[] = {"0", "no", "false", "off"};
    const char *value = getenv("GRAFT");
    char word[8], more;
    if (!value || sscanf(value, " %7s %c", word, &more) != 1)
        return false;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strcasecmp(word, words[i]) == 0)
            return true;
    return false;
}

/* For a host that cannot attach: tells the user so, in the same words as graft_load(). */
static inline void graft_say_why_interpreted(const char *why)
{
    fprintf(stderr, "graft: %s; running interpreted\n", why);
}

/* Looks beside the file that holds the host, then where the installed layout puts the plugin from there. */
static inline bool graft_find_beside_host(char *path, size_t size)
{
    static const char *const folders[] = {".",     "../lib",         "../..",
                                          ".libs", "../../../.libs", "../../../../.libs"};
    char host[PATH_MAX];
    Dl_info info;
    bool is_library = dladdr(folders, &info) && info.dli_fname && strstr(info.dli_fname, ".so");
    if (!realpath(is_library ? info.dli_fname : "/proc/self/exe", host))
        return false;
    *strrchr(host, '/') = '\0';
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        int length = snprintf(path, size, "%s/%s/%s", host, folders[i], GRAFT_LIBRARY);
        if (length > 0 && (size_t)length < size && access(path, F_OK) == 0)
            return true;
    }
    return false;
}

/* Returns the API, or NULL when the program is to run interpreted: silently for GRAFT=off, and otherwise
 * after one line on stderr. Tries GRAFT_PLUGIN alone if it is set; else beside the host, then GRAFT_LIBDIR if
 * the host was built with that macro, then the system's library path. The plugin is never unloaded. */
static inline const graft_api *graft_load(void)
{
    char found[PATH_MAX];
    const char *path = getenv("GRAFT_PLUGIN");
    const char *why_not = "it is not a Graft plugin";
    const graft_api *api = NULL;
    if (graft_is_switched_off())
        return NULL;
    if (!path || !*path) {
        path = GRAFT_LIBRARY;
#ifdef GRAFT_LIBDIR
        if (access(GRAFT_LIBDIR "/" GRAFT_LIBRARY, F_OK) == 0)
            path = GRAFT_LIBDIR "/" GRAFT_LIBRARY;
#endif
        if (graft_find_beside_host(found, sizeof found))
            path = found;
    }
    void *plugin = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (!plugin) {
        fprintf(stderr, "graft: cannot load the plugin: %s; running interpreted\n", dlerror());
        return NULL;
    }
    graft_negotiate_function *negotiate = (graft_negotiate_function *)dlsym(plugin, GRAFT_NEGOTIATE_SYMBOL);
    if (negotiate)
        api = negotiate(GRAFT_ABI_MAJOR, GRAFT_ABI_MINOR, &why_not);
    if (!api && *why_not)
        fprintf(stderr, "graft: cannot use %s: %s; running interpreted\n", path, why_not);
    return api;
}

#endif
