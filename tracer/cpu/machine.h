// What unwinding must know of each processor. On others than these two, a stack is only its innermost
// address.
#ifndef REEF_CPU_MACHINE_H
#define REEF_CPU_MACHINE_H

#include "archive/encode.h"

#include <ucontext.h>

// 0 stands for a value that is not known.
struct reef_registers {
    uintptr_t pc;
    uintptr_t sp;
    uintptr_t fp;
    uintptr_t link; // the return address, on processors that pass it in a register
};

#if defined(__x86_64__)

enum { REEF_CAN_UNWIND = 1, REEF_DWARF_FP = 6, REEF_DWARF_SP = 7 };
#define REEF_ADDRESS_MASK UINTPTR_MAX
// Where a signal's frame keeps the interrupted registers, from the stack pointer of its trampoline.
#define REEF_SAVED_PC offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP])
#define REEF_SAVED_SP offsetof(ucontext_t, uc_mcontext.gregs[REG_RSP])
#define REEF_SAVED_FP offsetof(ucontext_t, uc_mcontext.gregs[REG_RBP])

REEF_INLINE struct reef_registers reef_registers_of(const ucontext_t *context)
{
    const greg_t *all = context->uc_mcontext.gregs;
    return (struct reef_registers){(uintptr_t)all[REG_RIP], (uintptr_t)all[REG_RSP], (uintptr_t)all[REG_RBP],
                                   0};
}

REEF_INLINE struct reef_registers reef_registers_here(void)
{
    struct reef_registers here = {0};
    __asm__ volatile("mov %%rbp, %2; mov %%rsp, %1; lea 0(%%rip), %0; nop"
                     : "=a"(here.pc), "=c"(here.sp), "=d"(here.fp));
    return here;
}

#elif defined(__aarch64__)

enum { REEF_CAN_UNWIND = 1, REEF_DWARF_FP = 29, REEF_DWARF_SP = 31 };
// The upper bits of a return address may hold its signature.
#define REEF_ADDRESS_MASK (((uintptr_t)1 << 48) - 1)
#define REEF_SAVED_PC (128 + offsetof(ucontext_t, uc_mcontext.pc))
#define REEF_SAVED_SP (128 + offsetof(ucontext_t, uc_mcontext.sp))
#define REEF_SAVED_FP (128 + offsetof(ucontext_t, uc_mcontext.regs[29]))

REEF_INLINE struct reef_registers reef_registers_of(const ucontext_t *context)
{
    const mcontext_t *all = &context->uc_mcontext;
    return (struct reef_registers){all->pc, all->sp, all->regs[29], all->regs[30]};
}

REEF_INLINE struct reef_registers reef_registers_here(void)
{
    register uintptr_t pc __asm__("x9");
    register uintptr_t sp __asm__("x10");
    register uintptr_t fp __asm__("x11");
    register uintptr_t link __asm__("x12");
    __asm__ volatile("adr %0, .; mov %1, sp; mov %2, x29; mov %3, x30"
                     : "=r"(pc), "=r"(sp), "=r"(fp), "=r"(link));
    return (struct reef_registers){pc, sp, fp, link};
}

#else

enum { REEF_CAN_UNWIND = 0, REEF_DWARF_FP = 0, REEF_DWARF_SP = 1 };
#define REEF_ADDRESS_MASK UINTPTR_MAX
#define REEF_SAVED_PC 0
#define REEF_SAVED_SP 0
#define REEF_SAVED_FP 0

REEF_INLINE struct reef_registers reef_registers_of(const ucontext_t *context)
{
#if defined(__powerpc64__)
    enum { NEXT_INSTRUCTION = 32 };
    return (struct reef_registers){.pc = context->uc_mcontext.gp_regs[NEXT_INSTRUCTION]};
#elif defined(__riscv)
    return (struct reef_registers){.pc = context->uc_mcontext.__gregs[REG_PC]};
#elif defined(__s390x__)
    return (struct reef_registers){.pc = context->uc_mcontext.psw.addr};
#elif defined(__loongarch__)
    return (struct reef_registers){.pc = context->uc_mcontext.__pc};
#else
    (void)context;
    return (struct reef_registers){0};
#endif
}

REEF_INLINE struct reef_registers reef_registers_here(void)
{
    return (struct reef_registers){0};
}

#endif

#endif
