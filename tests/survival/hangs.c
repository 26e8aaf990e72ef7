// Jobs that never end.
#include "ring.h"
#include "scenario.h"

#include <pthread.h>

enum { TAG = 42 };

static int item;

static void receive_from(int peer)
{
    MPI_Recv(&item, 1, MPI_INT, peer, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static MPI_Request request_from(int peer)
{
    static int inbox[8];
    static int used;
    MPI_Request request;
    MPI_Irecv(&inbox[used++], 1, MPI_INT, peer, TAG, MPI_COMM_WORLD, &request);
    return request;
}

static void receive_cycle(void)
{
    receive_from((rank + 1) % size);
}

static void ssend_cycle(void)
{
    MPI_Ssend(&item, 1, MPI_INT, (rank + 1) % size, TAG, MPI_COMM_WORLD);
}

static void large_send_cycle(void)
{
    static char large[1 << 20];
    MPI_Send(large, sizeof large, MPI_CHAR, (rank + 1) % size, TAG, MPI_COMM_WORLD);
}

// Rank 2 does send its part, so only the other request holds up ranks 0 and 1.
static void waitall_cycle(void)
{
    if (rank == 2) {
        MPI_Send(&item, 1, MPI_INT, 0, TAG, MPI_COMM_WORLD);
        MPI_Send(&item, 1, MPI_INT, 1, TAG, MPI_COMM_WORLD);
        sleep_forever();
    }
    MPI_Request requests[] = {request_from(2), request_from(1 - rank)};
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

// Rank 2 may yet send, and release both.
static void waitany_with_hope(void)
{
    if (rank == 2)
        sleep_forever();
    MPI_Request requests[] = {request_from(1 - rank), request_from(2)};
    MPI_Waitany(2, requests, &item, MPI_STATUS_IGNORE);
}

// The second argument is the pause between polls, in milliseconds.
static void polling_cycle(void)
{
    MPI_Request request = rank == 0 ? request_from(1) : MPI_REQUEST_NULL;
    for (int found = 0; !found; nap(scenario_number())) {
        if (rank == 0)
            MPI_Test(&request, &found, MPI_STATUS_IGNORE);
        else
            MPI_Iprobe(0, TAG, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    }
}

static void probe_cycle(void)
{
    MPI_Probe(1 - rank, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void wildcards(void)
{
    receive_from(MPI_ANY_SOURCE);
}

static void wildcard_with_hope(void)
{
    if (rank == 2)
        sleep_forever();
    receive_from(rank == 0 ? MPI_ANY_SOURCE : 0);
}

static void two_deadlocks_and_a_bystander(void)
{
    receive_from(rank < 4 ? rank ^ 1 : 0);
}

static void absent_from_collective(void)
{
    MPI_Bcast(&item, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (rank == 2)
        sleep_forever();
    MPI_Allreduce(MPI_IN_PLACE, &item, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static void collective_against_receive(void)
{
    if (rank == 2)
        receive_from(0);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void mismatched_collectives(void)
{
    if (rank == 0)
        MPI_Bcast(&item, 1, MPI_INT, 1, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void early_finalize(void)
{
    if (rank == 0)
        receive_from(1);
}

static void wrong_tag(void)
{
    MPI_Send(&item, 1, MPI_INT, 1 - rank, TAG + 1, MPI_COMM_WORLD);
    receive_from(1 - rank);
}

static void *hang_on_thread(void *unused)
{
    receive_cycle();
    return unused;
}

static void main_thread_gone(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, hang_on_thread, NULL);
    pthread_exit(NULL);
}

static void testall_against_ibarrier(void)
{
    MPI_Comm pair;
    MPI_Comm_split(MPI_COMM_WORLD, rank > 0, -rank, &pair);
    MPI_Request request;
    if (rank == 0)
        sleep_forever();
    if (rank == 1) {
        MPI_Ibarrier(pair, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Irecv(&item, 1, MPI_INT, 1, TAG, pair, &request);
    for (int done = 0; !done;)
        MPI_Testall(1, &request, &done, MPI_STATUSES_IGNORE);
}

static void *listen_for_anybody(void *unused)
{
    receive_from(MPI_ANY_SOURCE);
    return unused;
}

// No hang: each rank has a thread that waits for orders, and a main thread that works.
static void listeners(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, listen_for_anybody, NULL);
    for (;; nap(50))
        MPI_Barrier(MPI_COMM_SELF);
}

// It rests now and then, or its trace would grow faster than a test can analyse it.
static void healthy(void)
{
    for (unsigned round = 0;; round++) {
        if (rank == 0 && round % 4 == 0)
            nap(1);
        if (rank == 0)
            MPI_Ssend(&item, 1, MPI_INT, 1, TAG, MPI_COMM_WORLD);
        receive_from((rank + size - 1) % size);
        if (rank != 0)
            MPI_Ssend(&item, 1, MPI_INT, (rank + 1) % size, TAG, MPI_COMM_WORLD);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"receive_cycle", receive_cycle},
        {"ssend_cycle", ssend_cycle},
        {"large_send_cycle", large_send_cycle},
        {"waitall_cycle", waitall_cycle},
        {"waitany_with_hope", waitany_with_hope},
        {"polling_cycle", polling_cycle},
        {"probe_cycle", probe_cycle},
        {"wildcards", wildcards},
        {"wildcard_with_hope", wildcard_with_hope},
        {"two_deadlocks_and_a_bystander", two_deadlocks_and_a_bystander},
        {"absent_from_collective", absent_from_collective},
        {"collective_against_receive", collective_against_receive},
        {"mismatched_collectives", mismatched_collectives},
        {"early_finalize", early_finalize},
        {"wrong_tag", wrong_tag},
        {"main_thread_gone", main_thread_gone},
        {"testall_against_ibarrier", testall_against_ibarrier},
        {"listeners", listeners},
        {"healthy", healthy},
        {NULL, NULL},
    };
    const struct scenario *scenario = choose_scenario(scenarios, argc, argv);
    join_world(scenario->play == listeners ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED);
    pass_round(10);
    say("ready");
    scenario->play();
    return MPI_Finalize();
}
