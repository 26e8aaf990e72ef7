// Walks back through the story: along one location, and at each holdup over to the location that caused it.
#ifndef REEF_WALK_H
#define REEF_WALK_H

#include "analyzer/explain/story.h"

// A leg is a part of the way on one location. The location is REEF_NONE for what lies beyond the last hop.
typedef void reef_leg_visitor(void *context, uint32_t location, uint64_t from_ns, uint64_t until_ns);

struct reef_walk {
    const struct reef_story *story;
    struct reef_log_cache *cache;
    reef_leg_visitor *visit; // gets the latest leg first
    void *context;
    uint64_t hops_left;
    // It ends early on coming to this location by that time.
    uint32_t goal;
    uint64_t goal_ns;
};

// Returns the time at which it ended, having visited everything since.
uint64_t reef_walk_back(struct reef_walk *walk, uint32_t location, uint64_t from_ns, uint64_t until_ns);

typedef void reef_step_visitor(void *context, uint64_t activity, uint64_t begin_ns, uint64_t end_ns);

// Visits what was done on a leg, the latest first. It is inlined, so that `visit` can be.
REEF_INLINE void reef_follow_leg(const struct reef_story *story, struct reef_log_cache *cache,
                                 uint32_t location, uint64_t from_ns, uint64_t until_ns,
                                 reef_step_visitor *visit, void *context)
{
    if (location == REEF_NONE) {
        visit(context, REEF_ACTIVITY_FAR_BACK, until_ns, from_ns);
        return;
    }
    struct reef_log_cursor trail = reef_log_seek(cache, &story->trails[location], from_ns);
    const uint64_t *record = reef_log_peek(&trail);
    uint64_t activity = record ? record[REEF_TRAIL_ACTIVITY] : REEF_ACTIVITY_ENDED;
    for (struct reef_records run; (run = reef_log_previous_run(&trail)).first;) {
        for (record = run.end; record > run.first; activity = record[REEF_TRAIL_ACTIVITY]) {
            record -= REEF_TRAIL_WIDTH;
            if (record[REEF_TRAIL_END] <= until_ns) {
                visit(context, activity, until_ns, from_ns);
                return;
            }
            visit(context, activity, record[REEF_TRAIL_END], from_ns);
            from_ns = record[REEF_TRAIL_END];
        }
    }
    visit(context, activity, until_ns, from_ns);
}

typedef void reef_stretch_visitor(void *context, uint32_t location, const struct reef_activity *activity,
                                  uint64_t begin_ns, uint64_t end_ns);

// From the end of the view to its start.
void reef_walk_critical_path(const struct reef_story *story, reef_stretch_visitor *visit, void *context);

#endif
