// A part of a trace: some of its ranks, in a window of time.
#ifndef REEF_VIEW_H
#define REEF_VIEW_H

#include "archive/trace.h"

struct reef_view {
    GArray *ranks;     // uint32_t, ascending. NULL for all of them, and the helpers too
    uint64_t from_ns;  // both edges belong to the window
    uint64_t until_ns; // UINT64_MAX for the end of the run
};
#define REEF_WHOLE_VIEW ((struct reef_view){NULL, 0, UINT64_MAX})

void reef_view_clear(struct reef_view *view);
typedef struct reef_view reef_view;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reef_view, reef_view_clear)

static inline bool reef_view_has_window(const struct reef_view *view)
{
    return view->from_ns > 0 || view->until_ns < UINT64_MAX;
}

static inline bool reef_view_is_whole(const struct reef_view *view)
{
    return !view->ranks && !reef_view_has_window(view);
}

static inline bool reef_view_has_time(const struct reef_view *view, uint64_t time_ns)
{
    return view->from_ns <= time_ns && time_ns <= view->until_ns;
}

static inline uint64_t reef_view_end(const struct reef_view *view, const struct reef_trace *trace)
{
    return MIN(view->until_ns, trace->duration_ns);
}

void reef_sort_ranks(GArray *ranks);

// A rank's position among the view's, or REEF_NONE.
uint32_t reef_view_position(const struct reef_view *view, uint32_t rank);

static inline bool reef_view_has_rank(const struct reef_view *view, uint32_t rank)
{
    return !view->ranks || reef_view_position(view, rank) != REEF_NONE;
}

static inline bool reef_view_has_process(const struct reef_view *view, const struct reef_trace *trace,
                                         uint32_t process)
{
    return reef_view_has_rank(view, reef_process_at(trace, process)->rank);
}

// The ids of its processes' locations, as uint32_t.
GArray *reef_view_locations(const struct reef_view *view, const struct reef_trace *trace, bool only_threads);

// The same trace, but its readers give only the window's events, with the regions cut at its edges. It must
// not outlive either argument.
struct reef_trace *reef_trace_in_view(const struct reef_trace *trace, const struct reef_view *view);
void reef_trace_in_view_free(struct reef_trace *trace);

static inline const struct reef_view *reef_view_of(const struct reef_trace *trace)
{
    static const struct reef_view whole = {NULL, 0, UINT64_MAX};
    return trace->view ? trace->view : &whole;
}

// How much of that stretch lies in the window.
static inline uint64_t reef_time_in_view(const struct reef_view *view, uint64_t begin_ns, uint64_t end_ns)
{
    return CLAMP(end_ns, view->from_ns, view->until_ns) - CLAMP(begin_ns, view->from_ns, view->until_ns);
}

#endif
