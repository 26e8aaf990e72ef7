// The run, retold as what each location did and whom it waited for. The two passes over the events write
// it; waits, critical path, efficiency, advice and estimates need nothing else.
#ifndef REEF_STORY_H
#define REEF_STORY_H

#include "analyzer/explain/activity.h"
#include "analyzer/explain/change.h"
#include "analyzer/explain/habits.h"
#include "analyzer/explain/log.h"
#include "analyzer/marks.h"

// A trail has no holes: each record lasts from the one before to its own time.
enum { REEF_TRAIL_END, REEF_TRAIL_ACTIVITY };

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
#define REEF_NO_SIGNAL 0
#define REEF_FIXED_DELAY (1ULL << 62) // plus its nanoseconds
#define REEF_ROUND_TRIP UINT64_MAX    // awaited by a CUDA call that needs an answer from its GPU

// Of steps and of busy times.
enum { REEF_STRETCH_END, REEF_STRETCH_LENGTH };

struct reef_stretch {
    uint64_t begin_ns;
    uint64_t end_ns;
};

struct reef_process_story {
    uint32_t lead;            // the thread with the most time in MPI and CUDA
    struct reef_stretch work; // from MPI_Init to MPI_Finalize, or else all its life
    struct reef_stretch gpu;  // from its first GPU work to its last; 0 without
    struct reef_log steps;
    struct reef_log busy; // when any of its kernels ran
};

struct reef_story {
    const struct reef_trace *trace;
    struct reef_names *names;
    const char *step;                  // the name of a region, or NULL
    const struct reef_change *changes; // to estimate
    unsigned change_count;
    uint16_t *habits;
    uint64_t holdup_count;  // of all threads
    uint32_t *device_users; // how many processes work on each device
    struct reef_spill *spill;
    struct reef_activities *activities;
    struct reef_process_story *processes;

    // By location. The last two only where there are changes.
    bool *has_polled; // in a holdup
    struct reef_log *trails;
    struct reef_log *holdups;
    struct reef_log *signals;
    struct reef_log *awaits;
};

// Fill in the first five fields before.
void reef_story_start(struct reef_story *story);
void reef_story_clear(struct reef_story *story);

// One for each thread that reads.
struct reef_log_cache *reef_story_cache_new(const struct reef_story *story);

// Cuts off what overlaps the log's last holdup.
void reef_log_holdup(struct reef_spill *spill, struct reef_log *log, const struct reef_holdup *holdup);
struct reef_holdup reef_holdup_from(const uint64_t *record);

// From when the first rank left MPI_Init to when the last entered MPI_Finalize.
struct reef_stretch reef_working_time(const struct reef_story *story);

// From the first GPU work of any rank to the last; 0 without.
struct reef_stretch reef_gpu_time(const struct reef_story *story);

// For how long between those times any kernel of the process ran.
uint64_t reef_kernel_time(const struct reef_process_story *process, struct reef_log_cache *cache,
                          uint64_t begin_ns, uint64_t end_ns);

#endif
