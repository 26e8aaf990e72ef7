// Windows, one-sided operations and their synchronisation.
#ifndef REEF_MPI_ONE_SIDED_H
#define REEF_MPI_ONE_SIDED_H

#include "tracer/mpi/abi/communicators.h"
#include "tracer/mpi/abi/completion.h"

#define ALL_TARGETS MPI_UNDEFINED
#define FULL_SYNC (OTF2_RMA_SYNC_LEVEL_PROCESS | OTF2_RMA_SYNC_LEVEL_MEMORY)

REEF_INLINE void window_collective_begin(struct reef_call *call, OTF2_CollectiveOp operation, uint32_t window)
{
    call->object_id = window;
    call->collective.operation = operation;
    uint8_t *list = reef_pen_attributes(&call->pen);
    reef_pen_attribute(&call->pen, list, REEF_ATTRIBUTE_OPERATION, operation);
    reef_pen_attribute(&call->pen, list, REEF_ATTRIBUTE_WINDOW, window);
    reef_pen_end(&call->pen, list);
    reef_pen_end(&call->pen, reef_pen_begin(&call->pen, REEF_RMA_COLLECTIVE_BEGIN));
}

REEF_INLINE void window_collective_end(struct reef_call *call, OTF2_RmaSyncLevel level)
{
    REEF_WRITE(&call->pen, REEF_RMA_COLLECTIVE_END, call->collective.operation, level, call->object_id,
               OTF2_COLLECTIVE_ROOT_NONE, 0, 0);
}

REEF_INLINE void window_creation_begin(struct reef_call *call, MPI_Comm comm, OTF2_CollectiveOp operation)
{
    call->comm = comm_of(call, comm);
    if (call->comm)
        window_collective_begin(call, operation, reef_define_window(call->comm->id, call->comm->creations));
}

REEF_INLINE void window_creation_end(struct reef_call *call, const MPI_Win *made)
{
    if (!is_sized(call))
        return;
    call->comm->creations++;
    reef_mpi_window_add(HANDLE(*made), call->object_id, call->comm->size,
                        call->collective.operation == OTF2_COLLECTIVE_OP_CREATE_HANDLE_AND_ALLOCATE);
    REEF_WRITE(&call->pen, REEF_RMA_WIN_CREATE, call->object_id);
    window_collective_end(call, OTF2_RMA_SYNC_LEVEL_PROCESS);
}

REEF_INLINE void window_destruction_begin(struct reef_call *call, const MPI_Win *handle)
{
    const struct reef_mpi_window *window = call->object =
        handle ? reef_mpi_window_find(HANDLE(*handle)) : NULL;
    if (!window)
        return;
    call->handle = window->handle;
    window_collective_begin(call,
                            window->is_allocated ? OTF2_COLLECTIVE_OP_DESTROY_HANDLE_AND_DEALLOCATE
                                                 : OTF2_COLLECTIVE_OP_DESTROY_HANDLE,
                            window->id);
}

REEF_INLINE void window_destruction_end(struct reef_call *call)
{
    if (!call->object || !call->succeeded)
        return;
    reef_mpi_window_forget(call->handle, call->object_id);
    REEF_WRITE(&call->pen, REEF_RMA_WIN_DESTROY, call->object_id);
    window_collective_end(call, OTF2_RMA_SYNC_LEVEL_PROCESS);
}

struct access {
    enum reef_record record;
    OTF2_RmaAtomicType atomic_type;
    uint64_t sent;
    uint64_t received;
    const void *from;
    const void *to;
};

REEF_INLINE struct access putting(struct reef_call *call, const void *buffer, MPI_Count count,
                                  MPI_Datatype type)
{
    return (struct access){.record = REEF_RMA_PUT, .sent = bytes_of(call, count, type), .from = buffer};
}

REEF_INLINE struct access getting(struct reef_call *call, const void *buffer, MPI_Count count,
                                  MPI_Datatype type)
{
    return (struct access){.record = REEF_RMA_GET, .received = bytes_of(call, count, type), .to = buffer};
}

REEF_INLINE struct access accumulating(struct reef_call *call, const void *buffer, MPI_Count count,
                                       MPI_Datatype type)
{
    return (struct access){REEF_RMA_ATOMIC, OTF2_RMA_ATOMIC_TYPE_ACCUMULATE, bytes_of(call, count, type),
                           .from = buffer};
}

REEF_INLINE struct access fetching(struct reef_call *call, MPI_Count sendcount, MPI_Datatype sendtype,
                                   MPI_Count recvcount, MPI_Datatype recvtype, MPI_Op op)
{
    return (struct access){REEF_RMA_ATOMIC,
                           OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE,
                           op == MPI_NO_OP ? 0 : bytes_of(call, sendcount, sendtype),
                           bytes_of(call, recvcount, recvtype),
                           NULL,
                           NULL};
}

REEF_INLINE struct access swapping(struct reef_call *call, MPI_Datatype type)
{
    return (struct access){REEF_RMA_ATOMIC,
                           OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP,
                           bytes_of(call, 2, type),
                           bytes_of(call, 1, type),
                           NULL,
                           NULL};
}

REEF_INLINE struct reef_mpi_window *window_with_target(MPI_Win handle, int target)
{
    struct reef_mpi_window *window = reef_mpi_window_find(HANDLE(handle));
    return window && (target == ALL_TARGETS || (uint32_t)target < window->size) ? window : NULL;
}

REEF_INLINE uint32_t recorded_target(int target)
{
    return target == ALL_TARGETS ? REEF_NONE : (uint32_t)target;
}

REEF_INLINE void plan_access(struct reef_call *call, MPI_Win handle, int target)
{
    const struct reef_mpi_window *window = window_with_target(handle, target);
    if (planned_request(call) && window) {
        call->request->parts = REEF_REQUEST_ACCESSES_WINDOW;
        call->request->object = window->id;
    }
}

REEF_INLINE void access_begin(struct reef_call *call, MPI_Win handle, int target, struct access access)
{
    const struct reef_mpi_window *window = call->object =
        target >= 0 ? window_with_target(handle, target) : NULL;
    if (!window)
        return;
    uint64_t id = call->request ? ACCESS_ID(call->request) : (uint64_t)target;
    reef_memory_annotate(&call->pen, access.from, access.to);
    if (access.record == REEF_RMA_ATOMIC)
        REEF_WRITE(&call->pen, REEF_RMA_ATOMIC, window->id, (uint32_t)target, access.atomic_type, access.sent,
                   access.received, id);
    else
        REEF_WRITE(&call->pen, access.record, window->id, (uint32_t)target, access.sent + access.received,
                   id);
}

REEF_INLINE void access_end(struct reef_call *call, int target)
{
    if (call->object && call->succeeded)
        reef_mpi_window_access(call->object, (uint32_t)target);
}

REEF_INLINE void fence_begin(struct reef_call *call, MPI_Win handle)
{
    const struct reef_mpi_window *window = call->object = reef_mpi_window_find(HANDLE(handle));
    if (window)
        window_collective_begin(call, OTF2_COLLECTIVE_OP_BARRIER, window->id);
}

REEF_INLINE void fence_end(struct reef_call *call)
{
    if (!call->object || !call->succeeded)
        return;
    call->pen = reef_mpi_window_settle(call->object, call->thread, call->pen, REEF_NONE, REEF_SETTLE_EPOCH);
    window_collective_end(call, FULL_SYNC);
}

REEF_INLINE void lock_begin(struct reef_call *call, MPI_Win handle, int target, int type)
{
    const struct reef_mpi_window *window = window_with_target(handle, target);
    if (window)
        REEF_WRITE(&call->pen, REEF_RMA_REQUEST_LOCK, window->id, recorded_target(target), 0,
                   type == MPI_LOCK_EXCLUSIVE ? OTF2_LOCK_EXCLUSIVE : OTF2_LOCK_SHARED);
}

REEF_INLINE struct reef_mpi_window *flushed(struct reef_call *call, MPI_Win handle, int target,
                                            enum reef_settlement settlement)
{
    struct reef_mpi_window *window = call->succeeded ? window_with_target(handle, target) : NULL;
    if (window)
        call->pen =
            reef_mpi_window_settle(window, call->thread, call->pen, recorded_target(target), settlement);
    return window;
}

REEF_INLINE void unlocked(struct reef_call *call, MPI_Win handle, int target)
{
    const struct reef_mpi_window *window = flushed(call, handle, target, REEF_SETTLE_BOTH);
    if (window)
        REEF_WRITE(&call->pen, REEF_RMA_RELEASE_LOCK, window->id, recorded_target(target), 0);
}

REEF_INLINE void write_group_sync(struct reef_call *call, const struct reef_mpi_window *window,
                                  enum reef_epoch epoch, OTF2_RmaSyncLevel level)
{
    if (window->epoch_groups[epoch] != REEF_NONE)
        REEF_WRITE(&call->pen, REEF_RMA_GROUP_SYNC, level, window->id, window->epoch_groups[epoch]);
}

REEF_INLINE void epoch_opened(struct reef_call *call, MPI_Win handle, MPI_Group group, enum reef_epoch epoch)
{
    struct reef_mpi_window *window = call->succeeded ? reef_mpi_window_find(HANDLE(handle)) : NULL;
    if (!window)
        return;
    window->epoch_groups[epoch] = define_group(group);
    write_group_sync(call, window, epoch, OTF2_RMA_SYNC_LEVEL_PROCESS);
}

REEF_INLINE void epoch_closed(struct reef_call *call, MPI_Win handle, enum reef_epoch epoch)
{
    const struct reef_mpi_window *window = epoch == REEF_ACCESS
                                               ? flushed(call, handle, ALL_TARGETS, REEF_SETTLE_EPOCH)
                                               : reef_mpi_window_find(HANDLE(handle));
    if (window && call->succeeded)
        write_group_sync(call, window, epoch, FULL_SYNC);
}

// True if the poll found what it looked for.
REEF_INLINE bool polled(struct reef_call *call, const int *flag)
{
    if (call->succeeded && !*flag) {
        reef_call_poll_missed(call);
        return false;
    }
    reef_call_poll_hit(call);
    return call->succeeded;
}

#endif
