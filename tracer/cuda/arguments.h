// Reads the arguments of the driver's calls. The runtime's calls pass through those, so they need no table.
#ifndef REEF_CUDA_ARGUMENTS_H
#define REEF_CUDA_ARGUMENTS_H

#include "tracer/cuda/library.h"

struct reef_call_facts {
    const void *from;
    const void *to;
    uint64_t bytes; // from the first byte to the last, of the buffer on the host if there is one
    uint64_t event;
    uint32_t stream; // 0 for none
};

struct reef_signature;

// By CUPTI's name for the call, without a suffix for per-thread streams. NULL if it has nothing to tell.
const struct reef_signature *reef_signature_of(const char *name);

// Whether --gpu light needs the call too.
bool reef_signature_is_vital(const struct reef_signature *signature);

// Call at both ends of the call. Allocations and frees go to tracer/cuda/memory.h, the rest to `facts`.
void reef_arguments_read(const struct reef_signature *signature, const CUpti_CallbackData *call,
                         bool has_own_stream, struct reef_call_facts *facts);

#endif
