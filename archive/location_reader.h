// Reads one location as well-formed OTF2: in time order, nested, and closed, however the job ended.
#ifndef REEF_LOCATION_READER_H
#define REEF_LOCATION_READER_H

#include "archive/frame_merge.h"

struct reef_open_region {
    uint32_t region;
    uint32_t site;
    uint64_t entered_ns;
    uint64_t nested_ns;    // spent in regions that it called
    uint64_t inclusive_ns; // these two are known once it is left
    uint64_t exclusive_ns;
    enum reef_family family;
};

struct reef_location_reader {
    uint32_t id;    // of the location
    uint32_t place; // of that, among its process's
    enum reef_location_kind kind;
    const struct reef_location *location;
    const struct reef_process *process;
    struct reef_open_region *stack; // the open regions, outermost first. An Enter is on it when returned
    struct reef_open_region *left;  // for a Leave: its region, which lies just beyond the stack
    uint32_t depth;
    uint64_t gaps;  // so far
    bool finishing; // the events still to come are made up, because the recorded ones ran out

    const struct reef_trace *trace;
    const struct reef_region *regions;
    struct reef_id_map maps[REEF_REF_KINDS]; // the process's
    const struct reef_clock *clock;
    struct reef_clock_piece piece;
    struct reef_frame_merge merge;
    struct reef_open_frame *held;          // its event waits for made-up ones to go first
    struct reef_open_frame *sole;          // the only open one, while nothing is unusual; else NULL
    struct reef_plain_source *calm_source; // likewise, for an OTF2 archive
    uint32_t capacity;
    uint64_t too_deep;
    uint64_t now;
    bool begun;
    bool reopening;
    bool ended;
    struct reef_event made;
    bool in_transfer; // the innermost region is a POSIX call that has not returned
    bool in_collective;
    uint8_t collective_end; // the record that would end the open collective operation, or 0
    uint64_t collective[REEF_MAX_FIELDS];
    uint32_t thread_comm;
    uint8_t *arguments;
    struct reef_window_edges *edges; // NULL unless the trace is seen through a window
};

struct reef_location_reader *reef_location_reader_new(struct reef_reading *reading, uint32_t location,
                                                      struct reef_damage *damage);
void reef_location_reader_free(struct reef_location_reader *reader);

// NULL at the end. The event is the caller's to change, until the next call.
struct reef_event *reef_location_reader_next(struct reef_location_reader *reader);
// The same, for the one loop that is worth a copy of its code.
struct reef_event *reef_location_reader_next_inline(struct reef_location_reader *reader);

#endif
