// Has CUPTI hand over its records: ten times a second, before calls that would keep it from that, and at the
// end.
#ifndef REEF_CUDA_FLUSH_H
#define REEF_CUDA_FLUSH_H

#include <stdbool.h>
#include <stdint.h>

void reef_flush_start(void);

// While a copy or a free waits for the GPU, it holds a lock that CUPTI needs. If it waits for ever, the work
// since the last flush is never reported. This waits for a flush first, but seldom and for a millisecond at
// most.
void reef_flush_before_blocking(void);

// Takes at most 0.2 s, and is safe in a signal handler. False if it did not get through.
bool reef_flush_before_death(void);

void reef_count_dropped_records(void *context, uint32_t stream);

#endif
