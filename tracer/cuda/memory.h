// The memory that CUDA has allocated or pinned. It tells the kind of memory behind any address without a
// call to the driver, and keeps the counters of memory in use.
#ifndef REEF_CUDA_MEMORY_H
#define REEF_CUDA_MEMORY_H

#include "tracer/core/regions.h"

enum { REEF_MOST_DEVICES = 64 };

struct reef_allocation {
    uint64_t address;
    uint64_t bytes;
    enum reef_memory memory;
    uint32_t device;
    const void *context; // it ends with this one, if any
};

// Set once CUDA is traced. Until then all memory is the host's, and no address is worth recording.
REEF_SHARED atomic_bool reef_memory_is_followed;

void reef_memory_allocated(struct reef_allocation allocation, uint32_t correlation);

// Ends the allocation at that address, and any further ones within `bytes`.
void reef_memory_freed(uint64_t address, uint64_t bytes, uint32_t correlation);
void reef_memory_context_ends(const void *context);

// Of unknown memory, it gives one of kind REEF_HOST.
struct reef_allocation reef_memory_at(uint64_t address);

// Adds to a list of attributes what is known of a transfer's two buffers. Either may be NULL.
void reef_memory_describe(struct reef_pen *pen, uint8_t *list, const void *from, const void *to);

struct reef_pen reef_memory_annotate_slowly(struct reef_pen pen, const void *from, const void *to);

// The same as the only attributes of the next record.
REEF_INLINE void reef_memory_annotate(struct reef_pen *pen, const void *from, const void *to)
{
    if (REEF_UNLIKELY(atomic_load_explicit(&reef_memory_is_followed, memory_order_relaxed)))
        *pen = reef_memory_annotate_slowly(*pen, from, to);
}

#endif
