// Lets the sources that run in signal handlers (file I/O, instrumented functions) share a thread's recorder.
#ifndef REEF_REENTRY_H
#define REEF_REENTRY_H

#include "tracer/core/thread.h"

// For a frame that a thread's cancellation may unwind, which would leave AddressSanitizer's marks on the
// stack.
#define REEF_CANCELLABLE __attribute__((no_sanitize("address")))

// Set while the thread holds a pen or changes its open regions, except in MPI's wrappers, which have
// reef_in_mpi. It must be clear whenever the program's own code runs, for that may never return.
REEF_SHARED REEF_THREAD_LOCAL bool reef_is_writing;

// False if a signal handler has interrupted a writer: then write nothing, and do not call reef_writing_end.
REEF_INLINE bool reef_writing_begin(void)
{
    if (REEF_UNLIKELY(reef_is_writing))
        return false;
    reef_is_writing = true;
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

REEF_INLINE void reef_writing_end(void)
{
    atomic_signal_fence(memory_order_seq_cst);
    reef_is_writing = false;
}

// For code that may be in a signal handler, where the lock's holder could be waiting for something that the
// interrupted code holds. Gives up after a few seconds.
bool reef_lock_patiently(void);

// Compressing takes more stack than a crash handler tends to have.
bool reef_is_on_small_stack(void);

#endif
