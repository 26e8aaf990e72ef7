// The table `kernels`: launches, the distribution of their times, and how they were configured.
#include "analyzer/histogram.h"
#include "analyzer/summary.h"

struct kernel {
    struct reef_key key; // region
    struct reef_histogram times;
    struct reef_spread spread;
    const struct configuration *usual;
};

enum { REGION, BLOCK_THREADS, REGISTERS, SHARED_BYTES };
struct configuration {
    struct reef_key key;
    uint64_t total_ns;
};

// The kernel that a location is running.
struct running {
    struct reef_key key; // location's local id
    struct configuration *configuration;
};

struct kernels {
    const struct reef_trace *trace;
    uint32_t *namesakes;
    GHashTable *kernels;
    GHashTable *configurations;
    GHashTable *running;
};

static void free_kernel(void *kernel)
{
    reef_histogram_clear(&((struct kernel *)kernel)->times);
    g_free(kernel);
}

static void *create(const struct reef_trace *trace)
{
    struct kernels *state = g_new(struct kernels, 1);
    *state = (struct kernels){trace, reef_region_namesakes(trace), reef_keyed_new(free_kernel),
                              reef_keyed_new(g_free), reef_keyed_new(g_free)};
    return state;
}

static void destroy(void *data)
{
    struct kernels *state = data;
    g_hash_table_unref(state->kernels);
    g_hash_table_unref(state->configurations);
    g_hash_table_unref(state->running);
    g_free(state->namesakes);
    g_free(state);
}

static struct reef_key configuration_key(uint32_t region, const struct reef_event *launch)
{
    uint64_t threads = reef_event_attribute(launch, REEF_ATTRIBUTE_BLOCK_X, 0) *
                       reef_event_attribute(launch, REEF_ATTRIBUTE_BLOCK_Y, 1) *
                       reef_event_attribute(launch, REEF_ATTRIBUTE_BLOCK_Z, 1);
    uint64_t shared = reef_event_attribute(launch, REEF_ATTRIBUTE_STATIC_SHARED, 0) +
                      reef_event_attribute(launch, REEF_ATTRIBUTE_DYNAMIC_SHARED, 0);
    return REEF_KEY(region, (uint32_t)threads,
                    (uint32_t)reef_event_attribute(launch, REEF_ATTRIBUTE_REGISTERS, 0), (uint32_t)shared);
}

static void see(void *data, const struct reef_location_reader *reader, const struct reef_event *event)
{
    struct kernels *state = data;
    if (!reader->location->is_gpu ||
        reef_region_at(state->trace, event->field[REEF_REGION_FIELD])->family != REEF_FAMILY_KERNEL)
        return;
    uint32_t region = state->namesakes[event->field[REEF_REGION_FIELD]];
    struct running *running =
        reef_keyed_ensure(state->running, REEF_KEY(reader->location->local_id), sizeof *running);
    if (event->type == REEF_ENTER) {
        running->configuration = reef_keyed_ensure(state->configurations, configuration_key(region, event),
                                                   sizeof(struct configuration));
        return;
    }
    uint64_t duration = reader->stack[reader->depth].inclusive_ns;
    struct kernel *kernel = reef_keyed_ensure(state->kernels, REEF_KEY(region), sizeof *kernel);
    reef_histogram_add(&kernel->times, duration);
    running->configuration->total_ns += duration;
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
        reef_spread_add(&total->spread, totals->trace, process, kernel->times.sum);
    }
    g_hash_table_iter_init(&each, state->configurations);
    for (const struct configuration *part; g_hash_table_iter_next(&each, (void **)&part, NULL);)
        ((struct configuration *)reef_keyed_ensure(totals->configurations, part->key, sizeof *part))
            ->total_ns += part->total_ns;
    g_hash_table_remove_all(state->kernels);
    g_hash_table_remove_all(state->configurations);
    g_hash_table_remove_all(state->running);
}

static void choose_usual_configurations(struct kernels *state)
{
    g_autoptr(GPtrArray) all = reef_keyed_sorted(state->configurations);
    for (guint i = 0; i < all->len; i++) {
        const struct configuration *configuration = all->pdata[i];
        struct kernel *kernel = reef_keyed_find(state->kernels, REEF_KEY(configuration->key.part[REGION]));
        if (!kernel->usual || configuration->total_ns > kernel->usual->total_ns)
            kernel->usual = configuration;
    }
}

static void report(void *data, struct reef_findings *findings)
{
    static const struct reef_column columns[] = {
        {"name", REEF_COLUMN_NAME, "name"},         {"launches", REEF_COLUMN_COUNT, "launches"},
        {"total_ns", REEF_COLUMN_TIME, "total"},    REEF_SPREAD_COLUMNS("ns", REEF_COLUMN_TIME),
        {"min_ns", REEF_COLUMN_TIME, NULL},         {"median_ns", REEF_COLUMN_TIME, "median"},
        {"p99_ns", REEF_COLUMN_TIME, "p99"},        {"max_ns", REEF_COLUMN_TIME, NULL},
        {"registers", REEF_COLUMN_COUNT, NULL},     {"shared_bytes", REEF_COLUMN_BYTES, NULL},
        {"block_threads", REEF_COLUMN_COUNT, NULL},
    };
    struct kernels *state = data;
    struct reef_table *table = reef_report_add(findings->report, "kernels", columns, G_N_ELEMENTS(columns));
    choose_usual_configurations(state);
    g_autoptr(GPtrArray) all = reef_keyed_sorted(state->kernels);
    for (guint i = 0; i < all->len; i++) {
        struct kernel *kernel = all->pdata[i];
        const struct reef_histogram *times = &kernel->times;
        const uint32_t *usual = kernel->usual->key.part;
        reef_spread_finish(&kernel->spread, state->trace);
        REEF_ADD_ROW(table, REEF_T(reef_region_at(state->trace, usual[REGION])->name), REEF_N(times->count),
                     REEF_N(times->sum), REEF_SPREAD_CELLS(kernel->spread), REEF_N(times->least),
                     REEF_N(reef_histogram_quantile(times, 50)), REEF_N(reef_histogram_quantile(times, 99)),
                     REEF_N(times->most), REEF_N(usual[REGISTERS]), REEF_N(usual[SHARED_BYTES]),
                     REEF_N(usual[BLOCK_THREADS]));
    }
    reef_table_sort(table, "total_ns");
}

const struct reef_summary reef_kernels_summary = {
    .records = (const uint8_t[]){REEF_ENTER, REEF_LEAVE, 0},
    .create = create,
    .destroy = destroy,
    .see = see,
    .merge = merge,
    .report = report,
};
