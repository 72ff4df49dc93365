/* The Zend VM's calling conventions. This file holds the adapter's only machine code. */
#include "hosts/php/vm/vm.h"

#include "hosts/php/attach/dispatch.h"
#include "hosts/php/attach/environment.h"

#include <Zend/zend_vm.h>
#include <sys/mman.h>
#include <unistd.h>

#if ZEND_VM_KIND == ZEND_VM_KIND_HYBRID && (defined __x86_64__ || defined __aarch64__)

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
    const void *handler = dispatch_site(frame);
    if (handler)
        return (continuation){EG(current_execute_data), handler};
    halted.opline = zend_get_halt_op();
    return (continuation){&halted, halted.opline->handler};
}

#define ROUTINE(name, body)                                                                  \
    __asm__(".pushsection .text\n.p2align 4\n.globl " name "\n.hidden " name "\n.type " name \
            ", %function\n" name ":\n" body ".size " name ", . - " name "\n.popsection\n")

/* An address inside execute_ex(). The stub is jumped to, in that function's native frame; it leaves this
 * where a call would have left its return address, so that debuggers and profilers find their way on from
 * there. */
__attribute__((used)) static const char *vm_pretended_caller;

__attribute__((constructor)) static void find_pretended_caller(void)
{
    if (vm_is_known())
        vm_pretended_caller = (const char *)zend_get_halt_op()->handler + 1;
}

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
ROUTINE("vm_run_handler", ".cfi_startproc\n"
                          "endbr64\n"
                          "push %r14\n.cfi_adjust_cfa_offset 8\n.cfi_rel_offset %r14, 0\n"
                          "push %r15\n.cfi_adjust_cfa_offset 8\n.cfi_rel_offset %r15, 0\n"
                          "push %rsi\n.cfi_adjust_cfa_offset 8\n"
                          "mov %rdi, %r14\n"
                          "mov %rsi, %r15\n"
                          "call *%rdx\n"
                          "pop %rsi\n.cfi_adjust_cfa_offset -8\n"
                          "mov %r15, %rax\n"
                          "sub %rsi, %rax\n"
                          "pop %r15\n.cfi_adjust_cfa_offset -8\n"
                          "pop %r14\n.cfi_adjust_cfa_offset -8\n"
                          "ret\n"
                          ".cfi_endproc\n");
#else
/* "hint 38" and "hint 34" are the landing pads of branch target identification. */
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
ROUTINE("vm_run_handler", ".cfi_startproc\n"
                          "hint 34\n"
                          "stp x27, x28, [sp, -32]!\n.cfi_adjust_cfa_offset 32\n"
                          "stp x1, x30, [sp, 16]\n"
                          ".cfi_rel_offset x27, 0\n.cfi_rel_offset x28, 8\n.cfi_rel_offset x30, 24\n"
                          "mov x27, x0\n"
                          "mov x28, x1\n"
                          "blr x2\n"
                          "ldp x1, x30, [sp, 16]\n"
                          "sub x0, x28, x1\n"
                          "ldp x27, x28, [sp], 32\n.cfi_adjust_cfa_offset -32\n"
                          "ret\n"
                          ".cfi_endproc\n");
#endif

bool vm_is_known(void)
{
    return zend_vm_kind() == ZEND_VM_KIND_HYBRID;
}

bool vm_step(void)
{
    return zend_vm_call_opcode_handler(EG(current_execute_data)) >= 0;
}

#else

typedef int(ZEND_FASTCALL *call_handler)(zend_execute_data *frame);

static int call_stock(const void *handler)
{
    return ((call_handler)handler)(EG(current_execute_data));
}

/* Returns 1 for the VM to reload its frame, or -1 for it to stop. */
static int ZEND_FASTCALL vm_stub(zend_execute_data *frame)
{
    const void *handler = dispatch_site(frame);
    return handler && call_stock(handler) >= 0 ? 1 : -1;
}

bool vm_is_known(void)
{
#if ZEND_VM_KIND == ZEND_VM_KIND_CALL && !defined HAVE_GCC_GLOBAL_REGS && PHP_VERSION_ID < 80500
    return zend_vm_kind() == ZEND_VM_KIND_CALL;
#else
    return false;
#endif
}

bool vm_step(void)
{
    return call_stock(vm_stock_handler(EG(current_execute_data)->opline)) >= 0;
}

intptr_t vm_run_handler(zend_execute_data *frame, const zend_op *opline, const void *function)
{
    frame->opline = opline;
    ((call_handler)function)(frame);
    return (intptr_t)frame->opline - (intptr_t)opline;
}

#endif

/* A copy of the opline with the handler that the VM picks for `opcode`, which may depend on its OP_DATA. */
static zend_op with_fresh_handler(const zend_op *opline, uint8_t opcode)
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

const void *vm_stock_handler(const zend_op *opline)
{
    if (!vm_is_armed(opline))
        return (const void *)opline->handler;
    return (const void *)with_fresh_handler(opline, opline->opcode).handler;
}

const void *vm_handler_function(const zend_op *opline, uint8_t opcode)
{
    zend_op copy = with_fresh_handler(opline, opcode);
    return zend_get_opcode_handler_func(&copy);
}

/* With opcache.protect_memory, shared oplines are read-only. All others are on the request's heap. */
static bool is_protected(const zend_op *opline)
{
    return setting_is_on("opcache.protect_memory") && is_zend_mm() && !is_zend_ptr(opline);
}

static void set_handler(const zend_op *opline, const void *handler)
{
    const void **field = (const void **)&opline->handler;
    if (*field == handler)
        return;
    if (!is_protected(opline)) {
        *field = handler;
        return;
    }
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    void *page = (void *)((uintptr_t)field & ~(page_size - 1));
    if (mprotect(page, page_size, PROT_READ | PROT_WRITE) == 0) {
        *field = handler;
        mprotect(page, page_size, PROT_READ);
    }
}

void vm_arm(const zend_op *opline)
{
    set_handler(opline, (const void *)vm_stub);
}

bool vm_is_armed(const zend_op *opline)
{
    return (const void *)opline->handler == (const void *)vm_stub;
}

void vm_disarm(const zend_op *opline, const void *stock_handler)
{
    set_handler(opline, stock_handler);
}
