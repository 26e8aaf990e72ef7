#include "analyzer/explain/habits.h"

#include <fnmatch.h>

// The first pattern that fits counts.
static const struct {
    enum reef_family family;
    const char *pattern;
    uint16_t habits;
} patterns[] = {
    {REEF_FAMILY_MPI, "MPI_Init*", REEF_STARTS_MPI},
    {REEF_FAMILY_MPI, "MPI_Finalize", REEF_ENDS_MPI},
    {REEF_FAMILY_MPI, "MPI_Test*", REEF_COMMUNICATES | REEF_POLLS},
    {REEF_FAMILY_MPI, "MPI_Request_get_status", REEF_COMMUNICATES | REEF_POLLS},
    {REEF_FAMILY_MPI, "MPI_I*probe", REEF_COMMUNICATES | REEF_POLLS | REEF_PROBES},
    {REEF_FAMILY_MPI, "MPI_*[Pp]robe", REEF_COMMUNICATES | REEF_PROBES},
    {REEF_FAMILY_MPI, "MPI_File_*", 0},
    {REEF_FAMILY_MPI, "MPI_Comm_*", 0},
    {REEF_FAMILY_MPI, "MPI_Cart*", 0},
    {REEF_FAMILY_MPI, "MPI_Group_*", 0},
    {REEF_FAMILY_MPI, "MPI_Type_*", 0},
    {REEF_FAMILY_MPI, "MPI_Session_*", 0},
    {REEF_FAMILY_MPI, "MPI_Get_count", 0},
    {REEF_FAMILY_MPI, "MPI_Wtime", 0},
    {REEF_FAMILY_MPI, "MPI_*[Pp]ack*", 0},
    {REEF_FAMILY_MPI, "*", REEF_COMMUNICATES},
    {REEF_FAMILY_CUDA_CALL, "*Node*", 0},
    {REEF_FAMILY_CUDA_CALL, "*Query*", REEF_AWAITS_GPU | REEF_POLLS},
    {REEF_FAMILY_CUDA_CALL, "*EventSynchronize*", REEF_AWAITS_GPU},
    {REEF_FAMILY_CUDA_CALL, "*Synchronize*", REEF_AWAITS_GPU | REEF_DRAINS_GPU},
    {REEF_FAMILY_CUDA_CALL, "*Async*", REEF_ONLY_ENQUEUES},
    {REEF_FAMILY_CUDA_CALL, "*Launch*", REEF_ONLY_ENQUEUES},
    {REEF_FAMILY_CUDA_CALL, "*StreamWait*", REEF_ONLY_ENQUEUES},
    {REEF_FAMILY_CUDA_CALL, "*EventRecord*", REEF_ONLY_ENQUEUES | REEF_RECORDS_EVENT},
    {REEF_FAMILY_CUDA_CALL, "*Memcpy*", REEF_AWAITS_GPU},
    {REEF_FAMILY_CUDA_CALL, "*Free*", REEF_AWAITS_GPU},
    {REEF_FAMILY_CUDA_CALL, "*DeviceReset", REEF_AWAITS_GPU},
    {REEF_FAMILY_CUDA_CALL, "*", 0},
    {REEF_FAMILY_NCCL, "*", 0},
    {REEF_FAMILY_PTHREAD, "*", 0},
    {REEF_FAMILY_IO, "*", 0},
    {REEF_FAMILY_OPENMP, "*barrier*", 0},
};

uint16_t *reef_habits_of_regions(const struct reef_trace *trace)
{
    uint16_t *habits = g_new0(uint16_t, trace->regions->len);
    for (guint i = 0; i < trace->regions->len; i++) {
        const struct reef_region *region = reef_region_at(trace, i);
        for (size_t p = 0; p < G_N_ELEMENTS(patterns) && !habits[i]; p++)
            if (patterns[p].family == region->family && fnmatch(patterns[p].pattern, region->name, 0) == 0)
                habits[i] = REEF_IS_CALL | patterns[p].habits;
    }
    return habits;
}
