// Follows each thread's latest MPI, CUDA or NCCL call, to know at the end which ones never returned.
#ifndef REEF_LAST_CALLS_H
#define REEF_LAST_CALLS_H

#include "analyzer/pairing/routes.h"

struct reef_last_call {
    uint64_t left_ns;
    uint64_t mpi_ns; // when its latest MPI call was last heard of, and which that was
    uint32_t mpi_region;
    bool never_returned;
    bool is_polling; // the call is a run of unsuccessful polls, which began at `polling_ns`

    // These count only if one of the last two is set.
    uint32_t region;
    uint32_t site;
    uint64_t entered_ns;
    uint64_t polling_ns;
    uint32_t nccl_comm; // or REEF_NONE

    // What it waits for.
    uint64_t *requests;
    uint32_t request_room;
    uint32_t request_count;
    bool sends;
    bool probes;
    uint64_t send[REEF_MESSAGE_TAG + 1]; // the first fields of its record
    struct reef_route probe;
};

struct reef_last_calls {
    const struct reef_process *process;
    struct reef_last_call by_thread[]; // by their place in the process
};

struct reef_last_calls *reef_last_calls_new(const struct reef_process *process);
void reef_last_calls_free(struct reef_last_calls *calls);

// For a thread's events.
void reef_last_call_see_enter(struct reef_last_call *call, const struct reef_location_reader *reader,
                              const struct reef_event *event);
void reef_last_call_see_leave(struct reef_last_call *call, const struct reef_location_reader *reader,
                              const struct reef_event *event);
void reef_last_call_see_other(struct reef_last_call *call, const struct reef_event *event);

bool reef_is_stuck(const struct reef_trace *trace, const struct reef_process *process,
                   const struct reef_last_call *call);

#endif
