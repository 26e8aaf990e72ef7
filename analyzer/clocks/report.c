// The table `clocks`: how wrong each node's clock was, and how wrong it may still be.
#include "analyzer/clocks/report.h"

#include "analyzer/words.h"

_Static_assert(REEF_UNBOUNDED == REEF_NULL, "what has no bound is null in a table");

struct reef_clock_totals reef_report_clocks(const struct reef_trace *trace, struct reef_report *report)
{
    static const struct reef_column columns[] = {
        {"host", REEF_COLUMN_WORD, "host"},
        {"first_rank", REEF_COLUMN_NUMBER, "first rank"},
        {"offset_ns", REEF_COLUMN_TIME_CHANGE, "offset"},
        {"drift_ppm", REEF_COLUMN_REAL, "drift, ppm"},
        {"pieces", REEF_COLUMN_COUNT, "pieces"},
        {"uncertainty_ns", REEF_COLUMN_TIME, "uncertainty"},
        {"violations_found", REEF_COLUMN_COUNT, "violations"},
        {"violations_left", REEF_COLUMN_COUNT, "left"},
    };
    struct reef_table *table = reef_report_add(report, "clocks", columns, G_N_ELEMENTS(columns));
    struct reef_clock_totals totals = {0};
    if (!reef_spans_nodes(trace))
        return totals;
    g_autofree bool *is_listed = g_new0(bool, trace->nodes->len);
    for (uint32_t i = 0; i < trace->ranked_processes; i++) {
        const struct reef_process *process = reef_process_at(trace, i);
        const struct reef_node *node = reef_node_at(trace, process->node);
        if (is_listed[process->node])
            continue;
        is_listed[process->node] = true;
        struct reef_skew skew = node->skew;
        if (!trace->has_checked_clocks)
            skew = (struct reef_skew){.pieces = 1,
                                      .uncertainty_ns = i == 0 ? 0 : REEF_UNBOUNDED,
                                      .violations_found = REEF_NULL,
                                      .violations_left = REEF_NULL};
        REEF_ADD_ROW(table, REEF_T(node->host), REEF_N(process->rank), {.change = skew.offset_ns},
                     REEF_R(skew.drift * 1e6), REEF_N(skew.pieces), REEF_N(skew.uncertainty_ns),
                     REEF_N(skew.violations_found), REEF_N(skew.violations_left));
        totals.uncertainty_ns = MAX(totals.uncertainty_ns, skew.uncertainty_ns);
        totals.violations_left =
            trace->has_checked_clocks ? totals.violations_left + skew.violations_left : REEF_NULL;
    }
    return totals;
}

void reef_print_clocks(FILE *out, const struct reef_report *report)
{
    const struct reef_table *clocks = reef_report_find(report, "clocks");
    const struct reef_table *run = reef_report_find(report, "run");
    if (reef_table_rows(clocks) == 0 || reef_table_get(run, 0, "clock_violations").number == REEF_NULL)
        return;
    uint64_t offset_ns = 0;
    double drift_ppm = 0;
    for (size_t row = 0; row < reef_table_rows(clocks); row++) {
        int64_t own_offset_ns = reef_table_get(clocks, row, "offset_ns").change;
        double own_drift_ppm = reef_table_get(clocks, row, "drift_ppm").real;
        offset_ns = MAX(offset_ns, (uint64_t)ABS(own_offset_ns));
        drift_ppm = MAX(drift_ppm, ABS(own_drift_ppm));
    }
    g_autofree char *offset = reef_words_for_time(offset_ns);
    if (offset_ns > 0 || drift_ppm > 0)
        fprintf(out, "The nodes' clocks were corrected by up to %s and %.1f ppm", offset, drift_ppm);
    else
        fputs("The nodes' clocks are as recorded", out);
    uint64_t uncertainty_ns = reef_table_get(run, 0, "clock_uncertainty_ns").number;
    g_autofree char *uncertainty = reef_words_for_time(uncertainty_ns);
    if (uncertainty_ns == REEF_NULL)
        fputs("; the messages do not show how well they agree.\n", out);
    else
        fprintf(out, ", and may be up to %s off.\n", uncertainty);
}
