// Every way to send and to receive. Unless it says otherwise, a message with tag N holds N ints.
#include "scenario.h"

#include <stddef.h>

#define WORLD MPI_COMM_WORLD
#define TO_NEXT(tag) (note_message(next, tag, (tag) * sizeof(int)), out), tag, MPI_INT, next, tag, WORLD
#define FROM_PREVIOUS(tag) in[tag], ROOM, MPI_INT, previous, tag, WORLD

static int out[ROOM];
static int in[32][ROOM];

static void send_modes(void)
{
    MPI_Request receives[8];
    MPI_Request sends[4];
    for (int tag = 0; tag < 8; tag++)
        COUNTED(Irecv, FROM_PREVIOUS(tag), &receives[tag]);
    CALL(Barrier, WORLD);
    COUNTED(Send, TO_NEXT(0));
    COUNTED(Bsend, TO_NEXT(1));
    COUNTED(Ssend, TO_NEXT(2));
    COUNTED(Rsend, TO_NEXT(3));
    COUNTED(Isend, TO_NEXT(4), &sends[0]);
    COUNTED(Ibsend, TO_NEXT(5), &sends[1]);
    COUNTED(Issend, TO_NEXT(6), &sends[2]);
    COUNTED(Irsend, TO_NEXT(7), &sends[3]);
    CALL(Waitall, 4, sends, MPI_STATUSES_IGNORE);
    CALL(Waitall, 8, receives, MPI_STATUSES_IGNORE);
}

static void persistent(void)
{
    enum { FIRST_TAG = 8, MODES = 4 };
    MPI_Request all[2 * MODES];
    for (int i = 0; i < MODES; i++)
        COUNTED(Recv_init, FROM_PREVIOUS(FIRST_TAG + i), &all[i]);
    COUNTED(Send_init, out, 8, MPI_INT, next, 8, WORLD, &all[4]);
    COUNTED(Bsend_init, out, 9, MPI_INT, next, 9, WORLD, &all[5]);
    COUNTED(Ssend_init, out, 10, MPI_INT, next, 10, WORLD, &all[6]);
    COUNTED(Rsend_init, out, 11, MPI_INT, next, 11, WORLD, &all[7]);
    wait_for(&all[0]); // not yet active
    for (int round = 0; round < 3; round++) {
        CALL(Startall, MODES, all);
        CALL(Barrier, WORLD);
        for (int i = 0; i < MODES; i++) {
            CALL(Start, &all[MODES + i]);
            note_message(next, FIRST_TAG + i, 4 * (FIRST_TAG + i));
        }
        CALL(Waitall, 2 * MODES, all, MPI_STATUSES_IGNORE);
    }
    CALL(Waitall, 2 * MODES, all, MPI_STATUSES_IGNORE); // no longer active
    for (int i = 0; i < 2 * MODES; i++)
        CALL(Request_free, &all[i]);
}

static void exchanges(void)
{
    MPI_Status status;
    note_message(next, 12, 48);
    COUNTED(Sendrecv, out, 12, MPI_INT, next, 12, FROM_PREVIOUS(12), &status);
    REQUIRE(status.MPI_SOURCE == previous && status.MPI_TAG == 12);
    note_message(previous, 13, 52);
    COUNTED(Sendrecv_replace, in[13], 13, MPI_INT, previous, 13, next, 13, WORLD, MPI_STATUS_IGNORE);
    note_message(rank, 14, 56);
    COUNTED(Sendrecv, out, 14, MPI_INT, 0, 14, in[14], ROOM, MPI_INT, 0, 14, MPI_COMM_SELF, &status);
}

static void wildcards(void)
{
    CALL(Barrier, WORLD);
    if (rank == 0) {
        MPI_Request request;
        COUNTED(Irecv, in[0], ROOM, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
        COUNTED(Recv, in[1], ROOM, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
        wait_for(&request);
    } else {
        note_message(0, 100 + rank, 8 * rank);
        COUNTED(Send, out, rank, MPI_DOUBLE, 0, 100 + rank, WORLD);
    }
    CALL(Barrier, WORLD);
}

static void probes(void)
{
    MPI_Message first;
    MPI_Message second;
    MPI_Request request;
    COUNTED(Bsend, TO_NEXT(15));
    COUNTED(Bsend, TO_NEXT(16));
    COUNTED(Bsend, TO_NEXT(17));
    CALL(Probe, MPI_ANY_SOURCE, 15, WORLD, MPI_STATUS_IGNORE);
    COUNTED(Recv, FROM_PREVIOUS(15), MPI_STATUS_IGNORE);
    CALL(Mprobe, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &first, MPI_STATUS_IGNORE);
    for (int found = false; !found;)
        CALL(Improbe, previous, 17, WORLD, &found, &second, MPI_STATUS_IGNORE);
    COUNTED(Imrecv, in[17], ROOM, MPI_INT, &second, &request);
    COUNTED(Mrecv, in[16], ROOM, MPI_INT, &first, MPI_STATUS_IGNORE);
    wait_for(&request);
}

// Each type is freed while in use, and the next one, of another size, gets its handle.
static void derived_types(void)
{
    for (int blocks = 1; blocks <= 3; blocks++) {
        MPI_Datatype strided;
        MPI_Request both[2];
        MPI_Type_vector(blocks, 2, 5, MPI_INT, &strided);
        MPI_Type_commit(&strided);
        COUNTED(Irecv, in[18], 7, strided, previous, 18, WORLD, &both[0]);
        COUNTED(Isend, out, 3, strided, next, 18, WORLD, &both[1]);
        note_message(next, 18, 3 * blocks * 2 * 4);
        MPI_Type_free(&strided);
        CALL(Waitall, 2, both, MPI_STATUSES_IGNORE);
    }
}

static void pair_types(void)
{
    const struct {
        MPI_Datatype type;
        int bytes; // without the padding
    } pairs[] = {{MPI_DOUBLE_INT, 12}, {MPI_SHORT_INT, 6}, {MPI_2INT, 8}, {MPI_C_DOUBLE_COMPLEX, 16}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        COUNTED(Sendrecv_replace, in[19], 5, pairs[i].type, next, 19, previous, 19, WORLD, MPI_STATUS_IGNORE);
        note_message(next, 19, 5 * pairs[i].bytes);
    }
}

static void nobody(void)
{
    MPI_Request all[5];
    MPI_Message message;
    COUNTED(Send, out, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    COUNTED(Recv, in[0], 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
    COUNTED(Isend, out, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &all[0]);
    COUNTED(Irecv, in[0], 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &all[1]);
    COUNTED(Send_init, out, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &all[2]);
    COUNTED(Recv_init, in[0], 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &all[3]);
    CALL(Startall, 2, &all[2]);
    CALL(Mprobe, MPI_PROC_NULL, 0, WORLD, &message, MPI_STATUS_IGNORE);
    COUNTED(Mrecv, in[0], 1, MPI_INT, &message, MPI_STATUS_IGNORE);
    CALL(Mprobe, MPI_PROC_NULL, 0, WORLD, &message, MPI_STATUS_IGNORE);
    COUNTED(Imrecv, in[0], 1, MPI_INT, &message, &all[4]);
    CALL(Waitall, 5, all, MPI_STATUSES_IGNORE);
    CALL(Request_free, &all[2]);
    CALL(Request_free, &all[3]);

    // A shift along a line, whose ends have nobody on one side.
    if (next != 0)
        note_message(next, 20, 80);
    COUNTED(Sendrecv, out, 20, MPI_INT, next == 0 ? MPI_PROC_NULL : next, 20, in[20], ROOM, MPI_INT,
            rank == 0 ? MPI_PROC_NULL : previous, 20, WORLD, MPI_STATUS_IGNORE);
}

void point_to_point(void)
{
    static char buffer[64 * ROOM];
    MPI_Buffer_attach(buffer, sizeof buffer);
    send_modes();
    persistent();
    exchanges();
    wildcards();
    probes();
    derived_types();
    pair_types();
    nobody();
    void *detached;
    int size;
    CALL(Buffer_detach, &detached, &size);
}
