// Finds the units, such as nodes or GPUs, that take longer than others do for the same work.
#ifndef REEF_OUTLIERS_H
#define REEF_OUTLIERS_H

#include <glib.h>
#include <stdint.h>

struct reef_timing {
    uint64_t work; // equal for work that should take equally long
    uint32_t unit;
    uint64_t each_ns;
    uint64_t times;
    uint64_t typical_ns; // these two are filled in
    uint32_t units;      // that did this work
};

// Sums over those of the unit's timings that other units have too.
struct reef_outlier {
    uint32_t unit;
    uint32_t timings;
    uint32_t compared; // the most units that did one of its pieces of work
    uint64_t time_ns;
    uint64_t typical_ns;
};

// Returns struct reef_outlier, by unit. Reorders the timings.
GArray *reef_find_outliers(GArray *timings);

#endif
