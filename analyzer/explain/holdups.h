// Follows one process's calls that may wait, while its events are read. What they wait for within the process
// goes into its journal; messages and collectives mention them there.
#ifndef REEF_HOLDUPS_H
#define REEF_HOLDUPS_H

#include "analyzer/explain/release.h"
#include "archive/location_reader.h"

struct reef_call_start {
    uint64_t begin_ns;
    uint32_t region;
    uint32_t site;
    bool polls;
};

struct reef_calling_thread {
    uint32_t call_depth; // of the outermost open call; 0 for none
    bool is_in_journal;  // that call
    bool has_probed;
    bool has_begun;
    struct reef_call_start since; // of the open call, or of the polls and probes that led up to it
    uint64_t mentions;
    uint64_t calls_ended; // of those in the journal
    uint64_t last_ns;
    uint64_t polls;        // unsuccessful ones in a row
    uint32_t correlation;  // of its open launch
    uint64_t gpu_began_ns; // when the work of its open call began on an idle stream
};

struct reef_gpu_user;

struct reef_holdups {
    struct reef_story *story;
    const uint16_t *habits; // the story's
    const struct reef_process *process;
    uint32_t first_location;
    struct reef_tape_writer *journal;
    uint64_t last_signal;
    GHashTable *ended_threads;          // NULL until one ends
    struct reef_gpu_holdups *gpus;      // NULL without a GPU
    struct reef_calling_thread *thread; // whose turn it is
    struct reef_calling_thread threads[];
};

// `gpus` may be NULL.
struct reef_holdups *reef_holdups_new(struct reef_story *story, uint32_t process_index,
                                      struct reef_tape_writer *journal, struct reef_gpu_user *gpus);

// Before a thread's first event, and whenever another location's came in between.
void reef_holdups_turn_to(struct reef_holdups *holdups, const struct reef_location_reader *reader,
                          uint64_t time_ns);
// For that thread's Enter or Leave, after messages have seen it, and for its end or its wait for another's.
void reef_holdups_see_region(struct reef_holdups *holdups, const struct reef_location_reader *reader,
                             const struct reef_event *event, bool enters);
void reef_holdups_see_join(struct reef_holdups *holdups, const struct reef_location_reader *reader,
                           const struct reef_event *event);

// Closes the process's logs, and frees all.
void reef_holdups_finish(struct reef_holdups *holdups);

static inline struct reef_calling_thread *reef_thread_at(struct reef_holdups *holdups, uint32_t location)
{
    return &holdups->threads[location - holdups->first_location];
}

// When the call that holds the reader's event began.
static inline uint64_t reef_call_began(struct reef_holdups *holdups,
                                       const struct reef_location_reader *reader,
                                       const struct reef_event *event)
{
    uint32_t depth = holdups->thread->call_depth;
    return depth > 0 ? reader->stack[depth - 1].entered_ns : event->time;
}

// The thread's open call, if it is in one. It then waits for one entry with reef_mention_of that ticket.
static inline struct reef_call_ticket reef_mention_call(struct reef_holdups *holdups,
                                                        const struct reef_location_reader *reader)
{
    struct reef_calling_thread *thread = holdups->thread;
    if (thread->call_depth == 0)
        return REEF_NO_CALL;
    thread->is_in_journal = true;
    thread->mentions++;
    return (struct reef_call_ticket){reader->place, thread->calls_ended + 1};
}

// `holdups` may be NULL for no call.
static inline struct reef_call_mention reef_mention_of(const struct reef_holdups *holdups,
                                                       struct reef_call_ticket ticket)
{
    return (struct reef_call_mention){
        ticket.thread, ticket.number ? holdups->threads[ticket.thread].calls_ended + 2 - ticket.number : 0};
}

// For the thread's open call.
void reef_need_release(struct reef_holdups *holdups, uint32_t location, const struct reef_release *release);
void reef_await_signal(struct reef_holdups *holdups, uint32_t location, uint64_t signal);

// For a stretch outside any call, while the thread's open call is not in the journal.
void reef_note_pause(struct reef_holdups *holdups, uint32_t location, struct reef_stretch pause,
                     const struct reef_release *release);

uint64_t reef_log_signal(struct reef_holdups *holdups, uint32_t location, uint64_t time_ns, uint64_t signal);

// Sends that signal, or a new one for REEF_NO_SIGNAL. Does nothing unless there are changes to estimate.
static inline uint64_t reef_send_signal(struct reef_holdups *holdups, uint32_t location, uint64_t time_ns,
                                        uint64_t signal)
{
    return G_LIKELY(!holdups->story->signals) ? REEF_NO_SIGNAL
                                              : reef_log_signal(holdups, location, time_ns, signal);
}

#endif
