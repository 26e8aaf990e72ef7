#include "analyzer/explain/walk.h"

struct reef_path_point reef_end_of_path(const struct reef_story *story)
{
    const struct reef_trace *trace = story->trace;
    const struct reef_process *last = NULL;
    for (uint32_t i = 0; i < MAX(trace->ranked_processes, 1); i++)
        if (reef_view_has_process(story->view, trace, i) &&
            (!last || reef_process_at(trace, i)->end_ns > last->end_ns))
            last = reef_process_at(trace, i);
    return last ? (struct reef_path_point){last->first_location, story->span.end_ns}
                : (struct reef_path_point){0};
}

struct path_walk {
    struct reef_walk walk;
    reef_leg_visitor *visit;
    void *context;
};

// The goal follows the walk, which so ends with the first leg that reaches the goal's time.
REEF_INLINE void pass_leg(void *context, uint32_t location, uint64_t from_ns, uint64_t until_ns)
{
    struct path_walk *path = context;
    path->walk.goal = location;
    path->visit(path->context, location, from_ns, until_ns);
}

struct reef_path_point reef_walk_critical_path(const struct reef_story *story, struct reef_log_cache *cache,
                                               struct reef_path_point from, uint64_t pause_ns,
                                               reef_leg_visitor *visit, void *context)
{
    struct path_walk path = {{story, cache, UINT64_MAX, from.location, pause_ns}, visit, context};
    uint64_t reached_ns =
        reef_walk_back(&path.walk, from.location, from.time_ns, story->span.begin_ns, pass_leg, &path);
    return (struct reef_path_point){path.walk.goal, reached_ns};
}
