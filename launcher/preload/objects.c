#include "launcher/preload/objects.h"
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Finds the object that holds the address if there is one, and else the one of that number. */
typedef struct search {
    const void *address;
    size_t number;
    loaded_object *found;
} search;

bool object_holds(const loaded_object *object, const void *address)
{
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum; part++)
        if (part->p_type == PT_LOAD && (uintptr_t)address - object->dlpi_addr - part->p_vaddr < part->p_memsz)
            return true;
    return false;
}

bool object_has_text(const loaded_object *object, const char *text)
{
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum; part++)
        if (part->p_type == PT_LOAD && part->p_flags & PF_R &&
            memmem((const void *)(object->dlpi_addr + part->p_vaddr), part->p_filesz, text, strlen(text)))
            return true;
    return false;
}

static int take_if_sought(loaded_object *object, size_t size, void *data)
{
    search *sought = data;
    if (sought->address ? !object_holds(object, sought->address) : sought->number-- > 0)
        return false;
    memcpy(sought->found, object, size < sizeof *object ? size : sizeof *object);
    return true;
}

bool object_at(const void *address, loaded_object *found)
{
    return address && dl_iterate_phdr(take_if_sought, &(search){.address = address, .found = found});
}

bool object_numbered(size_t number, loaded_object *found)
{
    return dl_iterate_phdr(take_if_sought, &(search){.number = number, .found = found});
}

unsigned long long load_generation(void)
{
    loaded_object program = {0};
    object_numbered(0, &program);
    return program.dlpi_adds + program.dlpi_subs;
}

void *object_symbol(const loaded_object *object, const char *name)
{
    void *handle = dlopen(object->dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        return NULL;
    void *symbol = dlsym(handle, name);
    dlclose(handle);
    return symbol;
}

char *beside_preload(const char *name)
{
    loaded_object preload;
    char *path, *folder = object_at(take_if_sought, &preload) ? realpath(preload.dlpi_name, NULL) : NULL;
    if (!folder)
        return NULL;
    *strrchr(folder, '/') = '\0';
    if (asprintf(&path, "%s/%s", folder, name) < 0)
        path = NULL;
    free(folder);
    return path;
}
