/* Code that one engine puts in the cache, and another takes. hosts/wasm/tests/cache.sh tests the files. */
#include "tests/abi/fixture.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

static char folder[] = "/tmp/graft-cache-XXXXXX";

static void use_new_folder(void)
{
    clear_settings();
    setenv("GRAFT_CACHE", mkdtemp(folder), 1);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_folder(void)
{
    stop();
    nftw(folder, remove_entry, 1, FTW_DEPTH);
}

TestSuite(cache, .init = use_new_folder, .fini = remove_folder);

static bool name_address(void *user, const void *address, uint64_t *name)
{
    *name = 9;
    return address == user;
}

static const void *find_address(void *user, uint64_t name)
{
    return name == 9 ? user : NULL;
}

static graft_cache *open_for(const char *key, int64_t *named)
{
    return api->cache_open(&(graft_cache_info){sizeof(graft_cache_info), key, strlen(key), folder, engine,
                                               named, name_address, find_address});
}

static int64_t doubled(int64_t value)
{
    return 2 * value;
}

/* Returns doubled(*place + b), or exits at resume point 7 if a is 0. */
static graft_code *compile_reader(const int64_t *place, bool is_relocatable)
{
    static const graft_helper_row row = {"doubled", (graft_address)doubled, "l:l", 0, 0, 0};
    graft_builder *b = new_binary();
    if (is_relocatable)
        api->set_relocatable(b);
    api->guard(b, api->parameter(b, 0), api->snapshot(b, 7, NULL, 0), 0);
    graft_value read = api->load(b, GRAFT_I64, api->pointer(b, place), 0, GRAFT_ALIAS(0), 0);
    graft_value sum = api->op2(b, GRAFT_ADD, read, api->parameter(b, 1));
    return finish(b, api->call(b, api->helper_of(b, &row), 0, &sum, NULL));
}

Test(cache, another_engine_runs_the_code_at_its_own_addresses)
{
    int64_t first = 100, second = 200;
    size_t size;
    start();
    graft_cache *cache = open_for("program", &first);
    cr_assert(api->cache_put(cache, 5, compile_reader(&first, true), "note", sizeof "note"));
    api->cache_close(cache);
    stop();

    start();
    cache = open_for("program", &second);
    cr_expect_str_eq(api->cache_note(cache, 5, &size), "note");
    cr_expect(size == sizeof "note" && !api->cache_note(cache, 6, NULL));
    graft_assumption *assumption = api->assumption_new(engine, "anything");
    graft_code *code = api->cache_take(cache, 5, &second, assumption);
    cr_assert(code && !api->cache_take(cache, 5, NULL, NULL));
    api->cache_close(cache);
    cr_expect_eq(run(code, 1, 1), 402);
    cr_expect(run(code, 0, 1) == -7 && hooks_saw.code_user == &second);
    api->assumption_break(assumption);
    cr_expect(hooks_saw.deopts == 1 && statistics_now().cached == 1 && statistics_now().regions == 1);

    cache = open_for("another program", &second);
    cr_expect_null(api->cache_note(cache, 5, NULL));
    api->cache_close(cache);
    cache = open_for("program", NULL);
    cr_expect_null(api->cache_take(cache, 5, NULL, NULL), "a name has no address");
    api->cache_close(cache);
}

Test(cache, code_with_an_address_that_has_no_name_is_refused)
{
    int64_t named = 0, other = 0;
    start();
    graft_cache *cache = open_for("program", &named);
    cr_expect_not(api->cache_put(cache, 1, compile_reader(&other, true), NULL, 0));
    cr_expect_not(api->cache_put(cache, 2, compile_reader(&named, false), NULL, 0));
    api->cache_close(cache);
}
