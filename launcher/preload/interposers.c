/* Takes the place of lua_newstate and luaL_newstate. Both are needed, since a library may bind the call from
 * one to the other internally.
 *
 * Debian gives each Lua's symbols a version, which says what Lua a call is for. Without one only the caller
 * does, and a tail call leaves no trace of that. So each object's references are moved to a gate of its own,
 * as soon as they are bound. */
#include "launcher/preload/states.h"
#include <pthread.h>

/* Enough for sixteen objects at a time that import both functions. */
#define EIGHT_GATES(X, high) \
    X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7)
#define EACH_GATE(X) EIGHT_GATES(X, 00) EIGHT_GATES(X, 01) EIGHT_GATES(X, 02) EIGHT_GATES(X, 03)
enum { GATES = 040 };

typedef struct gate {
    interposer self;
    const void *importer; /* An address in it. */
} gate;

static gate gates[GATES];

#define DEFINE_GATE(number)                                                                   \
    static lua_State *gate_##number(void *allocator, void *data, unsigned seed)               \
    {                                                                                         \
        return new_state(&gates[number].self, gates[number].importer, allocator, data, seed); \
    }
EACH_GATE(DEFINE_GATE)

static bool is_in_use(const gate *one)
{
    loaded_object importer;
    return object_at(one->importer, &importer) && imports_function(&importer, one->self.function);
}

/* NULL unless the object was bound to that interposer until now. */
static const gate *move_to_gate(const loaded_object *object, const interposer *shared)
{
#define NAME_GATE(number) gate_##number,
    static constructor *const functions[GATES] = {EACH_GATE(NAME_GATE)};
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!imports_function(object, shared->function))
        return NULL;
    pthread_mutex_lock(&lock);
    int vacant = 0;
    while (vacant < GATES && is_in_use(&gates[vacant]))
        vacant++;
    if (vacant < GATES)
        gates[vacant] = (gate){{functions[vacant], shared->name, NULL}, start_of_object(object)};
    bool is_moved = vacant < GATES && rebind_imports(object, shared->function, functions[vacant]);
    pthread_mutex_unlock(&lock);
    return is_moved ? &gates[vacant] : NULL;
}

/* An object that still has no gate was bound lazily, by this very call. */
static lua_State *enter(const interposer *called, const void *origin, void *allocator, void *data,
                        unsigned seed)
{
    loaded_object object;
    const gate *callers = NULL;
    for (size_t number = 0; !called->version && object_numbered(number, &object); number++) {
        const gate *moved = move_to_gate(&object, called);
        if (moved && (!callers || object_holds(&object, origin)))
            callers = moved;
    }
    return callers ? new_state(&callers->self, callers->importer, allocator, data, seed)
                   : new_state(called, origin, allocator, data, seed);
}

/* None is a default version, which keeps them from a program that asks dlsym whether it has a Lua. */
#define INTERPOSE(name, suffix, node, version)                                               \
    EXPORTED constructor interpose_##name##_##suffix;                                        \
    static const interposer name##_##suffix = {interpose_##name##_##suffix, #name, version}; \
    lua_State *interpose_##name##_##suffix(void *allocator, void *data, unsigned seed)       \
    {                                                                                        \
        return enter(&name##_##suffix, __builtin_return_address(0), allocator, data, seed);  \
    }                                                                                        \
    __asm__(".symver interpose_" #name "_" #suffix ", " #name "@" node);
#define INTERPOSE_BOTH(suffix, node, version) \
    INTERPOSE(lua_newstate, suffix, node, version) INTERPOSE(luaL_newstate, suffix, node, version)

INTERPOSE_BOTH(plain, "UNVERSIONED", NULL)
INTERPOSE_BOTH(51, "LUA_5.1", "LUA_5.1")
INTERPOSE_BOTH(52, "LUA_5.2", "LUA_5.2")
INTERPOSE_BOTH(53, "LUA_5.3", "LUA_5.3")
INTERPOSE_BOTH(54, "LUA_5.4", "LUA_5.4")
INTERPOSE_BOTH(55, "LUA_5.5", "LUA_5.5")

/* The C library's start-up code in each object calls this hook for profilers, after the loader has bound the
 * object and before any code of the object's own. */
EXPORTED void __gmon_start__(void)
{
    loaded_object object;
    if (object_at(__builtin_return_address(0), &object)) {
        move_to_gate(&object, &lua_newstate_plain);
        move_to_gate(&object, &luaL_newstate_plain);
    }
}
