// What the writers of threads' and of streams' trails share.
#ifndef REEF_TRAIL_PEN_H
#define REEF_TRAIL_PEN_H

#include "analyzer/explain/glimpses.h"
#include "analyzer/explain/launches.h"
#include "archive/location_reader.h"

enum { REEF_RECENT_ACTIVITY_BITS = 10, REEF_RECENT_PEERS = 61, REEF_SHORTCUTS = 256 };

// One location's trail, as far as it is written.
struct reef_trail {
    struct reef_log log; // goes to the story when the process ends
    bool is_counted;     // in the activities' totals
    uint32_t changes;    // those that name an open region
    // Of the open call or work, since its last stretch.
    struct reef_activity_key open;
    uint64_t messages;
    uint64_t repeats;
    uint64_t bytes;

    uint32_t correlation;
    enum reef_activity_kind gap; // of a stream

    // Only for threads.
    bool has_begun;
    uint32_t naming;    // the same for threads that name their code alike
    uint64_t period_ns; // between samples; 0 without
    struct reef_glimpses *glimpses;
    struct reef_glimpse glimpse; // the next one
    uint32_t change_depths[REEF_MOST_CHANGES];
    bool sent_large;          // its latest send
    uint64_t library_ns;      // in MPI and CUDA
    uint64_t cuda_ns;         // of that
    uint64_t computing_ns[2]; // of that, between polls: of MPI and of CUDA
    struct reef_log milestones;
    uint32_t milestone_block; // of `log`, at the last
    struct reef_last_send {
        uint32_t peer_plus_one;
        uint64_t outside_ns; // of those libraries, by then
    } last_sends[REEF_RECENT_PEERS];
};

struct reef_trail_writer {
    struct reef_story *story;
    struct reef_reading *reading;
    const struct reef_process *process;
    uint32_t index;         // of that
    const uint16_t *habits; // the story's
    bool has_named_regions; // as steps or in changes
    bool has_view;
    bool is_in_view;
    struct reef_activity_totals outside_view;
    struct reef_process_story own;
    struct reef_trail *trails;
    struct reef_trail *thread; // whose turn it is
    uint32_t *changes;         // by region
    struct reef_launches launches;
    GHashTable *usual_code; // what samples last found before each call
    // How the code before a call was last named. That holds until a sample falls there, or for a long
    // stretch.
    struct reef_shortcut {
        uint64_t call;   // its region and site
        uint32_t around; // the region
        uint32_t naming; // the trail's
        struct reef_recent_activity *activity;
        uint32_t id;         // that it had
        uint32_t longest_ns; // 0 in a free place
    } shortcuts[REEF_SHORTCUTS];
    uint32_t kernels_running;
    uint64_t busy_since_ns;
    uint32_t steps_open;
    uint64_t step_since_ns;
    bool *is_step; // by region; NULL without steps
    struct reef_recent_activity {
        struct reef_activity_words key; // all zero is no activity
        uint32_t id;
        struct reef_activity *activity;
        struct reef_activity_totals totals; // not yet added to it
    } recent[1 << REEF_RECENT_ACTIVITY_BITS];
};

// Gives that place to the activity with those words.
void reef_trail_recall(struct reef_trail_writer *writer, struct reef_recent_activity *recent,
                       uint64_t function, uint64_t place, uint64_t rest);

REEF_INLINE struct reef_recent_activity *reef_trail_find(struct reef_trail_writer *writer,
                                                         const struct reef_activity_key *key)
{
    struct reef_activity_words words = reef_activity_words(key);
    struct reef_recent_activity *recent =
        &writer->recent[reef_activity_hash(words) >> (32 - REEF_RECENT_ACTIVITY_BITS)];
    REEF_HOLD(recent);
    if (G_UNLIKELY(recent->key.place != words.place || recent->key.rest != words.rest ||
                   recent->key.function != words.function))
        reef_trail_recall(writer, recent, words.function, words.place, words.rest);
    return recent;
}

// The trail does that until then. Returns the totals to add counts to.
REEF_INLINE struct reef_activity_totals *reef_trail_extend_by(struct reef_trail_writer *writer,
                                                              struct reef_trail *trail,
                                                              struct reef_recent_activity *recent,
                                                              uint64_t end_ns)
{
    uint64_t begin_ns = trail->log.last_ns;
    if (end_ns > begin_ns) {
        REEF_LOG(writer->story->spill, &trail->log, end_ns, recent->id);
        if (trail->is_counted)
            recent->totals.time_ns += G_LIKELY(!writer->has_view)
                                          ? end_ns - begin_ns
                                          : reef_time_in_view(writer->story->view, begin_ns, end_ns);
    }
    return G_LIKELY(!writer->has_view) ||
                   (writer->is_in_view && reef_view_has_time(writer->story->view, end_ns))
               ? &recent->totals
               : &writer->outside_view;
}

REEF_INLINE struct reef_activity_totals *reef_trail_extend(struct reef_trail_writer *writer,
                                                           struct reef_trail *trail,
                                                           const struct reef_activity_key *key,
                                                           uint64_t end_ns)
{
    return reef_trail_extend_by(writer, trail, reef_trail_find(writer, key), end_ns);
}

void reef_trail_see_step(struct reef_trail_writer *writer, const struct reef_event *event);
// For a thread's code after its last event.
void reef_trail_end_thread(struct reef_trail_writer *writer, struct reef_trail *trail, uint64_t end_ns);

#endif
