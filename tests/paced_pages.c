/* To be preloaded. Huge pages can still be asked for, but none is given, so the one that is timed comes
 * quickly. With CLOCK_STEP_US it seems to take that long, except in PHP, which binds its extensions deeply.
 */
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

__attribute__((constructor)) static void withhold_huge_pages(void)
{
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
}

__attribute__((visibility("default"))) int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    static long microseconds;
    const char *step = getenv("CLOCK_STEP_US");
    if (clock_id != CLOCK_MONOTONIC_RAW || !step)
        return (int)syscall(SYS_clock_gettime, clock_id, tp);
    microseconds += strtol(step, NULL, 10);
    *tp = (struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000};
    return 0;
}
