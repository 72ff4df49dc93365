/* Starts up as a PHP of another release does, as far as the launcher can see. */
#include <stddef.h>
#include <stdio.h>

static struct {
    unsigned short size;
    unsigned api;
    unsigned char is_debug, is_thread_safe;
} core = {.api = 20190902};

char module_registry[64];

void *zend_hash_str_find(void *table, const char *key, size_t length)
{
    static void *value = &core;
    (void)table, (void)key, (void)length;
    return &value;
}

static int register_built_ins(void)
{
    return puts("registered") < 0;
}

int (*php_register_internal_extensions_func)(void) = register_built_ins;

int main(void)
{
    return php_register_internal_extensions_func();
}
