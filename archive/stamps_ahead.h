// Converts a frame's timestamps in runs, so that the clock and the limits are looked at once for each run.
#ifndef REEF_STAMPS_AHEAD_H
#define REEF_STAMPS_AHEAD_H

#include "archive/location_reader.h"

// For a frame that has none ahead. False if the very next needs a closer look: it is out of order, another
// frame begins before it, or it lies beyond the reader's piece of the clock.
bool reef_convert_ahead(const struct reef_location_reader *reader, struct reef_open_frame *frame);

// False, with nothing read, if the next event's time needs a closer look.
REEF_INLINE bool reef_pass_stamp(struct reef_location_reader *reader, struct reef_open_frame *frame)
{
    if (REEF_UNLIKELY(frame->ahead == frame->ahead_end) && !reef_convert_ahead(reader, frame))
        return false;
    const struct reef_stamp *stamp = frame->ahead++;
    frame->ticks = stamp->ticks;
    reader->now = stamp->ns;
    return true;
}

// Gives them back unless they still hold, after the reader has done anything else.
static inline void reef_check_ahead(const struct reef_location_reader *reader, struct reef_open_frame *frame)
{
    if (frame->ahead == frame->ahead_end ||
        (frame->ahead->ns >= reader->now && frame->ahead_end[-1].ticks <= reader->merge.next_ticks))
        return;
    frame->stamps_used -= (uint32_t)(frame->ahead_end - frame->ahead);
    frame->ahead_end = frame->ahead;
}

#endif
