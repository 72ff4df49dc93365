/* What the command can tell about a program from its file, before running it. */
#ifndef GRAFT_LAUNCHER_PROGRAM_H
#define GRAFT_LAUNCHER_PROGRAM_H

#include <stdbool.h>

/* The executable file that execvp would run, in a block of malloc's, or NULL. */
char *find_program(const char *name);

bool is_wasm_module(const char *path);

/* Says so if the preload library cannot reach the program, or a script's interpreter. Returns whether to
 * name the library all the same, for the program's children: false if the loader would complain of it. */
bool inspect_program(const char *path);

#endif
