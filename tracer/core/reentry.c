#include "tracer/core/reentry.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PATIENCE_NS 5000000000ULL

enum { NAP_NS = 20000, SMALL_SIGNAL_STACK = 64 << 10 };

REEF_THREAD_LOCAL bool reef_is_writing;

bool reef_is_on_small_stack(void)
{
    stack_t stack;
    return sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_ONSTACK &&
           stack.ss_size < SMALL_SIGNAL_STACK;
}

bool reef_lock_patiently(void)
{
    if (reef_lock_is_mine())
        return false;
    int saved_errno = errno;
    // Counted in naps, so that a job that is stopped and continued loses nothing.
    for (uint64_t napped_ns = 0; napped_ns < PATIENCE_NS;) {
        if (reef_lock_if_free())
            return true;
        uint64_t nap_ns = NAP_NS + napped_ns / 64;
        // libc's nanosleep would be a cancellation point.
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = (long)nap_ns}, NULL);
        errno = saved_errno;
        napped_ns += nap_ns;
    }
    return false;
}
