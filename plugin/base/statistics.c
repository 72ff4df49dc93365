/* Sums the engines' counters, and writes them as JSON when the process ends. */
#include "plugin/base/statistics.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FORMAT_VERSION = 1 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static list_link attached = {&attached, &attached};
static uint64_t detached[COUNTERS];
static char *pattern;     /* of the file's name */
static size_t given_from; /* what lies before is the working folder, where %p means nothing */

static void acquire(void)
{
    pthread_mutex_lock(&lock);
}

static void release(void)
{
    pthread_mutex_unlock(&lock);
}

static void add_to(uint64_t totals[COUNTERS], counters *counts)
{
    for (int i = 0; i < COUNTERS; i++)
        totals[i] += atomic_load_explicit(&counts->values[i], memory_order_relaxed);
}

void statistics_attach(counters *counts)
{
    acquire();
    list_append(&attached, &counts->link);
    release();
}

void statistics_detach(counters *counts)
{
    acquire();
    add_to(detached, counts);
    list_remove(&counts->link);
    release();
}

static void sum(uint64_t totals[COUNTERS])
{
    acquire();
    memcpy(totals, detached, sizeof detached);
    for (list_link *link = attached.next; link != &attached; link = link->next)
        add_to(totals, LIST_MEMBER(link, counters, link));
    release();
}

void statistics_read(graft_statistics *statistics)
{
    uint64_t totals[COUNTERS];
    if (!statistics)
        return;
    sum(totals);
    graft_statistics all = {statistics->size,         totals[COUNT_REGIONS],    totals[COUNT_ENTRIES],
                            totals[COUNT_EXITS],      totals[COUNT_CODE_BYTES], totals[COUNT_IR_INSTRUCTIONS],
                            totals[COUNT_COMPILE_US], totals[COUNT_LEAVES],     totals[COUNT_VECTORISED],
                            totals[COUNT_CACHED],     totals[COUNT_STITCHED],   totals[COUNT_REVECTORISED],
                            totals[COUNT_BACKGROUND]};
    memcpy(statistics, &all, all.size < sizeof all ? all.size : sizeof all);
}

static bool expand_pattern(char path[PATH_MAX])
{
    size_t length = 0;
    for (const char *next = pattern; *next; next++) {
        if (length + sizeof "2147483647" >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return false;
        }
        if (next >= pattern + given_from && next[0] == '%' && next[1] == 'p') {
            length += (size_t)snprintf(path + length, PATH_MAX - length, "%d", (int)getpid());
            next++;
        } else {
            path[length++] = *next;
        }
    }
    path[length] = '\0';
    return true;
}

static void write_file(void)
{
    static const char *const names[COUNTERS] = {
        "regions", "entries", "exits",      "code_bytes", "ir_instructions", "compile_us",   "recorded",
        "failed",  "leaves",  "vectorised", "cached",     "stitched",        "revectorised", "background"};
    char path[PATH_MAX];
    uint64_t totals[COUNTERS];
    sum(totals);
    FILE *file = expand_pattern(path) ? fopen(path, "we") : NULL;
    if (file) {
        fprintf(file, "{\"version\": %d", FORMAT_VERSION);
        for (int i = 0; i < COUNTERS; i++)
            fprintf(file, ", \"%s\": %" PRIu64, names[i], totals[i]);
        fputs("}\n", file);
    }
    if (!file || fclose(file) != 0)
        fprintf(stderr, "graft: cannot write GRAFT_STATS=%s: %s\n", pattern, strerror(errno));
}

void statistics_start(void)
{
    const char *given = getenv("GRAFT_STATS");
    char folder[PATH_MAX];
    pthread_atfork(acquire, release, release);
    if (!given || !*given)
        return;
    /* The program may have changed its folder by the time that it ends. */
    bool is_relative = *given != '/' && getcwd(folder, sizeof folder);
    given_from = is_relative ? strlen(folder) : 0;
    if (asprintf(&pattern, "%s%s%s", is_relative ? folder : "", is_relative ? "/" : "", given) >= 0)
        atexit(write_file);
}
