// Medians throughout, so that neither one slow rank nor one slow unit moves what counts as typical.
#include "analyzer/outliers.h"

#include "archive/keyed.h"

#include <math.h>

#define LEAST_RATIO 1.1
#define LEAST_DEVIATIONS 6
#define DEVIATIONS_IN_MEDIAN_DISTANCE 1.48 // of a normal distribution

struct unit {
    struct reef_outlier sums;
    double ratio;    // to the typical time, in the median of its work
    double variance; // among its own ratios
    double evidence; // how many timings of equal weight its own are worth
};

static int by_work_unit_and_time(const void *left, const void *right)
{
    const struct reef_timing *a = left;
    const struct reef_timing *b = right;
    int order = a->work != b->work ? reef_compare(a->work, b->work) : reef_compare(a->unit, b->unit);
    return order ? order : reef_compare(a->each_ns, b->each_ns);
}

static double ratio_of(const struct reef_timing *timing)
{
    return (double)timing->each_ns / (double)MAX(timing->typical_ns, 1);
}

static int by_unit_and_ratio(const void *left, const void *right)
{
    const struct reef_timing *a = left;
    const struct reef_timing *b = right;
    if (a->unit != b->unit)
        return reef_compare(a->unit, b->unit);
    return ratio_of(a) != ratio_of(b) ? (ratio_of(a) < ratio_of(b) ? -1 : 1) : reef_compare(a->work, b->work);
}

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

// Of two middle values, takes the lower unless `upper`. Empties the array.
static double take_median(GArray *values, gboolean upper)
{
    g_array_sort(values, by_value);
    double median = values->len ? g_array_index(values, double, (values->len - !upper) / 2) : 0;
    g_array_set_size(values, 0);
    return median;
}

static void add_value(GArray *values, double value)
{
    g_array_append_val(values, value);
}

static void find_typical_times(GArray *timings)
{
    g_array_sort(timings, by_work_unit_and_time);
    struct reef_timing *all = (struct reef_timing *)timings->data;
    g_autoptr(GArray) medians = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint first = 0, next = 0; first < timings->len; first = next) {
        while (next < timings->len && all[next].work == all[first].work) {
            guint own = next;
            while (next < timings->len && all[next].work == all[own].work && all[next].unit == all[own].unit)
                next++;
            guint middle = (own + next - 1) / 2;
            add_value(medians, (double)all[middle].each_ns);
        }
        uint32_t units = medians->len;
        uint64_t typical_ns = (uint64_t)take_median(medians, FALSE);
        for (guint i = first; i < next; i++) {
            all[i].typical_ns = typical_ns;
            all[i].units = units;
        }
    }
}

static uint64_t weight_of(const struct reef_timing *timing)
{
    return timing->units > 1 ? timing->typical_ns * timing->times : 0;
}

// Takes one unit's timings, by ratio. False if most of its time went to work that no other unit did.
static gboolean weigh(const struct reef_timing *timings, guint count, struct unit *unit)
{
    *unit = (struct unit){.sums.unit = timings[0].unit};
    struct reef_outlier *sums = &unit->sums;
    uint64_t all_ns = 0;
    for (const struct reef_timing *timing = timings; timing < timings + count; timing++) {
        all_ns += timing->each_ns * timing->times;
        sums->time_ns += weight_of(timing) ? timing->each_ns * timing->times : 0;
        sums->typical_ns += weight_of(timing);
        sums->timings += weight_of(timing) > 0;
        sums->compared = MAX(sums->compared, timing->units);
    }
    if (sums->typical_ns == 0 || sums->time_ns < all_ns / 2)
        return FALSE;
    double mean = (double)sums->time_ns / (double)sums->typical_ns;
    double squared_shares = 0;
    uint64_t passed_ns = 0;
    for (const struct reef_timing *timing = timings; timing < timings + count; timing++) {
        double share = (double)weight_of(timing) / (double)sums->typical_ns;
        if (2 * passed_ns < sums->typical_ns)
            unit->ratio = ratio_of(timing);
        passed_ns += weight_of(timing);
        unit->variance += share * pow(ratio_of(timing) - mean, 2);
        squared_shares += share * share;
    }
    unit->evidence = 1 / squared_shares;
    unit->variance *= squared_shares < 1 ? 1 / (1 - squared_shares) : 0;
    return TRUE;
}

static GArray *weigh_units(GArray *timings)
{
    g_array_sort(timings, by_unit_and_ratio);
    const struct reef_timing *all = (const struct reef_timing *)timings->data;
    GArray *units = g_array_new(FALSE, FALSE, sizeof(struct unit));
    for (guint first = 0, next = 0; first < timings->len; first = next) {
        while (next < timings->len && all[next].unit == all[first].unit)
            next++;
        struct unit unit;
        if (weigh(all + first, next - first, &unit))
            g_array_append_val(units, unit);
    }
    return units;
}

// A unit must stand out from the scatter among the units, and from what the scatter within them could
// produce by chance.
GArray *reef_find_outliers(GArray *timings)
{
    find_typical_times(timings);
    g_autoptr(GArray) units = weigh_units(timings);
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < units->len; i++)
        add_value(values, fabs(g_array_index(units, struct unit, i).ratio - 1));
    double among = DEVIATIONS_IN_MEDIAN_DISTANCE * take_median(values, units->len > 2);
    for (guint i = 0; i < units->len; i++)
        add_value(values, g_array_index(units, struct unit, i).variance);
    double variance_within = take_median(values, TRUE);

    GArray *outliers = g_array_new(FALSE, FALSE, sizeof(struct reef_outlier));
    for (guint i = 0; i < units->len; i++) {
        const struct unit *unit = &g_array_index(units, struct unit, i);
        double deviation = fmax(among, sqrt(variance_within / unit->evidence));
        if (unit->ratio >= LEAST_RATIO && unit->ratio - 1 > LEAST_DEVIATIONS * deviation &&
            unit->sums.time_ns > unit->sums.typical_ns)
            g_array_append_val(outliers, unit->sums);
    }
    return outliers;
}
