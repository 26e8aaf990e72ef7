// Calls that fail under MPI_ERRORS_RETURN. The account holds each error's class, and how often the error
// handler ran: a tracer's own questions about bad arguments would show there.
#include "scenario.h"

#include <stddef.h>

#define WORLD MPI_COMM_WORLD
#define FAILS(name, ...) note_failure("MPI_" #name, TRY(name, __VA_ARGS__))

enum { NO_SUCH_RANK = 99 };

static int out[ROOM];
static int in[ROOM];
static int handled;

static void count_error(MPI_Comm *comm, int *error, ...)
{
    (void)comm;
    (void)error;
    handled++;
}

static void note_failure(const char *name, int error)
{
    int class;
    MPI_Error_class(error, &class);
    note("failure %s %d %d\n", name, class, handled);
    REQUIRE(error != MPI_SUCCESS);
}

static void send_to_next(int count, int tag)
{
    CALL(Send, out, count, MPI_INT, next, tag, WORLD);
    note_message(next, tag, 4 * count);
}

static void bad_messages(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Datatype uncommitted;
    int flag;
    MPI_Type_vector(2, 1, 2, MPI_INT, &uncommitted);
    FAILS(Send, out, 1, MPI_INT, NO_SUCH_RANK, 0, WORLD);
    FAILS(Send, out, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD);
    FAILS(Send, out, -1, MPI_INT, next, 0, WORLD);
    FAILS(Send, out, 1, MPI_INT, next, -7, WORLD);
    FAILS(Send, out, 1, MPI_DATATYPE_NULL, next, 0, WORLD);
    FAILS(Send, out, 1, uncommitted, next, 0, WORLD);
    FAILS(Send, out, 1, MPI_INT, next, 0, MPI_COMM_NULL);
    FAILS(Isend, out, 1, MPI_INT, next, -7, WORLD, &request);
    FAILS(Send_init, out, -1, MPI_INT, next, 0, WORLD, &request);
    FAILS(Recv, in, -1, MPI_INT, previous, 0, WORLD, MPI_STATUS_IGNORE);
    FAILS(Irecv, in, 1, MPI_DATATYPE_NULL, previous, 0, WORLD, &request);
    FAILS(Sendrecv, out, 1, MPI_INT, next, 0, in, -1, MPI_INT, previous, 0, WORLD, MPI_STATUS_IGNORE);
    FAILS(Probe, previous, -7, WORLD, MPI_STATUS_IGNORE);
    FAILS(Iprobe, NO_SUCH_RANK, 0, WORLD, &flag, MPI_STATUS_IGNORE);
    MPI_Type_free(&uncommitted);
}

static void bad_requests(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    FAILS(Start, &request);
    FAILS(Request_free, &request);
    FAILS(Wait, NULL, MPI_STATUS_IGNORE);
    FAILS(Waitall, -1, &request, MPI_STATUSES_IGNORE);

    // The receive outlives these.
    CALL(Irecv, in, 1, MPI_INT, previous, 1, WORLD, &request);
    FAILS(Test, &request, NULL, MPI_STATUS_IGNORE);
    FAILS(Testany, 1, &request, NULL, NULL, MPI_STATUS_IGNORE);
    FAILS(Waitsome, 1, &request, NULL, NULL, MPI_STATUSES_IGNORE);
    send_to_next(1, 1);
    wait_for(&request);
}

static void retried_matched_receives(void)
{
    MPI_Message message;
    MPI_Request request;
    send_to_next(2, 2);
    CALL(Mprobe, previous, 2, WORLD, &message, MPI_STATUS_IGNORE);
    FAILS(Mrecv, in, -1, MPI_INT, &message, MPI_STATUS_IGNORE);
    CALL(Mrecv, in, 2, MPI_INT, &message, MPI_STATUS_IGNORE);
    send_to_next(3, 3);
    CALL(Mprobe, previous, 3, WORLD, &message, MPI_STATUS_IGNORE);
    FAILS(Imrecv, in, -1, MPI_INT, &message, &request);
    CALL(Imrecv, in, 3, MPI_INT, &message, &request);
    wait_for(&request);
}

static void bad_collectives(void)
{
    MPI_Request request;
    MPI_Comm comm = WORLD;
    MPI_Win window;
    MPI_File file;
    FAILS(Barrier, MPI_COMM_NULL);
    FAILS(Bcast, in, 1, MPI_INT, NO_SUCH_RANK, WORLD);
    FAILS(Allreduce, out, in, 1, MPI_INT, MPI_OP_NULL, WORLD);
    FAILS(Iallreduce, out, in, 1, MPI_INT, MPI_OP_NULL, WORLD, &request);
    FAILS(Allgather, out, 1, MPI_DATATYPE_NULL, in, 1, MPI_DATATYPE_NULL, WORLD);
    FAILS(Comm_free, &comm);
    FAILS(Comm_dup, MPI_COMM_NULL, &comm);
    FAILS(Cart_create, WORLD, 1, (int[]){RANKS + 1}, (int[]){false}, false, &comm);
    FAILS(Win_create, in, -1, 1, MPI_INFO_NULL, WORLD, &window);
    FAILS(File_open, WORLD, "missing", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
}

static void bad_accesses(void)
{
    MPI_Win window;
    MPI_File file;
    void *memory;
    CALL(Win_allocate, ROOM, 1, MPI_INFO_NULL, WORLD, &memory, &window);
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    FAILS(Win_lock, -1, next, 0, window);
    CALL(Win_fence, 0, window);
    FAILS(Put, out, -1, MPI_INT, next, 0, 1, MPI_INT, window);
    FAILS(Get, in, 1, MPI_INT, NO_SUCH_RANK, 0, 1, MPI_INT, window);
    CALL(Win_fence, 0, window);
    CALL(Win_free, &window);
    CALL(File_open, WORLD, "empty", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    FAILS(File_read, file, in, 1, MPI_INT, MPI_STATUS_IGNORE);
    CALL(File_close, &file);
}

// A message that is too long for its receive was sent all the same. Their tags start at 10.
static void truncations(void)
{
    MPI_Request request;
    for (int tag = 10; tag < 15; tag++)
        send_to_next(4, tag);
    FAILS(Recv, in, 1, MPI_INT, previous, 10, WORLD, MPI_STATUS_IGNORE);
    CALL(Irecv, in, 1, MPI_INT, previous, 11, WORLD, &request);
    FAILS(Wait, &request, MPI_STATUS_IGNORE);
    CALL(Irecv, in, 1, MPI_INT, previous, 12, WORLD, &request);
#if OMPI_MAJOR_VERSION >= 5 // which overlooks this error unless it is given statuses, as it is when traced
    FAILS(Waitall, 1, &request, &(MPI_Status){0});
#else
    FAILS(Waitall, 1, &request, MPI_STATUSES_IGNORE);
#endif

    // Open MPI frees a persistent request that fails, and gives its handle to the next receive.
    CALL(Recv_init, in, 1, MPI_INT, previous, 13, WORLD, &request);
    CALL(Start, &request);
    FAILS(Wait, &request, MPI_STATUS_IGNORE);
    if (request != MPI_REQUEST_NULL)
        CALL(Request_free, &request);
    CALL(Irecv, in, 4, MPI_INT, previous, 14, WORLD, &request);
    wait_for(&request);
}

void failures(void)
{
    MPI_Errhandler counting;
    MPI_Comm_create_errhandler(count_error, &counting);
    MPI_Comm_set_errhandler(WORLD, counting);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, counting);
    bad_messages();
    bad_requests();
    retried_matched_receives();
    bad_collectives();
    bad_accesses();
    truncations();
    MPI_Errhandler_free(&counting);
}

static void abort_job(MPI_Comm *comm, int *error, ...)
{
    (void)error;
    MPI_Abort(*comm, 42);
}

void aborting_handler(void)
{
    MPI_Errhandler aborting;
    MPI_Comm_create_errhandler(abort_job, &aborting);
    MPI_Comm_set_errhandler(WORLD, aborting);
    CALL(Barrier, WORLD);
    if (rank == 1)
        CALL(Send, out, 1, MPI_INT, NO_SUCH_RANK, 0, WORLD);
    CALL(Barrier, WORLD);
}
