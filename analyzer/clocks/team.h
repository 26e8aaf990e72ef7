// Threads for work that comes in many short rounds. It is split into lanes, which share nothing in a round.
#ifndef REEF_CLOCKS_TEAM_H
#define REEF_CLOCKS_TEAM_H

#include <glib.h>
#include <stdatomic.h>

typedef void reef_lane_work(void *context, unsigned lane);

struct reef_team {
    unsigned lanes;

    GThreadPool *helpers;
    GAsyncQueue *finished;
    reef_lane_work *work;
    void *context;
    atomic_uint next;
};

struct reef_team *reef_team_new(unsigned lanes);
void reef_team_free(struct reef_team *team);

// Returns when the work is done for every lane.
void reef_team_run(struct reef_team *team, reef_lane_work *work, void *context);

#endif
