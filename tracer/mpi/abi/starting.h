// The first half of a request's life: planning it, starting it, and tying it to its handle.
#ifndef REEF_MPI_STARTING_H
#define REEF_MPI_STARTING_H

#include "tracer/mpi/abi/library.h"
#include "tracer/mpi/unrecorded.h"

// Even a request with nothing to record gets an entry, or its completion would take another's.
REEF_INLINE struct reef_request *planned_request(struct reef_call *call)
{
    if (!call->request && REEF_UNLIKELY(!(call->request = reef_request_new())))
        reef_count_loss(REEF_LOSS_REQUEST_UNTRACKED, 1);
    return call->request;
}

// A buffer that this rank does not use may be any pointer.
REEF_INLINE void annotate_collective(struct reef_pen *pen, const struct reef_collective *collective,
                                     const void *from, const void *to)
{
    reef_memory_annotate(pen,
                         !collective->sent      ? NULL
                         : from == MPI_IN_PLACE ? to
                                                : from,
                         !collective->received ? NULL
                         : to == MPI_IN_PLACE  ? from
                                               : to);
}

REEF_INLINE void write_start(struct reef_call *call, const struct reef_request *request)
{
    if (request->parts & REEF_REQUEST_SENDS) {
        reef_memory_annotate(&call->pen, request->from, NULL);
        reef_write_message(&call->pen, REEF_MPI_ISEND, request->destination, request->sent_bytes,
                           request->id);
    }
    if (request->parts & REEF_REQUEST_RECEIVES)
        reef_write_receive_request(&call->pen, request->source, reef_request_receive_id(request));
    if (request->parts & REEF_REQUEST_COLLECTIVE) {
        reef_write_pending_collective(&call->pen, &request->collective);
        REEF_WRITE(&call->pen, REEF_COLLECTIVE_REQUEST, request->id);
    }
}

REEF_INLINE void start_planned(struct reef_call *call)
{
    if (call->request)
        write_start(call, call->request);
}

REEF_INLINE void count_if_left_out(struct reef_call *call, const struct reef_request *request)
{
    if (reef_call_is_left_out(call) && (request->parts & REEF_REQUEST_SENDS))
        reef_unrecorded_count(call->thread, request->destination, true);
}

REEF_INLINE bool tie_to_handle(struct reef_call *call, const MPI_Request *handle)
{
    if (!call->request)
        return false;
    if (!call->succeeded) {
        reef_request_release(call->request);
        return false;
    }
    if (call->collective.sent | call->collective.received)
        call->request->collective = call->collective;
    reef_request_link(call->request, HANDLE(*handle), handle);
    return true;
}

REEF_INLINE void request_started(struct reef_call *call, const MPI_Request *handle)
{
    if (tie_to_handle(call, handle))
        count_if_left_out(call, call->request);
}

REEF_INLINE void request_made_persistent(struct reef_call *call, const MPI_Request *handle)
{
    if (call->request) {
        call->request->is_persistent = true;
        call->request->is_active = false;
    }
    tie_to_handle(call, handle);
}

REEF_INLINE struct reef_request *idle_persistent(const MPI_Request *handle)
{
    struct reef_request *request = reef_request_find(HANDLE(*handle), handle, REEF_REQUEST_PEEK);
    return request && request->is_persistent && !request->is_active ? request : NULL;
}

REEF_INLINE void start_persistent(struct reef_call *call, int length, const MPI_Request *handles)
{
    for (int i = 0; handles && i < length; i++) {
        const struct reef_request *request = idle_persistent(&handles[i]);
        if (!reef_pen_has_room(&call->pen, REEF_BLOCK_MARGIN)) {
            reef_thread_continue(call->thread, &call->pen);
            call->entered_fill = reef_pen_fill(&call->pen);
        }
        if (request)
            write_start(call, request);
    }
}

REEF_INLINE void persistent_started(struct reef_call *call, int length, const MPI_Request *handles)
{
    for (int i = 0; call->succeeded && i < length; i++) {
        struct reef_request *request = idle_persistent(&handles[i]);
        if (request) {
            request->is_active = true;
            request->is_cancelling = false;
            count_if_left_out(call, request);
        }
    }
}

#endif
