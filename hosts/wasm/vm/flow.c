/* Loop extents, and liveness by backward sweeps over the instructions until nothing changes. */
#include "hosts/wasm/vm/flow.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SET_WORDS = 1 << 22, MAX_SWEEPS = 50, MAX_WORK = 1 << 27 /* in words of sets, over all sweeps */ };

uint32_t *flow_find_loops(const wasm_code *code)
{
    uint32_t *ends = calloc(code->count, sizeof *ends);
    for (uint32_t i = ends ? code->count : 0; i--;) {
        const wasm_instruction *instruction = &code->instructions[i];
        if (wasm_is_branch(instruction) && (int32_t)instruction->c <= 0 && !ends[i + instruction->c])
            ends[i + instruction->c] = i + 1;
        /* An inner loop's last branch may follow the outer one's. */
        for (uint32_t inner = i + 1; inner < ends[i];) {
            inner = ends[inner] ? ends[inner] : inner + 1;
            ends[i] = inner > ends[i] ? inner : ends[i];
        }
    }
    return ends;
}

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

enum { READS_A = 1, READS_B = 2, READS_C = 4, WRITES = 8 };

/* Adjacent operands lie above the locals, and so do not matter here. */
static unsigned slot_fields(const wasm_instruction *instruction)
{
    uint32_t opcode = instruction->opcode - (instruction->opcode >= WASM_WIDE ? WASM_WIDE : 0);
    if (opcode >= WASM_IMMEDIATE)
        return READS_A | WRITES;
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
    case WASM_UNWIND:
    case WASM_MARK: return 0;
    default: break;
    }
    const wasm_opcode *row = &wasm_opcodes[opcode];
    return ((1u << row->operand_count) - 1) | (row->result ? WRITES : 0);
}

static void step_back(const wasm_code *code, const wasm_instruction *instruction, uint64_t *live)
{
    const uint32_t reads[] = {instruction->a, instruction->b, instruction->c};
    unsigned fields = slot_fields(instruction);
    uint32_t local = instruction->to / sizeof(wasm_value);
    if (fields & WRITES && local < code->local_count)
        live[local / 64] &= ~(UINT64_C(1) << local % 64);
    for (int i = 0; i < 3; i++) {
        local = reads[i] / sizeof(wasm_value);
        if (fields >> i & 1 && local < code->local_count)
            live[local / 64] |= UINT64_C(1) << local % 64;
    }
}

/* Returns whether the set of some loop's header grew. Set 0 is the scratch one. */
static bool sweep(const wasm_code *code, const uint32_t *loop_ends, flow_liveness *liveness)
{
    uint32_t words = liveness->words;
    uint64_t *live = liveness->sets;
    bool grew = false;
    for (uint32_t i = code->count; i--;) {
        const wasm_instruction *instruction = &code->instructions[i];
        uint16_t opcode = instruction->opcode;
        if (wasm_ends_flow(opcode))
            memset(live, 0, words * sizeof *live);
        uint32_t branch_count = opcode == WASM_BR_TABLE ? instruction->b + 1 : wasm_is_branch(instruction);
        for (uint32_t branch = i + (opcode == WASM_BR_TABLE); branch_count--; branch++) {
            const uint64_t *there =
                liveness->sets + (size_t)liveness->set_of[branch + code->instructions[branch].c] * words;
            for (uint32_t word = 0; word < words; word++)
                live[word] |= there[word];
        }
        step_back(code, instruction, live);
        uint64_t *here = liveness->sets + (size_t)liveness->set_of[i] * words;
        if (here != live && memcmp(here, live, words * sizeof *live) != 0) {
            memcpy(here, live, words * sizeof *live);
            grew |= loop_ends[i] != 0;
        }
    }
    return grew;
}

void flow_find_liveness(const wasm_code *code, const uint32_t *loop_ends, flow_liveness *liveness)
{
    *liveness = (flow_liveness){code->local_count / 64 + 1, calloc(code->count, sizeof(uint32_t)), NULL};
    if (!liveness->set_of)
        return;
    uint32_t *set_of = liveness->set_of, set_count = 1;
    for (uint32_t i = 0; i < code->count; i++) {
        const wasm_instruction *instruction = &code->instructions[i];
        uint32_t place = wasm_is_branch(instruction) ? i + instruction->c : i;
        bool needs_set = wasm_is_branch(instruction) || instruction->opcode == WASM_MARK ||
                         instruction->opcode == WASM_LOOP;
        if (needs_set && !set_of[place])
            set_of[place] = set_count++;
    }
    uint64_t affordable_sweeps = MAX_WORK / ((uint64_t)code->count * liveness->words);
    if ((uint64_t)set_count * liveness->words <= MAX_SET_WORDS && affordable_sweeps)
        liveness->sets = calloc((size_t)set_count * liveness->words, sizeof(uint64_t));
    for (unsigned sweeps = 1; liveness->sets && sweep(code, loop_ends, liveness); sweeps++) {
        if (sweeps == MAX_SWEEPS || sweeps == affordable_sweeps) {
            free(liveness->sets);
            liveness->sets = NULL;
        }
    }
}

void flow_free_liveness(flow_liveness *liveness)
{
    free(liveness->set_of);
    free(liveness->sets);
}

bool *flow_find_used_locals(const wasm_code *code, uint32_t first, uint32_t end)
{
    bool *is_used = calloc(code->local_count + 1, sizeof *is_used);
    for (uint32_t index = first; is_used && index < code->count; index++) {
        const wasm_instruction *instruction = &code->instructions[index];
        if (index >= end && (instruction->opcode == WASM_MARK || instruction->opcode == WASM_LOOP))
            break;
        const uint32_t slots[] = {instruction->a, instruction->b, instruction->c, instruction->to};
        unsigned fields = slot_fields(instruction);
        for (int i = 0; i < 4; i++)
            if (fields >> i & 1 && slots[i] / sizeof(wasm_value) < code->local_count)
                is_used[slots[i] / sizeof(wasm_value)] = true;
    }
    return is_used;
}
