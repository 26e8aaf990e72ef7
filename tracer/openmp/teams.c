#include "tracer/openmp/teams.h"

#include "tracer/core/ranges.h"
#include "tracer/mpi/dispatch.h"
#include "tracer/regions/code.h"

REEF_THREAD_LOCAL uintptr_t reef_next_parallel_code;

static struct reef_code_kind parallel = {
    .role = OTF2_REGION_ROLE_PARALLEL, .paradigm = OTF2_PARADIGM_OPENMP, .prefix = REEF_PARALLEL_PREFIX};

static const struct {
    const char *name;
    struct reef_region_kind kind;
} parts[REEF_OPENMP_PARTS] = {
    [REEF_OPENMP_BARRIER] = {"omp barrier", {"OpenMP", OTF2_REGION_ROLE_BARRIER, OTF2_PARADIGM_OPENMP}},
    [REEF_OPENMP_IMPLICIT_BARRIER] = {"omp implicit barrier",
                                      {"OpenMP", OTF2_REGION_ROLE_IMPLICIT_BARRIER, OTF2_PARADIGM_OPENMP}},
    [REEF_OPENMP_TASK] = {"omp task", {"OpenMP", OTF2_REGION_ROLE_TASK, OTF2_PARADIGM_OPENMP}},
};

struct reef_team reef_team_new(uintptr_t code, unsigned level)
{
    const struct reef_thread *thread = reef_in_mpi ? NULL : reef_thread_attach();
    if (!thread || !code)
        return (struct reef_team){REEF_NONE, REEF_NONE};
    return (struct reef_team){reef_code_region(&parallel, code),
                              thread->location * REEF_TEAM_LEVELS + level % REEF_TEAM_LEVELS};
}

void reef_team_enter(struct reef_team team)
{
    reef_range_push_region(&parallel, NULL, team.region, team.id);
}

void reef_team_enter_part(struct reef_team team, enum reef_openmp_part part)
{
    bool is_recorded = team.region != REEF_NONE && reef_self;
    uint32_t region = is_recorded ? reef_named_region(&parts[part].kind, NULL, parts[part].name) : REEF_NONE;
    reef_range_push_region(&parallel, NULL, region, part == REEF_OPENMP_TASK ? team.id : REEF_NONE);
}

void reef_team_leave(void)
{
    reef_range_pop(&parallel);
}
