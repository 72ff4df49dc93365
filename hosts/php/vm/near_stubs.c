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
        munmap(old->countdown, DATA_SIZE + code_size(old->count));
    old->count = 0;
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

static bool write_stubs(char *code, uint32_t count, const int32_t *countdown, const void *when_due)
{
    static const uint8_t far_jump[] = {0xff, 0x25, 0, 0, 0, 0}; /* jmp *0(%rip) */
    static const uint8_t stub[] = {
        0xf3, 0x0f, 0x1e, 0xfa,       /* endbr64 */
        0xff, 0x0d, 0,    0,    0, 0, /* decl countdown(%rip) */
        0x0f, 0x89, 0,    0,    0, 0, /* jns handler */
        0xe9, 0,    0,    0,    0     /* jmp far_jump */
    };
    memcpy(code, far_jump, sizeof far_jump);
    memcpy(code + sizeof far_jump, &when_due, sizeof when_due);
    for (uintptr_t serial = 0; serial < count; serial++) {
        char *at = memcpy(code + (serial + 1) * NEAR_STUB_SIZE, stub, sizeof stub);
        zend_op numbered = {.handler = (void *)serial};
        zend_deserialize_opcode_handler(&numbered);
        if (!aim(at + 10, countdown) || !aim(at + 16, (const void *)numbered.handler) || !aim(at + 21, code))
            return false;
    }
    return true;
}

void near_stubs_make(near_stubs *made, uintptr_t vm_start, const void *when_due)
{
    uint32_t count = count_handlers();
    size_t size = DATA_SIZE + code_size(count);
    char *data = mmap((void *)(vm_start - size), size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (data == MAP_FAILED)
        return;
    char *code = data + DATA_SIZE;
    if (write_stubs(code, count, (int32_t *)data, when_due) &&
        mprotect(code, code_size(count), PROT_READ | PROT_EXEC) == 0)
        *made = (near_stubs){code + NEAR_STUB_SIZE, count, (int32_t *)data};
    else
        munmap(data, size);
}

#else

void near_stubs_make(near_stubs *made, uintptr_t vm_start, const void *when_due)
{
    (void)made, (void)vm_start, (void)when_due;
}

#endif
