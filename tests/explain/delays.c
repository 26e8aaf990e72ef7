// Programs with delays planted in them. Each prints how long its delays really took, in nanoseconds.
#include "scenario.h"

#include <mpi.h>
#include <pthread.h>
#include <reeftrace/regions.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROUNDS = 4, DELAY_MS = 100, STALL_MS = 30, LARGE = 1 << 20 };

static int rank;
static int ranks;
static long planted_ns;
static char buffer[LARGE];

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

// After so long without a core, the analysis rightly calls a thread asleep, and the run proves nothing.
static long now_after(long before_ns)
{
    long time_ns = now_ns();
    if (time_ns - before_ns > STALL_MS * 1000000L)
        fputs("stalled\n", stderr);
    return time_ns;
}

// By the wall clock, so that it lasts as long on a crowded machine. It looks seldom, since a sample that
// falls there names now_ns.
#define SPINNER(name)                                                                     \
    static __attribute__((noinline)) long name(long milliseconds)                         \
    {                                                                                     \
        long begin_ns = now_ns();                                                         \
        long time_ns = begin_ns;                                                          \
        for (; time_ns < begin_ns + milliseconds * 1000000; time_ns = now_after(time_ns)) \
            for (volatile int turns = __LINE__ + 300000; turns > 0;)                      \
                turns = turns - 1;                                                        \
        return time_ns - begin_ns;                                                        \
    }
SPINNER(extra_work)
SPINNER(common_work)

static void be_late_if(int is_late)
{
    if (is_late)
        planted_ns += extra_work(DELAY_MS);
}

static void rest_in(const char *region, long milliseconds)
{
    long begin_ns = now_ns();
    reeftrace_begin(region);
    nap(milliseconds);
    reeftrace_end();
    planted_ns += now_ns() - begin_ns;
}

static void late_sender(void)
{
    be_late_if(rank == 0);
    if (rank == 0)
        MPI_Send(buffer, 1, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(buffer, 1, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void late_receiver(void)
{
    be_late_if(rank == 0);
    if (rank == 0)
        MPI_Recv(buffer, LARGE, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else
        MPI_Send(buffer, LARGE, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows only MPI_Wait on the same path
// The receive is posted in time, but its rank stays out of MPI, so nothing moves.
static void no_progress(void)
{
    MPI_Request request;
    // A receive that found its message waiting would take it at once.
    if (rank == 0) {
        MPI_Irecv(buffer, LARGE, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
        MPI_Send(NULL, 0, MPI_BYTE, 1, 1, MPI_COMM_WORLD);
    } else {
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        nap(3);
    }
    be_late_if(rank == 0);
    if (rank == 1)
        MPI_Isend(buffer, LARGE, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void receive_with(void (*await)(MPI_Request *))
{
    MPI_Request request;
    be_late_if(rank == 0);
    if (rank == 0) {
        MPI_Send(buffer, 1, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
        return;
    }
    MPI_Irecv(buffer, 1, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
    await(&request);
}

static void wait_for_all(MPI_Request *request)
{
    MPI_Waitall(1, request, MPI_STATUSES_IGNORE);
}

static void spin_on_test(MPI_Request *request)
{
    for (int done = 0; !done;)
        MPI_Test(request, &done, MPI_STATUS_IGNORE);
}

static void doze_on_test(MPI_Request *request)
{
    for (int done = 0; MPI_Test(request, &done, MPI_STATUS_IGNORE), !done;)
        nap(1);
}

static void work_between_tests(MPI_Request *request)
{
    for (int done = 0; MPI_Test(request, &done, MPI_STATUS_IGNORE), !done;)
        common_work(1);
}

#define RECEIVING(name, await) \
    static void name(void)     \
    {                          \
        receive_with(await);   \
    }
RECEIVING(waitall, wait_for_all)
RECEIVING(polling, spin_on_test)
RECEIVING(dozing, doze_on_test)
RECEIVING(overlapping, work_between_tests)

static void overlapping_often(void)
{
    for (int step = 0; step < 20; step++) {
        reeftrace_begin("step");
        if (rank == 0) {
            planted_ns += extra_work(DELAY_MS / 10);
            MPI_Send(buffer, 1, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
        } else {
            MPI_Request request;
            MPI_Irecv(buffer, 1, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
            work_between_tests(&request);
        }
        reeftrace_end();
        for (int i = 0; i < 300; i++)
            MPI_Barrier(MPI_COMM_SELF);
    }
}

static void iallreduce(void)
{
    MPI_Request request;
    be_late_if(rank == 0);
    MPI_Iallreduce(MPI_IN_PLACE, buffer, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static void probing(void)
{
    if (rank == 1)
        MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    late_sender();
}

static void broadcast(void)
{
    be_late_if(rank == 0);
    MPI_Bcast(buffer, 1, MPI_BYTE, 0, MPI_COMM_WORLD);
}

// The late rank is long past its delay when the other begins to wait.
static void hidden(void)
{
    be_late_if(rank == 0);
    common_work(DELAY_MS);
    MPI_Allreduce(MPI_IN_PLACE, buffer, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static void chain(void)
{
    if (rank == 0)
        rest_in("read input", DELAY_MS);
    else
        MPI_Recv(buffer, 1, MPI_BYTE, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank + 1 < ranks)
        MPI_Send(buffer, 1, MPI_BYTE, rank + 1, 0, MPI_COMM_WORLD);
}

static void sleeping(void)
{
    long begin_ns = now_ns();
    nap(rank == 0 ? DELAY_MS : 0);
    planted_ns += now_ns() - begin_ns;
    MPI_Allreduce(MPI_IN_PLACE, buffer, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static void *be_late(void *unused)
{
    be_late_if(rank == 0);
    return unused;
}

static void threaded(void)
{
    pthread_t worker;
    if (pthread_create(&worker, NULL, be_late, NULL) != 0 || pthread_join(worker, NULL) != 0)
        abort();
    MPI_Allreduce(MPI_IN_PLACE, buffer, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static void *await_dismissal(void *lock)
{
    pthread_mutex_lock(lock);
    pthread_mutex_unlock(lock);
    nap(2);
    return NULL;
}

// As OpenBLAS's threads do, one sleeps through all the work and is joined after it.
static void pooled(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_t sleeper;
    pthread_mutex_lock(&lock);
    if (pthread_create(&sleeper, NULL, await_dismissal, &lock) != 0)
        abort();
    for (int i = 0; i < 3; i++)
        late_sender();
    pthread_mutex_unlock(&lock);
    pthread_join(sleeper, NULL);
}

static void dying(void)
{
    static int rounds;
    if (++rounds == ROUNDS && rank == 0) {
        say("%ld", planted_ns);
        raise(SIGKILL);
    }
    late_sender();
}

// Rank 0 takes 100 ms to solve, divided by the argument, and rank 1 takes 40 ms to mix.
static void uneven(void)
{
    reeftrace_begin("step");
    if (rank == 0)
        rest_in("solve", DELAY_MS / (scenario_number() ? scenario_number() : 1));
    else
        rest_in("mix", 40);
    MPI_Allreduce(MPI_IN_PLACE, buffer, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    reeftrace_end();
}

int main(int argc, char **argv)
{
#define X(name) {#name, name},
    static const struct scenario scenarios[] = {
        X(late_sender) X(late_receiver) X(no_progress) X(waitall) X(polling) X(dozing) X(overlapping)
            X(overlapping_often) X(iallreduce) X(probing) X(broadcast) X(hidden) X(chain) X(sleeping)
                X(threaded) X(pooled) X(dying) X(uneven){0}};
    const struct scenario *scenario = choose_scenario(scenarios, argc, argv);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Barrier(MPI_COMM_WORLD);
        scenario->play();
    }
    if (rank == 0)
        say("%ld", planted_ns);
    MPI_Finalize();
    return 0;
}
