/* graft-ir: prints any stage of an IR file, runs or evaluates it, or tests files by their comments. */
#include "config.h"
#include "core/opt/opt.h"
#include "tools/program.h"
#include "tools/test_file.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>

enum { STATUS_FAILED = 1, STATUS_USAGE = 2, MOST_TEST_SECONDS = 120 };

static const char help[] =
    "usage: graft-ir [--target T] [--emit STAGE] [--run ARGS] [--eval ARGS] FILE\n"
    "       graft-ir [--target T] --test FILE...\n"
    "Compiles, prints, runs or tests Graft's IR text. FILE may be - for standard input.\n"
    "\n"
    "  --target T    x86_64, aarch64 or arm; the default is this machine\n"
    "  --emit STAGE  print ir (as read; the default), opt, lower or asm\n"
    "  --run ARGS    run @main, or else the last function, as native code\n"
    "  --eval ARGS   run it on the evaluator\n"
    "  --test        check the run and check lines in the files' comments\n"
    "  --help        print this\n"
    "  --version     print the version\n"
    "\n"
    "ARGS is a list such as '250, 10', or '@name: 250, 10' for another function.\n"
    "GRAFT_CPU=-avx2,-neon hides processor features; GRAFT_OPT=-cse,-peel switches passes off.\n";

typedef struct action {
    int option;
    const char *argument;
    program_call call;
} action;

static int misuse(const char *problem, const char *subject)
{
    (void)fprintf(stderr, "graft-ir: %s%s\nTry 'graft-ir --help'.\n", problem, subject);
    return STATUS_USAGE;
}

static void read_arguments(program *program, void *user)
{
    action *action = user;
    text_reader reader = text_read(&program->arena, program->module.pointer_type, action->argument,
                                   strlen(action->argument), 1, 1);
    action->call = program_read_call(program, &reader);
    if (reader.next->kind > TEXT_NEWLINE)
        text_unexpected(&reader, "an argument");
}

static int fail(const char *subject, const char *separator, const char *cause)
{
    (void)fprintf(stderr, "graft-ir: %s%s%s\n", subject, separator, cause);
    return STATUS_FAILED;
}

static int perform(program *program, action *action, const char *path)
{
    stage stage = action->option == 'm'   ? stage_named(action->argument)
                  : action->option == 'r' ? STAGE_CODE
                                          : STAGE_INPUT;
    if (!program_prepare(program, stage))
        return fail(path, ": ", program->arena.message);
    if (action->option == 'm')
        return program_print(program, stdout, stage, true) ? 0 : fail(path, ": ", program->arena.message);
    if (!program_try(program, read_arguments, action))
        return fail(action->option == 'r' ? "--run" : "--eval", ":", program->arena.message);
    outcome outcome = program_run(program, stage, &action->call, false);
    if (outcome.failure)
        return fail(path, ": ", outcome.failure);
    outcome_print(stdout, &outcome);
    printf("\n");
    return 0;
}

static int process(program *program, const char *path, action *actions, int count)
{
    size_t length;
    char *text = program_read_file(path, &length);
    if (!text)
        return fail(path, ": ", strerror(errno));
    int status = 0;
    program_catch_crashes(0);
    if (!program_load(program, text, length)) {
        (void)fprintf(stderr, "%s:%s\n", path, program->arena.message);
        status = STATUS_FAILED;
    }
    for (int i = 0; i < count && !status; i++)
        status = perform(program, &actions[i], path);
    program_free(program);
    free(text);
    return status;
}

static int test(const test_settings *settings, char *const *paths, int count)
{
    unsigned verdicts[3] = {0};
    program_catch_crashes(MOST_TEST_SECONDS);
    for (int i = 0; i < count; i++)
        verdicts[test_file(paths[i], settings)]++;
    printf("%u passed, %u failed, %u skipped\n", verdicts[TEST_PASSED], verdicts[TEST_FAILED],
           verdicts[TEST_SKIPPED]);
    return verdicts[TEST_FAILED] ? STATUS_FAILED : 0;
}

/* A bad setting gets one line, and is ignored. */
static const char *set_up(program *program, test_settings *settings)
{
    const char *passes = getenv("GRAFT_OPT");
    if (!opt_read_passes(passes, &settings->disabled_passes)) {
        fail("GRAFT_OPT", ": ", "not a list of passes such as -cse,-peel; ignored");
        settings->disabled_passes = 0;
    }
    program->disabled_passes = settings->disabled_passes;
    const char *why_not = target_init(&program->target, settings->target, settings->hidden);
    if (!why_not)
        return NULL;
    const char *why_not_plainly = target_init(&program->target, settings->target, NULL);
    if (!why_not_plainly)
        (void)fprintf(stderr, "graft-ir: GRAFT_CPU: %s; ignored\n", why_not);
    settings->hidden = NULL;
    return why_not_plainly;
}

static int run_command(int argc, char **argv, action *actions)
{
    static const struct option options[] = {
        {"target", required_argument, NULL, 't'}, {"emit", required_argument, NULL, 'm'},
        {"run", required_argument, NULL, 'r'},    {"eval", required_argument, NULL, 'e'},
        {"test", no_argument, NULL, 'T'},         {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},      {0},
    };
    test_settings settings = {.hidden = getenv("GRAFT_CPU")};
    program program = {0};
    int count = 0;
    bool is_test = false;
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        switch (option) {
        case 't': settings.target = optarg; break;
        case 'T': is_test = true; break;
        case 'h': printf("%s", help); return 0;
        case 'v':
            printf("graft-ir %s (IR text version %d)\n", PACKAGE_VERSION, TEXT_FORMAT_VERSION);
            return 0;
        case ':': return misuse("a value must follow ", argv[optind - 1]);
        case '?': return misuse("unknown option ", argv[optind - 1]);
        default:
            if (option == 'm' && stage_named(optarg) == STAGE_COUNT)
                return misuse("--emit takes ir, opt, lower or asm, not ", optarg);
            actions[count++] = (action){.option = option, .argument = optarg};
        }
    }
    const char *why_not = set_up(&program, &settings);
    if (why_not)
        return misuse("--target: ", why_not);
    if (optind == argc)
        return misuse("no file is given", "");
    if (is_test && settings.target)
        settings.target = program.target.name;
    if (is_test)
        return count ? misuse("--test goes with no other action", "")
                     : test(&settings, argv + optind, argc - optind);
    if (optind + 1 < argc)
        return misuse("one file at a time, and ARGS as one word: unexpected ", argv[optind + 1]);
    if (!count)
        actions[count++] = (action){.option = 'm', .argument = stage_names[STAGE_INPUT]};
    return process(&program, argv[optind], actions, count);
}

int main(int argc, char **argv)
{
    action actions[argc];
    int status = run_command(argc, argv, actions);
    return fflush(stdout) || ferror(stdout) ? fail("cannot write the output", ": ", strerror(errno)) : status;
}
