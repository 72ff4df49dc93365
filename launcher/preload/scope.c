/* A Lua module does not name its Lua, and one that came with a plugin is not in the global scope. Putting it
 * there would capture the calls of other plugins, which may have another Lua. The loader does resolve the
 * objects of one dlopen against each other, so this opens an object that is empty, but needs both. */
#include "launcher/preload/scope.h"
#include <link.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

/* The linker's name for this library's own header. */
extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

/* The two names follow it, and complete its table of strings. */
typedef struct empty_object {
    ElfW(Ehdr) header;
    ElfW(Phdr) segments[3];
    ElfW(Dyn) dynamic[8];
    ElfW(Sym) no_symbol;
    Elf_Symndx hash[4];
} empty_object;

static empty_object describe(size_t first_name_size, size_t names_size)
{
    size_t size = sizeof(empty_object) + names_size, dynamic = offsetof(empty_object, dynamic);
    empty_object object = {
        .header = __ehdr_start,
        .segments = {{.p_type = PT_LOAD,
                      .p_flags = PF_R | PF_W,
                      .p_filesz = size,
                      .p_memsz = size,
                      .p_align = (size_t)sysconf(_SC_PAGESIZE)},
                     {.p_type = PT_DYNAMIC,
                      .p_flags = PF_R | PF_W,
                      .p_offset = dynamic,
                      .p_vaddr = dynamic,
                      .p_filesz = sizeof object.dynamic,
                      .p_memsz = sizeof object.dynamic},
                     /* Without it, the loader would make every stack executable. */
                     {.p_type = PT_GNU_STACK, .p_flags = PF_R | PF_W}},
        .dynamic = {{DT_NEEDED, {0}},
                    {DT_NEEDED, {first_name_size}},
                    {DT_STRTAB, {sizeof object}},
                    {DT_STRSZ, {names_size}},
                    {DT_SYMTAB, {offsetof(empty_object, no_symbol)}},
                    {DT_SYMENT, {sizeof object.no_symbol}},
                    {DT_HASH, {offsetof(empty_object, hash)}}},
        .hash = {1, 1},
    };
    object.header.e_phoff = offsetof(empty_object, segments);
    object.header.e_phnum = sizeof object.segments / sizeof *object.segments;
    object.header.e_shoff = object.header.e_shnum = object.header.e_shstrndx = 0;
    return object;
}

void *open_with_provider(const char *library, const char *provider, int flags)
{
    size_t library_size = strlen(library) + 1, provider_size = strlen(provider) + 1;
    empty_object object = describe(library_size, library_size + provider_size);
    const struct iovec parts[] = {
        {&object, sizeof object}, {(void *)library, library_size}, {(void *)provider, provider_size}};
    int file = memfd_create("graft-scope", MFD_CLOEXEC);
    if (file < 0)
        return NULL;
    /* The loader knows objects by name, and the program may have loaded one from a descriptor of this number.
     */
    char path[sizeof "/proc/self/fd/../fd/2147483647"];
    snprintf(path, sizeof path, "/proc/self/fd/../fd/%d", file);
    void *scope = writev(file, parts, 3) < 0 ? NULL : dlopen(path, RTLD_NOW | flags);
    void *handle = scope ? dlopen(library, RTLD_NOW | RTLD_NOLOAD) : NULL;
    if (scope)
        dlclose(scope);
    close(file);
    return handle;
}
