// --gpu-stalls: PC sampling, summed by kernel and by the state that the warps were in.
#ifndef REEF_CUDA_STALLS_H
#define REEF_CUDA_STALLS_H

#include "tracer/cuda/library.h"

void reef_stalls_start(CUcontext context);

// NULL stops all contexts.
void reef_stalls_stop(CUcontext context);

// Fetches the samples so far. They are stored ever more rarely, so that a long run's definitions stay small.
void reef_stalls_collect(void);

#endif
