// What every job needs of a node: the collector, a file system, a clock, and leave to sample.
#include "analyzer/words.h"
#include "archive/identity.h"
#include "cli/doctor/doctor.h"

#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/timex.h>

#define LITTLE_ROOM 1000000000
#define SLOW_CLOCK_READ_NS 150

static void examine_room(struct reef_doctor *doctor, const struct reef_process *process)
{
    struct statvfs disk = {0};
    bool knows_room = statvfs(doctor->scratch, &disk) == 0 && disk.f_blocks > 0;
    uint64_t room = (uint64_t)disk.f_bavail * disk.f_frsize;
    g_autofree char *free = knows_room ? reef_words_for_bytes(room) : g_strdup("an unknown amount");
    bool is_short = knows_room && room < LITTLE_ROOM;
    reef_find(doctor, is_short ? REEF_LIMITED : REEF_WORKS, "File system",
              is_short ? "Choose another with -o, or bound each process's files with --max-size." : NULL,
              "%s can hold a trace, with %s free. %s", doctor->folder, free,
              process->status.stages & REEF_STAGE_MIRRORED
                  ? "The live buffers stay on the node, so SIGKILL may lose the last 2 seconds."
                  : "It is local: a kill loses nothing, but a job on several nodes needs a shared one.");
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur >= LITTLE_ROOM)
        return;
    g_autofree char *size = reef_words_for_bytes(limit.rlim_cur);
    reef_find(doctor, REEF_LIMITED, "File system", "Raise it with 'ulimit -f unlimited'.",
              "A file may take only %s, so a process's later events would be lost.", size);
}

static void examine_clock(struct reef_doctor *doctor, const reef_trial *trial,
                          const struct reef_process *process)
{
    const struct reef_clock *clock = reef_node_at(trial->trace, process->node)->clock;
    uint64_t read_ns = reef_clock_duration(clock, process->clock_reads_ticks) / REEF_TIMED_CLOCK_READS;
    char source[64];
    reef_read_small_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                         sizeof source);
    const char *name = g_strchomp(source)[0] ? source : "unknown";
    const char *remedy =
        "An administrator can choose a steady and fast one in /sys/devices/system/clocksource.";
    g_autofree char *traced = reef_words_for_time(trial->trace->duration_ns);
    g_autofree char *waited = reef_words_for_time(trial->waited_ns);
    if (trial->trace->duration_ns == 0 || trial->trace->duration_ns > trial->waited_ns)
        reef_find(doctor, REEF_FAILS, "Clock", remedy,
                  "A run of %s lasts %s in its trace. The kernel's clock source is %s.", waited, traced,
                  name);
    else
        reef_find(doctor, read_ns > SLOW_CLOCK_READ_NS ? REEF_LIMITED : REEF_WORKS, "Clock",
                  read_ns > SLOW_CLOCK_READ_NS ? remedy : NULL,
                  "A reading takes %" G_GUINT64_FORMAT " ns, and a traced call needs two. The kernel's clock "
                  "source is %s.",
                  read_ns, name);
    if (adjtimex(&(struct timex){0}) == TIME_ERROR)
        reef_find(doctor, REEF_LIMITED, "Clock", "For jobs on several nodes, run chrony, NTP or PTP.",
                  "The time of day is not synchronised, so only a job's messages can align its nodes.");
}

static void examine_samples(struct reef_doctor *doctor, const reef_trial *trial)
{
    uint64_t sampled_ns = reef_trial_sum(trial, "hotspots", "self_ns", NULL, NULL);
    g_autofree char *sampled = reef_words_for_time(sampled_ns);
    g_autofree char *used = reef_words_for_time(reef_trial_sum(trial, "ranks", "cpu_ns", NULL, NULL));
    if (sampled_ns > 0 && !reef_trial_loss(trial, "thread_unsampled"))
        reef_find(doctor, REEF_WORKS, "CPU samples", NULL, "They cover %s of the probe's %s.", sampled, used);
    else
        reef_find(doctor, REEF_FAILS, "CPU samples",
                  "Each thread needs a timer: raise 'ulimit -i', and let a container call timer_create.",
                  "None were taken in %s of computing.", used);
}

static void examine_counters(struct reef_doctor *doctor)
{
    g_auto(reef_trial) trial = reef_try(doctor, "cpu", NULL, "REEFTRACE_COUNTERS=cycles");
    const char *refusal = reef_trial_loss(&trial, "counter_unavailable");
    if (trial.report && !refusal)
        reef_find(doctor, REEF_WORKS, "Permissions", NULL, "--counters can read the processor's counters.");
    else
        reef_find(doctor, REEF_LIMITED, "Permissions",
                  refusal && strstr(refusal, "forbids")
                      ? "An administrator can set kernel.perf_event_paranoid to 2. Nothing else needs it."
                      : NULL,
                  "%s.", refusal ? refusal : trial.complaint);
}

bool reef_examine_node(struct reef_doctor *doctor)
{
    g_auto(reef_trial) trial = reef_try(doctor, "cpu", NULL, NULL);
    bool is_whole = trial.status == 0 && reef_trial_sum(&trial, "run", "complete", NULL, NULL);
    if (!is_whole) {
        reef_find(doctor, REEF_FAILS, "Collector",
                  "Make room or choose another folder with -o. Take other tools out of LD_PRELOAD.",
                  "%s: %s.", trial.report ? "The trace is incomplete" : "No trace was written",
                  trial.complaint);
        return false;
    }
    reef_find(doctor, REEF_WORKS, "Collector", NULL, "A probe was traced, and its trace is complete.");
    const struct reef_process *process = reef_process_at(trial.trace, 0);
    examine_room(doctor, process);
    examine_clock(doctor, &trial, process);
    examine_samples(doctor, &trial);
    examine_counters(doctor);
    return true;
}
