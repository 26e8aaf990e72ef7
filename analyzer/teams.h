// Follows the OpenMP teams of one process, and tells for each parallel region who worked and who waited.
#ifndef REEF_TEAMS_H
#define REEF_TEAMS_H

#include "archive/location_reader.h"

// One thread's part in one run of a parallel region.
struct reef_team_member {
    uint32_t location;
    uint64_t joined_ns;
    uint64_t work_ns; // the rest of the time until the region's end, it was at a barrier
};

struct reef_finished_team {
    uint32_t region;
    uint64_t began_ns;
    uint64_t ended_ns;
    const struct reef_team_member *const *members;
    guint size;
};

struct reef_teams;

struct reef_teams *reef_teams_new(void);
void reef_teams_free(struct reef_teams *teams);

// Forgets the process, to begin with another.
void reef_teams_clear(struct reef_teams *teams);

// Takes the process's Enter and Leave events in time order. True if this one ends a parallel region, which
// `*finished` then describes until the next call.
bool reef_teams_see(struct reef_teams *teams, const struct reef_location_reader *reader,
                    const struct reef_event *event, struct reef_finished_team *finished);

#endif
