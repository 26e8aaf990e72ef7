#include "viz-export/highlights.h"

#include "archive/keyed.h"
#include "archive/parcel.h"

enum { MOST_CRITICAL = 3, LEAST_CRITICAL_PERCENT = 10 };

struct amount {
    uint32_t rank;
    uint64_t ns;
};

struct keyed_time {
    struct reef_key key;
    uint64_t ns;
};

struct search {
    struct reef_highlights *highlights;
    const struct reef_trace *trace;
    const struct reef_view *bounds;
    GHashTable *listed;
    GHashTable *path_ns; // struct keyed_time, by rank
};

static uint64_t bin_width(const struct reef_highlights *highlights)
{
    return highlights->length_ns / REEF_WAIT_BINS + 1;
}

static void add_wait(struct reef_highlights *highlights, uint64_t begin_ns, uint64_t end_ns)
{
    uint64_t width = bin_width(highlights);
    for (uint64_t at = begin_ns, next; at < end_ns; at = next) {
        next = MIN((at / width + 1) * width, end_ns);
        highlights->waits_ns[at / width] += next - at;
    }
}

static void see_mark(void *context, const struct reef_mark *mark)
{
    const struct search *search = context;
    struct reef_highlights *highlights = search->highlights;
    uint64_t begin_ns = MAX(mark->begin_ns, highlights->from_ns);
    uint64_t end_ns = MIN(mark->end_ns, highlights->from_ns + highlights->length_ns);
    uint32_t rank =
        reef_process_at(search->trace, reef_location_at(search->trace, mark->location)->process)->rank;
    if (begin_ns >= end_ns || rank == REEF_NONE || !reef_view_has_rank(search->bounds, rank))
        return;
    if (mark->kind == REEF_MARK_CRITICAL_PATH)
        ((struct keyed_time *)reef_keyed_ensure(search->path_ns, REEF_KEY(rank), sizeof(struct keyed_time)))
            ->ns += end_ns - begin_ns;
    else if (mark->kind != REEF_MARK_GPU_IDLE) // a GPU idles most before the work has started
        add_wait(highlights, begin_ns - highlights->from_ns, end_ns - highlights->from_ns);
}

static int largest_first(const void *left, const void *right)
{
    const struct amount *a = left;
    const struct amount *b = right;
    return a->ns != b->ns ? reef_compare(b->ns, a->ns) : reef_compare(a->rank, b->rank);
}

static bool may_list(const struct search *search, uint64_t rank)
{
    return rank < REEF_NONE && reef_view_has_rank(search->bounds, (uint32_t)rank) &&
           reef_process_of_rank(search->trace, (uint32_t)rank);
}

static void list(const struct search *search, uint64_t number)
{
    uint32_t rank = (uint32_t)number;
    if (may_list(search, number) && g_hash_table_add(search->listed, GUINT_TO_POINTER(rank)))
        g_array_append_val(search->highlights->ranks, rank);
}

static void list_slowest_and_typical(const struct search *search, const struct reef_table *ranks)
{
    g_autoptr(GArray) work = g_array_new(FALSE, FALSE, sizeof(struct amount));
    for (size_t row = 0; row < reef_table_rows(ranks); row++) {
        uint64_t rank = reef_table_get(ranks, row, "rank").number;
        uint64_t duration_ns = reef_table_get(ranks, row, "duration_ns").number;
        struct amount amount = {(uint32_t)rank,
                                duration_ns - MIN(duration_ns, reef_table_get(ranks, row, "mpi_ns").number)};
        if (may_list(search, rank))
            g_array_append_val(work, amount);
    }
    if (work->len == 0)
        return;
    g_array_sort(work, largest_first);
    list(search, search->highlights->slowest = g_array_index(work, struct amount, 0).rank);
    list(search, search->highlights->typical = g_array_index(work, struct amount, work->len / 2).rank);
}

static void list_critical(const struct search *search)
{
    g_autoptr(GArray) shares = g_array_new(FALSE, FALSE, sizeof(struct amount));
    g_autoptr(GPtrArray) by_rank = reef_keyed_sorted(search->path_ns);
    for (guint i = 0; i < by_rank->len; i++) {
        const struct keyed_time *time = by_rank->pdata[i];
        g_array_append_vals(shares, &(struct amount){time->key.part[0], time->ns}, 1);
    }
    g_array_sort(shares, largest_first);
    for (guint i = 0; i < MIN(shares->len, MOST_CRITICAL); i++) {
        struct amount share = g_array_index(shares, struct amount, i);
        if (i > 0 && share.ns < search->highlights->length_ns / 100 * LEAST_CRITICAL_PERCENT)
            break;
        g_array_append_val(search->highlights->critical, share.rank);
        list(search, share.rank);
    }
    reef_sort_ranks(search->highlights->critical);
}

static void list_partners(const struct search *search, const struct reef_table *messages)
{
    const GArray *ranks = search->highlights->ranks;
    size_t from = reef_table_column(messages, "from");
    size_t to = reef_table_column(messages, "to");
    for (guint i = 0, foremost = ranks->len; i < foremost; i++) {
        for (size_t row = 0; row < reef_table_rows(messages); row++) {
            const union reef_cell *cells = reef_table_row(messages, row);
            if (cells[from].number == g_array_index(ranks, uint32_t, i))
                list(search, cells[to].number);
            else if (cells[to].number == g_array_index(ranks, uint32_t, i))
                list(search, cells[from].number);
        }
    }
}

static void learn_from_chief(struct reef_highlights *highlights)
{
    GByteArray *parcel = g_byte_array_new();
    REEF_PUT(parcel, highlights->slowest);
    REEF_PUT(parcel, highlights->typical);
    REEF_PUT(parcel, highlights->waits_ns);
    reef_put_array(parcel, highlights->critical);
    reef_put_array(parcel, highlights->ranks);
    g_autoptr(GByteArray) chiefs = reef_crew_broadcast(REEF_CHIEF, parcel);
    struct reef_bytes bytes = reef_bytes_of(chiefs);
    REEF_TAKE(&bytes, highlights->slowest);
    REEF_TAKE(&bytes, highlights->typical);
    REEF_TAKE(&bytes, highlights->waits_ns);
    reef_take_array(&bytes, g_array_set_size(highlights->critical, 0));
    reef_take_array(&bytes, g_array_set_size(highlights->ranks, 0));
}

struct reef_highlights *reef_highlights_new(struct reef_mark_source *source, const struct reef_view *bounds)
{
    const struct reef_trace *trace = source->trace;
    struct reef_highlights *highlights = g_new0(struct reef_highlights, 1);
    highlights->critical = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    highlights->ranks = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    highlights->from_ns = bounds->from_ns;
    highlights->length_ns = reef_view_end(bounds, trace) - bounds->from_ns;
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) path_ns = reef_keyed_new(g_free);
    struct search search = {highlights, trace, bounds, listed, path_ns};
    struct reef_report *report = reef_analyze_and_keep_marks(source, see_mark, &search);
    if (reef_is_chief()) {
        list_slowest_and_typical(&search, reef_report_find(report, "ranks"));
        list_critical(&search);
        list_partners(&search, reef_report_find(report, "messages"));
        for (uint32_t i = 0; i < trace->ranked_processes; i++)
            list(&search, reef_process_at(trace, i)->rank);
    }
    g_clear_pointer(&report, reef_report_free);
    learn_from_chief(highlights);
    return highlights;
}

void reef_highlights_free(struct reef_highlights *highlights)
{
    g_array_unref(highlights->critical);
    g_array_unref(highlights->ranks);
    g_free(highlights);
}

uint64_t reef_worst_window(const struct reef_highlights *highlights, uint64_t length_ns, bool *has_waits)
{
    uint64_t width = bin_width(highlights);
    int64_t used_bins = (int64_t)(highlights->length_ns / width + 1);
    int64_t bins = CLAMP((int64_t)(length_ns / width), 1, used_bins);
    int64_t middle = (used_bins - bins) / 2;
    int64_t best = middle;
    uint64_t most_ns = 0;
    uint64_t sum_ns = 0;
    for (int64_t first = 1 - bins; first + bins <= used_bins; first++) {
        sum_ns += highlights->waits_ns[first + bins - 1] - (first > 0 ? highlights->waits_ns[first - 1] : 0);
        if (first >= 0 &&
            (sum_ns > most_ns || (sum_ns == most_ns && ABS(first - middle) < ABS(best - middle)))) {
            best = first;
            most_ns = sum_ns;
        }
    }
    *has_waits = most_ns > 0;
    uint64_t centre_ns = (uint64_t)(2 * best + bins) * width / 2;
    return highlights->from_ns +
           MIN(centre_ns - MIN(centre_ns, length_ns / 2), highlights->length_ns - length_ns);
}
