/* Making lookups, and filling and emptying their caches. */
#include "hosts/php/runtime/lookup_cache.h"
#include "hosts/php/runtime/pool.h"
#include "hosts/php/vm/names.h"

#define PAIRS (1 << (CLASS_CACHE_BITS - 1))

typedef struct class_table {
    cache_entry entries[2 * PAIRS];
    /* The pairs of entries that have been given an answer which ends with the request. */
    uint16_t transient_pairs[PAIRS];
    bool is_transient[PAIRS];
    uint32_t transient_count;
    bool has_persistent_answers;
} class_table;

PER_THREAD cache_entry *class_cache;

static class_table *own_table(void)
{
    return (class_table *)class_cache;
}

bool class_cache_make(void)
{
    class_table *made = calloc(1, sizeof *made);
    class_cache = made ? made->entries : NULL;
    return made;
}

void class_cache_free(void)
{
    free(own_table());
    class_cache = NULL;
}

/* What the answer depends on in the opline. */
static const void *wording_of(const query *asked)
{
    const zend_op *opline = asked->opline;
    if (name_may_fall_back(asked))
        return opline;
    switch (asked->what) {
    case ASK_CLASS:
    case ASK_ARGUMENT:
    case ASK_ASSIGNED: return NULL;
    case ASK_INSTANCE: return asked->subject ? NULL : Z_STR_P(RT_CONSTANT(opline, opline->op2));
    case ASK_STATIC_MEMBER:
    case ASK_STATIC_PROPERTY: return Z_STR_P(RT_CONSTANT(opline, opline->op1));
    default: return Z_STR_P(RT_CONSTANT(opline, opline->op2));
    }
}

static const zend_class_entry *scope_that_matters(const query *asked)
{
    return asked->what <= ASK_CONSTANT || asked->what == ASK_INSTANCE ? NULL : asked->scope;
}

/* A lookup of a process's own may outlive its oplines, which another unit may have lent. */
static bool is_same_query(const lookup *known, const query *asked)
{
    return known->asked.what == asked->what && known->asked.subject == asked->subject &&
           scope_that_matters(&known->asked) == scope_that_matters(asked) &&
           (known->is_persistent ? wording_of(&known->asked) == wording_of(asked)
                                 : known->asked.opline == asked->opline);
}

static lookup **chain_in_pool(const query *asked)
{
    const zend_op *mixed = (const zend_op *)((uintptr_t)wording_of(asked) + (uintptr_t)asked->subject);
    return &pool->lookups[opline_hash(mixed, scope_that_matters(asked)) >> (32 - POOL_TABLE_BITS)];
}

lookup *lookup_for(lookup **list, const query *asked)
{
    static PER_THREAD uintptr_t serial;
    bool is_persistent = !list;
    if (is_persistent)
        list = chain_in_pool(asked);
    for (lookup *known = *list; known; known = known->next)
        if (is_same_query(known, asked))
            return known;
    lookup *made = allocate_zeros(is_persistent, 1, sizeof *made);
    if (!made)
        return NULL;
    *made = (lookup){.asked = *asked,
                     .key = is_persistent ? (uintptr_t)((char *)made - (char *)pool) : ++serial * 2 + 1,
                     .next = *list,
                     .is_persistent = is_persistent};
    if (is_persistent && asked->what < ASK_METHOD &&
        !(made->local_cell = graft->pool->allocate_local(engine, sizeof made->own_cell)))
        return NULL;
    __atomic_store_n(list, made, __ATOMIC_RELEASE);
    return made;
}

void lookups_free(lookup *list)
{
    for (lookup *next; list; list = next) {
        next = list->next;
        free(list);
    }
}

static void note_lifetime(uint32_t pair, bool is_persistent)
{
    class_table *table = own_table();
    table->has_persistent_answers |= is_persistent;
    if (is_persistent || table->is_transient[pair])
        return;
    table->is_transient[pair] = true;
    table->transient_pairs[table->transient_count++] = (uint16_t)pair;
}

/* An evicted answer moves next door, where compiled code does not look. */
uintptr_t lookup_class(const lookup *wanted, zend_class_entry *type)
{
    uint32_t index =
        ((uint32_t)(uintptr_t)type + lookup_salt(wanted)) * CLASS_CACHE_MULTIPLIER >> (32 - CLASS_CACHE_BITS);
    cache_entry *neighbour = &class_cache[index ^ 1];
    uintptr_t answer = neighbour->answer;
    if (neighbour->type != type || neighbour->key != wanted->key) {
        uintptr_t for_good =
            wanted->is_persistent && is_persistent_class(type) ? class_answer(&wanted->asked, type) : 0;
        answer = for_good ? for_good : request_answer(&wanted->asked, type);
        /* Nothing is an instance of a class that is not loaded, for as long as it is not. */
        if (!answer)
            return wanted->asked.what == ASK_INSTANCE ? IS_NO_INSTANCE : 0;
        note_lifetime(index / 2, for_good);
    }
    if (class_cache[index].type)
        *neighbour = class_cache[index];
    class_cache[index] = (cache_entry){type, wanted->key, answer};
    return answer;
}

uintptr_t lookup_name(lookup *wanted)
{
    uintptr_t *cell = wanted->local_cell ? (uintptr_t *)(local_area + wanted->local_cell) : &wanted->own_cell;
    if (!*cell)
        *cell = request_answer(&wanted->asked, NULL);
    return *cell;
}

uintptr_t lookup_unqualified_name(lookup *wanted, zend_op_array *running)
{
    uintptr_t answer = lookup_name(wanted);
    if (answer)
        name_keep_in_vm(&wanted->asked, running, answer);
    return answer;
}

void class_cache_end_request(void)
{
    class_table *table = own_table();
    while (table->transient_count > 0) {
        size_t pair = table->transient_pairs[--table->transient_count];
        table->is_transient[pair] = false;
        class_cache[2 * pair].type = class_cache[2 * pair + 1].type = NULL;
    }
}

void class_cache_empty(void)
{
    if (own_table()->has_persistent_answers)
        memset(own_table(), 0, sizeof(class_table));
}
