// Making and freeing communicators. Members are found by local queries only.
#ifndef REEF_MPI_COMMUNICATORS_H
#define REEF_MPI_COMMUNICATORS_H

#include "tracer/core/store.h"
#include "tracer/mpi/abi/collectives.h"

#include <stdlib.h>

// How a new communicator's members relate to those of the one that it is made on.
enum members { SAME_MEMBERS, SOME_MEMBERS, OTHER_MEMBERS };

// REEF_NONE if a member lies outside MPI_COMM_WORLD.
static uint32_t define_group(MPI_Group group)
{
    enum { BATCH = 256 };
    int size = 0;
    MPI_Group world;
    if (mpi.Group_size(group, &size) != MPI_SUCCESS || mpi.Comm_group(MPI_COMM_WORLD, &world) != MPI_SUCCESS)
        return REEF_NONE;
    // A range holds at least two members, but for the last.
    uint64_t *ranges = malloc(((size_t)size / 2 + 1) * REEF_RANGE_NUMBERS * sizeof *ranges);
    size_t count = 0;
    bool is_inside = ranges != NULL;
    for (int first = 0; first < size && is_inside; first += BATCH) {
        int positions[BATCH];
        int ranks[BATCH];
        int length = size - first < BATCH ? size - first : BATCH;
        for (int i = 0; i < length; i++)
            positions[i] = first + i;
        is_inside = mpi.Group_translate_ranks(group, length, positions, world, ranks) == MPI_SUCCESS;
        for (int i = 0; i < length && is_inside && (is_inside = ranks[i] >= 0); i++)
            count = reef_ranges_add(ranges, count, (uint32_t)ranks[i]);
    }
    uint32_t id = is_inside ? reef_mpi_group(ranges, count) : REEF_NONE;
    free(ranges);
    mpi.Group_free(&world);
    return id;
}

static uint32_t define_side(MPI_Comm comm, int (*get_group)(MPI_Comm, MPI_Group *))
{
    MPI_Group group;
    if (get_group(comm, &group) != MPI_SUCCESS)
        return REEF_NONE;
    uint32_t id = define_group(group);
    mpi.Group_free(&group);
    return id;
}

static bool find_members(MPI_Comm handle, struct reef_mpi_comm *comm)
{
    int rank = 0;
    int size = 0;
    int is_inter = false;
    mpi.Comm_rank(handle, &rank);
    mpi.Comm_size(handle, &size);
    mpi.Comm_test_inter(handle, &is_inter);
    int peers = size;
    if (is_inter)
        mpi.Comm_remote_size(handle, &peers);
    *comm = (struct reef_mpi_comm){
        .rank = (uint32_t)rank,
        .size = (uint32_t)size,
        .peers = (uint32_t)peers,
        .group = define_side(handle, mpi.Comm_group),
        .remote_group = is_inter ? define_side(handle, mpi.Comm_remote_group) : REEF_NONE,
    };
    return comm->group != REEF_NONE && (!is_inter || comm->remote_group != REEF_NONE);
}

// Returns the new communicator's id, or REEF_NONE if it stays unknown. `parent` is NULL for an unknown one.
static __attribute__((noinline)) uint32_t adopt_comm(struct reef_mpi_comm *parent, MPI_Comm handle,
                                                     enum members members)
{
    uint64_t ordinal = parent && members != OTHER_MEMBERS ? parent->creations++ : 0;
    if (handle == MPI_COMM_NULL)
        return REEF_NONE;
    reef_mpi_comm_forget(HANDLE(handle), REEF_NONE);
    if (!parent)
        return REEF_NONE;
    // The result of MPI_Comm_idup may not be asked anything yet.
    struct reef_mpi_comm comm = *parent;
    if (members != SAME_MEMBERS && !find_members(handle, &comm))
        return REEF_NONE;

    if (members == OTHER_MEMBERS)
        ordinal = reef_mpi_orphan_ordinal(comm.group, comm.remote_group);
    comm.id = reef_define_comm(REEF_COMM_MADE, members == OTHER_MEMBERS ? REEF_NONE : parent->id, ordinal,
                               comm.group, comm.remote_group);
    comm.handle = HANDLE(handle);
    comm.creations = 0;
    return reef_mpi_comm_add(&comm) ? comm.id : REEF_NONE;
}

REEF_INLINE void creation_begin(struct reef_call *call, MPI_Comm parent)
{
    collective_begin(call, OTF2_COLLECTIVE_OP_CREATE_HANDLE, parent, MPI_UNDEFINED);
}

REEF_INLINE void creation_end(struct reef_call *call, const MPI_Comm *made, enum members members)
{
    uint32_t id = call->succeeded ? adopt_comm(call->comm, *made, members) : REEF_NONE;
    if (id != REEF_NONE)
        REEF_WRITE(&call->pen, REEF_COMM_CREATE, id);
    collective_end(call);
}

// Only the new communicator's members take part, so the operation is recorded on that one.
REEF_INLINE void group_creation_end(struct reef_call *call, MPI_Comm parent, const MPI_Comm *made)
{
    uint32_t id = call->succeeded ? adopt_comm(comm_of(call, parent), *made, OTHER_MEMBERS) : REEF_NONE;
    if (id == REEF_NONE)
        return;
    creation_begin(call, *made);
    REEF_WRITE(&call->pen, REEF_COMM_CREATE, id);
    collective_end(call);
}

REEF_INLINE void foreign_comm_made(struct reef_call *call, const MPI_Comm *made)
{
    if (call->succeeded)
        adopt_comm(NULL, *made, OTHER_MEMBERS);
}

REEF_INLINE void duplication_begin(struct reef_call *call, MPI_Comm parent)
{
    plan_collective(call, OTF2_COLLECTIVE_OP_CREATE_HANDLE, parent, MPI_UNDEFINED);
    start_planned(call);
}

REEF_INLINE void duplication_started(struct reef_call *call, const MPI_Comm *made, const MPI_Request *request)
{
    uint32_t id = call->succeeded ? adopt_comm(call->comm, *made, SAME_MEMBERS) : REEF_NONE;
    if (call->request)
        call->request->made_comm = id;
    request_started(call, request);
}

REEF_INLINE void destruction_begin(struct reef_call *call, const MPI_Comm *comm)
{
    if (!comm)
        return;
    call->handle = HANDLE(*comm);
    collective_begin(call, OTF2_COLLECTIVE_OP_DESTROY_HANDLE, *comm, MPI_UNDEFINED);
}

REEF_INLINE void destruction_end(struct reef_call *call)
{
    if (!is_sized(call))
        return;
    REEF_WRITE(&call->pen, REEF_COMM_DESTROY, call->collective.comm);
    collective_end(call);
    reef_mpi_comm_forget(call->handle, call->collective.comm);
}

REEF_INLINE void comm_named(struct reef_call *call, MPI_Comm handle, const char *name)
{
    const struct reef_mpi_comm *comm = call->succeeded ? comm_of(call, handle) : NULL;
    if (comm)
        reef_define(REEF_DEFINE_COMM_NAME, REEF_NUMBERS(comm->id), REEF_TEXTS(name));
}

#endif
