/* An instance's stencils, each made when a function first needs it. */
#ifndef WASM_TRANSLATE_STENCILS_H
#define WASM_TRANSLATE_STENCILS_H

#include "hosts/wasm/translate/translator.h"

/* Stencils that stand for no one instruction. They take these opcodes, and use the holes as given. */
enum {
    STENCIL_ENTRY =
        WASM_PREPARED_COUNT, /* stores the parameters from slot A up, and passes the last argument on */
    STENCIL_IS_RESUMED,      /* jumps if that is an ENTRY_ARGUMENT, and passes it on */
    STENCIL_RESUME,   /* copies B bytes of the interpreter's frame to slot A, and passes the entry on */
    STENCIL_CLEAR,    /* zeros CLEARED_SLOTS from slot A up */
    STENCIL_TICK,     /* takes from the fuel at TO, and jumps if that has run out */
    STENCIL_CALLED,   /* the same, and also jumps if the C stack is low */
    STENCIL_LOOK,     /* calls adapter.look with B, C and slot A; jumps if that says so, and else to TRAP */
    STENCIL_TRAP,     /* with the trap in the accumulator */
    STENCIL_AT_LEAST, /* jumps if the accumulator is at least B, unsigned; and passes it on */
    STENCIL_CASE,     /* counts at TO, and jumps */
    STENCIL_EPILOGUE,
};
enum { CLEARED_SLOTS = 4 };

/* Bits beside those of flow_slot_fields, which here say that the field is the accumulator. */
enum {
    HAS_IMMEDIATE = 0x10, /* these three as in stencil_state */
    HAS_OFFSET = 0x20,
    HAS_PLACE = 0x40,
    THEN_BR_IF = 0x80, /* these two on the result. Like a branch by itself, they count at TO if they fall */
    THEN_BR_UNLESS = 0x100,
    PASSES_RESULT = 0x200,      /* in the accumulator, whether or not it is stored too */
    TAKES_LAST_ARGUMENT = 0x400 /* of a call, from the accumulator */
};

/* What tells stencils apart. Instructions with equal keys differ only in their holes. */
typedef struct {
    uint32_t opcode, traits; /* of 16 bits; the next four are of 8 */
    uint32_t type, lane;
    uint32_t accumulator; /* its type, or TYPE_NONE */
    uint32_t frame_log2;  /* of the size of the host's part, if the stencil makes or leaves the frame */
    uint32_t details[2];  /* the fields that are neither slots nor holes */
} stencil_key;

static inline uint64_t stencil_key_head(stencil_key key)
{
    return key.opcode | (uint64_t)key.traits << 16 | (uint64_t)key.type << 32 | (uint64_t)key.lane << 40 |
           (uint64_t)key.accumulator << 48 | (uint64_t)key.frame_log2 << 56;
}

struct known_stencil {
    uint64_t head; /* of the key */
    stencil_key key;
    graft_stencil *stencil;
    bool can_trap;
};

/* `example` is one of the function's instructions with that key, or NULL. The result's `stencil` is NULL if
 * it cannot be compiled; the result itself, if there is no memory or there are too many. */
const known_stencil *stencil_make(adapter *a, wasm_function *function, stencil_key key,
                                  const wasm_instruction *example);

/* In the table, which has to exist. */
static inline known_stencil **stencil_place(const instance_state *state, stencil_key key)
{
    uint64_t head = stencil_key_head(key);
    for (uint32_t i =
             (uint32_t)((head + (key.details[0] + (uint64_t)key.details[1] * 0x9e3779b1) * 0x2545f491) *
                            0x9e3779b97f4a7c15 >>
                        40);
         ; i++) {
        known_stencil **place = &state->stencils[i & state->stencil_mask];
        if (!*place || ((*place)->head == head && (*place)->key.details[0] == key.details[0] &&
                        (*place)->key.details[1] == key.details[1]))
            return place;
    }
}

/* As stencil_make, and quick if it is there. */
static inline const known_stencil *stencil_for(adapter *a, wasm_function *function, stencil_key key,
                                               const wasm_instruction *example)
{
    const instance_state *state = function->instance->tier_data;
    const known_stencil *known = state->stencils ? *stencil_place(state, key) : NULL;
    return known ? known : stencil_make(a, function, key, example);
}

void stencils_release(const adapter *a, instance_state *state);

#endif
