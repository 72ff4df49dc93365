/* The host's types of values, and slots as they lie in memory: with a tag, or boxed in one word. */
#ifndef PLUGIN_PROFILE_SLOT_TYPES_H
#define PLUGIN_PROFILE_SLOT_TYPES_H

#include "graft.h"

/* NULL, or what is wrong with the layout of slots or with the types. */
const char *slot_types_fault(const graft_bytecode *bytecode);
/* Whether every value of type `narrow` has type `wide`. */
bool slot_type_covers(const graft_bytecode *bytecode, uint32_t wide, uint32_t narrow);
/* The narrowest that it has. */
uint8_t slot_type_in_memory(const graft_bytecode *bytecode, const char *slot);
/* `payload` is NULL if the type has none, and `tag` if the type's own will do. */
void slot_store(const graft_bytecode *bytecode, char *slot, uint32_t type, const graft_bits *payload,
                const graft_bits *tag);

#endif
