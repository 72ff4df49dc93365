#include "launcher/command/program.h"
#include "launcher/explain.h"
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* The kernel's limits on scripts. */
enum { NESTED_INTERPRETERS = 4, FIRST_LINE_BYTES = 256 };

/* The linker's name for this program's own header. */
extern const ElfW(Ehdr) __ehdr_start;

typedef struct contents {
    const char *bytes;
    size_t size;
} contents;

static bool is_regular_file(const char *path, struct stat *status)
{
    return stat(path, status) == 0 && S_ISREG(status->st_mode);
}

static bool is_executable(const char *path)
{
    return is_regular_file(path, &(struct stat){0}) && access(path, X_OK) == 0;
}

char *find_program(const char *name)
{
    if (strchr(name, '/'))
        return is_executable(name) ? strdup(name) : NULL;
    for (const char *folder = getenv("PATH") ?: "/bin:/usr/bin", *end;; folder = end + 1) {
        char *path;
        end = strchrnul(folder, ':');
        if (asprintf(&path, "%.*s%s%s", (int)(end - folder), folder, end > folder ? "/" : "", name) < 0)
            return NULL;
        if (is_executable(path))
            return path;
        free(path);
        if (!*end)
            return NULL;
    }
}

/* Empty for what cannot be read. A pipe is not opened, so its bytes are left for the program. */
static contents map_file(const char *path)
{
    struct stat status;
    int file = is_regular_file(path, &status) ? open(path, O_RDONLY) : -1;
    if (file < 0)
        return (contents){0};
    size_t size = (size_t)status.st_size;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    return bytes == MAP_FAILED ? (contents){0} : (contents){bytes, size};
}

static bool starts_with(contents file, const char *magic, size_t size)
{
    return file.size >= size && memcmp(file.bytes, magic, size) == 0;
}

bool is_wasm_module(const char *path)
{
    const char *suffix = strrchr(path, '.');
    return starts_with(map_file(path), "\0asm", 4) ||
           (suffix && !strcmp(suffix, ".wasm") && !is_executable(path));
}

static bool gains_privileges(const char *path)
{
    struct stat status;
    return is_regular_file(path, &status) &&
           ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
            (status.st_mode & S_ISGID && status.st_gid != getgid()) ||
            (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0));
}

static bool is_for_this_processor(const ElfW(Ehdr) * header)
{
    return header->e_ident[EI_CLASS] == __ehdr_start.e_ident[EI_CLASS] &&
           header->e_machine == __ehdr_start.e_machine;
}

static bool is_within(contents file, size_t offset, size_t size)
{
    return offset <= file.size && size <= file.size - offset;
}

static bool segment_has(contents file, const ElfW(Phdr) * segment, const char *text)
{
    return is_within(file, segment->p_offset, segment->p_filesz) &&
           memmem(file.bytes + segment->p_offset, segment->p_filesz, text, strlen(text));
}

/* A Lua with dynamic symbols is the preload library's business. One without shows by an error message that
 * every version has. */
static bool has_hidden_lua(contents file, const ElfW(Phdr) * segments, size_t count)
{
    bool has_lua = false;
    for (const ElfW(Phdr) *segment = segments; segment < segments + count; segment++) {
        if (segment->p_type != PT_LOAD)
            continue;
        if (segment_has(file, segment, "_newstate"))
            return false;
        has_lua = has_lua || segment_has(file, segment, "attempt to yield across");
    }
    return has_lua && !memmem(file.bytes, file.size, SIGN_OF_GRAFT, strlen(SIGN_OF_GRAFT));
}

static bool inspect_segments(const char *path, contents file, const ElfW(Phdr) * segments, size_t count)
{
    const ElfW(Phdr) *loader = NULL;
    for (size_t index = 0; index < count; index++)
        if (segments[index].p_type == PT_INTERP)
            loader = &segments[index];
    if (loader && segment_has(file, loader, "ld-musl")) {
        explain("%s uses another C library", path);
        return false;
    }
    if (!loader)
        explain("%s is linked statically", path);
    else if (has_hidden_lua(file, segments, count))
        explain(STATIC_LUA, path);
    return true;
}

static bool inspect(const char *path, int depth)
{
    contents file = map_file(path);
    if (starts_with(file, "#!", 2)) {
        char line[FIRST_LINE_BYTES] = "", *rest;
        memcpy(line, file.bytes, file.size < sizeof line ? file.size : sizeof line - 1);
        *strchrnul(line, '\n') = '\0';
        const char *interpreter = strtok_r(line + 2, " \t", &rest);
        return !interpreter || depth == NESTED_INTERPRETERS || inspect(interpreter, depth + 1);
    }
    if (gains_privileges(path)) {
        explain("%s gains privileges, so no library can be preloaded into it", path);
        return false;
    }
    const ElfW(Ehdr) *header = (const void *)file.bytes;
    if (file.size < sizeof *header || !starts_with(file, ELFMAG, SELFMAG))
        return true;
    if (!is_for_this_processor(header)) {
        explain("%s is for another kind of processor", path);
        return false;
    }
    return !is_within(file, header->e_phoff, header->e_phnum * sizeof(ElfW(Phdr))) ||
           inspect_segments(path, file, (const void *)(file.bytes + header->e_phoff), header->e_phnum);
}

bool inspect_program(const char *path)
{
    return inspect(path, 0);
}
