// The collector's clock: the processor's counter where it can be trusted, else CLOCK_MONOTONIC.
#ifndef REEF_TICKS_H
#define REEF_TICKS_H

#include "archive/encode.h"
#include "archive/format.h"

#include <time.h>

extern enum reef_clock_source reef_clock_source __attribute__((visibility("hidden")));

void reef_choose_clock(void);

// Fills in the status's three clock fields, read as nearly at once as can be.
void reef_read_clocks(struct reef_status *status);

// The ticks that REEF_TIMED_CLOCK_READS reads take: the yardstick for what recording costs.
extern uint64_t reef_clock_reads_ticks __attribute__((visibility("hidden")));

uint64_t reef_nanoseconds(clockid_t clock);

REEF_INLINE uint64_t reef_ticks(void)
{
    if (REEF_UNLIKELY(reef_clock_source != REEF_CLOCK_CPU_COUNTER))
        return reef_nanoseconds(CLOCK_MONOTONIC);
#if defined(__x86_64__)
    // The lowest bits are noise that would not compress. What is left ticks every 1 to 2 ns.
    return __builtin_ia32_rdtsc() >> 2;
#elif defined(__aarch64__)
    uint64_t counter;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(counter));
    return counter;
#else
    __builtin_unreachable();
#endif
}

#endif
