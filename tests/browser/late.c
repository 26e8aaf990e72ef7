// Rank 0 fills 80 MB, computes for 0.3 s of CPU time, writes 3 MB to a file and only then sends 5,000 bytes
// to rank 1, which has waited all along.
#include "include/reeftrace/regions.h"

#include <fcntl.h>
#include <mpi.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { FILLED = 80000000, WRITTEN = 3000000, SENT = 5000, COMPUTE_NS = 300000000 };

static char memory[FILLED];

static long cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

__attribute__((noinline)) static void crunch(void)
{
    for (long end_ns = cpu_ns() + COMPUTE_NS; cpu_ns() < end_ns;)
        for (volatile int i = 0; i < 1000000; i++)
            continue;
}

static int prepare(void)
{
    reeftrace_begin("prepare");
    memset(memory, 1, FILLED);
    reeftrace_begin("solve");
    crunch();
    reeftrace_end();
    int file = open("result", O_WRONLY | O_CREAT, 0600);
    int failed = write(file, memory, WRITTEN) != WRITTEN;
    close(file);
    reeftrace_end();
    return failed;
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int status = rank == 0 ? prepare() : 0;
    if (rank == 0)
        MPI_Send(memory, SENT, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(memory, SENT, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return status;
}
