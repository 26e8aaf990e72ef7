#include "tracer/core/identity.h"

#include "archive/identity.h"
#include "common/folder_pattern.h"
#include "common/launcher.h"
#include "common/quantity.h"
#include "tracer/core/claim.h"
#include "tracer/core/process.h"
#include "tracer/core/spokesman.h"
#include "tracer/core/store.h"
#include "tracer/core/ticks.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SUBFOLDERS = 256, LONGEST_COMMAND = 4096, MOST_WORDS = 256 };

static struct reef_launch launch;
static char trace_folder[PATH_MAX];
static char host[HOST_NAME_MAX + 1];

// The program may clear or overwrite its environment.
static const char *keep(const char *text)
{
    return text ? strdup(text) : NULL;
}

// Children may change directory before they start, so they inherit the absolute path. They fill in %j
// themselves, since a child may be a batch job of its own.
static const char *pin_folder(enum reef_setting setting, const char *pattern, const char *job)
{
    char absolute[PATH_MAX];
    char folder[PATH_MAX];
    if (!pattern || !reef_pattern_make_absolute(pattern, absolute) ||
        !reef_pattern_expand(absolute, job, folder))
        return keep(pattern);
    setenv(reef_setting_descriptions[setting].variable, absolute, 1);
    return keep(folder);
}

static void read_settings(const char *job)
{
    struct reef_setting_problem problem = reef_settings_from_environment(&reef_settings);
    if (problem.reason) {
        const char *variable = reef_setting_descriptions[problem.setting].variable;
        reef_say("%s=%s is ignored: %s", variable, getenv(variable), problem.reason);
    }
    reef_settings.folder = pin_folder(REEF_SETTING_DIR, reef_settings.folder, job);
    reef_settings.buffer_folder = pin_folder(REEF_SETTING_BUFFER_DIR, reef_settings.buffer_folder, job);
    reef_settings.skip = keep(reef_settings.skip);
    reef_settings.cupti = keep(reef_settings.cupti);
}

static bool is_chosen_rank(void)
{
    bool listed = true;
    if (reef_settings.ranks && launch.rank != UINT32_MAX)
        reef_parse_ranks(reef_settings.ranks, launch.rank, &listed);
    return listed;
}

bool reef_identity_start(void)
{
    if (reef_is_launcher(program_invocation_short_name)) {
        reef_spokesman_stand_aside();
        return false;
    }
    launch = reef_launch_detect();
    char invented[REEF_JOB_NAME_SIZE];
    const char *job = getenv(REEF_JOB_VARIABLE);
    if ((!job || !job[0]) && launch.name[0]) {
        job = launch.name;
    } else if (!job || !job[0]) {
        reef_invent_job_name(invented);
        job = invented;
        setenv(REEF_JOB_VARIABLE, job, 1);
    }
    read_settings(job);
    if (!reef_settings.folder || !is_chosen_rank())
        return false;

    struct reef_claim claim = {reef_settings.folder, job, launch.name, reef_settings.force};
    if (reef_claim_folder(&claim, trace_folder)) {
        reef_spokesman_choose(trace_folder, launch.rank);
        return true;
    }
    // A large job would say it once for every rank.
    if (launch.rank == 0 || launch.rank == UINT32_MAX)
        reef_warn_once("%s: cannot make the trace's folder: %s; the job runs untraced", trace_folder,
                       strerror(errno));
    return false;
}

bool reef_identity_place(char stem[PATH_MAX])
{
    gethostname(host, sizeof host - 1);
    char plain_host[sizeof host];
    for (size_t i = 0; i < sizeof host; i++)
        plain_host[i] = (char)(host[i] == 0 || isalnum((unsigned char)host[i]) ? host[i] : '-');

    char name[128];
    char subfolder[PATH_MAX];
    snprintf(name, sizeof name, REEF_PROCESS_FOLDER "/%02x", reef_checksum(host, strlen(host)) % SUBFOLDERS);
    if (reef_join_path(subfolder, trace_folder, name) && reef_make_folders(subfolder)) {
        // The time tells apart the programs that one process runs through exec.
        snprintf(name, sizeof name, "%s-%d-%" PRIx64, plain_host, getpid(),
                 reef_nanoseconds(CLOCK_MONOTONIC));
        if (reef_join_path(stem, subfolder, name))
            return true;
    }
    reef_warn_once("%s: cannot make the folder: %s; this process runs untraced", subfolder, strerror(errno));
    return false;
}

void reef_identity_define(void)
{
    char boot_id[REEF_BOOT_ID_SIZE];
    char command[LONGEST_COMMAND];
    reef_boot_id(boot_id);
    const char *texts[2 + MOST_WORDS] = {host, boot_id};
    size_t count = 2;
    const char *end = command + reef_read_small_file("/proc/self/cmdline", command, sizeof command);
    for (const char *word = command; word < end && count < 2 + MOST_WORDS; word += strlen(word) + 1)
        texts[count++] = word;

    uint32_t pid = (uint32_t)getpid();
    reef_define(REEF_DEFINE_PROCESS,
                REEF_NUMBERS(pid, reef_process_facts(pid).start, reef_clock_source, launch.rank, launch.size,
                             reef_clock_reads_ticks, reef_pid_namespace()),
                texts, count);
}
