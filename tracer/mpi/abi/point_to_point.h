// Sends, receives and probes.
#ifndef REEF_MPI_POINT_TO_POINT_H
#define REEF_MPI_POINT_TO_POINT_H

#include "tracer/mpi/abi/starting.h"

// False where no message can result: MPI_PROC_NULL, an invalid peer, or an unknown communicator.
REEF_INLINE bool address(struct reef_call *call, int peer, int tag, MPI_Comm handle,
                         struct reef_envelope *envelope)
{
    const struct reef_mpi_comm *comm = comm_of(call, handle);
    if (!comm || ((uint32_t)peer >= comm->peers && peer != MPI_ANY_SOURCE))
        return false;
    *envelope = (struct reef_envelope){peer == MPI_ANY_SOURCE ? REEF_NONE : (uint32_t)peer, comm->id,
                                       tag == MPI_ANY_TAG ? REEF_NONE : (uint32_t)tag};
    return true;
}

REEF_INLINE struct reef_envelope envelope_of(const MPI_Status *status, uint32_t comm)
{
    return (struct reef_envelope){(uint32_t)STATUS_FIELD(status, MPI_SOURCE), comm,
                                  (uint32_t)STATUS_FIELD(status, MPI_TAG)};
}

REEF_INLINE void write_receive(struct reef_call *call, enum reef_record type, struct reef_envelope envelope,
                               uint64_t bytes, uint32_t request, const void *buffer)
{
    reef_memory_annotate(&call->pen, NULL, buffer);
    reef_write_message(&call->pen, type, envelope, bytes, request);
    if (reef_call_is_left_out(call))
        reef_unrecorded_count(call->thread, envelope, false);
}

REEF_INLINE void send_begin(struct reef_call *call, const void *buffer, MPI_Count count, MPI_Datatype type,
                            int dest, int tag, MPI_Comm comm)
{
    call->is_sending = address(call, dest, tag, comm, &call->sent);
    if (!call->is_sending)
        return;
    reef_memory_annotate(&call->pen, buffer, NULL);
    reef_write_message(&call->pen, REEF_MPI_SEND, call->sent, bytes_of(call, count, type), 0);
}

REEF_INLINE void send_end(struct reef_call *call)
{
    if (reef_call_is_left_out(call) && call->is_sending && call->succeeded)
        reef_unrecorded_count(call->thread, call->sent, true);
}

// While a receive or probe blocks, the trace shows it as a posted receive.
REEF_INLINE MPI_Status *receive_begin(struct reef_call *call, int source, int tag, MPI_Comm comm,
                                      MPI_Status *status)
{
    struct reef_envelope wanted;
    reef_call_keep_so_far(call);
    call->is_receiving = address(call, source, tag, comm, &wanted);
    if (call->is_receiving) {
        call->object_id = wanted.comm;
        reef_write_receive_request(&call->pen, wanted, reef_call_own_request_id(call));
    }
    return status_for(call, status);
}

REEF_INLINE void probe_end(struct reef_call *call)
{
    if (call->is_receiving && REEF_UNLIKELY(!call->taken_back))
        reef_pen_short_record(&call->pen, REEF_MPI_REQUEST_CANCELLED, reef_call_own_request_id(call));
}

REEF_INLINE void receive_end(struct reef_call *call, const void *buffer, const MPI_Status *status)
{
    if (!call->succeeded)
        probe_end(call);
    else if (call->is_receiving)
        write_receive(call, call->taken_back ? REEF_MPI_RECV : REEF_MPI_IRECV,
                      envelope_of(status, call->object_id), status_bytes(status),
                      reef_call_own_request_id(call), buffer);
}

REEF_INLINE void plan_send(struct reef_call *call, const void *buffer, MPI_Count count, MPI_Datatype type,
                           int dest, int tag, MPI_Comm comm)
{
    struct reef_request *request = planned_request(call);
    if (request && address(call, dest, tag, comm, &request->destination)) {
        request->parts |= REEF_REQUEST_SENDS;
        request->from = buffer;
        request->sent_bytes = bytes_of(call, count, type);
    }
}

REEF_INLINE void plan_receive(struct reef_call *call, const void *buffer, int source, int tag, MPI_Comm comm)
{
    struct reef_request *request = planned_request(call);
    if (request && address(call, source, tag, comm, &request->source)) {
        request->parts |= REEF_REQUEST_RECEIVES;
        request->to = buffer;
    }
}

// For the newer kinds of receive, whose status the libraries do not all fill in.
REEF_INLINE void plan_sized_receive(struct reef_call *call, const void *buffer, MPI_Count count,
                                    MPI_Datatype type, int source, int tag, MPI_Comm comm)
{
    bool has_wildcard = source == MPI_ANY_SOURCE || (tag == MPI_ANY_TAG && source != MPI_PROC_NULL);
    if (has_wildcard && !NAMES_SENDER_OF_EXCHANGE) {
        reef_count_loss(REEF_LOSS_MESSAGES_UNCOUNTED, 1);
        return;
    }
    plan_receive(call, buffer, source, tag, comm);
    if (call->request && (call->request->parts & REEF_REQUEST_RECEIVES)) {
        call->request->has_planned_size = true;
        call->request->planned_bytes = bytes_of(call, count, type);
    }
}

// True if the probe found a message.
REEF_INLINE bool probed(struct reef_call *call, int source, int tag, MPI_Comm comm, const int *flag)
{
    if (!call->succeeded || *flag) {
        reef_call_poll_hit(call);
        return call->succeeded;
    }
    struct reef_envelope wanted;
    struct reef_poll_run *run = reef_call_poll_missed(call);
    if (run && address(call, source, tag, comm, &wanted))
        reef_poll_run_note_probe(run, call->thread, wanted);
    return false;
}

// A matched probe takes its message out of the queue, so that is where the receive is posted.
REEF_INLINE void message_matched(struct reef_call *call, MPI_Comm comm, const MPI_Message *message,
                                 const MPI_Status *status)
{
    if (!call->succeeded || *message == MPI_MESSAGE_NO_PROC)
        return;
    plan_receive(call, NULL, STATUS_FIELD(status, MPI_SOURCE), STATUS_FIELD(status, MPI_TAG), comm);
    start_planned(call);
    if (call->request)
        reef_request_link(call->request, HANDLE(*message), message);
}

REEF_INLINE void matched_receive_begin(struct reef_call *call, const void *buffer, const MPI_Message *message)
{
    call->request = message ? reef_request_find(HANDLE(*message), message, REEF_REQUEST_TAKE) : NULL;
    call->handle = call->request ? HANDLE(*message) : 0;
    if (planned_request(call))
        call->request->to = buffer;
}

// A receive that is refused leaves its message matched, for the program to try again.
REEF_INLINE void keep_unreceived(struct reef_call *call, const MPI_Message *message)
{
    if (!call->succeeded && call->handle && call->handle == HANDLE(*message)) {
        reef_request_link(call->request, call->handle, message);
        call->request = NULL;
    }
}

REEF_INLINE void matched_receive_end(struct reef_call *call, const MPI_Status *status)
{
    struct reef_request *request = call->request;
    if (request && (request->parts & REEF_REQUEST_RECEIVES) && call->succeeded)
        write_receive(call, REEF_MPI_IRECV, request->source, status_bytes(status), request->id, request->to);
    else if (request && (request->parts & REEF_REQUEST_RECEIVES))
        reef_pen_short_record(&call->pen, REEF_MPI_REQUEST_CANCELLED, request->id);
    if (request)
        reef_request_release(request);
}

#endif
