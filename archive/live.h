// The live file: a page with the process's latest status, then one block for each thread.
#ifndef REEF_LIVE_H
#define REEF_LIVE_H

#include "archive/block.h"

enum { REEF_LIVE_PAGE_SIZE = 4096 };

// The copies are written in turn, so one is whole even if the process dies in mid-update.
struct reef_live_page {
    struct {
        struct reef_status status;
        uint64_t spare[31 - REEF_STATUS_NUMBERS];
        uint64_t checksum;
    } copies[2];
};
_Static_assert(sizeof(struct reef_live_page) == 512, "the live file's layout");

static inline uint64_t reef_live_block_offset(uint64_t slot)
{
    return REEF_LIVE_PAGE_SIZE + slot * REEF_BLOCK_SIZE;
}

void reef_live_store_status(struct reef_live_page *page, const struct reef_status *status);
bool reef_live_load_status(const struct reef_live_page *page, struct reef_status *status);

#endif
