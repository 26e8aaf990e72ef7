// Samples each thread's stack by a timer on its own CPU-time clock, which stands still while the thread
// waits.
#ifndef REEF_CPU_SAMPLER_H
#define REEF_CPU_SAMPLER_H

#include "tracer/core/thread.h"

#include <signal.h>

// `start` comes before the first thread, also in a forked child. It and `finish` need the lock.
void reef_sampling_start(void);
void reef_sampling_finish(void);
void reef_sampling_forget_after_fork(void);

// For the thread itself, under the lock.
void reef_sampler_begin(const struct reef_thread *thread);
void reef_sampler_end(void);

// The rest is for sample_signal.c, and safe in a signal handler.

void reef_take_sample(int number, siginfo_t *info, void *context);

// Stops or restarts the calling thread's timer, while it blocks the signal. True if that was a change.
bool reef_sampler_hold(bool is_held);

// Stops every timer for good.
void reef_sampling_give_up(void);

#endif
