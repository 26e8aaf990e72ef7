// The same MPI calls from several lines. With an argument, rank 0 hangs.
#include "burn.h"

#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

static inline void inlined(void)
{
    MPI_Barrier(MPI_COMM_WORLD); // inlined barrier
}

int main(int argc, char **argv)
{
    int rank;
    int found = 0;
    long polls = 0;
    BURN(100); // or else only luck puts a sample into code with source lines
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 5; step++) {
        MPI_Barrier(MPI_COMM_WORLD); // quick barrier
        inlined();
        inlined();
    }
    usleep(rank == 1 ? 300000 : 0);
    MPI_Barrier(MPI_COMM_WORLD); // slow barrier
    if (rank == 1) {
        usleep(20000);
        MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    }
    for (; rank == 0 && !found; polls++)
        MPI_Iprobe(1, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE); // polling
    alarm(argc > 1);
    if (rank == 0) {
        MPI_Recv(NULL, 0, MPI_BYTE, 1, argc > 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // receive
        printf("%ld\n", polls);
    }
    return MPI_Finalize();
}
