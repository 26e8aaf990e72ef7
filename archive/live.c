#include "archive/live.h"

#include "archive/frame.h"

static uint64_t checksum_of(const struct reef_live_page *page, int copy)
{
    return reef_checksum(&page->copies[copy], sizeof page->copies[copy] - sizeof(uint64_t));
}

void reef_live_store_status(struct reef_live_page *page, const struct reef_status *status)
{
    int older = page->copies[1].status.ticks < page->copies[0].status.ticks;
    page->copies[older].status = *status;
    page->copies[older].checksum = checksum_of(page, older);
}

bool reef_live_load_status(const struct reef_live_page *page, struct reef_status *status)
{
    bool found = false;
    for (int copy = 0; copy < 2; copy++) {
        if (page->copies[copy].checksum != checksum_of(page, copy))
            continue;
        if (!found || page->copies[copy].status.ticks > status->ticks)
            *status = page->copies[copy].status;
        found = true;
    }
    return found;
}
