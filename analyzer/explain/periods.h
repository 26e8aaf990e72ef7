// Cuts the view into periods with about as many holdups each, and shares those out among the crew.
//
// A walk soon strays to any rank, but stays near in time. So a member that walks for its own ranks would need
// all logs, and one that walks for all ranks in its own periods needs only its share of them. The periods do
// not depend on the crew.
#ifndef REEF_PERIODS_H
#define REEF_PERIODS_H

#include "archive/crew.h"

struct reef_story;

// Each period has a cell for each ranked process. A member takes a run of cells, period by period.
struct reef_periods {
    uint32_t count;
    uint32_t processes;
    uint64_t *bounds; // a period lasts from after its own to the next. The last also has what ends later
    uint64_t first_cell;
    uint64_t end_cell;
};

// All members call this together, once the holdups are closed and counted. Free `bounds` with g_free.
struct reef_periods reef_periods_of(const struct reef_story *story);

// Those in which this member has that process's cell.
struct reef_share reef_own_periods(const struct reef_periods *periods, uint32_t process);

// Those in which it has any.
static inline struct reef_share reef_periods_in_reach(const struct reef_periods *periods)
{
    return (struct reef_share){reef_own_periods(periods, periods->processes - 1).first,
                               reef_own_periods(periods, 0).end};
}

#endif
