#include "archive/shifts.h"

guint reef_shift_index(const GArray *shifts, uint64_t ns)
{
    guint low = 0;
    for (guint high = shifts->len; low + 1 < high;) {
        guint middle = (low + high) / 2;
        if (g_array_index(shifts, struct reef_shift, middle).at_ns <= ns)
            low = middle;
        else
            high = middle;
    }
    return low;
}

struct reef_shift_piece reef_shift_piece_at(const GArray *shifts, uint64_t ns)
{
    guint index = reef_shift_index(shifts, ns);
    const struct reef_shift *from = &g_array_index(shifts, struct reef_shift, index);
    if (ns < from->at_ns)
        return (struct reef_shift_piece){0, from->at_ns, from->by_ns, 0};
    if (index + 1 == shifts->len)
        return (struct reef_shift_piece){from->at_ns, UINT64_MAX - from->at_ns, from->by_ns, 0};
    uint64_t length_ns = from[1].at_ns - from->at_ns;
    return (struct reef_shift_piece){from->at_ns, length_ns, from->by_ns,
                                     (double)(from[1].by_ns - from->by_ns) / (double)length_ns};
}

double reef_mean_slope(const GArray *shifts)
{
    const struct reef_shift *first = &g_array_index(shifts, struct reef_shift, 0);
    const struct reef_shift *last = first + shifts->len - 1;
    return (double)(last->by_ns - first->by_ns) / (double)(last->at_ns - first->at_ns);
}

int64_t reef_shift_by(const GArray *shifts, uint64_t ns)
{
    struct reef_shift_piece piece = reef_shift_piece_at(shifts, ns);
    return reef_shift_piece_by(&piece, ns);
}

void reef_shift(const GArray *shifts, uint64_t *ns)
{
    struct reef_shift_piece piece = reef_shift_piece_at(shifts, *ns);
    *ns = reef_shift_piece_apply(&piece, *ns);
}
