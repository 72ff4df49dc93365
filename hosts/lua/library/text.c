/* Buffers for text whose length is not known beforehand. */
#include "hosts/lua/library/text.h"
#include "hosts/lua/runtime/strings.h"
#include <stdlib.h>
#include <string.h>

void open_text(text_buffer *text)
{
    text->bytes = text->first_bytes;
    text->length = 0;
    text->capacity = sizeof text->first_bytes;
    text->has_failed = false;
}

void add_text(text_buffer *text, const char *bytes, size_t length)
{
    if (length > text->capacity - text->length) {
        bool is_first = text->bytes == text->first_bytes;
        size_t capacity = 2 * (text->length + length);
        char *grown = length < TEXT_LIMIT && capacity < TEXT_LIMIT
                          ? realloc(is_first ? NULL : text->bytes, capacity)
                          : NULL;
        if (!grown) {
            text->has_failed = true;
            return;
        }
        text->bytes = is_first ? memcpy(grown, text->first_bytes, text->length) : grown;
        text->capacity = capacity;
    }
    copy_bytes(text->bytes + text->length, bytes, length);
    text->length += length;
}

void release_text(text_buffer *text)
{
    if (text->bytes != text->first_bytes)
        free(text->bytes);
}

vm_string *close_text(text_buffer *text, vm_global *global)
{
    vm_string *string = text->has_failed ? NULL : new_string(global, text->bytes, text->length);
    release_text(text);
    return string;
}
