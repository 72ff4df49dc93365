/* Writes the stubs. The mapping has a page for the countdown, then a jump to `when_due`, then the stubs. */
#include "hosts/php/vm/near_stubs.h"

#include "hosts/php/vm/assembly.h"

#include <sys/mman.h>

#define DATA_SIZE 4096

static size_t code_size(uint32_t count)
{
    return ZEND_MM_ALIGNED_SIZE_EX((size_t)(count + 1) * NEAR_STUB_SIZE, DATA_SIZE);
}

void near_stubs_free(near_stubs *old)
{
    if (old->count)
        munmap(old->memory, DATA_SIZE + code_size(old->count));
    *old = (near_stubs){0};
}

#if HAS_HYBRID_VM && defined __x86_64__

/* The VM does not say how many handlers it has, but this one comes at or near the end. */
static uint32_t count_handlers(void)
{
    zend_op late[2] = {{.opcode = ZEND_FE_FETCH_R, .op1_type = IS_VAR, .op2_type = IS_CV}};
    zend_vm_set_opcode_handler_ex(late, MAY_BE_ARRAY, 0, 0);
    zend_serialize_opcode_handler(late);
    return (uint32_t)(uintptr_t)late->handler + 1;
}

/* Sets the displacement that ends at `end`, if it reaches. */
static bool aim(char *end, const void *target)
{
    intptr_t distance = (intptr_t)target - (intptr_t)end;
    int32_t displacement = (int32_t)distance;
    memcpy(end - sizeof displacement, &displacement, sizeof displacement);
    return displacement == distance;
}

/* Returns the instruction's end, or NULL if it does not reach. */
static char *write_decrement(char *at, const int32_t *countdown)
{
#ifdef ZTS
    static const uint8_t decrement[] = {0x64, 0xff, 0x0c, 0x25}; /* decl %fs:offset */
    int32_t offset = (int32_t)((intptr_t)countdown - (intptr_t)__builtin_thread_pointer());
    return mempcpy(mempcpy(at, decrement, sizeof decrement), &offset, sizeof offset);
#else
    static const uint8_t decrement[] = {0xff, 0x0d, 0, 0, 0, 0}; /* decl countdown(%rip) */
    char *end = mempcpy(at, decrement, sizeof decrement);
    return aim(end, countdown) ? end : NULL;
#endif
}

static bool write_stubs(char *code, uint32_t count, const int32_t *countdown, const void *when_due)
{
    static const uint8_t far_jump[] = {0xff, 0x25, 0, 0, 0, 0}; /* jmp *0(%rip) */
    static const uint8_t landing[] = {0xf3, 0x0f, 0x1e, 0xfa};  /* endbr64 */
    static const uint8_t jumps[] = {
        0x0f, 0x89, 0, 0, 0, 0, /* jns handler */
        0xe9, 0,    0, 0, 0     /* jmp far_jump */
    };
    memcpy(code, far_jump, sizeof far_jump);
    memcpy(code + sizeof far_jump, &when_due, sizeof when_due);
    for (uintptr_t serial = 0; serial < count; serial++) {
        char *at = write_decrement(mempcpy(code + (serial + 1) * NEAR_STUB_SIZE, landing, sizeof landing),
                                   countdown);
        if (!at)
            return false;
        memcpy(at, jumps, sizeof jumps);
        zend_op numbered = {.handler = (void *)serial};
        zend_deserialize_opcode_handler(&numbered);
        if (!aim(at + 6, (const void *)numbered.handler) || !aim(at + 11, code))
            return false;
    }
    return true;
}

void near_stubs_make(near_stubs *made, uintptr_t vm_start, const int32_t *threads_countdown,
                     const void *when_due)
{
    uint32_t count = count_handlers();
    size_t size = DATA_SIZE + code_size(count);
    char *data = mmap((void *)(vm_start - size), size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (data == MAP_FAILED)
        return;
    char *code = data + DATA_SIZE;

#ifdef ZTS
    int32_t *own_countdown = NULL;
#else
    int32_t *own_countdown = (int32_t *)data;
#endif

    if (write_stubs(code, count, own_countdown ? own_countdown : threads_countdown, when_due) &&
        mprotect(code, code_size(count), PROT_READ | PROT_EXEC) == 0)
        *made = (near_stubs){code + NEAR_STUB_SIZE, count, own_countdown, data};
    else
        munmap(data, size);
}

#else

void near_stubs_make(near_stubs *made, uintptr_t vm_start, const int32_t *threads_countdown,
                     const void *when_due)
{
    (void)made, (void)threads_countdown, (void)vm_start, (void)when_due;
}

#endif
