#include "launcher/preload/objects.h"
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Finds the object that holds the address if there is one, and else the one of that number. */
typedef struct search {
    const void *address;
    size_t number;
    loaded_object *found;
} search;

/* A reference to a symbol, and the address that the loader has given it so far. */
typedef struct reference {
    const loaded_object *object;
    const ElfW(Sym) * symbol;
    const void *target;
    void *slot;
} reference;

typedef bool reference_test(const reference *one, const void *argument);

const void *start_of_object(const loaded_object *object)
{
    const ElfW(Phdr) *part = object->dlpi_phdr;
    while (part->p_type != PT_LOAD)
        part++;
    return (const void *)(object->dlpi_addr + part->p_vaddr);
}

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

void *object_symbol(const loaded_object *object, const char *name, const char *version)
{
    void *handle = dlopen(object->dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        return NULL;
    void *symbol = version ? dlvsym(handle, name, version) : dlsym(handle, name);
    dlclose(handle);
    return symbol;
}

/* The loader relocates the dynamic section's addresses in place only where that section is writable. */
static const char *relocated(const loaded_object *object, uintptr_t address)
{
    return (const char *)(address < object->dlpi_addr ? object->dlpi_addr + address : address);
}

/* The target of the first reference to Lua's API that passes the test, or NULL. */
static const void *find_reference(const loaded_object *object, reference_test *test, const void *argument)
{
    uintptr_t dynamic[DT_NUM] = {0};
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum; part++)
        for (const ElfW(Dyn) *entry = (const void *)(object->dlpi_addr + part->p_vaddr);
             part->p_type == PT_DYNAMIC && entry->d_tag != DT_NULL; entry++)
            if ((size_t)entry->d_tag < DT_NUM)
                dynamic[entry->d_tag] = entry->d_un.d_val;
    const ElfW(Sym) *symbols = (const void *)relocated(object, dynamic[DT_SYMTAB]);
    const char *names = relocated(object, dynamic[DT_STRTAB]);
    const uintptr_t tables[][3] = {
        {dynamic[DT_JMPREL], dynamic[DT_PLTRELSZ], dynamic[DT_PLTREL]},
        {dynamic[DT_RELA], dynamic[DT_RELASZ], DT_RELA},
        {dynamic[DT_REL], dynamic[DT_RELSZ], DT_REL},
    };
    for (size_t table = 0; table < sizeof tables / sizeof *tables; table++) {
        size_t stride = tables[table][2] == DT_RELA ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
        for (size_t offset = 0; offset < tables[table][1]; offset += stride) {
            const ElfW(Rel) *entry = (const void *)(relocated(object, tables[table][0]) + offset);
            reference one = {object, &symbols[entry->r_info >> (sizeof entry->r_info == 8 ? 32 : 8)], NULL,
                             (void *)(object->dlpi_addr + entry->r_offset)};
            const char *name = names + one.symbol->st_name;
            if (strncmp(name, "lua_", 4) != 0 && strncmp(name, "luaL_", 5) != 0)
                continue;
            memcpy(&one.target, one.slot, sizeof one.target);
            if (test(&one, argument))
                return one.target;
        }
    }
    return NULL;
}

static bool leads_to(const reference *one, const void *function)
{
    return one->target == function;
}

bool imports_function(const loaded_object *object, const void *function)
{
    return find_reference(object, leads_to, function);
}

/* The loader has made the whole pages of PT_GNU_RELRO read-only. */
static int protection_of(const loaded_object *object, uintptr_t address, uintptr_t page_end)
{
    int protection = PROT_READ;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum; part++) {
        uintptr_t start = object->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_GNU_RELRO && page_end > start && page_end <= start + part->p_memsz)
            return PROT_READ;
        if (part->p_type == PT_LOAD && address - start < part->p_memsz)
            protection |= (part->p_flags & PF_W ? PROT_WRITE : 0) | (part->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return protection;
}

static bool rebind(const reference *one, const void *pair)
{
    const void *const *functions = pair;
    if (one->target != functions[0])
        return false;
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    uintptr_t page = (uintptr_t)one->slot / page_size * page_size;
    int protection = protection_of(one->object, (uintptr_t)one->slot, page + page_size);
    if (mprotect((void *)page, page_size, protection | PROT_WRITE) == 0) {
        memcpy(one->slot, &functions[1], sizeof *functions);
        mprotect((void *)page, page_size, protection);
    }
    return false;
}

bool rebind_imports(const loaded_object *object, const void *function, const void *other)
{
    find_reference(object, rebind, (const void *[]){function, other});
    return imports_function(object, other);
}

/* A reference that is bound lazily leads into its own object's PLT until it is first used. */
static bool leads_to_lua(const reference *one, const void *preload)
{
    if (object_holds(one->object, one->target))
        return one->symbol->st_shndx != SHN_UNDEF &&
               (uintptr_t)one->target == one->object->dlpi_addr + one->symbol->st_value;
    return one->target && !object_holds(preload, one->target);
}

const void *bound_lua_function(const loaded_object *object)
{
    loaded_object preload;
    return object_at(leads_to_lua, &preload) ? find_reference(object, leads_to_lua, &preload) : NULL;
}

char *beside_preload(const char *name)
{
    loaded_object preload;
    char *path, *folder = object_at(leads_to_lua, &preload) ? realpath(preload.dlpi_name, NULL) : NULL;
    if (!folder)
        return NULL;
    *strrchr(folder, '/') = '\0';
    if (asprintf(&path, "%s/%s", folder, name) < 0)
        path = NULL;
    free(folder);
    return path;
}
