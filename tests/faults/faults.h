/* The plugin's objects linked with wrap.c make libgraft-faulty, in which calls for memory can be made to
 * fail. GRAFT_TEST_FAIL=N fails the Nth, N+ all from the Nth on, and "exec" all that ask for executable
 * memory. */
#ifndef TESTS_FAULTS_FAULTS_H
#define TESTS_FAULTS_FAULTS_H

#include <stdbool.h>

/* Exported as graft_faults. For one thread only. */
typedef struct faults {
    unsigned long first, last; /* the calls that fail, counting from 1 */
    bool refuses_execution;
    unsigned long calls, refused;
    long blocks, mapped_bytes; /* still held */
    bool saw_writable_code;    /* some pages were asked to be writable and executable at once */
} faults;

#endif
