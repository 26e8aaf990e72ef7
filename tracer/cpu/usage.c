#include "tracer/cpu/usage.h"

#include "tracer/core/counters.h"
#include "tracer/core/loss.h"
#include "tracer/core/output.h"
#include "tracer/core/process.h"
#include "tracer/cpu/perf_counters.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

// The interval grows with the process's age, so that a week takes about 2,100 readings.
#define FIRST_INTERVAL_NS 100000000ULL
enum { AGE_PER_INTERVAL = 200 };

// In less room, their live block and their values would crowd out the events.
enum { SMALLEST_MAX_SIZE = 2000000 };

enum { CPU, RESIDENT, YIELDS, PREEMPTIONS, MINOR_FAULTS, MAJOR_FAULTS, SERIES };

#define TOTAL(name, unit, description)                                                 \
    {                                                                                  \
        name, unit, description, OTF2_METRIC_ACCUMULATED_START, false, REEF_NONE, 0, 0 \
    }
static struct reef_series series[SERIES] = {
    [CPU] = TOTAL("CPU time", "ns", "Of all threads, in the program and in the kernel"),
    [RESIDENT] = {"Resident memory", "bytes", "Pages in RAM, shared ones too", OTF2_METRIC_ABSOLUTE_POINT,
                  false, REEF_NONE, 0, 0},
    [YIELDS] = TOTAL("Voluntary context switches", "#", "A thread gave up its core to wait"),
    [PREEMPTIONS] = TOTAL("Involuntary context switches", "#", "A thread lost its core to another"),
    [MINOR_FAULTS] = TOTAL("Minor page faults", "#", "Served without I/O"),
    [MAJOR_FAULTS] = TOTAL("Major page faults", "#", "Served from a disk"),
};

// Guarded by the lock.
static struct usage {
    bool is_running;
    uint64_t started_ns;
    uint64_t due_ns;
    uint64_t page_size;
    // Kept open: a descriptor that came and went would change the numbers that the program gets.
    int statm;
    struct stat statm_identity;
} usage;

static void open_statm(void)
{
    int descriptor = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    usage.statm = descriptor < 0 ? -1 : reef_move_descriptor_high(descriptor);
    if (usage.statm >= 0)
        fstat(usage.statm, &usage.statm_identity);
}

static bool has_statm(void)
{
    struct stat present;
    return usage.statm >= 0 && fstat(usage.statm, &present) == 0 &&
           present.st_dev == usage.statm_identity.st_dev && present.st_ino == usage.statm_identity.st_ino;
}

// 0 where that is unknown, as after the main thread has left.
static uint64_t resident_bytes(void)
{
    if (usage.statm >= 0 && !has_statm())
        open_statm();
    char text[128] = "";
    const char *second = pread(usage.statm, text, sizeof text - 1, 0) > 0 ? strchr(text, ' ') : NULL;
    return second ? strtoull(second, NULL, 10) * usage.page_size : 0;
}

static void take_reading(uint64_t now_ns)
{
    struct rusage used = {0};
    getrusage(RUSAGE_SELF, &used);
    uint64_t values[SERIES] = {
        [CPU] = reef_nanoseconds(CLOCK_PROCESS_CPUTIME_ID),
        [RESIDENT] = resident_bytes(),
        [YIELDS] = (uint64_t)used.ru_nvcsw,
        [PREEMPTIONS] = (uint64_t)used.ru_nivcsw,
        [MINOR_FAULTS] = (uint64_t)used.ru_minflt,
        [MAJOR_FAULTS] = (uint64_t)used.ru_majflt,
    };
    uint64_t ticks = reef_ticks();
    for (int i = 0; i < SERIES; i++)
        if (i != RESIDENT || values[i] > 0)
            reef_series_add(&series[i], ticks, values[i], NULL, 0);
    reef_perf_counters_read(ticks);
    usage.due_ns = now_ns + FIRST_INTERVAL_NS + (now_ns - usage.started_ns) / AGE_PER_INTERVAL;
}

void reef_usage_start(void)
{
    reef_lock();
    bool has_room = reef_settings.max_size == 0 || reef_settings.max_size >= SMALLEST_MAX_SIZE;
    if (reef_process_is_traced() && !has_room && !reef_settings.counters) {
        reef_note_unseen("counters_off", "counters are not recorded within a --max-size of under 2M");
    } else if (reef_process_is_traced()) {
        usage = (struct usage){.is_running = true,
                               .started_ns = reef_nanoseconds(CLOCK_MONOTONIC),
                               .page_size = (uint64_t)sysconf(_SC_PAGESIZE)};
        open_statm();
        reef_perf_counters_open(reef_settings.counters);
        take_reading(usage.started_ns);
    }
    reef_unlock();
}

uint64_t reef_usage_follow_clock(uint64_t now_ns)
{
    reef_lock();
    if (usage.is_running && now_ns >= usage.due_ns)
        take_reading(now_ns);
    uint64_t due_ns = usage.is_running ? usage.due_ns : UINT64_MAX;
    reef_unlock();
    return due_ns;
}

void reef_usage_finish(void)
{
    reef_lock();
    if (usage.is_running)
        take_reading(reef_nanoseconds(CLOCK_MONOTONIC));
    usage.is_running = false;
    reef_unlock();
}

void reef_usage_forget_after_fork(void)
{
    if (usage.is_running && has_statm())
        close(usage.statm);
    usage.is_running = false;
    reef_perf_counters_close();
}
