// Plays the story again with other durations, keeping every dependency.
#ifndef REEF_REPLAY_H
#define REEF_REPLAY_H

#include "analyzer/explain/story.h"

// How long the run takes then. `scales` has a factor for the time of each activity.
uint64_t reef_replay(const struct reef_story *story, const double *scales, uint64_t round_trip_ns);

#endif
