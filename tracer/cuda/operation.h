// A CUPTI record with a start and an end, and the OTF2 events that it becomes.
#ifndef REEF_CUDA_OPERATION_H
#define REEF_CUDA_OPERATION_H

#include "archive/block.h"
#include "tracer/cuda/library.h"

#define REEF_UNIFIED(kind) CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_##kind

struct reef_operation {
    uint64_t start;
    uint64_t end;
    const CUpti_Activity *record;
    uint32_t correlation; // 0 for unified memory, as are the context and the stream
    uint32_t device;
    uint32_t context;
    uint32_t stream;
    enum reef_location_kind lane_kind;
};

// False for a kind of record that is no operation.
bool reef_operation_read(const CUpti_Activity *record, struct reef_operation *operation);

// Needs REEF_BLOCK_MARGIN of room.
void reef_operation_write(const struct reef_operation *operation, uint32_t location, struct reef_pen *pen);

#endif
