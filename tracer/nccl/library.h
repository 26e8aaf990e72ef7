// The NCCL library of the process, and the frame around each of its calls.
#ifndef REEF_NCCL_LIBRARY_H
#define REEF_NCCL_LIBRARY_H

#include "tracer/core/regions.h"

// Results that are no failure.
enum { REEF_NCCL_SUCCESS = 0, REEF_NCCL_IN_PROGRESS = 7 };

// NCCL calls itself. Only the outermost call of a thread is recorded.
REEF_SHARED REEF_THREAD_LOCAL bool reef_in_nccl;

// The real function, or one that fails. Cached in `*slot`.
void *reef_nccl_function(void *_Atomic *slot, const char *name);
#define REEF_NCCL_REAL(name)                                   \
    ({                                                         \
        static void *_Atomic slot;                             \
        (__typeof__(&(name)))reef_nccl_function(&slot, #name); \
    })

struct reef_nccl_call {
    bool is_outermost;
    struct reef_thread *thread; // NULL if the call is not recorded
    uint32_t region;
    struct reef_pen pen;
};

// Opens the pen, for attributes of the Enter. Follow with reef_nccl_enter.
struct reef_nccl_call reef_nccl_prepare(const char *name, OTF2_RegionRole role);
void reef_nccl_enter(struct reef_nccl_call *call);

// Opens the pen again, for what the call did. True if it succeeded. Follow with reef_nccl_leave.
bool reef_nccl_returned(struct reef_nccl_call *call, int result);
int reef_nccl_leave(struct reef_nccl_call *call, int result);

// NCCL marks its calls with NVTX ranges. False for one that our own region stands for.
bool reef_nccl_range_is_news(const char *name);

#endif
