/* The life of compiled code: built, published, retired, and freed once no stack can return to it. */
#ifndef PLUGIN_RUN_CODE_H
#define PLUGIN_RUN_CODE_H

#include "core/code/compiled.h"
#include "core/publish/publish.h"
#include "plugin/run/assumptions.h"

typedef struct code_objects code_objects;
typedef struct gdb_entry gdb_entry;
typedef struct region_table region_table;
typedef struct timed_line timed_line;
typedef struct unwind_table unwind_table;

struct graft_code {
    int32_t is_valid; /* compiled code reads this */
    bool is_retired, is_running;
    bool is_baseline; /* a region that counts its work, to earn a full compilation */
    bool is_one_pass; /* by set_thrifty */
    bool is_pooled;   /* its site is */
    bool is_shared;   /* it lies in the pool, where no list has it and nothing frees it */
    uint32_t pool_assumptions;
    bool is_closed;           /* and calls itself */
    uint32_t quanta;          /* of work, credited to it while it is baseline code */
    graft_engine *own_engine; /* NULL if it is shared: see code_engine */
    void *user;
    char *name;
    void *address; /* NULL until published */
    code_info *info;
    region_table *region; /* NULL unless it is a region's; one block, for free() */
    graft_site *site;     /* while it is a site's current code */
    dependency *dependencies;
    code_objects *objects;
    gdb_entry *gdb_entry;
    unwind_table *unwind_table;
    timed_line *timed_lines;
    uint32_t timed_line_count;
    uint32_t ir_size;
    uint64_t last_entered, retired_at; /* by the engine's clock */
    list_link link;                    /* among the retired */
};

static inline graft_engine *code_engine(const graft_code *code)
{
    return code->own_engine ? code->own_engine : visiting_engine;
}

struct code_cache {
    code_memory memory;
    graft_code **codes; /* all that is published, by falling address, as the system hands out memory */
    uint32_t count, capacity;
    list_link with_objects;
    list_link retired;   /* given up, but perhaps still running */
    int64_t unpaid_scan; /* bytes of the last scan of the stacks that newly retired code has yet to pay for */
    uint32_t largest_frame; /* of any code so far */
};

/* NULL when out of memory. */
graft_code *code_new(graft_engine *engine, const char *name);
/* Makes room if it must. Failure leaves the code for code_free. */
graft_error code_install(graft_code *code, const compiled_code *compiled);
/* The same for code that has its `info`, and is not shared. */
graft_error code_publish_bytes(graft_code *code, const uint8_t *bytes);
void code_free(graft_code *code);
void code_free_all(graft_engine *engine);

/* Memory that lasts as long as the code's `region`. */
void *code_allocate_table(graft_code *code, size_t size);

void code_retire(graft_code *code);
/* Lets go of the code that this process keeps for the sites of a pool that is about to be emptied. */
void code_retire_pooled(graft_engine *engine);
/* An assumption of the code's was broken. */
void code_invalidate(graft_code *code, const char *what);

graft_code *code_containing(const graft_engine *engine, uintptr_t address);
bool code_unwind_frame(graft_engine *engine, graft_native_frame *frame, void **code_user, uint32_t *position);

#endif
