// Rank 0 fills 80 MB, computes for 0.3 s of CPU time, writes 3 MB to a file and only then sends 5,000 bytes
// to rank 1, which has waited all along.
#include "include/reeftrace/regions.h"
#include "tests/cpu/burn.h"

#include <fcntl.h>
#include <mpi.h>
#include <string.h>
#include <unistd.h>

enum { FILLED = 80000000, WRITTEN = 3000000, SENT = 5000, COMPUTE_MS = 300 };

static char memory[FILLED];

NOT_INLINED static void crunch(void)
{
    BURN(COMPUTE_MS);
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
