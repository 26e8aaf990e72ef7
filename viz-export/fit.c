// Sizes are measured and not estimated, so the view that comes out is known to fit.
#include "viz-export/fit.h"

#include "analyzer/words.h"
#include "viz-export/highlights.h"

#include <math.h>

// The window shrinks before the ranks get fewer than this, so that there are messages to see.
enum { FEW_RANKS = 8 };
enum { SHORTEST_WINDOW_NS = 1000, SHRINKING = 8, CLOSE_ENOUGH_PERCENT = 4 };

struct search {
    struct reef_fit *fit;
    struct reef_highlights *highlights;
    bool has_waits; // in the window
    GError *error;
};

// With round numbers at its edges.
static void place_window(const struct search *search, uint64_t length_ns, struct reef_view *view,
                         bool *has_waits)
{
    uint64_t from_ns = reef_worst_window(search->highlights, length_ns, has_waits);
    uint64_t step_ns = 1;
    while (step_ns <= length_ns / 1000)
        step_ns *= 10;
    view->from_ns = (from_ns + step_ns - 1) / step_ns * step_ns;
    view->until_ns = (from_ns + length_ns) / step_ns * step_ns;
    if (view->until_ns >= search->fit->source->trace->duration_ns)
        view->until_ns = UINT64_MAX;
}

// The view becomes the result if it fits, or while nothing has.
static bool fits(struct search *search, uint64_t rank_count, uint64_t length_ns)
{
    struct reef_fit *fit = search->fit;
    const struct reef_highlights *highlights = search->highlights;
    g_auto(reef_view) view = {NULL, fit->bounds->from_ns, fit->bounds->until_ns};
    if (highlights && rank_count < highlights->ranks->len) {
        view.ranks = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        reef_sort_ranks(g_array_append_vals(view.ranks, highlights->ranks->data, (guint)rank_count));
    } else if (fit->bounds->ranks) {
        view.ranks = g_array_ref(fit->bounds->ranks);
    }
    bool has_waits = false;
    if (highlights && length_ns < highlights->length_ns)
        place_window(search, length_ns, &view, &has_waits);
    uint64_t bytes = 0;
    if (search->error || !fit->measure(fit->context, &view, &bytes, &search->error))
        return false;
    if (bytes <= fit->most_bytes || fit->bytes > fit->most_bytes) {
        reef_view_clear(&fit->view);
        fit->view = (struct reef_view){g_steal_pointer(&view.ranks), view.from_ns, view.until_ns};
        fit->bytes = bytes;
        search->has_waits = has_waits;
    }
    return bytes <= fit->most_bytes;
}

// The next number to try between one that fits and one that does not; 0 once they are close.
static uint64_t between(uint64_t low, uint64_t high)
{
    if (high - low <= MAX(1, low / 100 * CLOSE_ENOUGH_PERCENT))
        return 0;
    uint64_t mean = (uint64_t)sqrt((double)low * (double)high);
    return CLAMP(mean, low + 1, high - 1);
}

static bool fit_window(struct search *search, uint64_t rank_count)
{
    uint64_t high = search->highlights->length_ns;
    if (high <= SHORTEST_WINDOW_NS || !fits(search, rank_count, SHORTEST_WINDOW_NS))
        return false;
    uint64_t low = SHORTEST_WINDOW_NS;
    for (uint64_t next; (next = between(low, high));) {
        next = MAX(next, high / SHRINKING);
        *(fits(search, rank_count, next) ? &low : &high) = next;
    }
    return true;
}

static void search_view(struct search *search)
{
    uint64_t high = search->highlights->ranks->len;
    uint64_t low = MIN(high, FEW_RANKS);
    if (low < high && fits(search, low, UINT64_MAX)) {
        for (uint64_t next; (next = between(low, high));)
            *(fits(search, next, UINT64_MAX) ? &low : &high) = next;
        return;
    }
    while (low > 0 && !fit_window(search, low))
        low /= 2;
}

static char *give_reasons(const struct search *search)
{
    const struct reef_highlights *highlights = search->highlights;
    const struct reef_view *view = &search->fit->view;
    GString *reasons = g_string_new(NULL);
    g_string_append_printf(reasons, "  Rank %u is the slowest: it spends the most time outside MPI.\n",
                           highlights->slowest);
    if (highlights->typical != highlights->slowest && reef_view_has_rank(view, highlights->typical))
        g_string_append_printf(reasons, "  Rank %u is typical.\n", highlights->typical);
    g_autoptr(GArray) critical = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (guint i = 0; i < highlights->critical->len; i++)
        if (reef_view_has_rank(view, g_array_index(highlights->critical, uint32_t, i)))
            g_array_append_val(critical, g_array_index(highlights->critical, uint32_t, i));
    g_autofree char *list = reef_words_for_ranks(critical);
    if (critical->len > 0)
        g_string_append_printf(reasons, "  The critical path runs most on %s.\n", list);
    if (view->from_ns != search->fit->bounds->from_ns || view->until_ns != search->fit->bounds->until_ns)
        g_string_append(reasons, search->has_waits
                                     ? "  The window is the one of its length with the most waiting.\n"
                                     : "  Nobody waits, so the window lies in the middle.\n");
    return g_string_free(reasons, FALSE);
}

bool reef_fit_view(struct reef_fit *fit, GError **error)
{
    struct search search = {.fit = fit};
    fit->bytes = UINT64_MAX;
    if (!fits(&search, UINT64_MAX, UINT64_MAX) && !search.error) {
        search.highlights = reef_highlights_new(fit->source, fit->bounds);
        search_view(&search);
        fit->reasons = give_reasons(&search);
        reef_highlights_free(search.highlights);
    }
    if (search.error)
        g_propagate_error(error, search.error);
    return !search.error;
}
