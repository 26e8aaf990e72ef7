// Rank 0 waits in MPI for ranks that hang outside it, each in its own way.
#include "burn.h"
#include "scenario.h"

#include <mpi.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t taken = PTHREAD_MUTEX_INITIALIZER;
static volatile int never;

NOT_INLINED static void *wait_for_mutex(void *unused)
{
    pthread_mutex_lock(&taken); // the mutex
    never = 1;
    return unused;
}

NOT_INLINED static void wait_for_input(void)
{
    int ends[2];
    if (pipe(ends) != 0 || poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, -1) < 0) // the pipe
        abort();
}

NOT_INLINED static void spin(void)
{
    while (!never) // the loop
        continue;
}

static void hang(void)
{
    int rank;
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    say("ready");
    if (rank == 1) {
        pthread_t thread;
        pthread_mutex_lock(&taken);
        pthread_create(&thread, NULL, wait_for_mutex, NULL);
        wait_for_input();
    } else if (rank == 2) {
        spin();
    } else if (rank == 3) {
        // A standstill that ends must be forgotten.
        meet_test("go on");
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}

int main(int argc, char **argv)
{
    choose_scenario((const struct scenario[]){{"hang", hang}, {NULL, NULL}}, argc, argv)->play();
    return 0;
}
