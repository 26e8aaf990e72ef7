// One thread's samples on their way into the trace: first in a live block, then as frames.
#ifndef REEF_CPU_SAMPLE_LOG_H
#define REEF_CPU_SAMPLE_LOG_H

#include "archive/sample_block.h"
#include "tracer/core/buffers.h"

// Start from all zeros. It gets its block with its first sample, and keeps it for later threads.
struct reef_sample_log {
    struct reef_buffer buffer;
    uint32_t location;
    uint32_t sequence;
    bool has_samples;
    uint64_t unstored_us;
    struct reef_stack previous;
    struct reef_block unshared; // serves where the live file must stay small
};

void reef_sample_logs_start(void);

// Safe in a signal handler. False if the sample must wait, because making room needs a lock that is busy.
bool reef_sample_log_add(struct reef_sample_log *log, uint64_t weight_us, const struct reef_stack *stack);

// Stores and empties the block. For the log's own thread, under the lock.
void reef_sample_log_flush(struct reef_sample_log *log);

// Stores what a thread that may still be running has logged. For the process's end, under the lock.
void reef_sample_log_finish(const struct reef_sample_log *log);

#endif
