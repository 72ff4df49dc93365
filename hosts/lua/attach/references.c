/* Tries every place at which an instruction could start. Other bytes hardly ever pass for a branch to one
 * given address. */
#include "hosts/lua/attach/references.h"
#include <link.h>
#include <string.h>

enum { OWNER_BYTES = 1024, LONGEST_BRANCH = 6 };

typedef struct search {
    uintptr_t function, owner;
    references found;
} search;

static uint32_t word_at(const uint8_t *at)
{
    uint32_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

static uintptr_t sign_extend(uint32_t field, int bits)
{
    return (uintptr_t)(intptr_t)((int32_t)(field << (32 - bits)) >> (32 - bits));
}

#if defined(__aarch64__)
enum { STRIDE = 4 };

static bool leads_to(const uint8_t *at, uintptr_t target)
{
    uint32_t word = word_at(at);
    return (word & 0x7c000000) == 0x14000000 /* b, bl */ &&
           (uintptr_t)at + sign_extend(word << 2, 28) == target;
}
#elif defined(__arm__)
enum { STRIDE = 2 };

static bool thumb_leads_to(const uint8_t *at, uintptr_t target)
{
    uint32_t first = word_at(at) & 0xffff, second = word_at(at) >> 16, sign = first >> 10 & 1;
    uint32_t high = sign << 2 | (~(second >> 13 ^ sign) & 1) << 1 | (~(second >> 11 ^ sign) & 1);
    uintptr_t reached =
        (uintptr_t)at + 4 + sign_extend(high << 22 | (first & 0x3ff) << 12 | (second & 0x7ff) << 1, 25);
    if ((first & 0xf800) != 0xf000)
        return false;
    if ((second & 0x9000) == 0x9000) /* b.w, bl */
        return reached + 1 == target;
    return (second & 0xd000) == 0xc000 /* blx */ && (reached & ~3u) == target;
}

static bool leads_to(const uint8_t *at, uintptr_t target)
{
    uint32_t word = word_at(at);
    uintptr_t to_thumb = word >> 28 == 0xf ? (word >> 23 & 2) + 1 : 0; /* blx */
    return thumb_leads_to(at, target) ||
           ((uintptr_t)at % 4 == 0 && (word & 0x0e000000) == 0x0a000000 /* b, bl */ &&
            (uintptr_t)at + 8 + sign_extend(word << 2, 26) + to_thumb == target);
}
#else
enum { STRIDE = 1 };

static bool leads_to(const uint8_t *at, uintptr_t target)
{
    bool is_branch = at[0] == 0xe8 || at[0] == 0xe9;
    if (!is_branch && !(at[0] == 0x8d && (at[1] & 0xc7) == 5) /* lea */ &&
        !(at[0] == 0x0f && at[1] >> 4 == 8) /* jcc */)
        return false;
    const uint8_t *offset = at + (is_branch ? 1 : 2);
    return (uintptr_t)offset + 4 + sign_extend(word_at(offset), 32) == target;
}
#endif

/* A sanitizer would object to the gaps between variables. */
__attribute__((no_sanitize("address", "thread"))) static void
search_data(search *self, const uintptr_t *words, size_t count)
{
    for (size_t index = 0; index < count; index++)
        self->found.elsewhere += words[index] == self->function;
}

static void search_code(search *self, const uint8_t *code, size_t size)
{
    for (size_t at = 0; at + LONGEST_BRANCH <= size; at += STRIDE) {
        if (!leads_to(code + at, self->function))
            continue;
        if ((uintptr_t)code + at - self->owner < OWNER_BYTES)
            self->found.in_owner++;
        else
            self->found.elsewhere++;
    }
}

static int search_object(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    search *self = data;
    const ElfW(Phdr) *end = info->dlpi_phdr + info->dlpi_phnum;
    bool is_home = false;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < end; part++)
        is_home |=
            part->p_type == PT_LOAD && self->function - info->dlpi_addr - part->p_vaddr < part->p_memsz;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; is_home && part < end; part++) {
        uintptr_t start = info->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_LOAD && part->p_flags & PF_W)
            search_data(self, (const void *)(start - start % sizeof start), part->p_filesz / sizeof start);
        else if (part->p_type == PT_LOAD && part->p_flags & PF_X && part->p_flags & PF_R)
            search_code(self, (const void *)start, part->p_filesz);
    }
    self->found.is_in_program = !*info->dlpi_name;
    return is_home;
}

references count_references(graft_address function, graft_address owner)
{
    search self = {.function = (uintptr_t)function, .owner = (uintptr_t)owner & ~(uintptr_t)1};
    dl_iterate_phdr(search_object, &self);
    return self.found;
}
