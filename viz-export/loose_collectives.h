// Finds the collective operations that a view does not hold from beginning to end on all their members.
#ifndef REEF_LOOSE_COLLECTIVES_H
#define REEF_LOOSE_COLLECTIVES_H

#include "archive/location_reader.h"
#include "viz-export/otf2_excerpt.h"
#include "viz-export/place_set.h"

// The records of those operations go into the set `loose`.
struct reef_loose_collectives *reef_loose_collectives_new(const struct reef_excerpt *excerpt,
                                                          GHashTable *loose);

// Takes the events of the view's threads in time order, from the start of the run to the end of the window.
void reef_loose_collectives_see(struct reef_loose_collectives *collectives,
                                const struct reef_location_reader *reader, const struct reef_event *event,
                                struct reef_event_place place);

// Adds the operations that are still under way, and frees all.
void reef_loose_collectives_finish(struct reef_loose_collectives *collectives);

#endif
