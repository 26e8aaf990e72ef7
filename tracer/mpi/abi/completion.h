// The second half of a request's life: the Wait and Test families, cancelling and freeing.
#ifndef REEF_MPI_COMPLETION_H
#define REEF_MPI_COMPLETION_H

#include "tracer/mpi/abi/point_to_point.h"

// Matching ids of one-sided operations with a request, apart from the ranks that serve the others.
#define ACCESS_ID(request) ((uint64_t)1 << 32 | (request)->id)

// MPI overwrites the handles of what it completes.
REEF_INLINE void remember_requests(struct reef_call *call, int length, const MPI_Request *handles)
{
    MPI_Request *copies = handles && length > 0 ? reef_scratch(&reef_call_caches(call)->handles,
                                                               (size_t)length * sizeof(MPI_Request))
                                                : NULL;
    call->object = copies;
    call->length = copies ? length : 0;
    for (int i = 0; i < call->length; i++) {
        copies[i] = handles[i];
        __asm__(""); // keeps the compiler from calling memcpy for a handle or two
    }
}

REEF_INLINE MPI_Status *statuses_for(struct reef_call *call, MPI_Status *statuses)
{
    if (statuses != MPI_STATUSES_IGNORE || call->length == 0)
        return statuses;
    MPI_Status *ours = reef_scratch(&reef_call_caches(call)->statuses, (size_t)call->length * sizeof *ours);
    if (!ours)
        call->length = 0;
    return ours ? ours : statuses;
}

// The id under which a request would keep a wait from returning, or REEF_NONE.
REEF_INLINE uint32_t awaited_id(MPI_Request handle, const void *variable)
{
    if (handle == MPI_REQUEST_NULL || finished_at_once(handle))
        return REEF_NONE;
    const struct reef_request *request = reef_request_find(HANDLE(handle), variable, REEF_REQUEST_PEEK);
    if (!request || !request->is_active)
        return REEF_NONE;
    if (request->parts & REEF_REQUEST_RECEIVES)
        return reef_request_receive_id(request);
    return request->parts & (REEF_REQUEST_SENDS | REEF_REQUEST_COLLECTIVE) ? request->id : REEF_NONE;
}

// While a wait blocks, the trace shows its requests as tested.
REEF_INLINE void wait_begin(struct reef_call *call, int length, const MPI_Request *handles)
{
    remember_requests(call, length, handles);
    reef_call_keep_so_far(call);
    for (int i = 0; i < call->length && reef_pen_has_room(&call->pen, REEF_BLOCK_MARGIN); i++) {
        uint32_t id = awaited_id(handles[i], &handles[i]);
        if (id != REEF_NONE)
            reef_pen_short_record(&call->pen, REEF_MPI_REQUEST_TEST, id);
    }
}

static __attribute__((noinline)) struct reef_pen
write_rare_completion(struct reef_pen pen, const struct reef_request *request, uint64_t bytes, bool worked)
{
    if (request->parts & REEF_REQUEST_COLLECTIVE) {
        if (request->made_comm != REEF_NONE)
            REEF_WRITE(&pen, REEF_COMM_CREATE, request->made_comm);
        annotate_collective(&pen, &request->collective, request->from, request->to);
        reef_write_collective(&pen, REEF_COLLECTIVE_COMPLETE, &request->collective, request->id);
    } else if (request->parts & REEF_REQUEST_ACCESSES_WINDOW) {
        REEF_WRITE(&pen, REEF_RMA_COMPLETE_NON_BLOCKING, request->object, ACCESS_ID(request));
    } else if (worked) {
        REEF_WRITE(&pen, REEF_IO_OPERATION_COMPLETE, request->object, bytes, request->id);
    } else {
        REEF_WRITE(&pen, REEF_IO_OPERATION_CANCELLED, request->object, request->id);
    }
    return pen;
}

REEF_INLINE void write_received(struct reef_call *call, const struct reef_request *request,
                                const MPI_Status *status)
{
    struct reef_envelope envelope = envelope_of(status, request->source.comm);
    uint64_t bytes = status_bytes(status);
    if (REEF_UNLIKELY(request->has_planned_size)) {
        bool status_fits = (request->source.peer == REEF_NONE || request->source.peer == envelope.peer) &&
                           (request->source.tag == REEF_NONE || request->source.tag == envelope.tag);
        envelope.peer = request->source.peer == REEF_NONE ? envelope.peer : request->source.peer;
        envelope.tag = request->source.tag == REEF_NONE ? envelope.tag : request->source.tag;
        bytes = status_fits && bytes > 0 && bytes <= request->planned_bytes ? bytes : request->planned_bytes;
    }
    write_receive(call, REEF_MPI_IRECV, envelope, bytes, reef_request_receive_id(request), request->to);
}

REEF_INLINE void write_completion(struct reef_call *call, const struct reef_request *request,
                                  const MPI_Status *status, bool worked)
{
    worked &= !(request->is_cancelling && status_is_cancelled(status));
    reef_thread_continue(call->thread, &call->pen);
    if (request->parts & REEF_REQUEST_SENDS)
        reef_pen_short_record(&call->pen, worked ? REEF_MPI_ISEND_COMPLETE : REEF_MPI_REQUEST_CANCELLED,
                              request->id);
    if ((request->parts & REEF_REQUEST_RECEIVES) && worked)
        write_received(call, request, status);
    else if (request->parts & REEF_REQUEST_RECEIVES)
        reef_pen_short_record(&call->pen, REEF_MPI_REQUEST_CANCELLED, reef_request_receive_id(request));
    if (REEF_UNLIKELY(request->parts & ~(REEF_REQUEST_SENDS | REEF_REQUEST_RECEIVES)))
        call->pen = write_rare_completion(call->pen, request, status_bytes(status), worked);
}

REEF_INLINE void complete(struct reef_call *call, const MPI_Request *handles, int index,
                          const MPI_Status *status, int error)
{
    const MPI_Request *copies = call->object;
    if ((unsigned)index >= (unsigned)call->length || copies[index] == MPI_REQUEST_NULL)
        return;
    bool worked = took_effect(error);
    // After an error, only a cleared handle shows that a request is over. Even a persistent one may be gone.
    bool is_gone = error != MPI_SUCCESS && handles[index] == MPI_REQUEST_NULL;
    if (!worked && !is_gone)
        return;
    struct reef_request *request =
        reef_request_find(HANDLE(copies[index]), &handles[index],
                          is_gone ? REEF_REQUEST_TAKE : REEF_REQUEST_TAKE_UNLESS_PERSISTENT);
    if (!request)
        return;
    if (request->is_active)
        write_completion(call, request, status, worked);
    request->is_active = false;
    if (!request->is_persistent || is_gone)
        reef_request_release(request);
}

// `index` is NULL for the calls that take a single request.
REEF_INLINE void one_completed(struct reef_call *call, const MPI_Request *handles, const int *index,
                               const MPI_Status *status)
{
    complete(call, handles, index ? *index : 0, status, call->result);
}

REEF_INLINE bool has_errors_in_statuses(const struct reef_call *call)
{
    return REEF_UNLIKELY(call->result != MPI_SUCCESS) && is_of_class(call->result, MPI_ERR_IN_STATUS);
}

REEF_INLINE void all_completed(struct reef_call *call, const MPI_Request *handles, const MPI_Status *statuses)
{
    bool ask_each = has_errors_in_statuses(call);
    for (int i = 0; i < call->length && (ask_each || call->succeeded); i++)
        complete(call, handles, i, &statuses[i],
                 ask_each ? STATUS_FIELD(&statuses[i], MPI_ERROR) : MPI_SUCCESS);
}

REEF_INLINE void some_completed(struct reef_call *call, const MPI_Request *handles, const int *outcount,
                                const int *indices, const MPI_Status *statuses)
{
    bool ask_each = has_errors_in_statuses(call);
    for (int i = 0; (ask_each || call->succeeded) && i < call->length && i < *outcount; i++)
        complete(call, handles, indices[i], &statuses[i],
                 ask_each ? STATUS_FIELD(&statuses[i], MPI_ERROR) : MPI_SUCCESS);
}

REEF_INLINE void note_polled(struct reef_call *call, struct reef_poll_run *run, const MPI_Request *handle)
{
    uint32_t id = awaited_id(*handle, handle);
    if (id != REEF_NONE)
        reef_poll_run_note_request(run, call->thread, id);
}

REEF_INLINE bool any_was_open(const struct reef_call *call)
{
    const MPI_Request *copies = call->object;
    for (int i = 0; i < call->length; i++)
        if (copies[i] != MPI_REQUEST_NULL)
            return true;
    return false;
}

// True if the test completed something or failed. `which` is MPI_UNDEFINED where no request was active.
REEF_INLINE bool tested(struct reef_call *call, const MPI_Request *handles, const int *flag, const int *which)
{
    if (call->result != MPI_SUCCESS || (*flag && (which ? *which != MPI_UNDEFINED : any_was_open(call)))) {
        reef_call_poll_hit(call);
        return true;
    }
    struct reef_poll_run *run = reef_call_poll_missed(call);
    for (int i = 0; REEF_UNLIKELY(run) && i < call->length && run->request_count < REEF_POLL_TARGETS; i++)
        note_polled(call, run, &handles[i]);
    return false;
}

// For polls that complete nothing.
REEF_INLINE void looked_at(struct reef_call *call, MPI_Request handle, const int *flag)
{
    struct reef_poll_run *run = NULL;
    if (!call->succeeded || *flag)
        reef_call_poll_hit(call);
    else if ((run = reef_call_poll_missed(call)))
        note_polled(call, run, &handle);
}

REEF_INLINE void cancel_asked(struct reef_call *call, const MPI_Request *handle)
{
    struct reef_request *request =
        call->succeeded ? reef_request_find(HANDLE(*handle), handle, REEF_REQUEST_PEEK) : NULL;
    if (request)
        request->is_cancelling = true;
}

// This is the last that is seen of the request, so ask now how far it has come.
REEF_INLINE void free_request(struct reef_call *call, const MPI_Request *handle)
{
    struct reef_request *request =
        handle ? reef_request_find(HANDLE(*handle), handle, REEF_REQUEST_TAKE) : NULL;
    if (!request)
        return;
    MPI_Status status = {0};
    int is_finished = false;
    bool receives = request->parts & REEF_REQUEST_RECEIVES;
    if (request->is_active && (receives || request->is_cancelling))
        mpi.Request_get_status(*handle, &is_finished, &status);
    if (request->is_active) {
        reef_count_loss(REEF_LOSS_RECEIVE_FREED, receives && !is_finished && !request->is_cancelling);
        write_completion(call, request, &status, is_finished || !receives);
        call->entered_fill = reef_pen_fill(&call->pen);
    }
    reef_request_release(request);
}

#endif
