// One process's calls that may have waited, from when its journal first mentions them until all that they
// depend on is known. Then each becomes a holdup.
#ifndef REEF_BLOCKING_H
#define REEF_BLOCKING_H

#include "analyzer/explain/release.h"

enum reef_certainty {
    REEF_RELEASE_NEEDED,   // the call cannot end before it
    REEF_RELEASE_RECEIVER, // a send needs it, unless MPI buffers the message
    REEF_RELEASE_POSSIBLE, // MPI libraries differ, so it counts only if the call ended soon after it
    REEF_CERTAINTIES
};

struct reef_blocking_call {
    struct reef_release latest[REEF_CERTAINTIES];
    struct reef_holdup holdup; // `end_ns` is the call's
    GArray *awaited;           // signals; may be NULL
    uint32_t location;
    int32_t holds; // its mentions that are not yet settled, once it has ended
};

struct reef_blocking_thread {
    struct reef_blocking_call *ring; // by number; NULL until it is needed
    uint64_t mask;
    uint64_t logged;
    uint64_t ended;
    uint64_t last_ns;
};

struct reef_blocking {
    struct reef_story *story;
    const struct reef_process *process;
    uint64_t holdup_count;
    struct reef_blocking_thread threads[];
};

struct reef_blocking *reef_blocking_new(struct reef_story *story, uint32_t process_index);

// Closes the process's logs, and frees all.
void reef_blocking_finish(struct reef_blocking *calls);

// Reads what follows the head of a release, an await or a call.
void reef_blocking_read(struct reef_blocking *calls, struct reef_tape_reader *journal,
                        enum reef_entry_kind kind, uint32_t thread_index, unsigned flags);

// `calls` may be NULL in these two.
static inline struct reef_call_ticket reef_ticket_of(const struct reef_blocking *calls,
                                                     struct reef_call_mention mention)
{
    return mention.age == 0 ? REEF_NO_CALL
                            : (struct reef_call_ticket){mention.thread, calls->threads[mention.thread].ended +
                                                                            2 - mention.age};
}

void reef_grow_calls(struct reef_blocking *calls, uint32_t thread_index);

// NULL for no call, and for one that could wait no longer. Valid until the next entry is read.
static inline struct reef_blocking_call *reef_call_with(struct reef_blocking *calls,
                                                        struct reef_call_ticket ticket)
{
    const struct reef_blocking_thread *thread = ticket.number ? &calls->threads[ticket.thread] : NULL;
    if (!thread || ticket.number <= thread->logged)
        return NULL;
    if (G_UNLIKELY(!thread->ring))
        reef_grow_calls(calls, (uint32_t)ticket.thread);
    struct reef_blocking_call *call = &thread->ring[ticket.number & thread->mask];
    REEF_HOLD(call);
    return call;
}

void reef_await_in(struct reef_blocking_call *call, uint64_t signal);

// The release must not be later than the call's end.
static inline void reef_offer_release(struct reef_blocking_call *call, enum reef_certainty certainty,
                                      const struct reef_release *release)
{
    struct reef_release *latest = &call->latest[certainty];
    REEF_HOLD(latest);
    if (release->signal != REEF_NO_SIGNAL && certainty == REEF_RELEASE_NEEDED)
        reef_await_in(call, release->signal);
    bool is_later = release->time_ns > latest->time_ns ||
                    (release->time_ns == latest->time_ns && release->kind < latest->kind);
    if (is_later && release->location != call->location)
        *latest = *release;
}

// Settles one mention.
static inline void reef_let_go(struct reef_blocking_call *call)
{
    call->holds--;
}

#endif
