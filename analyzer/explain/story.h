// The run, retold as what each location did and whom it waited for. The pass over the events and the
// pairing write it; waits, critical path, efficiency, advice and estimates need nothing else.
#ifndef REEF_STORY_H
#define REEF_STORY_H

#include "analyzer/explain/activity.h"
#include "analyzer/explain/change.h"
#include "analyzer/explain/habits.h"
#include "analyzer/explain/periods.h"
#include "analyzer/marks.h"
#include "analyzer/store/log.h"
#include "archive/view.h"

// A trail has no holes: each record lasts from the one before to its own time.
enum { REEF_TRAIL_END, REEF_TRAIL_ACTIVITY, REEF_TRAIL_WIDTH };

// A location could not go on until another had come to the end of this stretch.
struct reef_holdup {
    uint64_t begin_ns;
    uint64_t end_ns;
    uint64_t wait_ns; // the last part of it, which counts as a wait. 0 for a mere dependency
    enum reef_mark_kind kind;
    bool polls;
    uint32_t cause;  // a location
    uint32_t region; // the call that waited, or that came late for a GPU; may be REEF_NONE
    uint32_t site;
};

// A location sends a signal at some time, or cannot pass some time before it is sent. These are all the
// dependencies, also those that held nobody up in this run.
enum { REEF_SIGNAL_TIME, REEF_SIGNAL_ID };
enum { REEF_SIGNAL_COUNT_BITS = 37 };
#define REEF_NO_SIGNAL 0
#define REEF_SHARED_SIGNAL (1ULL << 61) // plus a hash; below, a process and its count of them
#define REEF_FIXED_DELAY (1ULL << 62)   // plus its nanoseconds
#define REEF_ROUND_TRIP UINT64_MAX      // awaited by a CUDA call that needs an answer from its GPU

// The one that all members send as they enter.
static inline uint64_t reef_signal_of_collective(uint32_t comm, uint32_t window, uint64_t ordinal)
{
    uint64_t mixed = ((uint64_t)comm << 32 | window) * 0x9e3779b97f4a7c15ULL;
    return REEF_SHARED_SIGNAL | ((mixed ^ mixed >> 32) + ordinal) * 0xc2b2ae3d27d4eb4fULL >> 3;
}

// Of steps and of busy times.
enum { REEF_STRETCH_END, REEF_STRETCH_LENGTH, REEF_STRETCH_WIDTH };

// Now and then, how long the trail of a process's lead has been in calls. What lies between two need not be
// read.
enum { REEF_MILESTONE_TIME, REEF_MILESTONE_MPI, REEF_MILESTONE_CUDA, REEF_MILESTONE_WIDTH };

struct reef_stretch {
    uint64_t begin_ns;
    uint64_t end_ns;
};

static inline uint64_t reef_length_of(struct reef_stretch stretch)
{
    return stretch.end_ns - stretch.begin_ns;
}

struct reef_process_story {
    uint32_t lead;            // the thread with the most time in MPI and CUDA
    struct reef_stretch work; // from MPI_Init to MPI_Finalize, or else all its life
    struct reef_stretch gpu;  // from its first GPU work to its last; 0 without
};

// Cuts a stretch down to its part between the process's first and last GPU work. False if it has none.
static inline bool reef_cut_to_gpu_span(const struct reef_process_story *process,
                                        struct reef_stretch *stretch)
{
    if (stretch->begin_ns >= process->gpu.end_ns)
        return false;
    stretch->begin_ns = MAX(stretch->begin_ns, process->gpu.begin_ns);
    stretch->end_ns = MIN(stretch->end_ns, process->gpu.end_ns);
    return stretch->begin_ns < stretch->end_ns;
}

struct reef_story {
    const struct reef_trace *trace;
    const struct reef_view *view; // the part that the tables are about
    struct reef_names *names;
    const char *step;                  // the name of a region, or NULL
    const struct reef_change *changes; // to estimate
    unsigned change_count;
    uint16_t *habits;
    struct reef_stretch span;      // of the view
    uint32_t ranks;                // in the view
    _Atomic uint64_t holdup_count; // of all threads
    uint32_t *device_users;        // how many processes work on each device
    struct reef_spill *spill;
    struct reef_activities *activities;
    struct reef_process_story *processes;

    // By location. The last two only where there are changes.
    bool *has_polled; // in a holdup
    struct reef_log *trails;
    struct reef_log *holdups;
    struct reef_log *signals;
    struct reef_log *awaits;
    // By process. All logs are one array, which `trails` begins.
    struct reef_log *steps;
    struct reef_log *busy; // when any of its kernels ran
    struct reef_log *milestones;
    size_t log_count;

    // While it is shared.
    struct reef_periods periods;
    struct reef_log_loans *loans;
};

// Fill in the first six fields before.
void reef_story_start(struct reef_story *story);
void reef_story_clear(struct reef_story *story, unsigned threads);

// All members of the crew call these together. In between, each can read all of the story.
void reef_story_share(struct reef_story *story);
void reef_story_unshare(struct reef_story *story);

// Closes a location's holdups, signals and awaits.
void reef_close_holdups(struct reef_story *story, uint32_t location);

// One for each thread that reads.
struct reef_log_cache *reef_story_cache_new(const struct reef_story *story);

// Cuts off what overlaps the log's last holdup.
void reef_log_holdup(struct reef_spill *spill, struct reef_log *log, const struct reef_holdup *holdup);

enum {
    REEF_HOLDUP_END,
    REEF_HOLDUP_LENGTH,
    REEF_HOLDUP_UNCOUNTED,
    REEF_HOLDUP_KIND,
    REEF_HOLDUP_CAUSE,
    REEF_HOLDUP_REGION,
    REEF_HOLDUP_SITE,
    REEF_HOLDUP_WIDTH
};
enum { REEF_HOLDUP_POLLS = 8 };

static inline struct reef_holdup reef_holdup_from(const uint64_t *record)
{
    return (struct reef_holdup){.begin_ns = record[REEF_HOLDUP_END] - record[REEF_HOLDUP_LENGTH],
                                .end_ns = record[REEF_HOLDUP_END],
                                .wait_ns = record[REEF_HOLDUP_LENGTH] - record[REEF_HOLDUP_UNCOUNTED],
                                .kind = record[REEF_HOLDUP_KIND] % REEF_HOLDUP_POLLS,
                                .polls = record[REEF_HOLDUP_KIND] & REEF_HOLDUP_POLLS,
                                .cause = (uint32_t)record[REEF_HOLDUP_CAUSE],
                                .region = (uint32_t)record[REEF_HOLDUP_REGION] - 1,
                                .site = (uint32_t)record[REEF_HOLDUP_SITE] - 1};
}

// These two are about the view. From when the first rank left MPI_Init to when the last entered MPI_Finalize.
struct reef_stretch reef_working_time(const struct reef_story *story);

// From the first GPU work of any rank to the last; 0 without.
struct reef_stretch reef_gpu_time(const struct reef_story *story);

// For how long between those times any kernel of the process ran.
uint64_t reef_kernel_time(const struct reef_story *story, uint32_t process, struct reef_log_cache *cache,
                          uint64_t begin_ns, uint64_t end_ns);

#endif
