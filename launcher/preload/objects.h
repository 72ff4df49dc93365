/* The ELF objects that are loaded in this process. */
#ifndef GRAFT_LAUNCHER_OBJECTS_H
#define GRAFT_LAUNCHER_OBJECTS_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

#define EXPORTED __attribute__((visibility("default")))

/* Valid while the object stays loaded. The program's name is empty. */
typedef struct dl_phdr_info loaded_object;

bool object_at(const void *address, loaded_object *found);

/* In the order of loading, from 0 for the program. */
bool object_numbered(size_t number, loaded_object *found);

/* Changes whenever an object is loaded or unloaded. */
unsigned long long load_generation(void);

bool object_holds(const loaded_object *object, const void *address);
bool object_has_text(const loaded_object *object, const char *text);

/* As dlsym, in the object and those that it needs. */
void *object_symbol(const loaded_object *object, const char *name);

/* The path of a file, given from this library's folder, in a block of malloc's; or NULL. */
char *beside_preload(const char *name);

#endif
