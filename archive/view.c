#include "archive/view.h"

#include "archive/keyed.h"

void reef_view_clear(struct reef_view *view)
{
    g_clear_pointer(&view->ranks, g_array_unref);
}

static int compare_ranks(const void *left, const void *right)
{
    return reef_compare(*(const uint32_t *)left, *(const uint32_t *)right);
}

void reef_sort_ranks(GArray *ranks)
{
    g_array_sort(ranks, compare_ranks);
}

uint32_t reef_view_position(const struct reef_view *view, uint32_t rank)
{
    if (!view->ranks)
        return rank;
    const uint32_t *first = (const uint32_t *)view->ranks->data;
    const uint32_t *match = bsearch(&rank, first, view->ranks->len, sizeof rank, compare_ranks);
    return match ? (uint32_t)(match - first) : REEF_NONE;
}

GArray *reef_view_locations(const struct reef_view *view, const struct reef_trace *trace, bool only_threads)
{
    GArray *locations = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t id = 0; id < trace->locations->len; id++) {
        const struct reef_location *location = reef_location_at(trace, id);
        if (reef_view_has_process(view, trace, location->process) &&
            (!only_threads || location->kind == REEF_LOCATION_THREAD))
            g_array_append_val(locations, id);
    }
    return locations;
}

struct reef_trace *reef_trace_in_view(const struct reef_trace *trace, const struct reef_view *view)
{
    struct reef_trace *seen = g_new(struct reef_trace, 1);
    *seen = *trace;
    seen->view = view;
    seen->chosen = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < trace->ranked_processes; i++)
        if (reef_view_has_process(view, trace, i))
            g_array_append_val(seen->chosen, i);
    return seen;
}

void reef_trace_in_view_free(struct reef_trace *trace)
{
    g_array_unref(trace->chosen);
    g_free(trace);
}
