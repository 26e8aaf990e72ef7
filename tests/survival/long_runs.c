// Jobs in phases, each with a call of its own, so that a trace shows which phases it has kept.
#include "ring.h"
#include "scenario.h"

static int items[16];

static void first_phase(void)
{
    for (int i = 0; i < 3; i++)
        MPI_Bcast(items, 1, MPI_INT, 0, MPI_COMM_WORLD);
}

static void last_phase(void)
{
    for (int i = 0; i < 5; i++)
        MPI_Allreduce(MPI_IN_PLACE, items, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static void phases(void)
{
    first_phase();
    pass_bulky_round(scenario_number());
    last_phase();
}

static void phases_with_stops(void)
{
    first_phase();
    for (int part = 0; part < 4; part++) {
        pass_bulky_round(scenario_number() / 4);
        meet_test((const char *[]){"one", "two", "three", "four"}[part]);
    }
    last_phase();
}

static void poll_forever(void)
{
    MPI_Request request;
    MPI_Irecv(items, 1, MPI_INT, (rank + 1) % size, 1, MPI_COMM_WORLD, &request);
    say("ready");
    for (int found = 0; !found;)
        MPI_Test(&request, &found, MPI_STATUS_IGNORE);
}

static void phases_then_hang(void)
{
    phases();
    poll_forever();
}

static void hang_in_barrier(void)
{
    pass_bulky_round(scenario_number());
    for (long i = 0; i < scenario_number() * (rank + 1); i++)
        MPI_Barrier(MPI_COMM_SELF);
    MPI_Barrier(MPI_COMM_WORLD);
    say("ready");
    if (rank == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    MPI_Recv(items, 1, MPI_INT, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

// Every communicator adds a definition, and those are never recycled.
static void many_communicators(void)
{
    pass_bulky_round(200000);
    for (long i = 0; i < scenario_number(); i++) {
        MPI_Comm copy;
        MPI_Comm_dup(MPI_COMM_WORLD, &copy);
        MPI_Comm_free(&copy);
    }
    last_phase();
}

static void early_and_late(void)
{
    first_phase();
    meet_test("early");
    last_phase();
}

static void send_ints(int count)
{
    MPI_Send(items, count, MPI_INT, 1, 0, MPI_COMM_WORLD);
}

static void receive_ints(void)
{
    MPI_Recv(items, 16, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

// Rank 0 sends 1, 2, 4 and 8 ints. The first is sent before the window, and the last received after it.
static void cross_window(void)
{
    MPI_Pcontrol(0);
    first_phase();
    if (rank == 0)
        send_ints(1);
    MPI_Pcontrol(1);
    for (int i = 1; i < 4; i++)
        rank == 0 ? send_ints(1 << i) : receive_ints();
    last_phase();
    MPI_Pcontrol(0);
    if (rank == 1)
        receive_ints();
    first_phase();
}

// Requests are begun on one side of an edge, and finished on the other.
static void requests_cross_window(void)
{
    MPI_Request requests[3];
    for (int level = 0; level < 4; level++) {
        MPI_Irecv(items, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(items + 1, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Ibarrier(MPI_COMM_WORLD, &requests[2]);
        MPI_Pcontrol(level % 2);
        MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    }
    pass_round(10);
}

static void resume_for_last_phase(void)
{
    first_phase();
    pass_round(scenario_number());
    MPI_Pcontrol(1);
    last_phase();
    pass_round(10);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"phases", phases},
        {"phases_with_stops", phases_with_stops},
        {"phases_then_hang", phases_then_hang},
        {"hang_in_barrier", hang_in_barrier},
        {"many_communicators", many_communicators},
        {"early_and_late", early_and_late},
        {"cross_window", cross_window},
        {"requests_cross_window", requests_cross_window},
        {"resume_for_last_phase", resume_for_last_phase},
        {NULL, NULL},
    };
    const struct scenario *scenario = choose_scenario(scenarios, argc, argv);
    join_world(MPI_THREAD_SINGLE);
    scenario->play();
    return MPI_Finalize();
}
