// Series of values over time, as OTF2's metrics.
#ifndef REEF_COUNTERS_H
#define REEF_COUNTERS_H

#include "tracer/core/thread.h"

#include <otf2/OTF2_Definitions.h>

// Fill in the first six, and keep it for as long as the series goes on.
struct reef_series {
    const char *name;
    const char *unit;
    const char *description;
    OTF2_MetricMode mode;
    bool is_late;    // its values are reported after their time, so they cannot share the others' lane
    uint32_t device; // CUDA's ordinal, or REEF_NONE

    uint32_t id;
    uint32_t epoch;
};

struct reef_annotation {
    enum reef_attribute_id id;
    uint64_t value;
};

// Takes the lock. `ticks` is 0 for now. Records whatever the window, since a value holds until the next.
void reef_series_add(struct reef_series *series, uint64_t ticks, uint64_t value,
                     const struct reef_annotation *annotations, size_t annotation_count);

#endif
