/* Idioms of IR construction beyond those of graft_emit.h, and reading the profile. */
#ifndef GRAFT_LUA_TRANSLATE_EMIT_H
#define GRAFT_LUA_TRANSLATE_EMIT_H

#include "hosts/lua/runtime/heap.h"
#include "hosts/lua/translate/translator.h"

#define IMMUTABLE 0 /* In place of aliases. */

/* Brings together the arms of a choice made with blocks of our own, each of which gives one value. */
typedef struct junction {
    graft_variable variable;
    graft_block block;
} junction;

/* A guard after a helper that has done the instruction unless it declined, so that no test forces
 * the exit. */
static inline void require_done(const translator *t, graft_value outcome, const char *why)
{
    graft->require(t->builder, op2k(t, GRAFT_NE, outcome, DECLINED), (uint32_t)t->resume_pc, GRAFT_FATAL,
                   why);
}

/* Of base[index], for an unsigned or signed index of any width. */
graft_value element_address(const translator *t, graft_value base, graft_value index, size_t size,
                            bool is_signed);
graft_value slot_address(const translator *t, int slot);
graft_value global_state(const translator *t);
void join_if(const translator *t, junction *arms, graft_value condition, graft_value value, uint32_t odds);
graft_value join_last(const translator *t, junction *arms, graft_value value);
enum { USUAL_ODDS = 700 };
/* Goes on where the condition holds. Returns the path for the other cases if any were seen; else guards. */
graft_path *take_arm(const translator *t, graft_value condition, bool saw_others, uint32_t odds,
                     const char *why);
bool resume_others(const translator *t, graft_path *others);
uint32_t read_facts(const translator *t, int on, graft_fact facts[GRAFT_FACTS]);
/* The union of the recorded routes; all of them once guesses here have failed. */
unsigned recorded_routes(const translator *t);

#endif
