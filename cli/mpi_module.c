#include "archive/mpi_module.h"

#include <mpi.h>
#include <stddef.h>

union request {
    reef_mpi_request ours;
    MPI_Request theirs;
};

static bool start(struct reef_mpi_world *world)
{
    int provided;
    MPI_Comm node;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &world->member);
    MPI_Comm_size(MPI_COMM_WORLD, &world->size);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &world->on_this_node);
    MPI_Comm_free(&node);
    return provided >= MPI_THREAD_SERIALIZED;
}

static void finish(void)
{
    MPI_Finalize();
}

static bool peek(struct reef_mpi_envelope *envelope)
{
    int has_come = 0;
    MPI_Status status;
    // The first look may do no more than fetch the message from the network.
    for (int look = 0; look < 2 && !has_come; look++)
        MPI_Iprobe(envelope->member == REEF_ANY_MEMBER ? MPI_ANY_SOURCE : envelope->member,
                   envelope->tag == REEF_ANY_TAG ? MPI_ANY_TAG : envelope->tag, MPI_COMM_WORLD, &has_come,
                   &status);
    if (has_come) {
        *envelope = (struct reef_mpi_envelope){status.MPI_SOURCE, status.MPI_TAG, 0};
        MPI_Get_count(&status, MPI_BYTE, &envelope->size);
    }
    return has_come;
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): the caller completes the requests
static reef_mpi_request start_send(struct reef_mpi_envelope envelope, const void *bytes)
{
    union request request = {0};
    MPI_Isend(bytes, envelope.size, MPI_BYTE, envelope.member, envelope.tag, MPI_COMM_WORLD, &request.theirs);
    return request.ours;
}

static reef_mpi_request start_receive(struct reef_mpi_envelope envelope, void *bytes)
{
    union request request = {0};
    MPI_Irecv(bytes, envelope.size, MPI_BYTE, envelope.member, envelope.tag, MPI_COMM_WORLD, &request.theirs);
    return request.ours;
}

static reef_mpi_request start_sum(int64_t *number)
{
    union request request = {0};
    MPI_Iallreduce(MPI_IN_PLACE, number, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD, &request.theirs);
    return request.ours;
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static bool is_done(reef_mpi_request *ours)
{
    union request request = {*ours};
    int done;
    MPI_Test(&request.theirs, &done, MPI_STATUS_IGNORE);
    *ours = request.ours;
    return done;
}

__attribute__((visibility("default"))) const struct reef_mpi_module reef_mpi_module = {
    start, finish, peek, start_send, start_receive, start_sum, is_done,
};
