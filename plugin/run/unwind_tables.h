/* Describes compiled frames in DWARF's call frame information, for debuggers and for C++ exceptions. */
#ifndef PLUGIN_RUN_UNWIND_TABLES_H
#define PLUGIN_RUN_UNWIND_TABLES_H

#include "graft.h"

enum { UNWIND_TABLE_BYTES = 512 };
typedef enum unwind_section { UNWIND_DEBUG_FRAME, UNWIND_EH_FRAME } unwind_section;

/* Writes a section with the code's one frame description into zeroed bytes, and returns its size. The frame
 * is described as it is after the prologue. */
size_t unwind_tables_describe(uint8_t bytes[UNWIND_TABLE_BYTES], const graft_code *code,
                              unwind_section section);

/* Whether the process has an unwinder that takes tables. The other two need that to be so. */
bool unwind_tables_are_taken(void);
/* Returns false when out of memory. */
bool unwind_tables_register(graft_code *code);
void unwind_tables_withdraw(graft_code *code);

#endif
