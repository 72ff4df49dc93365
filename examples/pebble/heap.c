/* A mark-and-sweep collector. Functions are not collected. */
#include "pebble.h"

#include <stdio.h>
#include <stdlib.h>

enum { FEWEST_ALLOCATIONS = 1000 };

static void *checked(void *memory)
{
    if (!memory) {
        fputs("out of memory\n", stderr);
        exit(1);
    }
    return memory;
}

typedef struct worklist {
    object **items;
    size_t count, capacity;
} worklist;

static void mark(worklist *grey, value v)
{
    if (!is_object(v) || as_object(v)->is_marked)
        return;
    if (grey->count == grey->capacity)
        grey->items =
            checked(realloc(grey->items, (grey->capacity = grey->capacity * 2 + 64) * sizeof(object *)));
    as_object(v)->is_marked = true;
    grey->items[grey->count++] = as_object(v);
}

static void mark_reachable(const machine *m, const value *top)
{
    worklist grey = {0};
    for (const value *root = m->stack; root < top; root++)
        mark(&grey, *root);
    for (int i = 0; i < MAX_GLOBALS; i++)
        mark(&grey, m->globals[i]);
    while (grey.count) {
        const object *reached = grey.items[--grey.count];
        if (!reached->class)
            continue;
        mark(&grey, from_object(reached->class));
        for (uint32_t i = 0; i < reached->class->count; i++)
            mark(&grey, ((const instance *)reached)->fields[i]);
    }
    free(grey.items);
}

static void collect(machine *m, const value *top)
{
    mark_reachable(m, top);
    jit_forget_unmarked();
    m->allocations_left = FEWEST_ALLOCATIONS;
    for (object **link = &m->objects, *swept; (swept = *link);) {
        if (swept->is_marked) {
            swept->is_marked = false;
            link = &swept->next;
            m->allocations_left++;
        } else {
            *link = swept->next;
            free(swept);
        }
    }
}

void count_allocation(machine *m, const value *top)
{
    if (!m->allocations_left--)
        collect(m, top);
}

static object *allocate(machine *m, size_t size, object header)
{
    object *made = checked(malloc(size));
    *made = header;
    made->next = m->objects;
    return m->objects = made;
}

object *new_class(machine *m, const value *top, uint32_t field_count)
{
    count_allocation(m, top);
    return allocate(m, sizeof(object), (object){.count = field_count, .kind = CLASS_OBJECT});
}

object *new_instance(machine *m, object *class)
{
    size_t size = sizeof(instance) + class->count * sizeof(value);
    instance *made = (instance *)allocate(m, size, (object){.class = class, .kind = INSTANCE_OBJECT});
    for (uint32_t i = 0; i < class->count; i++)
        made->fields[i] = NIL_VALUE;
    return &made->header;
}
