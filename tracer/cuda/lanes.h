// Where operations go. OTF2 wants the events of a location nested, so GPU work that overlaps other work
// of its stream goes to a further lane, and keeps its true times. For one thread at a time.
#ifndef REEF_CUDA_LANES_H
#define REEF_CUDA_LANES_H

#include "tracer/cuda/operation.h"

enum { REEF_LANE_SPANS = 8 };

// Buffers may arrive out of order, so a lane remembers when it was busy, not only until when.
struct reef_lane {
    struct reef_lane *next;
    uint32_t location;
    uint32_t sequence; // of its next frame
    uint32_t span_count;
    uint64_t floor; // all before this counts as busy
    struct reef_span {
        uint64_t start;
        uint64_t end;
    } spans[REEF_LANE_SPANS];
};

// Equal for operations that share their lanes.
static inline uint64_t reef_lane_key(const struct reef_operation *operation)
{
    uint64_t place = operation->lane_kind == REEF_LOCATION_STREAM ? operation->context : operation->device;
    return place << 35 | (uint64_t)operation->lane_kind << 32 | operation->stream;
}

// The lane with that number on the operation's stream. NULL if there is no memory.
struct reef_lane *reef_lane_of(const struct reef_operation *operation, uint32_t number);

bool reef_lane_is_free(const struct reef_lane *lane, uint64_t start, uint64_t end);
void reef_lane_occupy(struct reef_lane *lane, uint64_t start, uint64_t end);

#endif
