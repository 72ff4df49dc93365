/* Sets up malloc for the command, whose process is its own. */
#ifndef WASM_COMMAND_HEAP_H
#define WASM_COMMAND_HEAP_H

/* Before any thread starts. */
void heap_share_between_threads(void);
/* Once the module has been read, and before it runs. */
void heap_expect_module(const char *path);

#endif
