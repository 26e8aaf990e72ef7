// Records CUDA's calls as they happen, on the thread that makes them. So a call that hangs is in the trace,
// and a kill loses none.
#ifndef REEF_CUDA_CALLS_H
#define REEF_CUDA_CALLS_H

#include "tracer/cuda/library.h"

// For both ends of a call of the runtime or the driver.
void reef_cuda_call_seen(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData *data);

#endif
