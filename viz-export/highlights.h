// Which ranks and which times of a run deserve a look, by an analysis of all of it.
#ifndef REEF_HIGHLIGHTS_H
#define REEF_HIGHLIGHTS_H

#include "archive/view.h"
#include "viz-export/mark_source.h"

enum { REEF_WAIT_BINS = 4096 };

struct reef_highlights {
    uint32_t slowest; // spent the most time outside MPI
    uint32_t typical; // the median by that measure
    GArray *critical; // uint32_t: the few that hold the most of the critical path, ascending
    GArray *ranks;    // uint32_t: those first, then whom they send to or hear from, then all others
    uint64_t from_ns;
    uint64_t length_ns;
    uint64_t waits_ns[REEF_WAIT_BINS]; // in equal parts of that time
};

// Looks only within `bounds`.
struct reef_highlights *reef_highlights_new(struct reef_mark_source *source, const struct reef_view *bounds);
void reef_highlights_free(struct reef_highlights *highlights);

// The start of the window of that length with the most waiting. Of equal ones, the nearest to the middle.
uint64_t reef_worst_window(const struct reef_highlights *highlights, uint64_t length_ns, bool *has_waits);

#endif
