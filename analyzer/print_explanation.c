#include "analyzer/print_explanation.h"

#include "analyzer/print.h"
#include "analyzer/screen.h"
#include "analyzer/shorten.h"
#include "analyzer/words.h"

enum {
    MOST_ADVICE = 3,
    MOST_PATH_NAMES = 5,
    MOST_CAUSES = 4,
    MOST_STEPS = 3,
    LINE_WIDTH = 100,
    LONGEST_NAME = 60
};

static void print_title(FILE *out, const char *title, size_t shown, const struct reef_table *table)
{
    fprintf(out, "\n%s", title);
    if (shown < reef_table_rows(table))
        fprintf(out, " (the largest %zu of %zu; all with --table %s)", shown, reef_table_rows(table),
                table->name);
    fputc('\n', out);
}

static void print_paragraph(FILE *out, const char *indent, const char *text)
{
    g_autofree char *printable = reef_printable(text);
    g_autofree char *line = g_strconcat(indent, printable, NULL);
    reef_print_wrapped(out, line, strlen(indent), MIN(reef_screen_width(out), LINE_WIDTH));
}

static char *brief(const char *text)
{
    g_autofree char *printable = reef_printable(text);
    return reef_shorten_name(printable, LONGEST_NAME);
}

void reef_print_advice(FILE *out, const struct reef_table *advice, size_t most)
{
    for (size_t row = 0; row < MIN(reef_table_rows(advice), most); row++) {
        g_autofree char *saving = reef_words_for_time(reef_table_get(advice, row, "saving_ns").number);
        g_autofree char *where = brief(reef_table_get(advice, row, "where").text);
        fprintf(out, "  %zu. %s: saves at most %s (%.0f%% of the run)%s%s\n", row + 1,
                reef_table_get(advice, row, "rule").text, saving,
                100 * reef_table_get(advice, row, "share").real,
                !where[0]                            ? ""
                : g_str_has_prefix(where, "before ") ? ", "
                                                     : ", at ",
                where);
        print_paragraph(out, "     ", reef_table_get(advice, row, "text").text);
    }
}

// The name, and what tells it apart: the function within a region, or the place of code that has no name.
static char *describe(const char *name, const char *function, const char *where)
{
    g_autofree char *short_name = brief(name);
    g_autofree char *detail = brief(function[0] ? function : name[0] == '(' ? where : "");
    return g_strconcat(short_name, function[0] ? ", mostly in " : detail[0] ? " " : "", detail, NULL);
}

static char *words_for_rank(const struct reef_table *table, size_t row)
{
    uint64_t rank = reef_table_get(table, row, "most_rank").number;
    double share = reef_table_get(table, row, "most_share").real;
    if (rank == REEF_NULL || share < 0.05)
        return g_strdup(rank == REEF_NULL ? "-" : "many");
    return share >= 0.995 ? g_strdup_printf("%" G_GUINT64_FORMAT, rank)
                          : g_strdup_printf("%" G_GUINT64_FORMAT " (%.0f%%)", rank, 100 * share);
}

// Rows under a hundredth of the run are noise.
static size_t count_notable(const struct reef_table *table, const char *key, uint64_t duration_ns,
                            size_t most)
{
    size_t count = 0;
    while (count < MIN(reef_table_rows(table), most) &&
           reef_table_get(table, count, key).number >= duration_ns / 100)
        count++;
    return count;
}

// The largest rows of a table: three of its columns as they are, the rank, and a description.
enum { COPIED_COLUMNS = 3 };
static const struct ranking {
    const char *table;
    const char *title;
    size_t most;
    struct reef_column columns[COPIED_COLUMNS + 2]; // the first orders the rows
    const char *function_key;
    const char *where_key;
} rankings[] = {
    {"path_names",
     "Critical path",
     MOST_PATH_NAMES,
     {{"path_ns", REEF_COLUMN_TIME, "time"},
      {"share", REEF_COLUMN_SHARE, "share"},
      {"on", REEF_COLUMN_WORD, "on"},
      {"most_rank", REEF_COLUMN_WORD, "rank"},
      {"name", REEF_COLUMN_SENTENCE, "name"}},
     "function",
     "where"},
    {"wait_causes",
     "Waits",
     MOST_CAUSES,
     {{"wait_ns", REEF_COLUMN_TIME, "total"},
      {"kind", REEF_COLUMN_WORD, "kind"},
      {"region", REEF_COLUMN_WORD, "call"},
      {"most_rank", REEF_COLUMN_WORD, "for rank"},
      {"cause", REEF_COLUMN_SENTENCE, "root cause"}},
     "cause_function",
     "cause_where"},
};

static void print_ranking(FILE *out, const struct reef_report *report, const struct ranking *ranking,
                          uint64_t duration_ns, bool with_ranks)
{
    const struct reef_table *all = reef_report_find(report, ranking->table);
    const struct reef_column *columns = ranking->columns;
    size_t count = count_notable(all, columns[0].key, duration_ns, ranking->most);
    if (count == 0)
        return;
    struct reef_report *scratch = reef_report_new();
    struct reef_table *table = reef_report_add(scratch, all->name, columns, G_N_ELEMENTS(ranking->columns));
    for (size_t row = 0; row < count; row++) {
        g_autofree char *rank = words_for_rank(all, row);
        g_autofree char *name = describe(reef_table_get(all, row, columns[COPIED_COLUMNS + 1].key).text,
                                         reef_table_get(all, row, ranking->function_key).text,
                                         reef_table_get(all, row, ranking->where_key).text);
        REEF_ADD_ROW(table, reef_table_get(all, row, columns[0].key),
                     reef_table_get(all, row, columns[1].key), reef_table_get(all, row, columns[2].key),
                     REEF_T(rank), REEF_T(name));
    }
    print_title(out, ranking->title, count, all);
    reef_print_table(out, table, NULL, with_ranks);
    reef_report_free(scratch);
}

static void print_percentages(FILE *out, const struct reef_table *table, const char *key, int width)
{
    enum { MARGIN = 27 }; // the heading, and the figures for the whole run
    size_t in_a_line = (MAX(reef_screen_width(out), 2 * MARGIN) - MARGIN) / (size_t)width;
    for (size_t row = 0; row < reef_table_rows(table); row++) {
        union reef_cell cell = reef_table_get(table, row, key);
        if (row > 0 && row % in_a_line == 0)
            fprintf(out, "\n%*s", MARGIN, "");
        if (cell.number == REEF_NULL)
            fprintf(out, "%*s", width, "-");
        else
            fprintf(out, "%*.0f", width, 100 * cell.real);
    }
}

static void print_efficiency(FILE *out, const struct reef_report *report, bool with_ranks)
{
    static const char *const keys[] = {"load_balance", "communication", "gpu_offload", "gpu_busy"};
    const struct reef_table *whole = reef_report_find(report, "efficiency");
    if (reef_table_rows(whole) == 0)
        return;
    size_t first = with_ranks && reef_table_get(whole, 0, "communication").number != REEF_NULL ? 0 : 2;
    size_t end = reef_table_get(whole, 0, "gpu_busy").number == REEF_NULL ? 2 : 4;
    if (first < end)
        fputs("\nEfficiency in %  run work   over time\n", out);
    for (size_t i = first; i < end; i++) {
        fprintf(out, "  %-13s", whole->columns[reef_table_column(whole, keys[i])].heading);
        print_percentages(out, whole, keys[i], 5);
        fputs("  ", out);
        print_percentages(out, reef_report_find(report, "efficiency_over_time"), keys[i], 4);
        fputc('\n', out);
    }
    enum { WORK = 1 };
    union reef_cell host = reef_table_get(whole, WORK, "gpu_offload");
    union reef_cell gpu = reef_table_get(whole, WORK, "gpu_busy");
    if (host.number != REEF_NULL && gpu.number != REEF_NULL && host.real < 0.5 && gpu.real >= 0.5)
        fputs("  The host is mostly in CUDA's calls, which costs nothing while the GPU is busy.\n", out);
}

static int by_duration(const void *left, const void *right, void *steps)
{
    uint64_t a = reef_table_get(steps, *(const guint *)left, "duration_ns").number;
    uint64_t b = reef_table_get(steps, *(const guint *)right, "duration_ns").number;
    return (a < b) - (a > b);
}

static void print_steps(FILE *out, const struct reef_table *steps)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint row = 0; row < reef_table_rows(steps); row++)
        g_array_append_val(rows, row);
    if (rows->len == 0)
        return;
    g_array_sort_with_data(rows, by_duration, (void *)steps);
    fputs("\nSteps", out);
    if (rows->len > MOST_STEPS + 1) {
        fprintf(out, " (the longest %d and the median of %u; all with --table steps)", MOST_STEPS, rows->len);
        g_array_index(rows, guint, MOST_STEPS) = g_array_index(rows, guint, MAX(rows->len / 2, MOST_STEPS));
        g_array_set_size(rows, MOST_STEPS + 1);
    }
    fputc('\n', out);
    reef_print_table(out, steps, rows, true);
}

void reef_print_explanation(FILE *out, const struct reef_report *report)
{
    const struct reef_table *run = reef_report_find(report, "run");
    const struct reef_table *advice = reef_report_find(report, "advice");
    const struct reef_table *estimates = reef_report_find(report, "what_if");
    uint64_t duration_ns = reef_table_get(run, 0, "duration_ns").number;
    bool with_ranks = reef_table_get(run, 0, "ranks").number > 1;
    if (!reef_table_get(run, 0, "waits_complete").number)
        fputs("Some waits cannot be seen in it, so the critical path and the advice are partial.\n", out);
    if (reef_table_rows(advice) > 0)
        print_title(out, "What to change first", MOST_ADVICE, advice);
    reef_print_advice(out, advice, MOST_ADVICE);
    if (reef_table_rows(estimates) > 0) {
        fputs("\nWhat if\n", out);
        reef_print_table(out, estimates, NULL, true);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(rankings); i++)
        print_ranking(out, report, &rankings[i], duration_ns, with_ranks);
    print_efficiency(out, report, with_ranks);
    print_steps(out, reef_report_find(report, "steps"));
}
