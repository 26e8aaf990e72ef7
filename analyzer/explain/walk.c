#include "analyzer/explain/walk.h"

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
    struct path path = {{story, reef_story_cache_new(story), UINT64_MAX, REEF_NONE, 0}, 0, visit, context};
    reef_walk_back(&path.walk, last->first_location, story->span.end_ns, story->span.begin_ns, see_leg,
                   &path);
    reef_log_cache_free(path.walk.cache);
}
