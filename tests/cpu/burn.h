// Uses a known amount of CPU time, nearly all of it in the function that it is expanded in.
#ifndef BURN_H
#define BURN_H

#include <time.h>

#define NOT_INLINED __attribute__((noinline))

static inline long microseconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static inline long cpu_microseconds(void)
{
    return microseconds_on(CLOCK_THREAD_CPUTIME_ID);
}

// Reading the CPU clock lets the scheduler end a thread's turn, so on a shared core a thread that reads it
// often misses the kernel's ticks, and with them its samples. The wall clock has no such effect, and never
// runs slower: spin by it for what is left, and only then look at the CPU clock again.
// NOLINTBEGIN(bugprone-macro-parentheses): a statement
#define BURN_MICROSECONDS(amount)                                                                            \
    for (long end = cpu_microseconds() + (amount), left; (left = end - cpu_microseconds()) > 0;)             \
        for (long look = microseconds_on(CLOCK_MONOTONIC) + left; microseconds_on(CLOCK_MONOTONIC) <= look;) \
            for (volatile long turns = 20000; turns > 0;)                                                    \
    turns = turns - 1
// NOLINTEND(bugprone-macro-parentheses)
#define BURN(milliseconds) BURN_MICROSECONDS(1000L * (milliseconds))

#endif
