#ifndef GRAFT_LAUNCHER_EXPLAIN_H
#define GRAFT_LAUNCHER_EXPLAIN_H

/* Prints the one line that says why a program runs interpreted. */
__attribute__((format(printf, 1, 2))) void explain(const char *format, ...);

/* Ends that line, so a program that holds these words has a host of its own linked in. */
#define SIGN_OF_GRAFT "running interpreted"

#define STATIC_LUA "%s has its Lua linked in statically, so Graft has to be linked in too"

#endif
