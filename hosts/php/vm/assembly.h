/* For the few routines that must follow the Zend VM's own conventions. The hybrid VM keeps frame and opline
 * in two registers and jumps to handlers; the call VM calls them with the frame. */
#ifndef GRAFT_PHP_VM_ASSEMBLY_H
#define GRAFT_PHP_VM_ASSEMBLY_H

#include "hosts/php/vm/host.h"

#include <Zend/zend_vm.h>

#if ZEND_VM_KIND == ZEND_VM_KIND_HYBRID && (defined __x86_64__ || defined __aarch64__)
#define HAS_HYBRID_VM 1
#else
#define HAS_HYBRID_VM 0
#endif

typedef int(ZEND_FASTCALL *call_handler)(zend_execute_data *frame);

/* Such a name is not static, since link-time optimisation may put it in another object than the routine. */
#define NAMED_IN_ROUTINE __attribute__((used))

#define ROUTINE(name, body)                                                                  \
    __asm__(".pushsection .text\n.p2align 4\n.globl " name "\n.hidden " name "\n.type " name \
            ", %function\n" name ":\n" body ".size " name ", . - " name "\n.popsection\n")

#endif
