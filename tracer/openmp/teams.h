// What every OpenMP runtime's events come down to.
//
// The thread that meets a parallel region is in it from the fork to the join. The others are in it only until
// they reach its closing barrier, after which no runtime tells in time what they do.
#ifndef REEF_OPENMP_TEAMS_H
#define REEF_OPENMP_TEAMS_H

#include "tracer/core/guest.h"

#include <stdint.h>

struct reef_team {
    uint32_t region; // REEF_NONE if it is not recorded
    uint32_t id;
};

enum reef_openmp_part {
    REEF_OPENMP_BARRIER,
    REEF_OPENMP_IMPLICIT_BARRIER,
    REEF_OPENMP_TASK, // run by a thread that would otherwise wait at a barrier
    REEF_OPENMP_PARTS
};

// `code` lies within the directive. `level` differs from that of the thread's other running teams.
struct reef_team reef_team_new(uintptr_t code, unsigned level);

// Each of these opens a region, which reef_team_leave closes.
void reef_team_enter(struct reef_team team);
void reef_team_enter_part(struct reef_team team, enum reef_openmp_part part);
void reef_team_leave(void);

// Set by a wrapper of libgomp's interface that passes a parallel region to LLVM's runtime, which could then
// name no better place than the wrapper.
REEF_SHARED REEF_THREAD_LOCAL uintptr_t reef_next_parallel_code;

#endif
