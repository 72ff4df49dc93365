/* How the system's tools and signal contexts name this processor and its registers. */
#ifndef PLUGIN_BASE_MACHINE_H
#define PLUGIN_BASE_MACHINE_H

#include <elf.h>
#include <ucontext.h>

#if defined(__x86_64__)
enum { MACHINE_ELF = EM_X86_64, MACHINE_DWARF_SP = 7, MACHINE_DWARF_RETURN = 16 };
#define MACHINE_PC(context) ((context)->uc_mcontext.gregs[REG_RIP])
#define MACHINE_SP(context) ((context)->uc_mcontext.gregs[REG_RSP])
#elif defined(__aarch64__)
enum { MACHINE_ELF = EM_AARCH64, MACHINE_DWARF_SP = 31, MACHINE_DWARF_RETURN = 30 };
#define MACHINE_PC(context) ((context)->uc_mcontext.pc)
#define MACHINE_SP(context) ((context)->uc_mcontext.sp)
#elif defined(__arm__)
enum { MACHINE_ELF = EM_ARM, MACHINE_DWARF_SP = 13, MACHINE_DWARF_RETURN = 14 };
#define MACHINE_PC(context) ((context)->uc_mcontext.arm_pc)
#define MACHINE_SP(context) ((context)->uc_mcontext.arm_sp)
#else
/* There is no target here, so the plugin refuses every host and none of this is used. */
enum { MACHINE_ELF = EM_NONE, MACHINE_DWARF_SP = 0, MACHINE_DWARF_RETURN = 0 };
#define MACHINE_PC(context) (!(context))
#define MACHINE_SP(context) (!(context))
#endif

#endif
