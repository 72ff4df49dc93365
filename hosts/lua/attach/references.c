/* Code that was compiled apart from a function reaches it through a relocation, and each processor's ELF
 * supplement has only a few kinds: a branch, an offset from the instruction or from the global offset table,
 * and the address itself, in a word or in parts. This looks for what each kind leaves behind, at every place
 * where it could start, and counts whatever is in doubt. Other bytes hardly ever pass for one given address.
 */
#include "hosts/lua/attach/references.h"
#include <dlfcn.h>
#include <link.h>
#include <string.h>

enum { OWNER_BYTES = 1024, PAIR_BYTES = 4096 }; /* The latter between instructions that make one address. */

typedef struct search {
    references *list;
    size_t count;
    uintptr_t lowest, highest;
    uintptr_t offset_table;
    const uint8_t *start, *end; /* Of the segment. */
    bool is_fixed;              /* Only then can code and constants hold addresses. */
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
        if (target == (uintptr_t)one->function && place != one->definition)
            ++*(is_in_owner ? &one->in_owner : &one->elsewhere);
    }
}

#if defined(__aarch64__) || defined(__arm__)
static bool is_near(const search *self, const uint8_t *first, const uint8_t *second)
{
    return second >= self->start && second + 4 <= self->end &&
           (uintptr_t)(second - first + PAIR_BYTES) <= (uintptr_t)2 * PAIR_BYTES;
}
#endif

#if defined(__aarch64__)
static bool is_adrp(uint32_t word)
{
    return (word & 0x9f000000) == 0x90000000;
}

static uintptr_t adr_offset(uint32_t word)
{
    return sign_extend((word >> 3 & ~3u) | (word >> 29 & 3), 21);
}

/* Each adrp is for one symbol. If no add says which, it may be any in that page. */
static void try_page(const search *self, const uint8_t *at)
{
    uintptr_t page = ((uintptr_t)at & ~(uintptr_t)0xfff) + (adr_offset(word_at(at)) << 12);
    uint32_t held_in = word_at(at) & 31;
    if (page + 0xfff < self->lowest || page > self->highest)
        return;
    bool is_explained = false;
    for (const uint8_t *next = at + 4; is_near(self, at, next); next += 4) {
        uint32_t word = word_at(next);
        if (is_adrp(word) && (word & 31) == held_in)
            break;
        if ((word & 0xffc003e0) == (0x91000000 | held_in << 5)) {
            note_use(self, page + (word >> 10 & 0xfff), at);
            is_explained = true;
            if ((word & 31) == held_in)
                break;
        }
    }
    for (uintptr_t offset = 0; !is_explained && offset <= 0xfff; offset += 4)
        note_use(self, page + offset, at);
}

static bool moves_part(uint32_t word, uint32_t part)
{
    return (word & 0xdfe00000) == (0xd2800000 | part << 21); /* movz, movk */
}

static void try_parts(const search *self, const uint8_t *at)
{
    for (const uint8_t *other = at - PAIR_BYTES; other < at + PAIR_BYTES; other += 4)
        if (is_near(self, at, other) && moves_part(word_at(other), 0) &&
            !((word_at(at) ^ word_at(other)) & 31))
            note_use(self, (word_at(at) >> 5 & 0xffff) << 16 | (word_at(other) >> 5 & 0xffff), at);
}

static void search_code(const search *self)
{
    for (const uint8_t *at = self->start; at + 4 <= self->end; at += 4) {
        uint32_t word = word_at(at);
        if ((word & 0x7c000000) == 0x14000000) /* b, bl */
            note_use(self, (uintptr_t)at + sign_extend(word << 2, 28), at);
        else if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) /* b.cond, cbz */
            note_use(self, (uintptr_t)at + sign_extend(word >> 5 << 2, 21), at);
        else if ((word & 0x7e000000) == 0x36000000) /* tbz */
            note_use(self, (uintptr_t)at + sign_extend(word >> 5 << 2, 16), at);
        else if ((word & 0x9f000000) == 0x10000000) /* adr */
            note_use(self, (uintptr_t)at + adr_offset(word), at);
        else if (is_adrp(word))
            try_page(self, at);
        else if (self->is_fixed && moves_part(word, 1) && (word >> 5 & 0xffff) >= self->lowest >> 16 &&
                 (word >> 5 & 0xffff) <= self->highest >> 16)
            try_parts(self, at);
    }
}
#elif defined(__arm__)
/* A Thumb instruction reads the pc as its own place plus 4, and any other as that plus 8. */
static bool adds_pc(const search *self, const uint8_t *origin, uintptr_t pc)
{
    const uint8_t *thumb = (const uint8_t *)pc - 4, *arm = (const uint8_t *)pc - 8;
    if (pc % 2 == 0 && is_near(self, origin, thumb) && (word_at(thumb) & 0xff78) == 0x4478)
        return true;
    uint32_t word = pc % 4 == 0 && is_near(self, origin, arm) ? word_at(arm) : 0;
    return (word & 0x0ff00ff0) == 0x00800000 && ((word >> 16 & 15) == 15 || (word & 15) == 15);
}

/* A literal, or what movw and movt make, may be an offset from some instruction near it. */
static void try_constant(const search *self, uint32_t value, const uint8_t *at)
{
    uintptr_t roughly = (uintptr_t)at + value;
    if (roughly - self->lowest + 2 * PAIR_BYTES > self->highest - self->lowest + 4 * PAIR_BYTES)
        return;
    for (const references *one = self->list; one < self->list + self->count; one++)
        if (adds_pc(self, at, (uintptr_t)one->function - value))
            note_use(self, (uintptr_t)one->function, at);
}

/* The register and the immediate of a movw, or else of a movt, as register << 16 | immediate; or -1. */
static int32_t moved_half(const uint8_t *at, bool is_thumb, bool is_top)
{
    uint32_t word = word_at(at);
    if (is_thumb && (word & 0x8000fbf0) == (is_top ? 0xf2c0u : 0xf240u))
        return (int32_t)((word >> 24 & 15) << 16 | (word & 15) << 12 | (word >> 10 & 1) << 11 |
                         (word >> 28 & 7) << 8 | (word >> 16 & 0xff));
    if (!is_thumb && (uintptr_t)at % 4 == 0 && (word & 0x0ff00000) == (is_top ? 0x03400000u : 0x03000000u))
        return (int32_t)((word >> 12 & 15) << 16 | (word >> 4 & 0xf000) | (word & 0xfff));
    return -1;
}

static void try_halves(const search *self, const uint8_t *at, bool is_thumb)
{
    int32_t low = moved_half(at, is_thumb, false);
    for (const uint8_t *next = at + 4; low >= 0 && is_near(self, at, next); next += 2) {
        int32_t high = moved_half(next, is_thumb, true);
        if (high >> 16 == low >> 16) {
            uint32_t value = (uint32_t)high << 16 | (low & 0xffff);
            note_use(self, value, at);
            try_constant(self, value, at);
            return;
        }
    }
}

static void try_thumb_branch(const search *self, const uint8_t *at)
{
    uint32_t first = word_at(at) & 0xffff, second = word_at(at) >> 16, sign = first >> 10 & 1;
    if ((first & 0xf800) != 0xf000)
        return;
    uint32_t high = sign << 2 | (~(second >> 13 ^ sign) & 1) << 1 | (~(second >> 11 ^ sign) & 1);
    uint32_t short_high = sign << 2 | (second >> 11 & 1) << 1 | (second >> 13 & 1), low = (second & 0x7ff)
                                                                                          << 1;
    uintptr_t pc = (uintptr_t)at + 4, target = pc + sign_extend(high << 22 | (first & 0x3ff) << 12 | low, 25);
    if ((second & 0x9000) == 0x9000) /* b.w, bl */
        note_use(self, target + 1, at);
    else if ((second & 0xd000) == 0xc000) /* blx */
        note_use(self, target & ~3u, at);
    else if ((second & 0xd000) == 0x8000) /* b.w with a condition */
        note_use(self, pc + 1 + sign_extend(short_high << 18 | (first & 0x3f) << 12 | low, 21), at);
}

/* The veneers by which the linker joins the two instruction sets have literals like any others. */
static void search_code(const search *self)
{
    for (const uint8_t *at = self->start; at + 4 <= self->end; at += 2) {
        uint32_t word = word_at(at), to_thumb = word >> 28 == 0xf ? (word >> 23 & 2) + 1 : 0;
        if ((uintptr_t)at % 4 == 0 && (word & 0x0e000000) == 0x0a000000) /* b, bl, blx */
            note_use(self, (uintptr_t)at + 8 + sign_extend(word << 2, 26) + to_thumb, at);
        if ((uintptr_t)at % 4 == 0)
            try_constant(self, word, at);
        try_thumb_branch(self, at);
        try_halves(self, at, true);
        try_halves(self, at, false);
    }
}
#else
/* A call, a jump, a conditional one or a lea. */
static bool precedes_offset(const uint8_t *at)
{
    return at[-1] == 0xe8 || at[-1] == 0xe9 || (at[-2] == 0x0f && at[-1] >> 4 == 8) ||
           (at[-2] == 0x8d && (at[-1] & 0xc7) == 5);
}

static bool precedes_wide_immediate(const uint8_t *at)
{
    return (at[-2] & 0xf8) == 0x48 && (at[-1] & 0xf8) == 0xb8;
}

static void search_code(const search *self)
{
    uintptr_t lowest = self->lowest, span = self->highest - lowest, table = self->offset_table;
    bool is_fixed = self->is_fixed;
    for (const uint8_t *at = self->start + 2, *end = self->end; at + 4 <= end; at++) {
        uintptr_t field = sign_extend(word_at(at), 32), target = (uintptr_t)at + 4 + field;
        if (target - lowest <= span && precedes_offset(at))
            note_use(self, target, at);
        if (table + field - lowest <= span && precedes_wide_immediate(at))
            note_use(self, table + field, at);
        if (is_fixed)
            note_use(self, word_at(at), at);
    }
}
#endif

/* A sanitizer would object to the gaps between variables. */
__attribute__((no_sanitize("address", "thread"))) static void search_words(const search *self)
{
    const uintptr_t *word = (const void *)(self->start - (uintptr_t)self->start % sizeof *word);
    for (; (const uint8_t *)(word + 1) <= self->end; word++)
        note_use(self, *word, word);
}

/* Some loaders relocate the dynamic section's addresses in place. */
static void read_dynamic_section(search *self, const ElfW(Dyn) * entry, uintptr_t base, bool *moves_text)
{
    for (; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_PLTGOT)
            self->offset_table = entry->d_un.d_ptr + (entry->d_un.d_ptr < base ? base : 0);
        *moves_text |=
            entry->d_tag == DT_TEXTREL || (entry->d_tag == DT_FLAGS && entry->d_un.d_val & DF_TEXTREL);
    }
}

static int search_object(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    search *self = data;
    const ElfW(Phdr) *end = info->dlpi_phdr + info->dlpi_phnum;
    bool is_home = false, moves_text = false;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < end; part++) {
        uintptr_t start = info->dlpi_addr + part->p_vaddr;
        is_home |= part->p_type == PT_LOAD && self->lowest - start < part->p_memsz;
        if (part->p_type == PT_DYNAMIC)
            read_dynamic_section(self, (const void *)start, info->dlpi_addr, &moves_text);
    }
    self->is_fixed = info->dlpi_addr == 0;
    self->is_in_program = !*info->dlpi_name;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; is_home && part < end; part++) {
        if (part->p_type != PT_LOAD || !(part->p_flags & PF_R))
            continue;
        self->start = (const uint8_t *)(info->dlpi_addr + part->p_vaddr);
        self->end = self->start + part->p_filesz;
        if (part->p_flags & PF_W || self->is_fixed || moves_text)
            search_words(self);
        if (part->p_flags & PF_X)
            search_code(self);
    }
    return is_home;
}

/* In a program at a fixed address, the table of symbols holds the function's too. */
static const void *definition_of(graft_address function)
{
    Dl_info found;
    const ElfW(Sym) *symbol = NULL;
    dladdr1((const void *)function, &found, (void **)&symbol, RTLD_DL_SYMENT);
    return symbol ? &symbol->st_value : NULL;
}

bool count_references(references *list, size_t count)
{
    search self = {.list = list, .count = count, .lowest = UINTPTR_MAX};
    for (references *one = list; one < list + count; one++) {
        uintptr_t address = (uintptr_t)one->function;
        self.lowest = address < self.lowest ? address : self.lowest;
        self.highest = address > self.highest ? address : self.highest;
        one->definition = definition_of(one->function);
    }
    dl_iterate_phdr(search_object, &self);
    return self.is_in_program;
}
