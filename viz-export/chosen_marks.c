#include "viz-export/chosen_marks.h"

#include "archive/keyed.h"

enum { WAITS, PATH, PILES };

struct choice {
    const struct reef_trace *trace;
    const struct reef_view *view;
    guint most;
    uint64_t found;
    GArray *piles[PILES];
    uint64_t shortest_ns[PILES]; // of those kept, once a pile is full
};

static int by_time(const void *left, const void *right)
{
    const struct reef_mark *a = left;
    const struct reef_mark *b = right;
    if (a->begin_ns != b->begin_ns)
        return reef_compare(a->begin_ns, b->begin_ns);
    return a->location != b->location ? reef_compare(a->location, b->location)
                                      : reef_compare(a->kind, b->kind);
}

static uint64_t length_of(const struct reef_mark *mark)
{
    return mark->end_ns - mark->begin_ns;
}

static int longest_first(const void *left, const void *right)
{
    int order = reef_compare(length_of(right), length_of(left));
    return order ? order : by_time(left, right);
}

static void keep_longest(GArray *pile, guint most)
{
    g_array_sort(pile, longest_first);
    g_array_set_size(pile, MIN(pile->len, most));
}

static void see_mark(void *context, const struct reef_mark *whole)
{
    struct choice *choice = context;
    const struct reef_trace *trace = choice->trace;
    const struct reef_view *view = choice->view;
    struct reef_mark mark = *whole;
    mark.begin_ns = MAX(mark.begin_ns, view->from_ns);
    mark.end_ns = MIN(mark.end_ns, view->until_ns);
    if (mark.begin_ns >= mark.end_ns ||
        !reef_view_has_process(view, trace, reef_location_at(trace, mark.location)->process))
        return;
    choice->found++;
    int pile = mark.kind == REEF_MARK_CRITICAL_PATH ? PATH : WAITS;
    if (length_of(&mark) < choice->shortest_ns[pile])
        return;
    g_array_append_val(choice->piles[pile], mark);
    if (choice->piles[pile]->len > 2 * choice->most) {
        keep_longest(choice->piles[pile], choice->most);
        choice->shortest_ns[pile] =
            length_of(&g_array_index(choice->piles[pile], struct reef_mark, choice->most - 1));
    }
}

GArray *reef_choose_marks(const struct reef_mark_source *source, const struct reef_view *view, uint64_t most,
                          uint64_t *found)
{
    GArray *waits = g_array_new(FALSE, FALSE, sizeof(struct reef_mark));
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(struct reef_mark));
    struct choice choice = {
        .trace = source->trace, .view = view, .most = (guint)most, .piles = {waits, path}};
    if (most > 0)
        reef_visit_marks(source, see_mark, &choice);
    keep_longest(path, choice.most - MIN(waits->len, choice.most / 2));
    keep_longest(waits, choice.most - path->len);
    g_array_append_vals(waits, path->data, path->len);
    g_array_sort(waits, by_time);
    *found = choice.found;
    return waits;
}

char *reef_words_for_mark(const struct reef_trace *trace, const struct reef_mark *mark)
{
    if (mark->kind == REEF_MARK_CRITICAL_PATH)
        return g_strdup("On the critical path");
    if (mark->cause_location == REEF_NONE)
        return g_strdup("Waited");
    const struct reef_location *cause = reef_location_at(trace, mark->cause_location);
    uint32_t rank = reef_process_at(trace, cause->process)->rank;
    const char *part = cause->is_gpu ? "the GPU of " : "";
    return rank == REEF_NONE ? g_strdup_printf("Waited for %sa helper", part)
                             : g_strdup_printf("Waited for %srank %u", part, rank);
}
