// Programs whose CPU time is known by function.
#include "burn.h"
#include "scenario.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

NOT_INLINED static void large(void)
{
    BURN(400);
}

NOT_INLINED static void medium(void)
{
    BURN(250);
}

NOT_INLINED static void *small(void *unused)
{
    BURN(150);
    return unused;
}

static void shares(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, small, NULL);
    large();
    nap(100);
    medium();
    pthread_join(thread, NULL);
}

static void phases(void)
{
    small(NULL);
    nap(1500);
    medium();
    nap(1500);
    small(NULL);
}

NOT_INLINED static void *brief(void *unused)
{
    BURN_MICROSECONDS(1000);
    return unused;
}

static void short_threads(void)
{
    for (int i = 0; i < 600; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, brief, NULL);
        pthread_join(thread, NULL);
    }
}

static volatile int sink;

// The way down goes through the C library by chance, so that no two samples are alike, and they soon fill
// frames.
static int descend(const void *key, const void *unused);

NOT_INLINED static void wander(int depth) // NOLINT(misc-no-recursion)
{
    static void *(*volatile search)(const void *, const void *, size_t, size_t, __compar_fn_t) = bsearch;
    if (depth == 0)
        BURN_MICROSECONDS(500);
    else if (random() % 4 == 0)
        wander(depth - 1);
    else
        search(&depth, &depth, 1, sizeof depth, descend);
    sink = depth;
}

static int descend(const void *key, const void *unused) // NOLINT(misc-no-recursion)
{
    (void)unused;
    wander(*(const int *)key - 1);
    sink = 0;
    return 0;
}

static void deep_stacks(void)
{
    for (long end = cpu_microseconds() + scenario_number() * 1000; cpu_microseconds() < end;)
        wander(70);
    small(NULL);
}

// On a signal stack this small, samples are not compressed, and soon take much room.
static void bulky_stacks(void)
{
    static char stack[48 << 10];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    deep_stacks();
}

static void killed(void)
{
    deep_stacks();
    meet_test("burnt");
}

static void too_deep(void)
{
    for (long end = cpu_microseconds() + 100000; cpu_microseconds() < end;)
        wander(400);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"shares", shares},
        {"phases", phases},
        {"short_threads", short_threads},
        {"deep_stacks", deep_stacks},
        {"bulky_stacks", bulky_stacks},
        {"killed", killed},
        {"too_deep", too_deep},
        {NULL, NULL},
    };
    choose_scenario(scenarios, argc, argv)->play();
    return 0;
}
