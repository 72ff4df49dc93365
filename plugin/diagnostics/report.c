/* Tallies lines of text by section, for the whole process, and prints the largest of each at exit. */
#include "plugin/diagnostics/report.h"
#include "plugin/base/settings.h"
#include "plugin/diagnostics/timing.h"
#include "plugin/run/code.h"
#include "plugin/run/region_table.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { BUCKETS = 1024, MOST_SHOWN = 20 };
enum section { TIME, EXITS, GIVEN_UP };

struct report_line {
    report_line *next;
    enum section section;
    uint64_t count, ticks[TICK_KINDS];
    char text[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static report_line *buckets[BUCKETS];
static uint64_t all_ticks, compiling_ticks, ticks_of_kind[TICK_KINDS];

static report_line *tally(enum section section, const char *text, uint64_t count)
{
    size_t size = strlen(text) + 1;
    report_line **link = &buckets[XXH3_64bits(text, size) % BUCKETS];
    pthread_mutex_lock(&lock);
    while (*link && ((*link)->section != section || strcmp((*link)->text, text) != 0))
        link = &(*link)->next;
    if (!*link && (*link = calloc(1, sizeof **link + size))) {
        (*link)->section = section;
        memcpy((*link)->text, text, size);
    }
    report_line *line = *link;
    if (line)
        line->count += count;
    pthread_mutex_unlock(&lock);
    return line;
}

report_line *report_line_named(const char *place)
{
    return tally(TIME, place, 0);
}

void report_ticks(report_line *line, enum tick_kind kind, uint32_t ticks)
{
    if (!line || !ticks)
        return;
    pthread_mutex_lock(&lock);
    line->count += ticks;
    line->ticks[kind] += ticks;
    ticks_of_kind[kind] += ticks;
    pthread_mutex_unlock(&lock);
}

void report_totals(uint32_t all, uint32_t compiling)
{
    pthread_mutex_lock(&lock);
    all_ticks += all;
    compiling_ticks += compiling;
    pthread_mutex_unlock(&lock);
}

void report_exit(const graft_code *code, const region_exit *exit)
{
    char why[EXIT_REASON_SIZE];
    if (!settings.report)
        return;
    if (exit)
        region_describe_exit(code->region, exit, why);
    else
        snprintf(why, sizeof why, "%s: left for the interpreter", code->name);
    tally(EXITS, why, 1);
}

static report_line *tally_at(enum section section, const graft_function *function, uint32_t pc,
                             const char *why, uint64_t count)
{
    char place[PLACE_NAME_SIZE], text[EXIT_REASON_SIZE];
    if (!settings.report)
        return NULL;
    function_name_place(function, pc, place);
    snprintf(text, sizeof text, "%s: %s", place, why);
    return tally(section, text, count);
}

report_line *report_leave(const graft_function *function, uint32_t pc, const char *why)
{
    return tally_at(EXITS, function, pc, why, 0);
}

void report_count(report_line *line)
{
    pthread_mutex_lock(&lock);
    line->count++;
    pthread_mutex_unlock(&lock);
}

void report_given_up(const graft_site_info *site, const char *why)
{
    tally_at(GIVEN_UP, site->function, site->pc, why, 1);
}

static double percent(uint64_t ticks)
{
    return all_ticks ? 100.0 * (double)ticks / (double)all_ticks : 0;
}

static void print_line(const report_line *line)
{
    if (line->section == TIME)
        fprintf(stderr, "  %7.1f%%  %7.1f%%  %10.1f%%  %s\n", percent(line->ticks[TICKS_COMPILED]),
                percent(line->ticks[TICKS_CALLED]), percent(line->ticks[TICKS_INTERPRETED]), line->text);
    else if (line->section == EXITS)
        fprintf(stderr, "  %8" PRIu64 "  %s\n", line->count, line->text);
    else
        fprintf(stderr, "  %s\n", line->text);
}

/* Uses the counts up. */
static void print_section(enum section section, const char *title)
{
    for (int shown = 0; shown <= MOST_SHOWN; shown++) {
        report_line *largest = NULL;
        unsigned left = 0;
        for (int i = 0; i < BUCKETS; i++)
            for (report_line *line = buckets[i]; line; line = line->next) {
                left += line->section == section && line->count;
                if (line->section == section && line->count > (largest ? largest->count : 0))
                    largest = line;
            }
        if (!largest)
            return;
        if (!shown)
            fprintf(stderr, "\n%s\n", title);
        if (shown < MOST_SHOWN)
            print_line(largest);
        else
            fprintf(stderr, "  and %u more\n", left);
        largest->count = 0;
    }
}

static void print(void)
{
    graft_statistics statistics = {.size = sizeof statistics};
    statistics_read(&statistics);
    timer_visit_engines(timing_collect_all);
    pthread_mutex_lock(&lock);
    uint64_t placed = compiling_ticks + ticks_of_kind[TICKS_COMPILED] + ticks_of_kind[TICKS_CALLED];
    fprintf(stderr, "Graft report: %" PRIu64 " regions, %" PRIu64 " entries, %" PRIu64 " exits\n",
            statistics.regions, statistics.entries, statistics.exits + statistics.leaves);
    fprintf(stderr,
            "Of %" PRIu64
            " samples: %.1f%% compiled code, %.1f%% called from it, %.1f%% interpreted, %.1f%% compiling\n",
            all_ticks, percent(ticks_of_kind[TICKS_COMPILED]), percent(ticks_of_kind[TICKS_CALLED]),
            percent(all_ticks > placed ? all_ticks - placed : 0), percent(compiling_ticks));
    print_section(TIME, "Time by line\n  compiled    called  interpreted");
    print_section(EXITS, "Hottest exits");
    print_section(GIVEN_UP, "Given up");
    pthread_mutex_unlock(&lock);
}

void report_start(void)
{
    if (settings.report)
        atexit(print);
}
