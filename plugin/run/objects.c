/* Code that has objects is on a list from when it is being built, since a collection may come at any time. */
#include "plugin/run/objects.h"
#include "plugin/profile/profile.h"
#include "plugin/run/code.h"

#include <stdlib.h>

struct code_objects {
    list_link link;
    graft_code *code;
    uint32_t count, capacity;
    void *items[]; /* NULL once forgotten */
};

bool objects_add(graft_code *code, void *object)
{
    if (code->is_shared)
        return false;
    code_objects *own = code->objects;
    if (!own || own->count == own->capacity) {
        uint32_t count = own ? own->count : 0, capacity = count * 2 + 8;
        code_objects *larger = malloc(sizeof *larger + capacity * sizeof(void *));
        if (!larger)
            return false;
        *larger = (code_objects){.code = code, .count = count, .capacity = capacity};
        if (own)
            memcpy(larger->items, own->items, count * sizeof(void *));
        objects_drop(code);
        list_append(&code_engine(code)->cache->with_objects, &larger->link);
        own = code->objects = larger;
    }
    own->items[own->count++] = object;
    return true;
}

void objects_drop(graft_code *code)
{
    if (code->objects)
        list_remove(&code->objects->link);
    free(code->objects);
    code->objects = NULL;
}

static void forget_facts(const profiles *all, bool (*is_gone)(void *user, void *object), void *user)
{
    for (uint32_t i = 1; i <= all->count; i++) {
        const graft_function *function = all->entries[i].function;
        for (uint32_t k = 1; function && k <= function->fact_count; k++) {
            profile_fact *fact = &function->facts[k];
            if (fact->is_object && is_gone(user, (void *)(uintptr_t)fact->value))
                *fact = (profile_fact){.next = fact->next, .channel = CHANNEL_FORGOTTEN};
        }
    }
}

void objects_forget(graft_engine *engine, bool (*is_gone)(void *user, void *object), void *user)
{
    const list_link *holders = &engine->cache->with_objects;
    forget_facts(engine->profiles, is_gone, user);
    for (list_link *link = holders->next; link != holders; link = link->next) {
        code_objects *own = LIST_MEMBER(link, code_objects, link);
        for (uint32_t i = 0; i < own->count; i++) {
            if (own->items[i] && is_gone(user, own->items[i])) {
                own->items[i] = NULL;
                code_invalidate(own->code, "an object that was collected");
            }
        }
    }
}

typedef struct visitor {
    void (*visit)(void *user, void *object);
    void *user;
} visitor;

static bool visit_and_keep(void *data, void *object)
{
    const visitor *host = data;
    host->visit(host->user, object);
    return false;
}

void objects_visit(graft_engine *engine, void (*visit)(void *user, void *object), void *user)
{
    objects_forget(engine, visit_and_keep, &(visitor){visit, user});
}
