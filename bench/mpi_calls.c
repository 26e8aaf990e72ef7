// Irecv, Isend and Waitall to self, ROUNDS times on each of THREADS threads. Prints the CPU time of the
// whole process for each call, what two clock reads take, and the peak memory.
#include <mpi.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { CALLS_PER_ROUND = 3, WARM_UP_ROUNDS = 20000, MOST_THREADS = 64 };

static long rounds = 1000000;

static double cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static uint64_t read_clock(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_nsec;
#endif
}

static double two_clock_reads_ns(void)
{
    enum { READS = 2000000 };
    volatile uint64_t sink = 0;
    double start = cpu_ns();
    for (int i = 0; i < READS; i++)
        sink = read_clock();
    (void)sink;
    return 2 * (cpu_ns() - start) / READS;
}

static void exchange(long count, int tag)
{
    double sent = 0;
    double received;
    for (long i = 0; i < count; i++) {
        MPI_Request requests[2];
        MPI_Irecv(&received, 1, MPI_DOUBLE, 0, tag, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(&sent, 1, MPI_DOUBLE, 0, tag, MPI_COMM_WORLD, &requests[1]);
        MPI_Status statuses[2];
        MPI_Waitall(2, requests, statuses);
    }
}

static void *run_thread(void *tag)
{
    exchange(rounds, (int)(intptr_t)tag);
    return NULL;
}

static long peak_kib(void)
{
    char line[256];
    long peak = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", strlen("VmHWM:")) == 0)
            peak = strtol(line + strlen("VmHWM:"), NULL, 10);
    if (status)
        fclose(status);
    return peak;
}

int main(int argc, char **argv)
{
    rounds = argc > 1 ? strtol(argv[1], NULL, 10) : rounds;
    long threads = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
    if (rounds < 1 || threads < 1 || threads > MOST_THREADS) {
        fputs("usage: mpi-calls [ROUNDS [THREADS]]\n", stderr);
        return 2;
    }
    int provided;
    MPI_Init_thread(&argc, &argv, threads > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    exchange(WARM_UP_ROUNDS, 0);

    pthread_t others[MOST_THREADS];
    double start = cpu_ns();
    for (intptr_t i = 1; i < threads; i++)
        pthread_create(&others[i], NULL, run_thread, (void *)i);
    exchange(rounds, 0);
    for (long i = 1; i < threads; i++)
        pthread_join(others[i], NULL);
    double call_ns = (cpu_ns() - start) / (double)(rounds * threads * CALLS_PER_ROUND);
    double clock_ns = two_clock_reads_ns();
    MPI_Finalize();
    printf("call_ns %.2f\nclock_ns %.2f\npeak_kib %ld\n", call_ns, clock_ns, peak_kib());
    return 0;
}
