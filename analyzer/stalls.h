// What PC sampling found the warps of each kernel doing.
#ifndef REEF_STALLS_H
#define REEF_STALLS_H

#include "archive/trace.h"

struct reef_stall_share {
    uint32_t region;
    const char *reason;
    uint64_t samples;
    uint64_t kernel_samples;
    double share;
};

// One entry for each kernel and reason: the most sampled kernel first, and its largest share first.
// `namesakes` may be NULL, to keep all regions apart.
GArray *reef_stall_shares(const struct reef_trace *trace, const uint32_t *namesakes);

#endif
