// Parallel regions with planted imbalance. Work is sleep, so that threads need no cores of their own, and
// each thread measures how long it really took.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { THREADS = 3, ROUNDS = 2, UNIT_MS = 60 };

#define NOINLINE __attribute__((noinline))

static double work(int units)
{
    double began = omp_get_wtime();
    nanosleep(&(struct timespec){0, units * UNIT_MS * 1000000L}, NULL);
    return omp_get_wtime() - began;
}

static void tell(const char *name, const double *seconds)
{
    printf("%s", name);
    for (int i = 0; i < THREADS; i++)
        printf(" %.0f", seconds[i] * 1e9);
    printf("\n");
}

NOINLINE static void lopsided(void)
{
    double seconds[THREADS];
#pragma omp parallel num_threads(THREADS)
    seconds[omp_get_thread_num()] = work(omp_get_thread_num() == 1 ? 4 : 1);
    tell("lopsided", seconds);
}

// All work equally long, yet each waits while another takes its turn.
NOINLINE static void in_turns(void)
{
    double seconds[THREADS];
#pragma omp parallel num_threads(THREADS)
    for (int turn = 0; turn < THREADS; turn++) {
        if (turn == omp_get_thread_num())
            seconds[turn] = work(1);
#pragma omp barrier
    }
    tell("in_turns", seconds);
}

NOINLINE static void with_tasks(void)
{
    double seconds[THREADS] = {0};
#pragma omp parallel num_threads(THREADS)
#pragma omp master
    for (int i = 0; i < 2 * THREADS; i++) {
#pragma omp task shared(seconds)
        seconds[omp_get_thread_num()] += work(1);
    }
    tell("with_tasks", seconds);
}

NOINLINE static int every_kind(void)
{
    static int sum;
    int tasks = 0;
#pragma omp parallel for schedule(dynamic) num_threads(THREADS)
    for (int i = 0; i < 100; i++)
        __atomic_fetch_add(&sum, 1, __ATOMIC_RELAXED);
#pragma omp parallel for schedule(runtime) num_threads(THREADS)
    for (int i = 0; i < 100; i++)
        __atomic_fetch_add(&sum, 10, __ATOMIC_RELAXED);
#pragma omp parallel sections num_threads(THREADS)
    {
        __atomic_fetch_add(&sum, 10000, __ATOMIC_RELAXED);
#pragma omp section
        __atomic_fetch_add(&sum, 20000, __ATOMIC_RELAXED);
    }
#pragma omp parallel reduction(task, + : tasks) num_threads(THREADS)
    {
#pragma omp for schedule(guided)
        for (int i = 0; i < 5; i++) {
#pragma omp task in_reduction(+ : tasks)
            tasks += 100000;
        }
    }
    return sum + tasks;
}

NOINLINE static int nested(void)
{
    int count = 0;
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(THREADS)
#pragma omp atomic
    count++;
    return count;
}

// Returns a bit for each thread.
NOINLINE int team_bits(int times)
{
    int bits = 0;
    for (int i = 0; i < times; i++) {
#pragma omp parallel num_threads(2)
        {
#pragma omp barrier
#pragma omp atomic
            bits |= 1 << omp_get_thread_num();
        }
    }
    return bits;
}

NOINLINE static void hang(void)
{
#pragma omp parallel num_threads(THREADS)
    {
#pragma omp barrier
        if (omp_get_thread_num() == 1) {
            puts("ready");
            fflush(stdout);
            for (int i = 0; i < 1000; i++)
                work(1);
        }
    }
}

#ifdef IN_CONSTRUCTOR
__attribute__((constructor)) static void run_while_loading(void)
{
    team_bits(1);
}
#endif

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "planted") == 0) {
        team_bits(1);
        for (int round = 0; round < ROUNDS; round++) {
            lopsided();
            in_turns();
        }
        with_tasks();
        // The workers idle meanwhile, which is nobody's barrier time.
        work(4);
    } else if (argc > 1 && strcmp(argv[1], "hang") == 0) {
        hang();
    } else {
        int sum = every_kind();
        int count = nested();
        printf("%d %d %d\n", sum, count, team_bits(argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1));
    }
}
