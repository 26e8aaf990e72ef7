// Threads for work that comes in many short rounds. It is split into lanes, which share nothing in a round.
#ifndef REEF_TEAM_H
#define REEF_TEAM_H

#include <glib.h>
#include <stdatomic.h>

typedef void reef_lane_work(void *context, unsigned lane);

struct reef_team {
    unsigned lanes;
    GPtrArray *helpers;   // threads
    reef_lane_work *work; // NULL ends them
    void *context;
    atomic_uint joined;
    atomic_uint rounds;   // begun
    atomic_uint finished; // by each helper, added up
    int64_t saved_ns;     // by reef_team_share, lately
    GMutex mutex;
    GCond changed;
};

struct reef_team *reef_team_new(unsigned lanes);
void reef_team_free(struct reef_team *team);

// Returns when the work is done for every lane.
void reef_team_run(struct reef_team *team, reef_lane_work *work, void *context);

// Splits `count` items evenly among the lanes. Without a team, or while it does not pay, this thread takes
// all.
typedef void reef_range_work(void *context, size_t first, size_t end);
void reef_team_share(struct reef_team *team, size_t count, reef_range_work *work, void *context);

#endif
