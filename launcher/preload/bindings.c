#include "launcher/preload/bindings.h"
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct dynamic_section {
    uintptr_t values[DT_NUM], gnu_hash;
    const ElfW(Sym) * symbols;
    const char *names;
} dynamic_section;

/* The loader relocates the dynamic section's addresses in place only where that section is writable. */
static const void *relocated(const loaded_object *object, uintptr_t address)
{
    return (const void *)(address < object->dlpi_addr ? object->dlpi_addr + address : address);
}

static dynamic_section read_dynamic_section(const loaded_object *object)
{
    dynamic_section found = {0};
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum; part++) {
        for (const ElfW(Dyn) *entry = (const void *)(object->dlpi_addr + part->p_vaddr);
             part->p_type == PT_DYNAMIC && entry->d_tag != DT_NULL; entry++) {
            if ((size_t)entry->d_tag < DT_NUM)
                found.values[entry->d_tag] = entry->d_un.d_val;
            else if (entry->d_tag == DT_GNU_HASH)
                found.gnu_hash = entry->d_un.d_val;
        }
    }
    found.symbols = relocated(object, found.values[DT_SYMTAB]);
    found.names = relocated(object, found.values[DT_STRTAB]);
    return found;
}

typedef struct symbol_range {
    uint32_t first, end;
} symbol_range;

/* The symbols in the name's bucket lie together, and the last one's hash has its low bit set. */
static symbol_range bucket_of(const uint32_t *table, const char *name)
{
    uint32_t bucket_count = table[0], first_hashed = table[1], filter_words = table[2], hash = 5381;
    const uint32_t *buckets = table + 4 + filter_words * (sizeof(ElfW(Addr)) / sizeof *table);
    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    uint32_t first = bucket_count ? buckets[hash % bucket_count] : 0, last = first;
    while (first && !(buckets[bucket_count + last - first_hashed] & 1))
        last++;
    return (symbol_range){first, first ? last + 1 : 0};
}

/* The older kind of hash table at least tells how many symbols there are. */
static const ElfW(Sym) * find_export(const loaded_object *object, const char *name)
{
    dynamic_section dynamic = read_dynamic_section(object);
    symbol_range range = {0};
    if (dynamic.gnu_hash)
        range = bucket_of(relocated(object, dynamic.gnu_hash), name);
    else if (dynamic.values[DT_HASH])
        range.end = ((const Elf_Symndx *)relocated(object, dynamic.values[DT_HASH]))[1];
    for (const ElfW(Sym) *symbol = dynamic.symbols + range.first; symbol < dynamic.symbols + range.end;
         symbol++)
        if (symbol->st_shndx != SHN_UNDEF && ELF32_ST_TYPE(symbol->st_info) == STT_FUNC &&
            strcmp(dynamic.names + symbol->st_name, name) == 0)
            return symbol;
    return NULL;
}

void *definition_in(const loaded_object *object, const char *name)
{
    const ElfW(Sym) *symbol = find_export(object, name);
    return symbol ? (void *)(object->dlpi_addr + symbol->st_value) : NULL;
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

/* The page never loses a right that it had, since a policy could refuse to give that back. */
static bool write_word(const loaded_object *object, uintptr_t address, uintptr_t word)
{
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    uintptr_t page = address / page_size * page_size;
    int protection = protection_of(object, address, page + page_size);
    if (address % sizeof word != 0 || mprotect((void *)page, page_size, protection | PROT_WRITE) != 0)
        return false;
    __atomic_store_n((uintptr_t *)address, word, __ATOMIC_RELEASE);
    mprotect((void *)page, page_size, protection);
    return true;
}

bool redefine(const loaded_object *object, const char *name, const void *other)
{
    const ElfW(Sym) *symbol = find_export(object, name);
    return symbol && write_word(object, (uintptr_t)&symbol->st_value, (uintptr_t)other - object->dlpi_addr);
}

static void rebind_in(const loaded_object *object, const char *name, const void *function, const void *other)
{
    dynamic_section dynamic = read_dynamic_section(object);
    const uintptr_t *values = dynamic.values;
    const uintptr_t tables[][3] = {
        {values[DT_JMPREL], values[DT_PLTRELSZ], values[DT_PLTREL]},
        {values[DT_RELA], values[DT_RELASZ], DT_RELA},
        {values[DT_REL], values[DT_RELSZ], DT_REL},
    };
    for (size_t table = 0; table < sizeof tables / sizeof *tables; table++) {
        size_t stride = tables[table][2] == DT_RELA ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
        for (size_t offset = 0; offset < tables[table][1]; offset += stride) {
            const ElfW(Rel) *entry = relocated(object, tables[table][0] + offset);
            size_t symbol = entry->r_info >> (sizeof entry->r_info == 8 ? 32 : 8);
            uintptr_t slot = object->dlpi_addr + entry->r_offset;
            if (symbol && strcmp(dynamic.names + dynamic.symbols[symbol].st_name, name) == 0 &&
                memcmp((const void *)slot, &function, sizeof function) == 0)
                write_word(object, slot, (uintptr_t)other);
        }
    }
}

void rebind_references(const char *name, const void *function, const void *other)
{
    loaded_object object;
    for (size_t number = 0; object_numbered(number, &object); number++)
        rebind_in(&object, name, function, other);
}
