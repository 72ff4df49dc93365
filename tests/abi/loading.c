/* Negotiation, the loader and the GRAFT_* variables. */
#include "graft_loader.h"
#include "tests/abi/fixture.h"

#include <sys/wait.h>

static void begin_test(void)
{
    clear_settings();
    cr_redirect_stderr();
}

TestSuite(loading, .init = begin_test, .fini = stop);

static void expect_one_line(const char *part)
{
    const char *text = error_output();
    cr_expect(strstr(text, part) && strchr(text, '\n') == text + strlen(text) - 1, "%s", text);
}

static const graft_api *negotiate(uint32_t major, uint32_t minor, const char **why_not)
{
    char path[PATH_MAX];
    cr_assert(graft_find_beside_host(path, sizeof path));
    return ((graft_negotiate_function *)dlsym(dlopen(path, RTLD_NOW), GRAFT_NEGOTIATE_SYMBOL))(major, minor,
                                                                                               why_not);
}

Test(loading, the_table_is_complete)
{
    const graft_api *table = negotiate(GRAFT_ABI_MAJOR, 0, NULL);
    cr_assert_not_null(table);
    cr_expect(table->size == sizeof *table && table->major == GRAFT_ABI_MAJOR &&
              table->minor == GRAFT_ABI_MINOR);
    for (size_t offset = offsetof(graft_api, engine_new); offset < sizeof *table;
         offset += sizeof(graft_address))
        cr_expect(memcmp((const char *)table + offset, &(graft_address){NULL}, sizeof(graft_address)) != 0,
                  "nothing at offset %zu", offset);
    cr_expect_str_empty(error_output());
}

Test(loading, other_versions_are_refused_with_both_numbers)
{
    const uint32_t versions[][2] = {
        {GRAFT_ABI_MAJOR + 1, 0}, {GRAFT_ABI_MAJOR - 1, 0}, {GRAFT_ABI_MAJOR, GRAFT_ABI_MINOR + 1}};
    for (size_t i = 0; i < 3; i++) {
        char asked[32], offered[32];
        const char *why_not = NULL;
        (void)snprintf(asked, sizeof asked, "%u.%u", versions[i][0], versions[i][1]);
        (void)snprintf(offered, sizeof offered, "%d.%d", GRAFT_ABI_MAJOR, GRAFT_ABI_MINOR);
        cr_expect_null(negotiate(versions[i][0], versions[i][1], &why_not));
        cr_expect(strstr(why_not, asked) && strstr(why_not, offered), "%s", why_not);
    }
}

Test(loading, switching_off_is_silent)
{
    static const char *const words[] = {"off", " OFF ", "0", "No", "false\t"};
    const char *why_not = NULL;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        setenv("GRAFT", words[i], 1);
        cr_expect_null(graft_load(), "'%s'", words[i]);
    }
    cr_expect_null(negotiate(GRAFT_ABI_MAJOR, GRAFT_ABI_MINOR, &why_not));
    cr_expect_str_empty(why_not);
    cr_expect_str_empty(error_output());
}

Test(loading, a_missing_plugin_gives_one_line)
{
    setenv("GRAFT_PLUGIN", "./no such plugin.so", 1);
    cr_expect_null(graft_load());
    expect_one_line("no such plugin.so");
}

Test(loading, another_library_gives_one_line)
{
    setenv("GRAFT_PLUGIN", "libm.so.6", 1);
    cr_expect_null(graft_load());
    expect_one_line("not a Graft plugin");
}

Test(loading, settings_ignore_case_and_spaces)
{
    setenv("GRAFT", " On", 1);
    setenv("GRAFT_HOT", " 12 ", 1);
    setenv("GRAFT_STRESS", " Exits:7", 1);
    setenv("GRAFT_OPT", "-CSE, -peel", 1);
    setenv("GRAFT_CODE_LIMIT", "64m ", 1);
    setenv("GRAFT_DUMP", "No", 1);
    start();
    cr_expect_eq(api->settings()->hot, 12);
    cr_expect(api->settings()->stress);
    cr_expect_str_empty(error_output());
}

Test(loading, each_bad_setting_gives_one_line_and_is_ignored)
{
    static const char *const bad[][2] = {{"GRAFT", "maybe"},          {"GRAFT_HOT", "-1"},
                                         {"GRAFT_STRESS", "exits:x"}, {"GRAFT_OPT", "-cse,-nothing"},
                                         {"GRAFT_CPU", "-nothing"},   {"GRAFT_CODE_LIMIT", "99999999999999G"},
                                         {"GRAFT_DUMP", "ir,\nall"},  {"GRAFT_REPORT", "2"},
                                         {"GRAFT_PERF", "yes"}};
    const size_t count = sizeof bad / sizeof *bad;
    for (size_t i = 0; i < count; i++)
        setenv(bad[i][0], bad[i][1], 1);
    start();
    graft_builder *b = new_binary();
    cr_expect_eq(run(finish(b, api->parameter(b, 1)), 1, 2), 2);
    cr_expect(!api->settings()->hot && !api->settings()->stress);
    const char *text = error_output();
    size_t lines = 0;
    for (const char *c = text; *c; c++)
        lines += *c == '\n';
    cr_expect_eq(lines, count, "%s", text);
    for (size_t i = 0; i < count; i++)
        cr_expect(strstr(text, bad[i][0]), "%s", text);
}

Test(loading, dumps_show_each_stage)
{
    setenv("GRAFT_DUMP", "ir,opt,lower,asm,exits", 1);
    setenv("GRAFT_OPT", "-fold", 1);
    start();
    graft_builder *b = new_binary();
    api->guard(b, api->parameter(b, 0), api->snapshot(b, 77, NULL, 0), 0);
    run(finish(b, api->op2k(b, GRAFT_MUL, api->parameter(b, 1), 8)), 0, 0);
    static const char *const parts[] = {"ir binary",    "opt binary", " = mul ",
                                        "lower binary", "asm binary", "resume point 77"};
    const char *text = error_output(), *rest = text;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        rest = strstr(rest, parts[i]);
        cr_assert_not_null(rest, "no '%s' in %s", parts[i], text);
    }
}

Test(loading, statistics_go_to_a_file_named_by_the_process)
{
    char folder[] = "/tmp/graft é XXXXXX", path[64], text[400] = "";
    cr_assert_not_null(mkdtemp(folder));
    (void)snprintf(path, sizeof path, "%s/%%p.json", folder);
    setenv("GRAFT_STATS", path, 1);
    pid_t child = fork();
    if (!child) {
        api = graft_load();
        engine = api->engine_new(&(graft_host){.size = sizeof(graft_host)}, NULL);
        graft_builder *b = new_binary();
        api->ret(b, (graft_value[]){api->parameter(b, 0)});
        exit((int)run(api->compile(b, NULL), 0, 0));
    }
    cr_assert_eq(waitpid(child, NULL, 0), child);
    (void)snprintf(path, sizeof path, "%s/%d.json", folder, (int)child);
    FILE *file = fopen(path, "r");
    cr_assert(file && fgets(text, sizeof text, file));
    cr_expect(!fclose(file) && !unlink(path) && !rmdir(folder));
    cr_expect(strstr(text, "\"regions\": 1,") && strstr(text, "\"entries\": 1,") &&
                  strstr(text, "\"exits\": 0,"),
              "%s", text);
}

Test(loading, shorter_structs_are_respected)
{
    start();
    graft_statistics older = {.size = offsetof(graft_statistics, entries), .entries = 99};
    api->statistics(&older);
    cr_expect_eq(older.entries, 99);
    /* The bad hook lies beyond the size that this host states. */
    graft_engine *other = api->engine_new(
        &(graft_host){.size = offsetof(graft_host, exit_hook), .exit_hook = &(graft_helper_info){0}}, NULL);
    cr_expect_not_null(other);
    api->engine_free(other);
}
