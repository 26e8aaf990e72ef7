#include "tracer/cuda/lanes.h"

#include "tracer/core/map.h"
#include "tracer/core/store.h"
#include "tracer/core/thread.h"

#include <stdlib.h>

struct stream {
    uint64_t key;
    struct reef_lane *lanes;
};

static struct reef_map streams;

struct reef_lane *reef_lane_of(const struct reef_operation *operation, uint32_t number)
{
    struct stream *stream = reef_map_ensure(&streams, reef_lane_key(operation), sizeof *stream);
    if (!stream)
        return NULL;
    struct reef_lane **lane = &stream->lanes;
    for (uint32_t i = 0; i < number && *lane; i++)
        lane = &(*lane)->next;
    if (*lane || !(*lane = calloc(1, sizeof **lane)))
        return *lane;

    (*lane)->location = reef_new_location();
    reef_define(REEF_DEFINE_GPU_LANE,
                REEF_NUMBERS((*lane)->location, operation->device, operation->context, operation->stream,
                             number, operation->lane_kind),
                REEF_NO_TEXTS);
    return *lane;
}

bool reef_lane_is_free(const struct reef_lane *lane, uint64_t start, uint64_t end)
{
    for (int i = 0; i < REEF_LANE_SPANS; i++)
        if (start < lane->spans[i].end && end > lane->spans[i].start)
            return false;
    return start >= lane->floor;
}

void reef_lane_occupy(struct reef_lane *lane, uint64_t start, uint64_t end)
{
    struct reef_span *oldest = &lane->spans[lane->span_count++ % REEF_LANE_SPANS];
    if (lane->floor < oldest->end)
        lane->floor = oldest->end;
    *oldest = (struct reef_span){start, end};
}
