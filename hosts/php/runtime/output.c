/* Appends to the innermost of PHP's output buffers. */
#include "hosts/php/runtime/output.h"

#include <main/php_output.h>

bool output_is_buffered(void)
{
    const php_output_handler *innermost = OG(active);
    return innermost && !innermost->size && !(innermost->flags & PHP_OUTPUT_HANDLER_DISABLED) &&
           !OG(running) && (OG(flags) & PHP_OUTPUT_ACTIVATED);
}

uint32_t output_append(const zend_string *text)
{
    if (!output_is_buffered())
        return 0;
    php_output_buffer *buffer = &OG(active)->buffer;
    if (ZSTR_LEN(text) >= buffer->size - buffer->used) {
        php_output_write(ZSTR_VAL(text), ZSTR_LEN(text));
    } else if (ZSTR_LEN(text) > 0) {
        memcpy(buffer->data + buffer->used, ZSTR_VAL(text), ZSTR_LEN(text));
        buffer->used += ZSTR_LEN(text);
        OG(flags) |= PHP_OUTPUT_WRITTEN;
    }
    return 1;
}
