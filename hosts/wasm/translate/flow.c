#include "hosts/wasm/translate/flow.h"

bool flow_find_region(const uint32_t *ends, uint32_t loop, uint32_t limit, uint32_t copy_limit,
                      uint32_t *first, uint32_t *end)
{
    *first = loop;
    *end = ends[loop] ? ends[loop] : loop + 1;
    for (uint32_t outer = loop, copied = 0; outer--;) {
        if (loop - outer >= limit)
            return false;
        if (ends[outer] <= loop)
            continue;
        copied += ends[outer] - *first;
        if (ends[outer] - outer > limit || copied > copy_limit)
            return false;
        *first = outer;
        *end = ends[outer];
    }
    return true;
}

unsigned flow_slot_fields(const wasm_instruction *instruction)
{
    uint32_t opcode = instruction->opcode - (instruction->opcode >= WASM_WIDE ? WASM_WIDE : 0);
    if (opcode >= WASM_IMMEDIATE)
        return wasm_makes_scalar(opcode) ? READS_A | WRITES : READS_A;
    switch (opcode) {
    case WASM_COPY_32:
    case WASM_COPY_64:
    case WASM_COPY_128:
    case WASM_HAS_TAG:
    case WASM_REF_TEST:
    case WASM_REF_I31:
    case WASM_I31_GET_S:
    case WASM_I31_GET_U:
    case WASM_ARRAY_LEN:
    case WASM_STRUCT_GET:
    case WASM_REF_IS_NULL: return READS_A | WRITES;
    case WASM_CONSTANT:
    case WASM_GLOBAL_GET:
    case WASM_CATCH:
    case WASM_REF_FUNC: return WRITES;
    case WASM_STRUCT_SET: return READS_A | READS_B;
    case WASM_ARRAY_GET: return READS_A | READS_B | WRITES;
    case WASM_ARRAY_SET: return READS_A | READS_B | READS_C;
    case WASM_SELECT: return READS_A | READS_B | READS_C | WRITES;
    case WASM_BR_IF:
    case WASM_BR_UNLESS:
    case WASM_BR_TABLE:
    case WASM_GLOBAL_SET:
    case WASM_THROW_REF:
    case WASM_REF_CAST:
    case WASM_REF_AS_NON_NULL:
    case WASM_RETURN: return READS_A;
    case WASM_CALL_REF:
    case WASM_RETURN_CALL_REF:
    case WASM_RETURN_CALL_INDIRECT:
    case WASM_CALL_INDIRECT: return READS_B;
    case WASM_BR_THROWN:
    case WASM_UNWIND: return 0;
    default: break;
    }
    const wasm_opcode *row = &wasm_opcodes[opcode];
    return ((1u << row->operand_count) - 1) | (row->result ? WRITES : 0);
}

static bool changes_flow(const wasm_instruction *instruction)
{
    return wasm_is_branch(instruction) || wasm_ends_flow(instruction->opcode) ||
           instruction->opcode == WASM_BR_TABLE;
}

/* A run of instructions that the plugin is given as one bytecode, since it visits each several times. */
typedef struct {
    uint32_t length;
    uint16_t reads[4], writes[2]; /* locals; those that are read before the run writes them */
    uint8_t read_count, write_count;
} step;

typedef struct {
    const wasm_code *code;
    step *steps;
    uint32_t *numbers; /* of each step, by its first instruction */
    bool wants_live;
} description;

static bool is_among(uint32_t local, const uint16_t *locals, uint32_t count)
{
    while (count && locals[count - 1] != local)
        count--;
    return count;
}

/* False if the step has no room for what the instruction does to locals. */
static bool add_to_step(step *s, const wasm_instruction *instruction, uint32_t local_count)
{
    const uint32_t slots[] = {instruction->a, instruction->b, instruction->c, instruction->to};
    step longer = *s;
    for (unsigned fields = flow_slot_fields(instruction); fields; fields &= fields - 1) {
        uint32_t local = slots[__builtin_ctz(fields)] / sizeof(wasm_value);
        bool writes = fields == WRITES;
        if (local >= local_count || is_among(local, longer.writes, longer.write_count) ||
            (!writes && is_among(local, longer.reads, longer.read_count)))
            continue;
        if (writes ? longer.write_count == 2 : longer.read_count == 4)
            return false;
        *(writes ? &longer.writes[longer.write_count++] : &longer.reads[longer.read_count++]) =
            (uint16_t)local;
    }
    *s = longer;
    return true;
}

static bool wants_live_at(const wasm_code *code, const wasm_instruction *at)
{
    return at->checkpoint ||
           (code->has_reference_locals && at > code->instructions && wasm_is_safepoint(at[-1].opcode));
}

/* A branch lands on a checkpoint or just after another branch, unless the stack is too high for checkpoints.
 * A backward one stands alone, since its loop is taken to end with the first instruction of its step. */
static step find_step(const wasm_code *code, uint32_t pc, uint32_t local_count)
{
    bool has_all_checkpoints = code->slot_count - code->local_count <= WASM_MAX_CHECKPOINT_HEIGHT;
    step s = {0};
    for (const wasm_instruction *at = &code->instructions[pc];
         !local_count || add_to_step(&s, at, local_count); at++) {
        s.length++;
        if (changes_flow(at) || wants_live_at(code, at + 1) || !has_all_checkpoints ||
            (wasm_is_branch(at + 1) && (int32_t)at[1].c <= 0))
            break;
    }
    return s;
}

/* Each entry of a br_table counts as a branch that may fall through to the next. */
static void describe(void *user, void *function_user, uint32_t pc, graft_effect *effect)
{
    const description *d = function_user;
    const step *s = &d->steps[d->numbers[pc]];
    const wasm_instruction *last = &d->code->instructions[pc + s->length - 1];
    bool has_next = !wasm_ends_flow(last->opcode) || (last->opcode == WASM_BR && last->is_case);
    (void)user;
    effect->length = s->length;
    effect->flags =
        (d->wants_live && wants_live_at(d->code, &d->code->instructions[pc]) ? GRAFT_WANTS_LIVE : 0) |
        (has_next ? 0 : GRAFT_NO_NEXT);
    effect->target_count = wasm_is_branch(last);
    effect->target[0] = pc + s->length - 1 + last->c;
    for (uint32_t i = 0; i < s->read_count; i++)
        effect->reads[i] = (graft_slot_range){s->reads[i], 1};
    for (uint32_t i = 0; i < s->write_count; i++)
        effect->writes[i] = (graft_slot_range){s->writes[i], 1};
}

graft_flow *flow_analyse(const graft_api *api, const wasm_code *code, bool wants_live)
{
    uint32_t local_count = wants_live ? code->local_count : 0, count = 0;
    description d = {code, malloc(code->count * sizeof *d.steps), malloc(code->count * sizeof *d.numbers),
                     wants_live};
    for (uint32_t pc = 0; d.steps && d.numbers && pc < code->count; pc += d.steps[count++].length) {
        d.numbers[pc] = count;
        d.steps[count] = find_step(code, pc, local_count);
    }
    graft_flow *flow = count ? api->flow_new(&(graft_flow_info){sizeof(graft_flow_info), 0, code->count,
                                                                local_count, describe, NULL, &d},
                                             NULL)
                             : NULL;
    free(d.steps);
    free(d.numbers);
    return flow;
}

uint32_t flow_find_reached(wasm_code *code, uint32_t first, uint32_t end)
{
    uint32_t count = 0;
    bool falls_through = true;
    for (wasm_instruction *at = code->instructions + first; at < code->instructions + end; at++) {
        if (!falls_through && !at->was_reached)
            continue;
        at->was_reached = true;
        count++;
        if (!changes_flow(at)) {
            falls_through = true;
        } else if (at->opcode == WASM_BR_TABLE) {
            for (uint32_t entries = at->b + 1; entries; entries--)
                if ((++at)->to)
                    at[(int32_t)at->c].was_reached = true;
            falls_through = false;
        } else {
            if (at->opcode == WASM_BR || (wasm_is_branch(at) && at->to))
                at[(int32_t)at->c].was_reached = true;
            falls_through = at->opcode == WASM_BR_THROWN || (!wasm_ends_flow(at->opcode) && at->b);
        }
    }
    return count;
}

bool *flow_find_used_locals(const wasm_code *code, uint32_t first, uint32_t end)
{
    bool *is_used = calloc(code->local_count + 1, sizeof *is_used);
    for (uint32_t index = first; is_used && index < code->count; index++) {
        const wasm_instruction *instruction = &code->instructions[index];
        if (index >= end && instruction->checkpoint)
            break;
        const uint32_t slots[] = {instruction->a, instruction->b, instruction->c, instruction->to};
        unsigned fields = flow_slot_fields(instruction);
        for (int i = 0; i < 4; i++)
            if (fields >> i & 1 && slots[i] / sizeof(wasm_value) < code->local_count)
                is_used[slots[i] / sizeof(wasm_value)] = true;
    }
    return is_used;
}
