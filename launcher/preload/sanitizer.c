#include "launcher/preload/objects.h"

/* AddressSanitizer ends a program in which any library comes before its own, for fear of another malloc. This
 * one has none. */
EXPORTED const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
