// Calls that may have waited, from when they begin until all that they depend on is known. Shared by the
// files that find holdups.
#ifndef REEF_BLOCKING_H
#define REEF_BLOCKING_H

#include "analyzer/explain/holdups.h"

// A moment on another location that a call may have waited for.
struct reef_release {
    uint64_t time_ns; // 0 for none
    uint64_t signal;
    uint32_t location;
    enum reef_mark_kind kind;
};

// The kind of a release that is a mere dependency.
#define REEF_NO_WAIT REEF_MARK_CRITICAL_PATH

static inline bool reef_ends_most_of(const struct reef_release *release, uint64_t begin_ns, uint64_t end_ns)
{
    return release->time_ns > begin_ns && end_ns - release->time_ns <= (end_ns - begin_ns) / 4;
}

enum reef_certainty {
    REEF_RELEASE_NEEDED,   // the call cannot end before it
    REEF_RELEASE_RECEIVER, // a send needs it, unless MPI buffers the message
    REEF_RELEASE_POSSIBLE, // MPI libraries differ, so it counts only if the call ended soon after it
    REEF_CERTAINTIES
};

struct reef_blocking_call {
    struct reef_blocking_call *next;
    struct reef_holdup holdup; // `end_ns` is the call's, or UINT64_MAX while it runs
    struct reef_release latest[REEF_CERTAINTIES];
    GArray *awaited; // signals; may be NULL
    uint32_t location;
    uint32_t holds;
    bool is_logged;
};

struct reef_blocking_thread {
    uint32_t call_depth; // of the outermost open call; 0 for none
    uint32_t call_count; // in the queue
    struct reef_blocking_call *first;
    struct reef_blocking_call *last;
    struct reef_blocking_call *current;
    struct reef_holdup since; // of the open call, or of the polls and probes that led up to it
    uint64_t polls;           // unsuccessful ones in a row
    bool has_probed;
    bool has_begun;
    uint32_t correlation;  // of its open launch
    uint64_t gpu_began_ns; // when the work of its open call began on an idle stream
    struct reef_party *blocking_send;
    struct reef_attendance *collective;
};

struct reef_holdups {
    struct reef_story *story;
    struct reef_blocking_thread *threads; // by location
    struct reef_blocking_call *spare_calls;
    struct reef_party *spare_parties;
    uint64_t last_signal;
    const struct reef_collective_matcher *collectives;
    GHashTable *gatherings;
    GHashTable *attendances; // of non-blocking collectives
    GHashTable *ended_threads;
    struct reef_gpu_holdups *gpus; // NULL without a GPU
};

// The thread's open call, which is not logged before it is let go. NULL if it is in none.
struct reef_blocking_call *reef_hold_call(struct reef_holdups *holdups, uint32_t location);
void reef_let_go(struct reef_holdups *holdups, struct reef_blocking_call *call);

// A release after the call's end is no reason for it.
void reef_offer_release(struct reef_blocking_call *call, enum reef_certainty certainty,
                        const struct reef_release *release);
void reef_await_signal(struct reef_blocking_call *call, uint64_t signal);

// Sends that signal, or a new one for REEF_NO_SIGNAL. Does nothing unless there are changes to estimate.
uint64_t reef_send_signal(struct reef_holdups *holdups, uint32_t location, uint64_t time_ns, uint64_t signal);

// When the call that holds the reader's event began.
static inline uint64_t reef_call_began(const struct reef_holdups *holdups,
                                       const struct reef_location_reader *reader,
                                       const struct reef_event *event)
{
    uint32_t depth = holdups->threads[reader->id].call_depth;
    return depth > 0 ? reader->stack[depth - 1].entered_ns : event->time;
}

void reef_end_blocking_send(struct reef_holdups *holdups, const struct reef_location_reader *reader,
                            const struct reef_event *event);
void reef_free_spare_parties(struct reef_holdups *holdups);

void reef_see_collective(struct reef_holdups *holdups, const struct reef_location_reader *reader,
                         const struct reef_event *event);
void reef_finish_collectives(struct reef_holdups *holdups);

struct reef_gpu_holdups *reef_gpu_holdups_new(const struct reef_trace *trace);
void reef_gpu_holdups_free(struct reef_gpu_holdups *gpus);
void reef_see_stream(struct reef_holdups *holdups, const struct reef_location_reader *reader,
                     const struct reef_event *event);
void reef_see_cuda_call(struct reef_holdups *holdups, const struct reef_location_reader *reader,
                        const struct reef_event *event);

#endif
