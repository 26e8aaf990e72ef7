// Whatever the collector drops or cannot see is counted here, and ends up at the top of every report.
#ifndef REEF_LOSS_H
#define REEF_LOSS_H

#include "archive/format.h"

// Name, kind in the report, effects, and a text that follows the count.
#define REEF_LOSSES(X)                                                                                       \
    X(NAME_CUT, "name_cut", 0, "names were cut at 1 MiB")                                                    \
    X(DEFINITION_DROPPED, "definitions_dropped", REEF_LOSS_SPOILS | REEF_LOSS_HOLES,                         \
      "definitions of communicators, threads or the like found no room on the disk or within --max-size")    \
    X(BUFFER_IN_MEMORY, "buffer_in_memory", 0,                                                               \
      "threads had no room in the live file, so a kill would lose their last events")                        \
    X(COPY_FAILED, "copy_failed", 0,                                                                         \
      "copies of the buffers could not be written, so a kill would lose more")                               \
    X(THREAD_UNTRACED, "thread_untraced", REEF_LOSS_SPOILS, "threads are not traced, for lack of memory")    \
    X(THREAD_UNSAMPLED, "thread_unsampled", 0, "threads are not sampled, for lack of memory or of a timer")  \
    X(SAMPLING_BLOCKED, "sampling_blocked", 0,                                                               \
      "threads computed with SIGURG blocked, and so without samples")                                        \
    X(SAMPLING_ENDED, "sampling_ended", 0, "sampling ended, because the program handles SIGURG itself")      \
    X(SAMPLES_DROPPED, "samples_dropped", REEF_LOSS_SPOILS,                                                  \
      "samples found no room on the disk or within --max-size")                                              \
    X(CALLS_PAUSED, "paused", REEF_LOSS_HOLES, "calls and GPU operations fell outside the recorded window")  \
    X(CALLS_SKIPPED, "skipped", REEF_LOSS_HOLES, "calls were left out, as --skip asks")                      \
    X(MESSAGES_UNCOUNTED, "unrecorded_messages", REEF_LOSS_UNPAIRED,                                         \
      "messages were left out, so the others of this rank are not paired")                                   \
    X(FAILED_CALL_KEPT, "failed_call_kept", REEF_LOSS_HOLES, "calls failed, but what they began is counted") \
    X(FOREIGN_COMM, "foreign_communicator", 0,                                                               \
      "calls lack their messages: their communicators come from a session or reach outside MPI_COMM_WORLD")  \
    X(CALLS_IN_CALLBACKS, "calls_in_callbacks", 0,                                                           \
      "MPI calls are left out, because they were made from within another")                                  \
    X(REQUEST_UNTRACKED, "request_untracked", REEF_LOSS_SPOILS | REEF_LOSS_HOLES | REEF_LOSS_UNPAIRED,       \
      "operations are missing, because too many requests were open at once")                                 \
    X(RECEIVE_FREED, "receive_freed", REEF_LOSS_UNPAIRED,                                                    \
      "receives were freed before they finished, so their messages have no end")                             \
    X(SITES_DROPPED, "sites_dropped", 0,                                                                     \
      "places from which calls were made are not recorded, for lack of room")                                \
    X(NAMES_MERGED, "names_merged", 0,                                                                       \
      "ranges are shown under one name, because there are too many different ones")                          \
    X(RANGES_DROPPED, "ranges_dropped", REEF_LOSS_SPOILS,                                                    \
      "ranges are missing, because too many were open at once")                                              \
    X(IO_UNRECORDED, "io_unrecorded", REEF_LOSS_SPOILS,                                                      \
      "file reads and writes are missing: they came from an unknown thread, or interrupted the collector")   \
    X(REGIONS_INTERRUPTED, "regions_interrupted", REEF_LOSS_SPOILS,                                          \
      "regions are missing: they ran in a signal handler that interrupted the collector")                    \
    X(FILES_MERGED, "files_merged", 0,                                                                       \
      "opened files are shown as (other files): there are too many, or no /proc")                            \
    X(FUNCTIONS_FILTERED, "functions_filtered", 0,                                                           \
      "functions or parallel regions were left out, as --functions or --skip asks")                          \
    X(COUNTER_CLOSED, "counter_closed", 0,                                                                   \
      "counters ended early, because the program closed their descriptors")                                  \
    X(GPU_DROPPED, "gpu_dropped", REEF_LOSS_SPOILS,                                                          \
      "GPU records were dropped by CUPTI or for lack of memory")                                             \
    X(STALLS_DROPPED, "stalls_dropped", 0, "samples of the warps' states were dropped by CUPTI")             \
    X(ALLOCATION_UNTRACKED, "allocation_untracked", 0, "allocations are not followed, for lack of memory")   \
    X(GPU_CLAMPED, "gpu_clamped", 0, "GPU operations of many hours are shown shorter")                       \
    X(GPU_UNTIMED, "gpu_untimed", REEF_LOSS_SPOILS,                                                          \
      "GPU operations have no times, mostly because they had not finished at the exit")

enum reef_counted_loss {
#define X(name, ...) REEF_LOSS_##name,
    REEF_LOSSES(X)
#undef X
        REEF_COUNTED_LOSSES
};

// The first of a kind is written at once, later ones by reef_flush_losses.
void reef_add_loss(enum reef_counted_loss loss, uint64_t count);

static inline void reef_count_loss(enum reef_counted_loss loss, uint64_t count)
{
    if (count > 0)
        reef_add_loss(loss, count);
}

// Leaves even the first to reef_flush_losses, and so is safe in a signal handler.
void reef_count_loss_later(enum reef_counted_loss loss, uint64_t count);

void reef_flush_losses(void);
void reef_forget_losses(void);

// Notes something that the trace cannot show. That does not make it incomplete.
void reef_note_unseen(const char *kind, const char *text);

// The same for a feature that has failed, with a warning.
void reef_note_unavailable(const char *kind, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
