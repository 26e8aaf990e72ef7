// late-rank STEPS: messages go round a ring in both directions, and in every tenth step rank 2 sends late.
#include <mpi.h>
#include <stdlib.h>
#include <time.h>

enum { LATE_RANK = 2, LATE_EVERY = 10, DELAY_NS = 20000000 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    int size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int next = (rank + 1) % size;
    int previous = (rank + size - 1) % size;
    for (long step = 0, steps = strtol(argv[1], NULL, 10); step < steps; step++) {
        long got;
        if (rank == LATE_RANK && step % LATE_EVERY == 0)
            nanosleep(&(struct timespec){0, DELAY_NS}, NULL);
        MPI_Send(&step, 1, MPI_LONG, next, 0, MPI_COMM_WORLD);
        MPI_Recv(&got, 1, MPI_LONG, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Sendrecv(&step, 1, MPI_LONG, previous, 1, &got, 1, MPI_LONG, next, 1, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        MPI_Allreduce(&step, &got, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
