// Turns one of CUPTI's buffers into frames, each sorted by time and holding whole operations.
#ifndef REEF_CUDA_TRANSLATE_H
#define REEF_CUDA_TRANSLATE_H

#include <stddef.h>
#include <stdint.h>

void reef_translate_buffer(uint8_t *buffer, size_t size);

#endif
