/* Conventions for the roles and source files of MPI and CUDA regions. */
#include "conventions.h"
#include "report.h"

#include <string.h>

/* Each pattern matches a whole name after "MPI_", whatever its case. Other calls may have any role. */
static const struct {
    const char *pattern;
    OTF2_RegionRole role;
} mpi_roles[] = {
    {"i?[bsr]?send|[bsr]?send_init|i?m?recv|recv_init|sendrecv(_replace)?|i?m?probe",
     OTF2_REGION_ROLE_POINT2POINT},
    {"i?barrier", OTF2_REGION_ROLE_BARRIER},
    {"i?(bcast|scatterv?)", OTF2_REGION_ROLE_COLL_ONE2ALL},
    {"i?(reduce|gatherv?)", OTF2_REGION_ROLE_COLL_ALL2ONE},
    {"i?(allreduce|reduce_scatter(_block)?|(neighbor_)?(allgatherv?|alltoall[vw]?))",
     OTF2_REGION_ROLE_COLL_ALL2ALL},
    {"i?(ex)?scan", OTF2_REGION_ROLE_COLL_OTHER},
    {"r?(put|get)", OTF2_REGION_ROLE_RMA},
    {"r?(get_)?accumulate|fetch_and_op|compare_and_swap", OTF2_REGION_ROLE_ATOMIC},
    {"file_i?(read|write).*", OTF2_REGION_ROLE_FILE_IO},
    {"file_(open|close|delete|seek(_shared)?)", OTF2_REGION_ROLE_FILE_IO_METADATA},
    {"init(_thread)?|finalize|(wait|test)(all|any|some)?", OTF2_REGION_ROLE_FUNCTION},
};

static void check_mpi_role(const struct region *region)
{
    for (size_t i = 0; i < G_N_ELEMENTS(mpi_roles); i++) {
        g_autofree char *pattern = g_strdup_printf("^MPI_(%s)$", mpi_roles[i].pattern);
        if (!g_regex_match_simple(pattern, region->name, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            continue;
        if (region->role != mpi_roles[i].role)
            report("mpi-role", "%s has role %u, not %u", region->name, region->role, mpi_roles[i].role);
    }
}

static bool is_cuda_api_file(const char *file)
{
    return strcmp(file, "CUDART") == 0 || strcmp(file, "CUDRV") == 0;
}

static bool file_fits(const struct region *region)
{
    bool is_cuda = region->paradigm == OTF2_PARADIGM_CUDA;
    return (region->paradigm == OTF2_PARADIGM_MPI) == (strcmp(region->file, "MPI") == 0) &&
           (is_cuda && region->role == OTF2_REGION_ROLE_WRAPPER) == is_cuda_api_file(region->file) &&
           (strcmp(region->file, "CUDA_KERNEL") != 0 ||
            (is_cuda && region->role == OTF2_REGION_ROLE_FUNCTION));
}

void check_region_conventions(void)
{
    const GPtrArray *regions = all_definitions(REGION);
    for (guint i = 0; i < regions->len; i++) {
        const struct region *region = regions->pdata[i];
        if (!file_fits(region))
            report("region-file", "\"%s\" of paradigm %u and role %u has the source file \"%s\"",
                   region->name, region->paradigm, region->role, region->file);
        if (region->paradigm == OTF2_PARADIGM_MPI)
            check_mpi_role(region);
    }
}

void check_region_placement(const struct region *region, const struct location *location)
{
    bool is_on_stream = location->type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM;
    bool is_device_work = g_str_has_prefix(region->file, "CUDA_");
    bool is_misplaced = is_on_stream ? region->paradigm == OTF2_PARADIGM_MPI ||
                                           (region->paradigm == OTF2_PARADIGM_CUDA && !is_device_work)
                                     : is_kernel(region);
    if (is_misplaced)
        report("region-placement", "\"%s\" from \"%s\" does not run on \"%s\"", region->name, region->file,
               location->name);
}
