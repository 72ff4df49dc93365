/* Before 5.4.5, an integer division by zero is reported at the line of whichever instruction last saved the
 * pc. Hooks and resuming both save it, so where such a division may come next, this puts back the pc of the
 * instruction that would most likely have saved it without us. */
#include "hosts/lua/attach/blame.h"
#include "hosts/lua/runtime/function.h"
#include "hosts/lua/vm/build.h"
#include <stdlib.h>

enum { UNKNOWN, IRRELEVANT, FIRST_PC, SEARCH_LIMIT = 200 };
enum { SEARCHED_BYTECODES = 16384 }; /* In a function that is not adopted, and so remembers no answer. */

static bool always_saves_pc(const vm_proto *proto, int pc)
{
    instruction step = decode(proto, pc);
    switch (step.opcode) {
    case OP_LENGTH:
    case OP_CONCAT:
    case OP_CLOSE:
    case OP_TO_CLOSE:
    case OP_CALL:
    case OP_FOR_PREPARE:
    case OP_FOR_IN:
    case OP_ITERATE:
    case OP_CLOSURE:
    case OP_VARARG:
    case OP_PLACE_VARARGS: return true;
    default: return step.opcode == OP_COMPARE && step.operation == LUA_OPEQ && !is_plain_test(&step);
    }
}

bool may_divide_by_zero(const vm_proto *proto, int pc)
{
    if (opcode_of(proto->code[pc]) != OP_ARITHMETIC)
        return false;
    instruction sum = decode(proto, pc);
    const vm_value *divisor = &sum.right.constant;
    return (sum.operation == LUA_OPMOD || sum.operation == LUA_OPIDIV) &&
           (sum.right.place != IS_CONSTANT || (divisor->tag == TAG_INTEGER && divisor->as.integer == 0));
}

/* Assumes so once the search has taken too many steps. */
static bool may_divide_first(const vm_proto *proto, int pc, int *steps_left)
{
    while (pc != NOWHERE && !always_saves_pc(proto, pc)) {
        instruction step = decode(proto, pc);
        if (may_divide_by_zero(proto, pc) || --*steps_left < 0 ||
            (step.target != NOWHERE && may_divide_first(proto, step.target, steps_left)))
            return true;
        pc = step.next;
    }
    return false;
}

/* By pc. The sources of jumps are counted from 1, so that 0 is none. */
typedef struct blame_entry {
    int blame;
    int first_jump_forward, last_jump_back;
} blame_entry;

static blame_entry *find_jumps(const vm_proto *proto)
{
    blame_entry *entries = calloc((size_t)proto->code_count, sizeof *entries);
    for (int source = 0; entries && source < proto->code_count; source++) {
        instruction step = decode(proto, source);
        int target = step.opcode == OP_JUMP || step.opcode == OP_FOR_IN ? step.next
                     : is_test(step.opcode)                             ? NOWHERE
                                                                        : step.target;
        if (target > source && !entries[target].first_jump_forward)
            entries[target].first_jump_forward = source + 1;
        else if (target >= 0 && target <= source)
            entries[target].last_jump_back = source + 1;
    }
    return entries;
}

/* Takes it that a loop has gone round already, and that conditional code was skipped. */
static int likely_predecessor(const blame_entry *entries, int pc, int *last_loop)
{
    if (entries[pc].last_jump_back && pc < *last_loop) {
        *last_loop = pc;
        return entries[pc].last_jump_back - 1;
    }
    return entries[pc].first_jump_forward ? entries[pc].first_jump_forward - 1 : pc - 1;
}

/* Makes *entries when it first needs them. */
static int find_blame(const vm_proto *proto, int pc, blame_entry **entries)
{
    int steps_left = SEARCH_LIMIT, last_loop = pc + 1;
    if (!may_divide_first(proto, pc, &steps_left) || (!*entries && !(*entries = find_jumps(proto))))
        return IRRELEVANT;
    for (steps_left = SEARCH_LIMIT; steps_left > 0; steps_left--) {
        pc = likely_predecessor(*entries, pc, &last_loop);
        if (pc < 0 || always_saves_pc(proto, pc))
            return FIRST_PC + pc + 1;
    }
    return IRRELEVANT;
}

static int remember_blame(function *self, int pc)
{
    if (!self->blame_at && !(self->blame_at = find_jumps(&self->original)))
        return IRRELEVANT;
    if (self->blame_at[pc].blame == UNKNOWN)
        self->blame_at[pc].blame = find_blame(&self->original, pc, &self->blame_at);
    return self->blame_at[pc].blame;
}

static int find_blame_once(const vm_proto *proto, int pc)
{
    blame_entry *entries = NULL;
    int blame = find_blame(proto, pc, &entries);
    free(entries);
    return blame;
}

const vm_instruction *pc_to_blame(const vm_proto *proto, const vm_instruction *next)
{
    function *adopted = function_of(proto);
    const vm_instruction *body = adopted ? adopted->body : proto->code;
    if (next < body ||
        !(adopted ? adopted->divides
                  : this_build.misplaces_division_errors && proto->code_count < SEARCHED_BYTECODES))
        return NULL;
    int blame =
        adopted ? remember_blame(adopted, (int)(next - body)) : find_blame_once(proto, (int)(next - body));
    return blame == IRRELEVANT ? NULL : blame == FIRST_PC ? proto->code : body + (blame - FIRST_PC);
}
