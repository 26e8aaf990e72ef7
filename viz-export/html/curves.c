#include "viz-export/html/curves.h"

#include "archive/keyed.h"
#include "viz-export/html/json.h"

#include <math.h>
#include <otf2/OTF2_Definitions.h>

enum { BINS = 400, MOST_CURVES = 48 };
// Over less time than this, a rate is mostly noise.
enum { NOISY_INTERVAL_NS = 50000000 };

struct point {
    double least;
    double sum;
    double most;
    uint32_t series;
};

struct curve {
    const struct reef_counter *first;
    uint32_t series;
    struct point points[BINS];
};

struct reef_curves {
    const struct reef_trace *trace;
    uint64_t bin_ns;
    uint32_t names;
    uint32_t *of_counter; // past MOST_CURVES for those that are left out
    struct curve all[MOST_CURVES];
};

// A level's peak in each bin, or a running total's growth.
struct series {
    struct reef_key key; // counter
    bool has_begun;
    uint64_t last_value;
    uint64_t last_ns;
    double values[BINS];
    uint64_t covered_ns[BINS];
};

static bool is_running_total(const struct reef_counter *counter)
{
    return counter->mode == OTF2_METRIC_ACCUMULATED_START;
}

struct reef_curves *reef_curves_new(const struct reef_trace *trace)
{
    struct reef_curves *curves = g_new0(struct reef_curves, 1);
    curves->trace = trace;
    curves->bin_ns = trace->duration_ns / BINS + 1;
    curves->of_counter = g_new(uint32_t, trace->counters->len);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < trace->counters->len; i++) {
        const struct reef_counter *counter = reef_counter_at(trace, i);
        if (!g_hash_table_contains(by_name, counter->name)) {
            if (curves->names < MOST_CURVES)
                curves->all[curves->names].first = counter;
            g_hash_table_insert(by_name, (void *)counter->name, GUINT_TO_POINTER(curves->names++));
        }
        curves->of_counter[i] = GPOINTER_TO_UINT(g_hash_table_lookup(by_name, counter->name));
    }
    return curves;
}

void reef_curves_free(struct reef_curves *curves)
{
    g_free(curves->of_counter);
    g_free(curves);
}

GHashTable *reef_readings_new(void)
{
    return reef_keyed_new(g_free);
}

// Covers the time from the last value until this one.
static void advance(struct series *series, const struct reef_curves *curves, uint64_t value, uint64_t time_ns)
{
    const struct reef_counter *counter = reef_counter_at(curves->trace, series->key.part[0]);
    double change = (double)value - (double)series->last_value;
    for (uint64_t at = series->last_ns; at < time_ns;) {
        uint64_t bin = at / curves->bin_ns;
        uint64_t part_ns = MIN(time_ns - at, curves->bin_ns - at % curves->bin_ns);
        double length = (double)(time_ns - series->last_ns);
        // A level that is only read now and then is taken to move evenly.
        double drift =
            counter->mode == OTF2_METRIC_ABSOLUTE_NEXT ? 0 : change * (double)(at - series->last_ns) / length;
        if (is_running_total(counter))
            series->values[bin] += MAX(change, 0) * (double)part_ns / length;
        else
            series->values[bin] = MAX(series->values[bin], (double)series->last_value + drift);
        series->covered_ns[bin] += part_ns;
        at += part_ns;
    }
}

void reef_readings_see(GHashTable *readings, const struct reef_curves *curves,
                       const struct reef_event *metric)
{
    uint32_t id = (uint32_t)metric->field[REEF_METRIC_COUNTER];
    if (curves->of_counter[id] >= MOST_CURVES)
        return;
    struct series *series = reef_keyed_ensure(readings, REEF_KEY(id), sizeof *series);
    uint64_t value = metric->field[REEF_METRIC_VALUE];
    uint64_t time_ns = MIN(metric->time, curves->trace->duration_ns);
    bool is_total = is_running_total(reef_counter_at(curves->trace, id));
    if (series->has_begun && is_total &&
        time_ns - series->last_ns < MIN(NOISY_INTERVAL_NS, 4 * curves->bin_ns))
        return;
    if (series->has_begun)
        advance(series, curves, value, time_ns);
    if (!is_total) {
        uint64_t bin = time_ns / curves->bin_ns;
        series->values[bin] = MAX(series->values[bin], (double)value);
        series->covered_ns[bin]++;
    }
    series->has_begun = true;
    series->last_value = value;
    series->last_ns = time_ns;
}

static void add_series(struct reef_curves *curves, struct series *series)
{
    const struct reef_counter *counter = reef_counter_at(curves->trace, series->key.part[0]);
    if (counter->mode == OTF2_METRIC_ABSOLUTE_NEXT)
        advance(series, curves, series->last_value,
                MIN(reef_process_at(curves->trace, counter->process)->end_ns, curves->trace->duration_ns));
    struct curve *curve = &curves->all[curves->of_counter[series->key.part[0]]];
    curve->series++;
    for (unsigned bin = 0; bin < BINS; bin++) {
        if (series->covered_ns[bin] == 0)
            continue;
        double value =
            series->values[bin] * (is_running_total(counter) ? 1e9 / (double)series->covered_ns[bin] : 1);
        struct point *point = &curve->points[bin];
        point->least = point->series++ ? MIN(point->least, value) : value;
        point->most = MAX(point->most, value);
        point->sum += value;
    }
}

void reef_curves_gather(struct reef_curves *curves, GHashTable *readings)
{
    g_autoptr(GPtrArray) all = reef_keyed_sorted(readings);
    for (guint i = 0; i < all->len; i++)
        add_series(curves, all->pdata[i]);
    g_hash_table_remove_all(readings);
}

static void write_curve(GString *json, const struct curve *curve)
{
    static const char *const keys[] = {"least", "mean", "most"};
    reef_json_open(json, NULL, '{');
    reef_json_text(json, "name", curve->first->name);
    reef_json_text(json, "unit", curve->first->unit);
    reef_json_text(json, "description", curve->first->description);
    reef_json_literal(json, "isRate", is_running_total(curve->first) ? "true" : "false");
    reef_json_integer(json, "series", curve->series);
    for (size_t key = 0; key < G_N_ELEMENTS(keys); key++) {
        reef_json_open(json, keys[key], '[');
        for (const struct point *point = curve->points; point < curve->points + BINS; point++) {
            double values[] = {point->least, point->sum / MAX(point->series, 1), point->most};
            reef_json_real(json, NULL, point->series ? values[key] : NAN);
        }
        reef_json_close(json, ']');
    }
    reef_json_close(json, '}');
}

void reef_write_curves(GString *json, const struct reef_curves *curves)
{
    reef_json_open(json, "counters", '{');
    reef_json_integer(json, "binLength", curves->bin_ns);
    reef_json_integer(json, "leftOut", curves->names - MIN(curves->names, MOST_CURVES));
    reef_json_open(json, "curves", '[');
    for (const struct curve *curve = curves->all; curve < curves->all + MOST_CURVES; curve++)
        if (curve->series > 0)
            write_curve(json, curve);
    reef_json_close(json, ']');
    reef_json_close(json, '}');
}
