#include "launcher/explain.h"
#include "graft_loader.h"
#include <stdarg.h>

void explain(const char *format, ...)
{
    char *why;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&why, format, arguments);
    va_end(arguments);
    if (length < 0)
        return;
    graft_say_why_interpreted(why);
    free(why);
}
