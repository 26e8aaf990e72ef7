#include "archive/setup.h"
#include "cli/doctor/doctor.h"
#include "cli/doctor/probes.h"

static const char *const sonames[] = {
    "libmpi.so.40",    "libmpi.so.12",    "libmpich.so.12", "libmpi_cray.so.12",
    "libmpi_ibm.so.3", "libmpi_abi.so.1", "libmpi.so",      NULL};

bool reef_is_mpi_library(const char *name)
{
    return g_regex_match_simple("^libmpi(ch)?(_(abi|ibm|cray|gnu|intel|nvidia|aocc|amd)[_0-9]*)?\\.so", name,
                                0, 0);
}

static const char *version_in(const struct reef_trace *trace)
{
    const GArray *facts = reef_process_at(trace, 0)->setup;
    for (guint i = 0; facts && i < facts->len; i++)
        if (strcmp(g_array_index(facts, struct reef_fact, i).name, "MPI") == 0)
            return g_array_index(facts, struct reef_fact, i).value;
    return "an unknown version";
}

static void judge(struct reef_doctor *doctor, const reef_trial *trial, const char *library)
{
    if (trial->status == REEF_PROBE_FAILED || trial->status == REEF_PROBE_FOUND_NOTHING)
        reef_find(doctor, REEF_FAILS, "MPI", "Load that MPI's module, or mend LD_LIBRARY_PATH.",
                  "%s cannot be loaded: %s.", library, trial->answer);
    else if (reef_trial_loss(trial, "mpi_unsupported"))
        reef_find(
            doctor, REEF_FAILS, "MPI",
            "For Open MPI, MPICH and their kin, build reeftrace where pkg-config finds ompi-c or mpich. "
            "Under any other, a job is traced without its MPI calls.",
            "This build has no wrappers for %s.", trial->answer);
    else if (trial->status == 0 && reef_trial_sum(trial, "regions", "calls", "paradigm", "mpi") == 2)
        reef_find(doctor, REEF_WORKS, "MPI", NULL, "MPI_Init and MPI_Finalize were traced in %s (%s).",
                  trial->answer, version_in(trial->trace));
    else if (reef_trial_sum(trial, "regions", "calls", "paradigm", "mpi") > 0)
        reef_find(doctor, REEF_LIMITED, "MPI", "Trace a small job under its launcher to be sure.",
                  "The calls of %s are traced, but it does not run without a launcher: %s.", trial->answer,
                  trial->complaint);
    else
        reef_find(doctor, REEF_FAILS, "MPI", "Take other MPI tools out of LD_PRELOAD.",
                  "No call to %s reached the trace: %s.", library, trial->complaint);
}

// A module often puts only the launcher on a path, and leaves the library to each program's own.
static void add_libraries_near_launcher(GPtrArray *candidates)
{
    static const char *const folders[] = {"../lib", "../lib64", "../lib/release"};
    g_autofree char *launcher = g_find_program_in_path("mpiexec");
    g_autofree char *real = launcher ? realpath(launcher, NULL) : NULL;
    g_autofree char *bin = real ? g_path_get_dirname(real) : NULL;
    for (size_t i = 0; bin && i < G_N_ELEMENTS(folders); i++) {
        for (const char *const *name = sonames; *name; name++) {
            g_autofree char *relative = g_build_filename(folders[i], *name, NULL);
            g_autofree char *path = g_canonicalize_filename(relative, bin);
            if (g_file_test(path, G_FILE_TEST_EXISTS))
                g_ptr_array_add(candidates, g_steal_pointer(&path));
        }
    }
}

void reef_examine_mpi(struct reef_doctor *doctor, const char *library)
{
    g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(g_free);
    if (library)
        g_ptr_array_add(candidates, g_strdup(library));
    else
        add_libraries_near_launcher(candidates);
    for (const char *const *name = sonames; !library && *name; name++)
        g_ptr_array_add(candidates, g_strdup(*name));

    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < candidates->len; i++) {
        // Else Open MPI 4 starts a daemon for a process that has no launcher.
        g_auto(reef_trial) trial =
            reef_try(doctor, "mpi", candidates->pdata[i], "OMPI_MCA_ess_singleton_isolated=1");
        if (trial.status == REEF_PROBE_FOUND_NOTHING && !library)
            continue;
        char *file = realpath(trial.answer, NULL);
        if (g_hash_table_add(seen, file ? file : g_strdup(trial.answer)))
            judge(doctor, &trial, candidates->pdata[i]);
    }
    if (g_hash_table_size(seen) == 0)
        reef_find(doctor, REEF_LIMITED, "MPI",
                  "Load your MPI's module, or name a program that uses it: reeftrace doctor ./app",
                  "No MPI library was found.");
}
