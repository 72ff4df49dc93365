/* What the register allocator promises on every target, and that its checker sees a planted fault. */
#include "core/regalloc/regalloc.h"
#include "core/select/select.h"
#include "tools/program.h"

#include <criterion/criterion.h>

static const char cold_call[] = "helper @mix(i32) -> i32 cold writes(all)\n"
                                "function @f(p: ptr, a: i32, b: i32, c: i32) -> i32 {\n"
                                "    jump loop(a, b, c)\n"
                                "loop(x: i32, y: i32, z: i32):\n"
                                "    v = load.i32 p\n"
                                "    branch v, rare, next odds 0\n"
                                "rare:\n"
                                "    r = call @mix(z)\n"
                                "    jump next\n"
                                "next:\n"
                                "    x2 = add x, a\n"
                                "    y2 = xor y, x2\n"
                                "    z2 = sub z, y2\n"
                                "    branch z2, loop(x2, y2, z2), done\n"
                                "done:\n"
                                "    return y2\n"
                                "}\n";

static const char kept_across_call[] = "helper @mix(i32) -> i32 writes(all)\n"
                                       "function @f(a: i32, b: i32, c: i32) -> i32 {\n"
                                       "    r = call @mix(c)\n"
                                       "    guard r, [1: a, b]\n"
                                       "    s = sub a, r\n"
                                       "    return s\n"
                                       "}\n";

static machine_function *allocated;

static void allocate(program *p, void *user)
{
    (void)user;
    allocated = select_function(p->functions[STAGE_LOWER][1], &p->target, (machine_linkage){0});
    regalloc_run(allocated);
}

static void check(program *p, void *user)
{
    (void)p, (void)user;
    regalloc_check(allocated);
}

static void on_every_target(const char *text, void (*examine)(program *p))
{
    for (unsigned i = 0; target_families[i]; i++) {
        program p = {0};
        cr_assert_null(target_init(&p.target, target_families[i]->name, NULL));
        cr_assert(program_load(&p, text, strlen(text)) && program_prepare(&p, STAGE_LOWER) &&
                      program_try(&p, allocate, NULL) && program_try(&p, check, NULL),
                  "%s", p.arena.message);
        examine(&p);
        program_free(&p);
    }
}

static void expect_spills_in_cold_blocks_only(program *p)
{
    unsigned spills[2] = {0};
    for (uint32_t i = 1; i < allocated->block_count; i++) {
        const machine_block *block = &allocated->blocks[allocated->order[i]];
        for (uint32_t move = allocated->instructions[block->first].first_move;
             move < allocated->instructions[block->end].first_move; move++)
            spills[block->is_cold] += allocated->moves[move].to.kind == LOCATION_STACK ||
                                      allocated->moves[move].from.kind == LOCATION_STACK;
    }
    cr_assert(!spills[false] && spills[true], "%s: %u hot, %u cold", p->target.name, spills[false],
              spills[true]);
}

Test(allocator, keeps_a_cold_call_from_costing_the_hot_path)
{
    on_every_target(cold_call, expect_spills_in_cold_blocks_only);
}

static void expect_planted_faults_caught(program *p)
{
    unsigned planted = 0;
    for (uint32_t i = 0; i < allocated->instructions[allocated->instruction_count].first_move;
         i++, planted++) {
        machine_move right = allocated->moves[i];
        allocated->moves[i].from = (machine_location){LOCATION_ADDRESS, 0};
        cr_assert_not(program_try(p, check, NULL), "%s: move %u", p->target.name, i);
        allocated->moves[i] = right;
    }
    for (uint32_t i = 0; i < allocated->instruction_count; i++) {
        for (uint32_t j = 0; j < allocated->instructions[i].operand_count; j++) {
            machine_operand *operand = &allocated->instructions[i].operands[j], right = *operand;
            if (!operand->value || machine_is_def(operand))
                continue;
            operand->reg = p->target.stack_pointer;
            cr_assert_not(program_try(p, check, NULL), "%s: instruction %u", p->target.name, i);
            *operand = right;
            planted++;
        }
    }
    cr_assert(planted > 5 && program_try(p, check, NULL));
}

Test(allocator, has_a_checker_that_catches_any_wrong_move_operand_or_snapshot)
{
    on_every_target(kept_across_call, expect_planted_faults_caught);
}
