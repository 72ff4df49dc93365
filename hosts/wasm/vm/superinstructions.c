#include "hosts/wasm/vm/superinstructions.h"

#define AS_FIRST(label, opcode, ...) [opcode] = FIRST_##label,
#define AS_SECOND(unused, label, opcode) [opcode] = SECOND_##label,

void wasm_choose_handlers(wasm_code *code)
{
    static const uint8_t firsts[WASM_PREPARED_COUNT] = {WASM_FIRSTS(AS_FIRST)};
    static const uint8_t seconds[WASM_PREPARED_COUNT] = {WASM_SECONDS(AS_SECOND, 0)};
    uint32_t second = NO_SECOND;
    for (uint32_t i = code->count; i--;) {
        wasm_instruction *at = &code->instructions[i];
        uint32_t first = firsts[at->opcode];
        at->handler = (uint16_t)(first * second != 0 ? WASM_PAIR_HANDLER(first, second) : at->opcode);
        second = seconds[at->opcode];
    }
}
