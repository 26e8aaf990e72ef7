// The definitions that GPU work refers to, each made on first use.
#ifndef REEF_CUDA_NAMES_H
#define REEF_CUDA_NAMES_H

#include <stdint.h>

uint32_t reef_kernel_region(const char *symbol);

// The window that the arrows of copies and migrations belong to. For one thread at a time.
uint32_t reef_copy_window(void);

// Takes a CUstream. Does nothing where CUDA is not traced.
void reef_name_stream(void *stream, const char *name);

#endif
