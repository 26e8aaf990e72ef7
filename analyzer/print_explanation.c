#include "analyzer/print_explanation.h"

#include "analyzer/print.h"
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
    g_auto(GStrv) words = g_strsplit(printable, " ", -1);
    size_t width = 0;
    for (char **word = words; *word; word++) {
        size_t length = reef_text_width(*word);
        bool breaks = width > 0 && strlen(indent) + width + length > LINE_WIDTH;
        fprintf(out, "%s%s%s", breaks ? "\n" : "", breaks || width == 0 ? indent : " ", *word);
        width = (breaks ? 0 : width) + length + 1;
    }
    fputc('\n', out);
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

static void print_path(FILE *out, const struct reef_table *names, uint64_t duration_ns, bool with_ranks)
{
    static const struct reef_column columns[] = {
        {"path_ns", REEF_COLUMN_TIME, "time"},  {"share", REEF_COLUMN_SHARE, "share"},
        {"on", REEF_COLUMN_WORD, "on"},         {"most_rank", REEF_COLUMN_WORD, "rank"},
        {"name", REEF_COLUMN_SENTENCE, "name"},
    };
    size_t count = count_notable(names, "path_ns", duration_ns, MOST_PATH_NAMES);
    if (count == 0)
        return;
    struct reef_report *scratch = reef_report_new();
    struct reef_table *table = reef_report_add(scratch, names->name, columns, G_N_ELEMENTS(columns));
    for (size_t row = 0; row < count; row++) {
        g_autofree char *rank = words_for_rank(names, row);
        g_autofree char *name =
            describe(reef_table_get(names, row, "name").text, reef_table_get(names, row, "function").text,
                     reef_table_get(names, row, "where").text);
        REEF_ADD_ROW(table, reef_table_get(names, row, "path_ns"), reef_table_get(names, row, "share"),
                     reef_table_get(names, row, "on"), REEF_T(rank), REEF_T(name));
    }
    print_title(out, "Critical path", count, names);
    reef_print_table(out, table, NULL, with_ranks);
    reef_report_free(scratch);
}

static void print_causes(FILE *out, const struct reef_table *causes, uint64_t duration_ns, bool with_ranks)
{
    static const struct reef_column columns[] = {
        {"wait_ns", REEF_COLUMN_TIME, "total"},        {"kind", REEF_COLUMN_WORD, "kind"},
        {"region", REEF_COLUMN_WORD, "call"},          {"most_rank", REEF_COLUMN_WORD, "for rank"},
        {"cause", REEF_COLUMN_SENTENCE, "root cause"},
    };
    size_t count = count_notable(causes, "wait_ns", duration_ns, MOST_CAUSES);
    if (count == 0)
        return;
    struct reef_report *scratch = reef_report_new();
    struct reef_table *table = reef_report_add(scratch, causes->name, columns, G_N_ELEMENTS(columns));
    for (size_t row = 0; row < count; row++) {
        g_autofree char *rank = words_for_rank(causes, row);
        g_autofree char *cause = describe(reef_table_get(causes, row, "cause").text,
                                          reef_table_get(causes, row, "cause_function").text,
                                          reef_table_get(causes, row, "cause_where").text);
        REEF_ADD_ROW(table, reef_table_get(causes, row, "wait_ns"), reef_table_get(causes, row, "kind"),
                     reef_table_get(causes, row, "region"), REEF_T(rank), REEF_T(cause));
    }
    print_title(out, "Waits", count, causes);
    reef_print_table(out, table, NULL, with_ranks);
    reef_report_free(scratch);
}

static void print_percentages(FILE *out, const struct reef_table *table, const char *key, int width)
{
    for (size_t row = 0; row < reef_table_rows(table); row++) {
        union reef_cell cell = reef_table_get(table, row, key);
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
    size_t first = with_ranks ? 0 : 2;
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
    print_path(out, reef_report_find(report, "path_names"), duration_ns, with_ranks);
    print_causes(out, reef_report_find(report, "wait_causes"), duration_ns, with_ranks);
    print_efficiency(out, report, with_ranks);
    print_steps(out, reef_report_find(report, "steps"));
}
