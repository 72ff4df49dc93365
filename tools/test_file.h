/* Runs the directives in the comments of IR files. docs/ir.md lists them. */
#ifndef TOOLS_TEST_FILE_H
#define TOOLS_TEST_FILE_H

#include <stdbool.h>

typedef struct test_settings {
    const char *target;       /* NULL for every target */
    const char *hidden;       /* GRAFT_CPU, or NULL */
    unsigned disabled_passes; /* GRAFT_OPT */
} test_settings;

typedef enum test_verdict { TEST_PASSED, TEST_FAILED, TEST_SKIPPED } test_verdict;

/* Explains each failure on stdout. A file is skipped if it says nothing about the chosen target. */
test_verdict test_file(const char *path, const test_settings *settings);

#endif
