// The devices and contexts that CUPTI describes, and how many blocks fit on them. For one thread at a time.
#ifndef REEF_CUDA_DEVICES_H
#define REEF_CUDA_DEVICES_H

#include "archive/block.h"
#include "tracer/cuda/library.h"

// False for any other kind of record.
bool reef_device_or_context_seen(const CUpti_Activity *record);

bool reef_any_device_is_known(void);

// Adds the resident blocks and their limiter, if CUDA's occupancy calculator knows the device.
void reef_add_occupancy(struct reef_pen *pen, uint8_t *list, const CUpti_ActivityKernel9 *kernel);

#endif
