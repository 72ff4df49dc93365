/* WASI preview 1: what a module may ask of the system. */
#ifndef WASM_WASI_H
#define WASM_WASI_H

#include "hosts/wasm/vm/instance.h"

typedef struct wasi_system wasi_system;

/* Both lists end with NULL and must outlive the system. Descriptors 0 to 2 are the process's own.
 * NULL if there is no memory. */
wasi_system *wasi_new(char *const *arguments, char *const *environment);
void wasi_free(wasi_system *system);

/* Lets the module reach a folder, under `guest_name`. False, with errno, on
 * failure. */
bool wasi_grant_folder(wasi_system *system, const char *host_path, const char *guest_name, bool is_read_only);

/* A wasm_resolver whose context is a wasi_system. */
bool wasi_resolve(void *system, const wasm_import *import, wasm_external *external);

#endif
