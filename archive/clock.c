// The rate comes from the monotonic clock, which NTP steers but never steps. Real time gives only the
// offset, at the first reading, so a step of the real-time clock bends nothing.
#include "archive/clock.h"

enum { MOST_KNOTS = 256, THIN_AT = 4096 };
#define SHORTEST_PIECE_NS 1000000000ULL // over less, the noise of a reading shows in the rate
#define ONE_NS_PER_TICK (1ULL << 32)

struct knot {
    uint64_t ticks;
    uint64_t monotonic_ns;
    uint64_t realtime_ns;
};

struct reef_clock {
    GArray *knots;
    uint64_t origin_ns;
    GArray *shifts;
};

struct reef_clock *reef_clock_new(void)
{
    struct reef_clock *clock = g_new0(struct reef_clock, 1);
    clock->knots = g_array_new(FALSE, FALSE, sizeof(struct knot));
    return clock;
}

void reef_clock_free(struct reef_clock *clock)
{
    g_array_unref(clock->knots);
    g_clear_pointer(&clock->shifts, g_array_unref);
    g_free(clock);
}

static int by_ticks(const void *left, const void *right)
{
    const struct knot *a = left;
    const struct knot *b = right;
    if (a->ticks != b->ticks)
        return a->ticks < b->ticks ? -1 : 1;
    return (a->monotonic_ns > b->monotonic_ns) - (a->monotonic_ns < b->monotonic_ns);
}

// Keeps the first reading, the last, and evenly spaced ones between.
static void thin(GArray *readings)
{
    g_array_sort(readings, by_ticks);
    struct knot *knots = (struct knot *)readings->data;
    uint64_t span = knots[readings->len - 1].monotonic_ns - knots[0].monotonic_ns;
    uint64_t spacing = MAX(SHORTEST_PIECE_NS, span / MOST_KNOTS);
    guint kept = 1;
    for (guint i = 1; i < readings->len; i++) {
        if (knots[i].ticks <= knots[kept - 1].ticks || knots[i].monotonic_ns <= knots[kept - 1].monotonic_ns)
            continue;
        bool last_is_short =
            kept > 1 && knots[kept - 1].monotonic_ns - knots[kept - 2].monotonic_ns < spacing;
        knots[last_is_short ? kept - 1 : kept++] = knots[i];
    }
    if (kept > 2 && knots[kept - 1].monotonic_ns - knots[kept - 2].monotonic_ns < spacing) {
        knots[kept - 2] = knots[kept - 1];
        kept--;
    }
    g_array_set_size(readings, kept);
}

void reef_clock_add_reading(struct reef_clock *clock, const struct reef_status *status)
{
    struct knot knot = {status->ticks, status->monotonic_ns, status->realtime_ns};
    g_array_append_val(clock->knots, knot);
    if (clock->knots->len == THIN_AT)
        thin(clock->knots);
}

void reef_clock_fit(struct reef_clock *clock)
{
    if (clock->knots->len == 0)
        reef_clock_add_reading(clock, &(struct reef_status){0});
    thin(clock->knots);
}

void reef_clock_set_origin(struct reef_clock *clock, uint64_t origin_ns)
{
    clock->origin_ns = origin_ns;
}

void reef_clock_set_shifts(struct reef_clock *clock, GArray *shifts)
{
    g_clear_pointer(&clock->shifts, g_array_unref);
    clock->shifts = g_array_ref(shifts);
}

const GArray *reef_clock_shifts(const struct reef_clock *clock)
{
    return clock->shifts;
}

static uint64_t rate_between(const struct knot *from, const struct knot *to)
{
    if (to->ticks == from->ticks)
        return ONE_NS_PER_TICK;
    return (uint64_t)(((unsigned __int128)(to->monotonic_ns - from->monotonic_ns) << 32) /
                      (to->ticks - from->ticks));
}

struct reef_clock_piece reef_clock_piece_at(const struct reef_clock *clock, uint64_t ticks)
{
    const struct knot *knots = (const struct knot *)clock->knots->data;
    guint last = clock->knots->len - 1;
    guint low = 0;
    for (guint high = last; low + 1 < high;) {
        guint middle = (low + high) / 2;
        if (knots[middle].ticks <= ticks)
            low = middle;
        else
            high = middle;
    }
    const struct knot *from = &knots[low];
    const struct knot *to = &knots[MIN(low + 1, last)];
    uint64_t rate = rate_between(from, to);
    __int128 from_ns =
        (__int128)knots[0].realtime_ns + (from->monotonic_ns - knots[0].monotonic_ns) - clock->origin_ns;

    if (ticks >= from->ticks && from_ns >= 0) {
        uint64_t end = low + 1 < last ? to->ticks : UINT64_MAX;
        return (struct reef_clock_piece){from->ticks, end - from->ticks, (uint64_t)from_ns, rate,
                                         .is_shifted = clock->shifts};
    }
    // Before the first reading or the origin, a piece serves one tick only.
    uint64_t distance = ticks >= from->ticks ? ticks - from->ticks : from->ticks - ticks;
    __int128 length = (__int128)((unsigned __int128)distance * rate >> 32);
    __int128 ns = ticks >= from->ticks ? from_ns + length : from_ns - length;
    return (struct reef_clock_piece){ticks, 1, ns > 0 ? (uint64_t)ns : 0, .is_shifted = clock->shifts};
}

uint64_t reef_clock_ns(const struct reef_clock *clock, uint64_t ticks)
{
    struct reef_clock_piece piece = {0};
    return reef_clock_convert(clock, &piece, ticks);
}

uint64_t reef_clock_duration(const struct reef_clock *clock, uint64_t ticks)
{
    const struct knot *knots = (const struct knot *)clock->knots->data;
    return (uint64_t)((unsigned __int128)ticks * rate_between(knots, &knots[clock->knots->len - 1]) >> 32);
}
