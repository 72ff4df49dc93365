/* Describes each piece of code as a small ELF object in memory, with one symbol and one frame description,
 * and hands it over through gdb's JIT interface. gdb finds that by two names in the plugin's symbol table, so
 * the plugin must not be stripped. The frame is described as it is after the prologue. */
#include "plugin/observe/gdb.h"
#include "plugin/code.h"
#include "plugin/observe/machine.h"
#include "plugin/settings.h"

#include <link.h>
#include <pthread.h>
#include <stdlib.h>

enum section { NO_SECTION, TEXT, FRAME, SYMBOLS, STRINGS, SECTIONS };
enum { CFA_ADVANCE = 0x04, CFA_OFFSET_EXTENDED = 0x05, CFA_DEFINE = 0x0c, FRAME_BYTES = 512 };
enum action { NO_ACTION, REGISTER, UNREGISTER };

static const char section_names[] = "\0.text\0.debug_frame\0.symtab\0.strtab";
enum { TEXT_NAME = 1, FRAME_NAME = 7, SYMBOLS_NAME = 20, STRINGS_NAME = 28 };

typedef struct object {
    ElfW(Ehdr) header;
    ElfW(Shdr) sections[SECTIONS];
    ElfW(Sym) symbols[2];
    uint8_t frame[FRAME_BYTES];
    char strings[sizeof section_names]; /* the code's name follows */
} object;

/* This and the descriptor have the layout that gdb expects. */
struct gdb_entry {
    gdb_entry *next, *previous;
    const object *object;
    uint64_t size;
};

__attribute__((used)) struct {
    uint32_t version, action;
    gdb_entry *relevant, *first;
} __jit_debug_descriptor = {1, NO_ACTION, NULL, NULL};

__attribute__((noinline, used)) void __jit_debug_register_code(void)
{
    __asm__ volatile("" ::: "memory");
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static uint8_t *put(uint8_t *at, const void *bytes, size_t size)
{
    return (uint8_t *)memcpy(at, bytes, size) + size;
}

static uint8_t *put_leb(uint8_t *at, uint32_t number)
{
    for (; number > 0x7f; number >>= 7)
        *at++ = (uint8_t)(number | 0x80);
    *at++ = (uint8_t)number;
    return at;
}

/* The data alignment factor is -1, so a place is its distance below the caller's stack pointer. */
static uint8_t *put_saved(uint8_t *at, const code_frame *frame, uint32_t dwarf_number, uint32_t offset)
{
    *at++ = CFA_OFFSET_EXTENDED;
    return put_leb(put_leb(at, dwarf_number), frame->size - offset);
}

/* Pads a record with zeros, which do nothing, and fills in its length. */
static uint8_t *end_record(uint8_t *start, const uint8_t *at)
{
    uint32_t length = (((uint32_t)(at - start) + 7) & ~7u) - sizeof length;
    return put(start, &length, sizeof length) + length;
}

static size_t describe_frame(uint8_t *bytes, const graft_code *code)
{
    static const uint8_t common[] = {0xff, 0xff, 0xff, 0xff, 1, 0, 1, 0x7f, MACHINE_DWARF_RETURN};
    const code_frame *frame = &code->info->frame;
    const uintptr_t range[] = {(uintptr_t)code->address, code->info->size};
    uint8_t *record = end_record(bytes, put(bytes + 4, common, sizeof common));
    uint8_t *at = put(record + 8, range, sizeof range);
    *at++ = CFA_DEFINE;
    at = put_leb(put_leb(at, MACHINE_DWARF_SP), frame->size);
    if (frame->return_address < frame->size)
        at = put_saved(at, frame, MACHINE_DWARF_RETURN, frame->return_address);
    for (uint32_t i = 0; i < frame->saved_count && at < bytes + FRAME_BYTES - 64; i++)
        at = put_saved(at, frame, frame->saved[i].dwarf_number, frame->saved[i].offset);
    if (code->info->exit_count) {
        /* The exit routine comes after the last stub, and calls out with its state below the frame. */
        uint32_t last_stub = 0;
        for (uint32_t i = 0; i < code->info->exit_count; i++)
            last_stub = code->info->exits[i].offset > last_stub ? code->info->exits[i].offset : last_stub;
        *at++ = CFA_ADVANCE;
        at = put(at, &last_stub, sizeof last_stub);
        *at++ = CFA_DEFINE;
        at = put_leb(put_leb(at, MACHINE_DWARF_SP), frame->size + code->info->exit_state_size);
    }
    return (size_t)(end_record(record, at) - bytes);
}

static void describe(object *o, const graft_code *code, size_t name_size)
{
    o->header =
        (ElfW(Ehdr)){.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3,
                                 sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
                     .e_type = ET_REL,
                     .e_machine = MACHINE_ELF,
                     .e_version = EV_CURRENT,
                     .e_shoff = offsetof(object, sections),
                     .e_ehsize = sizeof o->header,
                     .e_shentsize = sizeof *o->sections,
                     .e_shnum = SECTIONS,
                     .e_shstrndx = STRINGS};
    o->sections[TEXT] = (ElfW(Shdr)){.sh_name = TEXT_NAME,
                                     .sh_type = SHT_NOBITS,
                                     .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                                     .sh_addr = (uintptr_t)code->address,
                                     .sh_size = code->info->size};
    o->sections[FRAME] = (ElfW(Shdr)){.sh_name = FRAME_NAME,
                                      .sh_type = SHT_PROGBITS,
                                      .sh_offset = offsetof(object, frame),
                                      .sh_size = describe_frame(o->frame, code)};
    o->sections[SYMBOLS] = (ElfW(Shdr)){.sh_name = SYMBOLS_NAME,
                                        .sh_type = SHT_SYMTAB,
                                        .sh_offset = offsetof(object, symbols),
                                        .sh_size = sizeof o->symbols,
                                        .sh_link = STRINGS,
                                        .sh_info = 1,
                                        .sh_entsize = sizeof *o->symbols};
    o->sections[STRINGS] = (ElfW(Shdr)){.sh_name = STRINGS_NAME,
                                        .sh_type = SHT_STRTAB,
                                        .sh_offset = offsetof(object, strings),
                                        .sh_size = sizeof section_names + name_size};
    o->symbols[1] = (ElfW(Sym)){.st_name = sizeof section_names,
                                .st_info = ELF32_ST_INFO(STB_GLOBAL, STT_FUNC),
                                .st_shndx = TEXT,
                                .st_size = code->info->size};
    put(put((uint8_t *)o + offsetof(object, strings), section_names, sizeof section_names), code->name,
        name_size);
}

static void tell_gdb(enum action action, gdb_entry *entry)
{
    __jit_debug_descriptor.action = action;
    __jit_debug_descriptor.relevant = entry;
    __jit_debug_register_code();
}

void gdb_announce(graft_code *code)
{
    size_t name_size = strlen(code->name) + 1;
    gdb_entry *entry = settings.gdb ? calloc(1, sizeof *entry + sizeof(object) + name_size) : NULL;
    if (!entry)
        return;
    describe((object *)(entry + 1), code, name_size);
    pthread_mutex_lock(&lock);
    *entry =
        (gdb_entry){__jit_debug_descriptor.first, NULL, (object *)(entry + 1), sizeof(object) + name_size};
    if (entry->next)
        entry->next->previous = entry;
    code->gdb_entry = __jit_debug_descriptor.first = entry;
    tell_gdb(REGISTER, entry);
    pthread_mutex_unlock(&lock);
}

void gdb_withdraw(graft_code *code)
{
    gdb_entry *entry = code->gdb_entry;
    if (!entry)
        return;
    pthread_mutex_lock(&lock);
    *(entry->previous ? &entry->previous->next : &__jit_debug_descriptor.first) = entry->next;
    if (entry->next)
        entry->next->previous = entry->previous;
    tell_gdb(UNREGISTER, entry);
    pthread_mutex_unlock(&lock);
    free(entry);
}
