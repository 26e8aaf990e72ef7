#include "common/launcher.h"

#include "archive/frame.h"
#include "archive/identity.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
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

// srun --pty gives its task a session, in which a shell gives each command a process group.
static bool is_typed_in_slurm_shell(void)
{
    uint32_t task;
    return read_number("SLURM_TASK_PID", &task) && getsid(0) == (pid_t)task && getpgrp() != (pid_t)task;
}

// A step of one task, or an interactive one, may be a shell, in which each command is a job of its own.
static bool detect_slurm_step(struct reef_launch *launch)
{
    static const uint32_t first_special_step = 0xfffffff0; // such as the shell of salloc
    uint32_t step;
    if (!read_number("SLURM_STEP_ID", &step) || step >= first_special_step ||
        !read_number("SLURM_NTASKS", &launch->size) || launch->size < 2 ||
        !read_number("SLURM_PROCID", &launch->rank) || is_typed_in_slurm_shell())
        return false;
    // A requeued job keeps its id, and may count its steps from 0 again.
    char attempt[64];
    snprintf(attempt, sizeof attempt, "%u.%s", step, text_of("SLURM_RESTART_COUNT"));
    name_after(launch->name, text_of("SLURM_JOB_ID"), attempt);
    return true;
}

static struct reef_launch detect_parallel_launcher(void)
{
    struct reef_launch launch = {.rank = UINT32_MAX};
    bool is_slurms_pmix = strncmp(text_of("PMIX_NAMESPACE"), "slurm.", strlen("slurm.")) == 0;
    // Slurm's variables come last: under mpirun in a batch job they describe the daemons.
    if (read_number("OMPI_COMM_WORLD_RANK", &launch.rank) ||
        (!is_slurms_pmix && read_number("PMIX_RANK", &launch.rank))) {
        read_number("OMPI_COMM_WORLD_SIZE", &launch.size);
        name_after(launch.name, text_of("PMIX_NAMESPACE"), text_of("OMPI_MCA_orte_precondition_transports"));
    } else if (read_number("PMI_RANK", &launch.rank) && name_after_hydra(launch.name)) {
        read_number("PMI_SIZE", &launch.size);
    } else if (!detect_slurm_step(&launch)) {
        launch = (struct reef_launch){.rank = UINT32_MAX};
    }
    return launch;
}

// A name from the launcher that started torchrun on each node is better than the rendezvous, which may recur.
static void name_after_torchrun(char name[REEF_JOB_NAME_SIZE])
{
    char text[PATH_MAX];
    // FOLDER/attempt_N/RANK/error.json, where the folder is new with each torchrun.
    snprintf(text, sizeof text, "%s", text_of("TORCHELASTIC_ERROR_FILE"));
    char *attempt = strstr(text, "/attempt_");
    if (attempt && strcmp(text_of("LOCAL_WORLD_SIZE"), text_of("WORLD_SIZE")) == 0) {
        *strchrnul(attempt + 1, '/') = 0;
        name_after(name, "torchrun", text);
    } else if (name[0] == 0) {
        snprintf(text, sizeof text, "%s:%s", text_of("MASTER_ADDR"), text_of("MASTER_PORT"));
        name_after(name, text_of("TORCHELASTIC_RUN_ID"), text);
    }
}

struct reef_launch reef_launch_detect(void)
{
    struct reef_launch launch = detect_parallel_launcher();
    uint32_t rank;
    uint32_t size;
    if (getenv("TORCHELASTIC_RUN_ID") && read_number("RANK", &rank) && read_number("WORLD_SIZE", &size)) {
        launch.rank = rank;
        launch.size = size;
        name_after_torchrun(launch.name);
    }
    return launch;
}

// python .../torchrun, or python -m torch.distributed.run
static bool is_torchrun(void)
{
    char words[2 * PATH_MAX] = "";
    const char *end = words + reef_read_small_file("/proc/self/cmdline", words, sizeof words);
    const char *word = words + strlen(words) + 1;
    while (word < end && word[0] == '-')
        word += strlen(word) + 1;
    return word < end &&
           (strcmp(basename(word), "torchrun") == 0 || strcmp(word, "torch.distributed.run") == 0 ||
            strcmp(word, "torch.distributed.launch") == 0);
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
    return fnmatch("python*", program, 0) == 0 && is_torchrun();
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
