// Follows each thread's latest MPI, CUDA or NCCL call, to know at the end which ones never returned.
#ifndef REEF_LAST_CALLS_H
#define REEF_LAST_CALLS_H

#include "analyzer/pairing/routes.h"

struct reef_last_call {
    uint32_t region;     // REEF_NONE if the thread made no such call
    uint32_t mpi_region; // its latest MPI call, and when that was last heard of
    uint64_t mpi_ns;
    uint32_t site;
    uint64_t entered_ns;
    uint64_t left_ns;
    bool never_returned;
    bool is_polling; // the call is a run of unsuccessful polls, which began at `polling_ns`
    uint64_t polling_ns;

    // What it waits for.
    uint64_t *requests;
    uint32_t request_count;
    uint32_t request_room;
    bool sends;
    bool probes;
    struct reef_route send;
    struct reef_route probe;
    uint32_t nccl_comm; // or REEF_NONE
};

struct reef_last_calls {
    const struct reef_process *process;
    struct reef_last_call by_thread[]; // by their place in the process
};

struct reef_last_calls *reef_last_calls_new(const struct reef_process *process);
void reef_last_calls_free(struct reef_last_calls *calls);
void reef_last_calls_see_enter(struct reef_last_calls *calls, const struct reef_location_reader *reader,
                               const struct reef_event *event);
void reef_last_calls_see_leave(struct reef_last_calls *calls, const struct reef_location_reader *reader,
                               const struct reef_event *event);
void reef_last_call_add_request(struct reef_last_call *call, uint64_t request);

static inline struct reef_last_call *reef_last_call_of(struct reef_last_calls *calls,
                                                       const struct reef_location_reader *reader)
{
    struct reef_last_call *call = &calls->by_thread[reader->place];
    REEF_HOLD(call);
    return call;
}

static inline void reef_last_calls_see_other(struct reef_last_calls *calls,
                                             const struct reef_location_reader *reader,
                                             const struct reef_event *event)
{
    if (event->type == REEF_MPI_SEND) {
        struct reef_last_call *call = reef_last_call_of(calls, reader);
        call->sends = true;
        call->send = reef_route_of_message(reader, event);
    } else if (event->type == REEF_MPI_IRECV_REQUEST || event->type == REEF_MPI_REQUEST_TEST) {
        reef_last_call_add_request(reef_last_call_of(calls, reader), event->field[REEF_REQUEST_FIELD]);
    }
}

bool reef_is_stuck(const struct reef_trace *trace, const struct reef_process *process,
                   const struct reef_last_call *call);

#endif
