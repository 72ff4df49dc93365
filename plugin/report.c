/* Tallies lines of text by section, for the whole process, and prints the largest of each at exit. */
#include "plugin/report.h"
#include "plugin/code.h"
#include "plugin/region/table.h"
#include "plugin/settings.h"
#include "plugin/sites.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { BUCKETS = 1024, MOST_SHOWN = 15 };
enum section { INTERPRETED, EXITS, GIVEN_UP, SECTIONS };

typedef struct tally {
    struct tally *next;
    enum section section;
    uint64_t count;
    char text[];
} tally;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static tally *buckets[BUCKETS];

static void count(enum section section, const char *text)
{
    size_t size = strlen(text) + 1;
    tally **link = &buckets[XXH3_64bits(text, size) % BUCKETS];
    pthread_mutex_lock(&lock);
    while (*link && ((*link)->section != section || strcmp((*link)->text, text) != 0))
        link = &(*link)->next;
    if (!*link && (*link = calloc(1, sizeof **link + size))) {
        (*link)->section = section;
        memcpy((*link)->text, text, size);
    }
    if (*link)
        (*link)->count++;
    pthread_mutex_unlock(&lock);
}

void report_sample(graft_function *function, uint32_t pc)
{
    char place[PLACE_NAME_SIZE];
    if (!settings.report || !function)
        return;
    function_name_place(function, pc, place);
    count(INTERPRETED, place);
}

void report_exit(const graft_code *code, const region_exit *exit)
{
    char why[EXIT_REASON_SIZE];
    if (!settings.report)
        return;
    region_describe_exit(code->region, exit, why);
    count(EXITS, why);
}

void report_given_up(const graft_site *site, const char *why)
{
    char place[PLACE_NAME_SIZE], text[EXIT_REASON_SIZE];
    if (!settings.report)
        return;
    function_name_place(site->info.function, site->info.pc, place);
    snprintf(text, sizeof text, "%s: %s", place, why);
    count(GIVEN_UP, text);
}

static tally *largest_in(enum section section)
{
    tally *largest = NULL;
    for (int i = 0; i < BUCKETS; i++)
        for (tally *t = buckets[i]; t; t = t->next)
            if (t->section == section && t->count > (largest ? largest->count : 0))
                largest = t;
    return largest;
}

static void print(void)
{
    static const char *const titles[SECTIONS] = {"samples in the interpreter", "exits", "given up"};
    pthread_mutex_lock(&lock);
    for (enum section section = 0; section < SECTIONS; section++) {
        fprintf(stderr, "graft: %s\n", titles[section]);
        tally *t;
        for (int shown = 0; shown < MOST_SHOWN && (t = largest_in(section)); shown++) {
            fprintf(stderr, "%10" PRIu64 "  %s\n", t->count, t->text);
            t->count = 0;
        }
    }
    pthread_mutex_unlock(&lock);
}

void report_start(void)
{
    if (settings.report)
        atexit(print);
}
