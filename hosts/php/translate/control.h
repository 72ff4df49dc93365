/* Ending paths, and forking them within an opline. */
#ifndef GRAFT_PHP_TRANSLATE_CONTROL_H
#define GRAFT_PHP_TRANSLATE_CONTROL_H

#include "hosts/php/translate/translation.h"

void go_to(translation *t, uint32_t pc);
void choose(translation *t, graft_value condition, uint32_t if_true, uint32_t if_false);
bool go_on(translation *t);
/* Answers a question of the opline's, before it acts. If both answers have been seen, resume_undecided()
 * later turns to the path with the other, for the opline to be translated again. */
bool decide(translation *t, graft_value condition, bool saw_yes, bool saw_no, const char *why);
bool resume_undecided(translation *t);

#endif
