/* Tries every place at which an instruction could start. Other bytes hardly ever pass for a branch to one
 * given address. */
#include "hosts/lua/attach/references.h"
#include <link.h>
#include <string.h>

enum { OWNER_BYTES = 1024 };

typedef struct search {
    references *list;
    size_t count;
    uintptr_t lowest, highest;
    bool is_in_program;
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

static inline void note_use(const search *self, uintptr_t target, const void *place)
{
    if (target - self->lowest > self->highest - self->lowest)
        return;
    for (references *one = self->list; one < self->list + self->count; one++) {
        bool is_in_owner = (uintptr_t)place - ((uintptr_t)one->owner & ~(uintptr_t)1) < OWNER_BYTES;
        if (target == (uintptr_t)one->function)
            ++*(is_in_owner ? &one->in_owner : &one->elsewhere);
    }
}

#if defined(__aarch64__)
static void search_code(const search *self, const uint8_t *at, const uint8_t *end)
{
    for (; at + 4 <= end; at += 4)
        if ((word_at(at) & 0x7c000000) == 0x14000000) /* b, bl */
            note_use(self, (uintptr_t)at + sign_extend(word_at(at) << 2, 28), at);
}
#elif defined(__arm__)
static void try_thumb(const search *self, const uint8_t *at)
{
    uint32_t first = word_at(at) & 0xffff, second = word_at(at) >> 16, sign = first >> 10 & 1;
    if ((first & 0xf800) != 0xf000)
        return;
    uint32_t high = sign << 2 | (~(second >> 13 ^ sign) & 1) << 1 | (~(second >> 11 ^ sign) & 1);
    uintptr_t target =
        (uintptr_t)at + 4 + sign_extend(high << 22 | (first & 0x3ff) << 12 | (second & 0x7ff) << 1, 25);
    if ((second & 0x9000) == 0x9000) /* b.w, bl */
        note_use(self, target + 1, at);
    else if ((second & 0xd000) == 0xc000) /* blx */
        note_use(self, target & ~3u, at);
}

/* The linker joins the two instruction sets by veneers, whose last instruction has a literal after it. */
static void try_veneer(const search *self, uint32_t last, const uint8_t *literal)
{
    if (last == 0xe51ff004) /* ldr pc, [pc, #-4] */
        note_use(self, word_at(literal), literal);
    else if (last == 0xe12fff1c) /* bx ip */
        note_use(self, (uintptr_t)literal + word_at(literal), literal);
}

static void search_code(const search *self, const uint8_t *at, const uint8_t *end)
{
    for (; at + 4 <= end; at += 2) {
        uint32_t word = word_at(at), to_thumb = word >> 28 == 0xf ? (word >> 23 & 2) + 1 : 0;
        if ((uintptr_t)at % 4 == 0 && (word & 0x0e000000) == 0x0a000000) /* b, bl, blx */
            note_use(self, (uintptr_t)at + 8 + sign_extend(word << 2, 26) + to_thumb, at);
        try_thumb(self, at);
        if ((uintptr_t)at % 4 == 0 && at + 8 <= end)
            try_veneer(self, word, at + 4);
    }
}
#else
/* A call, a jump, a conditional one or a lea. */
static bool precedes_offset(const uint8_t *at)
{
    return at[-1] == 0xe8 || at[-1] == 0xe9 || (at[-2] == 0x0f && at[-1] >> 4 == 8) ||
           (at[-2] == 0x8d && (at[-1] & 0xc7) == 5);
}

static void search_code(const search *self, const uint8_t *at, const uint8_t *end)
{
    uintptr_t lowest = self->lowest, span = self->highest - lowest;
    for (at += 2; at + 4 <= end; at++) {
        uintptr_t target = (uintptr_t)at + 4 + sign_extend(word_at(at), 32);
        if (target - lowest <= span && precedes_offset(at))
            note_use(self, target, at);
    }
}
#endif

/* A sanitizer would object to the gaps between variables. */
__attribute__((no_sanitize("address", "thread"))) static void search_data(const search *self,
                                                                          const uintptr_t *words, size_t size)
{
    for (size_t index = 0; index < size / sizeof *words; index++)
        note_use(self, words[index], words + index);
}

static int search_object(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    search *self = data;
    const ElfW(Phdr) *end = info->dlpi_phdr + info->dlpi_phnum;
    bool is_home = false;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < end; part++)
        is_home |= part->p_type == PT_LOAD && self->lowest - info->dlpi_addr - part->p_vaddr < part->p_memsz;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; is_home && part < end; part++) {
        uintptr_t start = info->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_LOAD && part->p_flags & PF_W)
            search_data(self, (const void *)(start - start % sizeof start), part->p_filesz);
        else if (part->p_type == PT_LOAD && part->p_flags & PF_X && part->p_flags & PF_R)
            search_code(self, (const void *)start, (const void *)(start + part->p_filesz));
    }
    self->is_in_program = !*info->dlpi_name;
    return is_home;
}

bool count_references(references *list, size_t count)
{
    search self = {.list = list, .count = count, .lowest = UINTPTR_MAX};
    for (const references *one = list; one < list + count; one++) {
        uintptr_t address = (uintptr_t)one->function;
        self.lowest = address < self.lowest ? address : self.lowest;
        self.highest = address > self.highest ? address : self.highest;
    }
    dl_iterate_phdr(search_object, &self);
    return self.is_in_program;
}
