// Work on numbered items that a crew and its threads share, and whose results are taken in in their order.
#ifndef REEF_RELAY_H
#define REEF_RELAY_H

#include "archive/frame_merge.h"
#include "archive/parcel.h"

struct reef_relay {
    const struct reef_trace *trace; // may be NULL, and then so is `reading`
    unsigned threads;
    uint32_t items;
    bool only_to_chief;
    void *context;
    // At the item's owner, on any thread: adds its result to the parcel.
    bool (*put)(void *context, struct reef_reading *reading, uint32_t item, GByteArray *parcel,
                GError **error);
    // At every member, for one item at a time, while later ones are put. May be NULL.
    bool (*take)(void *context, uint32_t item, struct reef_bytes *result, GError **error);
    bool opens_briefly; // as in reef_parallel_job
};

// All members call it together. One at which it fails must not go on with the crew.
bool reef_relay(const struct reef_relay *relay, GError **error);

#endif
