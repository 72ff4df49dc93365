/* Describes each piece of code as a small ELF object in memory, with one symbol and one frame description,
 * and hands it over through gdb's JIT interface. gdb finds that by two names in the plugin's symbol table, so
 * the plugin must not be stripped. */
#include "plugin/diagnostics/gdb.h"
#include "plugin/base/machine.h"
#include "plugin/base/settings.h"
#include "plugin/run/code.h"
#include "plugin/run/unwind_tables.h"

#include <link.h>
#include <pthread.h>
#include <stdlib.h>

enum section { NO_SECTION, TEXT, FRAME, SYMBOLS, STRINGS, SECTIONS };
enum action { NO_ACTION, REGISTER, UNREGISTER };

static const char section_names[] = "\0.text\0.debug_frame\0.symtab\0.strtab";
enum { TEXT_NAME = 1, FRAME_NAME = 7, SYMBOLS_NAME = 20, STRINGS_NAME = 28 };

typedef struct object {
    ElfW(Ehdr) header;
    ElfW(Shdr) sections[SECTIONS];
    ElfW(Sym) symbols[2];
    uint8_t frame[UNWIND_TABLE_BYTES];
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
                                      .sh_size = unwind_tables_describe(o->frame, code, UNWIND_DEBUG_FRAME)};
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
    memcpy(mempcpy((char *)o + offsetof(object, strings), section_names, sizeof section_names), code->name,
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
