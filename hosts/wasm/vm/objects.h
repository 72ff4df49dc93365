/* Interprets the instructions on single objects: structs, arrays, i31s and exceptions. */
#ifndef WASM_VM_OBJECTS_H
#define WASM_VM_OBJECTS_H

#include "hosts/wasm/vm/store.h"

void wasm_run_on_object(wasm_instance *instance, const wasm_instruction *instruction, wasm_value *slots);

/* The bytes of the object that a STRUCT_NEW, ARRAY_NEW_FIXED or THROW makes; and its type. */
size_t wasm_new_object_size(const wasm_instance *instance, const wasm_instruction *instruction,
                            const wasm_heap_type **type);

/* `storage` is as in an instruction. */
static inline void wasm_load_field(wasm_value *to, const uint8_t *field, uint8_t storage)
{
    uint16_t half;
    switch (wasm_size_of(storage & ~WASM_SIGNED)) {
    case 1: to->i32 = storage & WASM_SIGNED ? (uint32_t)(*field ^ 0x80) - 0x80 : *field; break;
    case 2:
        memcpy(&half, field, 2);
        to->i32 = storage & WASM_SIGNED ? (uint32_t)(half ^ 0x8000) - 0x8000 : half;
        break;
    case 4: memcpy(to, field, 4); break;
    case 8: memcpy(to, field, 8); break;
    default: memcpy(to, field, 16);
    }
}

static inline void wasm_store_field(uint8_t *field, const wasm_value *from, wasm_type storage)
{
    switch (wasm_size_of(storage)) {
    case 1: memcpy(field, from, 1); break;
    case 2: memcpy(field, from, 2); break;
    case 4: memcpy(field, from, 4); break;
    case 8: memcpy(field, from, 8); break;
    default: memcpy(field, from, 16);
    }
}

#endif
