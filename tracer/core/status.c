#include "tracer/core/status.h"

#include "archive/identity.h"
#include "tracer/core/buffers.h"
#include "tracer/core/store.h"
#include "tracer/core/ticks.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>

struct reef_totals reef_totals;

static uint64_t inherited_peak;
static _Atomic uint64_t measured_peak;
static atomic_flag publishing = ATOMIC_FLAG_INIT;

static uint64_t reported_peak(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) == 0 ? (uint64_t)usage.ru_maxrss * 1024 : 0;
}

// getrusage carries over the peak of the launcher that forked us, so it is right only once we exceed that.
static uint64_t peak_memory(void)
{
    uint64_t reported = reported_peak();
    return reported > inherited_peak || measured_peak == 0 ? reported : measured_peak;
}

void reef_status_measure_memory(void)
{
    char text[4096];
    reef_read_small_file("/proc/self/status", text, sizeof text);
    const char *line = strstr(text, "VmHWM:");
    if (line)
        measured_peak = strtoull(line + strlen("VmHWM:"), NULL, 10) * 1024;
}

void reef_status_start(void)
{
    reef_totals = (struct reef_totals){0};
    atomic_flag_clear(&publishing);
    inherited_peak = reported_peak();
    reef_status_measure_memory();
}

static struct reef_status current_status(void)
{
    struct reef_status status = {
        .stages = reef_totals.stages,
        .exit_status = reef_totals.exit_status,
        .cpu_ns = reef_nanoseconds(CLOCK_PROCESS_CPUTIME_ID),
        .peak_rss = peak_memory(),
        .frames_written = reef_totals.frames_written,
        .bytes_written = reef_totals.bytes_written,
        .events_unwritten = reef_totals.events_unwritten,
        .tracing_ticks = reef_totals.tracing_ticks,
    };
    reef_read_clocks(&status);
    return status;
}

void reef_status_publish(void)
{
    // A signal handler may have interrupted the holder, so the wait has an end.
    for (int tries = 0; atomic_flag_test_and_set(&publishing) && tries < 1000; tries++)
        sched_yield();
    struct reef_status status = current_status();
    reef_buffers_store_status(&status);
    atomic_flag_clear(&publishing);
}

void reef_status_reach(enum reef_stage stage)
{
    if (!(atomic_fetch_or(&reef_totals.stages, stage) & stage))
        reef_status_publish();
}

void reef_status_end(enum reef_stage ending, int code)
{
    if (!(reef_totals.stages & (REEF_STAGE_MPI_ABORTED | REEF_STAGE_SIGNALLED | REEF_STAGE_EXITED)))
        reef_totals.exit_status = (uint32_t)code;
    reef_status_reach(ending);
}

bool reef_status_record(void)
{
    uint64_t numbers[REEF_STATUS_NUMBERS];
    reef_lock();
    struct reef_status status = current_status();
    memcpy(numbers, &status, sizeof numbers);
    bool recorded = reef_define(REEF_DEFINE_STATUS, numbers, REEF_STATUS_NUMBERS, REEF_NO_TEXTS) &&
                    reef_store_flush_definitions();
    reef_unlock();
    return recorded;
}
