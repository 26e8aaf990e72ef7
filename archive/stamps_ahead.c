#include "archive/stamps_ahead.h"

REEF_INLINE void convert(struct reef_open_frame *restrict frame, size_t count, unsigned planes,
                         struct reef_clock_piece piece)
{
    uint64_t ticks = frame->ticks;
    size_t index = frame->stamps_used;
    for (struct reef_stamp *stamp = frame->converted; stamp < frame->converted + count; stamp++) {
        stamp->ticks = ticks += reef_stamp_at(frame, index++, planes);
        stamp->ns = reef_clock_piece_apply(&piece, ticks);
    }
}

// Whether the clock runs on steadily from the frame's last timestamp to that one, and no other frame begins.
static bool is_in_reach(const struct reef_location_reader *reader, const struct reef_open_frame *frame,
                        uint64_t ticks)
{
    const struct reef_clock_piece *piece = &reader->piece;
    unsigned __int128 passed_ns = (unsigned __int128)(ticks - piece->first_ticks) * piece->ns_per_tick >> 32;
    return piece->first_ticks <= frame->ticks && frame->ticks <= ticks && ticks <= reader->merge.next_ticks &&
           ticks - piece->first_ticks < piece->tick_count && piece->first_ns + passed_ns <= UINT64_MAX;
}

// Returns how many it could shift and keep in order.
static size_t shift(struct reef_stamp *stamps, size_t count, struct reef_shift_piece piece)
{
    uint64_t last_ns = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t ns = stamps[i].ns + (uint64_t)reef_shift_piece_by(&piece, stamps[i].ns);
        if (!reef_shift_piece_holds(&piece, stamps[i].ns) || ns < last_ns)
            return i;
        stamps[i].ns = last_ns = ns;
    }
    return count;
}

bool reef_convert_ahead(const struct reef_location_reader *reader, struct reef_open_frame *frame)
{
    unsigned planes = frame->header.planes;
    // With all planes in use, a run could come round to where it began.
    size_t count =
        MIN(frame->header.stamps - frame->stamps_used, planes < sizeof(uint64_t) ? REEF_STAMPS_AHEAD : 1);
    if (planes == 2)
        convert(frame, count, 2, reader->piece);
    else if (planes == 3)
        convert(frame, count, 3, reader->piece);
    else
        convert(frame, count, planes, reader->piece);
    struct reef_stamp *stamps = frame->converted;
    while (count > 0 && !is_in_reach(reader, frame, stamps[count - 1].ticks))
        count /= 2;
    if (reader->piece.is_shifted)
        count = shift(stamps, count, reader->piece.shift);
    while (count > 0 && stamps[count - 1].ns > reader->location->end_ns)
        count--;
    if (count == 0 || stamps->ns < reader->now)
        return false;
    frame->ahead = stamps;
    frame->ahead_end = stamps + count;
    frame->stamps_used += (uint32_t)count;
    return true;
}
