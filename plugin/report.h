/* GRAFT_REPORT: where the time went, which exits were hot, and what was given up. */
#ifndef PLUGIN_REPORT_H
#define PLUGIN_REPORT_H

#include "graft.h"

typedef struct region_exit region_exit;

/* Arranges for the report to be printed at exit. The others do nothing unless it was asked for. */
void report_start(void);
void report_sample(graft_function *function, uint32_t pc);
void report_exit(const graft_code *code, const region_exit *exit);
void report_given_up(const graft_site *site, const char *why);

#endif
