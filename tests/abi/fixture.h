/* What the tests of the ABI share. They see only abi/, and load the real plugin as a host does.
 * Criterion gives each test a process of its own, so each may set GRAFT_* variables before it starts. */
#ifndef TESTS_ABI_FIXTURE_H
#define TESTS_ABI_FIXTURE_H

#include "graft.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>

extern const graft_api *api;
extern graft_engine *engine;

/* What the default hooks saw last. The exit hook returns minus the resume point. */
typedef struct seen {
    unsigned exits, deopts;
    uint32_t flags, value_count;
    uint64_t resume;
    graft_bits values[4];
    void *user, *code_user;
} seen;
extern seen hooks_saw;

#define TYPES(...)                                            \
    sizeof((const uint8_t[]){__VA_ARGS__}), (const uint8_t[]) \
    {                                                         \
        __VA_ARGS__                                           \
    }
graft_helper_info c_function(graft_address address, uint32_t count, const uint8_t *parameters,
                             graft_type result);

/* Loads the plugin and makes the engine. Hooks that the host leaves out are the default ones. */
void start_with(graft_host host);
void start(void);
void stop(void);
/* Unsets every GRAFT_* variable but GRAFT_PLUGIN, then turns verification on. */
void clear_settings(void);

/* Most tests build this kind of function. */
typedef int64_t binary_function(int64_t a, int64_t b);
extern const graft_signature binary_signature;
graft_builder *new_binary(void);
/* Returns the value, and compiles. The code's user is `&hooks_saw`. */
graft_code *finish(graft_builder *b, graft_value result);
int64_t run(const graft_code *code, int64_t a, int64_t b);
graft_statistics statistics_now(void);
/* All that was written since cr_redirect_stderr(). It can be asked once. */
const char *error_output(void);

#endif
