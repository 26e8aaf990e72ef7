// A CUPTI record with a start and an end, and the OTF2 events that it becomes.
#ifndef REEF_CUDA_OPERATION_H
#define REEF_CUDA_OPERATION_H

#include "archive/block.h"
#include "tracer/cuda/library.h"

struct reef_operation {
    uint64_t start;
    uint64_t end;
    const CUpti_Activity *record;
    uint32_t correlation;
    uint32_t device;
    uint32_t context; // REEF_NONE for a call on the host
    uint32_t stream;  // for a call, its thread's kernel id
};

// False for a kind of record that is no operation.
bool reef_operation_read(const CUpti_Activity *record, struct reef_operation *operation);

// `launcher` is the location of the thread that asked for the operation. Needs REEF_BLOCK_MARGIN of room.
void reef_operation_write(const struct reef_operation *operation, uint32_t location, uint32_t launcher,
                          struct reef_pen *pen);

#endif
