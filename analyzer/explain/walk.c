#include "analyzer/explain/walk.h"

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
    struct reef_log_cursor holdups = {0};
    while (from_ns > until_ns && (location != walk->goal || from_ns > walk->goal_ns)) {
        // After a leg, the cursor is at the holdup that it ended at.
        if (holdups.log != &story->holdups[location] || circle.hops > 0)
            holdups = reef_log_seek(walk->cache, &story->holdups[location], from_ns);
        const uint64_t *record = reef_log_peek(&holdups);
        struct reef_holdup next =
            record ? reef_holdup_from(record) : (struct reef_holdup){.begin_ns = from_ns};
        if (next.begin_ns >= from_ns || closes_circle(&circle, location)) {
            record = reef_log_previous(&holdups);
            uint64_t free_ns = MAX(record ? record[0] : 0, until_ns);
            walk->visit(walk->context, location, from_ns, free_ns);
            from_ns = free_ns;
            circle.hops = 0;
        } else if (walk->hops_left > 0) {
            walk->hops_left--;
            location = next.cause;
        } else {
            walk->visit(walk->context, REEF_NONE, from_ns, until_ns);
            return until_ns;
        }
    }
    return from_ns;
}

struct path {
    struct reef_walk walk;
    uint32_t location;
    reef_stretch_visitor *visit;
    void *context;
};

static void see_step(void *context, uint64_t activity, uint64_t begin_ns, uint64_t end_ns)
{
    const struct path *path = context;
    path->visit(path->context, path->location, reef_activity_at(path->walk.story->activities, activity),
                begin_ns, end_ns);
}

static void see_leg(void *context, uint32_t location, uint64_t from_ns, uint64_t until_ns)
{
    struct path *path = context;
    path->location = location;
    reef_follow_leg(path->walk.story, path->walk.cache, location, from_ns, until_ns, see_step, path);
}

void reef_walk_critical_path(const struct reef_story *story, reef_stretch_visitor *visit, void *context)
{
    const struct reef_trace *trace = story->trace;
    const struct reef_process *last = NULL;
    for (uint32_t i = 0; i < MAX(trace->ranked_processes, 1); i++)
        if (reef_view_has_process(story->view, trace, i) &&
            (!last || reef_process_at(trace, i)->end_ns > last->end_ns))
            last = reef_process_at(trace, i);
    if (!last)
        return;
    struct path path = {
        {story, reef_story_cache_new(story), see_leg, &path, UINT64_MAX, REEF_NONE, 0}, 0, visit, context};
    reef_walk_back(&path.walk, last->first_location, story->span.end_ns, story->span.begin_ns);
    reef_log_cache_free(path.walk.cache);
}
