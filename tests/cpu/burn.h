// Uses a known amount of CPU time, nearly all of it in the function that it is expanded in.
#ifndef BURN_H
#define BURN_H

#include <time.h>

#define NOT_INLINED __attribute__((noinline))

static inline long cpu_microseconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000000 + used.tv_nsec / 1000;
}

// It seldom reads the clock: on a busy machine each reading may end its turn, and so keep it from the
// kernel's ticks.
// NOLINTBEGIN(bugprone-macro-parentheses): a statement
#define BURN_MICROSECONDS(amount)                                                                \
    for (long end = cpu_microseconds() + (amount), left; (left = end - cpu_microseconds()) > 0;) \
        for (volatile long turns = 20000 + 50 * left; turns > 0;)                                \
    turns = turns - 1
// NOLINTEND(bugprone-macro-parentheses)
#define BURN(milliseconds) BURN_MICROSECONDS(1000L * (milliseconds))

#endif
