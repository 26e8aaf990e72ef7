// A fixed logarithmic histogram. Merging in any order gives the same quantiles, each within 1%.
#ifndef REEF_HISTOGRAM_H
#define REEF_HISTOGRAM_H

#include "analyzer/store/carrier.h"

enum { REEF_HISTOGRAM_OCTAVES = 59 };

// Start from all zeros.
struct reef_histogram {
    uint64_t count;
    uint64_t sum;
    uint64_t least;
    uint64_t most;
    uint64_t *octaves[REEF_HISTOGRAM_OCTAVES];
};

void reef_histogram_add(struct reef_histogram *histogram, uint64_t value);
void reef_histogram_merge(struct reef_histogram *total, const struct reef_histogram *part);
void reef_histogram_clear(struct reef_histogram *histogram);

// For what it points to, once the struct itself has been carried.
void reef_histogram_carry(struct reef_carrier *carrier, struct reef_histogram *histogram);

// The smallest value that at least `percent` of all do not exceed.
uint64_t reef_histogram_quantile(const struct reef_histogram *histogram, unsigned percent);

#endif
