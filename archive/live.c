#include "archive/live.h"

#include "archive/frame.h"

void reef_pending_snapshot(const struct reef_pending *pending, struct reef_pending *copy)
{
    copy->fill = pending->fill;
    bool fits = reef_pending_size(copy) <= REEF_PENDING_ROOM;
    memcpy(copy->bytes, pending->bytes, fits ? reef_pending_size(copy) : 0);
    atomic_thread_fence(memory_order_acquire);
    // If the writer has started anew, these definitions are in their file by now.
    if (!fits || reef_pending_offset(pending) != reef_pending_offset(copy))
        copy->fill = 0;
}

static uint64_t checksum_of(const struct reef_live_status *place, int copy)
{
    return reef_checksum(&place->copies[copy], sizeof place->copies[copy] - sizeof(uint64_t));
}

void reef_live_store_status(struct reef_live_status *place, const struct reef_status *status)
{
    int older = place->copies[1].status.ticks < place->copies[0].status.ticks;
    place->copies[older].status = *status;
    place->copies[older].checksum = checksum_of(place, older);
}

bool reef_live_load_status(const struct reef_live_status *place, struct reef_status *status)
{
    bool found = false;
    for (int copy = 0; copy < 2; copy++) {
        if (place->copies[copy].checksum != checksum_of(place, copy))
            continue;
        if (!found || place->copies[copy].status.ticks > status->ticks)
            *status = place->copies[copy].status;
        found = true;
    }
    return found;
}
