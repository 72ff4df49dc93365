/* Ticks that tell a host where its time goes. */
#ifndef PLUGIN_SAMPLER_H
#define PLUGIN_SAMPLER_H

#include "graft.h"
#include "plugin/list.h"

enum { SAMPLER_TICK_US = 4000 };

typedef struct ticker ticker;

typedef struct sampler {
    void (*tick)(void *user);
    ticker *ticker; /* the thread's, or NULL while stopped */
    list_link link;
} sampler;

/* With no `tick`, the engine is sampled only if the report needs that. */
bool sampler_start(graft_engine *engine, void (*tick)(void *user));
void sampler_stop(graft_engine *engine);
/* Visits the engines that are sampled on this thread. */
void sampler_visit_engines(void (*visit)(graft_engine *engine));

#endif
