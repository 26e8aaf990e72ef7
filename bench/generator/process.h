// The rank that is being written.
#ifndef BENCH_PROCESS_H
#define BENCH_PROCESS_H

#include "job.h"

#include "tests/codec/trace_writer.h"

enum region {
    INIT,
    FINALIZE,
    IRECV,
    ISEND,
    WAITALL,
    ALLREDUCE,
    BCAST,
    COMPUTE,
    FIRST_GPU_REGION,
    LAUNCH = FIRST_GPU_REGION,
    MEMCPY,
    SYNCHRONIZE,
    STENCIL,
    PACK,
    REGIONS
};
enum comm { WORLD, MY_ROW, MY_COLUMN, GPU_COPIES };
enum { GPU_LOCATION = 1, GPU_STREAM = 13, COPY_WINDOW = 0 }; // strings are the kinds of memory

struct process {
    const struct job *job;
    uint32_t rank;
    struct node_clock clock;
    struct process_writer files;
    struct stream_writer thread;
    struct stream_writer gpu;
    uint32_t correlation;
};

uint64_t ticks_at(const struct process *self, uint64_t true_ns);

// Write the definitions before and after the events.
void begin_process(struct process *self, const char *folder);
void end_process(struct process *self);

// The GPU's part of a step: computing and fetching the halo, and then storing that of the neighbours.
void compute_on_gpu(struct process *self, uint64_t step);
void store_halo_on_gpu(struct process *self, uint64_t from_ns);

static inline void enter_at(struct process *self, enum region region, uint64_t true_ns)
{
    stream_stamp(&self->thread, ticks_at(self, true_ns));
    stream_enter(&self->thread, region);
}

static inline void leave_at(struct process *self, uint64_t true_ns)
{
    stream_stamp(&self->thread, ticks_at(self, true_ns));
    stream_leave(&self->thread);
}

#endif
