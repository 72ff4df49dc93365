/* Every fold rule against the evaluator's arithmetic.
 * Each pattern below is tried with every opcode in place of its wildcards, at every scalar type, on sampled
 * values. The first shape to make a rule fire at a type is then swept: with every value of each 8-bit
 * constant and variable, and with the edge values of other types. A rule that nothing makes fire fails the
 * test; give it a pattern here. */
#include "core/builder/fold.h"
#include "core/builder/range.h"
#include "core/eval/lanes.h"
#include "core/eval/operation.h"
#include "core/text/print.h"
#include "core/text/syntax.h"
#include "tests/fold/smt.h"
#include "tests/random/dice.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <math.h>

/* * is any opcode with two operands, and ? any with one. a and b are variables; i, j and k are constants.
 * Shapes of the first few are all swept, since division by constants is in no table. */
enum { ALWAYS_SWEPT = 5 };
static const char *const patterns[] = {
    "?(a)",
    "*(a,a)",
    "*(a,b)",
    "*(a,k)",
    "*(k,a)",
    "?(?(a))",
    "*(a,?(b))",
    "*(and(a,j),k)",
    "*(*(a,b),b)",
    "*(*(a,b),a)",
    "*(*(a,j),k)",
    "*(*(a,k),k)",
    "*(*(a,b),k)",
    "*(?(a),k)",
    "?(*(a,k))",
    "*(a,and(b,k))",
    "*(and(a,j),and(b,k))",
    "*(shl(a,j),shr(a,k))",
    "*(shr(a,j),shl(a,k))",
    "sar(shl(a,k),k)",
    "*(add(a,sar(a,k)),sar(a,k))",
    "*(xor(sar(a,k),a),sar(a,k))",
    "?(?(and(a,k)))",
    "select(k,a,b)",
    "select(a,b,b)",
    "select(a,j,k)",
    "*(select(a,i,j),k)",
    "select(*(a,b),a,b)",
};

enum {
    MOST_NODES = 9,
    MOST_LEAVES = 4,
    MOST_RULES = 16,
    MOST_REFS = 64,
    MOST_ROWS = 1 << 16,
    SAMPLED_ROWS = 12,
    FIRST_PROVED = 4,
    TRIALS_PER_PATTERN = 30000,
    MOST_SWEPT_AT_8_BITS = 1 << 24,
    MOST_SWEPT_WIDER = 1 << 17
};

typedef struct node {
    char letter; /* of a leaf, or a wildcard; 0 for a named opcode */
    unsigned op, leaf, child_count;
    ir_type named, type;
    struct node *children[3];
} node;

typedef struct leaf {
    char letter;
    ir_type type;
    uint64_t constant;
    ir_ref ref;
} leaf;

typedef struct shape {
    node nodes[MOST_NODES];
    leaf leaves[MOST_LEAVES];
    unsigned node_count, leaf_count, rows;
    ir_type base;
    uint64_t *inputs[MOST_LEAVES]; /* a variable's value in each row */
} shape;

static arena memory;
static dice random_dice = {1};
static bool has_fired[2][256][MOST_RULES][GRAFT_F64 + 1];
static uint64_t rows_compared;
static FILE *queries; /* for ci/prove */

static bool is_variable(const leaf *leaf)
{
    return leaf->letter <= 'b';
}

static node *parse(shape *shape, const char **text)
{
    node *made = &shape->nodes[shape->node_count++];
    size_t length = strcspn(*text, "(,)");
    made->letter = length == 1 ? **text : '\0';
    while (!made->letter && (!ir_ops[made->op].name || strncmp(ir_ops[made->op].name, *text, length) != 0 ||
                             ir_ops[made->op].name[length]))
        made->op++;
    *text += length;
    if (**text != '(')
        return made;
    while (*(*text)++ != ')')
        made->children[made->child_count++] = parse(shape, text);
    return made;
}

static ir_type type_leaf(shape *shape, node *node, ir_type type)
{
    for (node->leaf = 0; node->leaf < shape->leaf_count; node->leaf++)
        if (shape->leaves[node->leaf].letter == node->letter && shape->leaves[node->leaf].type == type)
            return type;
    shape->leaves[shape->leaf_count++] = (leaf){.letter = node->letter, .type = type};
    return type;
}

/* GRAFT_VOID if the opcodes do not fit together. */
static ir_type assign_types(shape *shape, node *node, ir_type base)
{
    if (!node->child_count)
        return node->type = type_leaf(shape, node, base);
    ir_type types[3] = {GRAFT_VOID, GRAFT_VOID, GRAFT_VOID};
    for (unsigned i = 0; i < node->child_count; i++) {
        ir_type implied = text_implied_type(&(ir_instruction){.op = node->op}, types, i);
        types[i] = assign_types(shape, node->children[i], implied ? implied : base);
        if (types[i] == GRAFT_VOID)
            return GRAFT_VOID;
    }
    node->type = ir_result_type(node->op, node->named, types[0], types[1], types[2]);
    return ir_is_vector(node->type) ? GRAFT_VOID : node->type;
}

/* Evaluation, a column of rows at a time. */

enum row_state { HAS_VALUE, EXITS, UNDEFINED };

typedef struct column {
    uint64_t values[MOST_ROWS];
    uint8_t states[MOST_ROWS];
} column;

static unsigned compute(ir_instruction instruction, ir_type type, const graft_bits operands[3],
                        uint64_t *value)
{
    graft_bits result;
    if (ir_ops[instruction.op].form == IR_FORM_CHECKED) {
        eval_operation(
            &(ir_instruction){.op = instruction.op - IR_ADD_CHECKED + IR_SADD_OVERFLOWS, .type = GRAFT_I32},
            type, operands, &result);
        if (result.i32)
            return EXITS;
        instruction.op -= IR_ADD_CHECKED - IR_ADD;
    }
    bool is_defined = eval_operation(&instruction, type, operands, &result);
    *value = result.halves[0];
    return is_defined ? HAS_VALUE : UNDEFINED;
}

/* For an operation on i8 that gives at most 8 bits: value | state << 8, by both operands' low bytes. */
static const uint16_t *byte_table(ir_instruction instruction)
{
    static uint16_t tables[IR_SELECT][1 << 16];
    static bool is_filled[IR_SELECT];
    for (unsigned i = 0; !is_filled[instruction.op] && i < 1 << 16; i++) {
        uint64_t value = 0;
        unsigned state = compute(instruction, GRAFT_I8,
                                 (graft_bits[3]){{.halves = {i & 255}}, {.halves = {i >> 8}}}, &value);
        tables[instruction.op][i] = (uint16_t)(value | state << 8);
    }
    is_filled[instruction.op] = true;
    return tables[instruction.op];
}

typedef struct evaluation {
    const shape *shape;
    const ir_function *function;
    bool is_known[MOST_REFS];
} evaluation;

static const column *evaluate(evaluation *e, ir_ref ref)
{
    static column columns[MOST_REFS];
    ir_instruction instruction = *ir_at(e->function, ref);
    column *result = &columns[ref];
    unsigned rows = e->shape->rows;
    if (!ref || e->is_known[ref])
        return result;
    e->is_known[ref] = true;
    if (ir_has(instruction.op, IR_UNPINNED)) {
        const uint64_t *input = NULL, constant = instruction.op == IR_CONST
                                                     ? ir_constant_bits(e->function, ref).halves[0]
                                                     : 0;
        for (unsigned i = 0; i < e->shape->leaf_count; i++)
            if (e->shape->leaves[i].ref == ref && is_variable(&e->shape->leaves[i]))
                input = e->shape->inputs[i];
        for (unsigned row = 0; row < rows; row++)
            result->values[row] = input ? input[row] : constant;
        memset(result->states, HAS_VALUE, rows);
        return result;
    }
    const column *a = evaluate(e, instruction.a), *b = evaluate(e, instruction.b),
                 *c = evaluate(e, ir_snapshot_of(&instruction) ? 0 : instruction.c);
    ir_type type = ir_type_of(e->function, instruction.a);
    const uint16_t *table = type == GRAFT_I8 && instruction.op < IR_SELECT ? byte_table(instruction) : NULL;
    for (unsigned row = 0; row < rows; row++) {
        unsigned state;
        if (table) {
            unsigned entry = table[a->values[row] | (b->values[row] & 255) << 8];
            result->values[row] = entry & 255;
            state = entry >> 8;
        } else {
            state = compute(instruction, type,
                            (graft_bits[3]){{.halves = {a->values[row]}},
                                            {.halves = {b->values[row]}},
                                            {.halves = {c->values[row]}}},
                            &result->values[row]);
        }
        result->states[row] = a->states[row] | b->states[row] | c->states[row] ? UNDEFINED : state;
    }
    return result;
}

static void report(const shape *shape, ir_function *function, ir_ref plain, ir_ref folded, unsigned row)
{
    for (ir_ref ref = 1; ref < function->count; ref++) {
        if (ir_has(ir_at(function, ref)->op, IR_UNPINNED))
            continue;
        text_print_instruction(stderr, function, ref);
        (void)fputs("\n", stderr);
    }
    for (unsigned i = 0; i < shape->leaf_count; i++)
        if (is_variable(&shape->leaves[i]))
            (void)fprintf(stderr, "where v%u = %s 0x%" PRIx64 "\n", shape->leaves[i].ref,
                          ir_types[shape->leaves[i].type].name, shape->inputs[i][row]);
    cr_assert_fail("v%u is folded to v%u (%s), whose value or range is wrong", plain, folded,
                   ir_ops[ir_at(function, folded)->op].name);
}

static void compare(const shape *shape, ir_builder *b, ir_ref plain, ir_ref folded)
{
    evaluation e = {shape, ir_building(b), {0}};
    ir_type type = ir_type_of(e.function, plain);
    if (e.function->count > MOST_REFS || ir_type_of(e.function, folded) != type)
        report(shape, ir_building(b), plain, folded, 0);
    ir_range range = ir_is_integer(type) ? range_of(b, folded) : (ir_range){INT64_MIN, INT64_MAX};
    bool is_truth = ir_ops[ir_at(e.function, plain)->op].form == IR_FORM_COMPARE && range.low < range.high;
    bool has_range = !is_truth && (range.low > ir_signed_min(type) || range.high < ir_signed_max(type));
    if (!has_range && !memcmp(ir_at(e.function, plain), ir_at(e.function, folded), sizeof(ir_instruction)))
        return;
    const column *wanted = evaluate(&e, plain), *found = evaluate(&e, folded);
    unsigned spare = 64 - ir_lane_bits(type);
    for (unsigned row = 0; row < shape->rows; row++) {
        uint64_t value = found->values[row];
        int64_t number = (int64_t)(value << spare) >> spare;
        bool is_same = value == wanted->values[row] || (ir_is_float(type) && eval_is_nan(type, value) &&
                                                        eval_is_nan(type, wanted->values[row]));
        if (wanted->states[row] != UNDEFINED &&
            (wanted->states[row] != found->states[row] ||
             (wanted->states[row] == HAS_VALUE && (!is_same || number < range.low || number > range.high))))
            report(shape, ir_building(b), plain, folded, row);
    }
    rows_compared += shape->rows;
}

/* Building. */

static ir_instruction build(const shape *shape, ir_builder *b, const node *node)
{
    ir_ref operands[3] = {0};
    for (unsigned i = 0; i < node->child_count; i++) {
        const struct node *child = node->children[i];
        operands[i] =
            child->child_count ? ir_emit(b, build(shape, b, child)) : shape->leaves[child->leaf].ref;
    }
    if (ir_ops[node->op].form == IR_FORM_CHECKED)
        operands[2] = ir_snapshot(b, 0, NULL, 0);
    return (ir_instruction){node->op, node->type, 0, operands[0], operands[1], operands[2]};
}

/* The mark of the first rule that takes the instruction, or NULL. */
static bool *rule_for(const shape *shape, ir_builder *b, ir_instruction made)
{
    const ir_function *function = ir_building(b);
    fold_case c = {.b = b,
                   .function = function,
                   .op = made.op,
                   .type = made.type,
                   .x = made.a,
                   .y = made.b,
                   .z = made.c,
                   .inner = *ir_at(function, made.a),
                   .has_constant = ir_is_constant(function, made.b),
                   .constant = ir_constant_value(function, made.b)};
    if (ir_is_constant(function, made.a) && c.has_constant)
        return NULL;
    for (unsigned table = 0; table < 2; table++) {
        fold_rule *const *rules = (table ? fold_rewrites : fold_identities)[made.op];
        for (unsigned i = 0; rules && rules[i]; i++)
            if (rules[i](&c))
                return &has_fired[table][made.op][i][shape->base];
    }
    return NULL;
}

/* Each rule's first few cases at a type, and then ever fewer. */
static void offer_for_proof(const bool *mark, const ir_function *function, ir_ref plain, ir_ref folded)
{
    static uint32_t counts[sizeof has_fired];
    uint32_t *count = &counts[mark - (const bool *)has_fired];
    bool is_due = *count < FIRST_PROVED || !(*count & (*count - 1));
    if (!is_due || smt_write_query(queries, function, plain, folded))
        ++*count;
}

/* Builds the shape with its present constants, folding only the outermost instruction. */
static bool *try_constants(shape *shape)
{
    arena_reset(&memory);
    ir_builder *b = ir_builder_new(ir_function_new(&memory, "shape", &(graft_signature){0}, GRAFT_I64),
                                   IR_BUILD_RANGES | IR_BUILD_CSE);
    for (leaf *leaf = shape->leaves; leaf < shape->leaves + shape->leaf_count; leaf++)
        leaf->ref = is_variable(leaf) ? ir_add_parameter(b, IR_ENTRY, leaf->type)
                                      : ir_constant(b, leaf->type, &(graft_bits){.halves = {leaf->constant}});
    ir_instruction outer = build(shape, b, shape->nodes);
    ir_set_build_flags(b, IR_BUILD_RAW);
    ir_ref plain = ir_emit(b, outer);
    ir_set_build_flags(b, IR_BUILD_ALL | IR_BUILD_EXPAND);
    ir_ref folded = ir_emit(b, outer);
    compare(shape, b, plain, folded);
    bool *mark = rule_for(shape, b, outer);
    if (queries && mark && shape->base >= GRAFT_I32)
        offer_for_proof(mark, ir_building(b), plain, folded);
    return mark;
}

/* Sweeping. */

typedef struct domain {
    unsigned count;
    uint64_t values[256];
} domain;

static void add_with_negation(domain *domain, ir_type type, uint64_t bits)
{
    domain->values[domain->count++] = bits & ir_lane_mask(type);
    domain->values[domain->count++] =
        (ir_is_float(type) ? bits ^ (uint64_t)ir_signed_min(type) : -bits) & ir_lane_mask(type);
}

static const domain *domain_of(ir_type type)
{
    static const double numbers[] = {0,        0.5,      1,         1.5,      2,        3,      0.1,
                                     0x1p-149, 0x1p-126, 0x1p-100,  0x1p24,   0x1p31,   0x1p53, 0x1p63,
                                     0x1p100,  0x1p127,  0x1p-1074, 0x1p1023, INFINITY, NAN};
    static const uint64_t integers[] = {
        0, 1, 2, 3, 7, 8, 10, 15, 16, 31, 63, 127, 128, 255, 0x5555555555555555};
    static domain domains[GRAFT_F64 + 1];
    domain *made = &domains[type];
    if (made->count)
        return made;
    for (; type == GRAFT_I8 && made->count < 256; made->count++)
        made->values[made->count] = made->count;
    for (size_t i = 0; ir_is_float(type) && i < sizeof numbers / sizeof *numbers; i++)
        add_with_negation(made, type,
                          type == GRAFT_F32 ? (uint32_t)(graft_bits){.f32 = (float)numbers[i]}.i32
                                            : (graft_bits){.f64 = numbers[i]}.halves[0]);
    if (type == GRAFT_I8 || ir_is_float(type))
        return made;
    for (size_t i = 0; i < sizeof integers / sizeof *integers; i++)
        add_with_negation(made, type, integers[i]);
    for (ir_type narrower = GRAFT_I16; narrower <= type; narrower++)
        for (uint64_t beyond = 0; beyond < 3; beyond++)
            add_with_negation(made, type,
                              (uint64_t)ir_signed_max(narrower) +
                                  (beyond < 2 ? beyond : (uint64_t)ir_signed_max(narrower) + 1));
    if (type == GRAFT_I64)
        add_with_negation(made, type, ((uint64_t)1 << 53) + 1);
    return made;
}

/* Gives the variables in one row, or the constants, their nth combination of values. */
static void assign(shape *shape, bool are_variables, uint64_t combination)
{
    uint64_t rest = combination;
    for (unsigned i = 0; i < shape->leaf_count; i++) {
        const domain *values = domain_of(shape->leaves[i].type);
        if (is_variable(&shape->leaves[i]) != are_variables)
            continue;
        *(are_variables ? &shape->inputs[i][combination] : &shape->leaves[i].constant) =
            values->values[rest % values->count];
        rest /= values->count;
    }
}

static bool is_by_table(const shape *shape)
{
    for (const node *node = shape->nodes; node < shape->nodes + shape->node_count; node++)
        if (node->child_count && (node->op >= IR_SELECT || node->children[0]->type != GRAFT_I8))
            return false;
    return true;
}

/* With too many combinations, it takes the constants that made the rule fire, then others at random. */
static void sweep(shape *shape)
{
    uint64_t counts[2] = {1, 1};
    for (unsigned i = 0; i < shape->leaf_count; i++)
        counts[is_variable(&shape->leaves[i])] *= domain_of(shape->leaves[i].type)->count;
    shape->rows = counts[true] < MOST_ROWS ? counts[true] : MOST_ROWS;
    for (unsigned row = 0; row < shape->rows; row++)
        assign(shape, true, row);
    uint64_t affordable = (is_by_table(shape) ? MOST_SWEPT_AT_8_BITS : MOST_SWEPT_WIDER) / shape->rows;
    if (counts[false] > affordable && is_by_table(shape))
        affordable /= 8;
    try_constants(shape);
    for (uint64_t i = 0; i < counts[false] && i < affordable; i++) {
        assign(shape, false, counts[false] <= affordable ? i : dice_roll(&random_dice));
        try_constants(shape);
    }
}

static void sample(shape *shape)
{
    shape->rows = SAMPLED_ROWS;
    for (unsigned i = 0; i < shape->leaf_count; i++) {
        shape->leaves[i].constant = dice_value(&random_dice, shape->leaves[i].type).halves[0];
        for (unsigned row = 0; is_variable(&shape->leaves[i]) && row < SAMPLED_ROWS; row++)
            shape->inputs[i][row] = dice_value(&random_dice, shape->leaves[i].type).halves[0];
    }
    bool *mark = try_constants(shape);
    if (mark && !*mark) {
        *mark = true;
        sweep(shape);
    }
}

/* Fills in the wildcards from this node on in every way, and returns how many shapes that gives. */
static unsigned each_shape(shape *shape, unsigned index, unsigned trials, bool is_swept)
{
    node *open = &shape->nodes[index];
    unsigned count = 0;
    if (index == shape->node_count) {
        shape->leaf_count = 0;
        if (assign_types(shape, shape->nodes, shape->base) == GRAFT_VOID)
            return 0;
        bool has_constants = false;
        for (unsigned i = 0; i < shape->leaf_count; i++)
            has_constants |= !is_variable(&shape->leaves[i]);
        for (unsigned trial = 0; trial < trials && (has_constants || trial < 4); trial++)
            sample(shape);
        if (is_swept)
            sweep(shape);
        return 1;
    }
    if (!open->child_count || !open->letter)
        return each_shape(shape, index + 1, trials, is_swept);
    for (open->op = IR_ADD; open->op < IR_LOAD; open->op++) {
        unsigned form = ir_ops[open->op].form;
        bool fits = open->letter == '?'
                        ? form == IR_FORM_UNARY || form == IR_FORM_CONVERT
                        : (form >= IR_FORM_BINARY && form <= IR_FORM_COMPARE) || form == IR_FORM_CHECKED;
        for (ir_type named = form == IR_FORM_CONVERT ? GRAFT_I8 : GRAFT_F64; fits && named <= GRAFT_F64;
             named++) {
            open->named = named;
            count += each_shape(shape, index + 1, trials, is_swept);
        }
    }
    return count;
}

static void try_pattern(const char *text, bool is_swept)
{
    static uint64_t inputs[MOST_LEAVES][MOST_ROWS];
    shape shape = {.inputs = {inputs[0], inputs[1], inputs[2], inputs[3]}};
    unsigned count = 0;
    parse(&shape, &text);
    for (shape.base = GRAFT_I8; shape.base <= GRAFT_F64; shape.base++)
        count += each_shape(&shape, 0, 0, false);
    cr_assert_gt(count, 0);
    for (shape.base = GRAFT_I8; shape.base <= GRAFT_F64; shape.base++)
        each_shape(&shape, 0, 10 + TRIALS_PER_PATTERN / (count + 1), is_swept);
}

Test(fold, every_rule_fires_and_keeps_the_value)
{
    jmp_buf escape;
    if (!ARENA_TRY(&memory, escape))
        cr_assert_fail("%s", memory.message);
    const char *path = getenv("GRAFT_TEST_QUERIES");
    cr_assert(!path || (queries = fopen(path, "w")));
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
        try_pattern(patterns[i], i < ALWAYS_SWEPT);
    arena_free(&memory);
    cr_assert(!queries || fclose(queries) == 0);

    unsigned entries = 0, at_8_bits = 0;
    for (unsigned table = 0; table < 2; table++) {
        for (unsigned op = 0; op < 256; op++) {
            fold_rule *const *rules = (table ? fold_rewrites : fold_identities)[op];
            for (unsigned i = 0; rules && rules[i]; i++, entries++) {
                const bool *by_type = has_fired[table][op][i];
                at_8_bits += by_type[GRAFT_I8];
                cr_expect(memchr(by_type, true, GRAFT_F64 + 1), "no pattern fires rule %u of %s in %s", i + 1,
                          ir_ops[op].name, table ? "fold_rewrites" : "fold_identities");
            }
        }
    }
    printf("%u entries of the rule tables, %u of them swept at 8 bits; %" PRIu64 " values compared\n",
           entries, at_8_bits, rows_compared);
}
