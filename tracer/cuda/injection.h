// The CUDA driver calls into the library that CUDA_INJECTION64_PATH names when it starts. So we see a
// static runtime too, and a process that never starts CUDA never loads CUPTI.
#ifndef REEF_CUDA_INJECTION_H
#define REEF_CUDA_INJECTION_H

void reef_cuda_prepare(void);
void reef_cuda_process_ends(void);

#endif
