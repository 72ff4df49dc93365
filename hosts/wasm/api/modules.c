#include "hosts/wasm/api/modules.h"

#include "hosts/wasm/api/file.h"
#include "hosts/wasm/api/traps.h"
#include "hosts/wasm/api/types.h"
#include "hosts/wasm/attach/attach.h"
#include "hosts/wasm/wasi/wasi.h"

#include <errno.h>

/* Nothing in it changes but the counts. */
struct wasm_shared_module_t {
    atomic_size_t users;
    atomic_size_t data_users; /* of its active data segments: all but instances that were made whole */
    wasm_file file;
    wasm_module *module;
    char name[];
};

static const wasm_externkind_t extern_kinds[WASM_KIND_COUNT] = {
    WASM_EXTERN_FUNC, WASM_EXTERN_TABLE, WASM_EXTERN_MEMORY, WASM_EXTERN_GLOBAL, GRAFT_WASM_EXTERN_TAG};

static void release(void *item)
{
    wasm_shared_module_t *shared = item;
    if (!shared || --shared->users)
        return;
    wasm_module_free(shared->module);
    free(shared->file.bytes);
    free(shared);
}

static void release_data(wasm_shared_module_t *shared)
{
    if (!--shared->data_users && shared->module)
        wasm_file_discard_active_data(shared->module);
}

void wasm_shared_module_delete(wasm_shared_module_t *owned)
{
    if (owned)
        release_data(owned);
    release(owned);
}

static wasm_shared_module_t *use(wasm_shared_module_t *shared)
{
    shared->users++;
    shared->data_users++;
    return shared;
}

/* A module's handle owns a pointer to the shared module, so that each has an identity of its own. */
static wasm_shared_module_t *shared_of(const wasm_module_t *module)
{
    return *ITEM(wasm_shared_module_t *, module);
}

static void release_pointer(void *pointer)
{
    wasm_shared_module_delete(*(void **)pointer);
    free(pointer);
}

wasm_shared_module_t *wasm_module_share(const wasm_module_t *module)
{
    return use(shared_of(module));
}

wasm_module_t *wasm_module_obtain(wasm_store_t *store, const wasm_shared_module_t *shared)
{
    void **pointer = malloc(sizeof *pointer);
    if (!pointer)
        return NULL;
    *pointer = use((wasm_shared_module_t *)shared);
    return api_own(store, KIND_MODULE, pointer, release_pointer);
}

/* Takes over the file. */
static wasm_module_t *load(wasm_store_t *store, wasm_file file, const char *name)
{
    wasm_shared_module_t *shared = malloc(sizeof *shared + strlen(name) + 1);
    api_refuse(store, "out of memory");
    if (!shared) {
        free(file.bytes);
        return NULL;
    }
    *shared =
        (wasm_shared_module_t){1, 1, file, wasm_adapter_load_module(file.bytes, file.size, &store->error)};
    memcpy(shared->name, name, strlen(name) + 1);
    wasm_module_t *module = shared->module ? wasm_module_obtain(store, shared) : NULL;
    wasm_shared_module_delete(shared);
    return module;
}

wasm_module_t *wasm_module_new(wasm_store_t *store, const wasm_byte_vec_t *binary)
{
    wasm_byte_vec_t copy;
    wasm_byte_vec_copy(&copy, binary);
    return load(store, (wasm_file){(uint8_t *)copy.data, copy.size}, "module");
}

wasm_module_t *graft_wasm_module_open(wasm_store_t *store, const char *path)
{
    wasm_file file;
    if (wasm_file_read(&file, path))
        return load(store, file, path);
    api_refuse(store, "cannot read it: %s", strerror(errno));
    free(file.bytes);
    return NULL;
}

bool wasm_module_validate(wasm_store_t *store, const wasm_byte_vec_t *binary)
{
    wasm_module *module = wasm_module_load((const uint8_t *)binary->data, binary->size, &store->error);
    bool is_valid = module;
    wasm_module_free(module);
    return is_valid;
}

/* Code is compiled only as it runs, so a module is serialized as it came. */
void wasm_module_serialize(const wasm_module_t *module, wasm_byte_vec_t *out)
{
    wasm_byte_vec_new(out, shared_of(module)->file.size, (const char *)shared_of(module)->file.bytes);
}

wasm_module_t *wasm_module_deserialize(wasm_store_t *store, const wasm_byte_vec_t *serialized)
{
    return wasm_module_new(store, serialized);
}

bool graft_wasm_module_has_start(const wasm_module_t *module)
{
    return shared_of(module)->module->has_start;
}

static wasm_externtype_t *declared_type(const wasm_module *module, wasm_kind kind, uint32_t index)
{
    switch (kind) {
    case WASM_KIND_FUNCTION:
        return api_function_type(wasm_function_signature(module, index), WASM_EXTERN_FUNC);
    case WASM_KIND_TABLE: return api_sized_type(module->tables[index].type, module->tables[index].limits);
    case WASM_KIND_MEMORY: return api_sized_type(TYPE_NONE, module->memories[index]);
    case WASM_KIND_GLOBAL:
        return api_global_type(module->globals[index].type, module->globals[index].is_mutable);
    default: return api_function_type(&module->tags[index]->signature, GRAFT_WASM_EXTERN_TAG);
    }
}

static wasm_name_t copy_name(wasm_bytes name)
{
    wasm_name_t copy;
    wasm_name_new(&copy, name.size, (const char *)name.bytes);
    return copy;
}

void wasm_module_imports(const wasm_module_t *module, wasm_importtype_vec_t *out)
{
    const wasm_module *inner = shared_of(module)->module;
    wasm_importtype_vec_new_uninitialized(out, inner->import_count);
    for (size_t i = 0; i < out->size; i++) {
        const wasm_import *import = &inner->imports[i];
        wasm_name_t from = copy_name(import->module), name = copy_name(import->name);
        out->data[i] = wasm_importtype_new(&from, &name, declared_type(inner, import->kind, import->index));
    }
}

void wasm_module_exports(const wasm_module_t *module, wasm_exporttype_vec_t *out)
{
    const wasm_module *inner = shared_of(module)->module;
    wasm_exporttype_vec_new_uninitialized(out, inner->export_count);
    for (size_t i = 0; i < out->size; i++) {
        const wasm_export *export = &inner->exports[i];
        wasm_name_t name = copy_name(export->name);
        out->data[export->position] =
            wasm_exporttype_new(&name, declared_type(inner, export->kind, export->index));
    }
}

typedef struct {
    const wasm_store_t *store;
    const wasm_module *module;
    const wasm_extern_vec_t *imports;
    graft_wasi *wasi;
    bool traps_unknown;
} linker;

static bool resolve(void *context, const wasm_import *import, wasm_external *external)
{
    const linker *l = context;
    size_t position = (size_t)(import - l->module->imports);
    const wasm_ref_t *given =
        l->imports && position < l->imports->size ? HANDLE(l->imports->data[position]) : NULL;
    if (!given)
        return (l->wasi && wasi_resolve(l->wasi, import, external)) ||
               (l->traps_unknown && wasm_resolve_to_trap(import, external));
    bool fits = given->store == l->store && given->kind == extern_kinds[import->kind];
    *external = (wasm_external){fits ? import->kind : WASM_KIND_COUNT, .item = given->item};
    return true;
}

static wasm_outcome instantiate(wasm_store_t *store, const wasm_module_t *module, wasm_resolver *resolver,
                                void *context, wasm_instance **instance)
{
    if (!api_keep(store, release, wasm_module_share(module)))
        return WASM_REFUSED;
    wasm_outcome outcome =
        wasm_instantiate(store->inner, shared_of(module)->module, resolver, context, instance, &store->error);
    if (outcome == WASM_RETURNED)
        release_data(shared_of(module));
    return outcome;
}

wasm_instance_t *graft_wasm_instantiate(wasm_store_t *store, const wasm_module_t *module,
                                        const wasm_extern_vec_t *imports, graft_wasi *wasi,
                                        bool traps_unknown, wasm_trap_t **trap)
{
    linker l = {store, shared_of(module)->module, imports, wasi, traps_unknown};
    wasm_instance *inner = NULL;
    wasm_outcome outcome = WASM_REFUSED;
    if (!store->name && (store->name = strdup(shared_of(module)->name)))
        wasm_adapter_attach(store->inner, store->name);
    if (imports && imports->size > l.module->import_count)
        api_refuse(store, "%zu imports were given, but the module has %u", imports->size,
                   l.module->import_count);
    else
        outcome = instantiate(store, module, resolve, &l, &inner);
    wasm_instance_t *instance = outcome == WASM_RETURNED ? api_handle(store, KIND_INSTANCE, inner) : NULL;
    wasm_trap_t *failure =
        instance ? NULL : api_trap_for(store, outcome == WASM_RETURNED ? WASM_TRAP_NO_MEMORY : outcome);
    if (trap)
        *trap = failure;
    else
        wasm_trap_delete(failure);
    return instance;
}

wasm_instance_t *wasm_instance_new(wasm_store_t *store, const wasm_module_t *module,
                                   const wasm_extern_vec_t *imports, wasm_trap_t **trap)
{
    return graft_wasm_instantiate(store, module, imports, NULL, false, trap);
}

static wasm_extern_t *find_export(const wasm_instance_t *instance, wasm_bytes name)
{
    wasm_external external;
    return wasm_instance_export(ITEM(wasm_instance, instance), name, &external)
               ? api_handle(HANDLE(instance)->store, extern_kinds[external.kind], external.item)
               : NULL;
}

wasm_extern_t *graft_wasm_instance_export(const wasm_instance_t *instance, const char *name)
{
    return find_export(instance, (wasm_bytes){(const uint8_t *)name, (uint32_t)strlen(name)});
}

void wasm_instance_exports(const wasm_instance_t *instance, wasm_extern_vec_t *out)
{
    const wasm_module *module = ITEM(wasm_instance, instance)->module;
    wasm_extern_vec_new_uninitialized(out, module->export_count);
    for (size_t i = 0; i < out->size; i++)
        out->data[module->exports[i].position] = find_export(instance, module->exports[i].name);
}

/* Five bytes, so that a size can be written before it is known. */
static uint8_t *put_number(uint8_t *next, size_t number)
{
    for (int i = 0; i < 5; i++)
        *next++ = (uint8_t)((number >> 7 * i & 0x7f) | (i < 4 ? 0x80 : 0));
    return next;
}

static uint8_t type_code(const wasm_valtype_t *type)
{
    wasm_valkind_t kind = wasm_valtype_kind(type);
    return (uint8_t)(wasm_valkind_is_num(kind)
                         ? TYPE_I32 - kind
                         : WASM_FIRST_ABSTRACT_CODE +
                               (kind == WASM_FUNCREF ? ABSTRACT_FUNC : ABSTRACT_EXTERN));
}

static uint8_t *put_types(uint8_t *next, const wasm_valtype_vec_t *types)
{
    next = put_number(next, types->size);
    for (size_t i = 0; i < types->size; i++)
        *next++ = type_code(types->data[i]);
    return next;
}

/* The zeros that follow are the constant's. */
static uint8_t *put_global(uint8_t *next, const wasm_externtype_t *type)
{
    uint8_t code = *next++ = type_code(type->content);
    *next++ = type->mutability == WASM_VAR;
    if (code == TYPE_V128)
        *next++ = WASM_VECTOR_PREFIX;
    *next++ = code < TYPE_V128    ? WASM_REF_NULL
              : code == TYPE_V128 ? WASM_V128_CONST & 0xff
                                  : WASM_I32_CONST + TYPE_I32 - code;
    *next = code < TYPE_V128 ? code : 0;
    next += code < TYPE_V128 || code >= TYPE_I64 ? 1 : wasm_size_of(code);
    *next++ = WASM_END;
    return next;
}

/* Writes the module over zeros, and returns its end. */
static uint8_t *put_module(uint8_t *next, const wasm_externtype_t *type)
{
    static const uint8_t sections[] = {
        [WASM_EXTERN_FUNC] = 1, [WASM_EXTERN_TABLE] = 4, [WASM_EXTERN_MEMORY] = 5, [WASM_EXTERN_GLOBAL] = 6};
    static const uint8_t header[] = {0, 'a', 's', 'm', 1, 0, 0, 0}, import[] = {2, 5, 1, 0, 0, 0, 0};
    next = mempcpy(next, header, sizeof header);
    *next++ = sections[type->kind];
    uint8_t *size = next, *start = next += 5;
    *next++ = 1;
    if (type->kind == WASM_EXTERN_FUNC) {
        *next++ = 0x60;
        next = put_types(put_types(next, &type->parameters), &type->results);
    } else if (type->kind == WASM_EXTERN_GLOBAL) {
        next = put_global(next, type);
    } else {
        if (type->kind == WASM_EXTERN_TABLE)
            *next++ = type_code(type->content);
        bool has_maximum = type->limits.max != wasm_limits_max_default;
        *next++ = has_maximum;
        next = put_number(next, type->limits.min);
        next = has_maximum ? put_number(next, type->limits.max) : next;
    }
    put_number(size, (size_t)(next - start));
    return type->kind == WASM_EXTERN_FUNC ? mempcpy(next, import, sizeof import) : next;
}

static bool resolve_to_host(void *host, const wasm_import *import, wasm_external *external)
{
    (void)import;
    *external = *(const wasm_external *)host;
    return true;
}

void *api_define(wasm_store_t *store, const wasm_externtype_t *type, const wasm_external *host)
{
    uint8_t *bytes = calloc(1, 64 + type->parameters.size + type->results.size);
    wasm_module_t *module =
        bytes ? load(store, (wasm_file){bytes, (size_t)(put_module(bytes, type) - bytes)}, "") : NULL;
    wasm_instance *instance = NULL;
    bool succeeded =
        module && instantiate(store, module, resolve_to_host, (void *)host, &instance) == WASM_RETURNED;
    wasm_module_delete(module);
    if (!succeeded)
        return NULL;
    switch (type->kind) {
    case WASM_EXTERN_FUNC: return *instance->functions;
    case WASM_EXTERN_GLOBAL: return *instance->globals;
    case WASM_EXTERN_TABLE: return *instance->tables;
    default: return instance->memory;
    }
}
