// Turns one node's ticks into nanoseconds. All processes of a node use the same clock.
#ifndef REEF_CLOCK_H
#define REEF_CLOCK_H

#include "archive/format.h"
#include "archive/shifts.h"

#include <glib.h>
#include <stdbool.h>

struct reef_clock;

// A stretch of ticks over which the clock is linear. Keep one to convert nearby ticks quickly.
struct reef_clock_piece {
    uint64_t first_ticks;
    uint64_t tick_count;
    uint64_t first_ns;
    uint64_t ns_per_tick; // fixed point, with 32 bits of fraction
    bool is_shifted;
    struct reef_shift_piece shift;
};

struct reef_clock *reef_clock_new(void);
void reef_clock_free(struct reef_clock *clock);
void reef_clock_add_reading(struct reef_clock *clock, const struct reef_status *status);

// Call once, after the last reading. The clock then gives nanoseconds since 1970.
void reef_clock_fit(struct reef_clock *clock);

// Makes the clock count from that many nanoseconds since 1970. Earlier ticks give 0.
void reef_clock_set_origin(struct reef_clock *clock, uint64_t origin_ns);

// From now on the clock's nanoseconds pass through these shifts. It keeps a reference to them.
void reef_clock_set_shifts(struct reef_clock *clock, GArray *shifts);
// NULL if there are none.
const GArray *reef_clock_shifts(const struct reef_clock *clock);

struct reef_clock_piece reef_clock_piece_at(const struct reef_clock *clock, uint64_t ticks);

// Before any shift.
static inline uint64_t reef_clock_piece_apply(const struct reef_clock_piece *piece, uint64_t ticks)
{
    return piece->first_ns +
           (uint64_t)((unsigned __int128)(ticks - piece->first_ticks) * piece->ns_per_tick >> 32);
}

static inline uint64_t reef_clock_convert(const struct reef_clock *clock, struct reef_clock_piece *piece,
                                          uint64_t ticks)
{
    if (ticks - piece->first_ticks >= piece->tick_count)
        *piece = reef_clock_piece_at(clock, ticks);
    uint64_t ns = reef_clock_piece_apply(piece, ticks);
    if (!piece->is_shifted)
        return ns;
    if (!reef_shift_piece_holds(&piece->shift, ns))
        piece->shift = reef_shift_piece_at(reef_clock_shifts(clock), ns);
    return reef_shift_piece_apply(&piece->shift, ns);
}

uint64_t reef_clock_ns(const struct reef_clock *clock, uint64_t ticks);

// The length of that many ticks, at the clock's mean rate.
uint64_t reef_clock_duration(const struct reef_clock *clock, uint64_t ticks);

#endif
