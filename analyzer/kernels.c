// The tables `kernels` and `kernel_ranges`: launches, their times, their geometry, and who launched them.
#include "analyzer/geometry.h"
#include "analyzer/histogram.h"
#include "analyzer/links.h"
#include "analyzer/summary.h"
#include "archive/recent.h"

// The launches of a kernel that have one configuration, or come from one range. Keys start with the region.
struct share {
    struct reef_key key;
    uint64_t launches;
    uint64_t total_ns;
    uint64_t longest_ns;
    struct reef_geometry geometry; // of the longest
};

struct kernel {
    struct reef_key key; // region
    struct reef_histogram times;
    struct reef_histogram delays;
    uint64_t early;
    struct reef_spread spread;
    const struct share *usual[2]; // configuration and range
};

enum { CONFIGURATIONS, RANGES, REGION = 0, RANGE = 1 };

struct kernels {
    const struct reef_trace *trace;
    uint32_t *namesakes;
    GHashTable *kernels;
    GHashTable *shares[2];
    struct reef_recent recent_kernels;
    struct reef_recent recent_shares[2];
    struct reef_links *links;
    uint64_t early_work; // of any kind
};

static void free_kernel(void *data)
{
    struct kernel *kernel = data;
    reef_histogram_clear(&kernel->times);
    reef_histogram_clear(&kernel->delays);
    g_free(kernel);
}

REEF_INLINE void add_share(struct kernels *state, int kind, const struct share *part)
{
    struct share *share =
        reef_recent_ensure(&state->recent_shares[kind], state->shares[kind], part->key, sizeof *share);
    if (share->launches == 0 || part->longest_ns > share->longest_ns) {
        share->longest_ns = part->longest_ns;
        share->geometry = part->geometry;
    }
    share->launches += part->launches;
    share->total_ns += part->total_ns;
}

static void see_link(void *context, const struct reef_cause *launch, const struct reef_effect *work)
{
    struct kernels *state = context;
    struct kernel *kernel = work->subject;
    bool is_early = launch && work->start_ns < launch->time;
    state->early_work += is_early;
    if (!kernel)
        return;
    kernel->early += is_early;
    if (launch)
        reef_histogram_add(&kernel->delays, is_early ? 0 : work->start_ns - launch->time);
    add_share(state, RANGES,
              &(struct share){.key = REEF_KEY(kernel->key.part[REGION], launch ? launch->range : REEF_NONE),
                              .launches = 1,
                              .total_ns = work->length_ns});
}

static void *create(const struct reef_trace *trace)
{
    struct kernels *state = g_new(struct kernels, 1);
    *state = (struct kernels){trace,
                              reef_region_namesakes(trace),
                              reef_keyed_new(free_kernel),
                              {reef_keyed_new(g_free), reef_keyed_new(g_free)},
                              .links = reef_links_new(see_link, state)};
    return state;
}

static void destroy(void *data)
{
    struct kernels *state = data;
    g_hash_table_unref(state->kernels);
    g_hash_table_unref(state->shares[CONFIGURATIONS]);
    g_hash_table_unref(state->shares[RANGES]);
    reef_links_free(state->links);
    g_free(state->namesakes);
    g_free(state);
}

static void see(void *data, const struct reef_location_reader *reader, const struct reef_event *event)
{
    struct kernels *state = data;
    enum reef_launching launching = reef_region_at(state->trace, event->field[REEF_REGION_FIELD])->launching;
    if (launching == REEF_LAUNCHES_NOTHING)
        return;
    uint32_t range = reef_innermost(reader, REEF_LABEL_FAMILIES);
    reef_links_add_cause(state->links, (uint32_t)reef_event_attribute(event, REEF_ATTRIBUTE_CORRELATION, 0),
                         launching == REEF_LAUNCHES_GRAPH,
                         &(struct reef_cause){.time = event->time,
                                              .range = range == REEF_NONE ? range : state->namesakes[range]});
}

static void see_span(void *data, const struct reef_location_reader *reader, const struct reef_span *span)
{
    struct kernels *state = data;
    if (reader->location->kind != REEF_LOCATION_STREAM)
        return;
    struct kernel *kernel = NULL;
    if (span->kind == REEF_SPAN_KERNEL) {
        uint32_t region = state->namesakes[span->first.field[REEF_REGION_FIELD]];
        struct reef_geometry geometry = reef_geometry_of(&span->first, reader->location->gpu.device);
        kernel = reef_recent_ensure(&state->recent_kernels, state->kernels, REEF_KEY(region), sizeof *kernel);
        reef_histogram_add(&kernel->times, span->length_ns);
        add_share(state, CONFIGURATIONS,
                  &(struct share){reef_geometry_key(&geometry, region), 1, span->length_ns, span->length_ns,
                                  geometry});
    }
    reef_links_add_effect(
        state->links, span->correlation,
        &(struct reef_effect){.start_ns = span->first.time, .length_ns = span->length_ns, .subject = kernel});
}

static void carry_histograms(struct reef_carrier *carrier, void *kernel)
{
    reef_histogram_carry(carrier, &((struct kernel *)kernel)->times);
    reef_histogram_carry(carrier, &((struct kernel *)kernel)->delays);
}

static void finish(void *data)
{
    struct kernels *state = data;
    reef_links_finish(state->links);
    state->recent_kernels = state->recent_shares[CONFIGURATIONS] = state->recent_shares[RANGES] =
        (struct reef_recent){0};
}

static void carry(void *data, struct reef_carrier *carrier)
{
    struct kernels *state = data;
    reef_carry_keyed(carrier, state->kernels, sizeof(struct kernel), carry_histograms);
    for (int kind = CONFIGURATIONS; kind <= RANGES; kind++)
        reef_carry_keyed(carrier, state->shares[kind], sizeof(struct share), NULL);
    REEF_CARRY(carrier, &state->early_work);
}

static void merge(void *total_data, void *data, uint32_t process)
{
    struct kernels *totals = total_data;
    struct kernels *state = data;
    GHashTableIter each;
    g_hash_table_iter_init(&each, state->kernels);
    for (const struct kernel *kernel; g_hash_table_iter_next(&each, (void **)&kernel, NULL);) {
        struct kernel *total = reef_keyed_ensure(totals->kernels, kernel->key, sizeof *total);
        reef_histogram_merge(&total->times, &kernel->times);
        reef_histogram_merge(&total->delays, &kernel->delays);
        total->early += kernel->early;
        reef_spread_add(&total->spread, totals->trace, process, kernel->times.sum);
    }
    for (int kind = CONFIGURATIONS; kind <= RANGES; kind++) {
        g_hash_table_iter_init(&each, state->shares[kind]);
        for (const struct share *part; g_hash_table_iter_next(&each, (void **)&part, NULL);)
            add_share(totals, kind, part);
    }
    totals->early_work += state->early_work;
}

static void reset(void *data)
{
    struct kernels *state = data;
    g_hash_table_remove_all(state->kernels);
    for (int kind = CONFIGURATIONS; kind <= RANGES; kind++)
        g_hash_table_remove_all(state->shares[kind]);
    state->early_work = 0;
}

static void choose_usual(struct kernels *state, int kind)
{
    g_autoptr(GPtrArray) all = reef_keyed_sorted(state->shares[kind]);
    for (guint i = 0; i < all->len; i++) {
        const struct share *share = all->pdata[i];
        struct kernel *kernel = reef_keyed_find(state->kernels, REEF_KEY(share->key.part[REGION]));
        if (!kernel->usual[kind] || share->total_ns > kernel->usual[kind]->total_ns)
            kernel->usual[kind] = share;
    }
}

static const char *name_of(const struct kernels *state, uint32_t region)
{
    return region == REEF_NONE ? "" : reef_region_at(state->trace, region)->name;
}

static void report_ranges(const struct kernels *state, struct reef_report *report)
{
    static const struct reef_column columns[] = {
        {"range", REEF_COLUMN_WORD, "range"},
        {"name", REEF_COLUMN_NAME, "kernel"},
        {"launches", REEF_COLUMN_COUNT, "launches"},
        {"total_ns", REEF_COLUMN_TIME, "total"},
    };
    struct reef_table *table = reef_report_add(report, "kernel_ranges", columns, G_N_ELEMENTS(columns));
    GHashTableIter each;
    g_hash_table_iter_init(&each, state->shares[RANGES]);
    for (const struct share *share; g_hash_table_iter_next(&each, (void **)&share, NULL);)
        if (share->key.part[RANGE] != REEF_NONE)
            REEF_ADD_ROW(table, REEF_T(name_of(state, share->key.part[RANGE])),
                         REEF_T(name_of(state, share->key.part[REGION])), REEF_N(share->launches),
                         REEF_N(share->total_ns));
    reef_table_sort(table, "total_ns");
}

static void report(void *data, struct reef_findings *findings)
{
    static const struct reef_column columns[] = {
        {"name", REEF_COLUMN_NAME, "name"},      {"launches", REEF_COLUMN_COUNT, "launches"},
        {"total_ns", REEF_COLUMN_TIME, "total"}, REEF_SPREAD_COLUMNS("ns", REEF_COLUMN_TIME),
        {"min_ns", REEF_COLUMN_TIME, NULL},      {"median_ns", REEF_COLUMN_TIME, "median"},
        {"p99_ns", REEF_COLUMN_TIME, "p99"},     {"max_ns", REEF_COLUMN_TIME, NULL},
        {"linked", REEF_COLUMN_COUNT, NULL},     {"early", REEF_COLUMN_COUNT, NULL},
        {"delay_ns", REEF_COLUMN_TIME, "delay"}, {"delay_p99_ns", REEF_COLUMN_TIME, NULL},
        {"range", REEF_COLUMN_WORD, "range"},    REEF_GEOMETRY_COLUMNS,
    };
    struct kernels *state = data;
    struct reef_table *table = reef_report_add(findings->report, "kernels", columns, G_N_ELEMENTS(columns));
    choose_usual(state, CONFIGURATIONS);
    choose_usual(state, RANGES);
    GHashTableIter each;
    g_hash_table_iter_init(&each, state->kernels);
    for (struct kernel *kernel; g_hash_table_iter_next(&each, (void **)&kernel, NULL);) {
        const struct reef_histogram *times = &kernel->times;
        const struct reef_histogram *delays = &kernel->delays;
        reef_spread_finish(&kernel->spread, state->trace);
        union reef_cell row[G_N_ELEMENTS(columns)] = {
            REEF_T(name_of(state, kernel->key.part[REGION])),
            REEF_N(times->count),
            REEF_N(times->sum),
            REEF_SPREAD_CELLS(kernel->spread),
            REEF_N(times->least),
            REEF_N(reef_histogram_quantile(times, 50)),
            REEF_N(reef_histogram_quantile(times, 99)),
            REEF_N(times->most),
            REEF_N(delays->count),
            REEF_N(kernel->early),
            REEF_N(delays->count ? reef_histogram_quantile(delays, 50) : REEF_NULL),
            REEF_N(delays->count ? reef_histogram_quantile(delays, 99) : REEF_NULL),
            REEF_T(name_of(state, kernel->usual[RANGES]->key.part[RANGE]))};
        reef_geometry_cells(state->trace, &kernel->usual[CONFIGURATIONS]->geometry,
                            row + G_N_ELEMENTS(row) - REEF_GEOMETRY_CELLS);
        reef_table_add(table, row, G_N_ELEMENTS(row));
    }
    reef_table_sort(table, "total_ns");
    report_ranges(state, findings->report);
    findings->early_work = state->early_work;
}

const struct reef_summary reef_kernels_summary = {
    .records = (const uint8_t[]){REEF_ENTER, 0},
    .families = 1 << REEF_FAMILY_CUDA_CALL,
    .needs_attributes = true,
    .span_kinds = REEF_GPU_SPANS,
    .create = create,
    .destroy = destroy,
    .see = see,
    .see_span = see_span,
    .finish = finish,
    .carry = carry,
    .merge = merge,
    .reset = reset,
    .report = report,
};
