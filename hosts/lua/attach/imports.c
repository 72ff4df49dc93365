/* Finds the slots of imported functions through each loaded object's dynamic relocations. */
#include "hosts/lua/attach/imports.h"
#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct loaded_object {
    uintptr_t base;
    uintptr_t dynamic[DT_NUM];
    uintptr_t sealed_start, sealed_end; /* The pages that the loader made read-only after relocating. */
    bool is_program;
} loaded_object;

typedef struct object_walk {
    const redirection *list;
    size_t index;
    unsigned long long loads; /* that are known to be complete */
    bool has_news;
} object_walk;

/* Guarded by the lock that dl_iterate_phdr holds. Objects are listed in the order of loading. */
static size_t objects_seen;
static unsigned long long loads_seen, unloads_seen;

/* Some loaders relocate the dynamic section's addresses in place. */
static const char *address_of(const loaded_object *object, int tag)
{
    uintptr_t address = object->dynamic[tag];
    return (const char *)(address < object->base ? object->base + address : address);
}

static void write_slot(const loaded_object *object, graft_address *slot, graft_address value)
{
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    uintptr_t page = (uintptr_t)slot / page_size * page_size;
    bool is_sealed = page + page_size > object->sealed_start && page + page_size <= object->sealed_end;
    if (is_sealed && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) != 0)
        return;
    *slot = value;
    if (is_sealed)
        mprotect((void *)page, page_size, PROT_READ);
}

static bool is_in_writable_segment(const struct dl_phdr_info *info, uintptr_t offset)
{
    for (const ElfW(Phdr) *header = info->dlpi_phdr; header < info->dlpi_phdr + info->dlpi_phnum; header++)
        if (header->p_type == PT_LOAD && offset - header->p_vaddr < header->p_memsz)
            return header->p_flags & PF_W;
    return false;
}

/* A library's slot may be bound to another Lua. The program's may not be bound yet, but will be to ours, as
 * will that of our Lua itself. An undefined symbol with a value is the function's address for the whole
 * process, this module included. */
static void redirect_table(const struct dl_phdr_info *info, const loaded_object *object, int table,
                           size_t bytes, size_t entry_size, const redirection *list)
{
    const ElfW(Sym) *symbols = (const void *)address_of(object, DT_SYMTAB);
    for (size_t at = 0; at < bytes; at += entry_size) {
        const ElfW(Rel) *entry = (const void *)(address_of(object, table) + at);
        const ElfW(Sym) *symbol = &symbols[entry->r_info >> (sizeof entry->r_info == 8 ? 32 : 8)];
        if (symbol == symbols || (symbol->st_shndx == SHN_UNDEF && symbol->st_value))
            continue;
        graft_address *slot = (graft_address *)(object->base + entry->r_offset);
        for (const redirection *one = list; one->name; one++)
            if (strcmp(address_of(object, DT_STRTAB) + symbol->st_name, one->name) == 0 &&
                is_in_writable_segment(info, entry->r_offset) &&
                (*slot == one->original ||
                 (table == DT_JMPREL &&
                  (object->is_program || object->base + symbol->st_value == (uintptr_t)one->original))))
                write_slot(object, slot, one->replacement);
    }
}

static int redirect_object(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    object_walk *progress = data;
    if (progress->index == 0 && objects_seen > 0 && info->dlpi_adds == loads_seen)
        return 1;
    if (progress->index == 0 && info->dlpi_adds != progress->loads) {
        progress->loads = info->dlpi_adds;
        progress->has_news = true;
        return 1;
    }
    loads_seen = info->dlpi_adds;
    if (info->dlpi_subs != unloads_seen)
        objects_seen = 0;
    unloads_seen = info->dlpi_subs;
    if (progress->index++ < objects_seen)
        return 0;
    objects_seen = progress->index;

    loaded_object object = {.base = info->dlpi_addr, .is_program = progress->index == 1};
    for (const ElfW(Phdr) *header = info->dlpi_phdr; header < info->dlpi_phdr + info->dlpi_phnum; header++) {
        uintptr_t start = object.base + header->p_vaddr;
        if (header->p_type == PT_LOAD && (uintptr_t)redirect_object - start < header->p_memsz)
            return 0;
        if (header->p_type == PT_GNU_RELRO) {
            object.sealed_start = start;
            object.sealed_end = start + header->p_memsz;
        }
        for (const ElfW(Dyn) *entry = (void *)start; header->p_type == PT_DYNAMIC && entry->d_tag; entry++)
            if ((size_t)entry->d_tag < DT_NUM)
                object.dynamic[entry->d_tag] = entry->d_un.d_val;
    }
    const uintptr_t *dynamic = object.dynamic;
    redirect_table(info, &object, DT_RELA, dynamic[DT_RELASZ], sizeof(ElfW(Rela)), progress->list);
    redirect_table(info, &object, DT_REL, dynamic[DT_RELSZ], sizeof(ElfW(Rel)), progress->list);
    redirect_table(info, &object, DT_JMPREL, dynamic[DT_PLTRELSZ],
                   dynamic[DT_PLTREL] == DT_RELA ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel)), progress->list);
    return 0;
}

/* An object is listed while another thread still relocates it. dladdr waits for that, as it takes the
 * loader's lock. */
void redirect_imports(const redirection *list)
{
    object_walk walk = {.list = list};
    do {
        Dl_info unused;
        if (walk.has_news)
            dladdr(list, &unused);
        walk.has_news = false;
        dl_iterate_phdr(redirect_object, &walk);
    } while (walk.has_news);
}
