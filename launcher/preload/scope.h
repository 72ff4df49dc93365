#ifndef GRAFT_LAUNCHER_SCOPE_H
#define GRAFT_LAUNCHER_SCOPE_H

/* As dlopen with RTLD_NOW and these flags, but the library's imports may also come from `provider`, an object
 * that is loaded and stays out of the global scope. On failure, dlerror says why, or else errno. */
void *open_with_provider(const char *library, const char *provider, int flags);

#endif
