// Which of CUDA's calls we ask CUPTI to report, and what each is. Calls are chosen by name from the loaded
// CUPTI, so those of a newer CUDA than the build's are traced too.
#ifndef REEF_CUDA_CALL_TABLE_H
#define REEF_CUDA_CALL_TABLE_H

#include "tracer/cuda/arguments.h"

struct reef_cuda_call {
    char name[64]; // as the programmer knows it
    const struct reef_signature *signature;
    _Atomic uint32_t region; // plus one; 0 until it is defined
    bool is_shown;
    bool causes_work;
    bool launches_kernel;
    bool is_poll;
    bool blocks_flushes;
    bool has_own_stream; // stream 0 means the thread's own
    bool switches_window;
};

void reef_cuda_calls_enable(CUpti_SubscriberHandle subscriber);

// NULL for a call that we did not ask for.
struct reef_cuda_call *reef_cuda_call_of(CUpti_CallbackDomain domain, CUpti_CallbackId id);

#endif
