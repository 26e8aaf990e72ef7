// When to record and what: --delay, --duration, --paused, MPI_Pcontrol, cudaProfilerStart, and --skip.
#ifndef REEF_WINDOW_H
#define REEF_WINDOW_H

#include "tracer/core/thread.h"

// How often recording has been switched. It is off while this is odd.
REEF_SHARED _Atomic uint32_t reef_window_turns;

void reef_window_start(void);
void reef_window_pause(bool paused);

// Follows --delay and --duration. Returns the monotonic time at which to call it again.
uint64_t reef_window_follow_clock(void);

// Whether recording was on at those ticks, for events that are reported late.
bool reef_window_was_open(uint64_t ticks);

// Has a thread catch up with reef_window_turns, and mark the change among its events.
void reef_window_note(struct reef_thread *thread);

static inline bool reef_window_is_open(void)
{
    return atomic_load_explicit(&reef_window_turns, memory_order_relaxed) % 2 == 0;
}

bool reef_is_skipped(const char *call);

#endif
