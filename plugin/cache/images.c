#include "plugin/cache/images.h"

#include <link.h>
#include <string.h>

typedef struct search {
    uintptr_t address;
    image *found;
} search;

static uintptr_t aligned(uintptr_t size, uintptr_t alignment)
{
    return (size + alignment - 1) & -alignment;
}

static void find_build_id(uintptr_t next, const ElfW(Phdr) * segment, image *found)
{
    uintptr_t end = next + segment->p_filesz, alignment = segment->p_align == 8 ? 8 : 4;
    while (next + sizeof(ElfW(Nhdr)) <= end) {
        const ElfW(Nhdr) *note = (const void *)next;
        uintptr_t contents = aligned((uintptr_t)(note + 1) + note->n_namesz, alignment);
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
            memcmp(note + 1, "GNU", sizeof "GNU") == 0) {
            found->build_id = (const uint8_t *)contents;
            found->build_id_size = note->n_descsz;
        }
        next = aligned(contents + note->n_descsz, alignment);
    }
}

/* ELF has the loadable segments in the order of their addresses. */
static int examine(struct dl_phdr_info *loaded, size_t size, void *data)
{
    const search *wanted = data;
    image candidate = {0};
    (void)size;
    for (const ElfW(Phdr) *segment = loaded->dlpi_phdr; segment < loaded->dlpi_phdr + loaded->dlpi_phnum;
         segment++) {
        uintptr_t start = loaded->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_NOTE)
            find_build_id(start, segment, &candidate);
        if (segment->p_type != PT_LOAD)
            continue;
        candidate.start = candidate.size ? candidate.start : start;
        candidate.size = start + segment->p_memsz - candidate.start;
    }
    *wanted->found = candidate;
    return wanted->address - candidate.start < candidate.size;
}

bool image_find(const void *address, image *found)
{
    return dl_iterate_phdr(examine, &(search){(uintptr_t)address, found}) && found->build_id_size;
}
