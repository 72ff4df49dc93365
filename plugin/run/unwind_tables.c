#include "plugin/run/unwind_tables.h"
#include "plugin/base/machine.h"
#include "plugin/run/code.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

enum { CFA_ADVANCE = 0x04, CFA_OFFSET_EXTENDED = 0x05, CFA_DEFINE = 0x0c };

/* Both are libgcc's, which the plugin does not link, since few hosts need it. */
static void (*register_frames)(const void *section, void *record);
static void *(*withdraw_frames)(const void *section);

/* libgcc's record is at most seven words. The section ends with a length of 0. */
struct unwind_table {
    void *record[8];
    uint8_t section[];
};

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
    return (uint8_t *)mempcpy(start, &length, sizeof length) + length;
}

size_t unwind_tables_describe(uint8_t bytes[UNWIND_TABLE_BYTES], const graft_code *code,
                              unwind_section section)
{
    static const uint8_t common[] = {1, 0, 1, 0x7f, MACHINE_DWARF_RETURN};
    const code_frame *frame = &code->info->frame;
    const uintptr_t range[] = {(uintptr_t)code->address, code->info->size};
    uint8_t *record = end_record(bytes, mempcpy(bytes + 8, common, sizeof common));
    /* The sections differ in how the common record is told apart, and how the other points to it. */
    if (section == UNWIND_DEBUG_FRAME)
        memset(bytes + 4, 0xff, 4);
    else
        record[4] = (uint8_t)(record + 4 - bytes);
    uint8_t *at = mempcpy(record + 8, range, sizeof range);
    *at++ = CFA_DEFINE;
    at = put_leb(put_leb(at, MACHINE_DWARF_SP), frame->size);
    if (frame->return_address < frame->size)
        at = put_saved(at, frame, MACHINE_DWARF_RETURN, frame->return_address);
    for (uint32_t i = 0; i < frame->saved_count && at < bytes + UNWIND_TABLE_BYTES - 64; i++)
        at = put_saved(at, frame, frame->saved[i].dwarf_number, frame->saved[i].offset);
    if (code->info->exit_count) {
        /* The exit routine comes after the last stub, and calls out with its state below the frame. */
        uint32_t last_stub = 0;
        for (uint32_t i = 0; i < code->info->exit_count; i++)
            last_stub = code->info->exits[i].offset > last_stub ? code->info->exits[i].offset : last_stub;
        *at++ = CFA_ADVANCE;
        at = mempcpy(at, &last_stub, sizeof last_stub);
        *at++ = CFA_DEFINE;
        at = put_leb(put_leb(at, MACHINE_DWARF_SP), frame->size + code->info->exit_state_size);
    }
    return (size_t)(end_record(record, at) - bytes);
}

static void find_unwinder(void)
{
    void *library = dlopen("libgcc_s.so.1", RTLD_NOW | RTLD_NOLOAD);
    /* ARM's exceptions have tables of another kind, which are looked for only in loaded files. */
    if (!library || MACHINE_ELF == EM_ARM)
        return;
    register_frames = (void (*)(const void *, void *))dlsym(library, "__register_frame_info");
    withdraw_frames = (void *(*)(const void *))dlsym(library, "__deregister_frame_info");
}

bool unwind_tables_are_taken(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_unwinder);
    return register_frames && withdraw_frames;
}

bool unwind_tables_register(graft_code *code)
{
    uint8_t section[UNWIND_TABLE_BYTES] = {0};
    size_t size = unwind_tables_describe(section, code, UNWIND_EH_FRAME) + sizeof(uint32_t);
    unwind_table *table = code->unwind_table = malloc(sizeof *table + size);
    if (table)
        register_frames(memcpy(table->section, section, size), table->record);
    return table;
}

void unwind_tables_withdraw(graft_code *code)
{
    if (code->unwind_table)
        withdraw_frames(code->unwind_table->section);
    free(code->unwind_table);
}
