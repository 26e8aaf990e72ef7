// PROGRAM RULE [repaired]
#include "flaws.h"

#include <mpi.h>
#include <stdio.h>
#include <string.h>

int own_rank;
int rank_count;
static double began;

void start_timing(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    began = MPI_Wtime();
}

void stop_timing(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    if (own_rank == 0)
        printf("loop_ns %.0f\n", 1e9 * (MPI_Wtime() - began));
}

void swap_with_partner(const void *sent, void *received, size_t bytes)
{
    MPI_Sendrecv(sent, (int)bytes, MPI_BYTE, own_rank ^ 1, 0, received, (int)bytes, MPI_BYTE, own_rank ^ 1, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    const struct flaw *flaw = flaws;
    while (flaw->rule && (argc < 2 || strcmp(flaw->rule, argv[1]) != 0))
        flaw++;
    if (!flaw->rule)
        return 2;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    flaw->play(argc > 2);
    MPI_Finalize();
    return 0;
}
