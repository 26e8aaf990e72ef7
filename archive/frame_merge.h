// Merges the frames of one location into one sequence of events, in ticks and as they were written.
#ifndef REEF_FRAME_MERGE_H
#define REEF_FRAME_MERGE_H

#include "archive/frame.h"
#include "archive/trace.h"

// What reading the events brought to light.
struct reef_damage {
    uint64_t frames;    // failed their checksum, or hold garbage
    uint64_t unknown;   // records of a later version
    uint64_t undefined; // records whose definitions are lost
    uint64_t misplaced; // events that broke the order of time or of nesting
    // Other tools' archives also have these.
    uint64_t unclosed;         // regions that are never left
    uint64_t bare_collectives; // calls without the records of their operation
};

// The trace's losses, and those in `damage`, which has an entry for each process. An array of reef_loss.
GArray *reef_all_losses(const struct reef_trace *trace, const struct reef_damage *damage);

// All members of a crew call this once, after their last reading. Then each has the damage that any has
// found.
static inline void reef_sum_damage(const struct reef_trace *trace, struct reef_damage *damage)
{
    reef_crew_sum((uint64_t *)damage, trace->processes->len * (sizeof *damage / sizeof(uint64_t)));
}

// What the readers of one thread share.
struct reef_reading {
    const struct reef_trace *trace;
    ZSTD_DCtx *zstd;
    uint32_t open_process; // one descriptor serves all locations
    int descriptor;
    GHashTable *kept_open; // descriptors by process, beside that one; may be NULL
    unsigned most_kept_open;
    struct reef_store_reader *store; // in place of those, for an OTF2 archive
    uint8_t stored[REEF_MAX_HEADER_SIZE + REEF_MAX_STORED_EVENTS];
};

struct reef_reading *reef_reading_new(const struct reef_trace *trace);
void reef_reading_free(struct reef_reading *reading);

// Gives its descriptor back until it next needs the file.
void reef_reading_close_file(struct reef_reading *reading);

// For one of that many readings that each turn from file to file. Together they keep up to a quarter of
// the free descriptors open, as opening a file can take longer than reading a frame.
void reef_reading_keep_files_open(struct reef_reading *reading, unsigned readings);

// A frame's header and its stored payload, which stays until the next call. NULL if the frame is not there.
const uint8_t *reef_reading_fetch(struct reef_reading *reading, const struct reef_location *location,
                                  const struct reef_frame_place *place, struct reef_frame_header *header);

enum { REEF_STAMPS_AHEAD = 64 };

struct reef_stamp {
    uint64_t ticks;
    uint64_t ns;
};

// An expanded frame, with its next event decoded.
struct reef_open_frame {
    struct reef_frame_header header;
    struct reef_event event;
    bool follows_gap; // set while `event` is the first after lost frames
    uint64_t ticks;
    uint32_t stamps_used;
    struct reef_bytes records;
    struct reef_bytes stated; // Enter records of the regions that were open at its start
    // The next timestamps, where the location's reader has converted and checked a run of them at once. They
    // count as used.
    struct reef_stamp *ahead;
    struct reef_stamp *ahead_end;
    struct reef_stamp converted[REEF_STAMPS_AHEAD];
    uint8_t expanded[];
};

// By how many ticks that timestamp follows the one before. `planes` is the header's.
REEF_INLINE uint64_t reef_stamp_at(const struct reef_open_frame *frame, size_t index, unsigned planes)
{
    uint64_t difference = 0;
#pragma GCC unroll 4
    for (unsigned i = 0; i < planes; i++)
        difference |= (uint64_t)frame->records.end[i * (size_t)frame->header.stamps + index] << 8 * i;
    return difference;
}

enum { REEF_MOST_OPEN_FRAMES = 32 };

struct reef_frame_merge {
    struct reef_reading *reading;
    const struct reef_location *location;
    const struct reef_process *process;
    struct reef_damage *damage;
    struct reef_plain_source *plain; // stands in for the frames of an OTF2 archive
    struct reef_frame_cursor places;
    guint next_place;
    uint64_t next_ticks; // where the next unopened frame begins
    guint first_inline;  // earlier inline frames are skipped
    bool gap_ahead;
    bool ends_live; // the latest inline frame came from the live file, so nothing can follow it
    int open_count;
    int current;
    struct reef_open_frame *open[REEF_MOST_OPEN_FRAMES];
};

void reef_frame_merge_start(struct reef_frame_merge *merge, struct reef_reading *reading,
                            const struct reef_location *location, struct reef_damage *damage);
void reef_frame_merge_stop(struct reef_frame_merge *merge);

// Before the first event: passes over the frames that end before that time, as far as it can without
// expanding any. The next inline frame then follows a gap.
void reef_frame_merge_skip(struct reef_frame_merge *merge, const struct reef_clock *clock, uint64_t time_ns);

// The frame that holds the next event, or NULL at the end. It stays valid until the next call.
struct reef_open_frame *reef_frame_merge_next(struct reef_frame_merge *merge);

#endif
