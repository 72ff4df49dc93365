/* Ticks that tell a host where its time goes. */
#ifndef PLUGIN_SAMPLER_H
#define PLUGIN_SAMPLER_H

#include "graft.h"
#include "plugin/list.h"

typedef struct ticker ticker;

typedef struct sampler {
    void (*tick)(void *user);
    ticker *ticker; /* the thread's, or NULL while stopped */
    list_link link;
} sampler;

bool sampler_start(graft_engine *engine, void (*tick)(void *user));

#endif
