#include "archive/group.h"

#include "archive/definition.h"

#include <glib.h>

struct reef_group *reef_group_new(const uint64_t *numbers, size_t count, uint32_t world_size)
{
    size_t range_count = count / REEF_RANGE_NUMBERS;
    struct reef_group *group = g_malloc0(sizeof *group + range_count * sizeof(struct reef_range));
    group->range_count = (uint32_t)range_count;
    for (size_t i = 0; i < range_count; i++, numbers += REEF_RANGE_NUMBERS) {
        struct reef_range range = {(uint32_t)numbers[REEF_RANGE_FIRST], (int32_t)numbers[REEF_RANGE_STRIDE],
                                   (uint32_t)numbers[REEF_RANGE_COUNT], group->size};
        bool sound = range.count > 0 && range.count <= world_size - group->size && range.stride != 0 &&
                     range.first < world_size &&
                     (uint64_t)(range.first + (int64_t)range.stride * (range.count - 1)) < world_size;
        if (!sound) {
            g_free(group);
            return NULL;
        }
        group->ranges[i] = range;
        group->size += range.count;
    }
    return group;
}

uint32_t reef_group_member(const struct reef_group *group, uint64_t position)
{
    if (position >= group->size)
        return REEF_NONE;
    uint32_t low = 0;
    for (uint32_t high = group->range_count; low + 1 < high;) {
        uint32_t middle = (low + high) / 2;
        if (group->ranges[middle].position <= position)
            low = middle;
        else
            high = middle;
    }
    const struct reef_range *range = &group->ranges[low];
    return (uint32_t)(range->first + (int64_t)range->stride * (int64_t)(position - range->position));
}

uint32_t reef_group_position(const struct reef_group *group, uint32_t rank)
{
    for (uint32_t i = 0; i < group->range_count; i++) {
        const struct reef_range *range = &group->ranges[i];
        int64_t distance = (int64_t)rank - range->first;
        int64_t steps = distance / range->stride;
        if (distance % range->stride == 0 && steps >= 0 && steps < range->count)
            return range->position + (uint32_t)steps;
    }
    return REEF_NONE;
}

unsigned reef_group_hash(const void *group)
{
    const struct reef_group *self = group;
    return reef_checksum(self->ranges, self->range_count * sizeof(struct reef_range));
}

int reef_group_equal(const void *left, const void *right)
{
    const struct reef_group *a = left;
    const struct reef_group *b = right;
    return a->range_count == b->range_count &&
           memcmp(a->ranges, b->ranges, a->range_count * sizeof(struct reef_range)) == 0;
}
