// Traffic that is easy to count: each round passes one int to the next rank, with one MPI_Sendrecv.
#ifndef RING_H
#define RING_H

#include <mpi.h>
#include <stddef.h>

static int rank;
static int size;

static inline void join_world(int threading)
{
    int provided;
    MPI_Init_thread(NULL, NULL, threading, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
}

// Returns the sum of what arrived.
static inline long pass_round(long rounds)
{
    long sum = 0;
    for (long round = 0; round < rounds; round++) {
        int out = rank + (int)round;
        int in = 0;
        MPI_Sendrecv(&out, 1, MPI_INT, (rank + 1) % size, 0, &in, 1, MPI_INT, (rank + size - 1) % size, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        sum += in;
    }
    return sum;
}

#endif
