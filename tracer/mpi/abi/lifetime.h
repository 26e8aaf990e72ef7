// Starting and ending MPI.
#ifndef REEF_MPI_LIFETIME_H
#define REEF_MPI_LIFETIME_H

#include "tracer/core/process.h"
#include "tracer/core/setup.h"
#include "tracer/core/status.h"
#include "tracer/mpi/abi/communicators.h"

static bool has_world;
static atomic_int open_sessions;

static uint32_t adopt_predefined(MPI_Comm handle, enum reef_comm_kind kind, uint32_t rank, uint32_t first,
                                 uint32_t size)
{
    struct reef_mpi_comm comm = {
        .handle = HANDLE(handle),
        .id = reef_define_comm(kind, REEF_NONE, 0, REEF_NONE, REEF_NONE),
        .rank = rank,
        .size = size,
        .peers = size,
        .group = reef_mpi_group(REEF_NUMBERS(first, 1, size)),
        .remote_group = REEF_NONE,
    };
    reef_mpi_comm_add(&comm);
    return comm.id;
}

// Returns the id of MPI_COMM_SELF.
static __attribute__((noinline)) uint32_t adopt_world(void)
{
    int rank = 0;
    int size = 1;
    int threading = MPI_THREAD_MULTIPLE;
    mpi.Comm_rank(MPI_COMM_WORLD, &rank);
    mpi.Comm_size(MPI_COMM_WORLD, &size);
    mpi.Query_thread(&threading);
    reef_requests.is_shared |= threading == MPI_THREAD_MULTIPLE;
    has_world = true;
    reef_define(REEF_DEFINE_RANK, REEF_NUMBERS((uint32_t)rank, (uint32_t)size), REEF_NO_TEXTS);
    reef_setup_record_mpi(reef_mpi_find_function("PMPI_Get_library_version"));
    adopt_predefined(MPI_COMM_WORLD, REEF_COMM_WORLD, (uint32_t)rank, 0, (uint32_t)size);
    return adopt_predefined(MPI_COMM_SELF, REEF_COMM_SELF, 0, (uint32_t)rank, 1);
}

REEF_INLINE void initialized(struct reef_call *call)
{
    if (!call->succeeded)
        return;
    uint32_t self = adopt_world();
    creation_begin(call, MPI_COMM_WORLD);
    REEF_WRITE(&call->pen, REEF_COMM_CREATE, call->collective.comm);
    REEF_WRITE(&call->pen, REEF_COMM_CREATE, self);
    collective_end(call);
}

static __attribute__((noinline)) void note_finalized(void)
{
    reef_status_measure_memory();
    reef_status_reach(REEF_STAGE_MPI_FINALIZED);
    reef_flush_losses();
}

REEF_INLINE void finalize_begin(struct reef_call *call)
{
    if (has_world)
        collective_begin(call, OTF2_COLLECTIVE_OP_DESTROY_HANDLE, MPI_COMM_WORLD, MPI_UNDEFINED);
}

REEF_INLINE void finalize_end(struct reef_call *call)
{
    const struct reef_mpi_comm *self = is_sized(call) ? comm_of(call, MPI_COMM_SELF) : NULL;
    if (!self)
        return;
    REEF_WRITE(&call->pen, REEF_COMM_DESTROY, self->id);
    REEF_WRITE(&call->pen, REEF_COMM_DESTROY, call->collective.comm);
    collective_end(call);
    reef_mpi_comm_forget(HANDLE(MPI_COMM_SELF), REEF_NONE);
    reef_mpi_comm_forget(HANDLE(MPI_COMM_WORLD), REEF_NONE);
    note_finalized();
}

REEF_INLINE void session_started(struct reef_call *call)
{
    reef_requests.is_shared = true;
    if (call->succeeded && open_sessions++ == 0)
        reef_note_unseen("mpi_session",
                         "the program uses MPI sessions: their calls are timed, but lack their messages");
}

REEF_INLINE void session_finalized(struct reef_call *call)
{
    if (call->succeeded && --open_sessions == 0 && !has_world)
        note_finalized();
}

REEF_INLINE void aborting(int code)
{
    reef_flush_losses();
    reef_process_ends_abruptly(REEF_STAGE_MPI_ABORTED, code);
}

// The standard suggests these two levels; higher ones ask for a flush, which we never need.
REEF_INLINE void control(int level)
{
    if (level == 0 || level == 1)
        reef_window_pause(level == 0);
}

#endif
