/* Control flow, calls and whole programs. Each program uses a few of the types and groups, since faults that
 * need two features to meet are found sooner when there are few to choose from. */
#include "core/text/print.h"
#include "tests/random/generator.h"

const char *const group_names[GROUP_COUNT] = {
    "narrow",     "i64",    "floats",   "vectors",  "saturation", "division", "memory",   "calls",
    "tail-calls", "guards", "branches", "switches", "loops",      "tangles",  "pressure", "objects"};

enum { RUNS = 4, DEEPEST = 4, MOST_ARMS = 6 };

typedef struct label {
    int number;
    types parameters;
} label;

/* Where statements are: how deep, and which block, if any, they may leave a loop by. */
typedef struct context {
    int depth;
    const label *way_out;
} context;

static void write_statements(generator *g, context where, uint32_t count);

static types pick_types(generator *g, unsigned set, uint32_t count)
{
    types picked = {.count = count};
    for (uint32_t i = 0; i < count; i++)
        picked.items[i] = pick_type(g, set);
    return picked;
}

static label new_label(generator *g, uint32_t most_parameters)
{
    uint32_t count = below(g, 1 + most_parameters * (g->has_pressure && percent(g, 50) ? 6 : 1));
    types parameters = pick_types(g, ALL_TYPES, count);
    return (label){(int)++g->numbered, parameters};
}

/* The first `passed_on` are the function's own first parameters. */
static void put_arguments(generator *g, const types *wanted, uint32_t passed_on)
{
    for (uint32_t i = 0; i < wanted->count; i++) {
        emit(g, i ? ", " : "");
        if (i < passed_on)
            emit(g, "p%d", (int)g->pointers[i].number);
        else if (wanted->items[i] == POINTER)
            write_pointer_argument(g);
        else
            emit(g, percent(g, 60) ? "%x" : "%v", wanted->items[i]);
    }
}

/* `counter`, if it has a number, comes before the label's own parameters. */
static void put_target(generator *g, const label *to, value counter)
{
    emit(g, "b%d(", to->number);
    if (counter.number)
        emit(g, to->parameters.count ? "%n, " : "%n", counter);
    put_arguments(g, &to->parameters, 0);
    emit(g, ")");
}

static void write_jump(generator *g, const label *to, value counter)
{
    emit(g, "    jump ");
    put_target(g, to, counter);
    emit(g, "\n");
}

/* Returns the counter, if it is given a type. */
static value write_label(generator *g, const label *here, ir_type counter_type)
{
    value counter = counter_type ? new_value(g, counter_type) : (value){0};
    emit(g, counter_type ? "b%d(%n: %t" : "b%d(", here->number, counter, counter_type);
    for (uint32_t i = 0; i < here->parameters.count; i++)
        emit(g, i || counter_type ? ", %n: %t" : "%n: %t", new_value(g, here->parameters.items[i]),
             here->parameters.items[i]);
    emit(g, "):\n");
    return counter;
}

static void end_branch(generator *g)
{
    static const char *const odds[] = {"",        "",           " odds 500", " odds 500",
                                       " odds 0", " odds 1000", " odds 900"};
    emit(g, "%s\n", odds[below(g, sizeof odds / sizeof *odds)]);
}

static bool are_same(const types *a, const types *b)
{
    return a->count == b->count && !memcmp(a->items, b->items, a->count);
}

static bool fits_tail_call(const callee *from, const callee *to)
{
    for (uint32_t i = 0; i < to->parameters.count; i++)
        if (i == 4 || (to->parameters.items[i] != GRAFT_I32 && to->parameters.items[i] != POINTER))
            return false;
    return from->is_native == to->is_native && from->pinned == to->pinned &&
           are_same(&from->results, &to->results);
}

static void write_call(generator *g, const callee *to, bool is_tail)
{
    int address = percent(g, 25) ? (int)++g->numbered : 0;
    if (address)
        emit(g, "    c%d = load.ptr @%s\n", address, to->name);
    emit(g, "    ");
    for (uint32_t i = 0; !is_tail && i < to->results.count; i++)
        emit(g, i + 1 < to->results.count ? "v%d: %t, " : "v%d: %t = ", (int)(g->numbered + 1 + i),
             to->results.items[i]);
    emit(g, is_tail ? "tail_call @%s(" : "call @%s(", to->name);
    put_arguments(g, &to->parameters, is_tail ? to->pinned : 0);
    emit(g, address ? ") via c%d\n" : ")\n", address);
    for (uint32_t i = 0; !is_tail && i < to->results.count; i++)
        new_value(g, to->results.items[i]);
}

static void write_ending(generator *g)
{
    const callee *self = &g->callees[g->callee_count];
    for (uint32_t i = 0; g->groups & GROUP_TAIL_CALLS && i < g->callee_count; i++) {
        if (fits_tail_call(self, &g->callees[i]) && percent(g, 60)) {
            write_call(g, &g->callees[i], true);
            return;
        }
    }
    if (g->groups & GROUP_GUARDS && percent(g, 15)) {
        emit(g, "    exit %S%G\n");
        return;
    }
    emit(g, "    return ");
    put_arguments(g, &self->results, 0);
    emit(g, "\n");
}

static void write_body(generator *g, context outer, uint32_t most)
{
    uint32_t since = g->scope.values;
    write_statements(g, (context){outer.depth + 1, outer.way_out}, below(g, most + 1));
    if (percent(g, 40))
        write_observations(g, since, 1);
}

/* A branch or a switch, whose arms meet again but for some that leave the loop or the function. */
static void write_choice(generator *g, context where, bool is_switch)
{
    uint32_t arms = is_switch ? 2 + below(g, MOST_ARMS - 1) : 2;
    value selector = is_switch ? define(g, GRAFT_I32, percent(g, 80) ? "and %x, 7" : "sub %x, 2", GRAFT_I32)
                               : write_condition(g, false);
    label join = new_label(g, 3);
    int first = (int)g->numbered + 1;
    g->numbered += arms;
    if (is_switch) {
        emit(g, "    switch %n, [", selector);
        for (uint32_t i = 0, count = below(g, 10); i < count; i++)
            emit(g, i ? ", b%d" : "b%d", first + (int)below(g, arms));
        emit(g, "], b%d\n", first);
    } else {
        bool is_flipped = percent(g, 50);
        emit(g, "    branch %n, b%d, b%d", selector, first + is_flipped, first + !is_flipped);
        end_branch(g);
    }
    scope before = g->scope;
    for (uint32_t arm = 0; arm < arms; arm++) {
        emit(g, "b%d:\n", first + (int)arm);
        write_body(g, where, percent(g, 50) ? 2 : 6);
        if (arm && percent(g, 8))
            write_ending(g);
        else
            write_jump(g, arm && where.way_out && percent(g, 15) ? where.way_out : &join, (value){0});
        g->scope = before;
    }
    write_label(g, &join, GRAFT_VOID);
}

/* A counted loop, tested at the top or at the bottom. The code after it sees all that dominates its end. */
static void write_loop(generator *g, context where)
{
    static const char *const tests[] = {"slt", "ult", "sle", "ne"};
    ir_type type = pick_type(g, SCALAR_INTEGERS);
    static const char *const falling_tests[] = {"sgt", "ugt", "sge", "ne"};
    uint32_t kind = below(g, 4);
    int step = percent(g, 30) ? -1 : 1;
    const char *test = step > 0 ? tests[kind] : falling_tests[kind];
    /* Some count near the largest value of their type, and with `ne`, wrap past it. */
    bool is_high = percent(g, 25);
    value first = define(g, type, "const.%t 0", type);
    if (is_high)
        first = define(g, type, "shr %n, 1", define(g, type, "const.%t %d", type, test[0] == 'n' ? -3 : -11));
    value limit = define(g, type, percent(g, 70) ? "and %x, 3" : "const.%t 3", type);
    limit = define(g, type, "add %n, %n", define(g, type, "add %n, %d", limit, 1 + (int)below(g, 2)), first);
    if (step < 0) {
        value start = limit;
        limit = first;
        first = start;
    }
    bool has_cell = g->groups & GROUP_MEMORY && percent(g, 50);
    int cell = 4 * (int)below(g, 4);
    if (has_cell && percent(g, 50))
        write_update(g, cell);
    label header = new_label(g, 3), after = new_label(g, 2);
    bool is_tested_first = percent(g, 50), has_breaks = percent(g, 50);
    int rest = (int)++g->numbered;
    write_jump(g, &header, first);
    value counter = write_label(g, &header, type);
    scope at_header = g->scope;
    if (has_cell)
        write_update(g, cell);
    if (percent(g, 30))
        emit(g, "    store @seen + 8, %n\n", define(g, type, "sdiv %n, 4", counter));
    if (is_tested_first) {
        emit(g, "    branch %n, b%d, ", define(g, GRAFT_I32, "%s %n, %n", test, counter, limit), rest);
        put_target(g, &after, (value){0});
        end_branch(g);
        emit(g, "b%d:\n", rest);
    }
    for (uint32_t i = g->groups & GROUP_GUARDS ? below(g, 3) : 0; i; i--)
        write_bounds_check(g, counter, percent(g, 80) ? limit : first);
    write_body(g, (context){where.depth, has_breaks ? &after : NULL}, 12);
    value next =
        define(g, type, g->groups & GROUP_GUARDS && percent(g, 30) ? "add_checked %n, %d, %S" : "add %n, %d",
               counter, step);
    if (is_tested_first) {
        write_jump(g, &header, next);
    } else {
        emit(g, "    branch %n, ",
             define(g, GRAFT_I32, "%s %n, %n", test, kind == 3 && percent(g, 50) ? counter : next, limit));
        put_target(g, &header, next);
        emit(g, ", ");
        put_target(g, &after, (value){0});
        end_branch(g);
    }
    if (is_tested_first || has_breaks)
        g->scope = at_header;
    write_label(g, &after, GRAFT_VOID);
}

static void write_any_branch(generator *g, const label *blocks, uint32_t count, value fuel)
{
    emit(g, "    branch %n, ", write_condition(g, false));
    put_target(g, &blocks[below(g, count)], fuel);
    emit(g, ", ");
    put_target(g, &blocks[below(g, count)], fuel);
    end_branch(g);
}

/* Blocks that go to each other at random, often in cycles with several entries, until their fuel is spent. */
static void write_tangle(generator *g, context where)
{
    label blocks[MOST_ARMS], after = new_label(g, 2);
    uint32_t count = 2 + below(g, MOST_ARMS - 2);
    for (uint32_t i = 0; i < count; i++)
        blocks[i] = new_label(g, 2);
    write_any_branch(g, blocks, count, define(g, GRAFT_I32, "const.i32 %d", (int)below(g, 8)));
    scope before = g->scope;
    for (uint32_t i = 0; i < count; i++) {
        value fuel = write_label(g, &blocks[i], GRAFT_I32);
        int rest = (int)++g->numbered;
        write_body(g, where, 4);
        emit(g, "    branch %n, b%d, ", fuel, rest);
        put_target(g, &after, (value){0});
        emit(g, "\nb%d:\n", rest);
        write_any_branch(g, blocks, count, define(g, GRAFT_I32, "sub %n, 1", fuel));
        g->scope = before;
    }
    write_label(g, &after, GRAFT_VOID);
}

static void write_statement(generator *g, context where)
{
    unsigned groups = where.depth < DEEPEST
                          ? g->groups
                          : g->groups & ~(GROUP_BRANCHES | GROUP_SWITCHES | GROUP_LOOPS | GROUP_TANGLES);
    uint32_t kind = below(g, 100);
    if (kind < 7 && groups & GROUP_BRANCHES)
        write_choice(g, where, false);
    else if (kind >= 7 && kind < 9 && groups & GROUP_SWITCHES)
        write_choice(g, where, true);
    else if (kind >= 9 && kind < 14 && groups & GROUP_LOOPS)
        write_loop(g, where);
    else if (kind >= 14 && kind < 16 && groups & GROUP_TANGLES)
        write_tangle(g, where);
    else if (kind >= 16 && kind < 22 && groups & GROUP_GUARDS)
        emit(g, "    guard %n, %S%G\n", write_condition(g, true));
    else if (kind >= 22 && kind < 25 && groups & GROUP_GUARDS)
        write_checked_operation(g);
    else if (kind >= 25 && kind < 31 && groups & GROUP_CALLS && g->callee_count)
        write_call(g, &g->callees[below(g, g->callee_count)], false);
    else if (kind >= 31 && kind < 51 && groups & GROUP_MEMORY)
        write_access(g);
    else if (kind >= 51 && kind < 63 && groups & GROUP_OBJECTS)
        write_object_use(g);
    else if (kind >= 90)
        write_idiom(g);
    else
        write_operation(g);
}

static void write_statements(generator *g, context where, uint32_t count)
{
    for (; count && g->budget > 0; count--) {
        g->budget--;
        write_statement(g, where);
    }
}

/* Now and then one that can make, or take, a tail call. */
static callee *pick_signature(generator *g, bool is_helper)
{
    callee *made = &g->callees[g->callee_count];
    made->is_native = !is_helper && percent(g, 50);
    made->pinned = made->is_native ? below(g, 3) : 0;
    made->results = pick_types(g, made->is_native ? ALL_TYPES : C_TYPES,
                               made->is_native ? below(g, percent(g, 10) ? 12 : 4) : percent(g, 90));
    if (!is_helper && g->callee_count && percent(g, 40))
        *made = g->callees[below(g, g->callee_count)];
    if (percent(g, 30))
        made->parameters = pick_types(g, 1 << GRAFT_I32, 2 + below(g, 3));
    else
        made->parameters = pick_types(g, made->is_native ? ALL_TYPES : C_TYPES,
                                      made->pinned + below(g, percent(g, 25) ? 24 : 6));
    for (uint32_t i = 0; !is_helper && i < made->parameters.count; i++)
        if (i < made->pinned || percent(g, 15))
            made->parameters.items[i] = POINTER;
    (void)snprintf(made->name, sizeof made->name, is_helper ? "mix.%u" : "f%u", g->callee_count);
    return made;
}

static void put_results(generator *g, const callee *function)
{
    emit(g, ")");
    for (uint32_t i = 0; i < function->results.count; i++)
        emit(g, i ? ", %t" : " -> %t", function->results.items[i]);
}

/* Helpers are libffi's closures, which on hard-float ARM misplace what follows an i64 that found only r3 free
 * once floats are on the stack. */
static void spare_libffi(callee *helper)
{
    for (uint32_t i = 0, words = 0, floats = 0; i < helper->parameters.count; i++) {
        if (helper->parameters.items[i] == GRAFT_I64 && words == 3 && floats > 8)
            helper->parameters.items[i] = GRAFT_I32;
        ir_type type = helper->parameters.items[i];
        bool is_float = type == GRAFT_F32 || type == GRAFT_F64;
        floats += is_float;
        words += type == GRAFT_I64 ? 2 + words % 2 : !is_float;
    }
}

static void write_helper(generator *g)
{
    static const char *const effects[] = {
        "", " removable", " cold", " reads(all) writes(all)", " removable reads(0)", " writes(1)"};
    callee *helper = pick_signature(g, true);
    spare_libffi(helper);
    emit(g, "helper @%s(", helper->name);
    for (uint32_t i = 0; i < helper->parameters.count; i++)
        emit(g, i ? ", %t" : "%t", helper->parameters.items[i]);
    put_results(g, helper);
    emit(g, "%s\n", effects[below(g, sizeof effects / sizeof *effects)]);
    g->callee_count++;
}

static const callee *write_function(generator *g, int budget)
{
    const callee *self = pick_signature(g, false);
    emit(g, "function @%s(", self->name);
    for (uint32_t i = 0; i < self->parameters.count; i++) {
        ir_type type = self->parameters.items[i];
        emit(g, i ? ", " : "");
        if (type == (ir_type)POINTER) {
            add_parameter_pointer(g, ++g->numbered);
            emit(g, "p%d: ptr", (int)g->numbered);
        } else {
            emit(g, "%n: %t", new_value(g, type), type);
        }
    }
    put_results(g, self);
    emit(g, self->pinned ? " native pinned %d" : self->is_native ? " native" : "", (int)self->pinned);
    emit(g, percent(g, 5) ? " cse_limit 8 {\n" : " {\n");
    write_first_values(g);
    uint32_t since = g->has_pressure ? 0 : g->scope.values;
    g->budget = budget;
    write_statements(g, (context){0}, (uint32_t)budget);
    write_observations(g, since, g->has_pressure ? 40 : 2 + (uint32_t)budget / 4);
    write_ending(g);
    emit(g, "}\n");
    g->scope = (scope){0};
    g->callee_count++;
    return self;
}

static unsigned pick_type_set(generator *g)
{
    unsigned allowed = 1 << GRAFT_I32;
    allowed |= g->groups & GROUP_NARROW ? 3 << GRAFT_I8 : 0;
    allowed |= g->groups & GROUP_I64 ? 1 << GRAFT_I64 : 0;
    allowed |= g->groups & GROUP_FLOATS ? 3 << GRAFT_F32 : 0;
    if (g->groups & GROUP_VECTORS && percent(g, 45))
        allowed |= allowed << (GRAFT_I8X16 - GRAFT_I8);
    uint64_t kept = dice_roll(&g->dice);
    return 1 << GRAFT_I32 | (allowed & (unsigned)(kept | (percent(g, 50) ? kept >> 32 : 0)));
}

/* With passes off, the back end meets what the optimiser would have removed. */
static void write_disabled_passes(generator *g)
{
    static const char *const passes[] = {"fold",    "cse",       "memory",     "ranges", "peel",
                                         "hoist",   "select",    "sink",       "replay", "escape",
                                         "version", "duplicate", "revectorise"};
    emit(g, "; opt:");
    for (size_t i = 0; i < sizeof passes / sizeof *passes; i++)
        if (percent(g, 40))
            emit(g, " -%s", passes[i]);
    emit(g, "\n");
}

static void write_run(generator *g, const callee *function)
{
    emit(g, "; run:");
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        ir_type type = function->parameters.items[i];
        emit(g, i ? ", " : " ");
        if (type == (ir_type)POINTER) {
            write_pointer_argument(g);
        } else {
            graft_bits argument = dice_value(&g->dice, type);
            text_print_value(g->out, type, &argument);
        }
    }
    emit(g, "\n");
}

void generate_program(FILE *out, uint64_t seed, unsigned groups)
{
    generator state = {.out = out, .dice = {seed}}, *g = &state;
    g->dice.state = dice_roll(&g->dice);
    uint64_t kept = dice_roll(&g->dice);
    g->groups = groups & (unsigned)(kept | kept >> 32);
    g->type_set = pick_type_set(g);
    g->has_pressure = g->groups & GROUP_PRESSURE && percent(g, 35);
    for (size_t i = 0; i < sizeof g->favourite_ops; i++)
        g->favourite_ops[i] = IR_ADD + below(g, IR_LOAD - IR_ADD);
    if (percent(g, 20))
        write_disabled_passes(g);
    write_data(g);
    for (uint32_t i = g->groups & GROUP_CALLS ? below(g, 4) : 0; i; i--)
        write_helper(g);
    for (uint32_t i = g->groups & GROUP_CALLS ? below(g, 3) : 0; i; i--)
        write_function(g, (int)below(g, 10));
    const callee *last = write_function(g, 4 + (int)below(g, percent(g, 10) ? 200 : 50));
    for (int i = 0; i < RUNS; i++)
        write_run(g, last);
}
