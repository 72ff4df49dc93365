/* PHP may destroy one thread's module globals from another, so an engine ends by a key of the C library. */
#include "hosts/php/attach/threads.h"
#include "hosts/php/runtime/lookup_cache.h"
#include "hosts/php/runtime/pattern_hashes.h"
#include "hosts/php/runtime/pool.h"
#include "hosts/php/runtime/unit.h"
#include "hosts/php/translate/region.h"

#include <pthread.h>

static pthread_key_t has_engine;

static void close_engine(void *unused)
{
    (void)unused;
    if (engine) {
        units_end_request();
        pool_leave();
    }
    translate_close_engine();
    class_cache_free();
    pattern_hashes_free();
}

static bool open_engine(const char **why_not)
{
    *why_not = "out of memory";
    if (!class_cache_make() || !translate_open_engine(why_not)) {
        close_engine(NULL);
        return false;
    }
    stack_limit = graft->stack_limit(engine);
    units_init();
    return true;
}

bool threads_start(const char **why_not)
{
    *why_not = "the process has too many thread-specific keys";
    if (pthread_key_create(&has_engine, close_engine) != 0)
        return false;
    if (open_engine(why_not))
        pool_prepare();
    else
        pthread_key_delete(has_engine);
    return engine;
}

void threads_stop(void)
{
    pthread_key_delete(has_engine);
    close_engine(NULL);
}

bool thread_attach(const char **why_not)
{
    if (!engine && open_engine(why_not))
        pthread_setspecific(has_engine, engine);
    return engine;
}
