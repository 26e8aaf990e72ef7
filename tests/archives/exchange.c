// A few messages and collectives, in calls that EZTrace records in full.
#include <mpi.h>

int main(int argc, char **argv)
{
    enum { ROUNDS = 5, WORDS = 8 };
    int rank;
    int words[WORDS] = {0};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    // Ranks 2 and 0, and 3 and 1, in that order.
    MPI_Comm pair;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &pair);
    for (int round = 0; round < ROUNDS; round++) {
        if (rank >= 2)
            MPI_Send(words, WORDS, MPI_INT, 1, round, pair);
        else
            MPI_Recv(words, WORDS, MPI_INT, MPI_ANY_SOURCE, round, pair, MPI_STATUS_IGNORE);
        MPI_Bcast(words, WORDS, MPI_INT, 0, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
