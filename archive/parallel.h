// Shares a trace's processes out among threads.
#ifndef REEF_PARALLEL_H
#define REEF_PARALLEL_H

#include "archive/frame_merge.h"

struct reef_parallel_job {
    void *context;
    // A worker has one process at a time, until that is gathered, and may change threads. These two may be
    // NULL.
    void *(*start_worker)(void *context);
    void (*end_worker)(void *context, void *worker);
    void (*work)(void *context, void *worker, struct reef_reading *reading, uint32_t process);
    // Follows each `work`, for one process at a time and in their order, so any number of threads gives
    // the same answer. May be NULL.
    void (*gather)(void *context, void *worker, uint32_t process);
    // It opens many files, and closes each in the same call. The threads then get tables of descriptors of
    // their own, as they would spend most of their time on the lock of a shared one.
    bool opens_briefly;
};

// Runs it on this thread and on as many more as can be had, up to `threads` in all, and waits for them.
void reef_run_on_threads(unsigned threads, GThreadFunc run, void *data);

// For the processes of this member of the crew.
void reef_for_each_process(const struct reef_trace *trace, unsigned threads,
                           const struct reef_parallel_job *job);

// The same for tasks that are numbered from 0, in place of the processes. Without a trace, `reading` is NULL.
void reef_for_each_task(const struct reef_trace *trace, unsigned threads, uint32_t count,
                        const struct reef_parallel_job *job);

// For the end of a stage: what its threads freed would lie idle in their arenas, beside the next one's
// memory.
void reef_return_freed_memory(void);

#endif
