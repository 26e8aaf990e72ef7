#include "tracer/core/ticks.h"

#include "archive/identity.h"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

enum reef_clock_source reef_clock_source;
uint64_t reef_clock_reads_ticks;

static bool counter_is_trusty(void)
{
#if defined(__x86_64__)
    // The kernel withdraws the TSC when it finds it unsteady. Without its word, ask the processor.
    char sources[256];
    if (reef_read_small_file("/sys/devices/system/clocksource/clocksource0/available_clocksource", sources,
                             sizeof sources))
        return strncmp(sources, "tsc ", 4) == 0 || strstr(sources, " tsc ");
    enum { POWER_LEAF = 0x7, INVARIANT_TSC = 1 << 8 };
    unsigned unused;
    unsigned features = 0;
    __get_cpuid(0x80000000 | POWER_LEAF, &unused, &unused, &unused, &features);
    return features & INVARIANT_TSC;
#elif defined(__aarch64__)
    return true;
#else
    return false;
#endif
}

static uint64_t time_clock_reads(void)
{
    uint64_t least = UINT64_MAX;
    for (int attempt = 0; attempt < 3; attempt++) {
        uint64_t first = reef_ticks();
        uint64_t last = first;
        for (int i = 0; i < REEF_TIMED_CLOCK_READS; i++)
            last = reef_ticks();
        least = last - first < least ? last - first : least;
    }
    return least;
}

void reef_choose_clock(void)
{
    reef_clock_source = counter_is_trusty() ? REEF_CLOCK_CPU_COUNTER : REEF_CLOCK_MONOTONIC;
    reef_clock_reads_ticks = time_clock_reads();
}

uint64_t reef_nanoseconds(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void reef_read_clocks(struct reef_status *status)
{
    uint64_t narrowest = UINT64_MAX;
    for (int attempt = 0; attempt < 4; attempt++) {
        uint64_t before = reef_ticks();
        uint64_t monotonic_ns = reef_nanoseconds(CLOCK_MONOTONIC);
        uint64_t realtime_ns = reef_nanoseconds(CLOCK_REALTIME);
        uint64_t width = reef_ticks() - before;
        if (width < narrowest) {
            narrowest = width;
            status->ticks = before + width / 2;
            status->monotonic_ns = monotonic_ns;
            status->realtime_ns = realtime_ns;
        }
    }
}
