/* Puts a gate in front of each Lua's lua_newstate and luaL_newstate. Both are needed, since a library may
 * bind the call from one to the other internally.
 *
 * One exported function could not stand in for those of several Luas: a tail call leaves no trace of who made
 * it. So the loader goes on choosing, and each Lua's own symbols are made to lead to gates of its own. A gate
 * knows the one function that it passes on to, and a Lua that is missed merely runs without Graft. */
#include "graft_loader.h"
#include "launcher/explain.h"
#include "launcher/preload/bindings.h"
#include "launcher/preload/states.h"
#include <pthread.h>

/* Enough for eight Luas at a time. */
#define EIGHT_GATES(X, high) \
    X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7)
#define EACH_GATE(X) EIGHT_GATES(X, 00) EIGHT_GATES(X, 01)
enum { GATES = 020 };

static const char *const names[] = {"lua_newstate", "luaL_newstate"};

static struct {
    constructor *original;
    const char *name;
} gates[GATES];

#define DEFINE_GATE(number)                                                                           \
    static lua_State *gate_##number(void *allocator, void *data, unsigned seed)                       \
    {                                                                                                 \
        return new_state(gates[number].original, __builtin_return_address(0), allocator, data, seed); \
    }
EACH_GATE(DEFINE_GATE)

#define NAME_GATE(number) gate_##number,
static constructor *const entrances[GATES] = {EACH_GATE(NAME_GATE)};

static bool is_in_use(int gate)
{
    loaded_object lua;
    return object_at(gates[gate].original, &lua) && definition_in(&lua, gates[gate].name) == entrances[gate];
}

/* The function, if the object is a shared Lua and has no gate for it. Another library may only wrap it. */
static constructor *ungated(const loaded_object *object, const char *name)
{
    void *function = *object->dlpi_name ? definition_in(object, name) : NULL;
    return function && object_holds(object, function) && definition_in(object, "lua_gettop") ? function
                                                                                             : NULL;
}

static void put_gate(const loaded_object *lua, const char *name, constructor *original)
{
    int vacant = 0;
    while (vacant < GATES && is_in_use(vacant))
        vacant++;
    if (vacant == GATES)
        return;
    gates[vacant].original = original;
    gates[vacant].name = name;
    if (redefine(lua, name, entrances[vacant]))
        rebind_references(name, original, entrances[vacant]);
}

static void gate_new_luas(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static unsigned long long generation;
    pthread_mutex_lock(&lock);
    loaded_object object;
    unsigned long long before = generation;
    generation = load_generation();
    for (size_t number = 1; generation != before && object_numbered(number, &object); number++)
        for (size_t index = 0; index < sizeof names / sizeof *names; index++)
            if (ungated(&object, names[index]))
                put_gate(&object, names[index], ungated(&object, names[index]));
    pthread_mutex_unlock(&lock);
}

/* The C library's start-up code in each object calls this hook for profilers, after the loader has bound all
 * that it loads together, and before any code of the object's own. */
EXPORTED void __gmon_start__(void)
{
    if (!graft_is_switched_off())
        gate_new_luas();
}

static void (*programs_hook)(void);

static void start_profiled_object(void)
{
    programs_hook();
    gate_new_luas();
}

/* A program that was built for profiling has that hook itself, and comes first. */
__attribute__((constructor)) static void gate_first_luas(void)
{
    loaded_object program;
    if (graft_is_switched_off())
        return;
    if (object_numbered(0, &program) && (programs_hook = definition_in(&program, "__gmon_start__")))
        redefine(&program, "__gmon_start__", start_profiled_object);
    gate_new_luas();
}

__attribute__((destructor)) static void tell_of_missed_lua(void)
{
    loaded_object object;
    for (size_t number = 1; !graft_is_switched_off() && object_numbered(number, &object); number++) {
        if (ungated(&object, names[0])) {
            explain("could not attach to %s: it has no start-up code, is read-only for good, or came after "
                    "eight other Luas",
                    object.dlpi_name);
            return;
        }
    }
}

/* A server may make its first state only inside its new root, where Graft's files are out of reach. So each
 * Lua that is loaded by now gets a state, which loads the module and the plugin. */
EXPORTED int chroot(const char *path)
{
    for (int gate = 0; gate < GATES; gate++)
        if (gates[gate].name == names[1] && is_in_use(gate))
            try_out(gates[gate].original);
    return ((int (*)(const char *))dlsym(RTLD_NEXT, "chroot"))(path);
}
