// Turns a thread's samples into nested regions, one for each function, within a view's window.
#ifndef REEF_SAMPLE_LANE_H
#define REEF_SAMPLE_LANE_H

#include "archive/view.h"
#include "symbols/names.h"

struct reef_sample_lane {
    struct reef_reading *reading;
    struct reef_names *names;
    const struct reef_view *view;
    // `type` is REEF_ENTER or REEF_LEAVE.
    void (*visit)(void *context, enum reef_record type, const struct reef_function *function,
                  uint64_t time_ns);
    void *context;
    // If set, it gets the code that would be named, in that order, and nothing is named or visited.
    void (*see_code)(void *context, struct reef_code_address code, bool is_innermost);
};

void reef_read_sampled_regions(const struct reef_sample_lane *lane, uint32_t location,
                               struct reef_damage *damage);

#endif
