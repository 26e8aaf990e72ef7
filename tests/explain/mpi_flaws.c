// For two ranks.
#include "flaws.h"

#include <mpi.h>

enum { VALUES = 2000 };

// By the wall clock, so that it lasts as long on a crowded machine.
static __attribute__((noinline)) void update_cells(double seconds)
{
    for (double end = MPI_Wtime() + seconds; MPI_Wtime() < end;)
        for (volatile int turns = 20000; turns > 0;)
            turns = turns - 1;
}

static void imbalance(bool repaired)
{
    double residual = 0;
    start_timing();
    for (int step = 0; step < 4; step++) {
        update_cells(repaired ? 0.12 : own_rank == 1 ? 0.18 : 0.06);
        MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    stop_timing();
}

static void small_messages(bool repaired)
{
    static double sent[VALUES];
    static double received[VALUES];
    start_timing();
    for (int step = 0; step < 50; step++) {
        update_cells(0.002);
        for (int i = 0; i < VALUES; i += repaired ? VALUES : 1)
            swap_with_partner(&sent[i], &received[i], repaired ? sizeof sent : sizeof *sent);
    }
    stop_timing();
}

const struct flaw flaws[] = {{"imbalance", imbalance}, {"small_messages", small_messages}, {0}};
