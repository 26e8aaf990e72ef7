// An ordered set of world ranks, held as strided ranges.
#ifndef REEF_GROUP_H
#define REEF_GROUP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct reef_range {
    uint32_t first;
    int32_t stride;
    uint32_t count;
    uint32_t position; // of `first` in the group
};

struct reef_group {
    uint32_t id;
    uint32_t size;
    uint32_t range_count;
    struct reef_range ranges[];
};

// Builds a group from a definition's numbers, or returns NULL if a member is not below `world_size`.
struct reef_group *reef_group_new(const uint64_t *numbers, size_t count, uint32_t world_size);

// The world rank at a position, or REEF_NONE past the end.
uint32_t reef_group_member(const struct reef_group *group, uint64_t position);

// The position of a world rank, or REEF_NONE.
uint32_t reef_group_position(const struct reef_group *group, uint32_t rank);

// For a GHashTable.
unsigned reef_group_hash(const void *group);
int reef_group_equal(const void *left, const void *right);

#endif
