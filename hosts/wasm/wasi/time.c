/* The WASI calls that read clocks and wait. */
#include "hosts/wasm/vm/trap.h"
#include "hosts/wasm/wasi/system.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <time.h>

enum { EVENT_CLOCK, EVENT_READ, EVENT_WRITE };
enum { SUBSCRIPTION_SIZE = 48, EVENT_SIZE = 32, ABSOLUTE_TIME = 1, HANG_UP = 1 };

static int ask_clock(int (*ask)(clockid_t, struct timespec *), uint64_t id, uint64_t *nanoseconds)
{
    static const clockid_t clocks[] = {CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_PROCESS_CPUTIME_ID,
                                       CLOCK_THREAD_CPUTIME_ID};
    struct timespec time = {0};
    int error = id < sizeof clocks / sizeof *clocks ? wasi_status(ask(clocks[id], &time)) : EINVAL;
    *nanoseconds = wasi_timestamp(time);
    return error;
}

int wasi_clock_res_get(const wasi_call *call)
{
    uint64_t resolution;
    int error = ask_clock(clock_getres, WASI_I32(0), &resolution);
    return error ? error : wasi_give(call, 1, resolution, 8);
}

int wasi_clock_time_get(const wasi_call *call)
{
    uint64_t now;
    int error = ask_clock(clock_gettime, WASI_I32(0), &now);
    return error ? error : wasi_give(call, 2, now, 8);
}

typedef struct {
    uint64_t user_data, delay; /* the delay is UINT64_MAX for a descriptor */
    uint8_t type;
    int error;
} subscription;

static subscription subscribe(const wasi_call *call, const uint8_t *record, struct pollfd *watched)
{
    subscription wanted = {wasi_get(record, 8), UINT64_MAX, record[8], 0};
    uint32_t subject = (uint32_t)wasi_get(record + 16, 4);
    *watched = (struct pollfd){.fd = -1};
    if (wanted.type == EVENT_CLOCK) {
        uint64_t now, time = wasi_get(record + 24, 8);
        wanted.error = ask_clock(clock_gettime, subject, &now);
        wanted.delay = !(record[40] & ABSOLUTE_TIME) ? time : time > now ? time - now : 0;
    } else if (wanted.type > EVENT_WRITE || !wasi_find(call->system, subject)) {
        wanted.error = wanted.type > EVENT_WRITE ? EINVAL : EBADF;
    } else {
        *watched = (struct pollfd){wasi_find(call->system, subject)->fd,
                                   wanted.type == EVENT_READ ? POLLIN : POLLOUT, 0};
    }
    if (wanted.error)
        wanted.delay = 0;
    return wanted;
}

/* Waits for a descriptor or for the delay to pass, and gives the time that went by. */
static int wait_for(const wasi_call *call, struct pollfd *watched, uint32_t count, uint64_t delay,
                    uint64_t *elapsed)
{
    enum { LONGEST_WAIT = 20000000 }; /* in nanoseconds, between two looks for an interrupt */
    const wasm_store *store = call->instance->store;
    uint64_t start, now;
    ask_clock(clock_gettime, 1, &start);
    for (*elapsed = 0;;) {
        uint64_t left = delay - *elapsed;
        if (store->is_interrupted)
            return EINTR;
        struct timespec timeout =
            wasi_timespec(store->limits.is_interruptible && left > LONGEST_WAIT ? LONGEST_WAIT : left);
        int ready = ppoll(watched, count, &timeout, NULL);
        if (ready < 0 && !wasi_should_retry(call))
            return errno;
        ask_clock(clock_gettime, 1, &now);
        *elapsed = now - start;
        if (ready > 0 || *elapsed >= delay)
            return 0;
    }
}

void wasi_await_input(const wasi_call *call, int fd)
{
    uint64_t elapsed;
    if (call->instance->store->limits.is_interruptible && !(fcntl(fd, F_GETFL) & O_NONBLOCK))
        wait_for(call, &(struct pollfd){fd, POLLIN, 0}, 1, UINT64_MAX, &elapsed);
    wasm_poll(call->instance->store);
}

static void write_event(uint8_t *event, const subscription *wanted, const struct pollfd *watched)
{
    int available = 0;
    if (watched->revents & POLLIN && ioctl(watched->fd, FIONREAD, &available))
        available = 0;
    memset(event, 0, EVENT_SIZE);
    wasi_put(event, wanted->user_data, 8);
    wasi_put(event + 8, wasi_error_number(watched->revents & POLLERR ? EIO : wanted->error), 2);
    event[10] = wanted->type;
    wasi_put(event + 16, (uint64_t)available, 8);
    event[24] = watched->revents & POLLHUP ? HANG_UP : 0;
}

int wasi_poll_oneoff(const wasi_call *call)
{
    uint32_t count = WASI_I32(2), fired = 0;
    const uint8_t *records = wasi_memory(call, WASI_I32(0), (uint64_t)count * SUBSCRIPTION_SIZE);
    uint8_t *events = wasi_memory(call, WASI_I32(1), (uint64_t)count * EVENT_SIZE);
    if (!count)
        return EINVAL;
    subscription *wanted = calloc(count, sizeof *wanted + sizeof(struct pollfd));
    if (!wanted)
        return ENOMEM;
    struct pollfd *watched = (struct pollfd *)(wanted + count);
    uint64_t delay = UINT64_MAX, elapsed;
    for (uint32_t i = 0; i < count; i++) {
        wanted[i] = subscribe(call, records + (size_t)i * SUBSCRIPTION_SIZE, &watched[i]);
        delay = wanted[i].delay < delay ? wanted[i].delay : delay;
    }
    int error = wait_for(call, watched, count, delay, &elapsed);
    for (uint32_t i = 0; i < count && !error; i++)
        if (watched[i].revents || wanted[i].delay <= elapsed)
            write_event(events + (size_t)fired++ * EVENT_SIZE, &wanted[i], &watched[i]);
    free(wanted);
    return error ? error : wasi_give(call, 3, fired, 4);
}
