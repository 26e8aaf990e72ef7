// Where a call was made. Each place gets a region id of its own, so that events grow by no byte for it. These
// give that id, or the region's own where the place is unknown.
#ifndef REEF_CPU_CALL_SITES_H
#define REEF_CPU_CALL_SITES_H

#include "tracer/core/thread.h"
#include "tracer/cpu/modules.h"

// The return address of the thread's latest MPI call. NULL in a CUDA call.
REEF_SHARED REEF_THREAD_LOCAL const void *reef_caller;

// Keeps up to `depth` frames, for the reader to choose from. `hint` tells apart likely places, for the cache.
uint32_t reef_site_by_stack(struct reef_thread *thread, uint32_t region, unsigned depth, uint32_t hint);

uint32_t reef_site_of_new_caller(struct reef_thread *thread, uint32_t region, struct reef_quick_site *quick,
                                 uint64_t tag);

// By reef_caller.
REEF_INLINE uint32_t reef_site_of_caller(struct reef_thread *thread, uint32_t region)
{
    const void *caller = reef_caller;
    struct reef_quick_site *quick =
        &thread->quick_sites[((uintptr_t)caller ^ (uintptr_t)caller >> 8) % REEF_QUICK_SITES];
    uint64_t tag = (uint64_t)atomic_load_explicit(&reef_unloads, memory_order_relaxed) << 32 | (region + 1);
    if (REEF_UNLIKELY(quick->return_address != caller || quick->tag != tag))
        return reef_site_of_new_caller(thread, region, quick, tag);
    return quick->site;
}

#endif
