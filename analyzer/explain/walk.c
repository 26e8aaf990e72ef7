#include "analyzer/explain/walk.h"

void reef_walk_critical_path(const struct reef_story *story, struct reef_log_cache *cache,
                             reef_leg_visitor *visit, void *context)
{
    const struct reef_trace *trace = story->trace;
    const struct reef_process *last = NULL;
    for (uint32_t i = 0; i < MAX(trace->ranked_processes, 1); i++)
        if (reef_view_has_process(story->view, trace, i) &&
            (!last || reef_process_at(trace, i)->end_ns > last->end_ns))
            last = reef_process_at(trace, i);
    if (!last)
        return;
    struct reef_walk walk = {story, cache, UINT64_MAX, REEF_NONE, 0};
    reef_walk_back(&walk, last->first_location, story->span.end_ns, story->span.begin_ns, visit, context);
}
