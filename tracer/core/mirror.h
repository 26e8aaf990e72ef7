// Copies buffers that stay on the node into the trace's live file: only what has changed, in one write.
#ifndef REEF_MIRROR_H
#define REEF_MIRROR_H

#include "tracer/core/buffers.h"
#include "tracer/core/output.h"

// The live file has two halves, so that a copy which is cut short never spoils the one before it.
enum {
    REEF_MIRROR_ROOM_FOR_PAGE = 2 * (REEF_LIVE_PAGE_SIZE + 64),
    REEF_MIRROR_ROOM_FOR_BLOCK = 2 * REEF_BLOCK_SIZE,
};

// Start from all zeros. Serves one thread at a time.
struct reef_mirror {
    uint32_t number;
    bool is_current; // the file holds all that the shadows hold
    uint64_t start;  // of the last whole copy
    uint64_t end;    // of the last copy that builds on it
};

// Remembers a block as it was last copied. NULL without memory.
struct reef_shadow *reef_shadow_new(void);

// Safe in a signal handler, unless it is to compress: that takes more stack than some handlers have.
bool reef_mirror_write(struct reef_mirror *mirror, struct reef_output *file,
                       const struct reef_live_page *page, const struct reef_buffer *buffers, bool compresses);

#endif
