// Reads several locations together, in time order. Only those that are under way hold memory.
#ifndef REEF_TIMELINE_H
#define REEF_TIMELINE_H

#include "archive/location_reader.h"

// A location that has not begun yet has no reader.
struct reef_timeline_entry {
    uint64_t time;
    uint32_t location;
    struct reef_location_reader *reader;
    struct reef_event *event;
};

struct reef_timeline {
    struct reef_reading *reading;
    struct reef_damage *damage;
    uint64_t horizon_ns;                // the first entry goes on until then
    struct reef_location_reader *spent; // the first entry's, once its event has been handed out
    uint32_t count;
    struct reef_timeline_entry heap[];
};

// Covers `count` locations from `first` on.
struct reef_timeline *reef_timeline_new(struct reef_reading *reading, uint32_t first, uint32_t count,
                                        struct reef_damage *damage);
// The same for an array of uint32_t.
struct reef_timeline *reef_timeline_of(struct reef_reading *reading, const GArray *locations,
                                       struct reef_damage *damage);
void reef_timeline_free(struct reef_timeline *timeline);

// For a loop like that of reef_timeline_next, when another location may be first. `next` is what `spent` gave
// last.
struct reef_event *reef_timeline_turn(struct reef_timeline *timeline, struct reef_event *next);

// NULL at the end. Sets `*reader` to the reader of the event's location.
REEF_INLINE struct reef_event *reef_timeline_next(struct reef_timeline *timeline,
                                                  const struct reef_location_reader **reader)
{
    struct reef_event *event = timeline->spent ? reef_location_reader_next(timeline->spent) : NULL;
    if (!event || event->time >= timeline->horizon_ns)
        event = reef_timeline_turn(timeline, event);
    *reader = timeline->spent;
    return event;
}

#endif
