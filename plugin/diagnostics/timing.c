/* A tick inside compiled code belongs to the line of that instruction. A tick elsewhere belongs to the line
 * of the nearest return address into compiled code on the stack, if there is one and that call is not the
 * interpreter's. */
#include "plugin/diagnostics/timing.h"
#include "plugin/base/machine.h"
#include "plugin/base/settings.h"
#include "plugin/diagnostics/report.h"
#include "plugin/run/code.h"
#include "plugin/run/region_table.h"
#include "plugin/run/stacks.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_STACK_SEARCHED = 16 << 10 };

struct timed_line {
    uint32_t offset; /* where its stretch of the code begins */
    uint32_t ticks, call_ticks;
    report_line *line;
    bool interprets; /* what it calls is the interpreter */
};

/* The only call that has no instruction of its own is that of the exit hook, which may finish the function.
 */
static bool interprets(const ir_function *lowered, ir_ref origin)
{
    const ir_instruction *call = ir_at(lowered, origin);
    return !origin || (call->op == IR_CALL && ir_helper_of(lowered, call)->flags & GRAFT_INTERPRETS);
}

void timing_add_code(graft_code *code, const compiled_code *compiled)
{
    timed_line *lines = settings.report ? calloc(compiled->origin_count + 1, sizeof *lines) : NULL;
    char place[PLACE_NAME_SIZE];
    if (!lines)
        return;
    uint32_t count = 1, position = UINT32_MAX;
    lines[0].line = report_line_named(code->region ? strchr(code->name, ':') + 1 : code->name);
    for (uint32_t i = 1; i < compiled->origin_count; i++) {
        ir_ref origin = compiled->origins[i].instruction;
        timed_line next = {compiled->origins[i].offset, 0, 0, lines[count - 1].line,
                           interprets(compiled->lowered, origin)};
        if (code->region && !ir_has(ir_at(compiled->lowered, origin)->op, IR_UNPINNED) &&
            compiled->lowered->positions[origin] != position) {
            position = compiled->lowered->positions[origin];
            region_name_position(code->region, position, place);
            next.line = report_line_named(place);
        }
        if (next.line != lines[count - 1].line || next.interprets != lines[count - 1].interprets)
            lines[count++] = next;
    }
    code->timed_lines = lines;
    code->timed_line_count = count;
}

void timing_collect(graft_code *code)
{
    code_engine(code)->timing->last_caller = NULL;
    for (uint32_t i = 0; i < code->timed_line_count; i++) {
        timed_line *stretch = &code->timed_lines[i];
        report_ticks(stretch->line, TICKS_COMPILED, stretch->ticks);
        report_ticks(stretch->line, TICKS_CALLED, stretch->call_ticks);
        stretch->ticks = stretch->call_ticks = 0;
    }
}

void timing_collect_all(graft_engine *engine)
{
    for (uint32_t i = 0; i < engine->cache->count; i++)
        timing_collect(engine->cache->codes[i]);
    report_totals(engine->timing->all, engine->timing->compiling);
    engine->timing->all = engine->timing->compiling = 0;
}

static timed_line *line_at(const graft_engine *engine, uintptr_t address)
{
    const graft_code *code = code_containing(engine, address);
    if (!code || !code->timed_line_count)
        return NULL;
    uint32_t index = code->timed_line_count - 1;
    while (index && code->timed_lines[index].offset > address - (uintptr_t)code->address)
        index--;
    return &code->timed_lines[index];
}

/* The outermost entry into compiled code above `sp`, or 0 if this stack has none. */
__attribute__((no_sanitize("address", "thread"))) static uintptr_t outermost_above(const graft_engine *engine,
                                                                                   uintptr_t sp)
{
    uintptr_t end = stack_window_top(&engine->stacks->window);
    return sp < end && sp >= engine->stacks->window.floor && engine->stacks->window.is_bounded ? end : 0;
}

__attribute__((no_sanitize("address", "thread"))) void timing_tick(graft_engine *engine, const void *context)
{
    timing *ticks = engine->timing;
    const ucontext_t *interrupted = context;
    ticks->all++;
    ticks->is_new = true;
    ticks->returns = engine->returns;
    ticks->last_caller = NULL;
    ticks->is_placed = false;
    if (ticks->is_compiling) {
        ticks->compiling++;
        ticks->is_placed = true;
        return;
    }
    timed_line *line = line_at(engine, (uintptr_t)MACHINE_PC(interrupted));
    if (line) {
        line->ticks++;
        ticks->is_placed = true;
        return;
    }
    uintptr_t sp = (uintptr_t)MACHINE_SP(interrupted), end = outermost_above(engine, sp);
    for (uintptr_t word = sp; !line && word < end && word - sp < MOST_STACK_SEARCHED; word += sizeof word) {
        ticks->return_word = (const uintptr_t *)word;
        ticks->return_address = *ticks->return_word;
        line = line_at(engine, ticks->return_address - 1);
    }
    if (line && line->interprets)
        line = NULL;
    if (line)
        line->call_ticks++;
    ticks->last_caller = line;
}

/* Whether the call that the latest tick interrupted is still running, on this stack. */
__attribute__((no_sanitize("address", "thread"))) static bool is_within_call(const graft_engine *engine)
{
    const timing *ticks = engine->timing;
    uintptr_t sp = (uintptr_t)__builtin_frame_address(0), word = (uintptr_t)ticks->return_word;
    return sp < word && word < outermost_above(engine, sp) && *ticks->return_word == ticks->return_address;
}

void timing_interpreted(graft_function *function, uint32_t pc)
{
    char place[PLACE_NAME_SIZE];
    if (!settings.report || !function || function_engine(function)->timing->is_placed)
        return;
    timed_line *caller = function_engine(function)->timing->last_caller;
    function_engine(function)->timing->last_caller = NULL;
    function_engine(function)->timing->is_placed = true;
    if (caller && function_engine(function)->timing->returns != function_engine(function)->returns)
        return;
    function_name_place(function, pc, place);
    report_line *line = report_line_named(place);
    /* A host may notice a tick only after the helper that it interrupted, or at that helper's end. */
    if (caller && (caller->line == line || !is_within_call(function_engine(function))))
        return;
    if (caller && caller->call_ticks)
        caller->call_ticks--;
    report_ticks(line, TICKS_INTERPRETED, 1);
}
