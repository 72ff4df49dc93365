/* The adapter's face to the plugin: describes slots and helpers, and picks each opline's translation. */
#include "hosts/php/translate/region.h"
#include "hosts/php/attach/dispatch.h"
#include "hosts/php/attach/resume.h"
#include "hosts/php/attach/shortcuts.h"
#include "hosts/php/runtime/inline_cache.h"
#include "hosts/php/runtime/runtime.h"
#include "hosts/php/translate/assumptions.h"
#include "hosts/php/translate/translate.h"
#include "hosts/php/vm/vm.h"

/* Entering a region from the interpreter and leaving it takes about as long as this many oplines. */
#define ENTRY_COST 8
/* Deeper recursion is no faster on the C stack than on the VM's. */
#define MOST_STACK (1 << 20)

translation here;
graft_helper *helpers[HELPER_COUNT];

typedef bool translator(void);

static translator *translator_of_data(uint8_t opcode)
{
    switch (opcode) {
    case ZEND_ADD:
    case ZEND_SUB:
    case ZEND_MUL:
    case ZEND_DIV:
    case ZEND_MOD:
    case ZEND_POW:
    case ZEND_SL:
    case ZEND_SR:
    case ZEND_BW_OR:
    case ZEND_BW_AND:
    case ZEND_BW_XOR: return translate_arithmetic;
    case ZEND_BW_NOT: return translate_complement;
    case ZEND_CAST: return translate_cast;
    case ZEND_IS_IDENTICAL:
    case ZEND_IS_NOT_IDENTICAL:
    case ZEND_IS_EQUAL:
    case ZEND_IS_NOT_EQUAL:
    case ZEND_IS_SMALLER:
    case ZEND_IS_SMALLER_OR_EQUAL:
    case ZEND_SPACESHIP:
    case ZEND_CASE:
    case ZEND_CASE_STRICT: return translate_comparison;
    case ZEND_TYPE_CHECK: return translate_type_check;
    case ZEND_BOOL:
    case ZEND_BOOL_NOT: return translate_truth;
    case ZEND_ASSIGN: return translate_assign;
    case ZEND_ASSIGN_OP:
    case ZEND_PRE_INC:
    case ZEND_PRE_DEC:
    case ZEND_POST_INC:
    case ZEND_POST_DEC: return translate_modify_variable;
    case ZEND_QM_ASSIGN:
    case ZEND_COPY_TMP:
    case ZEND_CHECK_VAR:
    case ZEND_FETCH_THIS: return translate_copy;
    case ZEND_FREE:
    case ZEND_FE_FREE: return translate_free;
    case ZEND_UNSET_CV: return translate_unset_variable;
    case ZEND_ISSET_ISEMPTY_CV: return translate_isset_variable;
    case ZEND_FETCH_CONSTANT:
    case ZEND_FETCH_CLASS_CONSTANT: return translate_constant;
    case ZEND_BIND_STATIC: return translate_bind_static;
    case ZEND_BIND_GLOBAL: return translate_bind_global;
    case ZEND_CONCAT:
    case ZEND_FAST_CONCAT: return translate_concatenation;
    case ZEND_ROPE_INIT:
    case ZEND_ROPE_ADD:
    case ZEND_ROPE_END: return translate_rope;
    case ZEND_STRLEN: return translate_string_length;
    default: return NULL;
    }
}

static translator *translator_of_container(uint8_t opcode)
{
    switch (opcode) {
    case ZEND_FETCH_DIM_R:
    case ZEND_FETCH_DIM_IS:
    case ZEND_FETCH_LIST_R: return translate_read_element;
    case ZEND_ISSET_ISEMPTY_DIM_OBJ:
    case ZEND_ARRAY_KEY_EXISTS: return translate_test_element;
    case ZEND_FETCH_DIM_W:
    case ZEND_FETCH_DIM_RW:
    case ZEND_FETCH_DIM_UNSET:
    case ZEND_ASSIGN_DIM:
    case ZEND_ASSIGN_DIM_OP:
    case ZEND_UNSET_DIM: return translate_write_element;
    case ZEND_INIT_ARRAY:
    case ZEND_ADD_ARRAY_ELEMENT: return translate_array_literal;
    case ZEND_COUNT: return translate_count;
    case ZEND_IN_ARRAY: return translate_membership;
    case ZEND_FE_RESET_R: return translate_start_iteration;
    case ZEND_FE_FETCH_R: return translate_iteration;
    case PROPERTY_CASES: return translate_property;
    case STATIC_PROPERTY_CASES: return translate_static_property;
    case ZEND_INSTANCEOF: return translate_instanceof;
    case ZEND_NEW: return translate_new;
    case ZEND_INIT_FCALL:
    case ZEND_INIT_FCALL_BY_NAME:
    case ZEND_INIT_NS_FCALL_BY_NAME: return translate_function_start;
    case ZEND_INIT_METHOD_CALL: return translate_method_start;
    case ZEND_INIT_STATIC_METHOD_CALL: return translate_static_method_start;
    case ZEND_INIT_DYNAMIC_CALL: return translate_closure_start;
    case ZEND_RECV:
    case ZEND_RECV_INIT: return translate_parameter;
    case ZEND_VERIFY_RETURN_TYPE: return translate_result_check;
    case ZEND_JMPZ:
    case ZEND_JMPNZ:
    case ZEND_JMPZ_EX:
    case ZEND_JMPNZ_EX: return translate_conditional_jump;
    case ZEND_JMP_SET:
    case ZEND_COALESCE: return translate_short_circuit;
    case ZEND_JMP_NULL: return translate_nullsafe;
    case ZEND_YIELD: return translate_yield;
    case ZEND_FAST_CALL: return translate_finally_call;
    case ZEND_GET_CLASS: return translate_class_name;
#ifdef ZEND_JMP_FRAMELESS
    case ZEND_JMP_FRAMELESS:
    case ZEND_FRAMELESS_ICALL_1:
    case ZEND_FRAMELESS_ICALL_2:
    case ZEND_FRAMELESS_ICALL_3: return translate_frameless;
#endif
    default: return translator_of_data(opcode);
    }
}

/* These have no stock handler to fall back on, so they translate even after their guesses have failed. */
static translator *translator_of_control(uint8_t opcode)
{
    switch (opcode) {
    case ZEND_NOP: return go_on;
    case ZEND_JMP:
    case ZEND_FAST_RET: return translate_jump;
    case ZEND_SWITCH_LONG:
    case ZEND_SWITCH_STRING:
    case ZEND_MATCH: return translate_switch;
    case ARGUMENT_CASES: return translate_argument;
    case CALL_CASES: return translate_call;
    case ZEND_RETURN: return translate_return;
    default: return NULL;
    }
}

/* An argument's fetch is for reading or for writing, as its callee wants. */
static uint8_t effective_opcode(void)
{
    static const uint8_t fetches[][3] = {
        {ZEND_FETCH_FUNC_ARG, ZEND_FETCH_R, ZEND_FETCH_W},
        {ZEND_FETCH_DIM_FUNC_ARG, ZEND_FETCH_DIM_R, ZEND_FETCH_DIM_W},
        {ZEND_FETCH_OBJ_FUNC_ARG, ZEND_FETCH_OBJ_R, ZEND_FETCH_OBJ_W},
        {ZEND_FETCH_STATIC_PROP_FUNC_ARG, ZEND_FETCH_STATIC_PROP_R, ZEND_FETCH_STATIC_PROP_W}};
    uint8_t opcode = here.opline->opcode;
    for (size_t i = 0; i < sizeof fetches / sizeof *fetches; i++) {
        if (opcode != fetches[i][0] || here.unit->shape.oplines[here.pc].call->is_real)
            continue;
        bool has_container = opcode == ZEND_FETCH_DIM_FUNC_ARG || opcode == ZEND_FETCH_OBJ_FUNC_ARG;
        bool writes = passes_by_reference();
        bool is_error = writes ? has_container && (operand_kind(FIRST) & (IS_CONST | IS_TMP_VAR))
                               : opcode == ZEND_FETCH_DIM_FUNC_ARG && operand_kind(SECOND) == IS_UNUSED;
        return is_error ? opcode : fetches[i][1 + writes];
    }
    return opcode;
}

static void move_to(graft_builder *builder, const graft_frame *frame)
{
    here.builder = builder;
    here.unit = frame->user;
    here.pc = frame->pc;
    here.opline = &here.unit->opcodes[frame->pc];
    here.depth = graft->depth(builder);
    here.first_slot = frame->first_slot;
}

static void poll_interrupt(void)
{
    expect(op2k(GRAFT_EQ, pending_interrupt(), 0), "an interrupt is pending");
}

static void translate_opline(void)
{
    here.has_container = here.has_key = here.has_allocated = false;
    here.dropping = 0;
    here.opcode = effective_opcode();
    translator *native = translator_of_control(here.opcode);
    if (!native && !here.has_failed && !saw(SAW_UNUSUAL))
        native = translator_of_container(here.opcode);
    if (!native || !native())
        translate_slowly();
}

static void translate_each_way(void)
{
    here.has_failed = graft->failures(here.unit->function, here.pc) > 0;
    here.decisions = (decisions){0};
    do
        translate_opline();
    while (resume_undecided());
}

void translate_in_place(uint32_t pc)
{
    uint32_t jump = here.pc;
    here.opline = &here.unit->opcodes[here.pc = pc];
    translate_each_way();
    here.opline = &here.unit->opcodes[here.pc = jump];
}

static void translate(void *user, graft_builder *builder, const graft_frame *frame)
{
    (void)user;
    move_to(builder, frame);
    if (here.unit->shape.oplines[here.pc].loop_end)
        poll_interrupt();
    translate_each_way();
}

static void begin(void *user, graft_builder *builder, const graft_frame *frame, void *site_user)
{
    (void)user;
    here = (translation){.root = frame->user, .root_frame = graft->parameter(builder, 0)};
    move_to(builder, frame);
    here.keeps_dead_variables = !assume(builder, NO_DEFAULT_AUTOLOADER);
    here.is_thrifty = graft->is_thrifty(builder);
    uint32_t own_slots = unit_slot_count(here.root), scratch_slots = scratch_needed(here.root, 0);
    here.slot_limit = own_slots + scratch_slots;
    here.scratch = graft->stack_slot(builder, MAX(scratch_slots, 1) * sizeof(zval));
    graft->set_register(builder, FRAME_REGISTER, 0, here.root_frame);
    graft->map_slots(builder, 0, op2k(GRAFT_ADD, here.root_frame, ZEND_CALL_FRAME_SLOT * sizeof(zval)));
    graft->map_slots(builder, own_slots, here.scratch);
    if (site_user != &here.root->entry)
        return;

    for (uint32_t slot = here.root->body.num_args; slot < (uint32_t)here.root->body.last_var; slot++)
        graft->refine_slot(builder, slot, TYPE_UNDEFINED);
    if (here.root->shape.call_count) {
        graft_value limit = load(GRAFT_PTR, pointer(stack_limit), 0, GLOBALS);
        expect(op2(GRAFT_UGT, graft->stack_pointer(builder), limit), "the recursion is deep");
        poll_interrupt();
    }
}

static void leave(void *user, graft_builder *builder, const graft_frame *frame)
{
    (void)user;
    move_to(builder, frame);
    emit_resumption();
}

static void settle(void *user, graft_builder *builder, uint32_t slot)
{
    (void)user, (void)builder;
    add_reference(read_slot(slot));
}

/* Temporaries are forgotten as they are used up, so this matters only where the plugin guesses at types. */
static const uint64_t *live(void *user, void *function_user, uint32_t pc)
{
    (void)user;
    unit *owner = function_user;
    site *loop = owner->shape.oplines[pc].loop_end ? unit_site(owner, pc) : NULL;
    if (loop && !loop->live_slots)
        loop->live_slots = live_slots_at_loop(&owner->body, pc);
    return loop ? loop->live_slots : NULL;
}

static void name_slot(void *user, void *function_user, uint32_t pc, uint32_t slot, char *name, size_t size)
{
    (void)user, (void)pc;
    const zend_op_array *body = &((const unit *)function_user)->body;
    if (slot < (uint32_t)body->last_var)
        snprintf(name, size, "$%s", ZSTR_VAL(body->vars[slot]));
}

static uint32_t loop_end(void *user, void *function_user, uint32_t pc)
{
    (void)user;
    return ((const unit *)function_user)->shape.oplines[pc].loop_end;
}

static uint32_t line(void *user, void *function_user, uint32_t pc)
{
    (void)user;
    return ((const unit *)function_user)->opcodes[pc].lineno;
}

#define MAX_HELPER_PARAMETERS 4

/* `types` must outlive the signature. */
static graft_signature signature_from(const char *text, uint8_t types[1 + MAX_HELPER_PARAMETERS])
{
    uint32_t count = 0;
    for (const char *letter = text; *letter; letter++)
        if (*letter != ':')
            types[count++] = *letter == 'p' ? GRAFT_PTR : *letter == 'd' ? GRAFT_F64 : GRAFT_I32;
    return (graft_signature){.convention = GRAFT_C,
                             .parameter_count = count - 1,
                             .result_count = text[0] != 'v',
                             .parameters = types + 1,
                             .results = types};
}

static bool declare_helpers(void)
{
    static const struct {
        const char *name, *signature;
        graft_address address;
        graft_aliases reads, writes;
        uint32_t flags;
    } table[] = {
#define HELPER(name, function, signature, reads, writes, flags) \
    {#name, signature, (graft_address)(function), reads, writes, flags},
#include "hosts/php/translate/helpers.def"
#undef HELPER
    };
    for (size_t i = 0; i < HELPER_COUNT; i++) {
        uint8_t types[1 + MAX_HELPER_PARAMETERS];
        helpers[i] = graft->helper_new(engine, &(graft_helper_info){sizeof(graft_helper_info), table[i].flags,
                                                                    table[i].name, table[i].address,
                                                                    signature_from(table[i].signature, types),
                                                                    table[i].reads, table[i].writes});
        if (!helpers[i])
            return false;
    }
    return true;
}

bool translate_open_engine(const char **why_not)
{
    uint8_t region_types[1 + MAX_HELPER_PARAMETERS], hook_types[1 + MAX_HELPER_PARAMETERS];
    graft_bytecode bytecode = {.size = sizeof bytecode,
                               .slot_size = sizeof(zval),
                               .payload_offset = offsetof(zval, value),
                               .tag_offset = offsetof(zval, u1.type_info),
                               .tag_type = GRAFT_I32,
                               .type_count = TYPE_COUNT,
                               .types = value_types,
                               .slot_aliases = FRAMES,
                               .signature = signature_from("i:p", region_types),
                               .entry_cost = ENTRY_COST,
                               .begin = begin,
                               .translate = translate,
                               .leave = leave,
                               .live = live,
                               .loop_end = loop_end,
                               .settle = settle,
                               .name_slot = name_slot};
    graft_helper_info exit_hook = {.size = sizeof exit_hook,
                                   .name = "resume_after_exit",
                                   .address = (graft_address)resume_after_exit,
                                   .signature = signature_from("i:pp", hook_types)};
    engine = graft->engine_new(&(graft_host){.size = sizeof(graft_host),
                                             .stack_budget = MOST_STACK,
                                             .name = "php",
                                             .exit_hook = &exit_hook,
                                             .bytecode = &bytecode,
                                             .line = line},
                               why_not);
    if (engine)
        assumptions_make();
    if (engine && !declare_helpers()) {
        graft->engine_free(engine);
        engine = NULL;
        *why_not = "out of memory";
    }
    return engine;
}
