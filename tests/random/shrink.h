/* Makes a failing program from the generator small. */
#ifndef TESTS_RANDOM_SHRINK_H
#define TESTS_RANDOM_SHRINK_H

#include <stdbool.h>

/* Must say no to text that does not parse, and to runs whose outcome the IR leaves open. */
typedef bool shrink_test(void *user, const char *text);

/* Takes text from malloc that passes the test, and returns the smallest that it finds, for free(). */
char *shrink(char *text, shrink_test *still_fails, void *user);

#endif
