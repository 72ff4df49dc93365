/* A function's blocks and instructions. A value is defined above its uses; a block may be named before its
 * label. Where a branch or switch passes values, or shares its target, the parser adds the block that the IR
 * needs on that edge. The verifier judges the result, and its complaint gets the instruction's line. */
#include "core/ir/verify.h"
#include "core/text/parse.h"

#include <stdio.h>

enum { DEEPEST_PARTS = 4 };

typedef struct label {
    ir_block_id last_source;
    uint32_t source_count;
    ir_block_id edge_source, edge; /* the latest block that was added on the way here */
} label;

/* One successor of a branch or switch. */
typedef struct edge {
    ir_block_id source, target;
    uint32_t index;
    ir_list values;
    const text_token *where;
} edge;

typedef struct parser {
    text_reader *reader;
    text_module *module;
    const text_symbol *symbol;
    ir_function *function;
    text_table values, blocks, floating;
    ARENA_ARRAY(label) labels;
    ARENA_ARRAY(edge) edges;
    ARENA_ARRAY(const text_token *) origins; /* of each instruction */
    ARENA_ARRAY(uint32_t) pending;           /* the items of the lists being read, innermost last */
    const text_token *line;
    ir_block_id block; /* 0 after a terminator */
} parser;

static ir_ref append(parser *p, ir_instruction instruction, uint32_t position)
{
    ir_ref ref = ir_append(p->function, instruction, position);
    while (p->origins.count <= ref)
        ARENA_PUSH(p->function->arena, p->origins, p->line);
    return ref;
}

static void push(parser *p, uint32_t item)
{
    ARENA_PUSH(p->function->arena, p->pending, item);
}

/* Makes a list of what was pushed since `start`. */
static ir_list pop_list(parser *p, uint32_t start)
{
    uint32_t count = p->pending.count - start;
    p->pending.count = start;
    return count ? ir_add_list(p->function, p->pending.items + start, count) : 0;
}

/* Shares constants and snapshots. `has_list` moves the items pushed since `start` into field a. */
static ir_ref intern(parser *p, ir_instruction instruction, bool has_list, uint32_t start)
{
    uint32_t end = p->pending.count;
    push(p, instruction.op | (uint32_t)instruction.type << 8);
    push(p, instruction.a);
    push(p, instruction.b);
    push(p, instruction.c);
    uint32_t *ref = text_entry(p->function->arena, &p->floating, p->pending.items + start,
                               (p->pending.count - start) * sizeof(uint32_t));
    p->pending.count = *ref ? start : end;
    if (*ref)
        return *ref;
    if (has_list)
        instruction.a = pop_list(p, start);
    return *ref = append(p, instruction, 0);
}

static ir_ref constant(parser *p, ir_type type, graft_bits bits)
{
    ir_instruction instruction = {.op = IR_CONST, .type = type};
    uint32_t start = p->pending.count;
    if (ir_is_vector(type)) {
        for (unsigned i = 0; i < 4; i++)
            push(p, (uint32_t)(bits.halves[i / 2] >> i % 2 * 32));
    } else {
        uint64_t value =
            ir_is_integer(type) ? (uint64_t)ir_sign_extend(type, bits.halves[0]) : bits.halves[0];
        instruction.a = (uint32_t)value;
        instruction.b = (uint32_t)(value >> 32);
    }
    return intern(p, instruction, ir_is_vector(type), start);
}

static void define(parser *p, const text_token *name, ir_ref value)
{
    uint32_t *entry = text_named(p->function->arena, &p->values, name->text);
    if (*entry)
        text_fail(p->reader, name, "'%.40s' is already defined", name->text);
    if (text_type_named(p->reader, name->text))
        text_fail(p->reader, name, "'%s' is a type, and cannot name a value", name->text);
    *entry = value;
}

static bool is_bare_number(const text_token *token)
{
    return token->kind == TEXT_NUMBER || text_is(token, "<");
}

static ir_ref read_operand(parser *p, ir_type implied)
{
    text_reader *reader = p->reader;
    const text_token *token = reader->next;
    ir_type type = is_bare_number(token) ? implied : reader->pointer_type;
    if (token->kind == TEXT_WORD) {
        reader->next++;
        ir_ref value = *text_named(reader->arena, &p->values, token->text);
        if (value)
            return value;
        type = text_type_named(reader, token->text);
        if (type == GRAFT_VOID)
            text_fail(reader, token, "'%.40s' is not defined above this line", token->text);
    } else if (type == GRAFT_VOID) {
        text_fail(reader, token, "this number needs a type before it, as in 'i32 1'");
    } else if (!is_bare_number(token) && token->kind != TEXT_SYMBOL && !text_is(token, "(")) {
        text_unexpected(reader, "a value");
    }
    return constant(p, type, text_read_constant(reader, p->module, type));
}

static ir_list read_operands(parser *p, const char *closing, const uint8_t *implied, uint32_t implied_count)
{
    uint32_t start = p->pending.count;
    for (uint32_t i = 0; text_more(p->reader, i, closing); i++)
        push(p, read_operand(p, i < implied_count ? implied[i] : GRAFT_VOID));
    return pop_list(p, start);
}

/* Pushes what a snapshot or a split value holds. */
static void read_held(parser *p, const char *closing, unsigned depth)
{
    text_reader *reader = p->reader;
    for (uint32_t i = 0; text_more(reader, i, closing); i++) {
        const text_token *token = reader->next;
        ir_type whole = token->kind == TEXT_WORD && !strncmp(token->text, "parts.", 6)
                            ? text_type_named(reader, token->text + 6)
                            : GRAFT_VOID;
        if (whole == GRAFT_VOID || depth == DEEPEST_PARTS) {
            push(p, read_operand(p, GRAFT_VOID));
            continue;
        }
        uint32_t start = p->pending.count;
        reader->next++;
        text_expect(reader, "(");
        read_held(p, ")", depth + 1);
        push(p, intern(p, (ir_instruction){.op = IR_PARTS, .type = whole}, true, start));
    }
}

static ir_ref read_snapshot(parser *p)
{
    uint32_t start = p->pending.count;
    if (!text_accept(p->reader, "["))
        text_unexpected(p->reader, "a snapshot such as [7: x, y]");
    uint64_t resume = text_read_unsigned(p->reader, UINT64_MAX);
    if (text_accept(p->reader, ":"))
        read_held(p, "]", 0);
    else
        text_expect(p->reader, "]");
    return intern(p,
                  (ir_instruction){.op = IR_SNAPSHOT, .b = (uint32_t)resume, .c = (uint32_t)(resume >> 32)},
                  true, start);
}

static uint16_t read_guard_flags(parser *p)
{
    unsigned flags = 0;
    while (text_accept_flag(p->reader, text_guard_flags, &flags))
        continue;
    return flags;
}

static void skip_number(text_reader *reader)
{
    bool is_vector = text_is(reader->next++, "<");
    while (is_vector && reader->next->kind != TEXT_NEWLINE && !text_is(reader->next++, ">"))
        continue;
}

/* Bare numbers are read last, since they take their types from the other operands. */
static void read_operation(parser *p, ir_instruction *instruction)
{
    text_reader *reader = p->reader;
    const ir_op_info *info = &ir_ops[instruction->op];
    bool is_checked = info->form == IR_FORM_CHECKED;
    uint32_t count = ir_operand_count(p->function, instruction) - is_checked;
    const text_token *start = reader->next, *numbers[3] = {0};
    ir_ref operands[3] = {0};
    ir_type types[3] = {GRAFT_VOID, GRAFT_VOID, GRAFT_VOID};
    for (uint32_t i = 0; i < count && i < 3; i++) {
        if (i)
            text_expect(reader, ",");
        if (is_bare_number(reader->next)) {
            numbers[i] = reader->next;
            skip_number(reader);
        } else {
            types[i] = ir_type_of(p->function, operands[i] = read_operand(p, GRAFT_I32));
        }
    }
    const text_token *end = reader->next;
    for (uint32_t i = 0; i < 3; i++) {
        if (!numbers[i])
            continue;
        reader->next = numbers[i];
        types[i] =
            ir_type_of(p->function, operands[i] = read_operand(p, text_implied_type(instruction, types, i)));
    }
    reader->next = end;
    if (is_checked) {
        text_expect(reader, ",");
        operands[2] = read_snapshot(p);
        instruction->aux = read_guard_flags(p);
    } else if (text_accept(reader, "aux")) {
        instruction->aux = text_read_unsigned(reader, UINT16_MAX);
    }
    instruction->a = operands[0];
    instruction->b = operands[1];
    instruction->c = operands[2];

    /* Whether a pointer needs extending or truncating depends on the target. */
    if ((instruction->op == IR_SEXT || instruction->op == IR_ZEXT || instruction->op == IR_TRUNC) &&
        instruction->type == types[0] && ir_is_integer(types[0])) {
        instruction->op = IR_NOP;
        return;
    }
    ir_type type = ir_result_type(instruction->op, instruction->type, types[0], types[1], types[2]);
    if (type == GRAFT_VOID || (instruction->type && type != instruction->type))
        text_fail(reader, start, "%s cannot take %s%s%s%s%s", start[-1].text, ir_types[types[0]].name,
                  types[1] ? ", " : "", types[1] ? ir_types[types[1]].name : "", types[2] ? ", " : "",
                  types[2] ? ir_types[types[2]].name : "");
    instruction->type = type;
}

static void read_access(parser *p, ir_instruction *access)
{
    graft_aliases aliases = GRAFT_ALIAS_ALL;
    unsigned flags = 0;
    access->a = read_operand(p, p->function->pointer_type);
    access->c = (uint32_t)text_read_offset(p->reader);
    if (access->op == IR_STORE) {
        text_expect(p->reader, ",");
        access->b = read_operand(p, GRAFT_VOID);
    }
    for (;;) {
        if (text_accept(p->reader, "aliases"))
            aliases = text_read_aliases(p->reader);
        else if (!text_accept_flag(p->reader, text_access_flags, &flags))
            break;
    }
    access->aux = ir_access(p->function, aliases, flags);
}

static void read_call(parser *p, ir_instruction *call)
{
    ir_function *function = p->function;
    const text_symbol *callee = text_read_symbol(p->reader, p->module);
    const graft_signature *signature = &callee->helper.signature;
    if (callee->kind == TEXT_DATA)
        text_fail(p->reader, p->reader->next - 1, "@%.40s is data, and cannot be called",
                  callee->helper.name);
    text_expect(p->reader, "(");
    call->a = read_operands(p, ")", signature->parameters, signature->parameter_count);
    call->c = ir_add_helper(function, &callee->helper);
    if (text_accept(p->reader, "via")) {
        call->b = read_operand(p, function->pointer_type);
    } else if (callee->kind == TEXT_FUNCTION && callee->address >= p->symbol->address) {
        /* Functions are compiled in order, so this one's address is not known in time. */
        ir_ref slot =
            constant(p, function->pointer_type, (graft_bits){.halves = {(uintptr_t)callee->address}});
        call->b = append(p,
                         (ir_instruction){IR_LOAD, function->pointer_type,
                                          ir_access(function, GRAFT_ALIAS_ALL, 0), slot, 0, 0},
                         0);
    }
}

/* Reads "name" or "name(values)". */
static ir_block_id read_target(parser *p, ir_list *values)
{
    const text_token *name = text_take(p->reader, TEXT_WORD, "a block's name");
    ir_block_id target = *text_named(p->function->arena, &p->blocks, name->text);
    if (!target)
        text_fail(p->reader, name, "no block is named '%.40s'", name->text);
    ir_list parameters = ir_block_at(p->function, target)->parameters;
    uint32_t count = ir_list_count(p->function, parameters);
    uint8_t *types = arena_allocate(p->function->arena, count);
    for (uint32_t i = 0; i < count; i++)
        types[i] = ir_type_of(p->function, ir_list_items(p->function, parameters)[i]);
    *values = text_accept(p->reader, "(") ? read_operands(p, ")", types, count) : 0;
    label *to = &p->labels.items[target];
    to->source_count += to->last_source != p->block;
    to->last_source = p->block;
    return target;
}

static ir_block_id read_edge(parser *p, uint32_t index)
{
    edge way = {.source = p->block, .index = index, .where = p->reader->next};
    way.target = read_target(p, &way.values);
    ARENA_PUSH(p->function->arena, p->edges, way);
    return way.target;
}

static void read_choice(parser *p, ir_instruction *choice)
{
    text_reader *reader = p->reader;
    choice->a = read_operand(p, GRAFT_I32);
    text_expect(reader, ",");
    if (choice->op == IR_BRANCH) {
        choice->b = read_edge(p, 0);
    } else {
        uint32_t start = p->pending.count;
        text_expect(reader, "[");
        for (uint32_t i = 0; text_more(reader, i, "]"); i++)
            push(p, read_edge(p, i));
        choice->b = pop_list(p, start);
    }
    text_expect(reader, ",");
    choice->c = read_edge(p, UINT32_MAX);
    if (choice->op == IR_BRANCH)
        choice->aux = text_accept(reader, "odds")       ? text_read_unsigned(reader, GRAFT_LIKELY)
                      : text_accept(reader, "forcible") ? IR_ODDS_OF_GUARD
                                                        : GRAFT_ODDS_UNKNOWN;
}

/* Reads "name" or "name.type". */
static ir_instruction read_opcode(parser *p)
{
    const text_token *word = text_take(p->reader, TEXT_WORD, "an instruction");
    size_t length = strcspn(word->text, ".");
    unsigned op = 0;
    for (; op < 256; op++) {
        const char *name = ir_ops[op].name;
        if (name && *name == *word->text && !strncmp(name, word->text, length) && !name[length])
            break;
    }
    if (op == 256 || op == IR_RESULT || op == IR_VARIABLE ||
        (ir_has(op, IR_UNPINNED) && op != IR_CONST && op != IR_STACK_SLOT))
        text_fail(p->reader, word, "there is no instruction '%.40s'", word->text);
    unsigned form = ir_ops[op].form;
    ir_type type = word->text[length] ? text_type_named(p->reader, word->text + length + 1) : GRAFT_VOID;
    bool needs_type = form == IR_FORM_CONST || form == IR_FORM_CONVERT || form == IR_FORM_LOAD;
    if (needs_type && type == GRAFT_VOID)
        text_fail(p->reader, word, "%s needs its result's type, as in '%s.i64'", ir_ops[op].name,
                  ir_ops[op].name);
    if (!needs_type && word->text[length])
        text_fail(p->reader, word, "%s takes no type after its name", ir_ops[op].name);
    if (op == IR_STACK_SLOT || op == IR_STACK_POINTER)
        type = p->function->pointer_type;
    return (ir_instruction){.op = op, .type = type};
}

/* An instruction that only stands for a value becomes a NOP with that value in field a. */
static ir_instruction read_instruction(parser *p)
{
    text_reader *reader = p->reader;
    const graft_signature *signature = &p->function->signature;
    ir_instruction instruction = read_opcode(p);
    switch (ir_ops[instruction.op].form) {
    case IR_FORM_NONE: break;
    case IR_FORM_CONST:
        instruction.op = IR_NOP;
        instruction.a =
            constant(p, instruction.type, text_read_constant(reader, p->module, instruction.type));
        break;
    case IR_FORM_STACK_SLOT: instruction.a = text_read_unsigned(reader, INT32_MAX); break;
    case IR_FORM_LOAD:
    case IR_FORM_STORE: read_access(p, &instruction); break;
    case IR_FORM_CALL: read_call(p, &instruction); break;
    case IR_FORM_GUARD:
    case IR_FORM_EXIT:
        if (instruction.op == IR_GUARD) {
            instruction.a = read_operand(p, GRAFT_I32);
            text_expect(reader, ",");
        }
        instruction.b = read_snapshot(p);
        instruction.aux = read_guard_flags(p);
        break;
    case IR_FORM_JUMP: instruction.b = read_target(p, &instruction.a); break;
    case IR_FORM_BRANCH:
    case IR_FORM_SWITCH: read_choice(p, &instruction); break;
    case IR_FORM_RETURN:
        if (!text_is(reader->next, "at") || reader->next[1].kind != TEXT_NUMBER)
            instruction.a = read_operands(p, NULL, signature->results, signature->result_count);
        break;
    default: read_operation(p, &instruction);
    }
    return instruction;
}

/* Takes a name, and its type if that follows. */
static const text_token *read_definition(text_reader *reader, ir_type *type)
{
    const text_token *name = text_take(reader, TEXT_WORD, "a value's name");
    if (text_accept(reader, ":"))
        *type = text_read_type(reader);
    return name;
}

/* The names may be left out, but a call has its results all the same. */
static void append_results(parser *p, ir_ref call, text_reader names, uint32_t name_count)
{
    const graft_signature *signature = &ir_helper_of(p->function, ir_at(p->function, call))->signature;
    uint32_t count = name_count ? name_count : signature->result_count;
    if (count > UINT16_MAX)
        text_fail(p->reader, p->line, "too many results");
    ir_at(p->function, call)->aux = count;
    for (uint32_t i = 0; i < count; i++) {
        ir_type type = i < signature->result_count ? signature->results[i] : GRAFT_VOID;
        const text_token *name = name_count ? read_definition(&names, &type) : NULL;
        if (name && type == GRAFT_VOID)
            text_fail(p->reader, name, "the call has no result for '%.40s'", name->text);
        ir_ref result =
            append(p, (ir_instruction){IR_RESULT, type, 0, call, i, 0}, p->function->positions[call]);
        if (name)
            define(p, name, result);
        text_accept(&names, ",");
    }
}

static bool line_has(const text_token *token, const char *mark)
{
    while (token->kind != TEXT_NEWLINE && !text_is(token, mark))
        token++;
    return token->kind != TEXT_NEWLINE;
}

static void read_statement(parser *p)
{
    text_reader *reader = p->reader, names = *reader;
    uint32_t name_count = 0;
    ir_type declared = GRAFT_VOID;
    if (!p->block)
        text_fail(reader, p->line, "the block above has ended, so a label must come next");
    if (line_has(reader->next, "="))
        for (; text_more(reader, name_count, "="); name_count++)
            read_definition(reader, &declared);
    ir_instruction instruction = read_instruction(p);
    uint32_t position = text_accept(reader, "at") ? text_read_unsigned(reader, UINT32_MAX) : 0;
    text_end_line(reader);
    ir_ref ref = instruction.op == IR_NOP ? instruction.a : append(p, instruction, position);
    if (instruction.op == IR_CALL) {
        append_results(p, ref, names, name_count);
    } else if (name_count > (instruction.type != GRAFT_VOID)) {
        text_fail(reader, p->line, "the instruction has %s",
                  instruction.type ? "one result" : "no result to name");
    } else if (declared && declared != instruction.type) {
        text_fail(reader, p->line, "the result is %s, not %s", ir_types[instruction.type].name,
                  ir_types[declared].name);
    } else if (name_count) {
        define(p, names.next, ref);
    }
    if (ir_has(instruction.op, IR_ENDS)) {
        ir_block_at(p->function, p->block)->last = ref;
        p->block = 0;
    }
}

/* A label is a line that ends with a colon. Returns the token after the line. */
static const text_token *next_line(const text_token *token, bool *is_label)
{
    while (token->kind != TEXT_NEWLINE)
        token++;
    *is_label = text_is(token - 1, ":");
    return token + 1;
}

static ir_block_id add_block(parser *p)
{
    ir_block_id block = ir_add_block(p->function);
    while (p->labels.count <= block)
        ARENA_PUSH(p->function->arena, p->labels, (label){0});
    return block;
}

/* Reads "x: i32, y: i64)". In a signature, a parameter may be a type alone. */
static void read_parameters(parser *p, text_reader *reader, ir_block_id block)
{
    uint32_t start = p->pending.count;
    for (uint32_t i = 0; text_more(reader, i, ")"); i++) {
        const text_token *name = NULL;
        if (reader == p->reader || text_is(reader->next + 1, ":")) {
            name = text_take(reader, TEXT_WORD, "a parameter's name");
            text_expect(reader, ":");
        }
        ir_ref parameter = append(p, (ir_instruction){IR_PARAM, text_read_type(reader), 0, block, i, 0}, 0);
        push(p, parameter);
        if (name)
            define(p, name, parameter);
    }
    ir_list parameters = pop_list(p, start);
    ir_block_at(p->function, block)->parameters = parameters;
}

static void declare_blocks(parser *p, const text_token *signature_parameters)
{
    text_reader *reader = p->reader, signature = *reader;
    const text_token *body = reader->next;
    bool is_label;
    add_block(p);
    next_line(body, &is_label);
    signature.next = signature_parameters;
    if (!is_label || !text_is(body + 1, "("))
        read_parameters(p, &signature, IR_ENTRY);
    for (p->line = body; !text_is(p->line, "}") && p->line->kind != TEXT_END;) {
        const text_token *following = next_line(p->line, &is_label);
        if (is_label) {
            reader->next = p->line;
            uint32_t *entry =
                text_named(reader->arena, &p->blocks, text_take(reader, TEXT_WORD, "a block's name")->text);
            if (*entry)
                text_fail(reader, p->line, "a block is already named '%.40s'", p->line->text);
            *entry = p->line == body ? IR_ENTRY : add_block(p);
            if (text_accept(reader, "("))
                read_parameters(p, reader, *entry);
            text_expect(reader, ":");
            text_end_line(reader);
        }
        p->line = following;
    }
    reader->next = body;
}

static void begin_block(parser *p, ir_block_id block)
{
    p->block = block;
    ir_block_at(p->function, block)->first = p->function->count;
}

static void require_ended(const parser *p)
{
    if (p->block)
        text_fail(p->reader, p->reader->next,
                  "the block above does not end with a jump, branch, switch, return, tail call or exit");
}

static void split_edge(parser *p, const edge *way)
{
    ir_function *function = p->function;
    ir_ref choice = ir_block_at(function, way->source)->last;
    const label *to = &p->labels.items[way->target];
    bool is_branch = ir_at(function, choice)->op == IR_BRANCH;
    bool is_other_side_too = is_branch && (ir_at(function, choice)->b == ir_at(function, choice)->c ||
                                           to->edge_source == way->source);
    if (!way->values && !ir_block_at(function, way->target)->parameters && to->source_count == 1 &&
        !is_other_side_too)
        return;
    ir_block_id block = to->edge;
    if (way->values || is_branch || to->edge_source != way->source) {
        p->line = way->where;
        begin_block(p, block = add_block(p));
        ir_block_at(function, block)->last =
            append(p, (ir_instruction){.op = IR_JUMP, .a = way->values, .b = way->target}, 0);
        p->labels.items[way->target].edge_source = way->values ? 0 : way->source;
        p->labels.items[way->target].edge = block;
    }
    ir_instruction *instruction = ir_at(function, choice);
    if (way->index == UINT32_MAX)
        instruction->c = block;
    else if (is_branch)
        instruction->b = block;
    else
        ir_list_items(function, instruction->b)[way->index] = block;
}

static void verify(const parser *p)
{
    arena *arena = p->function->arena;
    jmp_buf escape, *outer = arena->escape;
    ir_ref *culprit = ARENA_NEW(arena, ir_ref, 1);
    if (ARENA_TRY(arena, escape)) {
        ir_verify_blaming(p->function, culprit);
        arena->escape = outer;
        return;
    }
    arena->escape = outer;
    if (arena->error == GRAFT_ERROR_MEMORY)
        arena_fail(arena, GRAFT_ERROR_MEMORY, "out of memory");
    text_fail(p->reader, *culprit ? p->origins.items[*culprit] : p->symbol->declaration, "%s",
              arena->message);
}

void text_parse_body(text_reader *reader, text_module *module, text_symbol *symbol,
                     const text_token *parameters)
{
    parser p = {.reader = reader,
                .module = module,
                .symbol = symbol,
                .function = symbol->function,
                .line = parameters};
    const text_token *body = reader->next;
    declare_blocks(&p, parameters);
    begin_block(&p, IR_ENTRY);
    while (!text_is(reader->next, "}")) {
        bool is_label;
        const text_token *following = next_line(p.line = reader->next, &is_label);
        if (!is_label) {
            read_statement(&p);
            continue;
        }
        if (p.line != body)
            require_ended(&p);
        begin_block(&p, *text_named(reader->arena, &p.blocks, p.line->text));
        reader->next = following;
    }
    require_ended(&p);
    for (uint32_t i = 0; i < p.edges.count; i++)
        split_edge(&p, &p.edges.items[i]);
    verify(&p);
}
