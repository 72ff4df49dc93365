/* The life of compiled code: built, published, retired, and freed once no stack can return to it. */
#ifndef PLUGIN_CODE_H
#define PLUGIN_CODE_H

#include "core/code/code.h"
#include "core/ir/ir.h"
#include "plugin/assumptions.h"
#include "plugin/handovers.h"

typedef struct gdb_entry gdb_entry;
typedef struct region_table region_table;
typedef struct timed_line timed_line;
typedef struct unwind_table unwind_table;

struct graft_code {
    int32_t is_valid; /* compiled code reads this */
    bool is_retired, is_running;
    bool is_thrifty;  /* a region that counts its work, to earn a full compilation */
    bool is_one_pass; /* by set_thrifty */
    uint32_t quanta;  /* of work, credited to it while it is thrifty */
    handovers handovers;
    graft_engine *engine;
    void *user;
    char *name;
    void *address; /* NULL until published */
    code_info *info;
    region_table *region; /* NULL unless it is a region's; one block, for free() */
    graft_site *site;     /* while it is a site's current code */
    dependency *dependencies;
    gdb_entry *gdb_entry;
    unwind_table *unwind_table;
    timed_line *timed_lines;
    uint32_t timed_line_count;
    uint32_t ir_size;
    uint64_t last_entered, retired_at; /* by the engine's clock */
    list_link link;                    /* among the retired */
};

/* NULL when out of memory. */
graft_code *code_new(graft_engine *engine, const char *name);
/* Compiles and publishes, using the function up. Failure jumps to the function's arena, and leaves the code
 * for code_free. */
void code_compile(graft_code *code, ir_function *function);
void code_free(graft_code *code);
void code_free_all(graft_engine *engine);

void code_retire(graft_code *code);
/* An assumption of the code's was broken. */
void code_invalidate(graft_code *code, const char *what);

graft_code *code_containing(const graft_engine *engine, uintptr_t address);
bool code_unwind_frame(graft_engine *engine, graft_native_frame *frame, void **code_user, uint32_t *position);

#endif
