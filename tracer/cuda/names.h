// The definitions that CUPTI's records refer to, each made on first use. For one thread at a time.
#ifndef REEF_CUDA_NAMES_H
#define REEF_CUDA_NAMES_H

#include "tracer/cuda/library.h"

uint32_t reef_kernel_region(const char *symbol);
uint32_t reef_memset_region(void);

// REEF_NONE for a call that --skip leaves out.
uint32_t reef_runtime_region(CUpti_CallbackId call);

// The string for a kind of memory. Where CUPTI does not know the kind, `on_device` decides.
uint32_t reef_memory_string(CUpti_ActivityMemoryKind kind, bool on_device);

// The window that the arrows of copies belong to.
uint32_t reef_copy_window(void);

#endif
