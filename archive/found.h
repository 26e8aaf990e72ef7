// A process before it has its place in the trace.
#ifndef REEF_FOUND_H
#define REEF_FOUND_H

#include "archive/trace.h"

struct reef_found_process {
    struct reef_process process;
    struct reef_location main;
    GHashTable *other_locations;  // by local id; may be NULL
    struct reef_pending *pending; // definitions that only the live file held, or NULL
    char *boot_id;                // only while it is surveyed
    uint64_t kernel_start;        // with the pid, tells the images of one process from another process
    uint64_t pid_namespace;       // 0 if unknown
    uint32_t launcher_rank;
    uint32_t launcher_size;
    uint32_t mpi_rank;
    uint32_t mpi_size;
    uint64_t clock_source;
    uint64_t first_ticks;
    uint64_t started_ns;
    uint64_t frames;
    uint64_t damaged_spans;
    uint64_t missing_frames;
    bool may_have_events;
    bool is_running;
    bool uses_gpu;
    bool replaced; // by exec
};

// Takes NULL too.
void reef_found_process_clear(struct reef_found_process *found);

// `all` points into a room for `count` processes. This moves them to its start, in their order.
void reef_line_up(GPtrArray *all, struct reef_found_process *room, guint count);

// For each of those in turn, once it has its place in the trace. It becomes NULL, and its memory goes back to
// the system as the trace's own grows.
void reef_found_process_retire(GPtrArray *all, guint index);

// The first finds the location, or adds it. The second gives NULL for an unknown one.
struct reef_location *reef_found_location(struct reef_found_process *found, uint32_t local_id);
struct reef_location *reef_known_location(struct reef_found_process *found, uint32_t local_id);

// By their local ids. The caller frees the list.
GPtrArray *reef_found_locations(struct reef_found_process *found);

// Appends a copy to the process's live frames, and returns its index.
guint reef_add_live_frame(struct reef_process *process, const void *frame, size_t size);

#endif
