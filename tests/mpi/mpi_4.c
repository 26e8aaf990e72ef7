// What MPI 4 adds, but for the persistent collectives.
#include "scenario.h"

#ifdef HAS_MPI_4
#define WORLD MPI_COMM_WORLD

static int out[ROOM];
static int in[ROOM];

static void exchanges(void)
{
    MPI_Request request;
    COUNTED(Isendrecv, out, 1, MPI_INT, next, 1, in, 1, MPI_INT, previous, 1, WORLD, &request);
    note_message(next, 1, 4);
    wait_for(&request);
    COUNTED(Isendrecv_replace, in, 2, MPI_INT, previous, 2, next, 2, WORLD, &request);
    note_message(previous, 2, 8);
    wait_for(&request);
}

// MPICH 4.0 does not tell whose message this was.
void wildcard_exchange(void)
{
    MPI_Request request;
    CALL(Isendrecv, out, 1, MPI_INT, next, 5, in, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
    note_message(next, 5, 4);
    wait_for(&request);
}

static void partitioned(void)
{
    enum { PARTITIONS = 4, EACH = 8, TAG = 3 };
    MPI_Request both[2];
    CALL(Psend_init, out, PARTITIONS, EACH, MPI_INT, next, TAG, WORLD, MPI_INFO_NULL, &both[0]);
    CALL(Precv_init, in, PARTITIONS, EACH, MPI_INT, previous, TAG, WORLD, MPI_INFO_NULL, &both[1]);
    for (int round = 0; round < 2; round++) {
        CALL(Startall, 2, both);
        CALL(Pready, 0, both[0]);
        CALL(Pready_range, 1, 2, both[0]);
        CALL(Pready_list, 1, (int[]){3}, both[0]);
        note_message(next, TAG, sizeof(int[PARTITIONS][EACH]));
        for (int has_arrived = false; !has_arrived;)
            CALL(Parrived, both[1], 0, &has_arrived);
        CALL(Waitall, 2, both, MPI_STATUSES_IGNORE);
    }
    CALL(Request_free, &both[0]);
    CALL(Request_free, &both[1]);
}

void mpi_4(void)
{
    exchanges();
    partitioned();

    MPI_Comm comm;
    MPI_Request request;
    CALL(Comm_idup_with_info, WORLD, MPI_INFO_NULL, &comm, &request);
    wait_for(&request);
    CALL(Sendrecv_replace, in, 4, MPI_INT, next, 4, previous, 4, comm, MPI_STATUS_IGNORE);
    note_message(next, 4, 16);
    CALL(Comm_free, &comm);
}

// Never calls MPI_Init.
void session(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Comm copy;
    MPI_Request request;
    CALL(Session_init, MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    CALL(Comm_create_from_group, group, "reeftrace.test", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
    MPI_Comm_rank(comm, &rank);
    CALL(Comm_dup, comm, &copy);
    CALL(Irecv, in, 1, MPI_INT, MPI_ANY_SOURCE, 0, copy, &request);
    CALL(Send, &rank, 1, MPI_INT, (rank + 1) % RANKS, 0, copy);
    wait_for(&request);
    CALL(Allreduce, MPI_IN_PLACE, in, 1, MPI_INT, MPI_SUM, comm);
    REQUIRE(in[0] == 0 + 1 + 2);
    CALL(Comm_free, &copy);
    CALL(Comm_free, &comm);
    MPI_Group_free(&group);
    CALL(Session_finalize, &session);
}
#endif
