// Keeps one process's operations well-formed across the holes that pauses, limits and damage leave:
// nothing ends that did not begin, and no id is in use twice. A whole trace passes through unchanged.
#ifndef REEF_OTF2_MEND_H
#define REEF_OTF2_MEND_H

#include "archive/keyed.h"
#include "archive/location_reader.h"
#include "viz-export/export.h"

struct reef_mender;

struct reef_mender *reef_mender_new(const struct reef_trace *trace, reef_event_sink *sink, void *context);
void reef_mender_free(struct reef_mender *mender);

// A reef_event_sink, with the mender as its context, for the process's events in time order, less those that
// lack their call.
void reef_mender_pass(void *context, uint32_t location, struct reef_event *event);

// MPI's records must lie within an MPI call, which a region that has lost its definition is not.
static inline bool reef_lacks_its_call(const struct reef_location_reader *reader,
                                       const struct reef_event *event)
{
    if (reader->depth == 0 || reader->stack[reader->depth - 1].region != reader->trace->lost_region)
        return false;
    bool is_of_thread = event->type >= REEF_THREAD_CREATE && event->type <= REEF_THREAD_END;
    return event->type >= REEF_MPI_SEND && !is_of_thread && !reader->location->is_gpu;
}

enum reef_step {
    REEF_NO_STEP,
    REEF_FIRST_STEP,
    REEF_SHARED_FIRST_STEP, // others with its key may begin too, and end together
    REEF_LAST_STEP,
};

// Whether the event begins or ends an operation that makes no sense without its end, and that one's key
// within the process.
enum reef_step reef_step_of(const struct reef_event *event, struct reef_key *key);

#endif
