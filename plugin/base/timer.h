/* A signal at each tick of a thread's CPU time: for the report, and for hosts that call sample(). */
#ifndef PLUGIN_BASE_TIMER_H
#define PLUGIN_BASE_TIMER_H

#include "graft.h"
#include "plugin/base/list.h"

enum { TIMER_PERIOD_US = 4000 };

typedef struct ticker ticker;
/* Runs in the signal handler, with its context. */
typedef void timer_handler(graft_engine *engine, const void *context);

typedef struct timer_client {
    timer_handler *handler;
    ticker *ticker; /* the thread's, or NULL while stopped */
    list_link link;
} timer_client;

/* Ticks a stopped engine on the calling thread. Returns false if the system gives no timer. */
bool timer_start(graft_engine *engine, timer_handler *handler);
void timer_stop(graft_engine *engine);
/* Visits the engines that are ticked on this thread. */
void timer_visit_engines(void (*visit)(graft_engine *engine));

#endif
