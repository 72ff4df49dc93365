/* The context in which an instruction is translated.
 *
 * A region's slots are its frames' registers, laid out as on Lua's stack. A register that an open upvalue may
 * point to is kept out of the plugin's cache, and read and written in memory like any upvalue's cell. Inlined
 * frames get CallInfos only when something could see them. */
#ifndef GRAFT_LUA_TRANSLATE_TRANSLATOR_H
#define GRAFT_LUA_TRANSLATE_TRANSLATOR_H

#include "hosts/lua/runtime/function.h"
#include "hosts/lua/runtime/state.h"

enum region_register {
    REGISTER_THREAD,
    REGISTER_CALL, /* Of the region's own frame. */
    REGISTER_BASE, /* The address of slot 0. */
    REGISTER_LIST, /* The slot after an open list. Its key is LIST_IN_MEMORY, or that slot plus LIST_KNOWN. */
    REGISTER_STEPS, /* Those not yet taken off a count hook's countdown; see counting.c. */
    /* Keys only, a bit for each slot: its table is under construction, and no collector has seen it. */
    REGISTER_FRESH,
    FRESH_REGISTERS = 3,
    REGISTER_VIRTUAL = REGISTER_FRESH + FRESH_REGISTERS, /* The rest belong to sinking.c. */
};
enum { LIST_IN_MEMORY = 1, LIST_KNOWN = 2 };

/* An inlined frame's note says how it was called, and above that has a vararg function's count of arguments.
 */
enum { NOTE_IS_TAIL_CALL = 1, NOTE_IS_CALL_HANDLER = 2, NOTE_COUNT_SHIFT = 2 };

/* One instruction of one frame, being translated. */
typedef struct translator {
    adapter *owner;
    graft_builder *builder;
    function *function;
    const vm_proto *proto;
    uint32_t depth;
    int first_slot;
    uint64_t note;
    int pc;
    int resume_pc; /* Of its guards: the same, unless a part of the instruction is done. */
    instruction instruction;
    uint32_t failures;
    bool has_forked; /* Operands may no longer be specialised, which would translate it all again. */
} translator;

/* Values in consecutive slots. If `count` is unknown they are in memory, and `counted` gives their number. */
typedef struct value_list {
    int first, count;
    graft_value counted;
} value_list;
enum { COUNT_UNKNOWN = -1, KNOWN_COUNT_LIMIT = 255 };

#define GRAFT_EMIT_CONTEXT const struct translator *
#define GRAFT_EMIT_BUILDER(t) ((t)->builder)
#define GRAFT_EMIT_PC(t) ((t)->resume_pc)
#include "graft_emit.h"

static inline graft_value region_register(const translator *t, enum region_register which)
{
    return graft->get_register(t->builder, which, NULL);
}

static inline int noted_arguments(uint64_t note)
{
    return (int)(note >> NOTE_COUNT_SHIFT);
}

static inline call_shape own_call(const translator *t)
{
    return shape_of_call(t->proto, t->pc, &t->instruction);
}

static inline uint32_t slot_of(const translator *t, int index)
{
    return (uint32_t)(t->first_slot + index);
}

#endif
