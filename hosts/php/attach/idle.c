/* FPM ends a response in its SAPI's `deactivate`, when all that belongs to the request is gone. By then
 * opcache has let go of its memory, so that another worker may restart it. Compiling reads that memory, and
 * so this step of opcache's is put off. */
#include "hosts/php/attach/idle.h"

#include "hosts/php/runtime/pool.h"
#include "hosts/php/runtime/unit.h"
#include "hosts/php/vm/layouts.h"
#include "hosts/php/vm/stubs.h"

#include <SAPI.h>
#include <poll.h>

/* A client that sends one request after another does so within this time. */
#define QUIET_MILLISECONDS 1

static int (*stock_deactivate)(void);
static zend_result (*stock_release)(void);
static zend_module_entry *opcache;
static bool is_lingering, owes_release;

static bool is_wanted(int within_milliseconds)
{
    const fastcgi_request_layout *request = SG(server_context);
    struct pollfd sockets[] = {{.fd = request->listening_socket, .events = POLLIN},
                               {.fd = request->kept_connection, .events = POLLIN}};
    return poll(sockets, 2, within_milliseconds) != 0;
}

static void compile_while_idle(void)
{
    graft_action action;
    void *compiled;
    for (bool is_idle = !is_wanted(QUIET_MILLISECONDS);
         graft->pool->compile_deferred(engine, is_idle, &compiled, &action);
         is_idle = is_idle && !is_wanted(0))
        if (action == GRAFT_ENTER && ((site *)compiled)->key.opline)
            vm_arm(((site *)compiled)->key.opline);
}

static void stop_lingering(void)
{
    pool_leave();
    is_lingering = false;
    if (owes_release)
        stock_release();
    owes_release = false;
}

static zend_result release_opcache(void)
{
    owes_release = is_lingering;
    return is_lingering ? SUCCESS : stock_release();
}

/* FPM bails out if the client has gone. */
static int deactivate(void)
{
    if (!is_lingering)
        return stock_deactivate();
    volatile int outcome = FAILURE;
    zend_try
    {
        outcome = stock_deactivate();
    }
    zend_catch
    {
        stop_lingering();
        zend_bailout();
    }
    zend_end_try();
    if (owes_release && SG(server_context))
        compile_while_idle();
    stop_lingering();
    return outcome;
}

void idle_watch(bool on)
{
    if (!on && opcache) {
        sapi_module.deactivate = stock_deactivate;
        opcache->post_deactivate_func = stock_release;
        opcache = NULL;
    }
    if (!on || strcmp(sapi_module.name, "fpm-fcgi") != 0 || !sapi_module.deactivate)
        return;
    zend_module_entry *found = zend_hash_str_find_ptr(&module_registry, ZEND_STRL("zend opcache"));
    if (!found || !found->post_deactivate_func)
        return;
    opcache = found;
    stock_deactivate = sapi_module.deactivate;
    stock_release = opcache->post_deactivate_func;
    sapi_module.deactivate = deactivate;
    opcache->post_deactivate_func = release_opcache;
    graft->pool->defer_compiling(engine);
}

void idle_end_request(void)
{
    is_lingering = opcache && pool && graft->pool->has_deferred(engine);
    if (!is_lingering)
        pool_leave();
}
