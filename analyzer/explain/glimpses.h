// Boils a thread's samples down to what names its code in a trail.
#ifndef REEF_GLIMPSES_H
#define REEF_GLIMPSES_H

#include "analyzer/explain/story.h"

struct reef_glimpse {
    uint64_t time_ns; // UINT64_MAX after the last
    uint64_t weight_ns;
    uint64_t resting_ns;                  // the rest of the time since the one before
    const struct reef_function *function; // the innermost of the user's own, if there is one
    uint32_t changes;                     // those that name a function on the stack
    bool computes;                        // it neither polls nor rests between polls
};

struct reef_glimpses;

// NULL for a thread without samples.
struct reef_glimpses *reef_glimpses_new(const struct reef_story *story, struct reef_reading *reading,
                                        uint32_t location);
void reef_glimpses_free(struct reef_glimpses *glimpses);

// Replaces a glimpse with the next. The first replaces one that is all zero.
void reef_glimpses_next(struct reef_glimpses *glimpses, struct reef_glimpse *glimpse);

#endif
