/* The plugin knows it as one more fiber's stack. */
#include "hosts/php/runtime/deep_stack.h"

#include "hosts/php/vm/assembly.h"

#include <sys/mman.h>
#include <sys/resource.h>

#if defined __x86_64__ || defined __aarch64__

/* The plugin gives compiled code a thirty-second of a stack. Most of this is never more than addresses. */
#define RESERVED ((size_t)32 * DEEP_STACK_WINDOW)

#define LEAST_ROOM ((size_t)8 << 20)

static PER_THREAD char *lowest;
static PER_THREAD size_t room_below;
static PER_THREAD bool is_in_use, is_refused, has_bailed_out;

void call_on_stack_at(void (*work)(void), void (*runner)(void (*work)(void)), void *top);

#ifdef __x86_64__
ROUTINE("call_on_stack_at", ".cfi_startproc\n"
                            "endbr64\n"
                            "push %rbp\n.cfi_def_cfa_offset 16\n.cfi_offset %rbp, -16\n"
                            "mov %rsp, %rbp\n.cfi_def_cfa_register %rbp\n"
                            "mov %rdx, %rsp\n"
                            "call *%rsi\n"
                            "leave\n.cfi_def_cfa %rsp, 8\n"
                            "ret\n"
                            ".cfi_endproc\n");
#else
/* "hint 34" is a landing pad of branch target identification. */
ROUTINE("call_on_stack_at",
        ".cfi_startproc\n"
        "hint 34\n"
        "stp x29, x30, [sp, -16]!\n.cfi_def_cfa_offset 16\n.cfi_offset x29, -16\n.cfi_offset x30, -8\n"
        "mov x29, sp\n.cfi_def_cfa_register x29\n"
        "mov sp, x2\n"
        "blr x1\n"
        "mov sp, x29\n"
        "ldp x29, x30, [sp], 16\n.cfi_def_cfa sp, 0\n"
        "ret\n"
        ".cfi_endproc\n");
#endif

/* Below the window, PHP's own C gets as much as the process's stack may have. */
static size_t room_for_php(void)
{
    struct rlimit limit = {LEAST_ROOM, 0};
    getrlimit(RLIMIT_STACK, &limit);
    return ZEND_MM_ALIGNED_SIZE_EX(MIN(MAX(limit.rlim_cur, LEAST_ROOM), RESERVED / 2), 1 << 20);
}

static bool is_limited(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

/* Where address space is rationed, the program may need all of it. */
static bool make(void)
{
    if (is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA))
        return false;
    room_below = room_for_php();
    size_t usable = DEEP_STACK_WINDOW + room_below;
    char *made =
        mmap(NULL, RESERVED, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (made == MAP_FAILED)
        return false;
    if (mprotect(made + RESERVED - usable, usable, PROT_READ | PROT_WRITE) != 0) {
        munmap(made, RESERVED);
        return false;
    }
    graft->bound_stack(engine, made, made, RESERVED);
    lowest = made;
    return true;
}

/* AddressSanitizer must know the stack in order to follow a fatal error's jump. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#define SANITIZER(function, ...) __sanitizer_##function(__VA_ARGS__)
#else
#define SANITIZER(function, ...) (void)0
#endif

/* A fatal error must not jump from one stack to another. */
static void run_to_the_end(void (*work)(void))
{
    __attribute__((unused)) const void *left;
    __attribute__((unused)) size_t left_size;
    SANITIZER(finish_switch_fiber, NULL, &left, &left_size);
    zend_try
    {
        work();
    }
    zend_catch
    {
        has_bailed_out = true;
    }
    zend_end_try();
    SANITIZER(start_switch_fiber, NULL, left, left_size);
}

/* An extension's coroutines switch stacks unannounced. The plugin gives code on those its smallest window. */
static bool is_on_own_stack(void)
{
    return EG(current_fiber_context) == EG(main_fiber_context) && stack_limit[1] > 4 * LARGEST_FRAME;
}

bool deep_stack_run(void (*work)(void))
{
    if (is_in_use || is_refused || !host_is_active || !is_on_own_stack() ||
        (!lowest && (is_refused = !make())))
        return false;
    char *top = lowest + RESERVED;
#ifdef ZEND_CHECK_STACK_LIMIT
    char *base = EG(stack_base), *limit = EG(stack_limit);
    size_t room = MIN((size_t)((char *)__builtin_frame_address(0) - limit), room_below - room_below / 32);
    EG(stack_base) = top;
    EG(stack_limit) = limit ? top - DEEP_STACK_WINDOW - room : NULL;
#endif
    is_in_use = true;
    graft->switch_stack(engine, lowest);
    __attribute__((unused)) void *kept;
    SANITIZER(start_switch_fiber, &kept, top - DEEP_STACK_WINDOW - room_below,
              DEEP_STACK_WINDOW + room_below);
    call_on_stack_at(work, run_to_the_end, top);
    SANITIZER(finish_switch_fiber, kept, NULL, NULL);
    /* After a fatal error this also drops the window, for the frames are gone. */
    if (has_bailed_out)
        graft->leave(engine, top);
    graft->switch_stack(engine, NULL);
    is_in_use = false;
#ifdef ZEND_CHECK_STACK_LIMIT
    EG(stack_base) = base;
    EG(stack_limit) = limit;
#endif
    if (has_bailed_out) {
        has_bailed_out = false;
        zend_bailout();
    }
    return true;
}

const void *deep_stack_name(void)
{
    return is_in_use ? lowest : NULL;
}

void deep_stack_end_request(void)
{
    if (lowest) {
        graft->drop_stack(engine, lowest);
        munmap(lowest, RESERVED);
    }
    lowest = NULL;
    is_refused = false;
}

#else

bool deep_stack_run(void (*work)(void))
{
    (void)work;
    return false;
}

const void *deep_stack_name(void)
{
    return NULL;
}

void deep_stack_end_request(void)
{
}

#endif
