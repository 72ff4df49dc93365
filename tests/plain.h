/* For tests with threads. They have a main of their own, since Criterion cannot start
 * under ThreadSanitizer. */
#ifndef TESTS_PLAIN_H
#define TESTS_PLAIN_H

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition) ((condition) ? (void)0 : fail_test(__FILE__, __LINE__, #condition))

static inline _Noreturn void fail_test(const char *file, int line, const char *condition)
{
    (void)fprintf(stderr, "FAIL: %s:%d: %s\n", file, line, condition);
    abort();
}

/* Runs `work` on `count` new threads at once, and waits for them. */
static inline void run_on_threads(int count, void *(*work)(void *), void *argument)
{
    pthread_t threads[count];
    for (int i = 0; i < count; i++)
        REQUIRE(pthread_create(&threads[i], NULL, work, argument) == 0);
    for (int i = 0; i < count; i++)
        REQUIRE(pthread_join(threads[i], NULL) == 0);
}

#endif
