/* What the loader finds for a name, and what it has found. None of this enters the loader, so it is safe
 * while objects are being started. */
#ifndef GRAFT_LAUNCHER_BINDINGS_H
#define GRAFT_LAUNCHER_BINDINGS_H

#include "launcher/preload/objects.h"

/* The address that the object exports under that name, or NULL. */
void *definition_in(const loaded_object *object, const char *name);

/* From now on the loader gives `other` for that export. False if the object's pages cannot be written. */
bool redefine(const loaded_object *object, const char *name, const void *other);

/* In every object, binds to `other` the references to that name which are bound to `function`. */
void rebind_references(const char *name, const void *function, const void *other);

#endif
