/* Uses the library as a program would: embedder MODULE.wasm, with the module of library.sh. */
#include "hosts/wasm/include/graft_wasm.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

enum { THREADS = 4, HOT = 20000, PAGE = 65536 };

typedef struct {
    wasm_store_t *store;
    wasm_instance_t *instance;
} guest;

static wasm_engine_t *engine;
static wasm_shared_module_t *shared;
static atomic_int finalized;
static char *own_page;

_Noreturn static void fail(const char *what, int line)
{
    fprintf(stderr, "line %d: %s\n", line, what);
    exit(1);
}

/* Each export takes one value and returns one. */
static wasm_trap_t *call(const guest *g, const char *name, wasm_val_t argument, wasm_val_t *result)
{
    wasm_extern_t *item = graft_wasm_instance_export(g->instance, name);
    wasm_trap_t *trap = wasm_func_call(wasm_extern_as_func(item), &(wasm_val_vec_t){1, &argument},
                                       &(wasm_val_vec_t){1, result});
    wasm_extern_delete(item);
    return trap;
}

static int32_t answer(const guest *g, const char *name, int32_t argument)
{
    wasm_val_t result;
    CHECK(!call(g, name, (wasm_val_t)WASM_I32_VAL(argument), &result));
    return result.of.i32;
}

static bool traps(const guest *g, const char *name, wasm_val_t argument, const char *text)
{
    wasm_val_t result;
    wasm_message_t message;
    wasm_trap_t *trap = call(g, name, argument, &result);
    CHECK(trap);
    wasm_trap_message(trap, &message);
    bool matches = strstr(message.data, text);
    wasm_name_delete(&message);
    wasm_trap_delete(trap);
    return matches;
}
#define TRAPS(g, name, argument, text) traps(g, name, (wasm_val_t)WASM_I32_VAL(argument), text)

/* "down" calls this until its argument is 0. For a few arguments it does something else. */
static wasm_trap_t *call_back(void *g, const wasm_val_vec_t *arguments, wasm_val_vec_t *results)
{
    switch (arguments->data->of.i32) {
    case -1: return wasm_trap_new(((guest *)g)->store, &(wasm_message_t){sizeof "declined", "declined"});
    case -2: results->data->of.i32 = TRAPS(g, "peek", PAGE, "out of bounds"); return NULL;
    case -3: results->data->of.i32 = *(volatile unsigned char *)own_page; return NULL;
    default: return call(g, "down", *arguments->data, results->data);
    }
}

static void open_guest(guest *g)
{
    g->store = wasm_store_new(engine);
    wasm_module_t *module = wasm_module_obtain(g->store, shared);
    wasm_functype_t *type = wasm_functype_new_1_1(wasm_valtype_new_i32(), wasm_valtype_new_i32());
    wasm_extern_t *import = wasm_func_as_extern(wasm_func_new_with_env(g->store, type, call_back, g, NULL));
    g->instance = graft_wasm_instantiate(g->store, module, &(wasm_extern_vec_t){1, &import},
                                         graft_wasi_new(g->store, NULL, NULL), false, NULL);
    CHECK(g->instance);
    wasm_extern_delete(import);
    wasm_functype_delete(type);
    wasm_module_delete(module);
}

static void close_guest(const guest *g)
{
    wasm_store_delete(g->store);
    wasm_instance_delete(g->instance);
}

static void *survive_traps(void *unused)
{
    guest g;
    open_guest(&g);
    for (int i = 0; i < HOT; i++)
        CHECK(answer(&g, "peek", 0) == 7 && answer(&g, "down", 3) == 3);
    CHECK(TRAPS(&g, "peek", PAGE, "out of bounds memory access"));
    CHECK(TRAPS(&g, "down", 100000000, "call stack exhausted"));
    CHECK(TRAPS(&g, "host", -1, "declined"));
    /* Unoptimised, a callback takes over 5 KB, and the smallest thread has about 70 to give. */
    CHECK(answer(&g, "host", -2) == 1 && answer(&g, "down", 5) == 5);
    CHECK(traps(&g, "peek", (wasm_val_t)WASM_F64_VAL(1), "not of type i32"));
    close_guest(&g);
    return unused;
}

static void check_threads(void)
{
    pthread_t threads[THREADS];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    for (int i = 0; i < THREADS; i++) {
        pthread_attr_setstacksize(&attributes, (size_t)(128 << 10) << 2 * i);
        CHECK(!pthread_create(&threads[i], &attributes, survive_traps, NULL));
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void *interrupt_soon(void *store)
{
    usleep(50000);
    CHECK(graft_wasm_store_interrupt(store));
    return NULL;
}

static void check_interrupt(const guest *g, const char *name)
{
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, interrupt_soon, g->store));
    CHECK(TRAPS(g, name, 0, "interrupt"));
    pthread_join(thread, NULL);
    CHECK(answer(g, "down", 5) == 5);
}

static void count_finalized(void *unused)
{
    (void)unused;
    finalized++;
}

/* The module keeps the last reference that it was given. */
static void check_references(const guest *g)
{
    wasm_val_t before, object;
    for (int i = 0; i < 3; i++) {
        wasm_ref_t *foreign = wasm_foreign_as_ref(wasm_foreign_new(g->store));
        wasm_ref_set_host_info_with_finalizer(foreign, &before, count_finalized);
        CHECK(!call(g, "keep", (wasm_val_t)WASM_REF_VAL(foreign), &before));
        CHECK(!i || wasm_ref_get_host_info(before.of.ref) == &before);
        wasm_val_delete(&before);
        wasm_ref_delete(foreign);
    }
    CHECK(!call(g, "box", (wasm_val_t)WASM_I32_VAL(42), &object));
    answer(g, "churn", 20000);
    CHECK(finalized == 2);
    CHECK(!call(g, "unbox", object, &before) && before.of.i32 == 42);
    wasm_val_delete(&object);
}

static void check_closed_pipe(const guest *g)
{
    enum { WASI_EPIPE = 64 };
    int ends[2], output = dup(STDOUT_FILENO);
    CHECK(!pipe(ends) && !close(ends[0]) && dup2(ends[1], STDOUT_FILENO) >= 0);
    CHECK(answer(g, "write", 0) == WASI_EPIPE && dup2(output, STDOUT_FILENO) >= 0);
}

static void open_own_page(int number)
{
    (void)number;
    mprotect(own_page, PAGE, PROT_READ); /* NOLINT(bugprone-signal-handler): it is one system call */
}

static struct sigaction before_later;

static void pass_fault_on(int number, siginfo_t *information, void *context)
{
    before_later.sa_sigaction(number, information, context);
}

/* As a crash reporter's would, this handler runs with all signals blocked. */
static void check_later_handler(const guest *g)
{
    struct sigaction later = {.sa_sigaction = pass_fault_on, .sa_flags = SA_SIGINFO};
    sigset_t blocked;
    sigfillset(&later.sa_mask);
    CHECK(!sigaction(SIGSEGV, &later, &before_later));
    for (int i = 0; i < HOT; i++)
        CHECK(answer(g, "peek", 0) == 7);
    for (int i = 0; i < 3; i++)
        CHECK(TRAPS(g, "peek", PAGE, "out of bounds memory access"));
    CHECK(!pthread_sigmask(SIG_BLOCK, NULL, &blocked) && !sigismember(&blocked, SIGTERM));
}

int main(int count, char **words)
{
    guest g;
    CHECK(count == 2 && !sigaction(SIGSEGV, &(struct sigaction){.sa_handler = open_own_page}, NULL));
    signal(SIGPIPE, SIG_DFL);
    own_page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    wasm_config_t *config = wasm_config_new();
    graft_wasm_config_set_interruptible(config, true);
    engine = wasm_engine_new_with_config(config);
    wasm_store_t *store = wasm_store_new(engine);
    CHECK(!wasm_module_new(store, &(wasm_byte_vec_t){4, "\0asm"}) &&
          strstr(graft_wasm_store_error(store), "offset"));
    wasm_module_t *module = graft_wasm_module_open(store, words[1]);
    CHECK(module && !wasm_instance_new(store, module, NULL, NULL) &&
          strstr(graft_wasm_store_error(store), "unknown import"));
    shared = wasm_module_share(module);
    wasm_module_delete(module);
    wasm_store_delete(store);

    open_guest(&g);
    CHECK(answer(&g, "host", -3) == 0); /* The program's own fault goes to its own handler, and ours stays. */
    check_threads();
    check_interrupt(&g, "spin");
    check_interrupt(&g, "sleep");
    check_references(&g);
    check_closed_pipe(&g);
    check_later_handler(&g);
    close_guest(&g);
    CHECK(finalized == 3);
    wasm_shared_module_delete(shared);
    wasm_engine_delete(engine);
    puts("done");
    return 0;
}
