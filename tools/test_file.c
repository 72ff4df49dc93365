/* A file is tested once as it is, and once more for each `; cpu:` line. Every `; run:` holds each time, on
 * every target: on the evaluator at each stage, and as native code where this machine can run it.
 * A `; check` belongs to the `; cpu:` line above it, and sees the same code on any machine. */
#include "tools/test_file.h"
#include "core/opt/opt.h"

#include "core/eval/lanes.h"
#include "tools/program.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>

enum { MOST_STEPS = 200000000 };

typedef enum directive_kind { RUN, CHECK, CHECK_NOT, CPU, OPT, ONLY, ERROR, KIND_COUNT } directive_kind;
static const char *const kind_names[KIND_COUNT] = {"run", "check", "check-not", "cpu",
                                                   "opt", "only",  "error"};

typedef struct directive {
    directive_kind kind;
    uint32_t line, column; /* of the text */
    const char *text;      /* after the colon */
    /* Of a check. */
    const char *cpu;
    stage stage;
    const target_family *family;
} directive;

typedef struct test {
    const char *path, *text;
    size_t length;
    const test_settings *settings;
    directive *directives;
    uint32_t count, assertions;
    unsigned disabled_passes;
    const char *only;
    bool has_failed;
} test;

/* Begins a line, which the caller ends. */
__attribute__((format(printf, 3, 4))) static void complain(test *test, uint32_t line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("%s:%u: ", test->path, line);
    vprintf(format, arguments);
    va_end(arguments);
    test->has_failed = true;
}

static const target_family *family_named(const char *name)
{
    for (const target_family *const *family = target_families; *family; family++)
        if (!strcmp((*family)->name, name))
            return *family;
    return NULL;
}

/* Whether a list such as "-avx2, -bmi" or "x86_64 arm" has the word. */
static bool lists(const char *list, const char *word)
{
    while (*(list += strspn(list, ", \t"))) {
        list += *list == '-';
        size_t length = strcspn(list, ", \t");
        if (length == strlen(word) && !strncasecmp(list, word, length))
            return true;
        list += length;
    }
    return false;
}

/* The family with every feature but those listed, whatever this machine is. Returns NULL, or why not. */
static const char *describe_target(target *described, const target_family *family, const char *hidden)
{
    *described = (target){.name = family->name};
    for (unsigned i = 0; family->feature_names[i]; i++)
        described->features |= (uint32_t)!lists(hidden, family->feature_names[i]) << i;
    return family->configure(described);
}

/* Reads the words between "check" and the colon: a stage, a target or both. */
static bool read_subject(directive *check, char *words)
{
    char *rest;
    check->stage = STAGE_COUNT;
    for (const char *word = strtok_r(words, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest)) {
        if (stage_named(word) < STAGE_COUNT)
            check->stage = stage_named(word);
        else if (family_named(word))
            check->family = family_named(word);
        else
            return false;
    }
    if (check->stage == STAGE_COUNT && check->family)
        check->stage = STAGE_CODE;
    if (!check->family)
        check->family = target_families[0];
    return check->stage != STAGE_COUNT;
}

/* Cuts the line up. Returns false for one that holds no directive. */
static bool read_directive(test *test, char *line, directive *found)
{
    char *at = line + strspn(line, " \t");
    if (*at != ';')
        return false;
    at += 1 + strspn(at + 1, " \t");
    size_t length = strcspn(at, " \t:");
    char *colon = strchr(at, ':');
    while (found->kind < KIND_COUNT &&
           (strncmp(at, kind_names[found->kind], length) != 0 || kind_names[found->kind][length]))
        found->kind++;
    bool is_check = found->kind == CHECK || found->kind == CHECK_NOT;
    if (found->kind == KIND_COUNT || !colon || (!is_check && colon != at + length))
        return false;
    *colon = '\0';
    char *text = colon + 1 + strspn(colon + 1, " \t");
    for (char *end = text + strlen(text); end > text && strchr(" \t\r", end[-1]);)
        *--end = '\0';
    found->text = text;
    found->column = (uint32_t)(text - line) + 1;
    if (is_check && (!*text || !read_subject(found, at + length))) {
        complain(test, found->line,
                 "a check names a stage (ir, opt, lower, asm), a target or both, then some text\n");
        return false;
    }
    return true;
}

static void read_directives(test *test, char *lines)
{
    const char *cpu = "";
    if (!strncmp(lines, "\xef\xbb\xbf", 3))
        lines += 3;
    for (uint32_t number = 1; lines; number++) {
        directive found = {.line = number, .cpu = cpu};
        if (!read_directive(test, strsep(&lines, "\n"), &found))
            continue;
        test->directives[test->count++] = found;
        if (found.kind == CPU)
            cpu = found.text;
        else if (found.kind == ONLY)
            test->only = found.text;
        else if (found.kind == OPT && !opt_read_passes(found.text, &test->disabled_passes))
            complain(test, number, "'%s' is no list of passes such as -cse, -peel\n", found.text);
    }
}

static const directive *first_of(const test *test, directive_kind kind)
{
    for (uint32_t i = 0; i < test->count; i++)
        if (test->directives[i].kind == kind)
            return &test->directives[i];
    return NULL;
}

static bool load(test *test, program *program, stage stage, const char *cpu)
{
    bool is_loaded = program_load(program, test->text, test->length);
    if (is_loaded && program_prepare(program, stage))
        return true;
    if (is_loaded)
        complain(test, 1, "%s%s%s, %s: %s\n", program->target.name, *cpu ? " " : "", cpu,
                 stage_names[program->prepared + 1], program->arena.message);
    else
        printf("%s:%s (for %s)\n", test->path, program->arena.message, program->target.name);
    test->has_failed = true;
    return false;
}

/* Text for free(), or NULL after a complaint. */
static char *printed(test *test, program *program, stage stage)
{
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    bool is_printed = out && program_print(program, out, stage, false);
    if (out && !fclose(out) && is_printed)
        return text;
    complain(test, 1, "cannot print %s: %s\n", stage_names[stage], program->arena.message);
    free(text);
    return NULL;
}

/* Lowering declares helpers among the functions, which then move to the top; so that stage need
 * only parse. */
static void check_round_trip(test *test, program *original, stage stage)
{
    program copy = {.target = original->target};
    char *first = printed(test, original, stage), *second = NULL;
    if (first && !program_load(&copy, first, strlen(first)))
        complain(test, 1, "the text of %s for %s does not parse: %s\n%s", stage_names[stage],
                 copy.target.name, copy.arena.message, first);
    else if (first && stage != STAGE_LOWER)
        second = printed(test, &copy, STAGE_INPUT);
    if (second && strcmp(first, second) != 0)
        complain(test, 1, "the text of %s changes when it is read again:\n%s%s", stage_names[stage], first,
                 second);
    free(first);
    free(second);
    program_free(&copy);
}

typedef struct trial {
    const directive *directive;
    program_call call;
    text_reader expectation; /* after the arrow; its `next` is NULL if there is none */
    const outcome *outcome;
    bool is_met;
} trial;

static void read_trial(program *program, void *user)
{
    trial *trial = user;
    const directive *run = trial->directive;
    text_reader reader = text_read(&program->arena, program->module.pointer_type, run->text,
                                   strlen(run->text), run->line, run->column);
    trial->call = program_read_call(program, &reader);
    if (text_accept(&reader, "->"))
        trial->expectation = reader;
}

/* A plain `nan` stands for any. */
static bool are_as_written(program *program, text_reader *reader, const uint8_t *types,
                           const graft_bits *values, uint32_t count)
{
    uint32_t i = 0;
    for (; text_more(reader, i, NULL); i++) {
        if (i == count)
            return false;
        graft_bits wanted = text_read_constant(reader, &program->module, types[i]), found = values[i];
        for (unsigned lane = 0; ir_is_float(ir_lane_type(types[i])) && lane < ir_types[types[i]].lanes;
             lane++)
            if (eval_is_nan(types[i], eval_lane(&found, types[i], lane)) &&
                eval_lane(&wanted, types[i], lane) == text_plain_nan(types[i]))
                eval_set_lane(&found, types[i], lane, text_plain_nan(types[i]));
        if (memcmp(wanted.bytes, found.bytes, ir_types[types[i]].size) != 0)
            return false;
    }
    text_end_line(reader);
    return i == count;
}

static void judge(program *program, void *user)
{
    trial *trial = user;
    const outcome *outcome = trial->outcome;
    text_reader reader = trial->expectation;
    if (text_accept(&reader, "undefined")) {
        trial->is_met = outcome->is_undefined;
    } else if (outcome->failure || text_accept(&reader, "exit") != (outcome->exits.count > 0)) {
        trial->is_met = false;
    } else if (outcome->exits.count) {
        const program_exit *exit = &outcome->exits.items[0];
        bool is_there = text_read_unsigned(&reader, UINT64_MAX) == exit->resume;
        text_accept(&reader, ":");
        trial->is_met = is_there && are_as_written(program, &reader, exit->types, exit->values, exit->count);
    } else {
        trial->is_met = are_as_written(program, &reader, outcome->signature->results, outcome->results,
                                       outcome->signature->result_count);
    }
}

/* NULL, or what is wrong. */
static const char *fault_in(program *program, trial *trial, const outcome *reference, outcome *found)
{
    bool has_like_exit = reference->exits.count && found->exits.count &&
                         reference->exits.items[0].count == found->exits.items[0].count;
    if (has_like_exit) /* native code's types are a guess */
        found->exits.items[0].types = reference->exits.items[0].types;
    trial->outcome = found;
    if (trial->expectation.next && !program_try(program, judge, trial))
        return program->arena.message;
    if (trial->expectation.next && !trial->is_met)
        return "not what the line expects";
    if (reference->failure || reference->is_loose)
        return trial->expectation.next ? NULL : "the IR leaves the outcome open, so the line must state it";
    return outcome_difference(program, reference, found);
}

static void check_run(test *test, program *program, const directive *run, const char *cpu)
{
    static const char *const ways[STAGE_COUNT] = {"evaluated", "evaluated after optimising",
                                                  "evaluated after lowering", "native code"};
    trial trial = {.directive = run};
    if (!program_try(program, read_trial, &trial)) {
        printf("%s:%s\n", test->path, program->arena.message);
        test->has_failed = true;
        return;
    }
    outcome reference = program_run(program, STAGE_INPUT, &trial.call, true);
    stage last = reference.is_undefined ? STAGE_INPUT : program->target.is_native ? STAGE_CODE : STAGE_LOWER;
    test->assertions++;
    for (stage stage = STAGE_INPUT; stage <= last && stage <= program->prepared; stage++) {
        outcome found = program_run(program, stage, &trial.call, false);
        const char *fault = fault_in(program, &trial, &reference, &found);
        if (!fault)
            continue;
        complain(test, run->line, "%s%s%s, %s: %s\n    run: %s\n    got: ", program->target.name,
                 *cpu ? " " : "", cpu, ways[stage], fault, run->text);
        outcome_print(stdout, &found);
        printf("\n");
        return;
    }
}

static void check_runs(test *test, const target_family *family, const char *cpu)
{
    program program = {.disabled_passes = test->disabled_passes | test->settings->disabled_passes,
                       .most_steps = MOST_STEPS};
    const char *outer = test->settings->hidden ? test->settings->hidden : "";
    char hidden[400];
    (void)snprintf(hidden, sizeof hidden, "%s%s%s", outer, *outer && *cpu ? "," : "", cpu);
    const char *why_not = target_init(&program.target, family->name, hidden);
    /* A cpu line may ask for what this machine's convention cannot do without, such as the float unit. */
    if (why_not && *cpu)
        why_not = describe_target(&program.target, family, cpu);
    if (why_not) {
        complain(test, 1, "%s %s: %s\n", family->name, hidden, why_not);
        return;
    }
    bool is_compiled = load(test, &program, STAGE_CODE, cpu);
    for (stage stage = STAGE_INPUT; is_compiled && !*cpu && stage < STAGE_CODE; stage++)
        check_round_trip(test, &program, stage);
    for (uint32_t i = 0; program.symbols && i < test->count; i++)
        if (test->directives[i].kind == RUN)
            check_run(test, &program, &test->directives[i], cpu);
    program_free(&program);
}

/* Whether text on this line begins with the pattern, in which * stands for any characters. */
static bool begins_with(const char *text, const char *pattern)
{
    for (; *pattern && *pattern != '*'; text++, pattern++)
        if (*text != *pattern)
            return false;
    for (; *pattern && !begins_with(text, pattern + 1); text++)
        if (!*text || *text == '\n')
            return false;
    return true;
}

/* The end of the first line that has the pattern, or NULL. */
static const char *find(const char *text, const char *pattern)
{
    for (; *text; text++)
        if (begins_with(text, pattern))
            return strchrnul(text, '\n');
    return NULL;
}

static bool have_same_subject(const directive *a, const directive *b)
{
    return a->family == b->family && a->stage == b->stage && a->cpu == b->cpu;
}

static void match_checks(test *test, const directive *first, const char *text)
{
    const char *rest = text;
    for (const directive *check = first; check < test->directives + test->count; check++) {
        if (!have_same_subject(first, check))
            continue;
        const char *found = find(check->kind == CHECK ? rest : text, check->text);
        test->assertions++;
        if ((check->kind == CHECK) != (found != NULL)) {
            complain(test, check->line, "'%s' is %s:\n%s", check->text,
                     found          ? "there"
                     : rest == text ? "not there"
                                    : "not there after the check before",
                     text);
            return;
        }
        rest = found ? found : rest;
    }
}

/* Checks all that have the subject of the first. */
static void check_text(test *test, const directive *first)
{
    program program = {.disabled_passes = test->disabled_passes};
    const char *why_not = describe_target(&program.target, first->family, first->cpu);
    if (why_not)
        complain(test, first->line, "%s %s: %s\n", first->family->name, first->cpu, why_not);
    char *text = !why_not && load(test, &program, first->stage, first->cpu)
                     ? printed(test, &program, first->stage)
                     : NULL;
    if (text)
        match_checks(test, first, text);
    free(text);
    program_free(&program);
}

static void check_error(test *test, const target_family *family, const directive *error)
{
    program program = {.disabled_passes = test->disabled_passes};
    const char *why_not = describe_target(&program.target, family, error->cpu);
    if (why_not ||
        (program_load(&program, test->text, test->length) && program_prepare(&program, STAGE_CODE)))
        complain(test, error->line, "%s: %s\n", family->name, why_not ? why_not : "there is no error");
    else if (!find(program.arena.message, error->text))
        complain(test, error->line, "%s: the error is '%s'\n", family->name, program.arena.message);
    test->assertions++;
    program_free(&program);
}

static bool concerns(const char *cpu, const target_family *family)
{
    for (const char *const *feature = family->feature_names; *feature; feature++)
        if (lists(cpu, *feature))
            return true;
    return false;
}

static void check_target(test *test, const target_family *family)
{
    if (first_of(test, ERROR)) {
        check_error(test, family, first_of(test, ERROR));
        return;
    }
    bool has_runs = first_of(test, RUN);
    if (has_runs)
        check_runs(test, family, "");
    for (const directive *line = test->directives; line < test->directives + test->count; line++) {
        const directive *first = test->directives;
        while (!have_same_subject(first, line))
            first++;
        if (line->kind == CPU && has_runs && concerns(line->text, family))
            check_runs(test, family, line->text);
        else if (line->family == family && line == first)
            check_text(test, line);
    }
}

static void check_all(test *test)
{
    if (!first_of(test, RUN) && !first_of(test, CHECK) && !first_of(test, CHECK_NOT) &&
        !first_of(test, ERROR))
        complain(test, 1, "the file has no run, check or error line\n");
    for (const directive *line = test->directives; line < test->directives + test->count; line++) {
        bool is_known = line->kind != ONLY && (line->kind != CPU || !*line->text);
        for (const target_family *const *family = target_families; *family; family++)
            is_known |=
                line->kind == ONLY ? lists(line->text, (*family)->name) : concerns(line->text, *family);
        if (!is_known)
            complain(test, line->line, "'%s' names no %s\n", line->text,
                     line->kind == ONLY ? "target" : "feature");
    }
    for (const target_family *const *family = target_families; *family; family++) {
        const char *name = (*family)->name, *chosen = test->settings->target;
        if ((!chosen || !strcmp(chosen, name)) && (!test->only || lists(test->only, name)))
            check_target(test, *family);
    }
}

/* A copy for free(), in which only a line feed ends a line, and no NUL ends the text early. */
static char *plain_lines(const char *text, size_t length)
{
    char *lines = calloc(length + 1, 1);
    for (size_t i = 0; lines && i < length; i++)
        lines[i] = (char)(text[i] == '\r' && text[i + 1] != '\n' ? '\n' : text[i] ? text[i] : ' ');
    return lines;
}

test_verdict test_file(const char *path, const test_settings *settings)
{
    test test = {.path = path, .settings = settings};
    char *text = program_read_file(path, &test.length);
    char *lines = text ? plain_lines(text, test.length) : NULL;
    test.text = text;
    test.directives = lines ? calloc(test.length / 4 + 1, sizeof(directive)) : NULL;
    if (test.directives) {
        read_directives(&test, lines);
        check_all(&test);
    } else {
        complain(&test, 1, "%s\n", strerror(errno));
    }
    free(test.directives);
    free(lines);
    free(text);
    return test.has_failed ? TEST_FAILED : test.assertions ? TEST_PASSED : TEST_SKIPPED;
}
