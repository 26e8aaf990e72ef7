// One process's calls that asked for GPU work, until that work has come.
#ifndef REEF_LAUNCHES_H
#define REEF_LAUNCHES_H

#include <stdbool.h>
#include <stdint.h>

struct reef_launch {
    uint32_t correlation;
    uint32_t location;
    uint32_t region;
    uint32_t site;
    uint64_t entered_ns;
    uint64_t left_ns; // 0 until then
    uint64_t signal;
    uint32_t changes;
    bool lasts; // as a graph's does, which causes work many times
    bool is_answered;
};

// Starts as all zero.
struct reef_launches {
    struct reef_launch *by_correlation;
    uint32_t count;
    uint32_t room;
};

// Returns the place for a launch with that id, which the caller fills.
struct reef_launch *reef_launches_add(struct reef_launches *launches, uint32_t correlation);

// NULL if it is not known. Valid until the next one is added.
struct reef_launch *reef_launches_find(const struct reef_launches *launches, uint32_t correlation);

void reef_launches_clear(struct reef_launches *launches);

#endif
