// The live file: a page with the process's latest status and definitions, then one block for each thread.
#ifndef REEF_LIVE_H
#define REEF_LIVE_H

#include "archive/block.h"

enum { REEF_LIVE_PAGE_SIZE = 4096, REEF_PENDING_ROOM = 3576 };

// The copies are written in turn, so one is whole even if the process dies in mid-update.
struct reef_live_status {
    struct {
        struct reef_status status;
        uint64_t spare[31 - REEF_STATUS_NUMBERS];
        uint64_t checksum;
    } copies[2];
};

// The payload of the next frame of definitions. As with a block, one plain store publishes what is added.
struct reef_pending {
    _Atomic uint64_t fill; // where that frame will start in its file, above 16 bits for the size
    uint8_t bytes[REEF_PENDING_ROOM];
};

struct reef_live_page {
    struct reef_live_status status;
    struct reef_pending definitions;
};
_Static_assert(sizeof(struct reef_live_page) == REEF_LIVE_PAGE_SIZE, "the live file's layout");

static inline uint64_t reef_live_block_offset(uint64_t slot)
{
    return REEF_LIVE_PAGE_SIZE + slot * REEF_BLOCK_SIZE;
}

static inline size_t reef_pending_size(const struct reef_pending *pending)
{
    return (uint16_t)pending->fill;
}

static inline uint64_t reef_pending_offset(const struct reef_pending *pending)
{
    return pending->fill >> 16;
}

static inline void reef_pending_start(struct reef_pending *pending, uint64_t offset)
{
    pending->fill = offset << 16;
    atomic_thread_fence(memory_order_release);
}

// Copies what another thread or process may be adding to. Take it after the blocks that it is to serve.
void reef_pending_snapshot(const struct reef_pending *pending, struct reef_pending *copy);

void reef_live_store_status(struct reef_live_status *place, const struct reef_status *status);
bool reef_live_load_status(const struct reef_live_status *place, struct reef_status *status);

// Where the buffers stay on the node, the live file holds frames that copy them. A payload is this head, the
// pending definitions, and a patch for each block that has changed since the copy before.
struct reef_copy_head {
    uint32_t number;
    uint32_t is_whole; // it builds on no other copy
    struct reef_live_status status;
};

// The records and then the time differences past those that it keeps follow it, as they lie in the block.
struct reef_patch {
    uint64_t fill;
    uint64_t base_ticks;
    uint64_t last_ticks;
    uint32_t slot;
    uint32_t location;
    uint32_t source;
    uint32_t sequence;
    uint32_t depth;
    uint32_t stated;
    uint32_t kept_bytes;
    uint32_t kept_stamps;
};
_Static_assert(sizeof(struct reef_copy_head) == 520 && sizeof(struct reef_patch) == 56, "a copy's layout");

#endif
