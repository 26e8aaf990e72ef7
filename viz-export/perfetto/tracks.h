// Gives processes, locations and counters their tracks, when they first need them.
#ifndef REEF_PERFETTO_TRACKS_H
#define REEF_PERFETTO_TRACKS_H

#include "archive/trace.h"
#include "viz-export/perfetto/packets.h"

struct reef_tracks *reef_tracks_new(const struct reef_trace *trace, struct reef_packets *packets);
void reef_tracks_free(struct reef_tracks *tracks);

uint64_t reef_track_of_location(struct reef_tracks *tracks, uint32_t id);
uint64_t reef_track_of_counter(struct reef_tracks *tracks, uint32_t id);

// A further one, named "LOCATION: purpose", with this many bytes of the former at most.
enum { REEF_LONGEST_SIDE_LABEL = 48 };
uint64_t reef_track_beside(struct reef_tracks *tracks, uint32_t location, const char *purpose);

#endif
