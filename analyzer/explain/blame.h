// Finds the root causes of waits.
#ifndef REEF_BLAME_H
#define REEF_BLAME_H

#include "analyzer/explain/parts.h"
#include "analyzer/explain/story.h"

// The parts of the key of a sum of waits. Its largest part has the cause's activity and process, and the site
// of the call that waited.
enum { REEF_WAIT_KIND, REEF_WAIT_REGION, REEF_WAIT_CAUSE_NAME, REEF_WAIT_CAUSE_PROCESS };

struct reef_waits_visitor {
    void *context;
    // `waits` holds struct reef_sum, each key once, and is the visitor's to change.
    void (*see)(void *context, uint32_t process, GArray *waits);
};

// Shows the waits of `count` processes from `first` on. They go through time together, as they mostly wait
// for the same few. `namesakes` has an entry for each region.
void reef_blame(const struct reef_story *story, struct reef_log_cache *cache, const uint32_t *namesakes,
                uint32_t first, uint32_t count, const struct reef_waits_visitor *visitor);

#endif
