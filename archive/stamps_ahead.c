#include "archive/stamps_ahead.h"

static void convert(struct reef_open_frame *frame, size_t count, const struct reef_clock_piece *piece)
{
    uint64_t ticks = frame->ticks;
    for (size_t i = 0; i < count; i++) {
        ticks += reef_stamp_at(frame, frame->stamps_used + i, frame->header.planes);
        frame->converted[i] = (struct reef_stamp){ticks, reef_clock_piece_apply(piece, ticks)};
    }
}

// The same in 64 bits, which hold the nanoseconds of a run of such steps with their fraction.
enum { SHORT_PLANES = 3, FRACTION_BITS = 32, SHORT_TICK_BITS = 33 };
_Static_assert(REEF_STAMPS_AHEAD <= 1 << (63 - SHORT_TICK_BITS - 8 * SHORT_PLANES), "no overflow");

REEF_INLINE void convert_short(struct reef_open_frame *restrict frame, size_t count, unsigned planes,
                               struct reef_clock_piece piece)
{
    uint64_t ticks = frame->ticks;
    uint64_t start_ns = reef_clock_piece_apply(&piece, ticks);
    uint64_t passed = (uint32_t)((ticks - piece.first_ticks) * piece.ns_per_tick);
    size_t index = frame->stamps_used;
#pragma GCC unroll 4
    for (struct reef_stamp *stamp = frame->converted; stamp < frame->converted + count; stamp++) {
        uint64_t step = reef_stamp_at(frame, index++, planes);
        stamp->ticks = ticks += step;
        stamp->ns = start_ns + ((passed += step * piece.ns_per_tick) >> FRACTION_BITS);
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

// Returns how many it could shift and keep in order. They are in order before.
static size_t shift(struct reef_stamp *stamps, size_t count, struct reef_shift_piece piece)
{
    if (!reef_shift_piece_holds(&piece, stamps->ns))
        return 0;
    while (count > 0 && !reef_shift_piece_holds(&piece, stamps[count - 1].ns))
        count--;
    uint64_t last_ns = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint64_t ns = stamps[i].ns + (uint64_t)reef_shift_piece_by(&piece, stamps[i].ns);
        if (G_UNLIKELY(ns < last_ns))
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
    bool ticks_fast = reader->piece.ns_per_tick < 1ULL << SHORT_TICK_BITS;
    if (ticks_fast && planes == 2)
        convert_short(frame, count, 2, reader->piece);
    else if (ticks_fast && planes == SHORT_PLANES)
        convert_short(frame, count, SHORT_PLANES, reader->piece);
    else
        convert(frame, count, &reader->piece);
    struct reef_stamp *stamps = frame->converted;
    while (count > 0 && !is_in_reach(reader, frame, stamps[count - 1].ticks))
        count /= 2;
    if (count > 0 && reader->piece.is_shifted)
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
