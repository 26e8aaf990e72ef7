// Every way for a request to end.
#include "scenario.h"

#include <stdlib.h>

#define WORLD MPI_COMM_WORLD

enum { PAIRS = 4, OPEN = 2 * PAIRS + 1 };
enum completion { WAIT, WAITANY, WAITALL, WAITSOME, TEST, TESTANY, TESTALL, TESTSOME, COMPLETIONS };

static char out[ROOM];
static char in[PAIRS][ROOM];

static void start_pairs(int tag, MPI_Request all[OPEN])
{
    all[PAIRS] = MPI_REQUEST_NULL;
    for (int i = 0; i < PAIRS; i++) {
        CALL(Irecv, in[i], ROOM, MPI_CHAR, previous, tag, WORLD, &all[i]);
        CALL(Isend, out, 1 + i, MPI_CHAR, next, tag, WORLD, &all[PAIRS + 1 + i]);
        note_message(next, tag, 1 + i);
    }
}

// Returns whether all are complete.
static bool complete_some(enum completion how, MPI_Request all[OPEN], bool wants_status)
{
    MPI_Status room[OPEN];
    MPI_Status *status = wants_status ? room : MPI_STATUS_IGNORE;
    MPI_Status *statuses = wants_status ? room : MPI_STATUSES_IGNORE;
    int indices[OPEN];
    int flag;
    int last = OPEN - 1;
    while (last >= 0 && all[last] == MPI_REQUEST_NULL)
        last--;
    MPI_Request *one = &all[last < 0 ? 0 : last];
    if (how == WAIT)
        CALL(Wait, one, status);
    else if (how == WAITANY)
        CALL(Waitany, OPEN, all, indices, status);
    else if (how == WAITALL)
        CALL(Waitall, OPEN, all, statuses);
    else if (how == WAITSOME)
        CALL(Waitsome, OPEN, all, &flag, indices, statuses);
    else if (how == TEST)
        CALL(Test, one, &flag, status);
    else if (how == TESTANY)
        CALL(Testany, OPEN, all, indices, &flag, status);
    else if (how == TESTALL)
        CALL(Testall, OPEN, all, &flag, statuses);
    else
        CALL(Testsome, OPEN, all, &flag, indices, statuses);
    return last < 0; // so the last call is made with null requests only
}

static void cancel_and_wait(MPI_Request *request, bool is_in_time)
{
    MPI_Status status;
    int is_cancelled;
    CALL(Cancel, request);
    CALL(Wait, request, &status);
    MPI_Test_cancelled(&status, &is_cancelled);
    REQUIRE(is_cancelled == is_in_time);
    if (is_cancelled)
        note("cancelled\n");
}

static void await_without_completing(MPI_Request request)
{
    for (int is_done = false; !is_done;)
        CALL(Request_get_status, request, &is_done, MPI_STATUS_IGNORE);
}

static void send_to_next(int tag)
{
    CALL(Send, out, tag, MPI_CHAR, next, tag, WORLD);
    note_message(next, tag, tag);
}

static void cancellations(void)
{
    MPI_Request request;
    CALL(Irecv, in[0], ROOM, MPI_CHAR, MPI_ANY_SOURCE, 20, WORLD, &request);
    cancel_and_wait(&request, true);

    CALL(Irecv, in[0], ROOM, MPI_CHAR, previous, 21, WORLD, &request);
    send_to_next(21);
    await_without_completing(request);
    cancel_and_wait(&request, false);

    CALL(Recv_init, in[0], ROOM, MPI_CHAR, previous, 22, WORLD, &request);
    CALL(Start, &request);
    cancel_and_wait(&request, true);
    CALL(Start, &request);
    CALL(Barrier, WORLD);
    send_to_next(22);
    wait_for(&request);
    CALL(Request_free, &request);

    CALL(Irecv, in[0], ROOM, MPI_CHAR, previous, 23, WORLD, &request);
    CALL(Cancel, &request);
    CALL(Request_free, &request);
    note("cancelled\n");
}

static void freed_requests(void)
{
    MPI_Request receive;
    MPI_Request send;
    CALL(Issend, out, 30, MPI_CHAR, next, 30, WORLD, &send);
    note_message(next, 30, 30);
    CALL(Request_free, &send);
    CALL(Irecv, in[0], ROOM, MPI_CHAR, previous, 30, WORLD, &receive);
    await_without_completing(receive);
    CALL(Request_free, &receive);
    CALL(Barrier, WORLD);
}

// More than one block of the trace holds, started and completed by one call each.
static void crowd(void)
{
    enum { MANY = 2000 };
    static MPI_Request all[2 * MANY];
    static char bytes[MANY];
    for (int i = 0; i < MANY; i++) {
        CALL(Recv_init, &bytes[i], 1, MPI_CHAR, 0, 40, MPI_COMM_SELF, &all[2 * i]);
        CALL(Send_init, out, 1, MPI_CHAR, 0, 40, MPI_COMM_SELF, &all[2 * i + 1]);
        note_message(rank, 40, 1);
    }
    CALL(Startall, 2 * MANY, all);
    CALL(Waitall, 2 * MANY, all, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 2 * MANY; i++)
        CALL(Request_free, &all[i]);
}

void requests(void)
{
    for (int tag = 0; tag < 2 * COMPLETIONS; tag++) {
        MPI_Request all[OPEN];
        start_pairs(tag, all);
        while (!complete_some((enum completion)(tag / 2), all, tag % 2))
            continue;
    }
    cancellations();
    freed_requests();
    crowd();
}

// Messages of 1, 2, 3 and 4 bytes on one channel, whose requests are completed last first.
void request_order(void)
{
    MPI_Request all[OPEN];
    start_pairs(0, all);
    while (!complete_some(WAIT, all, false))
        continue;
}

// Rank 1 lets go of a receive before rank 0 sends its message.
void freed_receive(void)
{
    if (rank == 1) {
        MPI_Request request;
        CALL(Irecv, in[0], ROOM, MPI_CHAR, 0, 0, WORLD, &request);
        CALL(Request_free, &request);
    }
    CALL(Barrier, WORLD);
    if (rank == 0)
        CALL(Ssend, out, 1, MPI_CHAR, 1, 0, WORLD);
    CALL(Barrier, WORLD);
}

// Nothing is sent until all have polled in vain: with one call, with three, and with more than a run holds.
void polls(void)
{
    enum { ROUNDS = 2000 };
    MPI_Request request;
    MPI_Message message;
    int found;
    int index;
    CALL(Irecv, in[0], ROOM, MPI_CHAR, previous, 1, WORLD, &request);
    for (int i = 0; i < ROUNDS; i++)
        CALL(Test, &request, &found, MPI_STATUS_IGNORE);
    CALL(Barrier, WORLD);
    for (int i = 0; i < ROUNDS; i++) {
        CALL(Iprobe, MPI_ANY_SOURCE, 2, WORLD, &found, MPI_STATUS_IGNORE);
        CALL(Testall, 1, &request, &found, MPI_STATUSES_IGNORE);
        if (i % 3 == 0)
            CALL(Improbe, previous, 3, WORLD, &found, &message, MPI_STATUS_IGNORE);
    }
    CALL(Barrier, WORLD);
    for (int i = 0; i < ROUNDS / 10; i++) {
        CALL(Testany, 1, &request, &index, &found, MPI_STATUS_IGNORE);
        CALL(Testsome, 1, &request, &found, &index, MPI_STATUSES_IGNORE);
        CALL(Request_get_status, request, &found, MPI_STATUS_IGNORE);
        CALL(Testall, 1, &request, &found, MPI_STATUSES_IGNORE);
        CALL(Improbe, previous, 3, WORLD, &found, &message, MPI_STATUS_IGNORE);
    }
    CALL(Barrier, WORLD);
    send_to_next(1);
    for (found = false; !found;)
        CALL(Test, &request, &found, MPI_STATUS_IGNORE);
}

// Polls that are slow, as MPI must look through many requests, and fill block after block.
void slow_polls(void)
{
    enum { ROUNDS = 6000, SLOTS = 20000 };
    static MPI_Request slots[SLOTS];
    for (int i = 0; i < SLOTS; i++)
        slots[i] = MPI_REQUEST_NULL;
    unsigned dice = (unsigned)rank;
    for (int round = 0; round < ROUNDS; round++) {
        int found;
        int index;
        CALL(Irecv, in[0], ROOM, MPI_CHAR, rank, 1, WORLD, &slots[SLOTS - 1]);
        CALL(Testany, SLOTS, slots, &index, &found, MPI_STATUS_IGNORE);
        CALL(Send, out, 1, MPI_CHAR, rank, 1, WORLD);
        note_message(rank, 1, 1);
        while (!found)
            CALL(Testany, SLOTS, slots, &index, &found, MPI_STATUS_IGNORE);
        // Else every block would end at the same call.
        if (rand_r(&dice) % 4 == 0)
            CALL(Barrier, MPI_COMM_SELF);
    }
}
