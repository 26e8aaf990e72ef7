// Turns operations into frames, each sorted by time and holding whole operations. For one thread at a time.
#ifndef REEF_CUDA_TRANSLATE_H
#define REEF_CUDA_TRANSLATE_H

#include "tracer/cuda/operation.h"

// Reorders and overwrites them.
void reef_translate(struct reef_operation *operations, size_t count);

#endif
