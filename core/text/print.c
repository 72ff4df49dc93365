/* The printer. Constants and snapshots appear where they are used, and stack slots atop the entry block. */
#include "core/text/print.h"

#include "core/eval/lanes.h"
#include "core/text/syntax.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

typedef struct printer {
    FILE *out;
    const ir_function *function;
    const uint32_t *value_numbers, *block_numbers; /* NULL to print references as they are */
    text_locator *locate;
    const void *user;
} printer;

/* The stream keeps any error for its owner. */
__attribute__((format(printf, 2, 3))) static void put(const printer *p, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(p->out, format, arguments);
    va_end(arguments);
}

/* With the fewest digits that read back exactly. */
static void print_float(const printer *p, ir_type type, uint64_t bits)
{
    uint64_t magnitude = bits & (uint64_t)ir_signed_max(type);
    if (eval_is_nan(type, bits)) {
        put(p, bits == magnitude ? "nan" : "-nan");
        if (magnitude != text_plain_nan(type))
            put(p, ".0x%" PRIx64, bits & text_mantissa_mask(type));
        return;
    }
    graft_bits value = {.halves = {bits}};
    bool is_single = ir_lane_bits(type) == 32;
    char text[40];
    for (int digits = 6; digits <= 17; digits++) {
        (void)snprintf(text, sizeof text, "%.*g", digits, is_single ? value.f32 : value.f64);
        if (is_single ? strtof(text, NULL) == value.f32 : strtod(text, NULL) == value.f64)
            break;
    }
    char *comma = strchr(text, ','); /* the host may have set a locale */
    if (comma)
        *comma = '.';
    put(p, strpbrk(text, ".en") ? "%s" : "%s.0", text);
}

/* In a function, a large integer is more likely an address or a mask than a quantity. */
static void print_lane(const printer *p, ir_type type, const graft_bits *value, unsigned lane)
{
    int64_t number = eval_signed_lane(value, type, lane);
    if (ir_is_float(ir_lane_type(type)))
        print_float(p, type, eval_lane(value, type, lane));
    else if (!p->function || (number > -(1 << 24) && number < 1 << 24))
        put(p, "%" PRId64, number);
    else
        put(p, "0x%" PRIx64, eval_lane(value, type, lane));
}

static void print_value(const printer *p, ir_type type, const graft_bits *value)
{
    for (unsigned lane = 0; lane < ir_types[type].lanes; lane++) {
        put(p, "%s", lane ? ", " : ir_is_vector(type) ? "<" : "");
        print_lane(p, type, value, lane);
    }
    if (ir_is_vector(type))
        put(p, ">");
}

void text_print_value(FILE *out, ir_type type, const graft_bits *value)
{
    print_value(&(printer){.out = out}, type, value);
}

/* `twin` is 0, or tells apart helpers of one name. */
static void print_symbol(const printer *p, const char *name, uint32_t twin)
{
    bool is_plain = *name;
    for (const char *c = name; *c; c++)
        is_plain &= text_is_name_character(*c);
    put(p, is_plain ? "@" : "@\"");
    for (const unsigned char *c = (const unsigned char *)name; *c; c++)
        put(p, *c < ' ' || *c == '"' || *c == '\\' || *c == 0x7f ? "\\%02x" : "%c", *c);
    if (twin)
        put(p, ".%u", twin);
    if (!is_plain)
        put(p, "\"");
}

void text_print_symbol(FILE *out, const char *name)
{
    print_symbol(&(printer){.out = out}, name, 0);
}

static const char *helper_name(const ir_function *function, uint32_t index)
{
    const char *name = function->helpers.items[index]->name;
    return name ? name : "helper";
}

static void print_helper_name(const printer *p, uint32_t index)
{
    uint32_t twins = 0;
    for (uint32_t i = 0; i < index; i++)
        twins += !strcmp(helper_name(p->function, i), helper_name(p->function, index));
    print_symbol(p, helper_name(p->function, index), twins);
}

static void print_name(const printer *p, ir_ref ref)
{
    put(p, "v%u", p->value_numbers ? p->value_numbers[ref] : ref);
}

static void print_block_name(const printer *p, ir_block_id block)
{
    put(p, "b%u", p->block_numbers ? p->block_numbers[block] : block);
}

static void print_constant(const printer *p, ir_ref ref, ir_type implied)
{
    ir_type type = ir_type_of(p->function, ref);
    graft_bits bits = ir_constant_bits(p->function, ref);
    uint64_t offset = 0;
    const char *symbol =
        p->locate && type == p->function->pointer_type ? p->locate(p->user, bits.halves[0], &offset) : NULL;
    if (symbol) {
        put(p, "%s", offset ? "(" : "");
        print_symbol(p, symbol, 0);
        if (offset)
            put(p, " + %" PRIu64 ")", offset);
        return;
    }
    if (type != implied)
        put(p, "%s ", ir_types[type].name);
    print_value(p, type, &bits);
}

static void print_operand(const printer *p, ir_ref ref, ir_type implied);

/* `implied` holds the types that the place gives the values, as far as it goes. */
static void print_operands(const printer *p, ir_list list, const uint8_t *implied, uint32_t implied_count)
{
    for (uint32_t i = 0; i < ir_list_count(p->function, list); i++) {
        put(p, "%s", i ? ", " : "");
        print_operand(p, ir_list_items(p->function, list)[i], i < implied_count ? implied[i] : GRAFT_VOID);
    }
}

static void print_operand(const printer *p, ir_ref ref, ir_type implied)
{
    const ir_instruction *definition = ir_at(p->function, ref < p->function->count ? ref : 0);
    if (definition->op == IR_CONST) {
        print_constant(p, ref, implied);
    } else if (definition->op == IR_SNAPSHOT) {
        put(p, "[%" PRIu64 "%s", ir_resume_point(definition),
            ir_list_count(p->function, definition->a) ? ": " : "");
        print_operands(p, definition->a, NULL, 0);
        put(p, "]");
    } else if (definition->op == IR_PARTS) {
        put(p, "parts.%s(", ir_types[definition->type].name);
        print_operands(p, definition->a, NULL, 0);
        put(p, ")");
    } else {
        print_name(p, ref);
    }
}

static void print_flags(const printer *p, text_flag_words words, unsigned flags)
{
    for (unsigned bit = 0; bit < TEXT_FLAG_COUNT && words[bit]; bit++)
        if (flags >> bit & 1)
            put(p, " %s", words[bit]);
}

static void print_aliases(const printer *p, const char *word, graft_aliases aliases)
{
    put(p, " %s(", word);
    if (aliases == GRAFT_ALIAS_ALL)
        put(p, "all");
    for (graft_aliases rest = aliases; rest && aliases != GRAFT_ALIAS_ALL; rest &= rest - 1)
        put(p, rest == aliases ? "%d" : ", %d", __builtin_ctzll(rest));
    put(p, ")");
}

static void print_operation(const printer *p, ir_instruction *instruction)
{
    ir_type types[3] = {GRAFT_VOID, GRAFT_VOID, GRAFT_VOID};
    for (uint32_t i = 0; i < ir_operand_count(p->function, instruction); i++) {
        ir_ref operand = *ir_operand(p->function, instruction, i);
        put(p, i ? ", " : " ");
        print_operand(p, operand, text_implied_type(instruction, types, i));
        types[i] = ir_type_of(p->function, operand < p->function->count ? operand : 0);
    }
    if (ir_ops[instruction->op].form == IR_FORM_CHECKED)
        print_flags(p, text_guard_flags, instruction->aux);
    else if (instruction->aux)
        put(p, " aux %u", instruction->aux);
}

static void print_access(const printer *p, const ir_instruction *access)
{
    int64_t offset = (int32_t)access->c;
    put(p, " ");
    print_operand(p, access->a, p->function->pointer_type);
    if (offset)
        put(p, " %c %" PRId64, offset < 0 ? '-' : '+', offset < 0 ? -offset : offset);
    if (access->op == IR_STORE) {
        put(p, ", ");
        print_operand(p, access->b, GRAFT_VOID);
    }
    if (ir_access_aliases(p->function, access) != GRAFT_ALIAS_ALL)
        print_aliases(p, "aliases", ir_access_aliases(p->function, access));
    print_flags(p, text_access_flags, ir_access_flags(access));
}

static void print_call(const printer *p, const ir_instruction *call)
{
    const graft_signature *signature = &ir_helper_of(p->function, call)->signature;
    put(p, " ");
    print_helper_name(p, call->c);
    put(p, "(");
    print_operands(p, call->a, signature->parameters, signature->parameter_count);
    put(p, ")");
    if (call->b) {
        put(p, " via ");
        print_operand(p, call->b, p->function->pointer_type);
    }
}

static void print_jump(const printer *p, const ir_instruction *jump)
{
    const ir_function *function = p->function;
    ir_list parameters = ir_block_at(function, jump->b)->parameters;
    uint32_t count = ir_list_count(function, jump->a);
    put(p, " ");
    print_block_name(p, jump->b);
    for (uint32_t i = 0; i < count; i++) {
        ir_ref parameter =
            i < ir_list_count(function, parameters) ? ir_list_items(function, parameters)[i] : 0;
        put(p, i ? ", " : "(");
        print_operand(p, ir_list_items(function, jump->a)[i], ir_type_of(function, parameter));
    }
    if (count)
        put(p, ")");
}

static void print_choice(const printer *p, const ir_instruction *choice)
{
    put(p, " ");
    print_operand(p, choice->a, GRAFT_I32);
    put(p, ", ");
    if (choice->op == IR_BRANCH) {
        print_block_name(p, choice->b);
    } else {
        put(p, "[");
        for (uint32_t i = 0; i < ir_list_count(p->function, choice->b); i++) {
            put(p, "%s", i ? ", " : "");
            print_block_name(p, ir_list_items(p->function, choice->b)[i]);
        }
        put(p, "]");
    }
    put(p, ", ");
    print_block_name(p, choice->c);
    if (choice->op == IR_BRANCH && choice->aux != GRAFT_ODDS_UNKNOWN)
        put(p, choice->aux == IR_ODDS_OF_GUARD ? " forcible" : " odds %u", choice->aux);
}

/* A call's results carry their types when they are the parts of split values. */
static void print_results(const printer *p, ir_ref call)
{
    const graft_signature *signature = &ir_helper_of(p->function, ir_at(p->function, call))->signature;
    for (uint32_t i = 0, count = ir_at(p->function, call)->aux; i < count; i++) {
        ir_type type = ir_type_of(p->function, call + 1 + i);
        print_name(p, call + 1 + i);
        if (i >= signature->result_count || type != signature->results[i])
            put(p, ": %s", ir_types[type].name);
        put(p, i + 1 < count ? ", " : " = ");
    }
}

static void print_instruction(const printer *p, ir_ref ref)
{
    const ir_function *function = p->function;
    ir_instruction *instruction = ir_at(function, ref);
    const ir_op_info *info = &ir_ops[instruction->op];
    if (instruction->op == IR_CALL) {
        print_results(p, ref);
    } else if (instruction->type != GRAFT_VOID) {
        print_name(p, ref);
        put(p, " = ");
    }
    put(p, "%s", info->name ? info->name : "?");
    if (info->form == IR_FORM_CONVERT || info->form == IR_FORM_LOAD)
        put(p, ".%s", ir_types[instruction->type].name);
    switch (info->form) {
    case IR_FORM_STACK_SLOT: put(p, " %u", instruction->a); break;
    case IR_FORM_LOAD:
    case IR_FORM_STORE: print_access(p, instruction); break;
    case IR_FORM_CALL: print_call(p, instruction); break;
    case IR_FORM_JUMP: print_jump(p, instruction); break;
    case IR_FORM_BRANCH:
    case IR_FORM_SWITCH: print_choice(p, instruction); break;
    case IR_FORM_GUARD:
    case IR_FORM_EXIT:
        put(p, " ");
        if (instruction->op == IR_GUARD) {
            print_operand(p, instruction->a, GRAFT_I32);
            put(p, ", ");
        }
        print_operand(p, instruction->b, GRAFT_VOID);
        print_flags(p, text_guard_flags, instruction->aux);
        break;
    case IR_FORM_RETURN:
        put(p, "%s", ir_list_count(function, instruction->a) ? " " : "");
        print_operands(p, instruction->a, function->signature.results, function->signature.result_count);
        break;
    default:
        if (info->form >= IR_FORM_UNARY && info->form <= IR_FORM_CHECKED)
            print_operation(p, instruction);
    }
    if (function->positions[ref] && instruction->op != IR_STACK_SLOT)
        put(p, " at %u", function->positions[ref]);
}

void text_print_instruction(FILE *out, const ir_function *function, ir_ref ref)
{
    print_instruction(&(printer){.out = out, .function = function}, ref);
}

static void print_signature(const printer *p, const graft_signature *signature)
{
    put(p, "(");
    for (uint32_t i = 0; i < signature->parameter_count; i++)
        put(p, i ? ", %s" : "%s", ir_types[signature->parameters[i]].name);
    put(p, ")");
    for (uint32_t i = 0; i < signature->result_count; i++)
        put(p, i ? ", %s" : " -> %s", ir_types[signature->results[i]].name);
    if (signature->convention == GRAFT_NATIVE)
        put(p, " native");
    if (signature->pinned)
        put(p, " pinned %u", signature->pinned);
}

/* What follows a helper's name. */
static void print_declaration(const printer *p, const graft_helper_info *helper)
{
    print_signature(p, &helper->signature);
    print_flags(p, text_helper_flags, helper->flags);
    if (helper->reads)
        print_aliases(p, "reads", helper->reads);
    if (helper->writes)
        print_aliases(p, "writes", helper->writes);
    put(p, "\n");
}

void text_print_helper(FILE *out, const graft_helper_info *helper)
{
    const printer p = {.out = out};
    put(&p, "helper ");
    print_symbol(&p, helper->name, 0);
    print_declaration(&p, helper);
}

static void print_line(const printer *p, ir_ref ref)
{
    put(p, "    ");
    print_instruction(p, ref);
    put(p, "\n");
}

static void print_block(const printer *p, ir_block_id id)
{
    const ir_function *function = p->function;
    const ir_block *block = ir_block_at(function, id);
    uint32_t count = ir_list_count(function, block->parameters);
    print_block_name(p, id);
    for (uint32_t i = 0; i < count; i++) {
        ir_ref parameter = ir_list_items(function, block->parameters)[i];
        put(p, i ? ", " : "(");
        print_name(p, parameter);
        put(p, ": %s", ir_types[ir_type_of(function, parameter)].name);
    }
    put(p, count ? "):\n" : ":\n");
    for (ir_ref ref = 1; id == IR_ENTRY && ref < function->count; ref++)
        if (ir_at(function, ref)->op == IR_STACK_SLOT)
            print_line(p, ref);
    IR_EACH (function, id, ref)
        if (ir_at(function, ref)->op != IR_RESULT)
            print_line(p, ref);
}

/* The blocks to print: in the analysed order, where definitions come before uses, if there is one. */
static uint32_t block_count(const ir_function *function)
{
    return function->order.count ? function->order.count
                                 : function->blocks.count - (function->blocks.count > 0);
}

static ir_block_id nth_block(const ir_function *function, uint32_t index)
{
    return function->order.count ? function->order.items[index] : IR_ENTRY + index;
}

static void print_function(const printer *p)
{
    const ir_function *function = p->function;
    put(p, "function ");
    print_symbol(p, function->name ? function->name : "", 0);
    print_signature(p, &function->signature);
    if (function->is_split)
        put(p, " split");
    if (function->no_vector_nan)
        put(p, " no_vector_nan");
    if (function->cse_limit)
        put(p, " cse_limit %u", function->cse_limit);
    put(p, " {\n");
    for (uint32_t i = 0; i < block_count(function); i++)
        if (ir_block_at(function, nth_block(function, i))->last)
            print_block(p, nth_block(function, i));
    put(p, "}\n");
}

void text_print(FILE *out, const ir_function *function)
{
    const printer p = {.out = out, .function = function};
    for (uint32_t i = 0; i < function->helpers.count; i++) {
        put(&p, "helper ");
        print_helper_name(&p, i);
        print_declaration(&p, function->helpers.items[i]);
    }
    print_function(&p);
}

void text_print_canonically(FILE *out, const ir_function *function, text_locator *locate, const void *user)
{
    uint32_t *values = ARENA_NEW(function->arena, uint32_t, function->count);
    uint32_t *blocks = ARENA_NEW(function->arena, uint32_t, function->blocks.count);
    uint32_t numbered = 0;
    for (uint32_t i = 0; i < block_count(function); i++) {
        ir_block_id block = nth_block(function, i);
        ir_list parameters = ir_block_at(function, block)->parameters;
        blocks[block] = i + 1;
        for (uint32_t j = 0; j < ir_list_count(function, parameters); j++)
            values[ir_list_items(function, parameters)[j]] = ++numbered;
        for (ir_ref ref = 1; block == IR_ENTRY && ref < function->count; ref++)
            if (ir_at(function, ref)->op == IR_STACK_SLOT)
                values[ref] = ++numbered;
        IR_EACH (function, block, ref)
            if (ir_type_of(function, ref) != GRAFT_VOID)
                values[ref] = ++numbered;
    }
    print_function(&(printer){out, function, values, blocks, locate, user});
}
