/* Events of MPI messages, requests, collectives and communicators. */
#include "communicators.h"
#include "read_events.h"
#include "report.h"

static struct walk *inside_mpi_call(struct walk *walk)
{
    check_inside_mpi_call(walk);
    return walk;
}

#define BEGIN_MPI_EVENT(record) inside_mpi_call(BEGIN_EVENT(record))

static const struct comm *resolve_mpi_comm(const struct walk *walk, OTF2_CommRef id)
{
    const struct comm *comm = resolve_own_comm(walk, id);
    if (!comm || comm->group->paradigm == OTF2_PARADIGM_MPI)
        return comm;
    report("comm-paradigm", "communicator %u does not belong to MPI", id);
    return NULL;
}

static const struct location_group *resolve_mpi_peer(const struct walk *walk, OTF2_CommRef id, uint32_t rank)
{
    const struct comm *comm = resolve_mpi_comm(walk, id);
    return comm ? resolve_peer(comm, walk->process->group, rank) : NULL;
}

static void note_send(struct walk *walk, uint32_t rank, OTF2_CommRef comm, uint32_t tag, uint64_t bytes)
{
    const struct location_group *peer = resolve_mpi_peer(walk, comm, rank);
    if (!peer)
        return;
    struct channel_name channel = {comm, walk->process->group->world_rank, peer->world_rank, tag};
    count_send(walk->counts, channel, walk->event.time, bytes);
}

static void note_receive(struct walk *walk, uint32_t rank, OTF2_CommRef comm, uint32_t tag)
{
    const struct location_group *peer = resolve_mpi_peer(walk, comm, rank);
    if (!peer)
        return;
    struct channel_name channel = {comm, peer->world_rank, walk->process->group->world_rank, tag};
    count_receive(walk->counts, channel, walk->event.time);
}

static void note_collective(struct walk *walk, OTF2_CollectiveOp operation, OTF2_CommRef id, uint32_t root)
{
    const struct comm *comm = resolve_mpi_comm(walk, id);
    if (comm)
        check_root(comm, walk->process->group, operation, root);
    walk->counts->collectives++;
}

static OTF2_CallbackCode note_request(struct walk *walk, enum action action, enum request_type type,
                                      uint64_t id)
{
    add_step(walk, (struct step){.resource = MPI_REQUEST, .action = action, .id = id, .type = type});
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_send(EVENT_PARAMETERS, uint32_t receiver, OTF2_CommRef comm, uint32_t tag,
                                 uint64_t bytes)
{
    note_send(BEGIN_MPI_EVENT("MpiSend"), receiver, comm, tag, bytes);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_recv(EVENT_PARAMETERS, uint32_t sender, OTF2_CommRef comm, uint32_t tag,
                                 G_GNUC_UNUSED uint64_t bytes)
{
    note_receive(BEGIN_MPI_EVENT("MpiRecv"), sender, comm, tag);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_isend(EVENT_PARAMETERS, uint32_t receiver, OTF2_CommRef comm, uint32_t tag,
                                  uint64_t bytes, uint64_t request)
{
    struct walk *walk = BEGIN_MPI_EVENT("MpiIsend");
    note_send(walk, receiver, comm, tag, bytes);
    return note_request(walk, START, SEND_REQUEST, request);
}

static OTF2_CallbackCode on_isend_complete(EVENT_PARAMETERS, uint64_t request)
{
    return note_request(BEGIN_MPI_EVENT("MpiIsendComplete"), FINISH, SEND_REQUEST, request);
}

static OTF2_CallbackCode on_irecv_request(EVENT_PARAMETERS, uint64_t request)
{
    return note_request(BEGIN_MPI_EVENT("MpiIrecvRequest"), START, RECEIVE_REQUEST, request);
}

static OTF2_CallbackCode on_irecv(EVENT_PARAMETERS, uint32_t sender, OTF2_CommRef comm, uint32_t tag,
                                  G_GNUC_UNUSED uint64_t bytes, uint64_t request)
{
    struct walk *walk = BEGIN_MPI_EVENT("MpiIrecv");
    note_receive(walk, sender, comm, tag);
    return note_request(walk, FINISH, RECEIVE_REQUEST, request);
}

static OTF2_CallbackCode on_request_test(EVENT_PARAMETERS, uint64_t request)
{
    return note_request(BEGIN_MPI_EVENT("MpiRequestTest"), USE, ANY_REQUEST, request);
}

static OTF2_CallbackCode on_request_cancelled(EVENT_PARAMETERS, uint64_t request)
{
    return note_request(BEGIN_MPI_EVENT("MpiRequestCancelled"), FINISH, ANY_REQUEST, request);
}

static OTF2_CallbackCode on_collective_begin(EVENT_PARAMETERS)
{
    struct frame *frame = innermost_frame(BEGIN_MPI_EVENT("MpiCollectiveBegin"));
    if (frame->in_mpi_collective)
        report("collective-pairing", "the previous collective has not ended");
    frame->in_mpi_collective = true;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_collective_end(EVENT_PARAMETERS, OTF2_CollectiveOp operation, OTF2_CommRef comm,
                                           uint32_t root, G_GNUC_UNUSED uint64_t sent,
                                           G_GNUC_UNUSED uint64_t received)
{
    struct walk *walk = BEGIN_MPI_EVENT("MpiCollectiveEnd");
    struct frame *frame = innermost_frame(walk);
    if (!frame->in_mpi_collective)
        report("collective-pairing", "no collective began in this call");
    frame->in_mpi_collective = false;
    note_collective(walk, operation, comm, root);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_collective_request(EVENT_PARAMETERS, uint64_t request)
{
    return note_request(BEGIN_MPI_EVENT("NonBlockingCollectiveRequest"), START, COLLECTIVE_REQUEST, request);
}

static OTF2_CallbackCode on_collective_complete(EVENT_PARAMETERS, OTF2_CollectiveOp operation,
                                                OTF2_CommRef comm, uint32_t root, G_GNUC_UNUSED uint64_t sent,
                                                G_GNUC_UNUSED uint64_t received, uint64_t request)
{
    struct walk *walk = BEGIN_MPI_EVENT("NonBlockingCollectiveComplete");
    note_collective(walk, operation, comm, root);
    return note_request(walk, FINISH, COLLECTIVE_REQUEST, request);
}

static OTF2_CallbackCode note_comm_lifetime(struct walk *walk, enum action action, OTF2_CommRef id)
{
    const struct comm *comm = resolve_own_comm(walk, id);
    if (!comm)
        return OTF2_CALLBACK_SUCCESS;
    if (comm->group->paradigm == OTF2_PARADIGM_MPI)
        check_inside_mpi_call(walk);
    if (!comm->has_lifetime_events)
        report("comm-flag", "communicator %u is not flagged CREATE_DESTROY_EVENTS", id);
    add_step(walk, (struct step){.resource = COMM_HANDLE, .action = action, .id = id});
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_comm_create(EVENT_PARAMETERS, OTF2_CommRef comm)
{
    return note_comm_lifetime(BEGIN_EVENT("CommCreate"), START, comm);
}

static OTF2_CallbackCode on_comm_destroy(EVENT_PARAMETERS, OTF2_CommRef comm)
{
    return note_comm_lifetime(BEGIN_EVENT("CommDestroy"), FINISH, comm);
}

void set_mpi_event_callbacks(OTF2_EvtReaderCallbacks *callbacks)
{
    OTF2_EvtReaderCallbacks_SetMpiSendCallback(callbacks, on_send);
    OTF2_EvtReaderCallbacks_SetMpiRecvCallback(callbacks, on_recv);
    OTF2_EvtReaderCallbacks_SetMpiIsendCallback(callbacks, on_isend);
    OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(callbacks, on_isend_complete);
    OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(callbacks, on_irecv_request);
    OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(callbacks, on_irecv);
    OTF2_EvtReaderCallbacks_SetMpiRequestTestCallback(callbacks, on_request_test);
    OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(callbacks, on_request_cancelled);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveBeginCallback(callbacks, on_collective_begin);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(callbacks, on_collective_end);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(callbacks, on_collective_request);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(callbacks, on_collective_complete);
    OTF2_EvtReaderCallbacks_SetCommCreateCallback(callbacks, on_comm_create);
    OTF2_EvtReaderCallbacks_SetCommDestroyCallback(callbacks, on_comm_destroy);
}
