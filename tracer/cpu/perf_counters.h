// The kernel's perf_event counters, summed over the process's threads. All under the lock.
#ifndef REEF_CPU_PERF_COUNTERS_H
#define REEF_CPU_PERF_COUNTERS_H

#include <stdint.h>

// Takes names as `perf list` gives them, or NULL. Whatever cannot be counted is said, and noted as a loss.
void reef_perf_counters_open(const char *names);

// Safe in a signal handler.
void reef_perf_counters_read(uint64_t ticks);

void reef_perf_counters_close(void);

#endif
