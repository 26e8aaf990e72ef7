// The table `counters`: the highest and the last value of each series.
#include "analyzer/summary.h"

struct series {
    struct reef_key key; // counter
    uint64_t values;
    uint64_t peak;
    uint64_t peak_ns;
    uint64_t last;
};

static void *create(const struct reef_trace *trace)
{
    (void)trace;
    return reef_keyed_new(g_free);
}

static void destroy(void *state)
{
    g_hash_table_unref(state);
}

static void see(void *state, const struct reef_location_reader *reader, const struct reef_event *event)
{
    (void)reader;
    struct series *series =
        reef_keyed_ensure(state, REEF_KEY((uint32_t)event->field[REEF_METRIC_COUNTER]), sizeof *series);
    series->last = event->field[REEF_METRIC_VALUE];
    if (series->values++ == 0 || series->last > series->peak) {
        series->peak = series->last;
        series->peak_ns = event->time;
    }
}

static void merge(void *total, void *state, uint32_t process)
{
    (void)process;
    reef_keyed_move(total, state);
}

static void report(void *state, struct reef_findings *findings)
{
    static const struct reef_column columns[] = {
        {"rank", REEF_COLUMN_NUMBER, "rank"},  {"name", REEF_COLUMN_WORD, "counter"},
        {"device", REEF_COLUMN_NUMBER, "GPU"}, {"values", REEF_COLUMN_COUNT, "values"},
        {"peak", REEF_COLUMN_COUNT, "peak"},   {"peak_ns", REEF_COLUMN_TIME, "at"},
        {"last", REEF_COLUMN_COUNT, "last"},   {"unit", REEF_COLUMN_WORD, "unit"},
    };
    const struct reef_trace *trace = findings->trace;
    struct reef_table *table = reef_report_add(findings->report, "counters", columns, G_N_ELEMENTS(columns));
    g_autoptr(GPtrArray) all = reef_keyed_sorted(state);
    for (guint i = 0; i < all->len; i++) {
        const struct series *series = all->pdata[i];
        const struct reef_counter *counter = reef_counter_at(trace, series->key.part[0]);
        REEF_ADD_ROW(table, REEF_RANK_CELL(reef_process_at(trace, counter->process)->rank),
                     REEF_T(counter->name), reef_device_cell(trace, counter->device), REEF_N(series->values),
                     REEF_N(series->peak), REEF_N(series->peak_ns), REEF_N(series->last),
                     REEF_T(counter->unit));
    }
}

const struct reef_summary reef_counters_summary = {
    .records = (const uint8_t[]){REEF_METRIC, 0},
    .create = create,
    .destroy = destroy,
    .see = see,
    .merge = merge,
    .report = report,
};
