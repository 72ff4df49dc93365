/* Regions of one bytecode: boxed slots, marks, a collector's objects, and an adapter's mistakes. */
#include "tests/abi/fixture.h"

#include <stdlib.h>

static void set_up(void)
{
    clear_settings();
    setenv("GRAFT_HOT", "1", 1);
}

TestSuite(regions, .init = set_up, .fini = stop);

static void (*body)(graft_builder *b);
static graft_function *function;
static graft_address code;
static uint8_t first_mark, first_marked_type;

static void begin(void *user, graft_builder *b, const graft_frame *frame, void *site_user)
{
    (void)user, (void)frame, (void)site_user;
    api->map_slots(b, 0, api->parameter(b, 0));
}

static void translate(void *user, graft_builder *b, const graft_frame *frame)
{
    (void)user, (void)frame;
    body(b);
    api->deoptimise(b, 0, GRAFT_EXPECTED, "the test is over");
}

static void describe(void *user, void *function_user, uint32_t pc, graft_effect *effect)
{
    (void)user, (void)function_user, (void)pc;
    *effect = (graft_effect){.flags = GRAFT_NO_NEXT, .reads = {{0, 3}}};
}

static void note_marks(graft_exit *exit)
{
    first_mark = exit->marked_count ? exit->marks[0] : 0;
    first_marked_type = exit->marked_count ? exit->marked_types[0] : 0;
}

/* Words of 32 bits: an integer is twice itself plus 1, and nil is 2. */
enum { INTEGER = 1, NIL };
static const graft_slot_type word_types[] = {
    {"anything", GRAFT_I32, 0, 0}, {"an integer", GRAFT_I32, 0, 0}, {"nil", GRAFT_VOID, 0, 0}};
static const graft_boxing boxings[] = {
    {0}, {1, 1, 1, .shift = 1, .is_signed = true}, {UINT32_MAX, 2, .offset = 2}};

static graft_bytecode of_words(void)
{
    static const uint8_t pointer[] = {GRAFT_PTR};
    return (graft_bytecode){.size = sizeof(graft_bytecode),
                            .slot_size = 4,
                            .type_count = 3,
                            .types = word_types,
                            .slot_aliases = 1,
                            .signature = {GRAFT_C, 0, 1, 0, pointer, NULL},
                            .begin = begin,
                            .translate = translate,
                            .boxings = boxings,
                            .describe = describe};
}

static graft_action compile_after_recording(graft_bytecode bytecode, const void *slots,
                                            void (*translation)(graft_builder *))
{
    const graft_helper_info hook = c_function((graft_address)note_marks, TYPES(GRAFT_PTR), GRAFT_VOID);
    start_with((graft_host){.bytecode = &bytecode, .exit_hook = &hook});
    body = translation;
    function = api->function_new(
        engine, &(graft_function_info){sizeof(graft_function_info), 1, 3, "test.src", NULL, NULL});
    graft_site *site =
        api->site_new(&(graft_site_info){sizeof(graft_site_info), .function = function, .slot = &code});
    cr_assert(api->site_hit(site) == GRAFT_RECORD && api->record_step(function, 0, slots));
    if (!bytecode.boxings)
        api->observe(function, 0, 1, 1);
    return api->site_hit(site);
}

static void halve(graft_builder *b)
{
    cr_expect_eq(api->specialise(b, 0, 0), INTEGER);
    graft_slot half = {INTEGER, .payload = api->op2k(b, GRAFT_SDIV, api->slot_payload(b, 0), 2)};
    api->set_slot(b, 1, &half);
    api->write_slots(b, 1, 1);
    half.marked = 7;
    api->set_slot(b, 2, &half);
    api->set_slot(b, 0, &(graft_slot){.type = NIL});
}

Test(regions, tagged_integers_are_boxed_by_stores_and_by_exits)
{
    int32_t slots[] = {-21 * 2 + 1, 0, 0};
    cr_assert_eq(compile_after_recording(of_words(), slots, halve), GRAFT_ENTER);
    ((void (*)(void *))code)(slots);
    cr_expect_arr_eq(slots, ((int32_t[]){2, -10 * 2 + 1, -10 * 2 + 1}), sizeof slots);
    cr_expect(first_mark == 7 && first_marked_type == INTEGER);

    slots[1] = 0;
    ((void (*)(void *))code)(slots);
    cr_expect(!slots[1] && !first_mark, "nil fails the guard");
}

static int32_t counted, translations;
static bool opens, was_closed;
static uint32_t called_pc;

/* Recurs until `counted` is 5, and leaves in slot 1 how far that has moved during the call. */
static void count_up(graft_builder *b)
{
    graft_value slots = api->parameter(b, 0), counter = api->pointer(b, &counted), address;
    const graft_helper *itself = api->own_helper(b, called_pc, &address);
    translations++;
    was_closed = itself != NULL;
    graft_value before = api->op2k(b, GRAFT_ADD, api->load(b, GRAFT_I32, counter, 0, 2, 0), 1);
    api->store(b, counter, 0, before, 2, 0);
    graft_block deeper = api->block(b, false), done = api->block(b, false);
    api->branch(b, api->op2k(b, GRAFT_SLT, before, 5), deeper, done, GRAFT_EVEN);
    api->begin(b, deeper);
    if (itself)
        api->call(b, itself, address, &slots, NULL);
    api->store(b, slots, 4, api->op2(b, GRAFT_SUB, api->load(b, GRAFT_I32, counter, 0, 2, 0), before), 1, 0);
    api->jump(b, done);
    api->begin(b, done);
    if (opens)
        api->set_open(b);
}

Test(regions, a_closed_region_calls_itself_and_sees_its_own_stores)
{
    int32_t slots[3] = {0};
    cr_assert_eq(compile_after_recording(of_words(), slots, count_up), GRAFT_ENTER);
    ((void (*)(void *))code)(slots);
    cr_expect(translations == 1 && counted == 5 && slots[1] == 4);
}

Test(regions, one_that_opens_after_such_a_call_is_translated_again)
{
    opens = true;
    cr_assert_eq(compile_after_recording(of_words(), (int32_t[3]){0}, count_up), GRAFT_ENTER);
    cr_expect(translations == 2 && !was_closed);
}

Test(regions, one_that_starts_elsewhere_does_not_stand_for_its_function)
{
    called_pc = 1;
    cr_assert_eq(compile_after_recording(of_words(), (int32_t[3]){0}, count_up), GRAFT_ENTER);
    cr_expect(translations == 1 && !was_closed);
}

static int objects[2], visits[2];

static void refer_to_object(graft_builder *b)
{
    api->object(b, &objects[0]);
}

static void visit(void *user, void *object)
{
    ((int *)user)[(int *)object - objects]++;
}

static bool is_same(void *user, void *object)
{
    return user == object;
}

Test(regions, a_collector_visits_and_forgets_objects)
{
    graft_fact facts[GRAFT_FACTS];
    cr_assert_eq(compile_after_recording(of_words(), (int32_t[3]){0}, refer_to_object), GRAFT_ENTER);
    api->observe_object(function, 0, 5, &objects[1]);
    api->observe(function, 0, 5, 99);
    api->visit_objects(engine, visit, visits);
    cr_expect(visits[0] == 1 && visits[1] == 1);

    api->forget_objects(engine, is_same, &objects[1]);
    cr_expect(code && api->facts(function, 0, 5, facts) == 1 && facts->value == 99);
    api->forget_objects(engine, is_same, &objects[0]);
    cr_expect(!code && hooks_saw.deopts == 1);
    api->visit_objects(engine, visit, visits);
    cr_expect(visits[0] == 1 && visits[1] == 1);
}

static graft_bytecode with_tags(uint32_t tag_offset)
{
    static const graft_slot_type types[] = {{"anything", GRAFT_I64, 0, 0}, {"untestable", GRAFT_F64, 0, 0}};
    graft_bytecode bytecode = of_words();
    bytecode.boxings = NULL;
    bytecode.types = types;
    bytecode.type_count = 2;
    bytecode.slot_size = 16;
    bytecode.tag_type = GRAFT_I32;
    bytecode.tag_offset = tag_offset;
    return bytecode;
}

static void specialise_on_second_channel(graft_builder *b)
{
    api->specialise(b, 0, 1);
}

Test(regions, a_type_that_cannot_be_tested_is_told_on_stderr, .init = cr_redirect_stderr)
{
    set_up();
    cr_expect_eq(compile_after_recording(with_tags(8), (char[48]){0}, specialise_on_second_channel),
                 GRAFT_DISARM);
    cr_expect_str_eq(error_output(), "graft: a mistake in the test adapter, at test.src:+0: specialise "
                                     "cannot test for type 1, whose mask is 0\n");
}

Test(regions, a_layout_that_does_not_fit_the_slot_is_refused)
{
    graft_bytecode outside = with_tags(13), narrow = of_words();
    const char *why_not;
    narrow.slot_size = 2;
    start();
    cr_expect(!api->engine_new(&(graft_host){sizeof(graft_host), .bytecode = &outside}, &why_not) &&
              strstr(why_not, "the tag lies outside"));
    cr_expect(!api->engine_new(&(graft_host){sizeof(graft_host), .bytecode = &narrow}, &why_not) &&
              strstr(why_not, "a payload lies outside"));
}

Test(regions, a_site_that_cannot_be_made_says_why, .init = cr_redirect_stderr)
{
    const char *message;
    graft_bytecode bytecode = of_words();
    start_with((graft_host){.bytecode = &bytecode});
    function = api->function_new(engine, &(graft_function_info){sizeof(graft_function_info), .length = 1});
    cr_expect_null(
        api->site_new(&(graft_site_info){sizeof(graft_site_info), 1, .function = function, .slot = &code}));
    cr_expect(api->last_error(engine, &message) == GRAFT_ERROR_MISUSE && strstr(error_output(), message) &&
              strstr(message, "outside"));
}

static int64_t weigh(int32_t whole, double real)
{
    return whole + (int64_t)real;
}

Test(regions, a_helper_is_declared_once_from_its_row)
{
    static const graft_helper_row row = {"weigh", (graft_address)weigh, "l:id", 0, 0, 0},
                                  bad = {"bad", NULL, "l:x", 0, 0, 0};
    const char *message;
    start();
    graft_builder *b = new_binary();
    const graft_helper *helper = api->helper_of(b, &row);
    graft_value sum =
        api->call(b, helper, 0, (graft_value[]){api->integer(b, GRAFT_I32, 2), api->f64(b, 40)}, NULL);
    cr_expect_eq(run(finish(b, sum), 0, 0), 42);
    b = new_binary();
    cr_expect(api->helper_of(b, &row) == helper && !api->helper_of(b, &bad));
    cr_expect(api->error(b, &message) == GRAFT_ERROR_MISUSE && strstr(message, "'x'"));
    api->builder_free(b);
}
