#include "analyzer/explain/walk.h"

static void follow_trail(const struct reef_walk *walk, uint32_t location, uint64_t from_ns, uint64_t until_ns)
{
    const struct reef_story *story = walk->story;
    struct reef_log_cursor trail = reef_log_seek(walk->cache, &story->trails[location], from_ns);
    const uint64_t *record = reef_log_peek(&trail);
    uint64_t activity = record ? record[REEF_TRAIL_ACTIVITY] : REEF_ACTIVITY_ENDED;
    while (from_ns > until_ns) {
        record = reef_log_previous(&trail);
        uint64_t begin_ns = MAX(record ? record[REEF_TRAIL_END] : 0, until_ns);
        uint64_t earlier = record ? record[REEF_TRAIL_ACTIVITY] : REEF_ACTIVITY_NOT_BEGUN;
        walk->visit(walk->context, location, reef_activity_at(story->activities, activity), begin_ns,
                    from_ns);
        from_ns = begin_ns;
        activity = earlier;
    }
}

// Clocks that disagree can make locations seem to wait for each other at one instant. Brent's method finds
// that.
struct circle {
    uint32_t anchor;
    uint32_t hops;
};

static bool closes_circle(struct circle *circle, uint32_t location)
{
    if (circle->hops > 0 && circle->anchor == location)
        return true;
    circle->hops++;
    if ((circle->hops & (circle->hops - 1)) == 0)
        circle->anchor = location;
    return false;
}

uint64_t reef_walk_back(struct reef_walk *walk, uint32_t location, uint64_t from_ns, uint64_t until_ns)
{
    const struct reef_story *story = walk->story;
    struct circle circle = {0};
    while (from_ns > until_ns && (location != walk->goal || from_ns > walk->goal_ns)) {
        struct reef_log_cursor holdups = reef_log_seek(walk->cache, &story->holdups[location], from_ns);
        const uint64_t *record = reef_log_peek(&holdups);
        struct reef_holdup next =
            record ? reef_holdup_from(record) : (struct reef_holdup){.begin_ns = from_ns};
        if (next.begin_ns >= from_ns || closes_circle(&circle, location)) {
            record = reef_log_previous(&holdups);
            uint64_t free_ns = MAX(record ? record[0] : 0, until_ns);
            follow_trail(walk, location, from_ns, free_ns);
            from_ns = free_ns;
            circle.hops = 0;
        } else if (walk->hops_left > 0) {
            walk->hops_left--;
            location = next.cause;
        } else {
            walk->visit(walk->context, REEF_NONE, reef_activity_at(story->activities, REEF_ACTIVITY_FAR_BACK),
                        until_ns, from_ns);
            return until_ns;
        }
    }
    return from_ns;
}

void reef_walk_critical_path(const struct reef_story *story, reef_stretch_visitor *visit, void *context)
{
    const struct reef_trace *trace = story->trace;
    const struct reef_process *last = reef_process_at(trace, 0);
    for (uint32_t i = 1; i < trace->ranked_processes; i++)
        last = reef_process_at(trace, i)->end_ns > last->end_ns ? reef_process_at(trace, i) : last;
    struct reef_walk walk = {story, reef_story_cache_new(story), visit, context, UINT64_MAX, REEF_NONE, 0};
    reef_walk_back(&walk, last->first_location, trace->duration_ns, 0);
    reef_log_cache_free(walk.cache);
}
