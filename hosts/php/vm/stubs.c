/* An opline has no room for a second handler. So there is a counting stub for each of the VM's handlers, by
 * the serial number that opcache's file cache knows it by, and the stub's address says which to go on with.
 */
#include "hosts/php/vm/stubs.h"

#include "hosts/php/vm/assembly.h"
#include "hosts/php/vm/near_stubs.h"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#define SERIAL_NUMBERS 4096
#define STUB_SIZE 16

PER_THREAD uint32_t vm_count_period = 512;
bool vm_oplines_are_protected;

static vm_listener listener;
static uintptr_t lowest_stock_handler, stock_handler_span;

NAMED_IN_ROUTINE PER_THREAD int32_t vm_countdown;
static near_stubs near;
/* Filled on first use, since another worker may have chosen the stub. */
NAMED_IN_ROUTINE const void *vm_stock_handlers[SERIAL_NUMBERS];

void vm_counting_stubs(void);

/* Each puts its serial number in the register of a second argument, and jumps to vm_count. */
#define COUNTING_STUBS(stub)                       \
    ROUTINE("vm_counting_stubs",                   \
            ".set .Lserial, 0\n.rept " ZEND_TOSTR( \
                SERIAL_NUMBERS) "\n" stub ".p2align 4\n.set .Lserial, .Lserial + 1\n.endr\n")

#if defined __x86_64__
COUNTING_STUBS("endbr64\nmov $.Lserial, %esi\njmp vm_count\n");
#elif defined __aarch64__
/* "hint 38" is a landing pad of branch target identification. */
COUNTING_STUBS("hint 38\nmov w1, .Lserial\nb vm_count\n");
#elif defined __arm__
__asm__(".arm");
COUNTING_STUBS("mov r1, #(.Lserial & 0xff)\norr r1, r1, #(.Lserial & 0xff00)\nb vm_count\n");
#ifdef __thumb__
__asm__(".thumb");
#endif
#else
/* Graft has no target for this processor, so no opline will count. */
COUNTING_STUBS("");
#endif

/* It varies, so as not to keep step with a loop or a request. */
static int32_t next_countdown(void)
{
    static PER_THREAD uint32_t state;
    state = state * 1664525 + 1013904223;
    return (int32_t)(vm_count_period / 2 + (state >> 16) * vm_count_period / 65536);
}

static zend_always_inline const void *dispatch(zend_execute_data *frame)
{
    bool is_armed = vm_is_armed(frame->opline);
    /* Each runs out on its own, or the stops at one busy site would hide all that count. */
    int32_t *countdown = near.countdown && *near.countdown < 0 ? near.countdown : &vm_countdown;
    if (UNEXPECTED(--*countdown < 0)) {
        *countdown = next_countdown();
        if (listener.on_count(frame) && !is_armed)
            return listener.on_stop(frame, true);
        is_armed = vm_is_armed(frame->opline);
    }
    return is_armed ? listener.on_stop(frame, false) : vm_stock_handler(frame->opline);
}

#if HAS_HYBRID_VM

/* Returned in two registers. */
typedef struct continuation {
    zend_execute_data *frame;
    const void *handler;
} continuation;

_Static_assert(offsetof(zend_execute_data, opline) == 0, "the stub finds the opline at the frame's start");

void vm_stub(void);
continuation vm_dispatch(zend_execute_data *frame);

__attribute__((used)) continuation vm_dispatch(zend_execute_data *frame)
{
    static zend_execute_data halted;
    const void *handler = dispatch(frame);
    if (handler)
        return (continuation){EG(current_execute_data), handler};
    halted.opline = zend_get_halt_op();
    return (continuation){&halted, halted.opline->handler};
}

/* An address inside execute_ex(). The stub is jumped to, in that function's native frame; it leaves this
 * where a call would have left its return address, so that debuggers and profilers find their way on from
 * there. */
NAMED_IN_ROUTINE const char *vm_pretended_caller;

__attribute__((constructor)) static void find_pretended_caller(void)
{
    if (vm_is_known())
        vm_pretended_caller = (const char *)zend_get_halt_op()->handler + 1;
}

/* The first decrements the countdown. The second leaves its address in x2. */
#if defined __x86_64__ && defined ZTS
#define COUNT_DOWN "mov vm_countdown@gottpoff(%rip), %rsi\nsubl $1, %fs:(%rsi)\n"
#elif defined __x86_64__
#define COUNT_DOWN "subl $1, vm_countdown(%rip)\n"
#elif defined ZTS
#define FIND_COUNTDOWN                                                                                    \
    "mrs x3, tpidr_el0\nadrp x2, :gottprel:vm_countdown\nldr x2, [x2, :gottprel_lo12:vm_countdown]\nadd " \
    "x2, x2, x3\n"
#else
#define FIND_COUNTDOWN "adrp x2, vm_countdown\nadd x2, x2, :lo12:vm_countdown\n"
#endif

#ifdef __x86_64__
ROUTINE("vm_stub", ".cfi_startproc\n.cfi_undefined %rip\n"
                   "endbr64\n"
                   "push vm_pretended_caller(%rip)\n.cfi_offset %rip, -8\n"
                   "push %r14\n.cfi_adjust_cfa_offset 8\n"
                   "mov %r15, (%r14)\n"
                   "mov %r14, %rdi\n"
                   "call vm_dispatch\n"
                   "add $16, %rsp\n.cfi_undefined %rip\n"
                   "mov %rax, %r14\n"
                   "mov (%rax), %r15\n"
                   "jmp *%rdx\n"
                   ".cfi_endproc\n");
ROUTINE("vm_count", "lea vm_stock_handlers(%rip), %rax\n"
                    "mov (%rax,%rsi,8), %rax\n"
                    "test %rax, %rax\n"
                    "jz vm_stub\n" COUNT_DOWN "js vm_stub\n"
                    "jmp *%rax\n");
#else
ROUTINE("vm_stub", ".cfi_startproc\n.cfi_undefined x30\n"
                   "hint 38\n"
                   "adrp x30, vm_pretended_caller\n"
                   "ldr x30, [x30, :lo12:vm_pretended_caller]\n"
                   "str x30, [sp, -16]!\n.cfi_adjust_cfa_offset 16\n.cfi_rel_offset x30, 0\n"
                   "str x28, [x27]\n"
                   "mov x0, x27\n"
                   "bl vm_dispatch\n"
                   "add sp, sp, 16\n.cfi_undefined x30\n"
                   "mov x27, x0\n"
                   "ldr x28, [x0]\n"
                   "br x1\n"
                   ".cfi_endproc\n");
ROUTINE("vm_count", "adrp x0, vm_stock_handlers\n"
                    "add x0, x0, :lo12:vm_stock_handlers\n"
                    "ldr x0, [x0, x1, lsl 3]\n" FIND_COUNTDOWN "ldr w3, [x2]\n"
                    "subs w3, w3, 1\n"
                    "str w3, [x2]\n"
                    "ccmp x0, 0, 4, pl\n"
                    "b.eq 1f\n"
                    "br x0\n"
                    "1: b vm_stub\n");
#endif

bool vm_is_known(void)
{
    return zend_vm_kind() == ZEND_VM_KIND_HYBRID;
}

#else

/* Returns 1 for the VM to reload its frame, or -1 for it to stop. */
static int ZEND_FASTCALL vm_stub(zend_execute_data *frame)
{
    const void *handler = dispatch(frame);
    return handler && ((call_handler)handler)(EG(current_execute_data)) >= 0 ? 1 : -1;
}

int vm_count(zend_execute_data *frame, uint32_t serial);

__attribute__((used)) int vm_count(zend_execute_data *frame, uint32_t serial)
{
    call_handler stock = (call_handler)vm_stock_handlers[serial];
    return stock && --vm_countdown >= 0 ? stock(frame) : vm_stub(frame);
}

bool vm_is_known(void)
{
#if ZEND_VM_KIND == ZEND_VM_KIND_CALL && !defined HAVE_GCC_GLOBAL_REGS && PHP_VERSION_ID < 80500
    return zend_vm_kind() == ZEND_VM_KIND_CALL;
#else
    return false;
#endif
}

#endif

/* Stock handlers are in the file that holds the VM. PHP's JIT puts its own in memory that it maps. */
static int find_stock_handlers(struct dl_phdr_info *file, size_t size, void *handler)
{
    (void)size;
    uintptr_t lowest = UINTPTR_MAX, highest = 0;
    for (const ElfW(Phdr) *part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum; part++) {
        if (part->p_type != PT_LOAD)
            continue;
        lowest = MIN(lowest, file->dlpi_addr + part->p_vaddr);
        highest = MAX(highest, file->dlpi_addr + part->p_vaddr + part->p_memsz);
    }
    if ((uintptr_t)handler < lowest || (uintptr_t)handler >= highest)
        return false;
    lowest_stock_handler = lowest;
    stock_handler_span = highest - lowest;
    return true;
}

void vm_listen(vm_listener given)
{
    listener = given;
    zend_op any = vm_with_fresh_handler(&(zend_op){0}, ZEND_JMP);
    dl_iterate_phdr(find_stock_handlers, (void *)any.handler);
    if (vm_is_known())
        near_stubs_make(&near, lowest_stock_handler, &vm_countdown, (const void *)vm_stub);
}

void vm_stop_listening(void)
{
    near_stubs_free(&near);
}

/* The handler may depend on the opline's OP_DATA. */
zend_op vm_with_fresh_handler(const zend_op *opline, uint8_t opcode)
{
    zend_op pair[2] = {*opline};
    bool may_be_last = opcode == ZEND_RETURN || opcode == ZEND_RETURN_BY_REF || opcode == ZEND_JMP ||
                       opcode == ZEND_GENERATOR_RETURN || opcode == ZEND_THROW;
    if (!may_be_last)
        pair[1] = opline[1];
    pair[0].opcode = opcode;
    zend_vm_set_opcode_handler(pair);
    return pair[0];
}

static uintptr_t serial_of_stub(const void *handler)
{
    uintptr_t serial = ((uintptr_t)handler - (uintptr_t)near.first) / NEAR_STUB_SIZE;
    return serial < near.count ? serial : ((uintptr_t)handler - (uintptr_t)vm_counting_stubs) / STUB_SIZE;
}

/* Another worker may change the handler at any time, so it is read once. */
static const void *handler_of(const zend_op *opline)
{
    return (const void *)__atomic_load_n(&opline->handler, __ATOMIC_RELAXED);
}

const void *vm_stock_handler(const zend_op *opline)
{
    const void *handler = handler_of(opline);
    if (handler == (const void *)vm_stub)
        return (const void *)vm_with_fresh_handler(opline, opline->opcode).handler;
    uintptr_t serial = serial_of_stub(handler);
    if (serial >= SERIAL_NUMBERS)
        return handler;
    if (!vm_stock_handlers[serial]) {
        zend_op numbered = {.handler = (void *)serial};
        zend_deserialize_opcode_handler(&numbered);
        vm_stock_handlers[serial] = (const void *)numbered.handler;
    }
    return vm_stock_handlers[serial];
}

bool vm_is_part_of_php(const void *code)
{
    return (uintptr_t)code - lowest_stock_handler < stock_handler_span;
}

bool vm_has_stock_handler(const zend_op *opline)
{
    return vm_is_part_of_php(handler_of(opline));
}

bool vm_has_other_jit(const zend_op_array *body)
{
    for (const zend_op *opline = body->opcodes; opline < body->opcodes + body->last; opline++)
        if (!vm_is_part_of_php(vm_stock_handler(opline)))
            return true;
    return false;
}

bool vm_is_armed(const zend_op *opline)
{
    return handler_of(opline) == (const void *)vm_stub;
}

/* Nothing tells a shared page from one of the heap, so the page stays writable until opcache next protects
 * all of its memory, as it does at each include. */
static void set_handler(const zend_op *opline, const void *handler)
{
    const void **field = (const void **)&opline->handler;
    if (handler_of(opline) == handler)
        return;
    if (vm_oplines_are_protected) {
        size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
        if (mprotect((void *)((uintptr_t)field & ~(page_size - 1)), page_size, PROT_READ | PROT_WRITE) != 0)
            return;
    }
    __atomic_store_n(field, handler, __ATOMIC_RELAXED);
}

void vm_arm(const zend_op *opline)
{
    set_handler(opline, (const void *)vm_stub);
}

void vm_make_count(const zend_op *opline, const void *stock_handler)
{
    if (!vm_is_part_of_php(stock_handler))
        return;
    zend_op numbered = {.handler = (void *)stock_handler};
    zend_serialize_opcode_handler(&numbered);
    uintptr_t serial = (uintptr_t)numbered.handler;
    if (serial >= SERIAL_NUMBERS)
        set_handler(opline, stock_handler);
    else if (serial < near.count)
        set_handler(opline, near.first + serial * NEAR_STUB_SIZE);
    else
        set_handler(opline, (const char *)vm_counting_stubs + serial * STUB_SIZE);
}

void vm_restore(const zend_op *opline, const void *stock_handler)
{
    set_handler(opline, stock_handler);
}
