/* random-ir: runs random programs on the evaluator as written, optimised and lowered, and as native code, and
 * shrinks those that disagree into files for graft-ir --test. */
#include "core/opt/opt.h"
#include "tests/random/generate.h"
#include "tests/random/shrink.h"
#include "tools/program.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

/* Errors whose messages begin with this many equal characters count as the same. */
enum { SAME_CAUSE = 8 };
enum { MOST_RUNS = 8, MOST_STEPS = 20000, LOWERING_GROWTH = 1000, MOST_SECONDS = 3 };

static const char help[] =
    "usage: random-ir [OPTION...]\n"
    "  --seed N        the first seed (1); each program has the next\n"
    "  --count N       how many programs (1000, or no limit with --seconds)\n"
    "  --seconds N     stop after this much CPU time\n"
    "  --target T      another machine's target is evaluated and compiled, but not run\n"
    "  --cpu LIST      features to hide, as in GRAFT_CPU, which is the default\n"
    "  --stage S       go no further than opt or lower\n"
    "  --hasty         only compare native code with the program as written; for emulators\n"
    "  --without LIST  leave out: narrow, i64, floats, vectors, saturation, division, memory, calls,\n"
    "                  tail-calls, guards, branches, switches, loops, tangles, pressure, objects\n"
    "  --effect LIST   count the programs that these passes, as in GRAFT_OPT, change\n"
    "  --failures N    stop after this many (3)\n"
    "  --keep FOLDER   write each shrunk failure to FOLDER/random-SEED.gir, not to the output\n"
    "  --print         only print the programs\n";

typedef struct tester {
    target target;
    const char *hidden, *folder;
    unsigned groups, disabled_passes;
    unsigned counted_passes;
    uint64_t changed; /* programs, by those passes */
    stage last_stage;
    bool is_hasty;
    uint64_t runs, open_runs; /* compared, and left out because the IR does not fix their outcome */
} tester;

typedef struct fault {
    bool is_found, is_in_run;
    stage stage;
    char cause[200];
} fault;

typedef struct runs {
    const char *text;
    uint32_t count;
    program_call calls[MOST_RUNS];
    outcome references[MOST_RUNS];
} runs;

static void read_runs(program *program, void *user)
{
    runs *runs = user;
    for (const char *line = runs->text; runs->count < MOST_RUNS && (line = strstr(line, "; run:"));) {
        line += strlen("; run:");
        text_reader reader =
            text_read(&program->arena, program->module.pointer_type, line, strcspn(line, "\n"), 1, 1);
        runs->calls[runs->count++] = program_read_call(program, &reader);
    }
    if (!runs->count)
        arena_fail(&program->arena, GRAFT_ERROR_MISUSE, "there is no run line");
}

static fault found(stage stage, bool is_in_run, const char *cause)
{
    fault made = {true, is_in_run, stage, ""};
    (void)snprintf(made.cause, sizeof made.cause, "%s", cause);
    return made;
}

static fault compare_stages(tester *tester, program *program, const char *text, stage last)
{
    runs runs = {.text = text};
    if (!program_load(program, text, strlen(text)) || !program_try(program, read_runs, &runs))
        return found(STAGE_INPUT, false, program->arena.message);
    for (uint32_t i = 0; i < runs.count; i++) {
        runs.references[i] = program_run(program, STAGE_INPUT, &runs.calls[i], true);
        if (runs.references[i].is_undefined)
            return found(STAGE_INPUT, true, runs.references[i].failure);
        ++*(runs.references[i].failure || runs.references[i].is_loose ? &tester->open_runs : &tester->runs);
    }
    program->most_steps *= LOWERING_GROWTH;
    for (stage stage = tester->is_hasty ? STAGE_CODE : STAGE_OPT; stage <= last; stage++) {
        if (!program_prepare(program, stage))
            return found(stage, false, program->arena.message);
        for (uint32_t i = 0; i < runs.count && (stage < STAGE_CODE || tester->target.is_native); i++) {
            if (runs.references[i].failure || runs.references[i].is_loose)
                continue;
            outcome outcome = program_run(program, stage, &runs.calls[i], false);
            const char *difference = outcome_difference(program, &runs.references[i], &outcome);
            if (difference)
                return found(stage, true, difference);
        }
    }
    return (fault){0};
}

static fault examine(tester *tester, const char *text, stage last)
{
    program program = {.target = tester->target,
                       .disabled_passes = tester->disabled_passes,
                       .most_steps = MOST_STEPS,
                       .is_hasty = tester->is_hasty};
    char passes[100];
    if (sscanf(text, "; opt:%99[^\n]", passes) == 1)
        opt_read_passes(passes, &program.disabled_passes);
    fault fault = compare_stages(tester, &program, text, last);
    program_free(&program);
    return fault;
}

typedef struct pursuit {
    tester tester;
    fault fault;
} pursuit;

static bool still_fails(void *user, const char *text)
{
    pursuit *pursuit = user;
    fault now = examine(&pursuit->tester, text, pursuit->fault.stage);
    if (!now.is_found || now.stage != pursuit->fault.stage || now.is_in_run != pursuit->fault.is_in_run)
        return false;
    if (!now.is_in_run && strncmp(now.cause, pursuit->fault.cause, SAME_CAUSE) != 0)
        return false;
    pursuit->fault = now;
    return true;
}

/* Takes the text. A fault in the input is the generator's, and shrinking would only hide it. */
static void report(const tester *tester, uint64_t seed, char *text, fault fault)
{
    pursuit pursuit = {*tester, fault};
    char path[4096];
    if (fault.stage != STAGE_INPUT)
        text = shrink(text, still_fails, &pursuit);
    printf("FAIL: seed %" PRIu64 ", %s %s for %s: %s\n", seed, fault.is_in_run ? "running" : "making",
           stage_names[fault.stage], tester->target.name, pursuit.fault.cause);
    FILE *kept = NULL;
    if (tester->folder) {
        (void)snprintf(path, sizeof path, "%s/random-%" PRIu64 ".gir", tester->folder, seed);
        kept = fopen(path, "w");
        printf(kept ? "    kept as %s\n" : "    cannot write %s\n", path);
    }
    if (tester->hidden && *tester->hidden)
        (void)fprintf(kept ? kept : stdout, "; cpu: %s\n", tester->hidden);
    (void)fputs(text, kept ? kept : stdout);
    (void)(kept ? fclose(kept) : fflush(stdout));
    free(text);
}

static uint64_t optimised_size(const tester *tester, const char *text, unsigned disabled)
{
    program program = {.target = tester->target, .disabled_passes = disabled};
    uint64_t size = 0;
    if (program_load(&program, text, strlen(text)) && program_prepare(&program, STAGE_OPT))
        for (uint32_t i = 0; i < program.module.symbols.count; i++)
            size += program.functions[STAGE_OPT][i] ? program.functions[STAGE_OPT][i]->count : 0;
    program_free(&program);
    return size;
}

static bool passes(tester *tester, uint64_t seed)
{
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (out)
        generate_program(out, seed, tester->groups);
    if (!out || fclose(out)) {
        perror("random-ir");
        exit(EXIT_FAILURE);
    }
    if (tester->counted_passes)
        tester->changed +=
            optimised_size(tester, text, 0) != optimised_size(tester, text, tester->counted_passes);
    fault fault = examine(tester, text, tester->last_stage);
    if (fault.is_found)
        report(tester, seed, text, fault);
    else
        free(text);
    return !fault.is_found;
}

static _Noreturn void misuse(const char *problem, const char *subject)
{
    (void)fprintf(stderr, "random-ir: %s%s\n%s", problem, subject, help);
    exit(2);
}

static unsigned index_of(const char *word, const char *const *words, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (!strcmp(word, words[i]))
            return i;
    misuse("unknown word: ", word);
}

static uint64_t number_of(const char *text)
{
    char *end;
    uint64_t number = strtoull(text, &end, 10);
    if (*end || *text < '0' || *text > '9')
        misuse("not a number: ", text);
    return number;
}

typedef struct campaign {
    uint64_t seed, count, seconds, most_failures;
    bool only_prints;
} campaign;

static void read_options(int argc, char **argv, tester *tester, campaign *campaign)
{
    static const struct option options[] = {
        {"seed", required_argument, NULL, 's'},    {"count", required_argument, NULL, 'n'},
        {"seconds", required_argument, NULL, 'S'}, {"target", required_argument, NULL, 't'},
        {"cpu", required_argument, NULL, 'c'},     {"stage", required_argument, NULL, 'g'},
        {"without", required_argument, NULL, 'w'}, {"failures", required_argument, NULL, 'f'},
        {"keep", required_argument, NULL, 'k'},    {"effect", required_argument, NULL, 'e'},
        {"print", no_argument, NULL, 'p'},         {"help", no_argument, NULL, 'h'},
        {"hasty", no_argument, NULL, 'H'},         {0},
    };
    const char *target = NULL;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        switch (option) {
        case 's': campaign->seed = number_of(optarg); break;
        case 'n': campaign->count = number_of(optarg); break;
        case 'S': campaign->seconds = number_of(optarg); break;
        case 'f': campaign->most_failures = number_of(optarg); break;
        case 'p': campaign->only_prints = true; break;
        case 'H': tester->is_hasty = true; break;
        case 't': target = optarg; break;
        case 'c': tester->hidden = optarg; break;
        case 'k': tester->folder = optarg; break;
        case 'e':
            if (!opt_read_passes(optarg, &tester->counted_passes))
                misuse("no list of passes: ", optarg);
            break;
        case 'g': tester->last_stage = (stage)index_of(optarg, stage_names, STAGE_COUNT); break;
        case 'w':
            for (char *list = optarg; list;)
                tester->groups &= ~(1u << index_of(strsep(&list, ","), group_names, GROUP_COUNT));
            break;
        case 'h': printf("%s", help); exit(0);
        default: misuse("bad option", "");
        }
    }
    const char *why_not = target_init(&tester->target, target, tester->hidden);
    if (why_not || optind < argc)
        misuse(why_not ? why_not : "unexpected ", why_not ? "" : argv[optind]);
    if (tester->is_hasty && (!tester->target.is_native || tester->last_stage != STAGE_CODE))
        misuse("--hasty needs code that this machine can run", "");
    if (!opt_read_passes(getenv("GRAFT_OPT"), &tester->disabled_passes))
        misuse("GRAFT_OPT is no list of passes", "");
    if (!campaign->count)
        campaign->count = campaign->seconds ? UINT64_MAX : 1000;
}

static bool is_out_of_time(const campaign *campaign)
{
    struct timespec used;
    return campaign->seconds && !clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used) &&
           (uint64_t)used.tv_sec >= campaign->seconds;
}

int main(int argc, char **argv)
{
    tester tester = {.hidden = getenv("GRAFT_CPU"), .groups = ~0u, .last_stage = STAGE_CODE};
    campaign campaign = {.seed = 1, .most_failures = 3};
    uint64_t done = 0, failures = 0;
    read_options(argc, argv, &tester, &campaign);
    program_catch_crashes(MOST_SECONDS);
    for (; done < campaign.count && failures < campaign.most_failures && !is_out_of_time(&campaign); done++) {
        if (campaign.only_prints)
            generate_program(stdout, campaign.seed + done, tester.groups);
        else
            failures += !passes(&tester, campaign.seed + done);
    }
    if (campaign.only_prints)
        return 0;
    printf("%s%s%s: %" PRIu64 " programs from seed %" PRIu64 ", %" PRIu64 " runs compared%s, %" PRIu64
           " left open, %" PRIu64 " failed\n",
           tester.target.name, tester.hidden ? " " : "", tester.hidden ? tester.hidden : "", done,
           campaign.seed, tester.runs,
           tester.target.is_native && tester.last_stage == STAGE_CODE ? "" : " on the evaluator only",
           tester.open_runs, failures);
    if (tester.counted_passes)
        printf("those passes changed %" PRIu64 "\n", tester.changed);
    return failures || !tester.runs;
}
