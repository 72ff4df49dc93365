/* Text that grows on the C heap, outside the collector's sight. */
#ifndef GRAFT_LUA_LIBRARY_TEXT_H
#define GRAFT_LUA_LIBRARY_TEXT_H

#include "hosts/lua/vm/layout.h"

enum { TEXT_LIMIT = 1 << 26 }; /* Beyond it, the memory should be on the state's own account. */

typedef struct text_buffer {
    char *bytes;
    size_t length, capacity;
    bool has_failed;
    char first_bytes[512];
} text_buffer;

void open_text(text_buffer *text);
void add_text(text_buffer *text, const char *bytes, size_t length);
void release_text(text_buffer *text);
/* Releases the buffer, and unless it has failed returns its contents. */
vm_string *close_text(text_buffer *text, vm_global *global);

#endif
