// Sorted arrays of records that start with a range of addresses.
#ifndef REEF_EXTENTS_H
#define REEF_EXTENTS_H

#include "archive/keyed.h"

struct reef_extent {
    uint64_t start;
    uint64_t end;
};

static inline int reef_extent_order(const void *left, const void *right)
{
    return reef_compare(((const struct reef_extent *)left)->start,
                        ((const struct reef_extent *)right)->start);
}

// The last record to start by that address, if it also holds it. Else NULL.
static inline void *reef_extent_holding(GArray *extents, uint64_t address)
{
    size_t size = g_array_get_element_size(extents);
    struct reef_extent *found = NULL;
    for (size_t low = 0, high = extents->len; low < high;) {
        size_t middle = low + (high - low) / 2;
        struct reef_extent *extent = (void *)(extents->data + middle * size);
        if (extent->start <= address) {
            found = extent;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found && address < found->end ? found : NULL;
}

#endif
