/* Links WASI's calls into a module, and answers those about the process itself. */
#include "hosts/wasm/wasi/system.h"

#include "hosts/wasm/vm/linear_memory.h"
#include "hosts/wasm/vm/trap.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/random.h>

static bool is_ignored(int signal_number)
{
    struct sigaction action;
    return !sigaction(signal_number, NULL, &action) && action.sa_handler == SIG_IGN;
}

wasi_system *wasi_new(char *const *arguments, char *const *environment)
{
    wasi_system *system = calloc(1, sizeof *system);
    if (!system || !WASM_RESERVE(system->descriptors, 3)) {
        free(system);
        return NULL;
    }
    system->ignores_signals = is_ignored(SIGPIPE) && is_ignored(SIGXFSZ);
    system->arguments = arguments;
    system->environment = environment;
    for (int fd = 0; fd < 3; fd++) {
        /* A stream that is closed gets a stand-in, lest a folder take its number. */
        int flags = fcntl(fd, F_GETFL);
        int host = flags < 0 ? open("/dev/null", O_RDWR) : fd;
        system->descriptors.items[system->descriptors.count++] =
            (wasi_descriptor){.fd = host, .original_flags = flags, .is_shared = flags >= 0};
    }
    return system;
}

void wasi_free(wasi_system *system)
{
    if (!system)
        return;
    for (uint32_t number = 0; number < system->descriptors.count; number++)
        if (wasi_find(system, number))
            wasi_release(wasi_find(system, number));
    free(system->descriptors.items);
    free(system);
}

bool wasi_grant_folder(wasi_system *system, const char *host_path, const char *guest_name, bool is_read_only)
{
    char *name = strdup(guest_name);
    int fd = name ? open(host_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    bool is_granted = fd >= 0 && wasi_add(system, (wasi_descriptor){.fd = fd,
                                                                    .is_root = true,
                                                                    .is_read_only = is_read_only,
                                                                    .guest_name = name}) >= 0;
    if (!is_granted)
        free(name);
    return is_granted; /* NOLINT(clang-analyzer-unix.Malloc): the descriptor has the name */
}

uint8_t *wasi_memory(const wasi_call *call, uint32_t address, uint64_t size)
{
    if (!wasm_in_bounds(call->instance->memory, address, size) || !call->instance->memory->base)
        wasm_stop(call->instance->store, WASM_TRAP_MEMORY_BOUNDS);
    return call->instance->memory->base + address;
}

uint16_t wasi_error_number(int host_error)
{
    /* In the order of WASI's numbers. */
    static const int errors[] = {
        0,
        E2BIG,
        EACCES,
        EADDRINUSE,
        EADDRNOTAVAIL,
        EAFNOSUPPORT,
        EAGAIN,
        EALREADY,
        EBADF,
        EBADMSG,
        EBUSY,
        ECANCELED,
        ECHILD,
        ECONNABORTED,
        ECONNREFUSED,
        ECONNRESET,
        EDEADLK,
        EDESTADDRREQ,
        EDOM,
        EDQUOT,
        EEXIST,
        EFAULT,
        EFBIG,
        EHOSTUNREACH,
        EIDRM,
        EILSEQ,
        EINPROGRESS,
        EINTR,
        EINVAL,
        EIO,
        EISCONN,
        EISDIR,
        ELOOP,
        EMFILE,
        EMLINK,
        EMSGSIZE,
        EMULTIHOP,
        ENAMETOOLONG,
        ENETDOWN,
        ENETRESET,
        ENETUNREACH,
        ENFILE,
        ENOBUFS,
        ENODEV,
        ENOENT,
        ENOEXEC,
        ENOLCK,
        ENOLINK,
        ENOMEM,
        ENOMSG,
        ENOPROTOOPT,
        ENOSPC,
        ENOSYS,
        ENOTCONN,
        ENOTDIR,
        ENOTEMPTY,
        ENOTRECOVERABLE,
        ENOTSOCK,
        ENOTSUP,
        ENOTTY,
        ENXIO,
        EOVERFLOW,
        EOWNERDEAD,
        EPERM,
        EPIPE,
        EPROTO,
        EPROTONOSUPPORT,
        EPROTOTYPE,
        ERANGE,
        EROFS,
        ESPIPE,
        ESRCH,
        ESTALE,
        ETIMEDOUT,
        ETXTBSY,
        EXDEV,
        WASI_NOT_CAPABLE,
    };
    enum { WASI_EIO = 29 };
    for (size_t number = 0; number < sizeof errors / sizeof *errors; number++)
        if (errors[number] == host_error)
            return (uint16_t)number;
    return WASI_EIO;
}

static int give_sizes(const wasi_call *call, char *const *strings)
{
    uint32_t count = 0, size = 0;
    for (; strings[count]; count++)
        size += (uint32_t)strlen(strings[count]) + 1;
    wasi_give(call, 0, count, 4);
    return wasi_give(call, 1, size, 4);
}

static int give_strings(const wasi_call *call, char *const *strings)
{
    for (uint32_t pointer = WASI_I32(0), text = WASI_I32(1); *strings; strings++, pointer += 4) {
        uint32_t size = (uint32_t)strlen(*strings) + 1;
        wasi_put(wasi_memory(call, pointer, 4), text, 4);
        memcpy(wasi_memory(call, text, size), *strings, size);
        text += size;
    }
    return 0;
}

int wasi_args_sizes_get(const wasi_call *call)
{
    return give_sizes(call, call->system->arguments);
}

int wasi_args_get(const wasi_call *call)
{
    return give_strings(call, call->system->arguments);
}

int wasi_environ_sizes_get(const wasi_call *call)
{
    return give_sizes(call, call->system->environment);
}

int wasi_environ_get(const wasi_call *call)
{
    return give_strings(call, call->system->environment);
}

int wasi_proc_exit(const wasi_call *call)
{
    call->instance->store->exit_code = WASI_I32(0);
    wasm_stop(call->instance->store, WASM_EXITED);
}

/* A module may not signal the process. */
int wasi_proc_raise(const wasi_call *call)
{
    (void)call;
    return ENOTSUP;
}

int wasi_sched_yield(const wasi_call *call)
{
    (void)call;
    return wasi_status(sched_yield());
}

int wasi_random_get(const wasi_call *call)
{
    uint8_t *buffer = wasi_memory(call, WASI_I32(0), WASI_I32(1));
    for (uint32_t done = 0; done < WASI_I32(1);) {
        ssize_t size = getrandom(buffer + done, WASI_I32(1) - done, 0);
        if (size < 0 && errno != EINTR)
            return errno;
        done += size < 0 ? 0 : (uint32_t)size;
    }
    return 0;
}

static void dispatch(int (*answer)(const wasi_call *), uint32_t right, const wasm_function *function,
                     wasm_value *slots)
{
    const wasi_descriptor *descriptor = right ? wasi_find(function->data, slots->i32) : NULL;
    bool is_allowed = !descriptor || !(descriptor->given_up & right);
    slots->i32 = wasi_error_number(
        is_allowed ? answer(&(wasi_call){function->data, function->instance, slots}) : WASI_NOT_CAPABLE);
    wasm_poll(function->instance->store);
}

#define X(name, parameters, right)                                      \
    static void call_##name(wasm_function *function, wasm_value *slots) \
    {                                                                   \
        dispatch(wasi_##name, RIGHT_##right, function, slots);          \
    }
WASI_CALLS(X)
#undef X

static bool is_named(wasm_bytes name, const char *text)
{
    return name.size == strlen(text) && !memcmp(name.bytes, text, name.size);
}

bool wasi_resolve(void *system, const wasm_import *import, wasm_external *external)
{
#define X(name, parameters, right) {#name, parameters, call_##name},
    static const struct {
        const char *name, *parameters;
        wasm_host_call *host;
    } calls[] = {WASI_CALLS(X)};
#undef X
    for (size_t i = 0; i < sizeof calls / sizeof *calls && is_named(import->module, "wasi_snapshot_preview1");
         i++) {
        if (is_named(import->name, calls[i].name)) {
            *external = (wasm_external){WASM_KIND_FUNCTION, system, calls[i].host, calls[i].parameters,
                                        calls[i].host == call_proc_exit ? "" : "i"};
            return true;
        }
    }
    return false;
}
