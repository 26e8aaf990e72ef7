// Traffic that is easy to count: each round passes one int to the next rank, with one MPI_Sendrecv.
#ifndef RING_H
#define RING_H

#include <mpi.h>
#include <stdlib.h>

static int rank;
static int size;

static inline void join_world(int threading)
{
    int provided;
    MPI_Init_thread(NULL, NULL, threading, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
}

static inline int pass_on(long round, int tag)
{
    int out = rank + (int)round;
    int in = 0;
    MPI_Sendrecv(&out, 1, MPI_INT, (rank + 1) % size, tag, &in, 1, MPI_INT, (rank + size - 1) % size, tag,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return in;
}

// Returns the sum of what arrived.
static inline long pass_round(long rounds)
{
    long sum = 0;
    for (long round = 0; round < rounds; round++)
        sum += pass_on(round, 0);
    return sum;
}

// The same, for traces that must outgrow a limit. The times of a steady machine compress to almost nothing,
// but a random tag takes 15 bits a round anywhere. Every rank draws the same tags.
static inline long pass_bulky_round(long rounds)
{
    static unsigned short seed[3];
    long sum = 0;
    for (long round = 0; round < rounds; round++)
        sum += pass_on(round, (int)(nrand48(seed) >> 16));
    return sum;
}

#endif
