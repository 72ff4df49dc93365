/* Huge pages for Lua's heap. */
#ifndef GRAFT_LUA_RUNTIME_HUGE_PAGES_H
#define GRAFT_LUA_RUNTIME_HUGE_PAGES_H

enum { LEAST_HUGE_BLOCK = 4 << 20, HUGE_ROOM = 8 << 20 };

/* For a block of malloc's. */
void make_block_huge(void *block);
/* For the next HUGE_ROOM bytes by which malloc's heap grows. */
void make_huge_room(void);

#endif
