// The CUDA driver and NVTX each call into the library that a variable names, when they start. So we see a
// static runtime too, and a process that never starts CUDA never loads CUPTI.
#ifndef REEF_CUDA_INJECTION_H
#define REEF_CUDA_INJECTION_H

#include <stdbool.h>

void reef_cuda_prepare(void);
void reef_cuda_process_ends(void);

// For an end without exit handlers. Safe in a signal handler.
void reef_cuda_process_dies(bool by_signal);

#endif
