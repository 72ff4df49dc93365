/* Tells the plugin of the C stacks that fibers run on. */
#ifndef GRAFT_PHP_ATTACH_FIBERS_H
#define GRAFT_PHP_ATTACH_FIBERS_H

/* For module start-up. */
void fibers_observe(void);

#endif
