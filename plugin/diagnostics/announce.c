#include "plugin/diagnostics/announce.h"
#include "plugin/diagnostics/dump.h"
#include "plugin/diagnostics/gdb.h"
#include "plugin/diagnostics/perf.h"
#include "plugin/diagnostics/timing.h"

#include <stdlib.h>

void announce_code(graft_code *code, const compiled_code *compiled)
{
    dump_published(code, compiled);
    timing_add_code(code, compiled);
    perf_announce(code);
    gdb_announce(code);
}

void announce_withdrawal(graft_code *code)
{
    gdb_withdraw(code);
    timing_collect(code);
    free(code->timed_lines);
}
