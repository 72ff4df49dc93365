/* GRAFT_REPORT: where the time went, which exits were hot, and what was given up. */
#ifndef PLUGIN_DIAGNOSTICS_REPORT_H
#define PLUGIN_DIAGNOSTICS_REPORT_H

#include "plugin/base/engine.h"

typedef struct report_line report_line;

enum tick_kind { TICKS_COMPILED, TICKS_CALLED, TICKS_INTERPRETED, TICK_KINDS };

/* Arranges for the report to be printed at exit, if it was asked for. */
void report_start(void);

/* Lasts as long as the process. NULL, which report_ticks accepts, when out of memory. */
report_line *report_line_named(const char *place);
void report_ticks(report_line *line, enum tick_kind kind, uint32_t ticks);
void report_totals(uint32_t all, uint32_t compiling);

/* These do nothing unless the report was asked for. */
void report_exit(const graft_code *code, const region_exit *exit);
/* Gives the line that report_count is to be given each time that code leaves there, or NULL. */
report_line *report_leave(const graft_function *function, uint32_t pc, const char *why);
void report_count(report_line *line);
void report_given_up(const graft_site_info *site, const char *why);

#endif
