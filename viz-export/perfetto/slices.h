// Turns the events of a view into slices, flows and counter values.
#ifndef REEF_PERFETTO_SLICES_H
#define REEF_PERFETTO_SLICES_H

#include "archive/location_reader.h"
#include "viz-export/export.h"
#include "viz-export/perfetto/tracks.h"

struct reef_slices *reef_slices_new(const struct reef_export *export, struct reef_packets *packets,
                                    struct reef_tracks *tracks);
void reef_slices_free(struct reef_slices *slices);

// Takes the events of the view's locations in time order, from the start. False once they have passed it.
bool reef_slices_see(struct reef_slices *slices, const struct reef_location_reader *reader,
                     struct reef_event *event);

#endif
