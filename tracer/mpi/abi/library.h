// What the wrappers ask of the MPI library. We are not linked to it: a reference to one of its variables
// would stop every program without MPI from starting.
#ifndef REEF_MPI_LIBRARY_H
#define REEF_MPI_LIBRARY_H

#include "tracer/mpi/call.h"

#include <mpi.h>

#define HANDLE(handle) ((uint64_t)(uintptr_t)(handle))

#define QUERIES(X)                 \
    X(Cartdim_get);                \
    X(Comm_group);                 \
    X(Comm_rank);                  \
    X(Comm_remote_group);          \
    X(Comm_remote_size);           \
    X(Comm_size);                  \
    X(Comm_test_inter);            \
    X(Dist_graph_neighbors_count); \
    X(Error_class);                \
    X(File_get_position);          \
    X(File_get_position_shared);   \
    X(Graph_neighbors_count);      \
    X(Group_free);                 \
    X(Group_size);                 \
    X(Group_translate_ranks);      \
    X(Query_thread);               \
    X(Request_get_status);         \
    X(Topo_test);                  \
    X(Type_get_envelope);          \
    X(Type_size_x)

static struct {
#define X(name) __typeof__(&PMPI_##name) name // NOLINT(bugprone-macro-parentheses)
    QUERIES(X);
#undef X
} mpi;

static bool find_queries(void)
{
    bool found = true;
#define X(name) found &= (mpi.name = reef_mpi_find_function("PMPI_" #name)) != NULL
    QUERIES(X);
#undef X
    return found;
}

#if defined(OPEN_MPI)
#include "tracer/mpi/abi/openmpi.h"
#else
#include "tracer/mpi/abi/mpich.h"
#endif

REEF_INLINE uint64_t bytes_of(struct reef_call *call, MPI_Count count, MPI_Datatype type)
{
    return count > 0 ? (uint64_t)count * type_size(reef_call_caches(call), type) : 0;
}

static __attribute__((noinline)) bool is_of_class(int error, int class)
{
    int found = MPI_SUCCESS;
    mpi.Error_class(error, &found);
    return found == class;
}

// A truncated message was sent and matched all the same, and later ones pair rightly only if it counts.
REEF_INLINE bool took_effect(int result)
{
    return !REEF_UNLIKELY(result != MPI_SUCCESS) || is_of_class(result, MPI_ERR_TRUNCATE);
}

REEF_INLINE MPI_Status *status_for(struct reef_call *call, MPI_Status *status)
{
    _Static_assert(sizeof(MPI_Status) <= sizeof reef_call_caches(call)->status, "room for a status");
    return status == MPI_STATUS_IGNORE ? (MPI_Status *)reef_call_caches(call)->status : status;
}

// NULL for a communicator that is invalid, or whose making we did not see. MPI is not asked about those,
// because a question about an invalid one would call the program's error handler.
REEF_INLINE struct reef_mpi_comm *comm_of(struct reef_call *call, MPI_Comm handle)
{
    struct reef_mpi_comm **cached = &reef_call_caches(call)->comms[reef_handle_hash(HANDLE(handle), 4)];
    _Static_assert(REEF_CACHED_HANDLES == 1 << 4, "the hash's bits");
    if (REEF_UNLIKELY(!*cached || (*cached)->handle != HANDLE(handle))) {
        *cached = reef_mpi_comm_find(HANDLE(handle));
        reef_count_loss(REEF_LOSS_FOREIGN_COMM, !*cached && handle && handle != MPI_COMM_NULL);
    }
    return *cached;
}

#endif
