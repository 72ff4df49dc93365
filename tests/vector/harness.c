/* Runs the suites, and then requires that every rule has fired in them.
 * Usage: vector-test [EFFORT]. With an effort of 0 it is brief enough for an emulator, and asks for
 * no rule. */
#include "tests/vector/harness.h"
#include "core/publish/publish.h"

#include "core/compile.h"
#include "core/eval/eval.h"
#include "core/eval/lanes.h"
#include "core/lower/vector/rules.h"
#include "core/text/print.h"

#include <stdlib.h>

enum { MOST_WAYS = 32, MOST_RULES = 200, RESULT = 3 };

/* What a way refuses of its target. */
typedef enum restriction {
    NOTHING,
    SATURATION,         /* leaves min and max */
    MIN_AND_MAX,        /* and saturation: leaves overflow and select */
    ALL_BUT_BASICS,     /* leaves what any vector unit has */
    ALL_BUT_LANE_MOVES, /* leaves lane by lane */
    VECTOR_UNIT
} restriction;

typedef struct way {
    char name[80];
    target target;
    vector_target whole; /* before the restriction */
    restriction restriction;
    const ir_function *lowered;
    void *code;
    size_t code_size;
} way;

static way ways[MOST_WAYS];
static unsigned way_count;
static const way *current_way;

static struct {
    const vector_rule *rule;
    bool has_fired;
} rules[MOST_RULES];
static unsigned rule_count;

static arena memory;
static code_memory code = {.limit = SIZE_MAX};
static subject prepared;
static const ir_function *reference;
static ir_type result_type;
static unsigned long subject_count, comparison_count;

/* Ways. Their callbacks get the way's index in place of features. */

static bool is_refused(restriction refused, ir_op op, ir_type result)
{
    bool saturates = (op >= IR_SADD_SAT && op <= IR_UAVERAGE) ||
                     (op >= IR_STRUNC_SAT && op <= IR_SUTRUNC_SAT) ||
                     (op >= IR_SNARROW_SAT && op <= IR_SUNARROW_SAT);
    bool moves_lane = op == IR_EXTRACT_LANE || op == IR_INSERT_LANE;
    bool is_basic = op == IR_ADD || op == IR_SUB || op == IR_MUL || (op >= IR_SHL && op <= IR_SAR) ||
                    op == IR_EQ || op == IR_SGT || op == IR_FEQ || op == IR_FLT || op == IR_FLE;
    /* Scalar conversions stay, as a target may have no other. */
    if (!ir_is_vector(result) && (op == IR_FLOAT_TO_SINT_SAT || op == IR_FLOAT_TO_UINT_SAT))
        return false;
    switch (refused) {
    case NOTHING: return false;
    case SATURATION: return saturates;
    case MIN_AND_MAX: return saturates || (op >= IR_SMIN && op <= IR_UMAX);
    case ALL_BUT_BASICS: return moves_lane ? ir_lane_bits(result) == 64 : !is_basic;
    default: return !moves_lane;
    }
}

static bool is_legal(uint32_t index, ir_op op, ir_type result, ir_type operand)
{
    const way *w = &ways[index];
    return !is_refused(w->restriction, op, result) &&
           w->whole.is_legal(w->whole.features, op, result, operand);
}

static unsigned shuffle_cost(uint32_t index, const shuffle_step *step)
{
    const way *w = &ways[index];
    bool is_table = step->kind == SHUFFLE_SWIZZLE || step->kind == SHUFFLE_TABLE;
    if (w->restriction >= ALL_BUT_LANE_MOVES || (w->restriction == ALL_BUT_BASICS && is_table))
        return SHUFFLE_UNSUPPORTED;
    return w->whole.shuffle_cost(w->whole.features, step);
}

static void add_way(const char *family, const char *hidden, restriction refused)
{
    static const char *const restrictions[] = {"",
                                               " without saturation",
                                               " without min and max",
                                               " with only basics",
                                               " lane by lane",
                                               " without vectors"};
    way *w = &ways[way_count];
    if (target_init(&w->target, family, hidden))
        return;
    for (unsigned i = 0; i < way_count && *hidden; i++)
        if (!strcmp(ways[i].target.name, family) && ways[i].target.features == w->target.features)
            return;
    snprintf(w->name, sizeof w->name, "%s%s%s%s", family, *hidden ? " " : "", hidden, restrictions[refused]);
    w->whole = w->target.vectors;
    w->restriction = refused;
    w->target.vectors = (vector_target){
        family, way_count, w->whole.has_vector_unit && refused != VECTOR_UNIT, is_legal, shuffle_cost, NULL};
    way_count++;
}

static void add_ways(bool native_only)
{
    static const char *const levels[] = {"", "-avx2", "-avx2,-avx", "-neon"};
    for (const target_family *const *family = target_families; *family; family++) {
        target whole;
        if (target_init(&whole, (*family)->name, NULL) || (native_only && !whole.is_native))
            continue;
        for (size_t i = 0; i < sizeof levels / sizeof *levels; i++)
            add_way((*family)->name, levels[i], NOTHING);
        for (unsigned refused = SATURATION; refused <= VECTOR_UNIT && whole.is_native; refused++)
            add_way((*family)->name, "", (restriction)refused);
    }
}

/* Rules. */

static void list_rules(void)
{
    const vector_rule *const tables[] = {
        vector_algebra_rules,    vector_lane_algebra_rules, vector_idiom_rules, vector_refinement_rules,
        vector_saturation_rules, vector_integer_rules,      vector_width_rules, vector_float_rules,
        vector_compare_rules,    vector_lane_rules};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        for (const vector_rule *rule = tables[i]; rule->apply; rule++)
            if (rule->name)
                rules[rule_count++].rule = rule;
}

/* A note reads "OPCODE.TYPE: NAME". */
static void note_rule(void *user, const char *note)
{
    (void)user;
    const char *name = strstr(note, ": ");
    size_t length = strcspn(note, ".");
    for (unsigned i = 0; i < rule_count && name; i++) {
        const vector_rule *rule = rules[i].rule;
        if (rules[i].has_fired || strcmp(rule->name, name + 2) != 0)
            continue;
        for (unsigned op = rule->first; op <= rule->last; op++)
            rules[i].has_fired |=
                ir_ops[op].name && !strncmp(ir_ops[op].name, note, length) && !ir_ops[op].name[length];
    }
}

static bool have_all_rules_fired(void)
{
    bool all = true;
    for (unsigned i = 0; i < rule_count; i++)
        if (!rules[i].has_fired) {
            printf("FAIL: the rule \"%s\" for %s never fired\n", rules[i].rule->name,
                   ir_ops[rules[i].rule->first].name);
            all = false;
        }
    return all;
}

/* Subjects. Each becomes a function of a pointer to three operands and the result. */

static ir_function *build(const subject *s)
{
    static const uint8_t pointer = GRAFT_PTR;
    ir_function *function =
        ir_function_new(&memory, "subject", &(graft_signature){GRAFT_C, 0, 1, 0, &pointer, NULL}, GRAFT_PTR);
    function->no_vector_nan = s->promises_no_nan;
    ir_builder *b = ir_builder_new(function, IR_BUILD_RAW);
    ir_ref values = ir_add_parameter(b, IR_ENTRY, GRAFT_PTR), operands[3] = {0};
    for (int32_t i = 0; i < 3; i++)
        if (s->operands[i])
            operands[i] =
                ir_load(b, s->operands[i], values, i * (int32_t)sizeof(graft_bits), GRAFT_ALIAS_ALL, 0);
    ir_ref result = s->build(b, operands, s->user);
    result_type = ir_type_of(function, result);
    ir_store(b, values, RESULT * sizeof(graft_bits), result, GRAFT_ALIAS_ALL, 0);
    ir_return(b, NULL, 0);
    ir_builder_finish(b);
    ir_verify(function);
    return function;
}

static void lower(way *w, ir_function *function)
{
    if (!w->target.is_native) {
        ir_function *lowered = vector_lower(function, &w->target.vectors, note_rule, NULL);
        ir_verify(lowered);
        w->lowered = lowered;
        return;
    }
    compiled_code compiled =
        compile(function, &(compile_options){.target = &w->target, .verify = true, .note = note_rule});
    w->lowered = compiled.lowered;
    if (w->code)
        code_release(&code, w->code, w->code_size);
    w->code_size = compiled.info->size;
    if (code_publish(&code, compiled.bytes, w->code_size, &w->code))
        arena_fail(&memory, GRAFT_ERROR_SYSTEM, "cannot get executable memory");
}

void harness_prepare(const subject *s)
{
    jmp_buf escape;
    arena_reset(&memory);
    prepared = *s;
    reference = NULL;
    subject_count++;
    if (!ARENA_TRY(&memory, escape)) {
        printf("FAIL: %s: %s\n", reference ? current_way->name : "building", memory.message);
        if (reference)
            text_print(stdout, reference);
        exit(1);
    }
    reference = build(s);
    for (unsigned i = 0; i < way_count; i++) {
        current_way = &ways[i];
        lower(&ways[i], build(s));
    }
}

static bool owns(void *user, uint64_t address, size_t size)
{
    return address >= (uintptr_t)user &&
           address + size <= (uintptr_t)user + (RESULT + 1) * sizeof(graft_bits);
}

static void evaluate(const ir_function *function, graft_bits *values)
{
    _Alignas(16) uint8_t stack[64];
    uint8_t states[sizeof stack] = {0};
    eval_machine machine = {.user = values,
                            .owns = owns,
                            .stack = stack,
                            .stack_states = states,
                            .stack_size = sizeof stack,
                            .steps = UINT64_MAX};
    if (eval_function(&machine, function, &(graft_bits){.pointer = values}, NULL) == EVAL_RETURNED)
        return;
    printf("FAIL: the evaluator stopped: %s\n", machine.cause);
    text_print(stdout, function);
    exit(1);
}

static bool agrees(const graft_bits *wanted, graft_bits found)
{
    if (memcmp(wanted->bytes, found.bytes, ir_types[result_type].size) == 0)
        return true;
    for (unsigned i = 0; i < sizeof found; i++)
        if (prepared.open_bytes >> i & 1)
            found.bytes[i] = wanted->bytes[i];
    for (unsigned i = 0; i < vector_lane_count(result_type); i++) {
        uint64_t x = vector_lane(wanted, result_type, i), y = vector_lane(&found, result_type, i);
        if (x != y &&
            !(prepared.any_nan_agrees && eval_is_nan(result_type, x) && eval_is_nan(result_type, y)))
            return false;
    }
    return true;
}

static void print_value(const char *label, ir_type type, const graft_bits *value)
{
    printf("%s: ", label);
    text_print_value(stdout, type, value);
    printf("\n");
}

static void report(const way *w, const graft_bits *wanted, const graft_bits *found)
{
    printf("FAIL: %s differs from the evaluator\n", w->name);
    text_print(stdout, reference);
    text_print(stdout, w->lowered);
    for (unsigned i = 0; i < 3; i++)
        if (prepared.operands[i])
            print_value("operand", prepared.operands[i], &wanted[i]);
    print_value("wanted", result_type, &wanted[RESULT]);
    print_value("found", result_type, &found[RESULT]);
    exit(1);
}

void harness_compare(const graft_bits operands[3], bool native_only)
{
    graft_bits wanted[RESULT + 1] = {operands[0], operands[1], operands[2]};
    evaluate(reference, wanted);
    for (const way *w = ways; w < ways + way_count; w++) {
        if (native_only && !w->target.is_native)
            continue;
        graft_bits found[RESULT + 1] = {
            operands[0], operands[1], operands[2], {.halves = {0x5a5a5a5a5a5a5a5a}}};
        if (w->target.is_native)
            ((void (*)(graft_bits *))(uintptr_t)w->code)(found);
        else
            evaluate(w->lowered, found);
        if (!agrees(&wanted[RESULT], found[RESULT]))
            report(w, wanted, found);
        comparison_count++;
    }
}

void harness_test(const subject *s, unsigned count)
{
    harness_prepare(s);
    for (unsigned i = 0; i < count; i++) {
        graft_bits operands[3];
        for (unsigned n = 0; n < 3; n++)
            operands[n] = harness_value(s->operands[n]);
        harness_compare(operands, false);
    }
}

/* A unit that cannot even move a lane leaves no way to multiply. */
static bool has_nothing(uint32_t features, ir_op op, ir_type result, ir_type operand)
{
    (void)features, (void)op, (void)result, (void)operand;
    return false;
}

static ir_ref build_product(ir_builder *b, const ir_ref operands[3], const void *user)
{
    (void)user;
    return ir_op2(b, IR_MUL, operands[0], operands[1]);
}

static bool is_failure_structured(void)
{
    jmp_buf escape;
    if (ARENA_TRY(&memory, escape))
        vector_lower(build(&(subject){{GRAFT_I32X4, GRAFT_I32X4}, .build = build_product}),
                     &(vector_target){"toy", 0, true, has_nothing, shuffle_cost, NULL}, NULL, NULL);
    if (memory.error == GRAFT_ERROR_UNSUPPORTED &&
        !strcmp(memory.message, "mul on i32x4 cannot be made legal on toy"))
        return true;
    printf("FAIL: an operation that cannot be made legal gave error %d, \"%s\"\n", memory.error,
           memory.message);
    return false;
}

int main(int argc, char **argv)
{
    unsigned effort = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 1;
    list_rules();
    add_ways(effort == 0);
    test_operations(effort);
    test_saturation();
    test_shuffles(effort);
    test_idioms(effort);
    test_expressions(effort);
    printf("%lu subjects in %u ways: %lu results match the evaluator\n", subject_count, way_count,
           comparison_count);
    bool has_passed = (effort == 0 || have_all_rules_fired()) && is_failure_structured();
    code_memory_free(&code);
    arena_free(&memory);
    return !has_passed;
}
