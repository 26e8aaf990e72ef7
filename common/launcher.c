#include "common/launcher.h"

#include "archive/frame.h"
#include "archive/identity.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static const char *text_of(const char *variable)
{
    const char *text = getenv(variable);
    return text ? text : "";
}

static bool read_number(const char *variable, uint32_t *number)
{
    const char *text = text_of(variable);
    char *end;
    unsigned long value = strtoul(text, &end, 10);
    if (end == text || *end != 0 || value >= UINT32_MAX)
        return false;
    *number = (uint32_t)value;
    return true;
}

// Hashed, because Open MPI's job key is a credential.
static void name_after(char name[REEF_JOB_NAME_SIZE], const char *first, const char *second)
{
    uint64_t parts[] = {reef_hash(first, strlen(first)), reef_hash(second, strlen(second))};
    snprintf(name, REEF_JOB_NAME_SIZE, "%016" PRIx64, reef_hash(parts, sizeof parts));
}

// Hydra names its job in no variable, but tells every node's proxy the same control port.
static bool name_after_hydra(char name[REEF_JOB_NAME_SIZE])
{
    enum { MOST_ANCESTORS = 16 };
    uint32_t pid = (uint32_t)getppid();
    for (int i = 0; i < MOST_ANCESTORS && pid > 1; i++, pid = reef_process_facts(pid).parent) {
        char path[32];
        char words[2048];
        snprintf(path, sizeof path, "/proc/%u/cmdline", pid);
        const char *end = words + reef_read_small_file(path, words, sizeof words);
        for (const char *word = words; word < end; word += strlen(word) + 1) {
            if (strcmp(word, "--control-port") == 0 && word + strlen(word) < end) {
                name_after(name, "hydra", word + strlen(word) + 1);
                return true;
            }
        }
    }
    return false;
}

struct reef_launch reef_launch_detect(void)
{
    struct reef_launch launch = {.rank = UINT32_MAX};
    // Slurm's variables come last: under mpirun in a batch job they describe the daemons.
    if (read_number("OMPI_COMM_WORLD_RANK", &launch.rank) || read_number("PMIX_RANK", &launch.rank)) {
        read_number("OMPI_COMM_WORLD_SIZE", &launch.size);
        name_after(launch.name, text_of("PMIX_NAMESPACE"), text_of("OMPI_MCA_orte_precondition_transports"));
    } else if (read_number("PMI_RANK", &launch.rank) && name_after_hydra(launch.name)) {
        read_number("PMI_SIZE", &launch.size);
    } else if (getenv("SLURM_STEP_ID") && read_number("SLURM_NTASKS", &launch.size) && launch.size > 1 &&
               read_number("SLURM_PROCID", &launch.rank)) {
        // A step of one task may be an interactive shell, in which each command is a job of its own.
        char step[64];
        snprintf(step, sizeof step, "%s.%s", text_of("SLURM_STEP_ID"), text_of("SLURM_RESTART_COUNT"));
        name_after(launch.name, text_of("SLURM_JOB_ID"), step);
    } else {
        launch = (struct reef_launch){.rank = UINT32_MAX};
    }
    return launch;
}

bool reef_is_launcher(const char *program)
{
    static const char *const patterns[] = {
        "mpirun", "mpirun.*", "mpiexec", "mpiexec.*", "orterun", "orted",      "prterun",   "prte",
        "prted",  "hydra_*",  "srun",    "sbatch",    "salloc",  "slurmstepd", "reeftrace",
    };
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
        if (fnmatch(patterns[i], program, 0) == 0)
            return true;
    return false;
}

void reef_invent_job_name(char name[REEF_JOB_NAME_SIZE])
{
    char boot_id[REEF_BOOT_ID_SIZE];
    char moment[64];
    struct timespec now;
    reef_boot_id(boot_id);
    clock_gettime(CLOCK_REALTIME, &now);
    snprintf(moment, sizeof moment, "%d %lld.%ld", getpid(), (long long)now.tv_sec, now.tv_nsec);
    name_after(name, boot_id, moment);
}
