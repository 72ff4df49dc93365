/* Loads Graft's extension into a program that is PHP. An ini file could not: `php -n` reads none, and PHP
 * warns on the script's output of an extension that is loaded twice or was built for another release.
 *
 * PHP registers its built-in extensions through a pointer, which it exports to be replaced. From there this
 * adds a Zend extension, since those start after the user's extensions, and in time for another to join them.
 */
#include "graft_loader.h"
#include "launcher/explain.h"
#include "launcher/preload/objects.h"

#ifdef WITH_PHP
#include <php.h>

#include <Zend/zend_extensions.h>
#include <ext/standard/dl.h>

#pragma weak module_registry
#pragma weak php_load_extension
#pragma weak zend_get_module_started
#pragma weak zend_hash_str_find
#pragma weak zend_register_extension
#else
extern int (*php_register_internal_extensions_func)(void);
#endif
#pragma weak php_register_internal_extensions_func

static int (*register_built_ins)(void);

#ifdef WITH_PHP
/* Failing takes this Zend extension off PHP's list again, without a word. */
static int load_extension(zend_extension *self)
{
    (void)self;
    if (zend_get_module_started("graft") == SUCCESS)
        return FAILURE;
    char *moved = beside_preload(EXTENSION_FOLDER_FROM_PRELOAD "/graft.so");
    const char *path = moved && access(moved, R_OK) == 0 ? moved : EXTENSION_FOLDER "/graft.so";
    if (access(path, R_OK) == 0)
        php_load_extension(path, MODULE_PERSISTENT, true);
    else
        explain("cannot read %s: %s", path, strerror(errno));
    free(moved);
    return FAILURE;
}

/* The fields that are read lie in the same places in every PHP that has these symbols. */
static void add_extension(void)
{
    static zend_extension loader = {.name = "Graft's launcher", .startup = load_extension};
    const zval *found = zend_hash_str_find ? zend_hash_str_find(&module_registry, ZEND_STRL("core")) : NULL;
    const zend_module_entry *core = found ? Z_PTR_P(found) : NULL;
    if (!core || core->zend_api != ZEND_MODULE_API_NO)
        explain("cannot attach to this release of PHP: this installation is for %d.%d", PHP_MAJOR_VERSION,
                PHP_MINOR_VERSION);
    else if (core->zts || core->zend_debug)
        explain("cannot attach to a thread-safe or debug build of PHP");
    else
        zend_register_extension(&loader, NULL);
}
#else
static void add_extension(void)
{
    explain("cannot attach to PHP: this installation has no extension for it");
}
#endif

static int register_extensions(void)
{
    int result = register_built_ins();
    add_extension();
    return result;
}

__attribute__((constructor)) static void prepare_php(void)
{
    if (!&php_register_internal_extensions_func || graft_is_switched_off())
        return;
    register_built_ins = php_register_internal_extensions_func;
    php_register_internal_extensions_func = register_extensions;
}
