#include "analyzer/pairing/last_calls.h"

#include "analyzer/spans.h"

// A polling loop is still going if it polled this shortly before the process's last sign of life.
#define POLL_PATIENCE_NS 2000000000ULL

struct reef_last_calls *reef_last_calls_new(const struct reef_process *process)
{
    struct reef_last_calls *calls =
        g_malloc0(sizeof *calls + process->location_count * sizeof *calls->by_thread);
    calls->process = process;
    for (uint32_t i = 0; i < process->location_count; i++)
        calls->by_thread[i].mpi_region = REEF_NONE;
    return calls;
}

void reef_last_calls_free(struct reef_last_calls *calls)
{
    for (uint32_t i = 0; i < calls->process->location_count; i++)
        g_free(calls->by_thread[i].requests);
    g_free(calls);
}

// `depth` counts the regions around it. The CUDA calls that MPI and NCCL make are part of their own.
REEF_INLINE bool is_followed(const struct reef_location_reader *reader, const struct reef_event *event,
                             uint32_t depth)
{
    enum reef_family family = event->family;
    if (G_LIKELY(family == REEF_FAMILY_MPI))
        return true;
    if (family != REEF_FAMILY_CUDA_CALL)
        return family == REEF_FAMILY_NCCL;
    enum reef_family around = depth > 0 ? reader->stack[depth - 1].family : REEF_FAMILY_UNKNOWN;
    return around != REEF_FAMILY_MPI && around != REEF_FAMILY_NCCL;
}

// For a call that may be the one that its thread is stuck in.
REEF_APART void describe(struct reef_last_call *call, const struct reef_location_reader *reader,
                         const struct reef_event *leave)
{
    if (!call->never_returned) { // else that was within this one
        call->region = reader->left->region;
        call->site = reader->left->site;
        call->entered_ns = reader->left->entered_ns;
    }
    bool polls = reef_event_attribute(leave, REEF_ATTRIBUTE_CALLS, 0) > 0;
    if (polls && !call->is_polling)
        call->polling_ns = call->entered_ns;
    call->is_polling = polls;
    call->never_returned = reader->finishing;
    if (leave->family != REEF_FAMILY_MPI)
        return;
    call->mpi_region = call->region;
    call->mpi_ns = call->never_returned ? call->entered_ns : leave->time;
    if (reef_event_has(leave, REEF_ATTRIBUTE_COMM)) {
        call->probes = true;
        call->probe = reef_route_wanted(reader, leave);
    }
}

REEF_INLINE_ACROSS void reef_last_call_see_leave(struct reef_last_call *call,
                                                 const struct reef_location_reader *reader,
                                                 const struct reef_event *event)
{
    if (!is_followed(reader, event, reader->depth))
        return;
    call->left_ns = event->time;
    if (G_UNLIKELY(event->attribute_count > 0 || reader->finishing)) {
        describe(call, reader, event);
        return;
    }
    call->is_polling = false;
    if (event->family == REEF_FAMILY_MPI) {
        call->mpi_ns = event->time;
        call->mpi_region = (uint32_t)event->field[REEF_REGION_FIELD];
    }
}

REEF_INLINE_ACROSS void reef_last_call_see_enter(struct reef_last_call *call,
                                                 const struct reef_location_reader *reader,
                                                 const struct reef_event *event)
{
    if (!is_followed(reader, event, reader->depth - 1))
        return;
    call->sends = call->probes = false;
    call->request_count = 0;
    if (event->family == REEF_FAMILY_NCCL)
        call->nccl_comm = (uint32_t)reef_event_attribute(event, REEF_ATTRIBUTE_COMM, REEF_NONE);
}

REEF_INLINE_ACROSS void reef_last_call_see_other(struct reef_last_call *call, const struct reef_event *event)
{
    if (event->type == REEF_MPI_SEND) {
        call->sends = true;
        for (size_t i = 0; i < G_N_ELEMENTS(call->send); i++)
            call->send[i] = event->field[i];
    } else if (event->type == REEF_MPI_IRECV_REQUEST || event->type == REEF_MPI_REQUEST_TEST) {
        if (G_UNLIKELY(call->request_count == call->request_room))
            call->requests =
                g_renew(uint64_t, call->requests, call->request_room = 2 * call->request_room + 8);
        call->requests[call->request_count++] = event->field[REEF_REQUEST_FIELD];
    }
}

bool reef_is_stuck(const struct reef_trace *trace, const struct reef_process *process,
                   const struct reef_last_call *call)
{
    if ((!call->never_returned && !call->is_polling) ||
        strcmp(reef_region_at(trace, call->region)->name, "MPI_Abort") == 0)
        return false;
    // At an exit, a thread of some library may well be inside CUDA.
    if (process->ending == REEF_ENDED_WELL && reef_region_at(trace, call->region)->family != REEF_FAMILY_MPI)
        return false;
    bool was_stopped = process->ending >= REEF_ENDED_BY_SIGNAL;
    return call->never_returned || (was_stopped && process->end_ns - call->left_ns < POLL_PATIENCE_NS);
}
