#include "tracer/core/variables.h"

#include <stdio.h>
#include <string.h>

// Each list is matched against "^NAME_" in any case, so ^ marks a name's start, and _ a word's edge.
// clang-format off
static const char *const families[] = {
    "^OMPI_MCA_", "^PRTE_MCA_", "^MPIR_CVAR_", "^MPICH_", "^I_MPI_", "^MV2_", "^MVP_",
    "^UCX_", "^UCC_", "^HCOLL_", "^FI_", "^NCCL_",
    "^CUDA_", "^CUBLAS_", "^CUDNN_", "^PYTORCH_CUDA_ALLOC_CONF_",
    "^OMP_", "^GOMP_", "^KMP_", "^MKL_NUM_THREADS_", "^OPENBLAS_NUM_THREADS_",
    "^REEFTRACE_",
    NULL,
};
// Lists of variables and of arguments may hold anything.
static const char *const secrets[] = {
    "KEY", "TOKEN", "SECRET", "PASSW", "_PASS_", "_PWD_", "AUTH", "CREDENTIAL", "_CRED_", "COOKIE", "LICENSE",
    "_ENV_", "_ENVARS_", "_ARGS_",
    NULL,
};
// What names one job or one place, and what launchers tell their own processes.
static const char *const identities[] = {
    "URI_", "_URL_", "_ID_", "UUID_", "JOB", "_PORT_", "HOSTNAME_", "_ADDR_", "DIR_", "PATH_", "_FILE_", "_HOME_",
    "_MCA_ORTE_", "_MCA_ESS_", "_MCA_PMIX_", "_MCA_PLM_", "_MCA_PREFIXES_", "_MCA_NUM_PROCS_", "_MCA_CPU_TYPE_",
    "_RUNTIME_QUERY_", "^I_MPI_HYDRA_", "^I_MPI_INFO_", "^REEFTRACE_FORCE_", "^REEFTRACE_QUIET_",
    NULL,
};
// clang-format on

static bool holds_any(const char *name, const char *const *parts)
{
    for (; *parts; parts++)
        if (strcasestr(name, *parts))
            return true;
    return false;
}

bool reef_variable_is_setting(const char *entry)
{
    char name[128];
    size_t length = strcspn(entry, "=");
    if (!entry[length] || length > sizeof name - sizeof "^_")
        return false;
    snprintf(name, sizeof name, "^%.*s_", (int)length, entry);
    return holds_any(name, families) && !holds_any(name, secrets) && !holds_any(name, identities) &&
           !strstr(entry, "://");
}
