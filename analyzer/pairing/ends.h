// Follows one process's sends and receives from their posting to their completion, and releases them in the
// order in which MPI matches them: that of their posting, for each route.
#ifndef REEF_ENDS_H
#define REEF_ENDS_H

#include "analyzer/pairing/routes.h"

// One end of a message. The observer's own type begins with it.
struct reef_end {
    struct reef_end *next; // the observer's to use, once it is released
    struct reef_end *previous;
    struct reef_route route; // of a receive that is not complete: what it asks for
    uint64_t time_ns;        // of its send or receive record
    uint64_t request;
    uint64_t unrecorded; // 0, or it stands for so many that passed while recording was paused
    uint8_t queue;
    bool sends;
    bool has_request;
    bool is_complete;
    bool is_void;      // cancelled, or a receive that was never seen to arrive
    bool is_uncertain; // earlier ones may be missing, so it cannot be paired
};

struct reef_end_observer {
    size_t size; // of its type of end
    // For a send's record, a receive's request, or the record of a receive that had none. A blocking send
    // stays open if this returns true, until reef_complete_end.
    bool (*post)(void *context, struct reef_end *end, const struct reef_location_reader *reader,
                 const struct reef_event *event);
    // For the event that completes it, if one does.
    void (*complete)(void *context, struct reef_end *end, const struct reef_location_reader *reader,
                     const struct reef_event *event);
    // Comes once for each end, and is all that comes for unrecorded ones. Give it to reef_recycle_end.
    void (*release)(void *context, struct reef_end *end);
};

struct reef_ends;

// The observer must outlive it. The events go to reef_ends_see, in end_steps.h.
struct reef_ends *reef_ends_new(const struct reef_trace *trace, uint32_t process,
                                const struct reef_end_observer *observer, void *context);
void reef_ends_free(struct reef_ends *ends);

void reef_recycle_end(struct reef_ends *ends, struct reef_end *end);

// Releases all that are open.
void reef_ends_give_up(struct reef_ends *ends);

// Whether the process's ends are uncertain by now.
bool reef_ends_are_uncertain(const struct reef_ends *ends);

// Appends the routes of the receives that are posted and not complete.
void reef_list_posted_receives(const struct reef_ends *ends, GArray *routes);

#endif
