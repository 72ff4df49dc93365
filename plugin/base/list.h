/* Circular, doubly linked lists whose links lie inside their members. The head is a link too. */
#ifndef PLUGIN_BASE_LIST_H
#define PLUGIN_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

typedef struct list_link {
    struct list_link *previous, *next;
} list_link;

#define LIST_MEMBER(link, type, field) ((type *)((char *)(link)-offsetof(type, field)))

static inline void list_init(list_link *link)
{
    link->previous = link->next = link;
}

static inline bool list_is_empty(const list_link *head)
{
    return head->next == head;
}

static inline void list_append(list_link *head, list_link *link)
{
    *link = (list_link){head->previous, head};
    head->previous->next = link;
    head->previous = link;
}

static inline void list_remove(list_link *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
    list_init(link);
}

#endif
