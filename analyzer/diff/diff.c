// The tables `run` and `losses` of a comparison.
#include "analyzer/diff/diff.h"

const char *const reef_diff_table_names[] = {
    "run", "losses", "setup", "critical_path", "waits", "kernels", "regions", "flows", "hotspots", NULL,
};

uint64_t reef_traced_ranks(const struct reef_report *report)
{
    const struct reef_table *ranks = reef_report_find(report, "ranks");
    uint64_t count = 0;
    for (size_t row = 0; row < reef_table_rows(ranks); row++)
        count += reef_table_get(ranks, row, "rank").number != REEF_NULL;
    return MAX(count, 1);
}

static uint64_t of_run(const struct reef_side *side, const char *key)
{
    return reef_table_get(reef_report_find(side->report, "run"), 0, key).number;
}

static void add_run(const struct reef_side sides[REEF_SIDES], struct reef_report *diff)
{
    static const struct reef_column columns[] = {
        {"complete", REEF_COLUMN_FLAG, "complete"},   REEF_CHANGE_COLUMNS,
        {"before_ranks", REEF_COLUMN_COUNT, "ranks"}, {"after_ranks", REEF_COLUMN_COUNT, "after"},
        {"before", REEF_COLUMN_SENTENCE, NULL},       {"after", REEF_COLUMN_SENTENCE, NULL},
    };
    const struct reef_side *before = &sides[REEF_BEFORE];
    const struct reef_side *after = &sides[REEF_AFTER];
    REEF_ADD_ROW(reef_report_add(diff, "run", columns, G_N_ELEMENTS(columns)),
                 REEF_N(of_run(before, "complete") && of_run(after, "complete")),
                 REEF_CHANGE_CELLS(of_run(before, "duration_ns"), of_run(after, "duration_ns")),
                 REEF_N(of_run(before, "ranks")), REEF_N(of_run(after, "ranks")), REEF_T(before->path),
                 REEF_T(after->path));
}

static void add_losses(const struct reef_side sides[REEF_SIDES], struct reef_report *diff)
{
    static const struct reef_column columns[] = {
        {"trace", REEF_COLUMN_WORD, "trace"},   {"rank", REEF_COLUMN_NUMBER, "rank"},
        {"kind", REEF_COLUMN_WORD, "kind"},     {"count", REEF_COLUMN_COUNT, "count"},
        {"text", REEF_COLUMN_SENTENCE, "text"},
    };
    struct reef_table *table = reef_report_add(diff, "losses", columns, G_N_ELEMENTS(columns));
    for (int side = 0; side < REEF_SIDES; side++) {
        const struct reef_table *losses = reef_report_find(sides[side].report, "losses");
        for (size_t row = 0; row < reef_table_rows(losses); row++)
            REEF_ADD_ROW(table, REEF_T(side == REEF_BEFORE ? "before" : "after"),
                         reef_table_get(losses, row, "rank"), reef_table_get(losses, row, "kind"),
                         reef_table_get(losses, row, "count"), reef_table_get(losses, row, "text"));
    }
}

struct reef_report *reef_diff(const struct reef_side sides[REEF_SIDES])
{
    struct reef_report *diff = reef_report_new();
    diff->names = reef_diff_table_names;
    add_run(sides, diff);
    add_losses(sides, diff);
    reef_diff_setup(sides, diff);
    reef_diff_times(sides, diff);
    return diff;
}
