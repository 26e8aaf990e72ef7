// Reads several locations together, in time order. Only those that are under way hold memory.
#ifndef REEF_TIMELINE_H
#define REEF_TIMELINE_H

#include "archive/location_reader.h"

struct reef_timeline;

// Covers `count` locations from `first` on.
struct reef_timeline *reef_timeline_new(struct reef_reading *reading, uint32_t first, uint32_t count,
                                        struct reef_damage *damage);
// The same for an array of uint32_t.
struct reef_timeline *reef_timeline_of(struct reef_reading *reading, const GArray *locations,
                                       struct reef_damage *damage);
void reef_timeline_free(struct reef_timeline *timeline);

// NULL at the end. Sets `*reader` to the reader of the event's location.
struct reef_event *reef_timeline_next(struct reef_timeline *timeline,
                                      const struct reef_location_reader **reader);

#endif
