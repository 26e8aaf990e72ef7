// The table `advice`, and what its rules share.
#include "analyzer/explain/evidence.h"
#include "analyzer/explain/tables.h"
#include "analyzer/shorten.h"

void reef_finding_add(struct reef_finding *finding, const struct reef_activity *activity, uint64_t saving_ns)
{
    finding->saving_ns += saving_ns;
    reef_totals_add(&finding->totals, &activity->totals);
    if (!finding->worst || saving_ns > finding->worst_ns) {
        finding->worst = activity;
        finding->worst_ns = saving_ns;
    }
}

bool reef_is_worth_advice(const struct reef_evidence *evidence, uint64_t saving_ns)
{
    enum { LEAST_SAVING_NS = 1000000, PARTS_OF_WORK = 20, PARTS_OF_RUN = 100 };
    return saving_ns >= LEAST_SAVING_NS && saving_ns >= evidence->work_ns / PARTS_OF_WORK &&
           saving_ns >= reef_length_of(evidence->story->span) / PARTS_OF_RUN;
}

void reef_advise(const struct reef_evidence *evidence, const char *rule, uint64_t saving_ns,
                 const char *where, const char *format, ...)
{
    uint64_t duration_ns = reef_length_of(evidence->story->span);
    if (!reef_is_worth_advice(evidence, saving_ns))
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    saving_ns = MIN(saving_ns, duration_ns);
    REEF_ADD_ROW(evidence->advice, REEF_T(rule), REEF_N(saving_ns), REEF_T(where), REEF_T(text),
                 reef_ratio_cell(saving_ns, duration_ns));
}

char *reef_brief_name(const char *name)
{
    enum { LONGEST_NAME = 60 };
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    return reef_shorten_name(valid, LONGEST_NAME);
}

uint64_t reef_column_sum(const struct reef_evidence *evidence, const char *table, const char *key)
{
    const struct reef_table *rows = reef_report_find(evidence->report, table);
    size_t column = reef_table_column(rows, key);
    uint64_t sum = 0;
    for (size_t row = 0; row < reef_table_rows(rows); row++)
        sum += reef_table_row(rows, row)[column].number == REEF_NULL
                   ? 0
                   : reef_table_row(rows, row)[column].number;
    return sum;
}

void reef_report_advice(struct reef_path_witness *witness, struct reef_report *report)
{
    static const struct reef_column columns[] = {
        {"rule", REEF_COLUMN_WORD, "rule"},    {"saving_ns", REEF_COLUMN_TIME, "saves at most"},
        {"where", REEF_COLUMN_NAME, "where"},  {"text", REEF_COLUMN_SENTENCE, "text"},
        {"share", REEF_COLUMN_SHARE, "share"},
    };
    struct reef_table *table = reef_report_add(report, "advice", columns, G_N_ELEMENTS(columns));
    if (!witness)
        return;
    struct reef_evidence evidence = reef_evidence_of(witness, report);
    reef_advise_on_mpi(&evidence);
    reef_advise_on_copies(&evidence);
    reef_advise_on_host(&evidence);
    reef_advise_on_kernels(&evidence);
    reef_evidence_clear(&evidence);
    reef_table_sort(table, "saving_ns");
}
