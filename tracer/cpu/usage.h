// The process's use of CPU and memory over time, and the counters that --counters asks for.
#ifndef REEF_CPU_USAGE_H
#define REEF_CPU_USAGE_H

#include <stdint.h>

// Each takes a reading, if the process is traced.
void reef_usage_start(void);
void reef_usage_finish(void);

// Takes a reading if one is due, and returns the monotonic time of the next. A signal handler may call it
// once it has the lock.
uint64_t reef_usage_follow_clock(uint64_t now_ns);

void reef_usage_forget_after_fork(void);

#endif
