// The table `counters`: the highest and the last value of each series, and how fast the running totals grew.
#include "analyzer/summary.h"

#include <otf2/OTF2_Definitions.h>

// Over less time than this, a rate is mostly noise.
#define SHORTEST_INTERVAL_NS 50000000ULL

struct reading {
    uint64_t value;
    uint64_t time;
};

struct series {
    struct reef_key key; // counter
    uint64_t values;
    uint64_t peak;
    uint64_t peak_ns;
    struct reading first;
    struct reading last;
    struct reading interval_start;
    uint64_t peak_rate;
    uint64_t peak_rate_ns; // when that interval ended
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

static uint64_t per_second(struct reading from, struct reading to)
{
    if (to.time <= from.time || to.value < from.value)
        return 0;
    return (uint64_t)MIN((double)(to.value - from.value) * 1e9 / (double)(to.time - from.time) + 0.5, 1e19);
}

static void follow_rate(struct series *series)
{
    if (series->last.time - series->interval_start.time < SHORTEST_INTERVAL_NS)
        return;
    uint64_t rate = per_second(series->interval_start, series->last);
    if (rate > series->peak_rate || !series->peak_rate_ns) {
        series->peak_rate = rate;
        series->peak_rate_ns = series->last.time;
    }
    series->interval_start = series->last;
}

static void see(void *state, const struct reef_location_reader *reader, const struct reef_event *event)
{
    (void)reader;
    struct series *series =
        reef_keyed_ensure(state, REEF_KEY((uint32_t)event->field[REEF_METRIC_COUNTER]), sizeof *series);
    series->last = (struct reading){event->field[REEF_METRIC_VALUE], event->time};
    if (series->values == 0)
        series->first = series->interval_start = series->last;
    if (series->values++ == 0 || series->last.value > series->peak) {
        series->peak = series->last.value;
        series->peak_ns = event->time;
    }
    follow_rate(series);
}

static void carry(void *data, struct reef_carrier *carrier)
{
    reef_carry_keyed(carrier, data, sizeof(struct series), NULL);
}

static void merge(void *total, void *state, uint32_t process)
{
    (void)process;
    reef_keyed_move(total, state);
}

static void report(void *state, struct reef_findings *findings)
{
    static const struct reef_column columns[] = {
        {"rank", REEF_COLUMN_NUMBER, "rank"},     {"name", REEF_COLUMN_WORD, "counter"},
        {"device", REEF_COLUMN_NUMBER, "GPU"},    {"values", REEF_COLUMN_COUNT, "values"},
        {"peak", REEF_COLUMN_COUNT, "peak"},      {"peak_ns", REEF_COLUMN_TIME, "at"},
        {"last", REEF_COLUMN_COUNT, "last"},      {"unit", REEF_COLUMN_WORD, "unit"},
        {"rate", REEF_COLUMN_COUNT, "mean/s"},    {"peak_rate", REEF_COLUMN_COUNT, "peak/s"},
        {"peak_rate_ns", REEF_COLUMN_TIME, "at"},
    };
    const struct reef_trace *trace = findings->trace;
    struct reef_table *table = reef_report_add(findings->report, "counters", columns, G_N_ELEMENTS(columns));
    g_autoptr(GPtrArray) all = reef_keyed_sorted(state);
    for (guint i = 0; i < all->len; i++) {
        const struct series *series = all->pdata[i];
        const struct reef_counter *counter = reef_counter_at(trace, series->key.part[0]);
        bool has_rate = counter->mode == OTF2_METRIC_ACCUMULATED_START && series->peak_rate_ns;
        REEF_ADD_ROW(table, REEF_RANK_CELL(reef_process_at(trace, counter->process)->rank),
                     REEF_T(counter->name), reef_device_cell(trace, counter->device), REEF_N(series->values),
                     REEF_N(series->peak), REEF_N(series->peak_ns), REEF_N(series->last.value),
                     REEF_T(counter->unit),
                     REEF_N(has_rate ? per_second(series->first, series->last) : REEF_NULL),
                     REEF_N(has_rate ? series->peak_rate : REEF_NULL),
                     REEF_N(has_rate ? series->peak_rate_ns : REEF_NULL));
    }
}

const struct reef_summary reef_counters_summary = {
    .needed_for = REEF_NEED_COUNTERS,
    .records = (const uint8_t[]){REEF_METRIC, 0},
    .create = create,
    .destroy = destroy,
    .see = see,
    .carry = carry,
    .merge = merge,
    .report = report,
};
