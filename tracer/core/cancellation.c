// Disabling is not enough. Before 2.41, glibc makes cancellation asynchronous within each call that may
// block, and a signal handler finds it so.
#include "tracer/core/cancellation.h"

#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

// libc's own functions refuse to touch the signal by which it cancels. Returns whether it was let in.
static bool mask_cancel_signal(int how)
{
    uint64_t signal = 1ULL << (__SIGRTMIN - 1);
    uint64_t before = signal;
    syscall(SYS_rt_sigprocmask, how, &signal, &before, sizeof signal);
    return !(before & signal);
}

struct reef_cancellation reef_hold_off_cancellation(void)
{
    struct reef_cancellation before;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before.state);
    // Otherwise each of our writes would wait for a signal that is on its way, and that a sample blocks.
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &before.type); // NOLINT(cert-pos47-c): it is disabled
    // One that is on its way ends the thread even now.
    before.lets_signal_in = before.type == PTHREAD_CANCEL_ASYNCHRONOUS && mask_cancel_signal(SIG_BLOCK);
    return before;
}

// A thread that ends on being enabled gives its joiner NULL. Ending on a change of type gives
// PTHREAD_CANCELED.
void reef_allow_cancellation(struct reef_cancellation before)
{
    pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, NULL);
    pthread_setcancelstate(before.state, NULL);
    if (before.lets_signal_in)
        mask_cancel_signal(SIG_UNBLOCK);
    pthread_setcanceltype(before.type, NULL);
}
