/* lua.c runs everything in one protected call of a function of its own, to which it passes argc and argv.
 * Then it closes the state, and returns from main(). */
#include "hosts/lua/attach/standalone.h"
#include "hosts/lua/runtime/access.h"
#include "hosts/lua/runtime/heap.h"
#include <dlfcn.h>
#include <errno.h>
#include <sys/resource.h>

enum { LEAST_ABANDONED_BYTES = 1 << 20, WIDEST_WINDOW = 16 << 20 };

static const lua_State *standalone;
/* Not so where a larger program has made lua.c's main() one of its commands. */
static bool is_whole_process;
/* A leak checker finds them here. */
static vm_object *volatile abandoned;

bool is_in_interpreter(const void *address)
{
    Dl_info found, lua;
    return dladdr(address, &found) && dladdr((const void *)lua_sethook, &lua) &&
           found.dli_fbase == lua.dli_fbase;
}

static bool is_interpreters_function(const vm_value *value)
{
    return value->tag == TAG_C_FUNCTION && is_in_interpreter((const void *)value->as.function);
}

/* Any other state is a module's, and does not start in a function of the interpreter's own. */
bool is_standalone(const lua_State *L)
{
    if (standalone || !this_build.is_interpreter)
        return L == standalone;
    const vm_value *first = L->call == &L->base_call ? NULL : L->base_call.next->function;
    if (!first || !is_interpreters_function(first))
        return false;
    is_whole_process = first[1].tag == TAG_INTEGER && first[2].tag == TAG_LIGHT_USERDATA &&
                       *(char **)first[2].as.pointer == program_invocation_name;
    standalone = L;
    return true;
}

/* The program's name lies on the main stack, below at most a quarter of it that holds the other arguments
 * and the environment. Where address space is rationed, that stack may be unable to grow. */
void widen_closed_window(attachment *self)
{
    struct rlimit stack, space;
    if (self->base.closed_window[1] || !is_standalone(self->base.main_thread) || !is_whole_process ||
        getrlimit(RLIMIT_STACK, &stack) != 0 || getrlimit(RLIMIT_AS, &space) != 0 ||
        space.rlim_cur != RLIM_INFINITY)
        return;
    uintptr_t span = stack.rlim_cur / 2 < WIDEST_WINDOW ? (uintptr_t)(stack.rlim_cur / 2) : WIDEST_WINDOW;
    self->base.closed_window[0] = (uintptr_t)program_invocation_name - span;
    self->base.closed_window[1] = span;
}

/* Other finalizers could make the collector run, or search its list. */
static bool has_only_own_finalizers_left(const vm_global *global)
{
    for (vm_object *object = global->awaiting_finalizers; object; object = object->next) {
        vm_value waiting;
        set_object(&waiting, object);
        const vm_value *finalizer = find_handler(global, metatable_of(global, &waiting), EVENT_GC);
        if (finalizer && !is_interpreters_function(finalizer))
            return false;
    }
    return true;
}

/* The objects stay as they are, but leave the list by which Lua frees them. Since 5.5 a module may be waiting
 * to hear that a string of its own is freed. */
bool abandon_objects(const attachment *self)
{
    vm_global *global = self->base.global;
    if (self->base.main_thread != standalone)
        return false;
    standalone = NULL;
    if (LONG_STRINGS_ARE_INDIRECT || !is_whole_process || abandoned || !has_block_cache(global) ||
        heap_bytes(global) < LEAST_ABANDONED_BYTES || !has_only_own_finalizers_left(global))
        return false;
    abandoned = global->objects;
    global->objects = LUA_VERSION_NUM == 503 ? NULL : (vm_object *)self->base.main_thread;
    return true;
}
