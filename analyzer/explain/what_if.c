#include "analyzer/explain/replay.h"
#include "analyzer/explain/tables.h"

static double scale_for(const struct reef_change *change, unsigned index,
                        const struct reef_activity *activity)
{
    const struct reef_activity_totals *totals = &activity->totals;
    switch (change->kind) {
    case REEF_CHANGE_SPEED:
        return activity->key.changes >> index & 1 ? 1 / change->speedup : 1;
    case REEF_CHANGE_IDEAL_NETWORK:
        return activity->on == REEF_ON_NETWORK ? 0 : 1;
    default:
        if (!reef_crosses_bus(activity) || totals->time_ns == 0)
            return 1;
        return MAX(1, (double)totals->bytes / change->bytes_per_ns / (double)totals->time_ns);
    }
}

// With the changes from `first` up to `end`.
static void add_estimate(const struct reef_story *story, unsigned first, unsigned end, const char *text,
                         struct reef_table *table)
{
    uint32_t count = reef_activity_count(story->activities);
    g_autofree double *scales = g_new(double, count);
    uint64_t round_trip_ns = 0;
    for (uint32_t id = 0; id < count; id++) {
        scales[id] = 1;
        for (unsigned i = first; i < end; i++)
            scales[id] *= scale_for(&story->changes[i], i, reef_activity_at(story->activities, id));
    }
    for (unsigned i = first; i < end; i++)
        round_trip_ns += 2 * story->changes[i].latency_ns;
    uint64_t estimate_ns = reef_replay(story, scales, round_trip_ns);
    REEF_ADD_ROW(table, REEF_T(text), REEF_N(story->trace->duration_ns), REEF_N(estimate_ns),
                 reef_ratio_cell(story->trace->duration_ns, estimate_ns));
}

void reef_report_what_if(const struct reef_story *story, struct reef_report *report)
{
    static const struct reef_column columns[] = {
        {"change", REEF_COLUMN_NAME, "change"},
        {"duration_ns", REEF_COLUMN_TIME, "now"},
        {"estimate_ns", REEF_COLUMN_TIME, "then"},
        {"speedup", REEF_COLUMN_REAL, "speed-up"},
    };
    struct reef_table *table = reef_report_add(report, "what_if", columns, G_N_ELEMENTS(columns));
    for (unsigned i = 0; story && i < story->change_count; i++)
        add_estimate(story, i, i + 1, story->changes[i].text, table);
    if (story && story->change_count > 1)
        add_estimate(story, 0, story->change_count, "(all together)", table);
}
