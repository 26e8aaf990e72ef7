#include "archive/timeline.h"

// A location that has not begun yet has no reader.
struct entry {
    uint64_t time;
    uint32_t location;
    struct reef_location_reader *reader;
    struct reef_event *event;
};

struct reef_timeline {
    struct reef_reading *reading;
    struct reef_damage *damage;
    uint64_t horizon_ns; // the first entry goes on until then
    bool first_is_spent;
    uint32_t count;
    struct entry heap[];
};

static bool is_earlier(const struct entry *a, const struct entry *b)
{
    return a->time != b->time ? a->time < b->time : a->location < b->location;
}

static void sift_down(struct reef_timeline *timeline, size_t at)
{
    struct entry *heap = timeline->heap;
    struct entry moving = heap[at];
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
    struct reef_timeline *timeline = g_malloc0(sizeof *timeline + count * sizeof(struct entry));
    timeline->reading = reading;
    timeline->damage = damage;
    timeline->count = count;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t location = listed ? listed[i] : first + i;
        timeline->heap[i] = (struct entry){.time = reef_location_at(reading->trace, location)->begin_ns,
                                           .location = location};
    }
    for (uint32_t i = count / 2; i-- > 0;)
        sift_down(timeline, i);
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

static void reorder(struct reef_timeline *timeline)
{
    sift_down(timeline, 0);
    uint64_t rival = UINT64_MAX;
    for (uint32_t child = 1; child <= 2 && child < timeline->count; child++)
        rival = MIN(rival, timeline->heap[child].time);
    timeline->horizon_ns = rival;
}

struct reef_event *reef_timeline_next(struct reef_timeline *timeline,
                                      const struct reef_location_reader **reader)
{
    struct entry *first = timeline->heap;
    while (timeline->count > 0) {
        if (!first->reader)
            first->reader = reef_location_reader_new(timeline->reading, first->location, timeline->damage);
        else if (!timeline->first_is_spent)
            break;

        timeline->first_is_spent = false;
        first->event = reef_location_reader_next(first->reader);
        if (first->event) {
            first->time = first->event->time;
            if (first->time < timeline->horizon_ns)
                break;
        } else {
            reef_location_reader_free(first->reader);
            *first = timeline->heap[--timeline->count];
        }
        reorder(timeline);
    }
    if (timeline->count == 0)
        return NULL;
    timeline->first_is_spent = true;
    *reader = first->reader;
    return first->event;
}
