// Spends 200 ms in a loop of an inlined function, within a loop of a static one.
#include "burn.h"

static volatile double sum;

__attribute__((always_inline)) static inline void inner(int count) // inner is declared
{
    for (int i = 0; i < count; i++) // inner loop
        sum = sum * 0.5 + i;        // hot line
}

NOT_INLINED static void outer(int count) // outer is declared
{
    long end = cpu_microseconds() + 200000;
    while (cpu_microseconds() < end) // outer loop
        inner(count);                // inlined call
}

int main(int argc, char **argv)
{
    (void)argv;
    outer(argc * 1000000);
    return sum < 0;
}
