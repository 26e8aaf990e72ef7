// Two made-up GPUs on the fake CUPTI, for what one real GPU or a recording cannot show. Their memory is the
// host's, and their work takes the time that it is told to, while the caller goes on.
#ifndef TESTS_FAKE_GPU_H
#define TESTS_FAKE_GPU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum fake_memory { FAKE_PAGEABLE, FAKE_PINNED, FAKE_DEVICE, FAKE_MANAGED };

// `first` is the physical device that gets the ordinal 0, as under CUDA_VISIBLE_DEVICES. If the variable
// FAKE_GPU_ONE_VISIBLE is set, the other is hidden from the process.
bool fake_gpu_try_start(unsigned first); // false without a tracer, where the next one exits
void fake_gpu_start(unsigned first);
void fake_gpu_select(unsigned ordinal, unsigned stream);

void *fake_gpu_allocate(enum fake_memory memory, size_t bytes);
void fake_gpu_free(void *memory);

// A negative delay dates the kernel before its launch.
void fake_gpu_launch(const char *kernel, double delay_ms, double length_ms);

// Takes a millisecond, and does not wait.
void fake_gpu_copy(void *to, enum fake_memory to_memory, const void *from, enum fake_memory from_memory,
                   size_t bytes);
void fake_gpu_copy_to_peer(void *to, const void *from, size_t bytes);

void fake_gpu_synchronize(void);
bool fake_gpu_query(void);
void fake_gpu_query_slowly(bool is_idle, double length_ms);

#endif
