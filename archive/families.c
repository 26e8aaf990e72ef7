// Tells what a region stands for, by Score-P's conventions.
#include "archive/load.h"

#include <otf2/OTF2_GeneralDefinitions.h>

enum { ROLE_KERNEL = 40 }; // since OTF2 3.1

static enum reef_family family_of(const struct reef_region *region)
{
    static const struct {
        OTF2_Paradigm paradigm;
        const char *file; // NULL for any
        enum reef_family family;
    } families[] = {
        {OTF2_PARADIGM_MPI, NULL, REEF_FAMILY_MPI},
        {OTF2_PARADIGM_CUDA, REEF_FILE_KERNEL, REEF_FAMILY_KERNEL},
        {OTF2_PARADIGM_CUDA, REEF_FILE_MEMSET, REEF_FAMILY_MEMSET},
        {OTF2_PARADIGM_CUDA, REEF_FILE_GRAPH, REEF_FAMILY_GRAPH},
        {OTF2_PARADIGM_CUDA, REEF_FILE_FAULTS, REEF_FAMILY_FAULTS},
        {OTF2_PARADIGM_CUDA, REEF_FILE_NVTX, REEF_FAMILY_NVTX},
        {OTF2_PARADIGM_CUDA, REEF_FILE_NCCL, REEF_FAMILY_NCCL},
        {OTF2_PARADIGM_CUDA, NULL, REEF_FAMILY_CUDA_CALL},
        {OTF2_PARADIGM_HIP, "HIP_KERNEL", REEF_FAMILY_KERNEL},
        {OTF2_PARADIGM_HIP, NULL, REEF_FAMILY_CUDA_CALL},
        {OTF2_PARADIGM_OPENCL, "OPENCL_KERNEL", REEF_FAMILY_KERNEL},
        {OTF2_PARADIGM_USER, NULL, REEF_FAMILY_USER},
        {OTF2_PARADIGM_KOKKOS, NULL, REEF_FAMILY_KOKKOS},
        {OTF2_PARADIGM_COMPILER, NULL, REEF_FAMILY_COMPILER},
        {OTF2_PARADIGM_OPENMP, NULL, REEF_FAMILY_OPENMP},
        {OTF2_PARADIGM_PTHREAD, NULL, REEF_FAMILY_PTHREAD},
        {OTF2_PARADIGM_NONE, REEF_FILE_POSIX, REEF_FAMILY_IO},
    };
    if (region->role == ROLE_KERNEL)
        return REEF_FAMILY_KERNEL;
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        if (families[i].paradigm == region->paradigm &&
            (!families[i].file || strcmp(families[i].file, region->file) == 0))
            return families[i].family;
    return REEF_FAMILY_UNKNOWN;
}

static enum reef_launching launching_of(const struct reef_region *region)
{
    const char *name = region->symbol;
    if (region->family != REEF_FAMILY_CUDA_CALL || strstr(name, "Node") || strstr(name, "HostFunc"))
        return REEF_LAUNCHES_NOTHING;
    if (strstr(name, "Launch"))
        return strstr(name, "Graph") ? REEF_LAUNCHES_GRAPH : REEF_LAUNCHES_KERNEL;
    return strstr(name, "Memcpy") || strstr(name, "Memset") ? REEF_LAUNCHES_TRANSFER : REEF_LAUNCHES_NOTHING;
}

void reef_classify_region(struct reef_region *region)
{
    region->family = family_of(region);
    region->launching = launching_of(region);
}

bool reef_is_label(const struct reef_region *region)
{
    return region->family == REEF_FAMILY_NVTX || region->family == REEF_FAMILY_USER;
}
