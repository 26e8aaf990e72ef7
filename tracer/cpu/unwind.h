// Walks stacks by the unwind tables, so code needs no frame pointers. No stack or table can make it crash.
//
// An address that it gives lies within the instruction: for a caller, the return address less one. Its module
// is defined in the trace by then. The collector's own frames are left out.
#ifndef REEF_CPU_UNWIND_H
#define REEF_CPU_UNWIND_H

#include "tracer/cpu/machine.h"

// Notes where the calling thread's stack is. Without that, each frame costs system calls.
void reef_unwind_prepare_thread(void);

// The return addresses that a walk passed, and where they lie. While they lie there still, so do its frames.
enum { REEF_LONGEST_TRAIL = 24 };
struct reef_trail {
    unsigned length; // above REEF_LONGEST_TRAIL if it cannot vouch for the walk
    struct {
        const uintptr_t *place;
        uintptr_t value;
    } steps[REEF_LONGEST_TRAIL];
};

// The places from which MPI or CUDA was called, innermost first. Returns how many were found. Not for signal
// handlers. Keeps errno. Call it before reading the clock for an event that uses them.
unsigned reef_callers(uintptr_t *addresses, unsigned most, struct reef_trail *trail);

// Cheaper, for just __builtin_return_address(0), and under the same terms. 0 if that is no such place.
uintptr_t reef_call_site(const void *return_address);

// These two give a whole stack, innermost first, and return its depth. One that could not be followed to its
// end finishes with the address 0. The innermost address is given even if it is the collector's.

// For a signal handler: the stack that it interrupted.
unsigned reef_unwind_interrupted(const ucontext_t *context, uintptr_t *addresses, unsigned most);

// The stack of another thread, which is at rest.
unsigned reef_unwind_other(uintptr_t pc, uintptr_t sp, uintptr_t *addresses, unsigned most);

#endif
