#include "archive/timeline.h"

static bool is_earlier(const struct reef_timeline_entry *a, const struct reef_timeline_entry *b)
{
    return a->time != b->time ? a->time < b->time : a->location < b->location;
}

REEF_INLINE void sift_down(struct reef_timeline *timeline, size_t at, struct reef_timeline_entry moving)
{
    struct reef_timeline_entry *heap = timeline->heap;
    for (size_t child; (child = 2 * at + 1) < timeline->count; at = child) {
        child += child + 1 < timeline->count && is_earlier(&heap[child + 1], &heap[child]);
        if (!is_earlier(&heap[child], &moving))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

// Without `listed`, the locations follow `first`.
static struct reef_timeline *start(struct reef_reading *reading, const uint32_t *listed, uint32_t first,
                                   uint32_t count, struct reef_damage *damage)
{
    struct reef_timeline *timeline = g_malloc0(sizeof *timeline + count * sizeof(struct reef_timeline_entry));
    timeline->reading = reading;
    timeline->damage = damage;
    timeline->count = count;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t location = listed ? listed[i] : first + i;
        timeline->heap[i] = (struct reef_timeline_entry){
            .time = reef_location_at(reading->trace, location)->begin_ns, .location = location};
    }
    for (uint32_t i = count / 2; i-- > 0;)
        sift_down(timeline, i, timeline->heap[i]);
    return timeline;
}

struct reef_timeline *reef_timeline_new(struct reef_reading *reading, uint32_t first, uint32_t count,
                                        struct reef_damage *damage)
{
    return start(reading, NULL, first, count, damage);
}

struct reef_timeline *reef_timeline_of(struct reef_reading *reading, const GArray *locations,
                                       struct reef_damage *damage)
{
    return start(reading, (const uint32_t *)locations->data, 0, locations->len, damage);
}

void reef_timeline_free(struct reef_timeline *timeline)
{
    for (uint32_t i = 0; i < timeline->count; i++)
        if (timeline->heap[i].reader)
            reef_location_reader_free(timeline->heap[i].reader);
    g_free(timeline);
}

REEF_INLINE void place_first(struct reef_timeline *timeline, struct reef_event *event)
{
    const struct reef_timeline_entry *first = timeline->heap;
    if (event) {
        sift_down(timeline, 0,
                  (struct reef_timeline_entry){event->time, first->location, first->reader, event});
    } else {
        reef_location_reader_free(first->reader);
        sift_down(timeline, 0, timeline->heap[--timeline->count]);
    }
    uint64_t rival = UINT64_MAX;
    for (uint32_t child = 1; child <= 2 && child < timeline->count; child++)
        rival = MIN(rival, timeline->heap[child].time);
    timeline->horizon_ns = rival;
}

struct reef_event *reef_timeline_turn(struct reef_timeline *timeline, struct reef_event *next)
{
    struct reef_timeline_entry *first = timeline->heap;
    if (timeline->spent)
        place_first(timeline, next);
    while (timeline->count > 0 && !first->reader) {
        first->reader = reef_location_reader_new(timeline->reading, first->location, timeline->damage);
        place_first(timeline, reef_location_reader_next(first->reader));
    }
    timeline->spent = timeline->count > 0 ? first->reader : NULL;
    return timeline->spent ? first->event : NULL;
}
