// Walks back through the story: along one location, and at each holdup over to the location that caused it.
#ifndef REEF_WALK_H
#define REEF_WALK_H

#include "analyzer/explain/story.h"

typedef void reef_stretch_visitor(void *context, uint32_t location, const struct reef_activity *activity,
                                  uint64_t begin_ns, uint64_t end_ns);

struct reef_walk {
    const struct reef_story *story;
    struct reef_log_cache *cache;
    reef_stretch_visitor *visit; // gets the latest stretch first
    void *context;
    uint64_t hops_left;
    // It ends early on coming to this location by that time.
    uint32_t goal;
    uint64_t goal_ns;
};

// Returns the time at which it ended, having visited everything since. Once it is out of hops, the rest is
// one stretch with the location REEF_NONE.
uint64_t reef_walk_back(struct reef_walk *walk, uint32_t location, uint64_t from_ns, uint64_t until_ns);

// From the end of the run to its start.
void reef_walk_critical_path(const struct reef_story *story, reef_stretch_visitor *visit, void *context);

#endif
