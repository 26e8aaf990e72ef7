// The counters of device memory whose size no call states: what pools hold, and arrays. For one thread at a
// time.
#ifndef REEF_CUDA_RESERVES_H
#define REEF_CUDA_RESERVES_H

#include "tracer/cuda/library.h"

// Ignores records that are not about these.
void reef_reserves_see(const CUpti_Activity *record);

#endif
