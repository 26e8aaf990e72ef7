#include "tracer/cuda/origins.h"

#include "tracer/core/window.h"
#include "tracer/mpi/dispatch.h"
#include "tracer/nccl/library.h"

// Far more calls than the driver lets a program queue ahead of the GPU, or than a buffer has records.
enum { REMEMBERED_CALLS = 1 << 16 };

static _Atomic uint64_t origins[REMEMBERED_CALLS];

union packed {
    struct reef_origin origin;
    uint64_t word;
};

void reef_origin_note(uint32_t correlation)
{
    enum reef_owner owner = reef_in_mpi    ? REEF_OWNED_BY_MPI
                            : reef_in_nccl ? REEF_OWNED_BY_NCCL
                                           : REEF_OWNED_BY_PROGRAM;
    union packed packed = {{correlation, reef_self ? reef_self->location : 0, owner, reef_window_is_open()}};
    atomic_store_explicit(&origins[correlation % REMEMBERED_CALLS], packed.word, memory_order_relaxed);
}

bool reef_origin_find(uint32_t correlation, struct reef_origin *origin)
{
    union packed packed = {
        .word = atomic_load_explicit(&origins[correlation % REMEMBERED_CALLS], memory_order_relaxed)};
    *origin = packed.origin;
    return correlation != 0 && packed.origin.correlation == correlation;
}
