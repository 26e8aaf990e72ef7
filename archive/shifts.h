// A correction of a clock: by how much to shift its readings. Linear between the points given, constant
// beyond.
#ifndef REEF_SHIFTS_H
#define REEF_SHIFTS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// Held in a GArray of at least one, by time. `at_ns + by_ns` never falls, so events keep their order.
struct reef_shift {
    uint64_t at_ns;
    int64_t by_ns;
};

struct reef_shift_piece {
    uint64_t first_ns;
    uint64_t length_ns;
    int64_t by_ns;
    double slope;
};

// The last point at or before that time, else the first.
guint reef_shift_index(const GArray *shifts, uint64_t ns);
struct reef_shift_piece reef_shift_piece_at(const GArray *shifts, uint64_t ns);

static inline bool reef_shift_piece_holds(const struct reef_shift_piece *piece, uint64_t ns)
{
    return ns - piece->first_ns < piece->length_ns;
}

static inline int64_t reef_shift_piece_by(const struct reef_shift_piece *piece, uint64_t ns)
{
    return piece->by_ns + (int64_t)(piece->slope * (double)(int64_t)(ns - piece->first_ns));
}

// Times before the origin give 0.
static inline uint64_t reef_shift_piece_apply(const struct reef_shift_piece *piece, uint64_t ns)
{
    int64_t by_ns = reef_shift_piece_by(piece, ns);
    uint64_t shifted;
    return __builtin_add_overflow(ns, by_ns, &shifted) ? (by_ns < 0 ? 0 : UINT64_MAX) : shifted;
}

// From the first point to the last, of two or more.
double reef_mean_slope(const GArray *shifts);

int64_t reef_shift_by(const GArray *shifts, uint64_t ns);
void reef_shift(const GArray *shifts, uint64_t *ns);

#endif
